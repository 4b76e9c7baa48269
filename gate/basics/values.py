"""Walking plain JSON and YAML values."""

import json
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from types import MappingProxyType
from typing import Any

EMPTY: Mapping[Any, Any] = MappingProxyType({})

canonical = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False, default=repr
).encode


def mapping(value: Any) -> dict[str, Any]:
    """`value` if it is a mapping. Validation reports anything else; readers go on as if it were empty."""
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """Every string in `value`, keys too, with the dotted field that holds it."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield field, key
            yield from strings(item, f"{field}.{key[:100]}" if field else key[:100])
    elif isinstance(value, list):
        for item in value:
            yield from strings(item, field)


def map_strings(value: Any, change: Callable[[str], Any], keys: bool = False) -> Any:
    if isinstance(value, dict):
        return {change(key) if keys else key: map_strings(item, change, keys) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change, keys) for item in value]
    return change(value) if isinstance(value, str) else value


def depth(value: Any) -> int:
    found, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        found += 1
        level = [inner for item in level for inner in (item.values() if isinstance(item, dict) else item)]
    return found


def digest(text: str | bytes) -> str:
    return "sha256:" + sha256(text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")).hexdigest()
