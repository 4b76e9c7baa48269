"""Bans by name and by risk class, and their exceptions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from gate.basics.patterns import Patterns
from gate.basics.phrases import code
from gate.basics.values import EMPTY
from gate.model.document import Place
from gate.model.finding import Finding, Fix
from gate.model.item import Inventory, Item
from gate.model.server import NO_TOOL, Outcome
from gate.policy.model import Exemption, has_ended
from gate.policy.terms import Ban
from gate.rules.state import ServerState


class Hit(NamedTuple):
    ban: Ban
    why: str  # completes "it "
    place: Place
    by_class: bool


class Bans:
    """Those that bear on one server."""

    def __init__(
        self, state: ServerState, today: date, more: Iterable[Ban] = (), known: Mapping[str, Item] = EMPTY
    ) -> None:
        """`more` and `known` are the base's bans and definitions: rewording a tool does not lift its ban."""
        self.all = [*state.terms.bans, *more]
        self._state, self._known = state, known
        self._tool_bans = [
            (ban, _Exemptions(ban, state.name, today)) for ban in self.all if ban.forbid.tools or ban.forbid.risks
        ]

    def __bool__(self) -> bool:
        return bool(self._tool_bans)

    def covering(self, outcome: Outcome, by_name_only: bool = False) -> Hit | None:
        """The first ban that covers a tool."""
        for ban, exemptions in self._tool_bans:
            if (hit := self._hit(ban, outcome, by_name_only)) and not exemptions.lifting(outcome):
                return hit
        return None

    def exemptions_for(self, outcome: Outcome) -> Iterator[Exemption]:
        for ban, exemptions in self._tool_bans:
            if (lifting := exemptions.lifting(outcome)) and self._hit(ban, outcome, by_name_only=False):
                yield from lifting

    def _hit(self, ban: Ban, outcome: Outcome, by_name_only: bool) -> Hit | None:
        forbid = ban.forbid
        if matches := matching(forbid.tools, outcome):
            return Hit(ban, f"matches {code(forbid.tools[matches[0]])}", forbid.place.at("tools", matches[0]), False)
        for risk, reason in self._classes(ban, outcome) if forbid.risks and not by_name_only else ():
            if risk in forbid.risks or (risk == "unknown" and outcome.tool):
                place = forbid.place.at("risks", forbid.risks.index(risk) if risk in forbid.risks else 0)
                return Hit(ban, f"is of class {code(risk)} ({reason})", place, True)
        return None

    def _classes(self, ban: Ban, outcome: Outcome) -> Iterator[tuple[str, str]]:
        """Only a ban's own layer can correct a tool out of it. Any layer can correct one into it."""
        state, name = self._state, outcome.original
        if name in ban.corrections:
            yield ban.corrections[name], "the policy says so"
        else:
            yield state.classify(name, outcome.tool)
            if ban.layer.of_base and name in self._known:
                yield state.classify(name, self._known[name])
        yield from ((risk, "a layer says so") for risk in state.terms.stated_classes.get(name, ()))


class _Exemptions:
    def __init__(self, ban: Ban, server: str, today: date) -> None:
        self._current = [
            one for one in ban.forbid.exemptions if one.server in (None, server) and not has_ended(one, today)
        ]
        self._tools = tuple(one.tool for one in self._current)

    def lifting(self, outcome: Outcome) -> list[Exemption]:
        return [self._current[index] for index in matching(self._tools, outcome)]


def matching(patterns: tuple[str, ...], outcome: Outcome) -> list[int]:
    """The indices of the patterns that match either name of a tool, in any letter case."""
    if not patterns:
        return []
    matcher, indices = _compiled(patterns)
    found = [*matcher.matching(outcome.original.casefold()), *matcher.matching(outcome.name.casefold())]
    return [indices[pattern] for pattern in found]


@cache
def _compiled(patterns: tuple[str, ...]) -> tuple[Patterns, dict[str, int]]:
    indices = {pattern.casefold(): index for index, pattern in enumerate(patterns)}
    return Patterns.of(indices), indices


def forbidden(state: ServerState, bans: Bans) -> Iterator[Finding]:
    if not bans:
        return
    for outcome in state.registered:
        if hit := bans.covering(outcome):
            yield _finding(state, outcome, hit, "would register from")
    for outcome in _only_on_the_include_list(state):
        # With no definition at hand, a class would be a guess from the name alone.
        if hit := bans.covering(outcome, by_name_only=outcome.tool is None):
            named = outcome._replace(tool=outcome.tool or Item.of({"name": outcome.original}))
            yield _finding(state, named, hit, "is on the include list of")
    for family, outcome in _possible_wrappers(state):
        if hit := bans.covering(outcome):
            finding = _finding(state, outcome, hit, "may register from")
            yield finding._replace(remedy=f"write `{family}: false`", fix=Fix.EDIT)


def _only_on_the_include_list(state: ServerState) -> Sequence[Outcome]:
    literal = [entry for entry in state.server.include or () if not entry.is_pattern and entry.text != NO_TOOL]
    advertised = {outcome.original: outcome for outcome in state.outcomes if outcome.tool} if literal else {}
    registering = {outcome.original for outcome in state.registered} if literal else set()
    return [
        advertised.get(entry.text)
        or Outcome(state.config.registered_name(state.server, entry.written), entry.written, None)
        for entry in {entry.text: entry for entry in literal}.values()
        if entry.text not in registering
    ]


def _possible_wrappers(state: ServerState) -> Iterator[tuple[str, Outcome]]:
    """Those that are on, where a saved answer does not say whether the server offers what they wrap."""
    for family in state.server.wrappers:
        if state.inventory and state.inventory.may_offer(family):
            outcomes = state.config.resolve(state.server, Inventory({family: {}}, ()))
            yield from ((family, outcome) for outcome in outcomes if not outcome.dropped)


def _finding(state: ServerState, outcome: Outcome, hit: Hit, how: str) -> Finding:
    why = f"{hit.ban.layer.cite(hit.place)} forbids it: it {hit.why}"
    message = f"{code(outcome.original)} {how} {code(state.name)}, and {why}"
    layer = hit.ban.layer
    remedy, fix = "filter it out; `mcp-gate tighten` does that", Fix.TIGHTEN
    if layer.of_base:
        remedy, fix = "filter it out, or lift the ban first, in a pull request of its own", Fix.EDIT
    elif not state.can_filter(outcome):
        remedy, fix = "no filter can hide it: remove the server, or name it under that ban's `except`", Fix.EDIT
    elif hit.by_class and not layer.is_above:
        classes = code(f"servers.{state.name}.risks")
        remedy += f". To allow it, name it under `forbid.except`; if the class is wrong, correct it under {classes}"
    place = state.include_places.get(outcome.original, state.server.place)
    return state.about(outcome, "forbidden-tool", message, remedy, place=place, why=why, fix=fix)
