"""Where the verdict hangs on a release that was not stated, or whose rules are not known for sure."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gate.basics.phrases import code, names
from gate.hosts.hermes import registry
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.releases import Behaviour, Behaviours, Release, spell
from gate.hosts.interface import Resolved
from gate.model.document import Place
from gate.model.finding import Finding
from gate.model.item import Inventory, Item
from gate.model.server import Outcome, Server

# The other rules leave what registers alone, or have a finding of their own, as a collision and a repeated key do.
_COMPARED = frozenset(
    {
        Behaviour.ENV_PREFIX,
        Behaviour.PATTERNS,
        Behaviour.DISABLED_AS_TEXT,
        Behaviour.ENV_BOM,
        Behaviour.EMPTY_INCLUDE,
        Behaviour.MERGES_BUILT_IN,
        Behaviour.SHORT_NAMES,
        Behaviour.MORE_TOOLSETS,
        Behaviour.ZERO_IS_OFF,
        Behaviour.LIST_AS_TEXT,
        Behaviour.LETTERS,
        Behaviour.FEWER_TOOLSETS,
        Behaviour.EVENTS,
        Behaviour.STRICT_LISTS,
    }
)


class _Exposure(NamedTuple):
    """What one reading of a server gives the agent."""

    tools: list[Outcome]
    platforms: frozenset[str]

    @classmethod
    def of(cls, server: Server, inventory: Inventory, rules: Behaviours) -> "_Exposure":
        outcomes = registry.resolve(server, inventory, rules) if server.runs else []
        return cls([one for one in outcomes if not one.dropped], frozenset(server.platforms))


def release_dependent(release: Release, reading: Reading, resolved: Sequence[Resolved]) -> Iterator[Finding]:
    """Reads the config again under each rule in doubt. With no release stated, only a gain counts."""
    previous = reading.servers
    for rule, doubted in release.doubts():
        if rule not in _COMPARED or (rule is Behaviour.SHORT_NAMES and not release.stated):
            continue
        rules = (doubted & _COMPARED) | (reading.rules - _COMPARED)
        others = Reading(reading.home, rules, reading.plugins).servers
        for server, inventory, _ in resolved:
            before, other = previous[server.name], others[server.name]
            if _settings(before) == _settings(other) and rule is not Behaviour.SHORT_NAMES:
                continue
            catalog = inventory or _imagined(server, other)
            here, there = _Exposure.of(server, catalog, reading.rules), _Exposure.of(other, catalog, rules)
            if release.stated:
                tools, platforms = _difference(here, there)
            else:
                tools, platforms = _gain(there, here, _Exposure.of(before, catalog, rules | {rule}))
            if tools:
                what = names(tools) if inventory else "tools"  # imagined names may hold a variable's value
            elif platforms and there.tools:
                what = f"on {names(platforms)}"
            else:
                continue
            yield _finding(release, rule, server, what, _cause(reading, rule, server, other, platforms))
        if not release.stated:
            previous = others  # each step back is blamed only for what it adds


def _settings(server: Server) -> object:
    return server.runs, server.include, server.exclude, server.wrappers, server.platforms


def _difference(one: _Exposure, other: _Exposure) -> tuple[list[str], list[str]]:
    own, others = ({(tool.name, tool.original) for tool in side.tools} for side in (one, other))
    return sorted({original for _, original in own ^ others}), sorted(one.platforms ^ other.platforms)


def _gain(new: _Exposure, *known: _Exposure) -> tuple[list[str], list[str]]:
    tools = {tool.original for tool in new.tools} - {tool.original for one in known for tool in one.tools}
    return sorted(tools), sorted(new.platforms.difference(*(one.platforms for one in known)))


def _imagined(*readings: Server) -> Inventory:
    """For when no server was asked: one that has whatever its filters speak of, and more."""
    entries = [entry.text for server in readings for entry in (*(server.include or ()), *server.exclude)]
    examples = {_matching(text) for text in entries if "${" not in text}
    return Inventory({"resources": {}, "prompts": {}}, tuple(Item.of({"name": name}) for name in {*examples, "other"}))


def _matching(pattern: str) -> str:
    first_of_each_class = re.sub(r"\[([^]!])[^]]{0,99}\]", r"\1", pattern)
    return re.sub(r"[*?]", "x", first_of_each_class)


def _cause(reading: Reading, rule: Behaviour, server: Server, other: Server, platforms: Sequence[str]) -> Place:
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
        return reading.document.at("agent", "disabled_toolsets")
    written = (listed.place for listed in reading.platforms.lists if listed.platform in platforms)
    return next((at for at in written if at.data is not None), place)


def _finding(release: Release, rule: Behaviour, server: Server, what: str, place: Place) -> Finding:
    if release.stated:
        problem = f"what {code(server.name)} exposes ({what}) hangs on a rule that is not known for {release.title}"
    else:
        problem = f"an older Hermes would expose more of {code(server.name)} ({what})"
    message = f"{problem}: before {spell(rule.value.since)}, {rule.value.before}"
    return Finding("release-dependent", message, release.remedy(rule), place, server.name)
