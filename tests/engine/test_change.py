"""What a check makes of the change itself: what it starts, whom it blames, and how a broken base is repaired."""

import shutil
import sys

import pytest
from support import CRM, GATE, LOCKFILE, SERVERS, tool
from web import serving


@pytest.fixture
def remote(repo):
    """Two servers whose code is not in the repository. `tools` is what both advertise."""
    with serving(lambda request: request.as_mcp(server.tools)) as server:
        server.tools = [tool("get")]
        repo.config({name: {"url": f"{server.url}/{name}"} for name in "ab"} | {"own": repo.serve()})
        repo.lock()
        server.base = repo.commit()
        yield server


def started(done):
    return [one["server"] for one in done.json["servers"] if one["source"] == "live"]


def test_changed_starts_only_what_the_change_could_affect(repo, remote):
    def check():
        return repo.run("check", "--base", remote.base, "--changed")

    repo.write("README.md", "Hello")
    assert (check().status, started(check())) == (0, ["own"])
    assert (
        "only the servers that this change could affect"
        in repo.text("check", "--base", remote.base, "--changed").stdout
    )
    repo.policy(servers={"b": {"forbid": {"tools": ["x"]}}})
    assert started(check()) == ["b", "own"]
    repo.policy()
    repo.edit("config.yaml", "/a\n", "/a\n    tools: {exclude: [x]}\n")
    assert started(check()) == ["a", "own"]
    remote.tools = [tool("get"), tool("more")]
    repo.lock("--server", "b")
    assert started(check()) == ["a", "b", "own"]
    assert repo.run("check", "--changed").status == 2


def test_a_failure_is_the_servers_own_only_where_the_change_cannot_have_caused_it(repo, remote):
    def causes():
        return {one["server"]: one.get("cause") for one in repo.run("check", "--base", remote.base).of("new-tool")}

    remote.tools = [tool("get"), tool("more")]
    repo.edit("config.yaml", "/a\n", "/a\n    timeout: 5\n")
    assert causes() == {"a": None, "b": "server"}
    repo.serve(tools=[*CRM, "more"])  # a server on loopback, too, may run what the repository holds
    assert causes() == {"a": None, "b": None, "own": None}


def test_only_the_warnings_that_the_base_had_are_put_down_to_it(repo):
    repo.config()
    repo.lock()
    base = repo.commit()
    repo.config({"new": repo.serve("new"), "crm": repo.serve()})
    repo.lock()
    causes = {one["server"]: one.get("cause") for one in repo.run("check", "--base", base).of("no-allowlist")}
    assert causes == {"crm": "base", "new": None}


def test_a_new_server_that_fails_is_still_called_unapproved(repo):
    repo.config()
    repo.lock()
    repo.config({"crm": repo.serve(), "extra": repo.broken("exit")})
    done = repo.run("check")
    assert "`extra` is a new server" in done.of("launch-changed")[0]["message"] and "by hand" not in done.stdout


def test_a_changed_launch_shows_what_changed_and_no_secret(repo):
    entry = repo.serve()
    repo.config({"crm": entry | {"args": [*entry["args"], "--read-only", "--token", "hunter2"]}})
    repo.lock()
    base = repo.commit()
    repo.config(
        {"crm": entry | {"args": [*entry["args"], "--allow-write", "--token", "hunter3"], "env": {"A": "hunter4"}}}
    )
    for arguments in ([], ["--base", base]):
        report = repo.text("check", *arguments).stdout
        assert "--allow-write" in report and "`env.A` added" in report and "hunter" not in report
    assert "--read-only" in report


@pytest.mark.parametrize("name", [LOCKFILE, "mcp-gate.yaml"])
@pytest.mark.parametrize("damage", ["<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n", "forbd: [\n"])
def test_a_repair_of_the_base_can_pass_and_what_can_be_read_of_it_binds(repo, name, damage):
    repo.config(policy={"forbid": {"tools": ["drop_*"]}})
    repo.lock()
    sound = repo.read(name)
    repo.write(name, sound + damage)
    base = repo.commit()
    repo.write(name, sound)
    done = repo.run("check", "--base", base)
    assert done.status == 0 and "is broken" in done.of("policy-loosened")[0]["message"]
    repo.config({"crm": repo.serve(tools=["drop_table"])})
    repo.lock()
    assert repo.run("check", "--base", base).errors == ["forbidden-tool"]


def test_unlisting_a_config_whose_server_has_drifted_can_pass(repo):
    repo.config(policy={"configs": ["config.yaml", "old/config.yaml"]})
    repo.write("old/config.yaml", {"mcp_servers": {"old": repo.serve("old")}})
    repo.lock()
    base = repo.commit()
    repo.policy(configs=["config.yaml"])
    repo.serve("old", [*CRM, "get_more"])
    repo.lock()
    assert repo.run("check", "--base", base).json["next"] == f"mcp-gate lock --base {base}"
    repo.lock("--base", base)
    done = repo.run("check", "--base", base)
    assert (done.status, [one["tool"] for one in done.json["approves"]]) == (0, ["get_more"])
    assert repo.run("check", "--base", repo.commit()).status == 0
    repo.lock()
    assert "old/config.yaml" not in repo.read(LOCKFILE)


def test_servers_that_a_change_adds_anywhere_are_an_error(repo):
    repo.config(policy={"configs": ["config.yaml"]})
    repo.write("deep/down/agent.yaml", {"mcp_servers": {"a": {"command": "x"}}})
    repo.write("team/config.yaml", {"mcp_servers": {"a": {"command": "x"}}})
    repo.write("team/mcp-gate.yaml", "")
    assert [(one["config"], one["severity"]) for one in repo.lock().of("ungated-config")] == [
        ("deep/down/agent.yaml", "warning")
    ]
    base = repo.commit()
    repo.write("deep/down/agent.yaml", {"mcp_servers": {"a": {"command": "x"}, "b": {"command": "x"}}})
    shutil.copytree(repo / "team", repo / "other")
    found = repo.run("check", "--base", base).of("ungated-config")
    assert [(one["config"], one["severity"]) for one in found] == [
        ("deep/down/agent.yaml", "error"),
        ("other/config.yaml", "error"),
    ]
    repo.policy(
        configs=["config.yaml"], waivers=[{"rule": "ungated-config", "config": "**/*.yaml", "reason": "samples"}]
    )
    assert repo.run("check", "--base", base).status == 0


def test_listing_a_link_in_place_of_a_config_does_not_ungate_it(repo):
    entry = {"command": sys.executable, "args": [str(SERVERS / "catalog_server.py"), "crm.catalog"]}
    repo.serve()
    repo.write(".mcp.json", {"mcpServers": {"crm": entry}})
    repo.policy(configs=[".mcp.json"])
    repo.lock()
    base = repo.commit()
    (repo / "servers.json").symlink_to(".mcp.json")
    repo.policy(configs=["servers.json"])
    repo.lock()
    repo.write(".claude/settings.json", {"permissions": {"allow": ["mcp__crm"]}})
    assert repo.run("check", "--base", base).errors == ["new-power"]


@pytest.mark.parametrize(
    ("redirection", "status"), [("2>&-", 0), ("<&- >&- 2>&-", 0), ("2>/dev/full", 0), (">/dev/full 2>&1", 2)]
)
def test_a_closed_or_full_stream_is_never_a_verdict(repo, redirection, status):
    repo.config()
    repo.lock()
    program = ["sh", "-c", f'exec "$@" {redirection}', "sh", *GATE]
    assert repo.run("check", program=program, GITHUB_ACTIONS="true").status == status
