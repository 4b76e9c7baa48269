"""From one policy file to a `Layer`."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from gate.basics.phrases import closest, code
from gate.basics.values import mapping, sequence
from gate.documents import schema, yaml_file
from gate.model.catalog import rules
from gate.model.document import Document, Place
from gate.model.finding import Finding, Stop
from gate.policy.model import Combination, ConfigEntry, Exemption, Forbid, Layer, Scope, Waiver
from gate.system import files

_HOSTS_WITH_RELEASES = ("hermes",)


def parse(path: Path, content: bytes | None) -> Layer:
    """Only a policy that is valid as a whole is returned."""
    document = Document(path, "") if content is None else yaml_file.parse(path, files.decode(path, content))
    if found := list(problems(document)):
        raise Stop(*found)
    return layer_of(document)


def problems(document: Document) -> Iterator[Finding]:
    if document.data is None:
        return
    yield from (schema.repeated(*found) for found in document.repeated_keys())
    violations = list(schema.violations("policy", document))
    yield from violations or (*_unknown_rules(document.at()), *_impossible_dates(document))


def _unknown_rules(top: Place) -> Iterator[Finding]:
    named = [(rule, top.at("rules", rule)) for rule in mapping(top.at("rules").data)]
    named += [(waiver.at("rule").data, waiver.at("rule").value) for waiver in _items(top.at("waivers"))]
    for rule, place in named:
        if rule not in rules():
            meant = closest(rule, rules(), 0.6)
            remedy = f"did you mean {code(meant)}?" if meant else "`mcp-gate explain rules` lists them"
            yield Finding("schema", f"{code(rule)} is not a rule", remedy, place)


def _impossible_dates(document: Document) -> Iterator[Finding]:
    for route, _ in document.root.walk() if document.root else ():
        if len(route) > 2 and route[-1] == "until" and route[-3] in ("waivers", "except"):
            try:
                _date(document.at(*route))
            except ValueError:
                yield Finding("schema", "`until` is no day of the calendar", "correct it", document.at(*route).value)


def layer_of(document: Document) -> Layer:
    top = document.at()
    return Layer(
        document,
        general=_scope(top),
        extends=_texts(top.at("extends")) or (),
        releases={host: release for host in _HOSTS_WITH_RELEASES if (release := _text(top.at(host)))},
        configs=tuple(map(_config, _items(top.at("configs")))),
        origins=_texts(top.at("allow", "origins")),
        variables={name: _text(top.at("variables", name)) or "" for name in mapping(top.at("variables").data)},
        servers=_servers(top.at("servers")),
        rules={rule: level or "off" for rule, level in mapping(top.at("rules").data).items()},
        waivers=tuple(Waiver(place, **_fields(place)) for place in _items(top.at("waivers"))),
        watch_ms=top.at("watch_ms").data,
    )


def _config(place: Place) -> ConfigEntry:
    path = place.data if isinstance(place.data, str) else place.at("path").data
    return ConfigEntry(Path(path).as_posix(), place.at("host").data, _scope(place), _servers(place.at("servers")))


def _servers(place: Place) -> dict[str, Scope]:
    return {name: _scope(place.at(name)) for name in mapping(place.data)}


def _scope(place: Place) -> Scope:
    inventory = place.at("inventory").data
    stand_in = {key: value for key, value in mapping(place.at("launch").data).items() if value is not None}
    return Scope(
        place,
        forbid=_forbid(place.at("forbid")),
        platforms=_texts(place.at("platforms")),
        risks=mapping(place.at("risks").data),
        smoke=place.at("smoke").data,
        recorded=None if inventory is None else inventory == "recorded",
        stand_in=stand_in or None,
        upgrade=place.at("upgrade").data,
    )


def _forbid(place: Place) -> Forbid:
    return Forbid(
        place,
        tools=_texts(place.at("tools")) or (),
        risks=_texts(place.at("risks")) or (),
        exemptions=tuple(Exemption(item, **_fields(item)) for item in _items(place.at("except"))),
        together=tuple(map(_combination, _items(place.at("together")))),
    )


def _combination(place: Place) -> Combination:
    sets = tuple(_texts(one) or () for one in _items(place.at("sets")))
    return Combination(place, sets, _text(place.at("reason")) or "")


def _fields(place: Place) -> dict[str, Any]:
    return {key: _date(place.at(key)) if key == "until" else _text(place.at(key)) for key in place.data}


def _items(place: Place) -> list[Place]:
    """One text stands for a list of it."""
    if isinstance(place.data, str):
        return [place]
    return [place.at(index) for index, item in enumerate(sequence(place.data)) if item is not None]


def _texts(place: Place) -> tuple[str, ...] | None:
    """None for a key with no value, as when all below it is commented out."""
    return None if place.data is None else tuple(_text(item) or "" for item in _items(place))


def _text(place: Place) -> str | None:
    """As it is written: YAML would read an unquoted 0.20 as 0.2, and 007 as 7."""
    value = place.data
    return value if value is None or isinstance(value, str) else place.nodes()[-1].text


def _date(place: Place) -> date | None:
    return None if place.data is None else date.fromisoformat(place.data)


def empty_scope(place: Place) -> Scope:
    return Scope(place, Forbid(place.at("forbid"), (), (), (), ()), None, {}, None, None, None, None)
