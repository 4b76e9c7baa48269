"""Filters that are missing, or that do not do what they seem to."""

import re
from collections.abc import Iterator
from itertools import islice

from gate.basics.patterns import Patterns, is_pattern
from gate.basics.phrases import closest, code, names
from gate.judge.forbid import banning, bans_of
from gate.judge.view import View
from gate.model.finding import Finding
from gate.model.server import Entry, matcher
from gate.policy.parsing import Policy
from gate.risk import DANGEROUS

_TIGHTEN = "`mcp-gate tighten` writes a list of names"
_SAMPLE = 300  # a warning needs only examples


def review(view: View) -> Iterator[Finding]:
    server = view.server
    if server.include is None and view.config.allowlist_key:
        yield _no_allowlist(view)
    for entry in server.include or ():
        if entry.is_pattern and not re.fullmatch(r"(?:[^*?\[]|\[[*?\[]\])*", entry.text):
            message = f"{code(entry.written)} admits future tools of {code(server.name)}"
            yield view.finding("include-pattern", message, _TIGHTEN, place=entry.place)
    if server.include is not None and server.exclude and view.config.include_wins:
        yield from _overridden(view, server.include)
    for entries, keeps in ((server.include or (), True), (server.exclude, False)):
        yield from _entries(view, entries, keeps)
    if unknown := [family for family in server.wrappers if view.inventory and view.inventory.may_offer(family)]:
        message = f"the saved answer of {code(server.name)} does not say whether it offers {' or '.join(unknown)}"
        remedy = "add its `capabilities` to the file and lock again, or turn those wrappers off"
        yield view.finding("unknown-capabilities", message, remedy)
    if view.inventory and not view.registered:
        why = "its filters leave nothing" if view.inventory.tools else "it advertises no tool"
        remedy = "turn it off" if view.inventory.tools else "check its credentials, or turn it off"
        yield view.finding("empty-server", f"{code(server.name)} registers nothing: {why}", remedy)


