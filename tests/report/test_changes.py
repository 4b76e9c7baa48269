import pytest

from gate.model.finding import ABSENT, Change, ChangeKind
from gate.report import safe, terminal
from gate.report.changes import in_words
from gate.report.word_diff import Mark

PARAMETER = "inputSchema.properties."
FORMS = {Mark.KEPT: "{}", Mark.REMOVED: "-[{}]", Mark.ADDED: "+[{}]"}


@pytest.mark.parametrize(
    ("field", "before", "after", "words"),
    [
        ("force", ABSENT, {}, "new parameter `force`: `{}`"),
        ("to", ABSENT, {"description": "Whom.", "default": "a"}, 'new parameter `to` (default `"a"`): Whom.'),
        ("id", {"type": "string"}, ABSENT, "removed parameter `id`"),
        ("mode.enum", ["a"], ABSENT, 'parameter `mode.enum`: no longer `["a"]`'),
        ("n.minimum", ABSENT, 0, "parameter `n.minimum`: now `0`"),
        ("mode.enum", ["a", 1], ["a", True], "parameter `mode.enum`: -[`1`] +[`true`]"),
        ("at.default", [1, 2], [2, 1], "parameter `at.default`: `[1, 2]` → `[2, 1]`"),
        ("n.maximum", 1, 9, "parameter `n.maximum`: `1` → `9`"),
        ("q.default", "one note", "any note", "parameter `q.default`: -[one] +[any] note"),
    ],
)
def test_a_change_in_words(field, before, after, words):
    runs = in_words(Change(PARAMETER + field, ChangeKind.PARAMETER, before, after), 100)
    assert " ".join(FORMS[mark].format(text) for text, mark in runs) == words


@pytest.mark.parametrize("hint", ["did you mean `a_b`?", "(or `a`, `b c`).", "`a`'s tools: 1,200 → 0.0.88"])
def test_the_code_spans_of_a_hint_stay_as_they_are(hint):
    assert safe.prose(hint) == hint


def test_colours_take_no_room_in_a_wrapped_line():
    red = "\x1b[31mone two\x1b[0m"
    assert list(terminal.wrap(f"{red} three four", 13)) == [f"{red} three", "    four"]
