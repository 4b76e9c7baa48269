"""An edit changes what it is asked to, in the file's own style, or it is refused."""

import codecs
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from strategies import assert_only_tools_changed, config_text, filters, layouts, many, names

from gate.documents import yaml_file
from gate.documents.edit import Refusal, edited, encoded_like
from gate.documents.json_file import parse_json
from gate.documents.toml_file import parse_toml
from gate.model.document import Document, Syntax
from gate.model.edit import Edit, Substitution

PATH = Path("config")
YAML, JSON, TOML = Syntax.YAML, Syntax.JSON, Syntax.TOML
PARSERS = {YAML: yaml_file.parse, JSON: lambda path, text: parse_json(path, text, True), TOML: parse_toml}
tool_lists = st.lists(names | st.text(min_size=1, max_size=3), unique=True)


def after(syntax, text, *values, route=()):
    document = PARSERS[syntax](PATH, text) if text else Document(PATH, "")
    return edited(Edit(document.at(*route), one, syntax) for one in values).get(PATH)


@many
@given(filters | st.none(), tool_lists, layouts)
def test_yaml_gets_what_is_asked_for(tools, include, layout):
    before = config_text({"command": "x", "tools": json.loads(json.dumps(tools)), "timeout": 5}, *layout)
    values = {"tools": {"include": include, "exclude": None, "prompts": False}}
    text = after(YAML, before, values, route=("mcp_servers", "crm")) or before
    written = yaml.safe_load(text)["mcp_servers"]["crm"]["tools"]
    assert ({*written.pop("include")}, written) == ({*include}, {"prompts": False}), text
    assert_only_tools_changed(before, text)


@many
@given(filters, tool_lists, st.sampled_from([None, 0, 2, "\t"]))
def test_json_gets_what_is_asked_for(tools, include, indent):
    before = json.dumps({"tools": tools}, indent=indent)
    written = json.loads(after(JSON, before, {"tools": {"include": include, "exclude": None}}) or before)["tools"]
    assert ({*written.pop("include")}, {*written}) == ({*include}, {*tools} & {"prompts"})


@pytest.mark.parametrize(
    ("syntax", "before", "expected"),
    [
        (YAML, "", "p:\n  deny:\n    - a\n"),
        (YAML, "# note", "# note\np:\n  deny:\n    - a"),
        (YAML, "x:\r\n    y:\r\n    - 1\r\n", "x:\r\n    y:\r\n    - 1\r\np:\r\n    deny:\r\n    - a\r\n"),
        (YAML, "p:  # none\nz: 1\n", "p:  # none\n  deny:\n    - a\nz: 1\n"),
        (YAML, "{}\n", "{p: {deny: [a]}}\n"),
        (JSON, "", '{\n  "p": {\n    "deny": [\n      "a"\n    ]\n  }\n}\n'),
        (JSON, "{}", '{\n  "p": {\n    "deny": [\n      "a"\n    ]\n  }\n}'),
        (JSON, '{\n\t"x": 1\n}', '{\n\t"x": 1,\n\t"p": {\n\t\t"deny": [\n\t\t\t"a"\n\t\t]\n\t}\n}'),
        (JSON, '{"p": null}', '{"p": {"deny": ["a"]}}'),
        (TOML, "[p]\n[p.q]\nx = 1\n", '[p]\ndeny = ["a"]\n[p.q]\nx = 1\n'),
        (TOML, "p.x = 1\n", 'p.x = 1\np.deny = ["a"]\n'),
        (TOML, "[q]\n", 'p = {deny = ["a"]}\n[q]\n'),
    ],
)
def test_missing_parents_are_made(syntax, before, expected):
    assert after(syntax, before, {"deny": ["a"]}, route=("p",)) == expected


@pytest.mark.parametrize(
    ("before", "values", "expected"),
    [
        ("x: 1\n", [{"p": {"a": ["x"]}}, {"p": {"a": ["z"], "b": 1}}], "x: 1\np:\n  a:\n    - x\n    - z\n  b: 1\n"),
        ("a: [k]\n", [{"a": ["k", "x"]}, {"a": ["k", "z", "x"]}], "a: [k, x, z]\n"),
        ("a: [k, 7, {b: c}, null]\n", [{"a": ["k", "x"]}], "a: [k, 7, {b: c}, null, x]\n"),
        ("a: [k, 7, 8]\n", [{"a": ["k", "7"]}], "a: [k, 7]\n"),
        ("a:\n  b: 1\n", [{"a": {"b": None}}], "a: {}\n"),
        ("a: 1\n", [{"on": 1, "b: c": 2}], 'a: 1\n"on": 1\n"b: c": 2\n'),
        ("a: 1\n", [{"b": ("x", "z")}], "a: 1\nb: [x, z]\n"),
        ("a: [x, z]\n", [{"a": ["z", "x"], "b": None}], None),
    ],
)
def test_edits_combine(before, values, expected):
    assert after(YAML, before, *values) == expected


