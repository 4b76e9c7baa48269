"""What a saved answer says, and what it leaves unsaid."""

import json

import pytest

from gate.inventory.saved import saved_listing
from gate.model.finding import Stop

NONE = {"prompts": [], "resourceTemplates": []}
PROMPTS = {"prompts": [{"name": "p"}]}


def saved(folder, answer):
    (folder / "saved.json").write_text(json.dumps(answer))
    return saved_listing(folder / "saved.json")


@pytest.mark.parametrize(
    ("beside_tools", "instructions", "others"),
    [
        ({}, None, {}),
        ({"instructions": "Hello.", **PROMPTS}, "Hello.", PROMPTS),
        ({"capabilities": {"tools": {}}}, None, NONE),
        ({"capabilities": {"prompts": {}}}, None, {"resourceTemplates": []}),
        ({"initialize": {"capabilities": {"tools": {}}}}, "", NONE),
        ({"initialize": {"result": {"capabilities": {}, "instructions": "Hello."}}}, "Hello.", NONE),
        ({"initialize": PROMPTS}, None, PROMPTS),
    ],
)
def test_only_what_is_said_is_known(tmp_path, beside_tools, instructions, others):
    listing = saved(tmp_path, {"tools": [{"name": "get"}], **beside_tools})
    assert (listing.tools, listing.instructions, listing.others) == ([({"name": "get"}, 1)], instructions, others)


@pytest.mark.parametrize(
    ("beside_tools", "cause"),
    [({"instructions": ["a"]}, "is not text"), ({"prompts": {}}, "is not a list"), ({"nextCursor": "2"}, "one page")],
)
def test_a_malformed_answer_is_refused(tmp_path, beside_tools, cause):
    with pytest.raises(Stop, match=cause):
        saved(tmp_path, {"tools": [], **beside_tools})
