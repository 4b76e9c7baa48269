"""The commit that a workflow run holds a change to."""

import sys

import pytest
import yaml
from support import CRM, GATE, ROOT, Repo
from workflow_run import ACTION, on_runner


def use_the_banned_tool(repo):
    repo.serve(tools=[*CRM, "drop_table"])
    repo.policy()
    repo.lock()
    return repo.commit()


def pull_request(repo, base, head, event="pull_request"):
    on_runner(repo, event, {"pull_request": {"number": 1, "base": {"sha": base}, "head": {"sha": head}}})


def merge(repo, into, commit):
    repo.git("switch", "--quiet", "--detach", into)
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", commit)
    return repo.git("rev-parse", "HEAD")


@pytest.mark.parametrize("program", [ACTION, [*GATE, "check"]], ids=["action", "command"])
def test_a_pull_request_is_not_blamed_for_what_its_base_has_gained(repo, base, tmp_path, program):
    newer = use_the_banned_tool(repo)
    repo.git("switch", "--quiet", "--detach", base)
    repo.write("README", "Hello")
    head = repo.commit()
    merge(repo, newer, head)
    clone = Repo(tmp_path / "clone")
    clone.git("clone", "--quiet", "--depth=1", f"file://{repo.path}", ".")
    pull_request(clone, base, head)
    done = clone.text(program=program)
    assert done.status == 0 and "loosened" not in done.stdout, done


def test_a_merge_of_the_authors_own_does_not_choose_the_base(repo, base):
    own = use_the_banned_tool(repo)
    repo.git("switch", "--quiet", "--detach", base)
    head = merge(repo, own, repo.commit())
    pull_request(repo, base, head)
    assert repo.run("check").tools("forbidden-tool") == ["drop_table"]


def test_under_pull_request_target_the_checkout_must_have_the_change(repo, base):
    head = use_the_banned_tool(repo)
    merged = merge(repo, base, head)
    repo.git("switch", "--quiet", "--detach", base)
    repo.write("README", "Hello")
    newer_base = repo.commit()
    pull_request(repo, base, head, "pull_request_target")
    statuses = []
    for checkout in (base, newer_base, head, merged):
        repo.git("switch", "--quiet", "--detach", checkout)
        statuses.append(repo.text(program=ACTION).status)
    assert statuses == [2, 2, 1, 1]


def test_an_event_that_names_no_base_is_no_pass(repo, base):
    on_runner(repo, "merge_group")
    done = repo.text(program=ACTION)
    assert done.status == 2 and "names no base" in done.stdout
    assert repo.text(program=ACTION, INPUT_BASE=base).status == 0


def test_the_gitlab_job_is_bound_by_a_ban_that_the_target_gained_after_the_fork(repo, tmp_path):
    repo.config()
    repo.lock()
    fork = repo.commit()
    repo.policy(forbid={"tools": ["drop_*"]})
    repo.commit()
    repo.git("switch", "--quiet", "--create", "feature", fork)
    use_the_banned_tool(repo)
    clone = Repo(tmp_path / "clone")
    clone.git("clone", "--quiet", "--depth=1", f"file://{repo.path}", ".")
    _install, *script = yaml.safe_load((ROOT / "examples/ci/gitlab-ci.yml").read_text())["mcp-gate"]["script"]
    done = clone.text(
        program=["bash", "-ec", "\n".join(script)],
        PATH=f"{sys.prefix}/bin:{clone.env['PATH']}",
        CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
    )
    assert done.status == 1 and "drop_table" in clone.read("mcp-gate-report.md"), done
