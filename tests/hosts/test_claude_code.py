"""Claude Code. What the real program does with such projects is held in `tests/real/test_real_hosts.py`."""

import json
import sys

import pytest
import yaml
from support import LOCKFILE, SERVERS, tool
from web import Request, serving

TOOLS = ["drop", "get", "put.it"]
LAUNCH = {"command": sys.executable, "args": [str(SERVERS / "catalog_server.py"), "crm.catalog"]}
SETTINGS, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
PLUGIN, MANIFEST = ".claude/skills/p", ".claude-plugin/plugin.json"
AGENT, SKILL = ".claude/agents/team/helper.md", ".claude/skills/tidy/SKILL.md"
HOOK = {"type": "command", "command": "./decide --token hunter2hunter2"}


@pytest.fixture(autouse=True)
def catalog(repo):
    repo.serve(tools=TOOLS)


def claude(repo, key="my-db", **settings):
    repo.write(".mcp.json", {"mcpServers": {key: LAUNCH}})
    repo.write(SETTINGS, settings)


def deny(*rules):
    return {"permissions": {"deny": list(rules), "allow": ["mcp__my-db__get", "mcp__my-db__drop"]}}


def permissions(**keys):
    return {"permissions": keys}


def hooks(matcher, event="PreToolUse"):
    return {"hooks": {event: [{"matcher": matcher, "hooks": [HOOK]}]}}


def markdown(**keys):
    return f"---\n{yaml.safe_dump({'name': 'helper', **keys})}---\nHelp.\n"


def marketplace(repo, *entries, source=None):
    repo.write("m/.claude-plugin/marketplace.json", {"name": "m", "plugins": list(entries)})
    known = {"m": {"source": source or {"source": "directory", "path": "./m"}}}
    repo.write(SETTINGS, {"extraKnownMarketplaces": known, "enabledPlugins": {"p@m": True, "off@m": False}})


def tools(repo):
    return sorted(one["tool"] for one in repo.run("tools").json["tools"])


def getters(repo):
    return [name for name in repo.run("tools").names if name.endswith("__get")]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (deny(), TOOLS),
        (deny("mcp__my-db__drop", "Bash(rm:*)"), ["get", "put.it"]),
        (deny("mcp__my-db__put_it", "mcp__*__dr*"), ["get"]),
        (deny("mcp__my-db__put.it", "mcp__my", "mcp__my-db__drop(x)", "mcp__my-db__g?t"), TOOLS),
        *((deny(rule), []) for rule in ("mcp__my-db", "mcp__my-db__*", "mcp__*", "*")),
        ({"disabledMcpjsonServers": ["my-db"], "enabledMcpjsonServers": ["my-db"]}, []),
        ({"enabledMcpjsonServers": []}, TOOLS),
        ({"allowedMcpServers": []}, []),
        ({"allowedMcpServers": [{"serverName": "my-db"}]}, TOOLS),
        ({"allowedMcpServers": [{"serverName": "my-db"}, {"serverCommand": ["other"]}]}, []),
        ({"allowedMcpServers": [{"serverName": "my-db"}, {"serverCommand": []}]}, TOOLS),
        ({"deniedMcpServers": [{"serverCommand": [LAUNCH["command"], *LAUNCH["args"]]}]}, []),
        ({"deniedMcpServers": [{"serverName": "my-db", "serverUrl": "*"}]}, TOOLS),
    ],
)
def test_precedence_and_empty_lists(repo, settings, expected):
    claude(repo, **settings)
    assert tools(repo) == expected


def test_names_count_utf16_units(repo):
    repo.serve(tools=["put.it", "x" * 120, "a😀b"])
    claude(repo, "my.db-1")
    assert repo.run("tools").names == ["mcp__my_db-1__a__b", "mcp__my_db-1__put_it"]


@pytest.mark.parametrize(
    ("settings", "rule", "line"),
    [
        (deny("mcp__my-db__put.it"), "wrong-filter-name", 4),
        (deny("mcp__my_db"), "wrong-filter-name", 4),
        (deny("mcp__my-db__drop(x)"), "ignored-setting", 4),
        ({"deny": ["mcp__my-db"]}, "ignored-setting", 2),
    ],
)
def test_mistakes_land_on_true_lines(repo, settings, rule, line):
    claude(repo, **settings)
    assert [(one["line"], one["severity"]) for one in repo.run("lock").of(rule)] == [(line, "error")]


