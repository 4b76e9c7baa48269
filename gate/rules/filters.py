"""Filters that are missing, or that do not do what they seem to."""

import re
from collections.abc import Iterator
from itertools import islice

from gate.basics.patterns import Patterns
from gate.basics.phrases import closest, code, names
from gate.model.finding import Finding, Severity
from gate.model.item import Item
from gate.model.record import Record
from gate.model.server import Entry, matcher
from gate.risk import DANGEROUS
from gate.rules.renames import is_graver, renames
from gate.rules.state import NOTHING, ServerState

_TIGHTEN = "`mcp-gate tighten` writes a list of names"
_SLIP_SEARCH = 10_000  # pairs of an entry and a tool
_SAMPLE = 300  # a warning needs only examples


def review(state: ServerState, record: Record | None) -> Iterator[Finding]:
    server = state.server
    if server.include is None and state.config.allowlist_key and state.can_filter():
        yield _no_allowlist(state)
    for entry in server.include or ():
        if entry.is_pattern and not re.fullmatch(r"(?:[^*?\[]|\[[*?\[]\])*", entry.text):
            message = f"{code(entry.written)} admits future tools of {code(server.name)}"
            yield state.finding("include-pattern", message, _TIGHTEN, place=entry.place)
    if server.include is not None and server.exclude and state.config.include_wins:
        yield from _overridden(state, server.include)
    for entries, keeps in ((server.include or (), True), (server.exclude, False)):
        yield from _entries(state, record, entries, keeps)
    if unknown := [family for family in server.wrappers if state.inventory and state.inventory.may_offer(family)]:
        message = f"the saved answer of {code(server.name)} does not say whether it offers {' or '.join(unknown)}"
        remedy = "add its `capabilities` to the file and lock again, or turn those wrappers off"
        yield state.finding("unknown-capabilities", message, remedy)
    if state.inventory and not state.registered:
        why = "its filters leave nothing" if state.inventory.tools else "it advertises no tool"
        remedy = "turn it off" if state.inventory.tools else "check its credentials, or turn it off"
        yield state.finding("empty-server", f"{code(server.name)} registers nothing: {why}", remedy)


