"""What counts as a change to a definition, and which changes a waiver covers."""

import pytest

from gate.model.finding import ABSENT, Finding
from gate.model.item import Item, Kind
from gate.policy.model import Waiver
from gate.policy.waivers import Waivers
from gate.rules.definitions import changes, differ


def with_parameters(**properties):
    return Item.of({"name": "t", "inputSchema": {"type": "object", "properties": properties}})


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ({"default": ["a", "b"]}, {"default": ["b", "a"]}, True),
        ({"const": {"x": [1, 2]}}, {"const": {"x": [2, 1]}}, True),
        ({"enum": [[1, 2]]}, {"enum": [[2, 1]]}, True),
        ({"prefixItems": [{"const": 1}, {}]}, {"prefixItems": [{}, {"const": 1}]}, True),
        ({"default": 1}, {"default": True}, True),
        ({"default": {"title": ""}}, {"default": {}}, True),
        ({"default": {"description": "a  b"}}, {"default": {"description": "a b"}}, True),
        ({"anyOf": [{"default": [1, 2]}]}, {"anyOf": [{"default": [2, 1]}]}, True),
        ({"enum": ["a", "b"]}, {"enum": ["b", "a"]}, False),
        ({"anyOf": [{"type": "null"}, {"maximum": 1.0}]}, {"anyOf": [{"maximum": 1}, {"type": "null"}]}, False),
        ({"description": "a\n  b", "required": []}, {"description": "a b"}, False),
    ],
)
def test_the_verdict_and_its_description_agree(before, after, changed):
    old, new = with_parameters(p=before), with_parameters(p=after)
    assert differ(old, new) == bool(changes(old, new)) == changed


@pytest.mark.parametrize("name", ["__force", "a.b", "it's", 'x"]["y', "0", "description", "default", "properties"])
def test_a_parameter_of_any_name_is_seen_as_one(name):
    for before in (with_parameters(), with_parameters(other={})):
        after = with_parameters(**before.definition["inputSchema"]["properties"], **{name: {"type": "boolean"}})
        assert changes(before, after) == ((f"inputSchema.properties.{name}", "parameter", ABSENT, {"type": "boolean"}),)


def test_a_prompts_arguments_are_compared_by_name():
    def prompt(*arguments):
        return Item.of({"name": "p", "arguments": list(arguments)}, kind=Kind.PROMPT)

    (change,) = changes(prompt({"name": "a", "description": "Old."}), prompt({"name": "a", "description": "New."}))
    assert change == ("arguments.a.description", "wording", "Old.", "New.")


@pytest.mark.parametrize(
    ("field", "left"),
    [
        ("*description", ["inputSchema.properties.description", "inputSchema.properties.job_description"]),
        ("*.description", ["inputSchema.properties.description", "inputSchema.properties.job_description"]),
        (
            "inputSchema.properties.description",
            ["inputSchema.properties.job_description", "inputSchema.properties.id.description"],
        ),
    ],
)
def test_a_waiver_for_descriptions_does_not_cover_a_parameter_of_that_name(field, left):
    before = with_parameters(id={"description": "Old."})
    after = with_parameters(id={"description": "New."}, description={}, job_description={})
    finding = Finding("changed-tool", "", changes=changes(before, after))
    rest, _ = Waivers([Waiver(None, "changed-tool", "varies", field=field)]).apply(finding)
    assert [change.field for change in rest.changes] == left