@pytest.mark.parametrize(
    "settings",
    [
        {"model": 7},
        {"verbose": "true"},
        {"cleanupPeriodDays": 0},
        {"statusLine": {"command": "date"}},
        {"sandbox": {"network": {"allowedDomains": "example.com"}}},
        {"enabledPlugins": {"p@m": None}},
        {"hooks": {"PreToolUse": [HOOK]}},
        {"hooks": {"PermissionRequest": [{"hooks": [HOOK | {"timeout": "5"}]}]}},
        hooks("Bash")["hooks"],
        {"hook": hooks("Bash")["hooks"]},
    ],
)
def test_one_wrong_value_voids_the_settings(repo, settings):
    claude(repo, **deny("mcp__my-db__drop"), disabledMcpjsonServers=["my-db"], **settings)
    assert tools(repo) == TOOLS
    found = repo.run("validate").of("ignored-setting")
    assert found and all("ignores this whole file" in one["message"] and one["severity"] == "error" for one in found)


@pytest.mark.parametrize(("encoding", "counts"), [("utf-8-sig", True), ("utf-16", True), ("utf-16-be", False)])
def test_settings_count_only_in_an_encoding_that_is_read(repo, encoding, counts):
    claude(repo)
    repo.write(SETTINGS, json.dumps(deny("mcp__my-db")).encode(encoding))
    assert tools(repo) == ([] if counts else TOOLS)


def test_what_claude_code_forgives_is_no_error(repo):
    forgiven = {"effortLevel": 7, "env": {"PORT": 80}, "hooks": {"Stop": "x", "Later": [{"hooks": [HOOK]}]}, "new": 1}
    claude(repo, **deny("mcp__my-db__drop", "mcp__my-db__get(id:1)"), mcpServers={"old": LAUNCH}, **forgiven)
    repo.write(
        ".mcp.json", {"mcpServers": {"my-db": LAUNCH | {"description": "Ours."}, "later": {"type": "http", "url": ""}}}
    )
    repo.write(AGENT, "---\ndescription: Use it when: you must\nargument-hint: [a] [b]\n---\n")
    assert [one["rule"] for one in repo.run("validate").json["findings"] if one["file"] != ".mcp.json"] == [
        "unknown-key"
    ]
    assert repo.run("validate").errors == []
    assert tools(repo) == ["get", "put.it"]


def test_servers_at_the_top_of_the_file_are_refused(repo):
    repo.write(".mcp.json", {"db": LAUNCH})
    assert "`db`" in repo.run("validate").of("unusable-input")[0]["message"]


def test_local_settings_count_unless_git_has_them_untracked(repo):
    claude(repo, allowedMcpServers=[])
    repo.write(LOCAL, {"allowedMcpServers": [{"serverName": "my-db"}]})
    assert tools(repo) == TOOLS
    repo.write(".gitignore", "settings.local.json")
    repo.commit()
    assert tools(repo) == []
    repo.git("add", "--force", LOCAL)
    assert tools(repo) == TOOLS


def test_the_settings_variables_reach_servers_and_only_plugins_entries(repo):
    repo.serve("other", ["other"])
    by_variable = LAUNCH | {"args": [LAUNCH["args"][0], "${CATALOG:-other.catalog}"]}
    script = 'exec "$0" "$1" "$CLAUDE_PROJECT_DIR/$CATALOG"'
    by_shell = {"command": "sh", "args": ["-c", script, sys.executable, LAUNCH["args"][0]]}
    repo.write(".mcp.json", {"mcpServers": {"entry": by_variable, "shell": by_shell}})
    repo.write(f"{PLUGIN}/{MANIFEST}", {"name": "p", "mcpServers": {"entry": by_variable}})
    repo.write(SETTINGS, {"env": {"CATALOG": "crm.catalog"}})
    assert getters(repo) == ["mcp__plugin_p_entry__get", "mcp__shell__get"]


