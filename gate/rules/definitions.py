"""What differs between two definitions. Their normal forms decide whether anything does, and deepdiff says what."""

import json
import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from math import isfinite
from typing import Any

from gate.basics.values import canonical
from gate.model.finding import ABSENT, Change, ChangeKind
from gate.model.item import Item, Kind

_WORDING = ("description", "title")
_POSITIONAL = ("prefixItems", "items")
_EMPTY_IS_ABSENT = ("required", "properties", "annotations", "_meta", "icons", "arguments", *_WORDING)
_SHOWN_KEY_BY_KEY = ("properties", "annotations", "arguments")
_KINDS = {
    "inputSchema": ChangeKind.PARAMETER,
    "arguments": ChangeKind.PARAMETER,
    "annotations": ChangeKind.HINT,
    "outputSchema": ChangeKind.OUTPUT,
}
# Its defaults pass over a parameter called `__force`, and give up on a mapping that has changed a lot.
_DEEPDIFF: dict[str, Any] = {"view": "tree", "threshold_to_diff_deeper": 0, "ignore_private_variables": False}


class _Keys(Enum):
    """What the keys of a mapping are."""

    KEYWORDS = auto()
    NAMES = auto()  # a parameter may be called `description` too
    DATA = auto()


_KEYS_BELOW = {
    **dict.fromkeys(("properties", "$defs", "definitions", "patternProperties", "arguments"), _Keys.NAMES),
    **dict.fromkeys(("default", "const", "enum", "examples"), _Keys.DATA),
}


def differ(before: Item, after: Item) -> bool:
    return before.text != after.text and _normal_form(before) != _normal_form(after)


def changes(before: Item, after: Item) -> tuple[Change, ...]:
    if before.text == after.text or (old := _normal_form(before)) == (new := _normal_form(after)):
        return ()
    from deepdiff import DeepDiff  # heavy, and a check that passes has no use for it
    from deepdiff.helper import NotPresent

    found: list[Change] = []
    for levels in DeepDiff(*_without_equal_parts(old, new), **_DEEPDIFF).values():
        for level in levels:
            sides = [ABSENT if isinstance(side, NotPresent) else side for side in (level.t1, level.t2)]
            found += _changes_at(level.path(output_format="list"), *sides)
    return tuple(sorted(found, key=lambda change: (*change.weight, change.field.count("."), change.field)))


def _without_equal_parts(old: Any, new: Any) -> tuple[Any, Any]:
    """deepdiff takes as long over a part that is equal as over one that is not."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old, new
    old, new = dict(old), dict(new)
    for key in old.keys() & new.keys():
        if old[key] == new[key]:
            del old[key], new[key]
        else:
            old[key], new[key] = _without_equal_parts(old[key], new[key])
    return old, new


def _changes_at(route: list[str], old: Any, new: Any) -> Iterator[Change]:
    keyword = _keyword_at(route)
    whole = new if old is ABSENT else old if new is ABSENT else None
    if keyword in _SHOWN_KEY_BY_KEY and isinstance(whole, dict):
        for key, value in whole.items():
            yield from _changes_at([*route, key], *(ABSENT if side is ABSENT else value for side in (old, new)))
        return
    kind = ChangeKind.OTHER if keyword == "$schema" else _KINDS.get(route[0], ChangeKind.OTHER)
    yield Change(".".join(route), ChangeKind.WORDING if keyword in _WORDING else kind, _value(old), _value(new))


def _keyword_at(route: list[str]) -> str:
    """The last step, unless that is a name."""
    keyword = ""
    for step in route:
        keyword = "" if _KEYS_BELOW.get(keyword) is _Keys.NAMES else step
    return keyword


def _value(form: Any) -> Any:
    if isinstance(form, dict):
        return {key: _value(item) for key, item in form.items()}
    return form if form is ABSENT else json.loads(form)


def _normal_form(item: Item) -> Any:
    """Equal for definitions that mean the same. Whatever is compared as a whole is JSON text, so 1 is not true."""
    fields = {key: value for key, value in item.stored.items() if value is not None}
    if item.kind is Kind.PROMPT and "arguments" in fields:
        fields["arguments"] = _by_name(fields["arguments"])
    return _with_text_leaves(_normalised(fields, ""), "")


def _by_name(arguments: Any) -> Any:
    if not (isinstance(arguments, list) and all(isinstance(one, dict) for one in arguments)):
        return arguments
    named = {str(one.get("name")): {key: one[key] for key in one if key != "name"} for one in arguments}
    return named if len(named) == len(arguments) else arguments


def _normalised(value: Any, keyword: str) -> Any:
    keys = _KEYS_BELOW.get(keyword, _Keys.KEYWORDS)
    if isinstance(value, list):
        items = [_normalised(item, "const" if keys is _Keys.DATA else "") for item in value]
        return items if keyword in (*_POSITIONAL, "default", "const") else sorted(items, key=canonical)
    if isinstance(value, Mapping):
        if keys is _Keys.KEYWORDS:
            return {
                key: _normalised(item, key)
                for key, item in value.items()
                if not (key in _EMPTY_IS_ABSENT and item in (None, "", [], {}))
            }
        return {key: _normalised(item, "const" if keys is _Keys.DATA else "") for key, item in value.items()}
    if isinstance(value, float):
        return None if not isfinite(value) else int(value) if value.is_integer() else value
    return re.sub(r"[ \t\r\n]+", " ", value).strip(" ") if isinstance(value, str) and keyword in _WORDING else value


def _with_text_leaves(value: Any, keyword: str) -> Any:
    keys = _KEYS_BELOW.get(keyword, _Keys.KEYWORDS)
    if not isinstance(value, dict) or keys is _Keys.DATA:
        return canonical(value)
    return {key: _with_text_leaves(item, "" if keys is _Keys.NAMES else key) for key, item in value.items()}
