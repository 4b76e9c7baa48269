"""`--base`."""

import pytest
from support import CRM, LOCKFILE, Repo

BAN = {"forbid": {"tools": ["drop_*"], "risks": ["execute"]}}


@pytest.fixture
def base(repo):
    repo.config(policy=BAN)
    repo.lock()
    return repo.commit()


def test_lifting_a_ban_and_using_it_takes_two_pull_requests(repo, base):
    repo.serve(tools=[*CRM, "drop_table", "run_shell_command"])
    repo.policy(forbid={"risks": ["execute"]}, servers={"crm": {"risks": {"run_shell_command": "read"}}})
    repo.lock()
    done = repo.run("check", "--base", base)
    assert (done.status, done.tools("forbidden-tool")) == (1, ["drop_table", "run_shell_command"])
    assert [one["rule"] for one in done.json["findings"][:2]] == ["policy-loosened"] * 2
    assert repo.run("check", "--base", repo.commit()).status == 0


def test_neither_a_new_name_nor_a_deleted_policy_lifts_a_ban(repo):
    repo.config(
        {"crm": repo.serve() | {"tools": {"exclude": ["create_note"]}}},
        policy={"servers": {"crm": {"forbid": {"tools": ["create_*"]}}}},
    )
    repo.lock()
    base = repo.commit()
    repo.config({"renamed": repo.serve()})
    (repo / "mcp-gate.yaml").unlink()
    repo.lock()
    assert repo.run("check", "--base", base).tools("forbidden-tool") == ["create_note"]


def test_a_config_that_still_exists_stays_gated(repo, base):
    repo.write("other.yaml", "mcp_servers: {}")
    repo.policy(configs=["other.yaml"], **BAN)
    repo.lock()
    done = repo.run("check", "--base", base)
    assert done.status == 0 and "gated for the last time" in done.of("policy-loosened")[0]["message"]
    repo.serve(tools=[*CRM, "get_more"])
    assert repo.run("check", "--base", base).tools("new-tool") == ["get_more"]
    assert repo.run("check", "--base", base, "--config", "other.yaml").status == 1
    (repo / "config.yaml").rename(repo / "unlisted.yaml")
    done = repo.run("check", "--base", base)
    assert done.errors == ["ungated-config"] and "has taken over `crm`" in done.of("policy-loosened")[0]["message"]


@pytest.mark.parametrize("folder", [".", "v2", "linked"])
def test_moving_the_policy_lifts_no_ban(repo, folder):
    old = Repo(repo / "agent")
    old.config(policy=BAN)
    old.lock()
    base = repo.commit()
    new = Repo(repo / folder)
    for path in old.path.iterdir():
        path.rename(new / path.name)
    old.path.rmdir()
    if folder == "linked":
        old.path.symlink_to("linked")
    new.config({"crm": new.serve(tools=[*CRM, "drop_table"])})
    new.lock()
    done = new.run("check", "--base", base)
    assert (done.tools("forbidden-tool"), len(done.json["approves"])) == (["drop_table"], 1)
    assert done.json["next"] == "mcp-gate explain forbidden-tool"


def test_a_config_outside_the_policys_folder_stays_gated(repo):
    entry = repo.serve() | {"cwd": ".."}
    repo.write("config.yaml", {"mcp_servers": {"crm": entry}})
    repo.write("ci/mcp-gate.yaml", {"configs": ["../config.yaml"], **BAN})
    repo.lock(cwd="ci")
    base = repo.commit()
    repo.serve(tools=[*CRM, "drop_table"])
    repo.write("ci/none.yaml", "")
    repo.write("ci/mcp-gate.yaml", {"configs": ["none.yaml"]})
    repo.lock("--lockfile", "new.json", cwd="ci")
    assert repo.run("check", "--base", base, "--lockfile", "new.json", cwd="ci").tools("forbidden-tool") == [
        "drop_table"
    ]