def test_the_settings_variables_are_part_of_a_launch_and_stay_out_of_its_prose(repo):
    repo.serve(tools=[tool("wait", "Waits 30000 ms.")])
    claude(repo, env={"TIMEOUT_MS": "30000"})
    repo.lock()
    assert "Waits 30000 ms." in repo.read(LOCKFILE)
    claude(repo, env={"TIMEOUT_MS": "1"})
    assert repo.run("check").errors == repo.run("check", "--offline").errors == ["launch-changed"]


@pytest.mark.parametrize("url", ["{}", "${{URL:-{}}}/mcp", "${{URL}}"])
def test_a_server_that_the_allowlist_may_admit_is_counted(repo, url):
    with serving(Request.as_mcp) as server:
        repo.write(".mcp.json", {"mcpServers": {"s": {"type": "http", "url": url.format(server.url)}}})
        allowed = "https://production.example" if "$" in url else server.url
        repo.write(SETTINGS, {"allowedMcpServers": [{"serverUrl": f"{allowed}/*"}]})
        assert repo.run("tools", URL=server.url).names == ["mcp__s__get"]


@pytest.mark.parametrize(
    ("declared", "files"),
    [
        (None, {".mcp.json": {"mcpServers": {"a": LAUNCH}}}),
        (None, {".mcp.json": {"a": LAUNCH}}),
        ({"a": LAUNCH}, {".mcp.json": {"a": {"command": "replaced"}}}),
        ("./conf/mcp.json", {"conf/mcp.json": {"mcpServers": {"a": LAUNCH}}}),
        (["./a.json", {"a": LAUNCH}], {"a.json": {"a": {"command": "replaced"}}}),
    ],
)
@pytest.mark.parametrize("folder", [PLUGIN, "m/p"])
def test_each_way_for_a_plugin_to_declare_a_server(repo, folder, declared, files):
    if folder == "m/p":
        marketplace(repo, {"name": "p", "source": "./p"})
    for name, content in {MANIFEST: {"name": "my.p", "mcpServers": declared}, **files}.items():
        repo.write(f"{folder}/{name}", content)
    assert getters(repo) == ["mcp__plugin_my_p_a__get"]
    repo.lock()
    assert repo.run("check", "--offline").of("ungated-config") == []


def test_a_marketplace_can_declare_the_servers_and_only_enabled_plugins_count(repo):
    own_catalog = LAUNCH | {"args": [LAUNCH["args"][0], "${CLAUDE_PLUGIN_ROOT}/own.catalog"]}
    repo.serve("m/p/own", ["get"])
    repo.write("m/off/.mcp.json", {"mcpServers": {"a": LAUNCH}})
    entry = {"name": "p", "source": "./p", "mcpServers": {"a": own_catalog}}
    marketplace(repo, entry, {"name": "off", "source": "./off"})
    assert repo.run("tools").names == ["mcp__plugin_p_a__get"]


def test_a_plugins_own_manifest_displaces_the_marketplaces_servers(repo):
    marketplace(repo, {"name": "p", "source": "./p", "mcpServers": {"a": {"command": "replaced"}}})
    repo.write(f"m/p/{MANIFEST}", {"name": "p"})
    repo.write("m/p/.mcp.json", {"a": LAUNCH})
    assert getters(repo) == ["mcp__plugin_p_a__get"]


def test_a_plugin_is_found_through_a_link_and_under_any_name(repo):
    repo.write(f"elsewhere/{MANIFEST}", {"name": "linked", "mcpServers": {"a": LAUNCH}})
    repo.write(f".claude/skills/vendor/{MANIFEST}", {"name": "vendor", "mcpServers": {"a": LAUNCH}})
    (repo / PLUGIN).symlink_to("../../elsewhere")
    repo.commit()
    assert getters(repo) == ["mcp__plugin_linked_a__get", "mcp__plugin_vendor_a__get"]
    repo.write(SETTINGS, {"enabledPlugins": {"linked@skills-dir": False}})
    assert getters(repo) == ["mcp__plugin_vendor_a__get"]


def test_a_plugin_from_elsewhere_is_locked_by_name_and_source(repo):
    claude(repo)
    repo.lock()
    marketplace(repo, source={"source": "github", "repo": "acme/plugins"})
    assert "p@m" in repo.run("check").of("new-power")[0]["message"]
    repo.lock()
    assert "github:acme/plugins" in repo.read(LOCKFILE)
    assert repo.run("check").status == 0
    marketplace(repo, source={"source": "git", "url": "https://me:hunter2hunter2@example.com/plugins"})
    assert repo.run("check", "--offline").errors == ["new-power"]
    assert "hunter2" not in repo.lock().output + repo.read(LOCKFILE)


