"""Bans by name and by risk class."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gate.basics.patterns import Patterns
from gate.basics.phrases import code
from gate.basics.values import EMPTY
from gate.judge.view import View
from gate.lockfile.format1 import Lock
from gate.model.document import Place
from gate.model.finding import Finding
from gate.model.item import Inventory, Item
from gate.model.record import Record
from gate.model.server import NO_TOOL, Outcome
from gate.policy.parsing import Forbid, Policy


class Ban(NamedTuple):
    forbid: Forbid
    place: Place
    corrections: Mapping[str, str]
    of_base: bool = False
    known: Mapping[str, Item] = EMPTY  # the base's definitions: rewording a tool does not lift its ban


@cache
def _patterns(forbid: Forbid) -> Patterns:
    return Patterns.of(pattern.casefold() for pattern in forbid.tools)


def bans_of(policy: Policy, server: str) -> list[Ban]:
    own, top = policy.server(server), policy.document.at()
    found = ((policy.forbid, top.at("forbid")), (own.forbid, top.at("servers", server, "forbid")))
    return [Ban(forbid, place, own.risks) for forbid, place in found if any(forbid)]


def base_bans(view: View, policy: Policy, lock: Lock) -> list[Ban]:
    """A server that no longer looks like its own record takes the bans of any that it does look like: a new name
    lifts none."""
    name, advertised = view.server.name, {outcome.original for outcome in view.outcomes}

    def resembles(record: Record) -> bool:
        shared = sum(tool.name in advertised for tool in record.inventory.tools)
        return record.launch == view.launch or shared * 2 > len(record.inventory.tools)

    def held_by(server: str, record: Record | None) -> list[Ban]:
        known = {tool.name: tool for tool in record.inventory.tools} if record else {}
        return [ban._replace(of_base=True, known=known) for ban in bans_of(policy, server)]

    own = next((records[name] for records in (lock.get(view.key, {}), *lock.values()) if name in records), None)
    if own and resembles(own):
        return held_by(name, own)
    alike = [
        (other, record)
        for records in lock.values()
        for other, record in records.items()
        if other in policy.servers and other != name and resembles(record)
    ]
    inherited = [ban for pair in alike for ban in held_by(*pair)]
    # What is banned for all servers is judged with the corrections of the server that it was.
    return inherited + [ban for ban in held_by(name, own) if not (alike and ban.forbid is policy.forbid)]


def banning(view: View, outcome: Outcome, bans: Sequence[Ban]) -> tuple[Ban, str] | None:
    """The first ban that covers a tool, and why."""
    for ban in bans:
        if ban.forbid.tools:
            patterns = _patterns(ban.forbid)
            if matches := patterns.matching(outcome.original.casefold()) or patterns.matching(outcome.name.casefold()):
                return ban, f"matches {code(matches[0])}"
        for tool in (outcome.tool, ban.known.get(outcome.original, outcome.tool)) if ban.forbid.risks else ():
            risk, reason = view.assess(outcome.original, tool, ban.corrections)
            if risk in ban.forbid.risks or (risk == "unknown" and tool):
                return ban, f"is of class {code(risk)} ({reason})"
    return None


def forbidden(view: View, bans: Sequence[Ban]) -> Iterator[Finding]:
    if not bans:
        return
    entries = {entry.text: entry for entry in view.server.include or () if entry.text != NO_TOOL}
    by_original = {outcome.original: outcome for outcome in view.outcomes if outcome.tool}
    registering = {outcome.original for outcome in view.registered}
    named = [
        by_original.get(text) or Outcome(view.config.registered_name(view.server, text), text, None)
        for text, entry in entries.items()
        if not entry.is_pattern and text not in registering
    ]
    yield from _possible_wrappers(view, bans)
    for outcome in (*view.registered, *named):
        registers = outcome.original in registering
        # With no definition at hand, a class would be a guess from the name alone.
        applicable = (
            bans if registers or outcome.tool else [ban._replace(forbid=Forbid(ban.forbid.tools)) for ban in bans]
        )
        if found := banning(view, outcome, applicable):
            ban, why = found
            how = "would register from" if registers else "is on the include list of"
            whose = "the base's policy" if ban.of_base else "the policy"
            verdict = f"{whose} forbids it: it {why}"
            message = f"{code(outcome.original)} {how} {code(view.server.name)}, and {verdict}"
            remedy = "filter it out; `mcp-gate tighten` does that"
            if not view.config.allowlist_key:
                remedy = "hide it, or remove the server; `mcp-gate tighten` says how"
            if ban.of_base:
                remedy = "filter it out, or lift the ban first, in a pull request of its own"
            elif why.startswith("is of class"):
                remedy += f". If the class is wrong, correct it under {code(f'servers.{view.server.name}.risks')}"
            subject = (
                outcome if registers or outcome.tool else outcome._replace(tool=Item.of({"name": outcome.original}))
            )
            place = entries[outcome.original].place if outcome.original in entries else view.server.place
            yield view.about(subject, "forbidden-tool", message, remedy, place=place, why=verdict)


def _possible_wrappers(view: View, bans: Sequence[Ban]) -> Iterator[Finding]:
    """Those that are on, where a saved answer does not say whether the server offers what they wrap."""
    for family in view.server.wrappers:
        if view.inventory and view.inventory.may_offer(family):
            for outcome in view.config.resolve(view.server, Inventory({family: {}}, ())):
                if not outcome.dropped and (found := banning(view, outcome, bans)):
                    why = f"the policy forbids it: it {found[1]}"
                    message = f"{code(outcome.original)} may register from {code(view.server.name)}, and {why}"
                    yield view.about(outcome, "forbidden-tool", message, f"write `{family}: false`", why=why)