def test_a_mapping_in_a_list():
    assert after(JSON, '{"j": [{}, {"a": 1}]}', {"b": ["x"]}, route=("j", 1)) == '{"j": [{}, {"a": 1, "b": ["x"]}]}'
    assert after(YAML, "- a: 1\n- a: 2\n", {"b": True}, route=(0,)) == "- a: 1\n  b: true\n- a: 2\n"


def test_each_config_map_of_a_file_is_edited_in_place():
    one = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  config.yaml: |\n    a: $${A}\n"
    documents = yaml_file.parse_config(PATH, one % "x" + "---\n" + one % "z", "a").values()
    text = edited(Edit(document.at(), {"b": 1}) for document in documents)[PATH]
    assert text == one % "x" + "    b: 1\n---\n" + one % "z" + "    b: 1\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a: {}\nb: &b {c: 1}\nz: *b\n", "shared through a YAML anchor"),
        ("z: &z {b: {c: 1}}\na: {}\n<<: *z\n", "comes from a YAML anchor"),
        ("a: {}\nb:\n  c:\n  - 1\n", "wrong shape"),
        ("a: {c: 2}\rb: {}\r", "CR alone"),
    ],
)
def test_a_refusal_names_its_change(text, reason):
    document = yaml_file.parse(PATH, text)
    changes = [Edit(document.at("a"), {"c": 2}), Edit(document.at("b"), {"c": 2})]
    with pytest.raises(Refusal, match=reason) as refusal:
        edited(changes)
    assert refusal.value.change is changes[1]


def pinned(syntax, text, *servers, new="a/b@1.0"):
    document = PARSERS[syntax](PATH, text)
    return edited(Substitution(document.at("s", name, 0), "a/b", new) for name in servers)[PATH]


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        (YAML, "s:\r\n  x:\r\n  - a/b%s  # a/b"),
        (YAML, "s: {x: ['run a/b%s now']}\n"),
        (YAML, "s:\n  x:\n  - >\n    run\n    a/b%s\n\nz: 1\n"),
        (YAML, "common: &all [a/b%s]\ns: {x: *all}\n"),
        (JSON, '{"s": {"é": 1, "x": ["a\\/b%s", "a/b"],},} // a/b'),
        (TOML, "[s]\nx = [ 'a/b%s' ]\n"),
    ],
)
def test_a_substitution_leaves_every_other_byte(syntax, text):
    assert pinned(syntax, text % "", "x") == text % "@1.0"


def test_two_parts_of_one_text():
    place = yaml_file.parse(PATH, "run: x && z@old\n").at("run")
    assert edited([Substitution(place, "x", "x@1"), Substitution(place, "z@old", "z@2")]) == {PATH: "run: x@1 && z@2\n"}


def test_an_anchor_is_substituted_once_and_only_for_all_who_share_it():
    text = "s: {x: [&p a/b], z: [*p]}\n"
    assert pinned(YAML, text, "x", "z") == "s: {x: [&p a/b@1.0], z: [*p]}\n"
    with pytest.raises(Refusal, match="anchor"):
        pinned(YAML, text, "z")
    document = yaml_file.parse(PATH, text)
    with pytest.raises(Refusal):
        edited(Substitution(document.at("s", name, 0), "a/b", f"a/b@{name}") for name in "xz")


@pytest.mark.parametrize(("text", "new"), [("[a/b]", "a/b,c"), ("[a/b]", "1.0"), ('["a/b"]', '"'), ("[a/b a/b]", "c")])
def test_a_substitution_that_would_read_otherwise_is_refused(text, new):
    with pytest.raises(Refusal):
        pinned(YAML, f"s: {{x: {text}}}", "x", new=new)


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "utf-16-le"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_file_keeps_its_encoding(mark, encoding):
    assert encoded_like(mark + "a: 1".encode(encoding), "a: é") == mark + "a: é".encode(encoding)
