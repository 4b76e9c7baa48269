"""Format 2: a server's record as plain data, and back. docs/lockfile.md specifies it."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from gate.basics.values import canonical, digest
from gate.model.item import LIST_KEYS, Inventory, Item, Kind, in_stable_order, sorted_json
from gate.model.origin import Package
from gate.model.record import Record

VERSION = 2
SCHEMA = "lockfile"

_TEXT_FIELDS = {Kind.INSTRUCTIONS: "instructions", **LIST_KEYS}
_NO_DIGEST = "sha256:" + "0" * 64


def record_of(entry: Mapping[str, Any]) -> Record:
    pages = entry.get("pages", {})
    # Approved tools come last, since of two with one registered name it is the last that a host keeps.
    definitions = [*(line["notApproved"] for line in entry.get("filteredOut", ())), *entry["tools"]]
    tools = in_stable_order(Item.of(one, pages.get(one["name"], 1)) for one in definitions)
    seen = frozenset(kind for kind, field in _TEXT_FIELDS.items() if field in entry)
    return Record(
        entry["toolset"],
        tuple(entry["platforms"]),
        entry["approved"],
        entry["launch"],
        Inventory(entry["capabilities"], tools, _texts(entry), seen, entry.get("coincidences", {})),
        origins=tuple(entry["origins"]),
        packages=tuple(Package(**package) for package in entry.get("packages", ())),
        powers=entry["powers"],
        superseded=tuple(map(Item.of, entry.get("superseded", ()))),
        unseen=tuple(entry.get("unseen", ())),
        listed=date.fromisoformat(entry["listed"]) if "listed" in entry else None,
        renewed=entry.get("renewed", 0),
        unlisted=entry.get("unlisted", False),
        outdated=entry.get("outdated", False),
        intact=_is_sealed(entry),
    )


def _texts(entry: Mapping[str, Any]) -> tuple[Item, ...]:
    found = [Item.of(one, kind=kind) for kind, key in LIST_KEYS.items() for one in entry.get(key, ())]
    return in_stable_order([Item.instructions(entry["instructions"]), *found] if entry.get("instructions") else found)


def entry_of(record: Record) -> dict[str, Any]:
    """What a reviewer reads comes first, and what is filtered out last."""
    inventory = record.inventory
    current = {*record.approved.values()} - {tool.name for tool in record.superseded}
    entry = {
        "origins": list(record.origins),
        **_those_given(packages=[package._asdict() for package in record.packages]),
        "toolset": record.toolset,
        "platforms": list(record.platforms),
        "powers": dict(sorted(record.powers.items())),
        "approved": dict(sorted(record.approved.items())),
        **_those_given(
            listed=record.listed and record.listed.isoformat(),
            renewed=record.renewed,
            unlisted=record.unlisted,
            outdated=record.outdated,
        ),
        "launch": dict(sorted(record.launch.items())),
        "capabilities": dict(sorted(inventory.capabilities.items())),
        **_those_given(
            unseen=list(record.unseen), pages={tool.name: tool.page for tool in inventory.tools if tool.page != 1}
        ),
        "tools": _definitions(tool for tool in inventory.tools if tool.name in current),
        **_those_given(superseded=_definitions(record.superseded)),
        **_text_fields(inventory),
        **_those_given(
            coincidences=dict(sorted(inventory.coincidences.items())),
            filteredOut=[
                {"notApproved": one}
                for one in _definitions(tool for tool in inventory.tools if tool.name not in current)
            ],
        ),
    }
    # A record that was edited by hand is never sealed anew in passing.
    return entry | {"digest": digest(canonical(entry)) if record.intact else _NO_DIGEST}


def _text_fields(inventory: Inventory) -> dict[str, Any]:
    """A kind that was not seen has no field."""
    fields: dict[Kind, Any] = {
        Kind.INSTRUCTIONS: next((one.description for one in inventory.texts if one.kind is Kind.INSTRUCTIONS), ""),
        **{kind: _definitions(one for one in inventory.texts if one.kind is kind) for kind in LIST_KEYS},
    }
    return {_TEXT_FIELDS[kind]: value for kind, value in fields.items() if kind in inventory.seen}


def _definitions(items: Iterable[Item]) -> list[dict[str, Any]]:
    return [{"name": item.name, **item.as_json()} for item in items]


def _those_given(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _is_sealed(entry: Mapping[str, Any]) -> bool:
    """`sorted_json` is much faster than the canonical form, and differs from it only in how it spells some floats."""
    fields = {key: value for key, value in entry.items() if key != "digest"}
    return any(digest(encode(fields)) == entry["digest"] for encode in (sorted_json, canonical))
