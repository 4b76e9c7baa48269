"""JSON, JSON with comments, and TOML. A strict parser gives the data; tree-sitter says where it stands."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tree_sitter

from gate.basics import limits
from gate.basics.phrases import code
from gate.basics.values import depth
from gate.documents import pasting
from gate.model.document import Document, Node, Place
from gate.model.finding import Stop, cannot
from gate.system import files


def parse_json(path: Path, text: str, comments: bool) -> Document:
    import pyjson5
    import tree_sitter_json

    remedy = "correct the commas, brackets or quotes here"
    try:
        data = pyjson5.decode(text, maxdepth=limits.NESTING + 1) if comments else json.loads(text)
    except json.JSONDecodeError as error:
        if re.match(r"[/}\]]|,\s*[}\]]", text[error.pos : error.pos + 200]):
            remedy = "remove the comment or trailing comma: the host reads this file as plain JSON"
        raise _invalid(path, text, f"JSON: {error.msg}", error.pos, remedy) from None
    except (RecursionError, pyjson5.Json5NestingTooDeep):
        raise _too_deep(path) from None
    except (pyjson5.Json5Exception, ValueError) as error:
        near = re.search(r"near (\d+)", str(getattr(error, "message", "")))
        raise _invalid(path, text, "JSON", int(near[1]) - 1 if near else 0, remedy) from None
    values = _named(_syntax(path, text, data, tree_sitter_json.language()))
    return Document(path, text, data, _value(values[0], text) if values else None)


def parse_toml(path: Path, text: str) -> Document:
    import tomllib

    import tree_sitter_toml

    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        at = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        offset = Document(path, text).line_starts[int(at[1]) - 1] + int(at[2]) - 1 if at else len(text.rstrip())
        raise _invalid(path, text, f"TOML: {str(error).split(' (at ')[0]}", offset, "correct this line") from None
    root = Node("map", 0, len(text))
    _fill_table(root, _syntax(path, text, data, tree_sitter_toml.language()), text)
    return Document(path, text, data, root)


def _invalid(path: Path, text: str, problem: str, offset: int, remedy: str) -> Stop:
    syntax, _, cause = problem.partition(": ")
    cause, remedy, offset = pasting.explained(text, cause, remedy, offset)
    place = Place(Document(path, text), span=(max(offset, 0), offset + 1))
    problem = f"{syntax}: {cause}" if cause else syntax
    return cannot(f"{code(files.shown(path))} is {'not valid ' + problem if text.strip() else 'empty'}", remedy, place)


def _too_deep(path: Path) -> Stop:
    return cannot(f"{code(files.shown(path))} is nested more than {limits.NESTING} deep", "flatten it")


def _syntax(path: Path, text: str, data: Any, grammar: object) -> tree_sitter.Node:
    if depth(data) > limits.NESTING:
        raise _too_deep(path)
    # One byte for each character, so that the parser's byte offsets are offsets into the text.
    return tree_sitter.Parser(tree_sitter.Language(grammar)).parse(text.encode("ascii", "replace")).root_node


def _named(syntax: tree_sitter.Node) -> list[tree_sitter.Node]:
    return [child for child in syntax.named_children if child.type not in ("comment", "ERROR") and not child.is_missing]


def _value(syntax: tree_sitter.Node, text: str) -> Node:
    start, end = syntax.start_byte, syntax.end_byte
    if syntax.type == "array":
        node = Node("list", start, end, flow=True)
        node.items = [_value(item, text) for item in _named(syntax)]
    elif syntax.type in ("object", "inline_table"):
        node = Node("map", start, end, flow=True)
        _fill_table(node, syntax, text)
    else:
        node = Node("scalar", start, end, text[start:end].strip("\"'"))
    return node


def _fill_table(table: Node, syntax: tree_sitter.Node, text: str) -> None:
    for child in _named(syntax):
        parts = _named(child)
        if child.type in ("table", "table_array_element"):
            _fill_table(_subtable(table, list(_keys(parts[0], text))), child, text)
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
    return table
