"""Each syntax gives its data, and the place of each value."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.documents import front_matter, yaml_file
from gate.documents.json_file import parse_json
from gate.documents.toml_file import parse_toml
from gate.model.finding import Stop

PATH = Path("config")
texts = st.text('a"\\/*,]{:\né😀', max_size=5)
values = st.recursive(
    st.none() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


def written(place):
    return place.document.text[slice(*place.value.locate())]


def refusal(parse, *arguments):
    with pytest.raises(Stop) as stop:
        parse(PATH, *arguments)
    return stop.value.findings[0]


@given(values, st.booleans())
def test_every_json_value_stands_where_its_node_says(value, ascii_only):
    text = json.dumps(value, ensure_ascii=ascii_only, separators=(", /* ,] */ ", ': // "\r\n'))
    document = parse_json(PATH, text, comments=True)
    assert document.data == value
    for route, node in document.root.walk():
        assert parse_json(PATH, text[node.start : node.end], comments=True).data == document.at(*route).data


@pytest.mark.parametrize("text", ["{a: 1}", "['a']", "[0x1]", "[+1]", "[NaN]", "[,]", "[1,,]", "[1] /* a", "", "[1] 2"])
def test_json_with_comments_is_still_json(text):
    assert refusal(parse_json, text, True).rule == "unusable-input"


def test_comments_and_trailing_commas_are_allowed_apart():
    assert parse_json(PATH, "[1, // a\n]", comments=True).data == [1]
    assert "trailing comma" in refusal(parse_json, "[1, // a\n]", True, False).remedy
    assert "comment" in refusal(parse_json, "[1 // a\n]", False).remedy


@pytest.mark.parametrize("depth", [201, 100_000])
def test_deep_json_is_refused(depth):
    assert "nested more than 200" in refusal(parse_json, "[" * depth + "]" * depth, False).message


def test_an_escaped_key_is_the_same_key():
    document = parse_json(PATH, '{"ab": 1, "a\\u0062": 2}', comments=False)
    assert written(document.at("ab")) == "2" and len(list(document.repeated_keys())) == 1
    assert written(parse_toml(PATH, '["a\\u0062"]\n"\'c\'" = 3').at("ab", "'c'")) == "3"


def test_an_array_of_toml_tables_repeats_no_key():
    document = parse_toml(PATH, "[[a.b]]\nc = 1\n[[a.b]]\nc = 2\n[a.b.d]\ne = 3\n")
    assert (written(document.at("a", "b", 1, "d", "e")), list(document.repeated_keys())) == ("3", [])


@pytest.mark.parametrize("value", ["!!bool plain", "!!int plain", "!pl'ain"])
def test_a_value_that_does_not_fit_its_tag_is_not_quoted(value):
    assert "ain" not in refusal(yaml_file.parse, f"a: {value}\n").message


@pytest.mark.parametrize("eol", ["\n", "\r\n", "\r"])
def test_front_matter_keeps_the_lines_of_its_file(eol):
    document = front_matter.parse(PATH, "---\nname: é\ntools: [a]\n---\nText: {\n---\n".replace("\n", eol))
    assert document.data == {"name": "é", "tools": ["a"]}
    assert document.position(document.at("tools", 0).locate()[0]) == (3, 9)


@pytest.mark.parametrize("text", ["", "# Title\n---\na: 1\n---\n", "---\n---\nText"])
def test_a_file_without_front_matter_has_no_data(text):
    assert front_matter.parse(PATH, text).data is None


def test_front_matter_without_an_end_is_refused():
    assert "has no end" in refusal(front_matter.parse, "---\ntools: [a]\n").message
