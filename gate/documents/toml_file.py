"""TOML. The standard parser gives the data, and tree-sitter says where it stands."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import tree_sitter
import tree_sitter_toml

from gate.basics import limits
from gate.basics.values import depth
from gate.documents import syntax_errors
from gate.model.document import Document, Node, Syntax
from gate.model.finding import Stop
from gate.secrets.credentials import shown_key


def parse_toml(path: Path, text: str) -> Document:
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise syntax_errors.too_deep(path) from None
    except ValueError as error:
        raise _invalid(path, text, str(error)) from None
    if depth(data) > limits.NESTING:
        raise syntax_errors.too_deep(path)
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_toml.language()))
    root = Node("map", 0, len(text))
    # One byte for each character, so that the parser's byte offsets are offsets into the text.
    _fill_table(root, parser.parse(text.encode("ascii", "replace")).root_node, text)
    return Document(path, text, data, root, syntax=Syntax.TOML)


def _invalid(path: Path, text: str, message: str) -> Stop:
    at = re.search(r" \(at line (\d+), column (\d+)\)$", message)
    offset = Document(path, text).line_starts[int(at[1]) - 1] + int(at[2]) - 1 if at else len(text.rstrip())
    cause = message.rpartition(" (at ")[0] or "a number is too long"
    if cause.startswith(("Cannot", "Duplicate")):  # these quote keys
        cause = re.sub(r"""(['"])((?:\\.|.)*?)\1""", lambda key: repr(shown_key(key[2])), cause)
    return syntax_errors.invalid(path, text, "TOML", cause, "correct this line", offset)


def _named(syntax: tree_sitter.Node) -> list[tree_sitter.Node]:
    return [child for child in syntax.named_children if child.type not in ("comment", "ERROR") and not child.is_missing]


def _value(syntax: tree_sitter.Node, text: str) -> Node:
    start, end = syntax.start_byte, syntax.end_byte
    if syntax.type == "array":
        node = Node("list", start, end, flow=True)
        node.items = [_value(item, text) for item in _named(syntax)]
    elif syntax.type == "inline_table":
        node = Node("map", start, end, flow=True)
        _fill_table(node, syntax, text)
    else:
        node = Node("scalar", start, end, _unquoted(text[start:end]))
    return node


def _unquoted(written: str) -> str:
    try:
        return str(tomllib.loads(f"text = {written}")["text"]) if written.startswith(("'", '"')) else written
    except ValueError:  # tree-sitter ended the string elsewhere
        return written


def _fill_table(table: Node, syntax: tree_sitter.Node, text: str) -> None:
    for child in _named(syntax):
        parts = _named(child)
        if child.type == "table":
            _fill_table(_subtable(table, list(_keys(parts[0], text))), child, text)
        elif child.type == "table_array_element":
            *outer, key = _keys(parts[0], text)
            parent, element = _subtable(table, outer), Node("map", key.start, key.end)
            if key.text not in parent.children:
                parent.add(Node("list", key.start, key.end), key)
            parent.children[key.text].add(element)
            _fill_table(element, child, text)
        elif child.type == "pair" and len(parts) == 2:
            *outer, key = _keys(parts[0], text)
            _subtable(table, outer).add(_value(parts[1], text), key)


def _keys(syntax: tree_sitter.Node, text: str) -> Iterator[Node]:
    if syntax.type == "dotted_key":
        for part in _named(syntax):
            yield from _keys(part, text)
    else:
        yield _value(syntax, text)


def _subtable(table: Node, keys: list[Node]) -> Node:
    for key in keys:
        if key.text not in table.children:
            table.add(Node("map", key.start, key.end), key)
        table = table.children[key.text]
        if table.kind == "list":  # a header below an array of tables means its last one
            table = table.items[-1]
    return table
