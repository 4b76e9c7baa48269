"""`init`, and the files that it writes."""

import json
import os
import shutil
import subprocess

import pytest
import yaml
from support import LOCKFILE, ROOT, SERVERS

USES = "acme/mcp-gate@" + "a1" * 20


@pytest.fixture
def fresh(repo):
    shutil.copy(SERVERS / "catalog_server.py", repo.path)
    repo.serve()
    entry = {"command": "python3", "args": ["catalog_server.py", "crm.catalog"], "env": {"API_TOKEN": "${API_TOKEN}"}}
    repo.write("deploy/hermes/config.yaml", {"mcp_servers": {"crm": entry}})
    repo.write("node_modules/x/config.yaml", {"mcp_servers": {"other": entry}})
    repo.write("chart/config.yaml", "mcp_servers:\n  {{ toYaml .Values.servers }}\n")
    repo.commit()
    return repo


def test_init_leads_to_a_passing_check_and_guesses_no_release(fresh):
    done = fresh.text("init")
    policy = yaml.safe_load(fresh.read("mcp-gate.yaml"))
    assert (done.status, policy["configs"], list(policy["variables"])) == (
        0,
        ["deploy/hermes/config.yaml"],
        ["API_TOKEN"],
    ), done
    assert "hermes" not in policy and "unrendered" in done.stdout
    assert fresh.run("check").json["servers"][0]["source"] == "live"


def test_init_marks_what_a_runner_cannot_reach(repo):
    unreachable = {
        "lan": {"url": "http://nas.local/mcp"},
        "sign-in": {"url": "https://mcp.example.com", "auth": "oauth"},
        "token": {"url": "https://mcp.example.com", "headers": {"Authorization": "Bearer ${T}"}},
        "path": {"command": "npx", "args": ["files", "/home/me/notes"]},
        "windows": {"command": "C:\\tools\\x.exe"},
        "on": {"command": "docker", "args": ["run", "x"]},
    }
    repo.write(
        "config.yaml",
        {"mcp_servers": unreachable | {"web": {"url": "https://mcp.example.com"}, "npm": {"command": "npx"}}},
    )
    assert repo.text("init", "--offline", "--hermes", "0.20").status == 0
    policy = yaml.safe_load(repo.read("mcp-gate.yaml"))
    assert (policy["hermes"], policy["servers"]) == ("0.20", {name: {"inventory": "recorded"} for name in unreachable})
    assert repo.run("validate").status == 0


def test_init_locks_the_servers_that_answer_and_names_the_rest(repo):
    repo.write("config.yaml", {"mcp_servers": {"crm": repo.serve(), "gone": {"command": "/no/such/server"}}})
    done = repo.run("init")
    assert (done.status, done.of("server-unavailable")[0]["server"]) == (2, "gone")
    assert "mcp__crm__get_customer" in repo.read(LOCKFILE) and repo.run("check").errors == ["launch-changed"]


def test_github_files_and_nothing_is_overwritten(fresh):
    fresh.write("CODEOWNERS", "* @acme/platform")
    assert fresh.text("init", "--github", "--action", USES).status == 0
    owners = fresh.read("CODEOWNERS").splitlines()
    assert owners[0] == "* @acme/platform"
    assert {f"/{path} @acme/platform" for path in (".github/", "CODEOWNERS", "mcp-gate.yaml", LOCKFILE)} <= {*owners}
    check, regenerate = (
        yaml.safe_load(fresh.read(f".github/workflows/mcp-gate{end}.yml")) for end in ("", "-regenerate")
    )
    required = json.loads(fresh.read(".github/mcp-gate-ruleset.json"))["rules"][-1]["parameters"][
        "required_status_checks"
    ]
    assert required[0]["context"] == check["jobs"]["check"]["name"]
    assert {USES in json.dumps(job): set(job["permissions"].values()) for job in regenerate["jobs"].values()} == {
        True: {"read"},
        False: {"write"},
    }
    fresh.write(".github/workflows/mcp-gate.yml", "mine")
    fresh.serve(tools=["other"])
    fresh.commit()
    assert (fresh.text("init", "--github").status, fresh.git("status", "--porcelain")) == (0, "")


@pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline", "--quiet"]], ids=lambda linter: linter[0])
def test_our_workflows_and_the_generated_ones_are_clean(fresh, linter):
    if not shutil.which(linter[0]):
        pytest.skip(f"needs {linter[0]}")
    fresh.text("init", "--github", "--offline")
    workflows = [
        *(fresh / ".github/workflows").iterdir(),
        *(ROOT / ".github/workflows").iterdir(),
        *ROOT.glob("examples/ci/github-*"),
        *(ROOT.glob("runner/action.yml") if linter[0] == "zizmor" else ()),
    ]
    done = subprocess.run(
        [*linter, *workflows], cwd=ROOT, capture_output=True, text=True, env={"PATH": os.environ["PATH"]}
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_file_loses_its_code_owners(fresh):
    before = "* @devs\r\nhermes/ @security # theirs\r\n/.github/workflows/ @release\r\n/mcp-gate.yaml  \r\n"
    fresh.write("OWNERS", before)
    (fresh / "CODEOWNERS").symlink_to("OWNERS")
    fresh.text("init", "--github", "--offline")
    assert fresh.read("OWNERS").removeprefix(before).split("\r\n")[2:] == [
        "/.github/ @devs",
        "/.github/workflows/ @release",
        "/CODEOWNERS @devs",
        "/mcp-gate.yaml @devs",
        f"/{LOCKFILE} @devs",
        "/deploy/hermes/config.yaml @security",
        "",
    ]


def test_no_workflow_is_written_that_would_miss_the_policy(fresh):
    assert fresh.text("init", "--github", "--policy", "gate.yaml").status == 2
    assert fresh.git("status", "--porcelain") == ""


def test_workflows_keep_owners_that_a_pattern_gave_them(fresh):
    fresh.write("CODEOWNERS", "* @all\n**/workflows/ @security\n")
    fresh.text("init", "--github", "--offline")
    assert "\n/.github/ @all\n**/workflows/ @security\n" in fresh.read("CODEOWNERS")


def test_a_failing_init_names_a_next_command_with_no_path_of_this_machine(repo):
    repo.write("config.yaml", {"mcp_servers": {"crm": repo.serve() | {"allowed_tools": ["get_customer"]}}})
    assert repo.run("init").json["next"] == "mcp-gate validate"