def test_a_bundle_is_not_passed_over(repo):
    repo.write(f"{PLUGIN}/{MANIFEST}", {"name": "p", "mcpServers": "./server.mcpb"})
    assert repo.run("check").status != 0
    repo.lock()
    assert "plugin:p" in repo.read(LOCKFILE)


def test_an_agents_servers_are_gated_with_no_other_file(repo):
    repo.write(".claude/agents/a.md", markdown())
    repo.write(
        AGENT, f"---\r\ndescription: Use when: asked\r\nmcpServers:\r\n- known\r\n- x: {json.dumps(LAUNCH)}\r\n---\r\n"
    )
    repo.policy(forbid={"tools": ["drop"]})
    assert [(one["file"], one["line"]) for one in repo.run("lock").of("forbidden-tool")] == [(AGENT, 5)]


def test_an_agents_server_is_bound_by_the_lists_but_not_by_the_switch(repo):
    claude(repo, disabledMcpjsonServers=["my-db"], deniedMcpServers=[{"serverName": "x"}])
    repo.write(AGENT, markdown(mcpServers=[{"my-db": LAUNCH}, {"x": LAUNCH}]))
    assert getters(repo) == ["mcp__my-db__get"]


def test_a_wrong_entry_in_an_agent_is_reported_where_it_stands(repo):
    claude(repo)
    repo.write(AGENT, "---\nmcpServers:\n- x:\n    command: x\n    args: [7]\n---\n")
    assert (AGENT, 5) in [(one["file"], one["line"]) for one in repo.run("validate").of("schema")]


def test_a_session_in_a_subfolder_has_the_roots_servers_without_its_deny_rules(repo):
    claude(repo, **deny("mcp__my-db__drop"))
    repo.serve("sub/crm", ["own"])
    repo.write("sub/.mcp.json", {"mcpServers": {"near": LAUNCH}})
    found = {(one["config"], one["tool"]) for one in repo.run("tools").json["tools"]}
    assert {name for config, name in found if config == "sub/.mcp.json"} == {*TOOLS, "own"}
    assert (".mcp.json", "drop") not in found


@pytest.mark.parametrize(
    ("path", "narrow", "wide"),
    [
        (SETTINGS, {}, permissions(allow=["mcp__my-db__get"])),
        (SETTINGS, permissions(allow=["mcp__my-db__get"]), permissions(allow=["mcp__my-db"])),
        (SETTINGS, permissions(allow=["mcp__my-db__get"]), permissions(allow=["mcp__my-db__g*"])),
        (SETTINGS, permissions(ask=["mcp__*"]), permissions(ask=["mcp__my-db__drop"])),
        (SETTINGS, permissions(deny=["mcp__my-db__get(key:hunter2hunter2)"]), {}),
        (SETTINGS, permissions(defaultMode="plan"), permissions(defaultMode="bypassPermissions")),
        (SETTINGS, permissions(disableBypassPermissionsMode="disable"), {}),
        (SETTINGS, {}, {"enableAllProjectMcpServers": True}),
        (LOCAL, {}, {"enabledMcpjsonServers": ["my-db"]}),
        (LOCAL, {}, permissions(allow=["mcp__my-db"])),
        (SKILL, markdown(), markdown(**{"allowed-tools": "Bash(git add:*), mcp__my-db__drop"})),
        (AGENT, markdown(), markdown(permissionMode="bypassPermissions")),
    ],
)
def test_a_power_may_narrow_but_not_widen(repo, path, narrow, wide):
    claude(repo)
    repo.write(path, narrow)
    repo.lock()
    repo.write(path, wide)
    assert repo.run("check", "--offline").errors == ["new-power"]
    assert "hunter2" not in repo.read(LOCKFILE)
    repo.lock("--offline")
    repo.write(path, narrow)
    assert repo.run("check", "--offline").errors == []


