"""Entries of the policy that do not do what they seem to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from gate.basics.patterns import Patterns, is_pattern
from gate.basics.phrases import closest, code
from gate.model.document import Place
from gate.model.finding import Finding, Severity
from gate.policy.model import Forbid, Layer, Policy, Scope, has_ended
from gate.policy.terms import entries_for
from gate.rules.bans import Bans
from gate.rules.filters import folded
from gate.rules.state import ServerState


class _Named(NamedTuple):
    text: str
    place: Place
    severity: Severity | None = None


def misspelt_bans(state: ServerState, bans: Bans) -> Iterator[Finding]:
    """Bans that miss a tool which registers, and are another spelling of it."""
    listed = [named for ban in state.terms.bans for named in _named_by(ban.forbid)]
    exact = {name.casefold() for one in state.outcomes for name in (one.name, one.original)} if listed else set()
    aims = {
        folded(part): named
        for named in listed
        if named.text.casefold() not in exact and not named.text.startswith("_")
        for part in _names_in(named.text)
    }
    near = Patterns.of(aims)
    for outcome in state.registered if aims else ():
        hits = near.matching(folded(outcome.original)) or near.matching(folded(outcome.name))
        if hits and not bans.covering(outcome) and not any(bans.exemptions_for(outcome)):
            text, place, severity = aims[hits[0]]
            message = f"{code(text)} does not match {code(outcome.original)}, so it is not forbidden"
            remedy = f"write {code(outcome.original)}, as an item of its own"
            tool = outcome.original if outcome.tool else None
            yield state.finding("wrong-filter-name", message, remedy, place=place, tool=tool, severity=severity)


def _named_by(forbid: Forbid) -> Iterator[_Named]:
    """A slip in a combination is only a warning, since its other sets may have no tool."""
    for combination in forbid.together:
        for number, texts in enumerate(combination.sets):
            own = combination.place.at("sets", number)
            yield from (_Named(text, own.at(index).value, Severity.WARNING) for index, text in enumerate(texts))
    yield from (_Named(text, forbid.place.at("tools", index).value) for index, text in enumerate(forbid.tools))


def _names_in(text: str) -> list[str]:
    """A lone pattern is left alone: one that matches nothing today is there for a tool to come."""
    if "," in text:
        return re.findall(r"[^\s,]+", text)
    return [] if is_pattern(text) else [text]


def idle_corrections(state: ServerState) -> Iterator[Finding]:
    corrections = state.terms.corrections
    if not (corrections and state.inventory):
        return
    idle = sorted(corrections.keys() - {outcome.original for outcome in state.outcomes})
    spelt = {folded(name): one for one in reversed(state.outcomes) for name in (one.name, one.original)} if idle else {}
    for name in idle:
        message = f"{code(name)} is no tool of {code(state.name)}, so its class corrects nothing"
        place = corrections[name].place
        if meant := spelt.get(folded(name)):
            yield state.finding("wrong-filter-name", message, f"write {code(meant.original)}", place=place)
        elif not corrections[name].is_above:
            yield state.finding("unmatched-filter", message, "correct or remove it", place=place)


def strays(own: Layer, root: Path, servers: Sequence[ServerState]) -> Iterator[Finding]:
    """Entries for servers that no config has. A layer above may well have some."""
    yield from _strays(own.servers, {state.name for state in servers}, "no config has a server")
    for entry in own.configs:
        if entry.servers:
            covered = [one for one in servers if entry in entries_for(own, root, one.config.document.path)]
            yield from _strays(entry.servers, {state.name for state in covered}, f"{code(entry.path)} has no server")


def _strays(scopes: Mapping[str, Scope], present: set[str], lacks: str) -> Iterator[Finding]:
    for name, scope in scopes.items():
        if name not in present:
            meant = closest(name, present)
            remedy = f"did you mean {code(meant)}?" if meant else "correct the name, or remove the entry"
            if scope.forbid.tools or scope.forbid.risks or scope.forbid.together or scope.platforms is not None:
                message = f"{lacks} {code(name)}, so this entry restricts nothing"
                yield Finding("ignored-setting", message, remedy, scope.place)
            else:
                yield Finding("unknown-key", f"{lacks} {code(name)}", remedy, scope.place)


def unread_in_layers(policy: Policy) -> Iterator[Finding]:
    """Keys that could make a check pass, which no layer may do."""
    for layer in policy.above:
        places = [layer.document.at(key) for key in (*layer.releases, "variables")]
        places += [scope.place.at(key) for scope in layer.scopes for key in ("inventory", "launch", "smoke", "upgrade")]
        for place in places:
            if place.data not in (None, {}):
                message = f"{code(place.route[-1])} is read only from the repository's own policy, and not from a layer"
                yield Finding("unknown-key", message, "move it there", place)


def idle_exemptions(own: Layer, bans: Mapping[ServerState, Bans], today: date, all_seen: bool) -> Iterator[Finding]:
    exemptions = [one for scope in own.scopes for one in scope.forbid.exemptions]
    if not exemptions:
        return
    used = {one for state in bans for outcome in state.registered for one in bans[state].exemptions_for(outcome)}
    for one in exemptions:
        if has_ended(one, today):
            message = f"the exception for {code(one.tool)} ended on {one.until}"
            yield Finding("expired-waiver", message, "remove it, or decide anew", one.place.at("until"), one.server)
        elif all_seen and one not in used:
            message = f"the exception for {code(one.tool)} lifts no ban on a tool that registers"
            yield Finding("unused-waiver", message, "remove it", one.place.at("tool"), one.server)
