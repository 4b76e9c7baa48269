"""`init`, and the files that it writes."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml
from support import CRM, LOCKFILE, ROOT, SERVERS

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


def test_no_owner_is_guessed_and_someone_always_has_to_review(fresh):
    fresh.git("remote", "add", "origin", "https://github.com/acme/agents.git")
    for refused in (["--github", "--owner", "acme/agents"], ["--runner"]):
        assert (fresh.text("init", *refused).status, fresh.git("status", "--porcelain")) == (2, "")
    assert "--owner" in fresh.text("init", "--github", "--offline").stdout
    assert not (fresh / ".github/CODEOWNERS").exists()
    rules = {rule["type"]: rule for rule in json.loads(fresh.read(".github/mcp-gate-ruleset.json"))["rules"]}
    assert rules["pull_request"]["parameters"]["required_approving_review_count"] == 1
    fresh.text("init", "--github", "--offline", "--owner", "@acme/agents")
    assert "\n/.github/ @acme/agents\n" in fresh.read(".github/CODEOWNERS")


def test_both_workflows_can_use_the_runner_action(fresh):
    fresh.text("init", "--github", "--runner", "--offline", "--action", USES)
    for workflow in (fresh / ".github/workflows").iterdir():
        assert USES.replace("@", "/runner@") in workflow.read_text() and USES not in workflow.read_text()


def test_sibling_profiles_get_a_glob_in_the_policy_and_keep_their_owners(repo):
    config = {"mcp_servers": {"crm": repo.serve()}}
    for folder in ("profiles/coder", "profiles/support", "services/a", "services/b"):
        repo.write(f"{folder}/config.yaml", config)
    repo.write("profiles/idle/config.yaml", {"model": "some-model", "toolsets": ["hermes-cli"]})
    repo.write("services/web/config.yaml", {"port": 80})
    repo.write("CODEOWNERS", "* @all\n/profiles/support/ @support\n")
    repo.commit()
    assert repo.text("init", "--github").status == 0
    globbed = ["profiles/*/config.yaml", "services/a/config.yaml", "services/b/config.yaml"]
    assert yaml.safe_load(repo.read("mcp-gate.yaml"))["configs"] == globbed
    assert "\n/profiles/*/config.yaml @all\n/profiles/support/config.yaml @support\n" in repo.read("CODEOWNERS")
    assert repo.run("check").status == 0
    repo.write("profiles/new/config.yaml", config)
    assert repo.run("check").status == 1


def test_thirteen_servers_fit_on_a_screen_with_the_worst_tools_and_the_failures(repo):
    servers = {f"s{n}": repo.serve(f"s{n}", [*CRM, *(f"delete_{k}" for k in range(30))]) for n in range(11)}
    servers |= {"shell": repo.serve("shell", ["run_shell_command"]), "gone": {"command": "/no/such/server"}}
    repo.write("config.yaml", {"mcp_servers": servers})
    text = repo.text("init").stdout
    assert len(text.splitlines()) <= 60 and all(f"| {name} " in text for name in servers), text
    assert "mcp__shell__run_shell_command" in text and "error[server-unavailable]" in text
    (repo / LOCKFILE).unlink()
    done = repo.run("init")
    assert len(done.json["approves"]) > 11 * 35 and done.of("no-allowlist")


def test_the_steps_are_in_order_with_pin_only_where_a_package_floats(repo):
    for package, expected in (("files", ["lock", "pin", "tighten"]), ("files@1.2.3", ["lock", "tighten"])):
        (repo / "mcp-gate.yaml").unlink(missing_ok=True)
        repo.write("config.yaml", {"mcp_servers": {"files": {"command": "npx", "args": ["-y", package]}}})
        assert re.findall(r"Run `mcp-gate (\w+)`", repo.text("init", "--offline").stdout) == expected


def test_the_policys_commented_keys_are_valid(fresh):
    fresh.text("init", "--offline")
    fresh.write("../org/mcp-gate.yaml", "")
    keys = "except|together|extends|allow|rules|waivers|servers"
    fresh.write("mcp-gate.yaml", re.sub(rf"# (?=(?:{keys}):|  - \{{rule)", "", fresh.read("mcp-gate.yaml")))
    assert {"extends", "allow", "waivers"} < yaml.safe_load(fresh.read("mcp-gate.yaml")).keys()
    done = fresh.run("validate")
    assert done.errors == ["forbidden-origin", "no-allowlist"], done


def test_each_npmrc_that_npx_could_read_gets_an_owner_before_it_exists(repo):
    servers = {
        "a": {"command": "npx", "args": ["a"], "cwd": "web"},
        "b": {"command": "uvx", "args": ["b"], "cwd": "py"},
    }
    repo.write("config.yaml", {"mcp_servers": servers})
    repo.commit()
    repo.text("init", "--github", "--offline", "--owner", "@acme/agents")
    owned = [line for line in repo.read(".github/CODEOWNERS").splitlines() if ".npmrc" in line]
    assert owned == ["/web/.npmrc @acme/agents", "/.npmrc @acme/agents"]


def test_a_layer_is_named_for_the_workflows_and_what_it_forbids_is_not_to_be_pinned(repo):
    repo.write("../org.yaml", {"allow": {"origins": ["npm:@acme/*"]}})
    repo.write("config.yaml", {"mcp_servers": {"a": {"command": "npx", "args": ["other"]}}})
    text = repo.text("init", "--github", "--offline", "--extends", "../org.yaml").stdout
    assert "`../org.yaml` as its input `extends`" in text and "mcp-gate pin" not in text
