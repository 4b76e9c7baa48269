"""Writing the lockfile, with a line for each unit of a review: an approved name, a field of a tool, a parameter."""

import json
import re
from typing import Any

from gate.basics.phrases import UNPRINTABLE
from gate.lockfile import format2
from gate.model.record import Lock

_RECORD_DEPTH = 3  # below `configs`, a config and a server
_ON_ONE_LINE = ("origins", "platforms", "capabilities")
_ITEMS_ON_ONE_LINE = ("packages", "powers", "filteredOut")
_compact = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def render(lock: Lock) -> bytes:
    configs = {
        config: {server: format2.entry_of(record) for server, record in sorted(records.items())}
        for config, records in sorted(lock.items())
    }
    return _laid_out({"lockfileVersion": format2.VERSION, "configs": configs}, ()) + b"\n"


def _laid_out(value: Any, route: tuple[str, ...]) -> bytes:
    if not (value and isinstance(value, dict | list) and _opens(route, value)):
        return _one_line(value)
    indent = b"  " * len(route)
    if isinstance(value, dict):
        brackets = b"{}"
        lines = [_one_line(key) + b": " + _laid_out(item, (*route, key)) for key, item in value.items()]
    else:
        brackets = b"[]"
        lines = [_laid_out(item, (*route, "")) for item in value]
    body = b",\n".join(indent + b"  " + line for line in lines)
    return b"%b\n%b\n%b%b" % (brackets[:1], body, indent, brackets[1:])


def _opens(route: tuple[str, ...], value: Any) -> bool:
    match route[_RECORD_DEPTH:]:
        case ():
            return True
        case (field,):
            return field not in _ON_ONE_LINE
        case (field, _):
            return field not in _ITEMS_ON_ONE_LINE
        case (_, _, key):
            return key == "arguments" or (key.endswith("Schema") and isinstance(value, dict))
        case (_, _, _, key):
            return key in ("properties", "$defs")
    return False


def _one_line(value: Any) -> bytes:
    text = _compact(value)
    if not text.isascii() or "\x7f" in text:  # a reviewer has to see every character
        text = re.sub(UNPRINTABLE, lambda found: json.dumps(found[0])[1:-1], text)
    return text.encode()
