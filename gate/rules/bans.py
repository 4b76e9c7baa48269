"""Bans by name and by risk class, and their exceptions."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from gate.basics.phrases import code
from gate.basics.values import EMPTY
from gate.model.document import Place
from gate.model.finding import Finding, Fix
from gate.model.item import Inventory, Item
from gate.model.server import NO_TOOL, Outcome
from gate.policy.model import Exemption, Layer, has_ended
from gate.policy.terms import Ban
from gate.rules.state import ServerState
from gate.rules.tool_names import Former, ToolNames


class Hit(NamedTuple):
    ban: Ban
    why: str  # completes "it "
    place: Place
    by_class: bool


class Inheritance(NamedTuple):
    """What the base commit holds a server to."""

    bans: Sequence[Ban] = ()
    definitions: Mapping[str, Item] = EMPTY  # rewording a tool does not lift its ban
    classes: Mapping[str, list[str]] = EMPTY  # nor does taking back the class that a policy gave it
    was: Sequence[Former] = ()
    may_have_been: Sequence[Former] = ()


_NO_BASE = Inheritance()


class Bans:
    """Those that bear on one server."""

    def __init__(self, state: ServerState, today: date, base: Inheritance = _NO_BASE) -> None:
        self.all = [*state.terms.bans, *base.bans]
        self.formers = base.was
        self._state, self._base = state, base
        self._tool_bans = [
            (ban, _Exemptions(ban, self.names_under(ban.layer), today))
            for ban in self.all
            if ban.forbid.tools or ban.forbid.risks
        ]
        self._possible_names = ToolNames(state.name, (*base.was, *base.may_have_been))

    def __bool__(self) -> bool:
        return bool(self._tool_bans)

    def names_under(self, layer: Layer) -> ToolNames:
        """The base's layers know a renamed server by its old name."""
        return ToolNames(self._state.name, self.formers if layer.of_base else ())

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
        names = self._possible_names if ban.layer.of_base else self.names_under(ban.layer)
        if matches := names.matching(forbid.tools, outcome):
            return Hit(ban, f"matches {code(forbid.tools[matches[0]])}", forbid.place.at("tools", matches[0]), False)
        if by_name_only or not forbid.risks:
            return None
        for risk, reason in self._classes(ban, outcome):
            if risk in forbid.risks or (risk == "unknown" and outcome.tool):
                place = forbid.place.at("risks", forbid.risks.index(risk) if risk in forbid.risks else 0)
                return Hit(ban, f"is of class {code(risk)} ({reason})", place, True)
        return None

    def _classes(self, ban: Ban, outcome: Outcome) -> Iterator[tuple[str, str]]:
        """Only a ban's own layer can correct a tool out of it. Any layer can correct one into it."""
        state, name = self._state, outcome.original
        base = self._base if ban.layer.of_base else _NO_BASE
        if name in ban.corrections:
            yield ban.corrections[name], "the policy says so"
        else:
            yield state.classify(name, outcome.tool)
            if name in base.definitions:
                yield state.classify(name, base.definitions[name])
        yield from ((risk, "a layer says so") for risk in state.terms.stated_classes.get(name, ()))
        yield from ((risk, "the base says so") for risk in base.classes.get(name, ()))


class _Exemptions:
    def __init__(self, ban: Ban, names: ToolNames, today: date) -> None:
        self._names = names
        self._current = [
            one for one in ban.forbid.exemptions if one.server in (None, *names.servers) and not has_ended(one, today)
        ]
        self._tools = tuple(one.tool for one in self._current)

    def lifting(self, outcome: Outcome) -> list[Exemption]:
        return [self._current[index] for index in self._names.matching(self._tools, outcome)]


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
    if not literal:
        return []
    advertised = {outcome.original: outcome for outcome in state.outcomes if outcome.tool}
    registering = {outcome.original for outcome in state.registered}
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
        meanwhile = "filter it out" if state.can_filter(outcome) else "leave the server out"
        remedy, fix = f"{meanwhile}: a lifted ban or a new exception counts only once it is merged", Fix.EDIT
    elif not state.can_filter(outcome):
        remedy, fix = "no filter can hide it: remove the server, or name it under that ban's `except`", Fix.EDIT
    elif hit.by_class and not layer.is_above:
        classes = code(f"servers.{state.name}.risks")
        remedy += f". To allow it, name it under `forbid.except`; if the class is wrong, correct it under {classes}"
    place = state.include_places.get(outcome.original, state.server.place)
    return state.about(outcome, "forbidden-tool", message, remedy, place=place, why=why, fix=fix)
