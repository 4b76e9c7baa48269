"""What differs between two definitions of a tool, field by field."""

import re
from collections.abc import Iterator
from typing import Any

from gate.basics.values import canonical
from gate.model.finding import ABSENT, Change
from gate.model.item import Item

KINDS = ("parameter", "hint", "output", "other", "wording")  # what a reviewer should read first comes first

_WORDING = ("description", "title")
_POSITIONAL = ("prefixItems", "items")
_EMPTY_IS_ABSENT = ("required", "properties", "annotations", "_meta", "icons", *_WORDING)
_NAMED_CHILDREN = ("properties", "$defs", "definitions", "patternProperties")
_DATA = ("default", "const", "enum", "examples")


def changes(before: Item, after: Item) -> tuple[Change, ...]:
    if before.text == after.text:
        return ()
    found = [
        Change(".".join(route), _kind(route, keyword), old, new)
        for route, keyword, old, new in _differences(before.definition, after.definition, (), "")
    ]
    return tuple(sorted(found, key=lambda change: (*weight(change), change.field.count("."), change.field)))


def weight(change: Change) -> tuple[int, bool, bool]:
    """The lower, the sooner a reviewer should see it. Shared definitions tend to change alike for every tool."""
    return KINDS.index(change.kind), not change.adds_parameter, ".$defs" in change.field


def _differences(
    old: Any, new: Any, route: tuple[str, ...], keyword: str
) -> Iterator[tuple[tuple[str, ...], str, Any, Any]]:
    """`keyword` is the last step if JSON Schema gives it a meaning: a parameter may be called `description` too."""
    if keyword in ("annotations", "properties"):
        old, new = (side if side not in (ABSENT, None) else {} for side in (old, new))
    if isinstance(old, dict) and isinstance(new, dict) and keyword not in _DATA:
        for key in old.keys() | new.keys():
            inner = "" if keyword in _NAMED_CHILDREN else key
            left, right = old.get(key, ABSENT), new.get(key, ABSENT)
            if not (isinstance(left, str) and left == right):
                yield from _differences(left, right, (*route, key), inner)
    elif _meaning(old, keyword, len(route)) != _meaning(new, keyword, len(route)):
        yield route, keyword, old, new


def _meaning(value: Any, keyword: str, depth: int = 0) -> str:
    """Text that is equal for values that mean the same."""
    if (
        value is ABSENT
        or (value is None and depth == 1)
        or (keyword in _EMPTY_IS_ABSENT and value in (None, "", [], {}))
    ):
        return ""
    if isinstance(value, dict):
        plain = keyword in (*_NAMED_CHILDREN, *_DATA)
        fields = (
            (key, _meaning(item, keyword if keyword in _DATA else "" if plain else key)) for key, item in value.items()
        )
        return "{" + ",".join(sorted(f"{key!r}:{meaning}" for key, meaning in fields if meaning)) + "}"
    if isinstance(value, list):
        items = [_meaning(item, keyword if keyword in _DATA else "") for item in value]
        return "[" + ",".join(items if keyword in _POSITIONAL else sorted(items)) + "]"
    if isinstance(value, str):
        return repr(re.sub(r"[ \t\r\n]+", " ", value).strip(" ") if keyword in _WORDING else value)
    return canonical(int(value) if isinstance(value, float) and value.is_integer() else value)


def _kind(route: tuple[str, ...], keyword: str) -> str:
    if keyword in _WORDING:
        return "wording"
    if keyword == "$schema":
        return "other"
    return {"inputSchema": "parameter", "annotations": "hint", "outputSchema": "output"}.get(route[0], "other")