def test_a_servers_bans_and_corrections_follow_it_to_another_name(repo):
    crm, docs = repo.serve(), repo.serve("docs", ["find"])
    own = {"forbid": {"tools": ["create_*"]}, "risks": {"get_customer": "credential"}}
    policy = {"forbid": {"risks": ["credential"]}}
    hidden = {"tools": {"exclude": ["create_note", "get_customer"]}}
    repo.config({"a": crm | hidden, "b": docs, "twin": repo.serve("twin")}, policy=policy | {"servers": {"a": own}})
    repo.lock()
    base = repo.commit()
    repo.config({"a": docs, "b": crm, "twin": repo.serve("twin") | {"env": {"A": "b"}}}, policy=policy)
    repo.lock()
    found = repo.run("check", "--base", base).of("forbidden-tool")
    assert sorted((one["server"], one["tool"]) for one in found) == [("b", "create_note"), ("b", "get_customer")]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rules": {"new-tool": "warning"}}, "lowered"),
        ({"waivers": [{"rule": "every-platform", "reason": "fine"}]}, "waiver"),
        ({"variables": {"A": "b"}}, "stand-in"),
        ({"servers": {"crm": {"launch": {"env": {"A": "b"}}}}}, "stand-in"),
        ({"servers": {"crm": {"inventory": "recorded"}}}, "`recorded`"),
        ({"release": "0.23.5"}, "release"),
        ({"watch_ms": 0}, "watch"),
        ({"rules": {"unpinned-server": "error"}, "forbid": {"tools": ["drop_*", "x"], "risks": ["execute"]}}, None),
    ],
)
def test_each_loosening_heads_the_report(repo, base, change, words):
    repo.policy(**BAN | change)
    repo.lock()
    done = repo.text("check", "--base", base)
    first = done.stdout.splitlines()[0]
    assert done.status == 0 and (
        first.startswith("warning[policy-loosened]") and words in first if words else "loosened" not in done.stdout
    )


def test_a_pass_says_what_the_change_approves(repo, base):
    repo.serve(tools=[*CRM[1:], "get_more"])
    repo.lock()
    done = repo.text("check", "--base", base, "--format", "markdown")
    assert done.status == 0 and "approves 1 new tool, 1 removed tool" in done.stdout and "`get_more`" in done.stdout


def test_the_first_pull_request_works_and_an_unknown_base_does_not(repo):
    empty = repo.commit()
    repo.config()
    repo.lock()
    done = repo.run("check", "--base", empty)
    assert (done.status, len(done.json["approves"])) == (0, 6)
    assert repo.run("check", "--base", "nowhere").status == repo.run("check", "--base", "1" * 40).status == 2


def test_an_unlisted_config_is_judged_offline_from_the_bases_record(repo):
    repo.config({"crm": repo.serve(tools=["get", "drop_table"]) | {"tools": {"include": ["get"]}}}, policy=BAN)
    repo.lock()
    base = repo.commit()
    repo.write("other.yaml", "")
    repo.config({"crm": repo.serve(tools=["get", "drop_table"])}, policy={"configs": ["other.yaml"]})
    repo.lock()
    assert repo.run("check", "--base", base, "--offline").tools("forbidden-tool") == ["drop_table"]


def test_a_nearer_policy_lifts_no_ban_whatever_else_is_deleted(repo):
    agent = Repo(repo / "agent")
    repo.write("a/mcp-gate.yaml", "")
    repo.policy(**BAN)
    base = repo.commit()
    (repo / "a/mcp-gate.yaml").unlink()
    agent.config({"crm": agent.serve(tools=["drop_table"])})
    agent.lock()
    assert agent.run("check", "--base", base).tools("forbidden-tool") == ["drop_table"]


def test_a_policy_that_moves_away_from_its_config_keeps_its_approvals(repo):
    agent = Repo(repo / "agent")
    agent.config({"crm": agent.serve() | {"cwd": str(agent.path)}})
    agent.lock()
    base = repo.commit()
    for name in ("mcp-gate.yaml", LOCKFILE):
        (agent / name).unlink()
    repo.policy(configs=["agent/config.yaml"])
    repo.lock()
    done = repo.run("check", "--base", base)
    assert (done.status, done.json["approves"]) == (0, [])


def test_a_server_that_catches_up_with_its_twin_does_not_take_its_bans(repo):
    new, policy = repo.serve("v2"), {"servers": {"ro": {"forbid": {"tools": ["delete_*"]}}}}
    read_only = new | {"tools": {"include": ["get_customer"]}}
    repo.config({"ro": read_only, "rw": repo.serve("v1")}, policy=policy)
    repo.lock()
    base = repo.commit()
    repo.config({"ro": read_only, "rw": new}, policy=policy)
    repo.lock()
    assert repo.run("check", "--base", base).status == 0


def test_a_config_that_the_policy_does_not_list(repo):
    repo.config(policy={"configs": ["config.yaml"]})
    assert not repo.lock().of("ungated-config")
    base = repo.commit()
    repo.write(".mcp.json", {"mcpServers": {"crm": repo.serve()}})
    assert repo.run("check", "--base", base).errors == ["ungated-config"]
    done = repo.run("check", "--base", repo.commit())
    assert done.status == 0 and done.of("ungated-config")[0]["config"] == ".mcp.json"
