"""Gemini CLI. What the real program does with such projects is held in `tests/real/test_real_hosts.py`."""

import json
import sys

import pytest
from support import LOCKFILE, SERVERS, tool
from web import serving

TOOLS = ["drop", "get", "put.it"]
LAUNCH = {"command": sys.executable, "args": [str(SERVERS / "catalog_server.py"), "crm.catalog"]}
SETTINGS, AGENT = ".gemini/settings.json", ".gemini/agents/helper.md"


@pytest.fixture(autouse=True)
def catalog(repo):
    repo.serve(tools=TOOLS)


def gemini(repo, key="my-db", top=None, **keys):
    repo.write(SETTINGS, "// ours\n" + json.dumps({"mcpServers": {key: LAUNCH | keys}, **(top or {})}, indent=2))


def rule(decision="allow", priority=900, server="my-db"):
    return f'[[rule]]\nmcpName = "{server}"\ntoolName = "drop"\ndecision = "{decision}"\npriority = {priority}\n'


def tools(repo):
    return sorted(one["tool"] for one in repo.run("tools").json["tools"])


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"includeTools": ["get(id)", "drop"], "excludeTools": ["drop"]}, ["get"]),
        ({"includeTools": []}, []),
        ({"top": {"mcp": {"allowed": []}}}, TOOLS),
        ({"top": {"mcp": {"allowed": ["other"]}}}, []),
        ({"top": {"mcp": {"allowed": ["my-db"], "excluded": ["my-db"]}}}, []),
        ({"top": {"mcp": {"excluded": ["*"]}}}, []),
        ({"top": {"tools": {"exclude": ["drop", "mcp_my-db_get"]}}}, ["put.it"]),
        ({"top": {"tools": {"core": ["mcp_my-db_get"]}}}, ["get"]),
        ({"top": {"tools": {"core": [], "allowed": ["mcp_my-db_get(id)"]}}}, ["get"]),
        ({"top": {"tools": {"core": []}, "policyPaths": ["~/policies"]}}, TOOLS),
        ({"top": {"tools": {"exclude": ["mcp_my-db_*"]}}}, []),
        ({"key": "mcp_db", "top": {"tools": {"exclude": ["mcp_mcp_db_*", "drop"]}}}, ["get", "put.it"]),
    ],
)
def test_precedence_and_empty_lists(repo, keys, expected):
    gemini(repo, **keys)
    assert tools(repo) == expected


@pytest.mark.parametrize(
    ("top", "key", "written", "expected"),
    [
        ({"tools": {"exclude": ["mcp_*"]}}, "policyPaths", rule(priority=400), ["drop"]),
        ({"tools": {"exclude": ["mcp_*"]}}, "policyPaths", rule(priority=399), []),
        ({"tools": {"exclude": ["mcp_*"]}}, "policyPaths", rule(server="other"), []),
        ({"tools": {"exclude": ["drop"]}}, "adminPolicyPaths", rule(), ["get", "put.it"]),
        ({"mcp": {"excluded": ["*"]}}, "policyPaths", rule("ask_user"), ["drop"]),
        ({"tools": {"core": []}}, "adminPolicyPaths", rule(priority=0), ["drop"]),
        ({}, "policyPaths", rule("deny"), TOOLS),
    ],
)
def test_a_policy_file_opens_what_a_wildcard_hides(repo, top, key, written, expected):
    repo.write("policies/p.toml", written)
    gemini(repo, top=top | {key: ["policies"]})
    assert tools(repo) == expected


def test_naming(repo):
    repo.serve(tools=["put.it é😀", "a" * 30 + "b" * 40])
    gemini(repo, "mcp_db")
    assert repo.run("tools").names == ["mcp_db_" + "a" * 23 + "..." + "b" * 30, "mcp_db_put.it____"]


@pytest.mark.parametrize(
    ("keys", "rule", "line"),
    [
        ({"excludeTools": "drop"}, "ignored-setting", 10),
        ({"top": {"mcp": {"allowed": []}}}, "empty-include", 13),
        ({"top": {"mcp": {"serverCommand": "other"}}}, "unusable-input", 13),
    ],
)
def test_mistakes_land_on_true_lines(repo, keys, rule, line):
    gemini(repo, **keys)
    assert [(one["line"], one["severity"]) for one in repo.run("lock").of(rule)] == [(line, "error")]


def test_comments_are_allowed_but_no_trailing_comma(repo):
    repo.write(SETTINGS, '{"a": "http://b/*", /* it\'s\n, */ "mcpServers": {} // "\n}')
    assert repo.run("validate").status == 0
    repo.edit(SETTINGS, "{} //", "{}, //")
    assert "trailing comma" in repo.run("validate").of("unusable-input")[0]["remedy"]


