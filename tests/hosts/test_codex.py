"""Codex. What is expected here is what 0.177.4 did."""

import json
import sys

import pytest
from hosts.loading import load, powers_of, unprompted, widened
from support import SERVERS

from gate.model.item import Kind

CONFIG, NESTED = ".codex/config.toml", "app/.codex/config.toml"
FULL_ACCESS = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"'
HINTS = {
    "plain": {},
    "reads": {"readOnlyHint": True, "destructiveHint": True},
    "tame": {"destructiveHint": False, "openWorldHint": False},
    "adds": {"destructiveHint": False},
}


def entry(repo, name="s", keys=""):
    args = json.dumps([str(SERVERS / "catalog_server.py"), str(repo / "crm.catalog")])
    return f'[mcp_servers."{name}"]\ncommand = {json.dumps(sys.executable)}\nargs = {args}\n{keys}\n'


def loaded(repo, top="", keys=""):
    repo.write(CONFIG, f"{top}\n{entry(repo, keys=keys)}")
    return load(repo, CONFIG)


def listed(repo):
    return sorted((one["config"], one["name"]) for one in repo.run("tools").json["tools"])


@pytest.fixture(autouse=True)
def catalog(repo):
    repo.serve(tools=["get", "drop"])


def test_a_nested_config_is_merged_and_lists_what_it_changes(repo):
    own = [entry(repo, "off", "enabled = false"), entry(repo, "few", 'enabled_tools = ["get"]'), entry(repo, "same")]
    repo.write(CONFIG, "".join(own))
    repo.write(NESTED, '[mcp_servers]\noff.enabled = true\nfew.enabled_tools = ["drop"]\n')
    nested = [name for config, name in listed(repo) if config == NESTED]
    assert nested == ["mcp__few__drop", "mcp__off__drop", "mcp__off__get"]


def test_a_nested_config_that_only_lifts_approvals_is_gated(repo):
    repo.write(CONFIG, entry(repo))
    repo.write(NESTED, FULL_ACCESS)
    assert (NESTED, "mcp__s__drop") in listed(repo)
    assert powers_of(load(repo, NESTED)) == {"approval_policy": "never", "sandbox_mode": "danger-full-access"}


def test_tighten_does_not_bring_an_outer_deny_list_back(repo):
    repo.write(CONFIG, entry(repo, keys='disabled_tools = ["get"]'))
    repo.write(NESTED, '[mcp_servers.s]\ndisabled_tools = ["drop"]\n')
    before = listed(repo)
    repo.lock()
    assert repo.run("tighten").status == 0
    assert listed(repo) == before and 'enabled_tools = ["get"]' in repo.read(NESTED)


def test_it_lists_undeclared_tools_and_declares_no_sampling(repo):
    repo.serve(tools=["get"], capabilities={}, tools_if={"sampling": ["sample"], "extensions": ["extended"]})
    repo.write(CONFIG, entry(repo))
    assert repo.run("tools").names == ["mcp__s__extended", "mcp__s__get"]


@pytest.mark.parametrize(
    ("top", "other", "expected"),
    [
        ("", "", "mcp__a_b_909e3df97957__get"),
        ("", "enabled_tools = []", "mcp__a_b__get"),
        ("", 'enabled_tools = ["get"]\ndisabled_tools = ["get"]', "mcp__a_b__get"),
        ("features.non_prefixed_mcp_tool_names = true", "enabled = false", "a_b__get"),
        ('features.non_prefixed_mcp_tool_names = {enabled = true, server_names = ["a_b"]}', "", "a_b__get"),
        ('features.non_prefixed_mcp_tool_names = {enabled = true, server_names = ["a-b"]}', "", "mcp__a_b__get"),
    ],
)
def test_a_servers_namespace(repo, top, other, expected):
    repo.write(CONFIG, f"{top}\n{entry(repo, 'a_b')}{entry(repo, 'a-b', other)}")
    config = load(repo, CONFIG)
    assert config.registered_name(config.servers[0], "get") == expected


@pytest.mark.parametrize(
    ("top", "keys", "expected"),
    [
        ("", "", ["reads", "tame"]),
        ("", 'default_tools_approval_mode = "prompt"', []),
        ("", 'default_tools_approval_mode = "writes"\ntools.adds.approval_mode = "approve"', ["reads", "adds"]),
        ("", 'default_tools_approval_mode = "approve"\ntools.plain.approval_mode = "prompt"', list(HINTS)[1:]),
        ('approval_policy = "never"', "", ["reads", "tame"]),
        (FULL_ACCESS, 'default_tools_approval_mode = "prompt"', list(HINTS)),
    ],
)
def test_which_tools_run_unasked(repo, top, keys, expected):
    assert unprompted(loaded(repo, top, keys), HINTS) == expected


@pytest.mark.parametrize(
    ("where", "narrow", "wide"),
    [
        ("keys", 'default_tools_approval_mode = "prompt"', ""),
        ("keys", 'default_tools_approval_mode = "writes"', 'default_tools_approval_mode = "approve"'),
        ("keys", 'tools.get.approval_mode = "prompt"', ""),
        ("keys", "", 'tools.get.approval_mode = "approve"'),
        ("top", "", 'approval_policy = "never"'),
        ("top", 'sandbox_mode = "read-only"', 'sandbox_mode = "danger-full-access"'),
        ("top", "", 'approvals_reviewer = "auto_review"'),
    ],
)
def test_powers_are_ordered(repo, where, narrow, wide):
    narrow, wide = loaded(repo, **{where: narrow}), loaded(repo, **{where: wide})
    assert widened(narrow, wide) and not widened(wide, narrow)


def test_a_tools_own_mode_may_be_wider_or_narrower_than_its_servers(repo):
    without, auto = loaded(repo), loaded(repo, keys='tools.get.approval_mode = "auto"')
    assert widened(without, auto) and widened(auto, without)


def test_unknown_keys_are_locked_as_digests_and_harmless_ones_are_not(repo):
    keys = 'description = "Ours."\ntool_timeout_sec = 5\nenabled = true\nnext_month = "hunter2"\n"TOKEN=hunter2" = 1'
    powers = powers_of(loaded(repo, keys=keys))
    assert len(powers) == 2 and powers["next_month"].startswith("sha256:") and "hunter2" not in str(powers)


def test_a_plugin_is_locked_by_name(repo):
    repo.write(CONFIG, '[plugins."a@market"]\nenabled = true\n[plugins."b@market"]\nenabled = false')
    config = load(repo, CONFIG)
    assert [bool(server.opaque) for server in config.servers] == [True]
    assert powers_of(config) == {"plugin": "a@market"}
    assert "are not seen" in repo.text("lock").stdout
    repo.edit(CONFIG, "false", "true")
    assert [one["server"] for one in repo.run("check").of("new-power")] == ["plugin:b@market"]


def test_what_reaches_the_model(repo):
    def passed_on(config):
        return [kind for kind in Kind if config.passes_on(config.servers[0], kind)]

    assert passed_on(loaded(repo)) == [Kind.TOOL, Kind.INSTRUCTIONS, Kind.TEMPLATE]
    assert Kind.INSTRUCTIONS not in passed_on(loaded(repo, keys="enabled_tools = []"))