def _no_allowlist(view: View) -> Finding:
    has = "only an exclude list" if view.server.exclude else "no allowlist"
    message = f"{code(view.server.name)} has {has}"
    risky = (
        one.original
        for one in view.registered[:: len(view.registered) // _SAMPLE + 1]
        if view.assess(one.original, one.tool).risk in DANGEROUS
    )
    if examples := list(islice(risky, 2)):
        message += f", and exposes dangerous tools such as {names(examples)}"
    if view.policy.recorded:
        message += "; it is judged from its record, so no check will see what it adds"
    pressing = bool(examples) or view.policy.recorded
    return view.finding("no-allowlist", message, "`mcp-gate tighten` writes one", pressing=pressing)


def _overridden(view: View, include: tuple[Entry, ...]) -> Iterator[Finding]:
    exclude, places = matcher(view.server.exclude), {entry.text: entry.place for entry in view.server.exclude}
    passing = [one.original for one in view.registered if one.tool]
    if view.inventory is None:
        included = matcher(include)
        literals = (entry.text for entry in (*include, *view.server.exclude) if not entry.is_pattern)
        passing = [name for name in dict.fromkeys(literals) if included.matching(name)]
    caught = [(name, matches[0]) for name in passing if (matches := exclude.matching(name))]
    for name, entry in caught:
        message = f"{code(name)} is excluded and registers anyway, because `include` wins"
        remedy = "take it out of `include`"
        yield view.finding("overridden-exclude", message, remedy, place=places[entry], tool=name, severity="error")
    if not caught:
        message = f"the exclude list of {code(view.server.name)} is not read, because `include` wins"
        yield view.finding("overridden-exclude", message, "remove it", place=view.server.exclude[0].place)


def _entries(view: View, entries: tuple[Entry, ...], keeps: bool) -> Iterator[Finding]:
    for entry in entries:
        if _has_variable(entry):
            unset = keeps and "${" in entry.text
            message = (
                f"{code(entry.written)} makes the filter depend on the environment" + ", and is unset here" * unset
            )
            yield view.finding(
                "filter-variable", message, "write the tool's name", place=entry.place, severity="error" * unset
            )
    registering = {one.original for one in view.registered}
    for entry, meant in _unmatched(view, entries):
        if meant:
            harmless = view.inventory is not None and all((name in registering) == keeps for name in meant)
            effect = "" if harmless else f", so it {'includes' if keeps else 'excludes'} nothing"
            message = f"{code(entry.written)} is no tool's original name{effect}"
            remedy = f"write {names(meant)}" + ", each as an item of a list" * (len(meant) > 1)
            yield view.finding("wrong-filter-name", message, remedy, place=entry.place, severity="warning" * harmless)
        elif view.inventory:
            tools = view.inventory.tools
            near = closest(entry.text, (tool.name for tool in tools)) if len(tools) * len(entries) < 10_000 else None
            remedy = f"did you mean {code(near)}?" if near else "remove it, unless it is there for a tool to come"
            message = f"{code(entry.written)} matches no tool of {code(view.server.name)}"
            yield view.finding("unmatched-filter", message, remedy, place=entry.place)


def meant_to_exclude(view: View) -> set[str]:
    """The tools and wrappers that the exclude list is aimed at, whether or not it hits them."""
    aimed = Patterns.of(entry.text for entry in view.server.exclude)
    by_name = {entry.text for entry in view.server.exclude}
    direct = {
        one.original
        for one in view.registered
        if (aimed.matching(one.original) if one.tool else one.original in by_name)
    }
    return direct.union(*(meant for _, meant in _unmatched(view, view.server.exclude)))


def _has_variable(entry: Entry) -> bool:
    return entry.written != entry.text or "${" in entry.text


def _folded(name: str) -> str:
    return re.sub(r"(?:[^\w*?]|_)+", "_", name.lower()).strip("_") or name


def _unmatched(view: View, entries: tuple[Entry, ...]) -> Iterator[tuple[Entry, list[str]]]:
    """Each entry that matches no tool, with the tools that it is another spelling of."""
    tools = [outcome for outcome in view.outcomes if outcome.tool] if entries else []
    fine = view.matched(entries)
    fine |= {outcome.original for outcome in view.outcomes if not outcome.tool}  # the host has a rule for wrappers
    if not (idle := [entry for entry in entries if entry.text not in fine and not _has_variable(entry)]):
        return
    parts = {entry: re.findall(r"""[^\s,'"\[\]]+""", entry.text) for entry in idle}
    near = Patterns.of(_folded(part) for entry in idle for part in (entry.text, *parts[entry]))
    hits: dict[str, dict[str, None]] = {}
    for outcome in tools:
        for spelling in (outcome.original, outcome.name):
            for folded in near.matching(_folded(spelling)):
                hits.setdefault(folded, {})[outcome.original] = None
    prefix = view.config.registered_name(view.server, "")
    for entry in idle:
        joined = "," in entry.text or entry.text.startswith(("['", '["'))
        if view.inventory is None:
            prefixed = prefix and entry.text.startswith(prefix)
            yield entry, parts[entry] if joined else [entry.text.removeprefix(prefix)] if prefixed else []
        elif joined or (" " in entry.text and _folded(entry.text) not in hits):
            yield entry, [name for part in parts[entry] for name in hits.get(_folded(part), ())]
        else:
            yield entry, list(hits.get(_folded(entry.text), ()))


def misspelt_in_policy(view: View, policy: Policy) -> Iterator[Finding]:
    """Bans and corrections that miss a tool which registers, and are another spelling of it."""
    bans = bans_of(policy, view.server.name)
    exact = {name.casefold() for one in view.outcomes for name in (one.name, one.original)} if bans else set()
    # Patterns are left alone: one that matches nothing today is there for a tool to come.
    aims = {
        _folded(part): (text, ban.place.at("tools", index).value)
        for ban in bans
        for index, text in enumerate(ban.forbid.tools)
        if text.casefold() not in exact and not text.startswith("_")
        for part in (re.findall(r"[^\s,]+", text) if "," in text else [text] * (not is_pattern(text)))
    }
    near = Patterns.of(aims)
    for outcome in view.registered if aims else ():
        hits = near.matching(_folded(outcome.original)) or near.matching(_folded(outcome.name))
        if hits and not banning(view, outcome, bans):
            text, place = aims[hits[0]]
            message = f"{code(text)} does not match {code(outcome.original)}, so it is not forbidden"
            remedy = f"write {code(outcome.original)}, as an item of its own"
            yield view.finding(
                "wrong-filter-name", message, remedy, place=place, tool=outcome.tool and outcome.original
            )
    originals = {outcome.original for outcome in view.outcomes} if view.policy.risks else set()
    idle = sorted(view.policy.risks.keys() - originals) if view.inventory else []
    spelt = {_folded(name): one for one in reversed(view.outcomes) for name in (one.name, one.original)} if idle else {}
    for name in idle:
        meant = spelt.get(_folded(name))
        message = f"{code(name)} is no tool of {code(view.server.name)}, so its class corrects nothing"
        remedy = f"write {code(meant.original)}" if meant else "correct or remove it"
        place = policy.document.at("servers", view.server.name, "risks", name)
        yield view.finding("wrong-filter-name" if meant else "unmatched-filter", message, remedy, place=place)
