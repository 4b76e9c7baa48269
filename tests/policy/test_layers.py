"""Layers, a policy for each config, exceptions and forbidden combinations."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CRM, LOCKFILE, Repo

from gate.commands import check
from gate.model.finding import Stop
from gate.model.options import Options

EXCEPTION = {"server": "crm", "tool": "delete_customer", "reason": "its role cannot delete"}


@pytest.fixture
def locked(repo):
    repo.config()
    repo.lock()
    return repo


@pytest.mark.parametrize(
    ("layer", "escape", "rule"),
    [
        (
            {"forbid": {"risks": ["delete"]}},
            {"servers": {"crm": {"risks": {"delete_customer": "read"}}}},
            "forbidden-tool",
        ),
        (
            {"forbid": {"tools": ["delete_*"]}},
            {"forbid": {"tools": ["delete_*"], "except": [EXCEPTION]}},
            "forbidden-tool",
        ),
        (
            {"servers": {"crm": {"risks": {"get_customer": "admin"}}}},
            {"forbid": {"risks": ["admin"]}, "servers": {"crm": {"risks": {"get_customer": "read"}}}},
            "forbidden-tool",
        ),
        ({"allow": {"origins": ["npm:*"]}}, {"allow": {"origins": ["*"]}}, "forbidden-origin"),
        (
            {"servers": {"crm": {"platforms": ["cli"]}}},
            {"rules": {"platform-not-allowed": "off"}},
            "platform-not-allowed",
        ),
        ({"configs": [{"path": "**/config.yaml", "platforms": ["cli"]}]}, {}, "platform-not-allowed"),
        ({"rules": {"no-allowlist": "error"}}, {"rules": {"no-allowlist": "off"}}, "no-allowlist"),
        (
            {"rules": {"no-allowlist": "error"}},
            {"waivers": [{"rule": "no-allowlist", "reason": "please"}]},
            "no-allowlist",
        ),
    ],
)
def test_a_layer_binds_all_below_it(locked, layer, escape, rule):
    locked.write("org/top.yaml", layer)
    locked.write("org/middle.yaml", {"extends": "top.yaml", **escape})
    locked.policy(extends=["org/middle.yaml"], **escape)
    done = locked.run("check", "--offline")
    assert done.errors == [rule]
    assert "risks" in layer.get("servers", {}).get("crm", {}) or "`org/top.yaml:" in done.of(rule)[0]["message"]
    locked.policy(**escape)
    assert locked.run("check", "--offline", "--extends", "org/top.yaml").errors == [rule]


@pytest.mark.parametrize(("extends", "cause"), [("absent.yaml", "does not exist"), ("mcp-gate.yaml", "extends itself")])
def test_a_missing_layer_or_a_cycle_cannot_be_decided(locked, extends, cause):
    locked.write("org.yaml", {"extends": [extends]})
    locked.policy(extends=["org.yaml"])
    done = locked.run("check")
    assert done.status == 2 and cause in done.of("unusable-input")[0]["message"]


@pytest.mark.parametrize("flag", ["--policy", "--base", "--lockfile", "--hermes", "--report"])
def test_no_flag_drops_a_value(locked, flag):
    done = locked.text("check", flag, "a", flag, "b")
    assert (
        done.status == 2
        and "twice" in done.stderr
        and ("--extends" in done.stderr.splitlines()[-1]) == (flag == "--policy")
    )


@pytest.mark.parametrize("policy", [{"server": {}}, {"extends": ["org.yaml"]}, {"servers": {"crm": {"lauch": {}}}}])
def test_nothing_starts_on_an_invalid_policy(locked, policy):
    locked.serve(starts="starts")
    locked.write("org.yaml", {"waivers": [{"rule": "new-tool", "reason": "x", "until": "2027-02-30"}]})
    locked.policy(**policy)
    assert locked.run("check").errors == ["schema"] and not (locked / "starts").exists()


def test_a_ban_is_the_text_that_was_written(repo):
    repo.config({"crm": repo.serve(tools=["1.10", "007", "7", "1.1"])})
    repo.write("mcp-gate.yaml", "forbid: {tools: [1.10, 007]}")
    assert repo.run("lock").tools("forbidden-tool") == ["007", "1.10"]


@pytest.mark.parametrize("how", ["dropped", "emptied"])
def test_the_bases_layers_still_bind(locked, how):
    locked.write("org.yaml", {"forbid": {"tools": ["drop_*"]}, "rules": {"new-tool": "error"}})
    locked.policy(extends=["org.yaml"])
    base = locked.commit()
    locked.write("org.yaml", "")
    locked.policy(extends=["org.yaml"] if how == "emptied" else [], rules={"new-tool": "off"})
    locked.serve(tools=[*CRM, "drop_table", "get_more"])
    done = locked.run("check", "--base", base)
    assert done.errors == ["forbidden-tool", "new-tool"]
    assert any(
        ("is dropped" if how == "dropped" else "`drop_*`") in one["message"] for one in done.of("policy-loosened")
    )


def test_renaming_a_server_out_of_a_layers_reach_is_a_loosening(locked):
    locked.write("org.yaml", {"servers": {"crm": {"forbid": {"tools": ["drop_*"]}}}})
    base = locked.commit()
    locked.config({"other": locked.serve()})
    locked.lock()
    (finding,) = locked.run("check", "--base", base, "--extends", "org.yaml").of("policy-loosened")
    assert "binds only the old name" in finding["message"]


def test_each_config_has_a_policy_of_its_own(repo):
    for name in ("support", "coder"):
        repo.write(f"{name}/config.yaml", {"mcp_servers": {"crm": repo.serve()}})
    support = {"path": "support/config.yaml", "forbid": {"risks": ["delete"]}, "platforms": ["slack", "cli"]}
    repo.policy(configs=["*/config.yaml", support | {"servers": {"crm": {"platforms": ["slack", "email"]}}}])
    done = repo.run("lock")
    assert {one["config"] for one in done.json["findings"] if one["severity"] == "error"} == {"support/config.yaml"}
    assert '"platforms": ["slack"]' in repo.read(LOCKFILE)
    assert repo.run("tighten").status == 0 and repo.run("lock").status == 0
    assert {tuple(one["platforms"]) for one in repo.run("tools").json["tools"] if "support" in one["config"]} == {
        ("slack",)
    }


def test_an_entry_binds_the_config_that_its_path_is_a_link_to(repo):
    repo.write("real/config.yaml", {"mcp_servers": {"crm": repo.serve()}})
    (repo / "support").symlink_to("real")
    repo.write("org.yaml", {"configs": [{"path": "support/config.yaml", "forbid": {"risks": ["delete"]}}]})
    repo.policy(extends=["org.yaml"], configs=["real/config.yaml"])
    assert repo.run("lock").tools("forbidden-tool") == ["delete_customer"]


def test_a_platform_that_an_upgrade_opens_is_one_finding(repo):
    repo.config({name: repo.serve(name) for name in "abc"}, "0.19.0")
    policy = {"configs": [{"path": "config.yaml", "platforms": ["cli"]}]}
    repo.policy("0.19.0", **policy)
    assert repo.run("tighten").status == repo.run("lock").status == 0
    repo.policy("0.22.2", **policy)
    done = repo.run("check")
    assert (done.errors, len(done.of("platform-not-allowed")), done.json["next"]) == (
        ["platform-not-allowed"],
        1,
        "mcp-gate tighten",
    )
    assert repo.run("lock").status == 1 and '"acp"' not in repo.read(LOCKFILE)


def test_a_waiver_for_one_servers_platforms_holds_however_many_share_them(repo):
    repo.config(
        {name: repo.serve(name) for name in "abc"},
        policy={"configs": [{"path": "config.yaml", "platforms": ["cli", "slack"]}]},
    )
    repo.run("tighten")
    for waived, status in (("a", 1), ("abc", 0)):
        waivers = [{"rule": "platform-not-allowed", "server": name, "reason": "for now"} for name in waived]
        repo.policy(configs=[{"path": "config.yaml", "platforms": ["cli"]}], waivers=waivers)
        done = repo.run("lock")
        assert done.status == status and not done.of("unused-waiver")


def test_an_exception_lifts_its_own_ban_until_its_last_day_and_once_it_is_merged(repo):
    ban = {"risks": ["delete"]}
    repo.config({"crm": repo.serve() | {"tools": {"exclude": ["delete_customer"]}}}, policy={"forbid": ban})
    repo.lock()
    base = repo.commit()
    repo.config(policy={"forbid": ban | {"except": [EXCEPTION | {"until": "2999-01-01"}]}})
    repo.lock()
    done = repo.run("check", "--base", base)
    assert done.errors == ["forbidden-tool"] and "once it is merged" in done.of("policy-loosened")[0]["message"]
    assert repo.run("check", "--base", repo.commit()).status == 0
    repo.policy(forbid=ban | {"except": [EXCEPTION]}, servers={"crm": {"forbid": ban}})
    assert repo.run("check").errors == ["forbidden-tool"]
    repo.policy(forbid=ban | {"except": [EXCEPTION | {"until": "2020-01-01"}, EXCEPTION | {"server": "other"}]})
    done = repo.run("check")
    assert done.errors == ["forbidden-tool"] and done.of("expired-waiver") and done.of("unused-waiver")


@pytest.mark.parametrize("moves", [False, True])
def test_a_ban_survives_a_renaming_whatever_happens_to_the_catalog(repo, moves):
    own = {"gh": {"forbid": {"tools": ["merge"]}}}
    entry = repo.serve(tools=["a", "b", "c", "merge"]) | {"tools": {"include": ["a"]}}
    repo.config({"gh": entry}, policy={"configs": [{"path": "config.yaml", "servers": own}]})
    repo.lock()
    base = repo.commit()
    (repo / "config.yaml").unlink()
    path = "moved/config.yaml" if moves else "config.yaml"
    repo.write(path, {"mcp_servers": {"hub": repo.serve("other", ["merge"])}})
    repo.policy(configs=[path])
    repo.lock()
    assert repo.run("check", "--base", base).tools("forbidden-tool") == ["merge"]


def test_a_combination_is_judged_on_each_platform(repo):
    together = {"forbid": {"together": [{"sets": [["mcp__db__*"], ["fetch", "browser_*"]], "reason": "no way out"}]}}
    servers = {"db": repo.serve("db", ["find"]), "net": repo.serve("net", ["fetch", "ping"])}
    only = {"servers": {"db": {"platforms": ["cli", "slack"]}, "net": {"platforms": ["slack", "email"]}}}
    repo.config(servers, policy=together | only | {"rules": {"forbidden-combination": "off"}})
    repo.run("tighten")
    (finding,) = repo.run("lock").of("forbidden-combination")
    assert (
        "on `slack`, the agent of `config.yaml` has `mcp__db__find` together with `mcp__net__fetch`"
        in finding["message"]
    )
    only["servers"]["net"]["platforms"] = ["email"]
    repo.policy(**together | only)
    repo.run("tighten")
    assert repo.run("lock").status == 0


@pytest.mark.parametrize(("name", "warnings"), [("Web-Fetch", 1), ("web_fetch", 0), ("crawl", 0)])
def test_a_combination_that_misspells_a_tool_is_warned_of(repo, name, warnings):
    together = [{"sets": [["mcp__db__*"], [name]], "reason": "no way out"}]
    repo.config({"net": repo.serve("net", ["web_fetch"])}, policy={"forbid": {"together": together}})
    done = repo.run("lock")
    assert (done.status, len(done.of("wrong-filter-name"))) == (0, warnings)


def test_a_host_with_no_platforms_is_one_platform(repo):
    repo.write(".cursor/mcp.json", {"mcpServers": {"crm": repo.serve()}})
    repo.policy(forbid={"together": [{"sets": [["get_*"], ["refund_*"]]}]})
    assert repo.run("lock").errors == ["forbidden-combination"]


@pytest.mark.parametrize("config", [".cursor/mcp.json", ".gemini/settings.json", ".mcp.json"])
def test_one_spelling_names_a_servers_tools_on_every_host(repo, config):
    repo.write(
        config, {"mcpServers": {"my-db": repo.serve("db", ["find", "drop"]), "net": repo.serve("net", ["fetch"])}}
    )
    repo.policy(forbid={"tools": ["mcp__my_db__drop"], "together": [{"sets": [["mcp__my-db__*"], ["fetch"]]}]})
    done = repo.run("lock")
    assert (done.errors, done.tools("forbidden-tool")) == (["forbidden-combination", "forbidden-tool"], ["drop"])


def test_no_command_starts_a_forbidden_origin_and_the_bases_list_binds(repo):
    repo.config({}, policy={"allow": {"origins": ["npm:*"]}})
    repo.lock()
    base = repo.commit()
    repo.config({"crm": repo.serve(starts="starts")}, policy={"allow": {"origins": ["npm:*"]}})
    for command in ("validate", "check", "lock", "tools", "tighten"):
        assert "forbidden-origin" in repo.run(command).errors
    repo.policy()
    assert "forbidden-origin" in repo.run("check", "--base", base).errors
    assert not (repo / "starts").exists()


RULES = st.sampled_from(["new-tool", "no-allowlist", "every-platform", "platform-not-allowed", "built-in-shell"])
TOOLS, CLASSES = st.sampled_from(["delete_customer", "get_*", "more"]), st.sampled_from(["read", "delete", "execute"])
exceptions = st.fixed_dictionaries({"tool": TOOLS, "reason": st.just("so")})
bans = st.fixed_dictionaries(
    {},
    optional={
        "tools": st.lists(TOOLS, max_size=1),
        "risks": st.lists(CLASSES, max_size=1),
        "except": st.lists(exceptions, max_size=2),
    },
)
scopes = st.fixed_dictionaries(
    {},
    optional={
        "forbid": bans,
        "platforms": st.just(["cli"]),
        "risks": st.dictionaries(st.sampled_from(["delete_customer", "get_customer"]), CLASSES),
        "inventory": st.just("recorded"),
    },
)
policies = st.fixed_dictionaries(
    {},
    optional={
        "forbid": bans,
        "allow": st.fixed_dictionaries({"origins": st.lists(st.sampled_from(["*", "npm:*"]), max_size=1)}),
        "servers": st.fixed_dictionaries({"crm": scopes}),
        "rules": st.dictionaries(RULES, st.sampled_from(["error", "warning", "off"])),
        "waivers": st.lists(st.fixed_dictionaries({"rule": RULES, "reason": st.just("so")}), max_size=2),
    },
)


@pytest.fixture(scope="module")
def drifted():
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder, "repo"))
        entry = repo.serve(tools=[*CRM, "more"])
        repo.config({"crm": entry | {"tools": {"exclude": ["more"]}}})
        repo.lock()
        repo.config({"crm": entry})
        yield repo


@settings(max_examples=150)
@given(own=policies, layers=st.lists(policies, min_size=1, max_size=2))
def test_adding_a_layer_never_turns_a_failure_into_a_pass(drifted, own, layers):
    def errors(count):
        extends = [str(drifted / f"{index}.yaml") for index in range(count)]
        try:
            findings = check.run(
                Options("check", policy=str(drifted / "mcp-gate.yaml"), extends=extends, offline=True)
            ).findings
        except Stop as stop:
            pytest.fail(str(stop))
        return {(one.rule, one.tool) for one in findings if one.severity == "error"}

    drifted.policy(**own)
    for index, layer in enumerate(layers):
        drifted.write(f"{index}.yaml", layer)
    before, after = errors(len(layers) - 1), errors(len(layers))
    # A new tool that becomes a forbidden one is reported once.
    assert {one for one in before if ("forbidden-tool", one[1]) not in after} <= after
