"""Locking, and each way in which a check then fails."""

import json
import sys

import pytest
from support import CRM, EVERYTHING, LOCKFILE, tool


@pytest.fixture
def locked(repo):
    repo.config()
    repo.lock()
    return repo


def test_lock_then_check_passes_live_and_offline_and_changes_nothing(locked):
    before = locked.read(LOCKFILE)
    assert locked.run("check").json["verdict"] == "pass"
    offline = locked.text("check", "--offline")
    assert offline.status == 0 and "Judged from the record, not live: `crm`" in offline.stdout
    assert locked.lock().json["written"] is False
    assert locked.read(LOCKFILE) == before


def test_new_tools_come_first_the_most_dangerous_on_top(locked):
    locked.serve(tools=[tool("get_customer"), "get_more", "run_shell_command"])
    done = locked.run("check")
    assert (done.status, done.json["next"]) == (1, "mcp-gate lock")
    assert [(one["rule"], one["tool"]) for one in done.json["findings"][:2]] == [
        ("new-tool", "run_shell_command"),
        ("new-tool", "get_more"),
    ]
    assert (done.json["findings"][0]["file"], done.json["findings"][0]["line"]) == ("config.yaml", 2)
    assert done.tools("changed-tool") == ["get_customer"] and len(done.of("removed-tool")) == 4
    assert locked.text("check").stdout.endswith("Next: mcp-gate lock\n")
    assert {one["tool"] for one in locked.lock().json["approves"] if one["rule"] == "new-tool"} == {
        "get_more",
        "run_shell_command",
    }


def test_new_tools_never_fold_and_others_do(locked):
    locked.serve(tools=[f"old_{index}" for index in range(100)])
    locked.lock()
    locked.serve(tools=[f"new_{index}" for index in range(100)])
    text = locked.text("check").stdout
    assert text.count("+ ") == 100 and "and 80 more" in text
    assert locked.text("check", "--verbose").stdout.count("__old_") == 100


def test_a_wrapper_needs_approval(locked):
    locked.serve(capabilities={"tools": {}, "prompts": {}})
    assert locked.run("check").tools("new-tool") == ["mcp__crm__get_prompt", "mcp__crm__list_prompts"]


def test_an_edited_filter_is_judged_offline_and_a_filtered_newcomer_only_warns(repo):
    repo.config({"crm": repo.serve() | {"tools": {"include": ["get_customer"]}}})
    repo.lock()
    repo.serve(tools=[*CRM, "drop_table"])
    done = repo.run("check")
    assert (done.status, done.tools("filtered-tool")) == (0, ["drop_table"])
    assert repo.run("check", "--strict").status == 1
    repo.edit("config.yaml", "- get_customer", "- get_customer\n      - delete_customer")
    assert repo.run("check", "--offline").tools("new-tool") == ["delete_customer"]


BEFORE = tool("get", "Gets\n  one.", id={"type": "string", "enum": ["a", "b"]}, description={"default": 1})


@pytest.mark.parametrize(
    ("after", "fields"),
    [
        (tool("get", "Gets one. ", description={"default": 1.0}, id={"enum": ["b", "a"], "type": "string"}), []),
        (BEFORE | {"annotations": {}, "title": None}, []),
        (
            tool("get", "Gets one.", id=BEFORE["inputSchema"]["properties"]["id"], description={"default": True}),
            ["inputSchema.properties.description.default"],
        ),
        (
            BEFORE | {"description": "Gets two.", "annotations": {"readOnlyHint": False}},
            ["annotations.readOnlyHint", "description"],
        ),
        (
            tool("get", "Other.", id=BEFORE["inputSchema"]["properties"]["id"]),
            ["inputSchema.properties.description", "description"],
        ),
        (BEFORE | {"_meta": {"x": None}}, ["_meta"]),
    ],
)
def test_definitions_are_compared_by_meaning_and_ranked(repo, after, fields):
    repo.config({"crm": repo.serve(tools=[BEFORE])})
    repo.lock()
    repo.serve(tools=[after])
    done = repo.run("check")
    assert [change["field"] for one in done.of("changed-tool") for change in one["changes"]] == fields
    assert done.status == bool(fields) == repo.lock().json["written"]


