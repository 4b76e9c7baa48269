"""The source line of a place, without the secrets or comments that may share it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gate.model.document import COMMENT, Document, Node, Place, Route
from gate.secrets.credentials import REFERENCE, credentials_in, names_credential, without_value

_MASK = "\0"
_WIDTH = 110
_HOLDS_VALUES = r"(?i)\w*env\w*|\w*headers?|vars|variables|oauth|client_cert|arguments"


class Excerpt(NamedTuple):
    before: str
    marked: str
    after: str


def excerpt(place: Place) -> Excerpt | None:
    document = place.document
    start, end = place.locate()
    if not document.text or not document.exact or not (place.span or place.route):
        return None
    line, column = document.position(start)
    first, last = start - column + 1, [*document.line_starts[line : line + 1], len(document.text)][0]
    if document.root:
        text = _masked(document)[first:last].rstrip()
    else:  # it did not parse, so nothing tells a secret from another value: only the key is shown
        text = document.text[first:last].rstrip()
        key = re.match(r"""[\s-]*(?:["']?[\w.-]{1,30}["']?\s*[:=](?!\S)\s*)?""", text)
        kept = key.end() if key else 0
        text = text[:kept] + re.sub(r"""[^\s\[\]{},:"']""", _MASK, text[kept:])
    cuts = (max(0, column - 1 - _WIDTH), column - 1, min(end - first, column + _WIDTH), column + 2 * _WIDTH)
    parts = [re.sub(f"{_MASK}+", "***", text[a:b]).replace("\t", " ") for a, b in pairwise(cuts)]
    return Excerpt(*parts)


def without_secrets(documents: Sequence[Document]) -> list[str]:
    """The lines of one file's configs, for showing an edit. What lies outside them is left out."""
    lines: list[str] = []
    for document in documents:
        if document.root and document.exact:
            start, end = document.root.start, document.text.find("\n", document.root.end)
            line, column = document.position(start)
            lines += [""] * (line - 1 - len(lines))
            lines += re.sub(
                f"{_MASK}+", "***", _masked(document)[start - column + 1 : end if end > 0 else None]
            ).splitlines()
    return [line.rstrip() for line in lines]


@lru_cache(maxsize=64)
def _masked(document: Document) -> str:
    """The text at its own length, with only structure, keys and harmless values left."""
    assert document.root
    scalars = [(route, node) for route, node in document.root.walk() if node.kind == "scalar"]
    spans = [node for _, node in document.root.walk() if not node.items]
    keys = [item.key for _, node in document.root.walk() for item in node.items if item.key]
    spans += keys
    characters = list(document.text)
    for node in spans:
        characters[node.start : node.end] = "x" * (node.end - node.start)
    between = re.sub(COMMENT, lambda found: re.sub(r"\S", " ", found[0]), "".join(characters))
    characters = list(between)
    for node in spans:
        characters[node.start : node.end] = document.text[node.start : node.end]
    for key in keys:
        if (shown := without_value(key.text)) != key.text:
            start = key.start + len(shown.removesuffix("***"))
            characters[start : key.end] = _MASK * (key.end - start)
    flag = ""
    for route, node in scalars:
        for start, end in _secret_spans(route, node, document.text[node.start : node.end], flag):
            hidden = document.text[node.start + start : node.start + end]
            characters[node.start + start : node.start + end] = re.sub(r"[^\r\n]", _MASK, hidden)
        flag = node.text if node.text.startswith("-") and "=" not in node.text else ""
    return "".join(characters)


def _secret_spans(route: Route, node: Node, written: str, flag: str) -> list[tuple[int, int]]:
    key = str(route[-1]) if route else ""
    holds_values = any(re.fullmatch(_HOLDS_VALUES, str(step)) for step in route)
    if holds_values or key.isupper() or names_credential(key):
        if node.text in ("oauth", "true", "false") or re.fullmatch(rf"(?:Bearer )?(?:{REFERENCE})", node.text):
            return []
        return [(0, len(written))]
    spans = []
    for value in set(credentials_in(node.text, flag)):
        found = [match.span() for match in re.finditer(re.escape(value), written)]
        spans += found or [(0, len(written))]  # it is written with escapes, or over several lines
    return spans