def _no_allowlist(state: ServerState) -> Finding:
    has = "only an exclude list" if state.server.exclude else "no allowlist"
    message = f"{code(state.name)} has {has}"
    risky = (
        one.original
        for one in state.registered[:: len(state.registered) // _SAMPLE + 1]
        if state.assess(one.original, one.tool).risk in DANGEROUS
    )
    if examples := list(islice(risky, 2)):
        message += f", and exposes dangerous tools such as {names(examples)}"
    if state.terms.recorded:
        message += "; it is judged from its record, so no check will see what it adds"
    pressing = bool(examples) or state.terms.recorded
    return state.finding("no-allowlist", message, "`mcp-gate tighten` writes one", pressing=pressing)


def _overridden(state: ServerState, include: tuple[Entry, ...]) -> Iterator[Finding]:
    exclude, places = matcher(state.server.exclude), {entry.text: entry.place for entry in state.server.exclude}
    passing = [one.original for one in state.registered if one.tool]
    if state.inventory is None:
        included = matcher(include)
        literals = (entry.written for entry in (*include, *state.server.exclude) if not entry.is_pattern)
        passing = [name for name in dict.fromkeys(literals) if included.matching(name)]
    caught = [(name, matches[0]) for name in passing if (matches := exclude.matching(name))]
    for name, entry in caught:
        message = f"{code(name)} is excluded and registers anyway, because `include` wins"
        remedy = "take it out of `include`"
        yield state.finding(
            "overridden-exclude", message, remedy, place=places[entry], tool=name, severity=Severity.ERROR
        )
    if not caught:
        message = f"the exclude list of {code(state.name)} is not read, because `include` wins"
        yield state.finding("overridden-exclude", message, "remove it", place=state.server.exclude[0].place)


def _entries(state: ServerState, record: Record | None, entries: tuple[Entry, ...], keeps: bool) -> Iterator[Finding]:
    for entry in filter(_has_variable, entries):
        message = f"{code(entry.written)} makes the filter depend on the environment"
        finding = state.finding("filter-variable", message, "write the tool's name", place=entry.place)
        unset = keeps and "${" in entry.text
        yield finding._replace(message=f"{message}, and is unset here", severity=Severity.ERROR) if unset else finding
    unmatched = list(_unmatched(state, entries))
    registering = {one.original for one in state.registered} if unmatched else set()
    new_names = renames(state, record) if unmatched else {}
    for entry, meant in unmatched:
        if meant:
            harmless = state.inventory is not None and all((name in registering) == keeps for name in meant)
            yield _misspelt(state, entry, meant, keeps, harmless)
        elif state.inventory:
            if entry.text in new_names:
                remedy = f"it was renamed: write {code(new_names[entry.text])}"
            elif len(state.inventory.tools) * len(entries) < _SLIP_SEARCH and (near := _nearest(state, entry, keeps)):
                remedy = f"did you mean {code(near)}?"
            else:
                remedy = "remove it, unless it is there for a tool to come"
            message = f"{code(entry.written)} matches no tool of {code(state.name)}"
            yield state.finding("unmatched-filter", message, remedy, place=entry.place)


def _misspelt(state: ServerState, entry: Entry, meant: list[str], keeps: bool, harmless: bool) -> Finding:
    message = f"{code(entry.written)} is no tool's original name"
    remedy = f"write {names(meant)}" if len(meant) == 1 else f"write {names(meant)}, each as an item of a list"
    if harmless:
        return state.finding("wrong-filter-name", message, remedy, place=entry.place, severity=Severity.WARNING)
    message += f", so it {'includes' if keeps else 'excludes'} nothing"
    return state.finding("wrong-filter-name", message, remedy, place=entry.place)


def _nearest(state: ServerState, entry: Entry, keeps: bool) -> str | None:
    """For an include list, never a tool that is graver than the entry's own name says."""
    tools = {tool.name: tool for tool in (state.inventory or NOTHING).tools}
    near = closest(entry.text, tools)
    if near is None or not keeps:
        return near
    named = Item.of({"name": entry.text})
    is_known = state.assess(entry.text, named).risk != "unknown"
    is_safe = not is_graver(state, tools[near], named) if is_known else state.assess(near, tools[near]).risk == "read"
    return near if is_safe else None


def meant_to_exclude(state: ServerState) -> set[str]:
    """The tools and wrappers that the exclude list is aimed at, whether or not it hits them."""
    aimed = Patterns.of(entry.text for entry in state.server.exclude)
    by_name = {entry.text for entry in state.server.exclude}
    direct = {
        one.original
        for one in state.registered
        if (aimed.matching(one.original) if one.tool else one.original in by_name)
    }
    return direct.union(*(meant for _, meant in _unmatched(state, state.server.exclude)))


def _has_variable(entry: Entry) -> bool:
    return entry.written != entry.text or "${" in entry.text


def folded(name: str) -> str:
    return re.sub(r"(?:[^\w*?]|_)+", "_", name.lower()).strip("_") or name


def _unmatched(state: ServerState, entries: tuple[Entry, ...]) -> Iterator[tuple[Entry, list[str]]]:
    """Each entry that matches no tool, with the tools that it is another spelling of."""
    tools = [outcome for outcome in state.outcomes if outcome.tool] if entries else []
    fine = state.matched(entries)
    fine |= {outcome.original for outcome in state.outcomes if not outcome.tool}  # the host has a rule for wrappers
    if not (idle := [entry for entry in entries if entry.text not in fine and not _has_variable(entry)]):
        return
    parts = {entry: re.findall(r"""[^\s,'"\[\]]+""", entry.text) for entry in idle}
    near = Patterns.of(folded(part) for entry in idle for part in (entry.text, *parts[entry]))
    hits: dict[str, dict[str, None]] = {}
    for outcome in tools:
        for spelling in (outcome.original, outcome.name):
            for key in near.matching(folded(spelling)):
                hits.setdefault(key, {})[outcome.original] = None
    prefix = state.config.registered_name(state.server, "")
    for entry in idle:
        joined = "," in entry.text or entry.text.startswith(("['", '["'))
        if state.inventory is None:
            prefixed = prefix and entry.text.startswith(prefix)
            yield entry, parts[entry] if joined else [entry.written.removeprefix(prefix)] if prefixed else []
        elif joined or (" " in entry.text and folded(entry.text) not in hits):
            yield entry, [name for part in parts[entry] for name in hits.get(folded(part), ())]
        else:
            yield entry, list(hits.get(folded(entry.text), ()))