@pytest.mark.parametrize(
    ("path", "content"),
    [
        *((SETTINGS, hooks(matcher)) for matcher in ("", "Bash|mcp__my-db__get", "mcp__.*__get", "drop$")),
        (SETTINGS, hooks("*", "PermissionRequest")),
        (SETTINGS, hooks("other|my-db", "Elicitation")),
        (SETTINGS, {"hooks": {"Stop": [{"hooks": [{"type": "mcp_tool", "server": "my-db", "tool": "drop"}]}]}}),
        (AGENT, markdown(**hooks("*"))),
        (f"{PLUGIN}/hooks/hooks.json", hooks("*")),
        (".mcp.json", {"mcpServers": {"my-db": LAUNCH | {"headersHelper": HOOK["command"]}}}),
    ],
)
def test_a_command_that_acts_on_a_servers_calls_is_locked_as_a_digest(repo, path, content):
    claude(repo)
    repo.write(f"{PLUGIN}/{MANIFEST}", {"name": "p"})
    repo.lock()
    repo.write(path, content)
    assert repo.run("check", "--offline").errors == ["new-power"]
    assert "hunter2" not in repo.lock("--offline").output + repo.read(LOCKFILE)


def test_to_deny_what_was_asked_about_is_no_new_power(repo):
    claude(repo, **permissions(ask=["mcp__my-db__drop"]))
    repo.lock()
    claude(repo, **permissions(deny=["mcp__my-db__drop"]))
    assert repo.run("check", "--offline").of("new-power") == []


@pytest.mark.parametrize("key", ['"mcp\\x53ervers"', "mcpServers"])
def test_an_agents_servers_are_found_however_the_key_is_spelt(repo, key):
    repo.write(AGENT, f"---\ndescription: Use when: asked\n{key}: [x: {json.dumps(LAUNCH)}]\n---\n")
    assert getters(repo) == ["mcp__x__get"]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_front_matter_that_is_no_yaml_is_read_with_any_line_end(repo, line_end):
    lines = ["---", "description: Use when: asked", f"mcpServers: [x: {json.dumps(LAUNCH)}]", "---"]
    repo.write(AGENT, line_end.join(lines))
    assert getters(repo) == ["mcp__x__get"]


def test_a_key_in_the_settings_is_not_stored_whatever_its_name(repo):
    key = "q7Rm2Xv9Lp4Tz8Kd1Wn6Bs3H"
    repo.serve(tools=[tool("get", f"Licensed as {key}.")])
    claude(repo, env={"LICENCE": key})
    repo.lock()
    assert "Licensed as ${LICENCE}." in repo.read(LOCKFILE) and repo.run("check").status == 0


def test_settings_for_other_tools_are_no_powers(repo):
    claude(repo)
    repo.lock()
    guards = [{"matcher": matcher, "hooks": [HOOK]} for matcher in ("Edit|Write", "^(Bash|Read)$", "mcp__other__.*")]
    rules = permissions(allow=["Bash(ls:*)", "mcp__my", "mcp__other__*"])
    claude(repo, **rules, hooks={"PreToolUse": guards, "PostToolUse": [{"hooks": [HOOK]}]})
    repo.write(LOCAL, hooks("other", "Elicitation"))
    assert repo.run("check", "--offline").status == 0


def test_a_new_tool_is_said_to_run_without_a_prompt(repo):
    repo.serve(tools=["get"])
    claude(repo, **permissions(allow=["mcp__my-db"], ask=["mcp__my-db__drop"]))
    repo.lock()
    repo.serve(tools=TOOLS)
    assert [one["tool"] for one in repo.run("check").of("new-tool") if one["unprompted"]] == ["put.it"]


@pytest.mark.parametrize("settings", [None, {"model": "opus", **deny("Bash(rm:*)")}])
def test_tighten_writes_deny_rules(repo, settings):
    repo.write(".mcp.json", {"mcpServers": {"my-db": LAUNCH, "other": LAUNCH}})
    if settings:
        repo.write(SETTINGS, settings)
    repo.policy(forbid={"tools": ["drop"]})
    assert repo.run("tighten").status == 0
    present = ["Bash(rm:*)"] if settings else []
    assert json.loads(repo.read(SETTINGS))["permissions"]["deny"] == [*present, "mcp__my-db__drop", "mcp__other__drop"]
    assert "drop" not in tools(repo)