@pytest.mark.parametrize(
    "change", [{"env": {"MODE": "w"}}, {"cwd": "."}, {"sampling": {"enabled": False}}, {"command": sys.executable}]
)
def test_a_changed_launch_fails_and_makes_the_record_stale(locked, change):
    locked.config({"crm": locked.serve() | change}, policy={})
    assert locked.run("check").errors == ["launch-changed"]
    locked.policy(rules={"launch-changed": "off"})
    assert locked.run("check").status == 0
    assert locked.run("check", "--offline").errors == locked.run("lock", "--offline").errors == ["launch-changed"]


def test_servers_that_come_and_go(locked):
    locked.config({"docs": locked.serve("docs", [])})
    assert sorted(one["server"] for one in locked.run("check").of("launch-changed")) == ["crm", "docs"]
    assert locked.run("check", "--offline").status == 1
    locked.lock()
    assert list(json.loads(locked.read(LOCKFILE))["configs"]["config.yaml"]) == ["docs"]


def test_a_new_platform_fails(repo):
    repo.config(platform_toolsets={"telegram": ["no_mcp"]})
    repo.lock()
    repo.config(platform_toolsets={"telegram": ["crm"]})
    (finding,) = repo.run("check", "--offline").of("new-platform")
    assert "`telegram`" in finding["message"] and finding["line"] == 8


@pytest.mark.parametrize("pattern", ["DELETE_*", "mcp__crm__delete_customer", "[d]elete_custome?"])
def test_nothing_lifts_a_ban(locked, pattern):
    waiver = {"rule": "forbidden-tool", "reason": "please"}
    locked.policy(
        forbid={"tools": [pattern, *(f"other_{n}_*" for n in range(20))]},
        rules={"forbidden-tool": "off"},
        waivers=[waiver],
    )
    for command in ("check", "lock", "check"):
        done = locked.run(command)
        assert (done.status, done.tools("forbidden-tool"), len(done.of("unused-waiver"))) == (1, ["delete_customer"], 2)
    assert "mcp__crm__delete_customer" not in locked.read(LOCKFILE)


def test_an_include_list_may_not_name_a_forbidden_tool(repo):
    repo.config(
        {"crm": repo.serve() | {"tools": {"include": ["delete_all"]}}}, policy={"forbid": {"tools": ["delete_*"]}}
    )
    assert repo.run("validate").tools("forbidden-tool") == repo.run("lock").tools("forbidden-tool") == ["delete_all"]


def test_bans_by_class_take_in_unknown_and_yield_to_corrections(repo):
    servers = {"crm": repo.serve(tools=[*CRM, {"name": "zork"}], capabilities=EVERYTHING), "other": repo.serve("other")}
    repo.config(servers, policy={"servers": {"crm": {"forbid": {"risks": ["payment"]}}}})
    assert repo.run("lock").tools("forbidden-tool") == ["refund_payment", "zork"]
    repo.policy(
        servers={"crm": {"forbid": {"risks": ["payment"]}, "risks": {"zork": "read", "create_note": "payment"}}}
    )
    assert repo.run("check").tools("forbidden-tool") == ["create_note", "refund_payment"]


def test_waivers_and_rules(locked):
    locked.serve(tools=[*CRM, "a", "b"])
    waiver = {"rule": "new-tool", "server": "crm", "reason": "soon"}
    locked.policy(
        waivers=[
            waiver | {"tool": "a", "until": "2999-01-01"},
            waiver | {"tool": "b", "until": "2020-01-01"},
            waiver | {"tool": "c"},
        ]
    )
    done = locked.run("check")
    assert (done.tools("new-tool"), len(done.of("expired-waiver")), len(done.of("unused-waiver"))) == (["b"], 1, 1)
    locked.policy(rules={"new-tool": "warning", "no-allowlist": "error", "every-platform": False})
    done = locked.run("check")
    assert (done.errors, len(done.of("new-tool")), done.of("every-platform")) == (["no-allowlist"], 2, [])


