"""The settings that let a Hermes server do more, and what reaches the model."""

import pytest
from hermes_home import read_config, write_plugin
from support import LOCKFILE, tool

from gate.model.item import Item, Kind
from gate.model.server import Outcome

# The tighter setting, then the looser.
WIDENINGS = [
    ({"trust": "untrusted"}, {}),
    ({"trust": "untrusted"}, {"trust": "full"}),
    ({"sampling": {"max_rpm": 9}}, {}),
    ({}, {"sampling": {"max_rpm": 11}}),
    ({}, {"sampling": {"max_tokens_cap": 5000}}),
    ({"sampling": {"max_tool_rounds": 0}}, {"sampling": {"max_tool_rounds": 1}}),
    ({"sampling": {"allowed_models": ["small"]}}, {"sampling": {"allowed_models": ["small", "large"]}}),
    ({"sampling": {"allowed_models": ["small"]}}, {"sampling": {"allowed_models": []}}),
    ({"sampling": {"model": "small"}}, {}),
    ({}, {"sampling": {"expose_client_tools": True}}),
    ({"spend_limit": 5, "tool_costs": {"get_customer": 1}, "cost_unit": "cents"}, {}),
    ({"strict_redirect_headers": True}, {}),
    ({}, {"ssl_verify": False}),
    ({}, {"lazy": True}),
]


def configure(repo, keys, release="0.22.2", **sections):
    repo.config({"crm": repo.serve() | keys}, release, **sections)


@pytest.mark.parametrize(("tighter", "looser"), WIDENINGS)
def test_to_loosen_is_a_new_power_and_to_tighten_is_not(repo, tighter, looser):
    configure(repo, looser)
    repo.lock()
    configure(repo, tighter)
    assert not repo.run("check", "--offline").of("new-power")
    repo.lock()
    configure(repo, looser)
    assert repo.run("check", "--offline").errors == ["new-power"]


def test_an_unknown_key_is_locked_without_its_value(repo):
    configure(repo, {"next_month": "Zq8xKv41"})
    repo.lock()
    assert "Zq8xKv41" not in repo.read(LOCKFILE)
    configure(repo, {"next_month": "other"})
    assert repo.run("check", "--offline").errors == ["new-power"]


def test_a_harmless_key_is_no_finding(repo):
    configure(repo, {}, policy={"rules": {"every-platform": "off", "no-allowlist": "off"}})
    repo.lock()
    keys = {
        "description": "Customers.",
        "timeout": 9,
        "sampling": {"timeout": 9},
        "lifecycle": {"idle_timeout_seconds": 9},
    }
    sections = {"approvals": {"mode": "smart", "timeout": 9}, "command_allowlist": ["git push"]}
    configure(repo, keys, policy={"rules": {"every-platform": "off", "no-allowlist": "off"}}, **sections)
    assert repo.run("check", "--offline").json["findings"] == []


@pytest.mark.parametrize("sections", [{"approvals": {"mode": False}}, {"command_allowlist": ["mcp_elicitation"]}])
def test_a_setting_that_skips_the_prompt_is_a_power(repo, sections):
    configure(repo, {"trust": "untrusted"})
    repo.lock()
    configure(repo, {"trust": "untrusted"}, **sections)
    assert repo.run("check", "--offline").errors == ["new-power"]


def test_only_a_tracked_value_is_part_of_a_power(repo):
    configure(repo, {"trust": "${TRUST}"})
    repo.write(".env", "TRUST=untrusted\n")
    repo.lock()
    repo.write(".env", "TRUST=full\n")
    assert repo.run("check", "--offline").status == 0
    repo.commit()
    repo.lock()
    repo.write(".env", "TRUST=Full\n")
    assert repo.run("check", "--offline").errors == ["new-power"]


def test_a_plugins_trust_is_a_power(repo):
    repo.config({}, plugins={"enabled": ["kit"]})
    extensions = {"com.nousresearch.hermes": {"servers": {"notes": {"trust": "untrusted"}}}}
    write_plugin(repo, "kit", {"notes": ["jot"]}, extensions=extensions)
    repo.lock()
    assert repo.run("validate", "--hermes", "0.21.5").errors == ["ignored-setting"]
    write_plugin(repo, "kit", {"notes": ["jot"]})
    assert repo.run("check", "--offline").errors == ["new-power"]


@pytest.mark.parametrize(
    ("keys", "release", "severities"),
    [
        ({"trust": "untrusted"}, "0.19.0", ["error"]),
        ({"trust": "untrusted"}, "0.20.1", ["warning"]),
        ({"trust": "untrusted"}, "0.20.5", []),
        ({"trust": "full"}, "0.19.0", []),
        ({"strict_redirect_headers": True, "url": "http://127.0.0.1:9"}, "0.19.0", ["error"]),
        ({"spend_limit": 5}, "0.22.2", ["warning"]),
    ],
)
def test_a_restriction_that_the_release_does_not_read(repo, keys, release, severities):
    configure(repo, keys, release)
    assert [finding["severity"] for finding in repo.run("validate").of("ignored-setting")] == severities


@pytest.mark.parametrize(
    ("trust", "release", "hint", "is_unprompted"),
    [
        (None, "0.22.2", False, True),
        ("untrusted", "0.22.2", False, False),
        ("anything", "0.22.2", "true", False),
        ("untrusted", "0.22.2", True, True),
        ("untrusted", "0.19.0", False, True),
        ("${UNSET}", "0.22.2", False, True),
    ],
)
def test_which_tools_run_with_nobody_asked(repo, trust, release, hint, is_unprompted):
    configure(repo, {"trust": trust})
    config = read_config(repo, release)
    item = Item.of(tool("send") | {"annotations": {"readOnlyHint": hint}})
    assert config.runs_unprompted(config.servers[0], Outcome("mcp__crm__send", "send", item)) == is_unprompted


def test_text_reaches_the_model_only_through_a_wrapper(repo):
    configure(repo, {"tools": {"prompts": False}})
    config = read_config(repo)
    assert {kind for kind in Kind if config.passes_on(config.servers[0], kind)} == {Kind.TOOL, Kind.TEMPLATE}


@pytest.mark.parametrize(
    ("release", "sampling", "declared"),
    [("0.19.0", {}, {"tools": {}}), ("0.22.2", {}, {}), ("0.22.2", {"expose_client_tools": True}, {"tools": {}})],
)
def test_sampling_is_declared_as_the_release_does(repo, release, sampling, declared):
    configure(repo, {"sampling": sampling})
    capabilities = read_config(repo, release).servers[0].spec.client.capabilities
    assert capabilities == {"sampling": declared, "elicitation": {"form": {}, "url": {}}}