def test_read_only_tools_are_offered_despite_the_core_list(repo):
    repo.serve(tools=["drop", tool("get") | {"annotations": {"readOnlyHint": True}}])
    gemini(repo, top={"tools": {"core": []}})
    assert repo.run("tools").names == ["mcp_my-db_get"]


def test_the_url_is_taken_whatever_the_type(repo):
    with serving(lambda request: request.as_mcp([tool("far")])) as server:
        gemini(repo, type="stdio", url=server.url)
        assert repo.run("tools").names == ["mcp_my-db_far"]


def test_only_roots_are_declared(repo):
    repo.serve(tools=["get"], tools_if={"roots": ["rooted"], "sampling": ["sampled"]})
    gemini(repo)
    assert tools(repo) == ["get", "rooted"]


def test_an_agents_servers_are_gated_with_or_without_settings(repo):
    entry = json.dumps(LAUNCH | {"include_tools": ["drop"]})
    repo.write(AGENT, f"---\nname: helper\ndescription: Helps.\nmcp_servers:\n  extra: {entry}\n---\n")
    assert repo.run("tools").names == ["mcp_extra_drop"]
    gemini(repo, includeTools=["get"])
    assert repo.run("tools").names == ["mcp_extra_drop", "mcp_my-db_get"]
    assert repo.run("validate").errors == []


def test_the_env_file_reaches_servers_but_secrets_and_preloads_do_not(repo):
    repo.write("start.sh", 'exec "$1" "$2" "$CATALOG$API_TOKEN$PYTHONPATH"')
    gemini(repo, command="sh", args=["start.sh", sys.executable, LAUNCH["args"][0]], env={"PYTHONPATH": "x"})
    repo.write(".env", "CATALOG=crm.catalog\nAPI_TOKEN=withheld\n")
    assert tools(repo) == TOOLS


@pytest.mark.parametrize(("ignored", "errors"), [("", ["launch-changed"]), (".env", [])])
def test_only_a_tracked_env_file_is_part_of_the_launch(repo, ignored, errors):
    gemini(repo)
    repo.write(".env", "MODE=read-only\n")
    repo.write(".gitignore", ignored)
    repo.commit()
    repo.lock()
    repo.write(".env", "MODE=allow-write\n" + ("MORE=1\n" if ignored else ""))
    assert repo.run("check", "--offline").errors == errors


def test_a_message_has_a_variable_as_it_is_written(repo):
    gemini(repo, top={"tools": {"exclude": ["$HIDE"]}})
    assert "`$HIDE` in `tools.exclude`" in repo.run("explain", "drop", HIDE="mcp_*").stdout


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ({"trust": False}, {"trust": True}),
        ({}, {"top": {"mcp": {"allowed": ["my-db"]}}}),
        ({}, {"top": {"mcp": {"autoAllowInHeadless": True}}}),
        ({"top": {"tools": {"allowed": ["mcp_my-db_get"]}}}, {"top": {"tools": {"allowed": ["mcp_my-db_*"]}}}),
        ({"top": {"tools": {"confirmationRequired": ["mcp_my-db_drop"]}}}, {}),
        ({"top": {"tools": {"sandbox": "docker"}}}, {"top": {"tools": {"sandbox": False}}}),
        ({"top": {"general": {"defaultApprovalMode": "plan"}}}, {}),
        ({"top": {"security": {"disableYoloMode": True}}}, {}),
        ({}, {"top": {"security": {"environmentVariableRedaction": {"allowed": ["GITHUB_TOKEN"]}}}}),
        ({}, {"top": {"policyPaths": ["allow.toml"]}}),
        ({"top": {"policyPaths": ["deny.toml"]}}, {}),
        ({}, {"top": {"policyPaths": ["~/elsewhere"]}}),
    ],
)
def test_a_power_may_narrow_but_not_widen(repo, narrow, wide):
    repo.write("allow.toml", rule() + 'argsPattern = "hunter2hunter2"\n')
    repo.write("deny.toml", rule("deny"))
    gemini(repo, **narrow)
    repo.lock()
    gemini(repo, **wide)
    assert repo.run("check", "--offline").errors == ["new-power"]
    repo.lock("--offline")
    assert "hunter2" not in repo.read(LOCKFILE)
    gemini(repo, **narrow)
    assert repo.run("check", "--offline").errors == []


def test_a_new_tool_is_said_to_run_without_a_prompt(repo):
    repo.serve(tools=["get"])
    gemini(repo, trust=True, top={"tools": {"confirmationRequired": ["mcp_my-db_drop"]}})
    repo.lock()
    repo.serve(tools=TOOLS)
    assert [one["tool"] for one in repo.run("check").of("new-tool") if one["unprompted"]] == ["put.it"]