def test_approve_leaves_the_other_changes_pending_live_and_offline(locked):
    locked.serve(tools=[tool("get_customer"), *CRM[2:], "a", "b"])
    for done in (locked.run("lock", "--approve", "crm:a"), locked.run("check"), locked.run("check", "--offline")):
        found = [done.tools(rule) for rule in ("new-tool", "changed-tool", "removed-tool")]
        assert (done.status, found) == (1, [["b"], ["get_customer"], ["list_customers"]])
    assert locked.run("lock", "--approve", "crm:nothing*").status == 2
    locked.lock("--offline")
    assert locked.run("check").status == 0


def test_server_narrows_what_is_started_and_approved(repo):
    repo.config({name: repo.serve(name, ["get"]) for name in "ab"})
    repo.lock()
    repo.serve("a", ["get", "more"])
    repo.serve("b", ["get", "more"], starts="starts")
    repo.lock("--server", "a")
    assert repo.run("check", "--server", "a").status == 0
    assert not (repo / "starts").exists()
    assert [one["server"] for one in repo.run("check").of("new-tool")] == ["b"]


def test_a_recorded_server_is_listed_only_when_missing_stale_or_named(repo):
    entry, policy = repo.serve(starts="starts"), {"servers": {"crm": {"inventory": "recorded"}}}
    repo.config({"crm": entry}, policy=policy)
    for arguments, starts in ((["lock"], 1), (["lock"], 1), (["check"], 1), (["lock", "--server", "crm"], 2)):
        assert (repo.run(*arguments).status, repo.read("starts").count("\n")) == (0, starts)
    repo.config({"crm": entry | {"env": {"A": "b"}}}, policy=policy)
    assert "stale" in repo.run("check").of("launch-changed")[0]["message"]
    repo.lock()
    assert repo.read("starts").count("\n") == 3


