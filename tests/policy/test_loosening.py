"""Each key of the policy, loosened and tightened; and what binds of a policy that is broken."""

from pathlib import Path

import pytest
import yaml

from gate.documents import schema
from gate.policy import loosening, parsing
from gate.policy.model import Policy
from gate.policy.salvage import salvaged

PATH = Path("mcp-gate.yaml").absolute()
FORBID = {
    "tools": ({"tools": ["a"]}, {}),
    "risks": ({"risks": ["delete"]}, {"risks": []}),
    "except": (
        {"except": [{"tool": "a", "reason": "x", "until": "2030-01-01"}]},
        {"except": [{"tool": "a", "reason": "x"}]},
    ),
    "together": ({"together": [{"sets": [["a", "b"], ["c"]]}]}, {"together": [{"sets": [["a"], ["c"]]}]}),
}
SERVER = {
    **{f"forbid.{key}": tuple({"forbid": side} for side in pair) for key, pair in FORBID.items()},
    "platforms": ({"platforms": ["cli"]}, {"platforms": ["cli", "slack"]}),
    "risks": ({}, {"risks": {"a": "read"}}),
    "smoke": ({"smoke": {"tool": "a"}}, {}),
    "inventory": ({}, {"inventory": "recorded"}),
    "launch": ({}, {"launch": {"command": "x"}}),
    "upgrade": ({"upgrade": False}, {}),
}
IN_BOTH = {
    **{key: pair for key, pair in SERVER.items() if key.startswith("forbid.")},
    **{f"servers.{key}": tuple({"servers": {"s": side}} for side in pair) for key, pair in SERVER.items()},
}
CONFIG = IN_BOTH | {"platforms": SERVER["platforms"], "host": ({"host": "cursor"}, {"host": "gemini"})}
# For each key: a stricter policy, and a looser one.
PAIRS = {
    **IN_BOTH,
    **{
        f"configs.{key}": tuple({"configs": [{"path": "a.json", **side}]} for side in pair)
        for key, pair in CONFIG.items()
    },
    "hermes": ({"hermes": "0.22.2"}, {"hermes": "0.19.0"}),
    "allow.origins": ({"allow": {"origins": ["npm:a"]}}, {"allow": {"origins": ["npm:a", "npm:b"]}}),
    "variables": ({}, {"variables": {"A": "b"}}),
    "rules": ({}, {"rules": {"new-tool": "warning"}}),
    "waivers": ({}, {"waivers": [{"rule": "new-tool", "reason": "x"}]}),
    "watch_ms": ({}, {"watch_ms": 0}),
}
NEED_FILES = {"extends", "configs.path"}  # the tests of layers and of pull requests have these
EITHER_WAY = ("hermes", "host", "risks")
LEAVES = ("except", "together", "waivers", "smoke", "launch")


def keys_of(node, prefix=""):
    if "$ref" in node:
        node = schema.load("policy")["$defs"][node["$ref"].rpartition("/")[2]]
    inner = node.get("items") or node.get("additionalProperties")
    if prefix[:-1].endswith(LEAVES) or not ("properties" in node or isinstance(inner, dict)):
        return {prefix[:-1]}
    if "properties" not in node:
        return keys_of(inner, prefix)
    return {key for name, part in node["properties"].items() for key in keys_of(part, f"{prefix}{name}.")}


def test_every_key_of_the_schema_has_a_loosening():
    assert keys_of(schema.load("policy")) == PAIRS.keys() | NEED_FILES


@pytest.mark.parametrize("key", PAIRS)
def test_a_loosening_is_reported_and_a_tightening_is_not(key):
    strict, loose = (Policy(parsing.parse(PATH, yaml.safe_dump(side).encode())) for side in PAIRS[key])
    assert len(list(loosening.compare(strict, loose))) == 1
    assert not list(loosening.compare(loose, loose))
    assert bool(list(loosening.compare(loose, strict))) == (key.endswith(EITHER_WAY) and "forbid" not in key)


@pytest.mark.parametrize(
    ("text", "banned"),
    [
        ("forbid: {tools: [a]}\nwaivers: 7\nservers: {s: {lauch: {}}}\n", {"a"}),
        ("forbid: {tools: [a, [b], c], risks: [deleting]}\n", {"a", "c"}),
        ("rules: {no-such-rule: off}\nwaivers: [{rule: new-tool}]\nforbid: {tools: [a]}\n", {"a"}),
        ("<<<<<<< x\nforbid: {tools: [a]}\n=======\nforbid: {tools: [b]}\n>>>>>>> y\n", {"a", "b"}),
        ("forbid: {tools: [a]}\nforbid: {tools: [b]}\n", {"a", "b"}),
        ("configs: [one, two\nforbid:\n  tools:\n    - a\n", {"a"}),
        ("forbid:\n  tools: [a]\n\tservers: {}\n", {"a"}),
        ("- 1\n", set()),
    ],
)
def test_what_can_be_read_of_a_broken_policy(text, banned):
    assert {tool for layer in salvaged(PATH, text.encode()) for tool in layer.general.forbid.tools} == banned


@pytest.mark.parametrize("fault", ["until: 2020-02-30", "until: soon", "server: [crm]"])
def test_an_exception_is_not_widened_by_the_part_that_cannot_be_read(fault):
    (layer,) = salvaged(PATH, f"forbid: {{tools: [a], except: [{{tool: a, reason: so, {fault}}}]}}".encode())
    assert (layer.general.forbid.tools, layer.general.forbid.exemptions) == (("a",), ())
