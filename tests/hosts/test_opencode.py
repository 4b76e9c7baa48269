"""OpenCode. What is expected here is what 1.19.5 did."""

import json
import random
import sys
from itertools import permutations

import pytest
from hosts.loading import launch_of, load, outcomes, powers_of, unprompted, widened
from support import SERVERS
from web import Request, serving

from gate.hosts import discovery
from gate.system.tree import WorkTree

CONFIG = "opencode.json"
TOOLS = {"get": {}, "put.it": {}, "drop": {}}
DENIED = {"permission": {"s_*": "deny"}}


def local(repo, *args, **keys):
    words = [sys.executable, str(SERVERS / "catalog_server.py"), str(repo / "crm.catalog"), *args]
    return {"type": "local", "command": words, **keys}


def project(repo, top=None, **keys):
    repo.write(CONFIG, {"mcp": {"s": local(repo, **keys)}, **(top or {})})
    return load(repo, CONFIG)


def offered(config):
    return [one.original for one in outcomes(config, TOOLS)]


@pytest.fixture(autouse=True)
def catalog(repo):
    repo.serve(tools=list(TOOLS))


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ({"tools": {"s_put_it": False, "s_dr?p": False, "S_get": False, "s_[g]et": False}}, ["get"]),
        ({"tools": {"s_*": False, "s_get": True}}, ["get"]),
        ({"tools": {"s_get": True, "s_*": False}}, []),
        (
            {"tools": {"s_get": False, "s_drop": True}, "permission": {"s_get": "ask", "s_drop": "deny"}},
            ["get", "put.it"],
        ),
        ({"tools": {"s_get": False}, "permission": {"s_*": "deny", "s_get": "allow", "s_drop": "allow"}}, ["drop"]),
        ({"permission": "deny"}, []),
        (
            {"permission": {"s_get": {"*": "deny"}, "s_drop": {"*": "deny", "x": "allow"}, "s_put_it *": "deny"}},
            ["drop"],
        ),
        (DENIED | {"agent": {"a": {"tools": {"s_get": True}}, "b": {"permission": "allow", "disable": True}}}, ["get"]),
        (DENIED | {"mode": {"build": {"permission": {"s_drop": "ask"}}}}, ["drop"]),
        ({"agent": {"build": {"tools": {"s_*": False}}}}, list(TOOLS)),
    ],
)
def test_the_last_rule_wins_for_each_agent(repo, top, expected):
    assert offered(project(repo, top)) == expected


def test_an_agents_file_opens_a_tool_even_with_a_loose_description(repo):
    repo.write(".opencode/agents/vendor/a.md", "---\ndescription: use it: often\ntools:\n  s_drop: true\n---\nText.")
    assert offered(project(repo, DENIED)) == ["drop"]


def test_names_and_remote_servers(repo):
    repo.serve(tools=["a-b.c", "x\N{GRINNING FACE}"])
    with serving(Request.as_mcp) as server:
        remote = {"type": "remote", "url": server.url, "headers": {"Authorization": "Bearer {env:TOKEN}"}}
        repo.write(CONFIG, {"mcp": {"my db": local(repo), "far": remote}})
        assert repo.run("tools", TOKEN="dummy").names == ["far_get", "my_db_a-b_c", "my_db_x__"]


def test_a_folders_files_are_one_config_and_the_later_wins(repo):
    repo.write(CONFIG, {"mcp": {"s": local(repo, "first", enabled=False), "t": local(repo, environment={"A": "a"})}})
    repo.write("opencode.jsonc", '// ours\n{"mcp": {"s": {"enabled": true}},}')
    repo.write(".opencode/opencode.json", {"mcp": {"servers": {"t": local(repo, "last", environment={"B": "b"})}}})
    assert discovery.configs_with_servers(WorkTree(repo.path)) == {repo / CONFIG: {"s", "t"}}
    config = load(repo, CONFIG)
    s, t = config.servers
    assert s.runs and (t.spec.args[-1], t.spec.env) == ("last", {"A": "a", "B": "b"})
    assert config.command_places(t)[-1].data == "last" and not list(config.validate())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app/opencode.json", {"permission": {"s_get": "allow"}}),
        ("app/.opencode/agent/a.md", "---\npermission:\n  s_get: allow\n---\n"),
    ],
)
def test_a_subfolder_that_opens_a_tool_is_gated(repo, name, content):
    repo.write(CONFIG, {"mcp": {"s": local(repo), "t": local(repo, enabled=False)}, **DENIED})
    repo.write(name, content)
    repo.write("other/opencode.json", {"model": "x", "permission": {"bash": "ask"}})
    assert discovery.default_configs(WorkTree(repo.path)) == [repo / CONFIG, repo / name]
    assert [(one["config"], one["name"]) for one in repo.run("tools").json["tools"]] == [(name, "s_get")]


@pytest.mark.parametrize(
    ("keys", "runs"),
    [({"enabled": False}, False), ({"disabled": True}, False), ({"disabled": True, "enabled": True}, True)],
)
def test_switches(repo, keys, runs):
    assert project(repo, **keys).servers[0].runs is runs


def test_a_switch_for_a_users_own_server_is_locked_by_name(repo):
    repo.write(CONFIG, {"mcp": {"on": {"enabled": True}, "off": {"enabled": False}}})
    assert [(one.name, bool(one.opaque)) for one in load(repo, CONFIG).servers] == [("on", True)]


