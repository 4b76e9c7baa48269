"""Where the verdict hangs on a release that was not stated, or whose rules are not known for sure."""

import re
from collections.abc import Callable, Iterator, Sequence

from gate.basics.phrases import code, names
from gate.hosts.hermes import registry
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.releases import Behaviour, Behaviours, Release, spell
from gate.hosts.interface import Resolved
from gate.model.document import Place
from gate.model.finding import Finding
from gate.model.item import Inventory, Item
from gate.model.server import Outcome, Server

# These leave what registers alone, or have a finding of their own: a collision, a repeated key, an unlisted server.
_BESIDE_THE_POINT = {
    *(
        Behaviour.DOUBLE_UNDERSCORE,
        Behaviour.PAGES,
        Behaviour.CWD,
        Behaviour.STATELESS,
        Behaviour.SSE_FALLBACK,
        Behaviour.ACP,
    ),
    *(Behaviour.COLLISIONS_DROPPED, Behaviour.TOOL_BEATS_WRAPPER, Behaviour.REJECTS_REPEATED_KEYS),
}


def release_dependent(
    release: Release, reading: Reading, read_as: Callable[[Behaviours], Reading], resolved: Sequence[Resolved]
) -> Iterator[Finding]:
    """Reads the config again under each rule in doubt. With no release stated, only a gain counts."""
    previous = dict(reading.servers)
    for rule, rules in release.doubts():
        if rule in _BESIDE_THE_POINT or (rule is Behaviour.SHORT_NAMES and not release.stated):
            continue
        rules = rules - _BESIDE_THE_POINT | reading.rules & _BESIDE_THE_POINT
        other = read_as(rules).servers
        for server, inventory, _ in resolved:
            before, after = previous[server.name], other[server.name]
            if not release.stated:
                previous[server.name] = after  # each step back is blamed only for what it adds
            if _exposure(before) == _exposure(after) and rule is not Behaviour.SHORT_NAMES:
                continue
            catalog = inventory or _imagined(server, after)
            here, then = _registered(server, catalog, reading.rules), _registered(after, catalog, rules)
            if release.stated:
                tools = {(one.name, one.original) for one in here} ^ {(one.name, one.original) for one in then}
                differing = sorted({original for _, original in tools})
                platforms = set(server.platforms) ^ set(after.platforms)
            else:
                known = {one.original for one in (*here, *_registered(before, catalog, rules | {rule}))}
                differing = sorted({one.original for one in then} - known)
                platforms = set(after.platforms) - {*server.platforms, *before.platforms}
            if differing or (platforms and then):
                what = f"on {names(sorted(platforms))}" if not differing else names(differing) if inventory else "tools"
                yield _finding(release, rule, server, what, _cause(rule, server, after, platforms))


def _exposure(server: Server) -> object:
    return server.runs, server.include, server.exclude, server.wrappers, server.platforms


def _registered(server: Server, inventory: Inventory, rules: Behaviours) -> list[Outcome]:
    return [one for one in registry.resolve(server, inventory, rules) if not one.dropped] if server.runs else []


def _imagined(*readings: Server) -> Inventory:
    """For when no server was asked: one that has whatever its filters speak of, and more."""
    entries = [entry.text for server in readings for entry in (*(server.include or ()), *server.exclude)]
    examples = {
        re.sub(r"[*?]", "x", re.sub(r"\[([^]!])[^]]{0,99}\]", r"\1", text)) for text in entries if "${" not in text
    }
    return Inventory({"resources": {}, "prompts": {}}, tuple(Item.of({"name": name}) for name in {*examples, "other"}))


def _cause(rule: Behaviour, server: Server, other: Server, platforms: set[str]) -> Place:
    place = server.place
    if server.runs != other.runs:
        return place.at("enabled")
    if family := min(set(server.wrappers) ^ set(other.wrappers), default=None):
        return place.at(family) if family == "events" else place.at("tools", family)
    if server.include != other.include:
        return place.at("tools", "include")
    if entry := next((entry for entry in server.exclude if entry not in other.exclude), None):
        return entry.place
    if rule is Behaviour.DISABLED_AS_TEXT:
        return place.document.at("agent", "disabled_toolsets")
    listed = (place.document.at("platform_toolsets", platform) for platform in sorted(platforms))
    return next((at for at in listed if at.data is not None), place)


def _finding(release: Release, rule: Behaviour, server: Server, what: str, place: Place) -> Finding:
    row = rule.value
    if release.stated:
        message = (
            f"what {code(server.name)} exposes ({what}) hangs on a rule that is not known for Hermes "
            f"{spell(release.stated)}: before {spell(row.since)}, {row.before}"
        )
    else:
        message = (
            f"an older Hermes would expose more of {code(server.name)} "
            f"({what}): before {spell(row.since)}, {row.before}"
        )
    return Finding("release-dependent", message, release.remedy(rule), place, server.name)