def test_a_stand_in_needs_none_of_productions_variables(repo):
    far = {"url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}}
    repo.config({"crm": far}, policy={"servers": {"crm": {"launch": repo.serve()}}})
    repo.lock()
    repo.policy(servers={"crm": {"launch": repo.serve() | {"env": {"A": "b"}}}})
    assert "`stand-in`" in repo.run("check").of("launch-changed")[0]["message"]


@pytest.mark.parametrize(
    "saved", [{"tools": [tool("get")]}, {"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool("get")]}}]
)
def test_an_inventory_from_a_saved_answer(repo, saved):
    repo.config({"crm": {"url": "http://127.0.0.1:9/mcp"}}, policy={"servers": {"crm": {"inventory": "recorded"}}})
    repo.write("saved.json", saved)
    assert repo.lock("--inventory", "crm=saved.json").of("unknown-capabilities")
    assert (repo.run("check").status, repo.run("tools").names) == (0, ["mcp__crm__get"])
    repo.write("saved.json", {"tools": [], "capabilities": {"prompts": {}}})
    assert not repo.lock("--inventory", "crm=saved.json").of("unknown-capabilities")
    assert len(repo.run("tools").names) == 2
    repo.write("saved.json", {"tools": [], "nextCursor": "2"})
    assert repo.run("lock", "--inventory", "crm=saved.json").status == 2


def test_several_configs_share_one_start_and_one_lockfile(repo):
    for name in "ab":
        repo.write(f"profiles/{name}/config.yaml", {"mcp_servers": {"crm": repo.serve(starts="starts")}})
    repo.policy(configs=["profiles/*/config.yaml"])
    repo.lock()
    assert repo.read("starts") == "started\n"
    repo.lock("--config", "profiles/a/config.yaml")
    assert repo.run("check").status == repo.run("check", "--config", "profiles/b/config.yaml").status == 0
    repo.policy(configs=["profiles/a/config.yaml"])
    assert [one["config"] for one in repo.run("check").of("launch-changed")] == ["profiles/b/config.yaml"]


def test_a_config_that_was_locked_by_flag_stays_gated(repo):
    repo.write("deploy/agent.yaml", {"mcp_servers": {"crm": repo.serve()}})
    repo.lock("--config", "deploy/agent.yaml")
    repo.serve(tools=[*CRM, "more"])
    assert repo.run("check").tools("new-tool") == ["more"]


def test_branches_that_touch_different_servers_merge_cleanly(repo):
    repo.config({name: repo.serve(name, ["get"]) for name in "ab"})
    repo.lock()
    base = repo.commit()
    for name in "ab":
        repo.git("checkout", "--quiet", "-b", name, base)
        repo.serve(name, ["get", "more"])
        repo.lock()
        repo.commit()
    repo.git("merge", "--quiet", "--no-edit", "a")
    assert repo.run("check").status == 0


def test_an_offline_check_imports_no_client(locked):
    done = locked.text("check", "--offline", program=[sys.executable, "-X", "importtime", "-m", "gate"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in imported and not imported & {"mcp", "httpx2", "rich", "asyncio"}


def test_a_record_cannot_vouch_for_an_include_entry_that_is_newer(repo):
    def including(*tools):
        policy = {"servers": {"crm": {"inventory": "recorded"}}, "forbid": {"risks": ["execute"]}}
        repo.config({"crm": entry | {"tools": {"include": ["get_customer", "to_come", *tools]}}}, policy=policy)

    entry = repo.serve()
    including()
    repo.lock()
    assert repo.run("check").status == 0
    repo.serve(tools=[*CRM, "run_shell_command"])
    including("run_shell_command")
    assert repo.run("check").errors == repo.run("lock", "--offline").errors == ["stale-record"]
    assert repo.run("tighten", "--offline").status == 2
    assert repo.run("lock").tools("forbidden-tool") == ["run_shell_command"]


def test_a_saved_answer_with_no_capabilities_cannot_vouch_for_wrappers(repo):
    def with_resources(on, **policy):
        entry = {"url": "http://127.0.0.1:9/mcp", "tools": {"resources": on, "prompts": False}}
        repo.config({"crm": entry}, policy={"servers": {"crm": {"inventory": "recorded"}}, **policy})

    repo.write("saved.json", [tool("get")])
    with_resources(False)
    assert not repo.lock("--inventory", "crm=saved.json").of("unknown-capabilities")
    with_resources(True)
    assert repo.run("check").errors == ["stale-record"]
    assert "--inventory crm=FILE" in repo.run("lock").of("server-unavailable")[0]["remedy"]
    repo.lock("--inventory", "crm=saved.json")
    done = repo.run("check")
    assert done.status == 0 and done.of("unknown-capabilities") and not done.of("missing-capability")
    with_resources(True, forbid={"tools": ["read_resource"]})
    assert repo.run("check").tools("forbidden-tool") == ["mcp__crm__read_resource"]


@pytest.mark.parametrize(
    ("command", "then"),
    [
        ("lock --approve crm:typo", "lock --approve crm:typo"),
        ("tighten --diff --keep reads", "tighten --diff --keep reads"),
        ("check --server crm", "lock --server crm"),
        ("check --base nowhere", "check --base nowhere"),
    ],
)
def test_the_next_command_does_no_more_than_was_asked(locked, command, then):
    locked.serve(tools=[*CRM, "more"])
    assert locked.run(*command.split()).json["next"] == f"mcp-gate {then}"


def test_a_server_name_that_two_configs_have(repo):
    for name in "ab":
        repo.write(f"{name}.yaml", {"mcp_servers": {"crm": repo.serve(name)}})
    repo.policy(configs=["a.yaml", "b.yaml"])
    repo.lock()
    repo.serve("b", [*CRM, "more"])
    assert "`crm` in `b.yaml`" in repo.text("check", "--format", "markdown").stdout
    done = repo.text("lock", "--approve", "crm:more")
    assert done.status == 0 and "`crm` in `b.yaml` has 1 new tool" in done.stdout


def test_a_pass_that_rests_on_a_waiver_says_so(locked):
    locked.serve(tools=[*CRM, "more"])
    locked.policy(waivers=[{"rule": "new-tool", "reason": "trusted"}])
    assert "passed: 6 tools from 1 server, 1 difference waived" in locked.text("check").stdout


def test_a_new_parameter_comes_before_other_changes(repo):
    repo.config({"crm": repo.serve(tools=[tool("get_a", id={}), tool("get_b", id={})])})
    repo.lock()
    repo.serve(tools=[tool("get_a"), tool("get_b", tail={})])
    found = repo.run("check").of("changed-tool")
    assert [(one["tool"], one["changes"][0]["field"][23:]) for one in found] == [("get_b", "tail"), ("get_a", "id")]
