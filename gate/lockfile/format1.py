"""`mcp-gate.lock.json`: what is approved, and what each server advertised."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gate.basics import limits
from gate.basics.phrases import UNPRINTABLE, code
from gate.basics.values import canonical, digest
from gate.documents import schema
from gate.model.document import Document, Place
from gate.model.finding import Stop, cannot
from gate.model.item import Inventory, Item
from gate.model.record import Record
from gate.system import files

FILE_NAME = "mcp-gate.lock.json"
VERSION = 1

Lock = Mapping[str, Mapping[str, Record]]  # by config, then by server

_compact = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_CONFLICT = r"(?ms)^<{7}(?: [^\n]*)?\r?\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?"
_RESTORE = "restore it from version control, or delete it and run `mcp-gate lock`"


class Conflicted(Stop):
    """It has merge markers, which `lock` can repair."""


def read(path: Path) -> bytes | None:
    return files.read(path, limits.LOCKFILE_BYTES)


def config_keys(content: bytes) -> list[str] | None:
    """The configs that a lockfile in our own layout covers, without the wait for parsing all of it."""
    if not content.startswith(b'{\n  "lockfileVersion": 1,\n  "configs": {\n    "'):
        return None
    with suppress(ValueError):
        return [json.loads(key) for key in re.findall(rb'\n    ("[^\n]*"): \{\n', content)]
    return None


def parse(path: Path, content: bytes) -> Lock:
    import msgspec

    name = f"the lockfile {code(files.shown(path))}"
    try:
        # As we write it, it is parsed as bytes: its text could take four times the memory.
        data = msgspec.json.decode(content if content.startswith(b"{\n") else files.decode(path, content))
    except (ValueError, RecursionError) as error:
        raise _unparsable(name, Document(path, files.decode(path, content), exact=False), str(error)) from None
    version = data.get("lockfileVersion") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        message = f"{name} is in a newer format ({version}) than this mcp-gate reads ({VERSION})"
        raise cannot(message, "upgrade mcp-gate", Document(path, "").at())
    lock = None
    with suppress(TypeError, ValueError, KeyError, AttributeError, RecursionError):
        lock = {
            config: {server: _record(entry) for server, entry in servers.items()}
            for config, servers in data["configs"].items()
        }
    # A record that matches its digest is as the gate wrote it, so the slow schema is only for the others.
    if lock is None or version != VERSION or not all(r.intact for records in lock.values() for r in records.values()):
        problem_found = next(schema.violations("lockfile", Document(path, "", data)), None)
        if problem_found or lock is None:
            detail = f": {problem_found.message}" if problem_found else ""
            raise cannot(f"{name} breaks its schema{detail}", _RESTORE, Document(path, "").at())
    return lock


def _unparsable(name: str, document: Document, error: str) -> Stop:
    text, byte = document.text, re.search(r"byte (\d+)", error)
    offset = len(text.encode()[: int(byte[1])].decode(errors="ignore")) if byte else len(text.rstrip())
    place = Place(document, span=(offset, offset))
    if re.search(r"(?m)^<{7}", text):
        remedy = "run `mcp-gate lock`: it writes the file anew and shows all that it approves"
        return Conflicted(*cannot(f"{name} has merge conflict markers", remedy, place).findings)
    cut = not text.rstrip().endswith("\n}") and text.count("{") > text.count("}")
    problem = "is empty" if not text.strip() else "is cut short" if cut else "is not valid JSON"
    return cannot(f"{name} {problem}", _RESTORE, place)


def undisputed(path: Path, content: bytes) -> Lock:
    """From a conflicted lockfile, the records that its two sides do not disagree about."""
    text = files.decode(path, content)
    versions: dict[tuple[str, str], list[Record]] = {}
    for side in (r"\1", r"\2"):
        with suppress(Stop):
            for config, records in parse(path, re.sub(_CONFLICT, side, text).encode()).items():
                for server, record in records.items():
                    versions.setdefault((config, server), []).append(record)
    lock: dict[str, dict[str, Record]] = {config: {} for config, _ in versions}
    for (config, server), found in versions.items():
        if found[0].intact and _seal(found[0]) == _seal(found[-1]):
            lock[config][server] = found[0]
    return lock


def render(lock: Lock) -> bytes:
    configs = {
        config: {server: _entry(record) for server, record in sorted(records.items())}
        for config, records in sorted(lock.items())
    }
    return _layout({"lockfileVersion": VERSION, "configs": configs}, b"") + b"\n"


def _record(entry: dict[str, Any]) -> Record:
    pages = entry.get("pages", {})
    tools = tuple(Item.of(definition, pages.get(definition["name"], 1)) for definition in entry["tools"])
    record = Record(
        entry["toolset"],
        tuple(entry["platforms"]),
        entry["approved"],
        entry["launch"],
        Inventory(entry["capabilities"], tools),
        tuple(map(Item.of, entry.get("superseded", ()))),
        tuple(entry.get("unseen", ())),
    )
    return record._replace(intact=_seal(record) == entry["digest"])


def _summary(record: Record) -> dict[str, Any]:
    pages = {tool.name: tool.page for tool in record.inventory.tools if tool.page != 1}
    return {
        "toolset": record.toolset,
        "platforms": record.platforms,
        "approved": dict(sorted(record.approved.items())),
        "launch": dict(sorted(record.launch.items())),
        "capabilities": json.loads(canonical(record.inventory.capabilities)),
        **({"unseen": record.unseen} if record.unseen else {}),
        **({"pages": pages} if pages else {}),
    }


def _seal(record: Record) -> str:
    advertised, superseded = ([tool.text for tool in tools] for tools in (record.inventory.tools, record.superseded))
    return digest(canonical(_summary(record)), *advertised, b"", *superseded)


def _entry(record: Record) -> dict[str, Any]:
    return {
        **_summary(record),
        "tools": list(record.inventory.tools),
        **({"superseded": list(record.superseded)} if record.superseded else {}),
        # A record that was edited by hand is never sealed anew in passing.
        "digest": _seal(record) if record.intact else "sha256:" + "0" * 64,
    }


def _layout(value: Any, indent: bytes, key: str = "") -> bytes:
    """JSON with a line for each approved name, each field of a tool and each parameter: the units of a review."""
    if isinstance(value, Item):
        value = {"name": value.name, **json.loads(value.text)}
    inner = indent + b"  "
    level = len(indent) // 2
    opens = level <= 5 or (level == 6 and key.endswith("Schema")) or (level == 7 and key in ("properties", "$defs"))
    if value and opens and isinstance(value, dict) and (level, key) != (4, "capabilities"):
        lines = (b"%b%b: %b" % (inner, _one_line(name), _layout(item, inner, name)) for name, item in value.items())
        return b"{\n%b\n%b}" % (b",\n".join(lines), indent)
    if value and level == 4 and isinstance(value, list):
        return b"[\n%b\n%b]" % (b",\n".join(inner + _layout(item, inner) for item in value), indent)
    return _one_line(value)


def _one_line(value: Any) -> bytes:
    text = _compact(value)
    if not text.isascii() or "\x7f" in text:  # a reviewer has to see every character
        text = re.sub(UNPRINTABLE, lambda found: json.dumps(found[0])[1:-1], text)
    return text.encode()