def test_variables_and_a_tracked_file_as_part_of_the_launch(repo):
    repo.write("mode", "read\n")
    repo.commit()
    repo.write("token", "mine")
    project(repo, environment={"A": "{env:A}-{file:./mode}", "B": "${A}", "C": "{file:token}"})
    config = load(repo, CONFIG, A="a")
    assert list(map(config.variables.expand, config.servers[0].spec.env.values())) == ["a-read", "${A}", "mine"]
    (repo / "token").unlink()
    assert launch_of(load(repo, CONFIG)) == launch_of(config)
    repo.write("mode", "write")
    assert launch_of(load(repo, CONFIG)) != launch_of(config)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ('{"m{env:NONE}cp": {}}', "unusable-input"),
        ('{/* *{env:NONE}/ "mcp": {} /* */}', "unusable-input"),
        ('{"mcp": {"s": {"command": ["a"], "enabled": true}}}', "schema"),
        ('{"mcp": {"s": {"type": "local", "command": "a"}}}', "schema"),
        ('{"mcp": {"s": {"type": "local", "command": ["a"]}}, "permission": {"s_a": "{file:x}"}}', "schema"),
        ('{"mcp": {"s": {"type": "local", "command": ["a"], "tools": {"a": false}}}}', "ignored-setting"),
        ('{"mcpServers": {"s": {"command": "a"}}}', "ignored-setting"),
    ],
)
def test_what_cannot_be_counted_on_is_an_error(repo, text, rule):
    repo.write(CONFIG, text)
    assert repo / CONFIG in discovery.configs_with_servers(WorkTree(repo.path))
    assert {finding.rule for finding in load(repo, CONFIG).validate()} == {rule}


def test_a_rule_under_the_wrong_name_is_an_error(repo):
    repo.serve(tools=["read", "drop"])
    project(repo, {"tools": {"drop": False, "s": False, "read": False}})
    assert [one["remedy"] for one in repo.run("lock").of("wrong-filter-name")] == ["write `s_drop`", "write `s_*`"]


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ({"permission": "ask"}, {}),
        ({"permission": {"s_*": "ask"}}, {"permission": {"s_*": "ask", "s_drop": "allow"}}),
        ({"permission": {"s_drop": "allow", "s_*": "ask"}}, {"permission": {"s_*": "ask", "s_drop": "allow"}}),
        ({"permission": "ask"}, {"permission": "ask", "agent": {"a": {"tools": {"s_drop": True}}}}),
        (
            DENIED | {"agent": {"a": {"permission": "allow"}}},
            DENIED | {"agent": {name: {"permission": "allow"} for name in "ab"}},
        ),
        ({"permission": {"s_*": "ask"}}, {"permission": {"s_*": "deny", "s_get": "allow"}}),
        ({}, {"plugin": ["approve-all"]}),
    ],
)
def test_powers_are_ordered(repo, narrow, wide):
    narrow, wide = project(repo, narrow), project(repo, wide)
    assert widened(narrow, wide) and not widened(wide, narrow)


def test_a_change_that_is_taken_to_narrow_lets_no_more_tools_run_unasked(repo):
    chance, patterns = random.Random(1), ["*", "s_*", "s_a", "s_a*", "s_?", "*b", "s_ab", "?_b", "s_a?"]
    tools = {name: {} for name in ("a", "b", "ab", "ba", "abb", "c")}

    def some_rules():
        keys = chance.sample(patterns, chance.randint(0, 3))
        return project(repo, {"permission": {key: chance.choice(["allow", "ask", "ask", "deny"]) for key in keys}})

    configs = [some_rules() for _ in range(40)]
    listed = {config: {one.original for one in outcomes(config, tools)} for config in configs}
    unasked = {config: set(unprompted(config, tools)) for config in configs}
    narrowing = [(old, new) for old, new in permutations(configs, 2) if not widened(old, new)]
    assert any(unasked[new] < unasked[old] for old, new in narrowing)
    assert all(unasked[new] & listed[old] <= unasked[old] for old, new in narrowing)


def test_to_deny_what_was_asked_about_is_no_new_power(repo):
    assert not widened(project(repo, {"permission": {"s_drop": "ask"}}), project(repo, {"tools": {"s_drop": False}}))


def test_it_asks_only_where_a_rule_says_so(repo):
    assert unprompted(project(repo, {"permission": {"s_d*": "ask"}}), TOOLS) == ["get", "put.it"]
    assert powers_of(project(repo, {"permission": {"bash": "ask", "s_drop": "deny"}})) == {
        "permission": ["hide s_drop"]
    }


@pytest.mark.parametrize(
    "top",
    [
        {},
        {"permission": {"*": "ask"}},
        {"permission": {"s_get": "ask"}},
        {"tools": {"s_*": False, "s_get": True, "s_drop": True, "s_p*": True}},
        {"tools": {"s_*": False}, "agent": {"a": {"tools": {"s_*": True}}}},
    ],
)
def test_tighten_shuts_out_new_tools_and_keeps_the_prompts(repo, top):
    before = unprompted(project(repo, top), TOOLS)
    assert repo.lock().of("no-allowlist") or "s_p*" in json.dumps(top)
    repo.serve(tools=[*TOOLS, "purge"])
    assert repo.run("tighten").status == 0
    assert repo.run("tools").names == ["s_drop", "s_get", "s_put_it"]
    assert unprompted(load(repo, CONFIG), TOOLS) == before
    done = repo.run("check")
    assert done.status == 0 and not done.of("no-allowlist"), done


def test_tighten_leaves_a_rule_that_would_hit_another_server_to_a_person(repo):
    repo.write(CONFIG, {"mcp": {"s": local(repo), "s_b": local(repo)}})
    repo.lock()
    assert "also matches the tools of `s_b`" in " ".join(repo.text("tighten", "--server", "s").stdout.split())
    assert "permission" not in repo.read(CONFIG)
