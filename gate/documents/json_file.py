"""JSON, with comments and trailing commas where its host takes them."""

import json
import re
from pathlib import Path

from gate.basics import limits
from gate.documents import syntax_errors
from gate.model.document import Document, Node, Syntax

# Each pattern takes in the strings too, so that it finds nothing inside one.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = rf"{_STRING}|(?P<extra>//[^\r\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)"
_TRAILING_COMMA = rf"{_STRING}|[\[{{]\s*,|(?P<extra>,)(?=\s*[\]}}])"
_TOKEN = rf"{_STRING}|[\[\]{{}}]|[^\s\[\]{{}},:]+"


def parse_json(path: Path, text: str, comments: bool, trailing_commas: bool | None = None) -> Document:
    """Unless it is said, a host that takes comments takes trailing commas too."""
    if trailing_commas is None:
        trailing_commas = comments
    plain = _blanked(_COMMENT, text) if comments else text
    plain = _blanked(_TRAILING_COMMA, plain) if trailing_commas else plain
    try:
        data = json.loads(plain)
    except json.JSONDecodeError as error:
        raise syntax_errors.invalid(path, text, "JSON", error.msg, _remedy(plain, error.pos), error.pos) from None
    except RecursionError:
        raise syntax_errors.too_deep(path) from None
    except ValueError:
        raise syntax_errors.invalid(path, text, "JSON", "a number is too long", "put it in quotes", 0) from None
    return Document(path, text, data, _outline(path, text, plain), syntax=Syntax.JSON)


def _blanked(pattern: str, text: str) -> str:
    """With spaces for what plain JSON does not have, so that all else keeps its position."""
    return re.sub(pattern, lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found["extra"] else found[0], text)


def _remedy(plain: str, offset: int) -> str:
    rest = plain[offset : offset + 200]
    if rest.startswith(("//", "/*")):
        return "remove the comment: the host reads this file as plain JSON"
    if re.match(r",\s*[}\]]", rest) or (rest.startswith(("}", "]")) and plain[:offset].rstrip().endswith(",")):
        return "remove the trailing comma: the host does not take one in this file"
    if rest.startswith("'"):
        return "use double quotes"
    return "correct the commas, brackets or quotes here"


def _outline(path: Path, text: str, plain: str) -> Node:
    """Where each value stands. `plain` is known to be valid, so its tokens are enough to tell."""
    top = Node("list", 0, len(plain))
    unfinished = [top]
    key = None
    for token in re.finditer(_TOKEN, plain):
        written, parent = token[0], unfinished[-1]
        if written in ("]", "}"):
            unfinished.pop().end = token.end()
            continue
        if written in ("NaN", "Infinity", "-Infinity"):  # Python's parser takes them, and no host's does
            raise syntax_errors.invalid(path, text, "JSON", f"{written} is no value", "write a number", token.start())
        if written in ("[", "{"):
            node = Node("list" if written == "[" else "map", *token.span(), flow=True)
            unfinished.append(node)
        else:
            node = Node("scalar", *token.span(), json.loads(written) if written.startswith('"') else written)
        if len(unfinished) > limits.NESTING + 1:
            raise syntax_errors.too_deep(path)
        if parent.kind == "map" and key is None:
            key = node
        else:
            parent.add(node, key)
            key = None
    return top.items[0]
