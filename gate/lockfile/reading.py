"""Reading a lockfile of any released format."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from gate.basics import limits
from gate.basics.phrases import code
from gate.basics.values import EMPTY, mapping
from gate.documents import schema
from gate.lockfile import format1, format2
from gate.model.document import Document, Place
from gate.model.finding import Fix, Stop, cannot
from gate.model.record import Lock
from gate.system import files

FILE_NAME = "mcp-gate.lock.json"
_RESTORE = "restore it from version control, or delete it and run `mcp-gate lock`"


class Lockfile(NamedTuple):
    records: Lock = EMPTY
    version: int = format2.VERSION


class Conflicted(Stop):
    """It has merge markers, which `lock` can repair."""


def read(path: Path) -> bytes | None:
    return files.read(path, limits.LOCKFILE_BYTES)


def parse(path: Path, content: bytes | None) -> Lockfile:
    if content is None:
        return Lockfile()
    name, text = f"the lockfile {code(files.shown(path))}", files.decode(path, content)
    whole = Document(path, "").at()
    try:
        data = msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        raise _unparsable(name, Document(path, text, exact=False), str(error)) from None
    version = mapping(data).get("lockfileVersion")
    if isinstance(version, int) and version > format2.VERSION:
        message = f"{name} is in a newer format ({version}) than this mcp-gate reads ({format2.VERSION})"
        raise cannot(message, "upgrade mcp-gate", whole)
    reader = format1 if version == 1 else format2
    if violation := next(schema.violations(reader.SCHEMA, Document(path, "", _outline(data or []))), None):
        raise cannot(f"{name} breaks its schema: {violation.message}", _RESTORE, whole)
    try:
        records = {
            config: {server: reader.record_of(entry) for server, entry in servers.items()}
            for config, servers in data["configs"].items()
        }
    except (ValueError, RecursionError):
        raise cannot(f"{name} has an impossible date, or is nested too deep", _RESTORE, whole) from None
    return Lockfile(records, int(data["lockfileVersion"]))


def _outline(data: Any) -> Any:
    """The data with one item of each shape in the lists of tools and of names. The schema asks no more of an item
    than its shape, and would otherwise take 50 µs for each."""
    configs = mapping(mapping(data).get("configs"))
    thinned = {
        config: {server: _thinned(entry) for server, entry in servers.items()}
        for config, servers in configs.items()
        if isinstance(servers, dict)
    }
    return {**data, "configs": configs | thinned} if configs else data


def _thinned(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    lists = {key: entry[key] for key in ("tools", "filteredOut") if isinstance(entry.get(key), list)}
    thinned: dict[str, Any] = {key: [*{_shape(one): one for one in items}.values()] for key, items in lists.items()}
    if isinstance(approved := entry.get("approved"), dict):
        thinned["approved"] = dict({type(pair[1]): pair for pair in approved.items()}.values())
    return entry | thinned


def _shape(item: Any) -> object:
    if not isinstance(item, dict):
        return type(item)
    return type(item.get("name")), "notApproved" in item and (len(item), _shape(item["notApproved"]))


def _unparsable(name: str, document: Document, error: str) -> Stop:
    text, byte = document.text, re.search(r"byte (\d+)", error)
    offset = len(text.encode()[: int(byte[1])].decode(errors="ignore")) if byte else len(text.rstrip())
    place = Place(document, span=(offset, offset))
    if re.search(r"(?m)^<{7}", text):
        remedy = "run `mcp-gate lock`: it writes the file anew, and shows what neither side approved"
        return Conflicted(*cannot(f"{name} has merge conflict markers", remedy, place, Fix.LIST).findings)
    if not text.strip():
        return cannot(f"{name} is empty", _RESTORE, place)
    cut = not text.rstrip().endswith("\n}") and text.count("{") > text.count("}")
    return cannot(f"{name} {'is cut short' if cut else 'is not valid JSON'}", _RESTORE, place)
