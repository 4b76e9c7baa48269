"""Holding a document to one of the shipped JSON Schemas, and saying what is wrong in the user's terms."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from gate.basics.phrases import closest, code, names
from gate.model.document import Document, Place
from gate.model.finding import Finding
from gate.secrets.credentials import shown_key

_KINDS = {dict: "a mapping", list: "a list", str: "text", bool: "a boolean", int: "a number", float: "a number"}
_TYPES = {"object": "a mapping", "array": "a list", "string": "text", "boolean": "true or false", "number": "a number"}


@cache
def load(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((Path(__file__).parent.parent / "schemas" / f"{name}.schema.json").read_bytes())
    return schema


def violations(name: str, document: Document) -> Iterator[Finding]:
    """No message quotes a value: it could be a secret.

    A schema words its own errors: `title` is what the value must be, `x-remedy` is the fix, and `x-rule` is the
    rule to report in place of `schema`.
    """
    from jsonschema import Draft202012Validator

    seen = set()
    for error in Draft202012Validator(load(name)).iter_errors({} if document.data is None else document.data):
        place = document.at(*error.absolute_path)
        schema: Any = error.schema
        value: Any = error.instance
        if error.validator == "additionalProperties":
            yield from (_unknown(place.at(key), schema) for key in value if key not in schema["properties"])
        elif place.route not in seen:
            seen.add(place.route)
            yield _misfit(place, schema, value, str(error.validator))


def repeated(place: Place, first_line: int) -> Finding:
    message = f"{code(shown_key(place.route[-1]))} is written twice, first on line {first_line}"
    return Finding("schema", message, "join the two into one: only one of them can count", place)


def label(place: Place) -> str:
    key = next((step for step in reversed(place.route) if isinstance(step, str)), None)
    if key is None:
        return "the file"
    name = code(shown_key(key))
    return f"an item of {name}" if isinstance(place.route[-1], int) else name


def _unknown(place: Place, schema: dict[str, Any]) -> Finding:
    meant = closest(place.route[-1], schema["properties"], 0.6)
    remedy = f"did you mean {code(meant)}?" if meant else f"the keys here are {names(schema['properties'], 12)}"
    message = f"{code(shown_key(place.route[-1]))} is not a known key here"
    return Finding(schema.get("x-rule", "schema"), message, remedy, place)


def _misfit(place: Place, schema: dict[str, Any], value: Any, keyword: str) -> Finding:
    if keyword == "required":
        missing = names(key for key in schema["required"] if key not in value)
        return Finding("schema", f"{label(place)} lacks {missing}", f"add {missing}", place)
    types = schema.get("type", [])
    expected = schema.get("title") or (
        f"one of {names(filter(None, schema['enum']), 12)}"
        if "enum" in schema
        else " or ".join(_TYPES[kind] for kind in ([types] if isinstance(types, str) else types) if kind in _TYPES)
    )
    kind = next((word for kind, word in _KINDS.items() if isinstance(value, kind)), "empty")
    message = f"{label(place)} must be {expected}" + (f", but is {kind}" if keyword == "type" else "")
    return Finding(schema.get("x-rule", "schema"), message, schema.get("x-remedy", f"write {expected}"), place.value)
