"""The pre-commit hook, started as pre-commit starts it: at the top of the repository, during a commit."""

import sys

import yaml
from support import CRM, LOCKFILE, ROOT, Repo

(HOOK,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


def hook(repo, *arguments):
    path = f"{sys.prefix}/bin:{repo.env['PATH']}"
    return repo.text(*arguments, program=HOOK["entry"].split(), PATH=path, GIT_INDEX_FILE=".git/index")


def agent(folder):
    found = Repo(folder)
    found.config({"crm": found.serve() | {"tools": {"include": CRM[:2]}}}, policy={"configs": ["config.yaml"]})
    found.lock()
    return found


def test_it_checks_each_policy_wherever_it_is_but_no_shared_layer(repo):
    first, second = agent(repo / "agents/one"), agent(repo / "two")
    repo.write("org/mcp-gate.yaml", {"forbid": {"risks": ["execute"]}})
    repo.commit()
    done = hook(repo)
    assert (done.status, done.stdout.count("check passed")) == (0, 2), done
    first.edit("config.yaml", "get_customer", "delete_customer")
    done = hook(repo)
    assert done.status == 1 and "--policy agents/one/mcp-gate.yaml" in done.stdout
    assert hook(repo, "--policy", "two/mcp-gate.yaml").status == 0
    first.lock()
    (second / LOCKFILE).unlink()
    assert hook(repo).status != 0


def test_it_checks_the_top_with_no_policy_and_never_passes_on_nothing(repo):
    repo.commit()
    assert hook(repo).status == 2
    agent(repo / "below")
    agent(repo.path)
    (repo / "mcp-gate.yaml").unlink()
    repo.edit("config.yaml", "get_customer", "delete_customer")
    assert hook(repo).status == 1
