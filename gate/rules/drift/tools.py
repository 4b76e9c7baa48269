"""Tools that are new, changed, removed or renamed."""

from collections.abc import Iterator, Mapping

from gate.basics.phrases import code, names
from gate.model.finding import Finding
from gate.model.item import Item
from gate.model.record import Record
from gate.model.server import Outcome, Step, matcher
from gate.rules import definitions
from gate.rules.drift.remedies import APPROVE
from gate.rules.renames import renames
from gate.rules.state import ServerState


def compare(state: ServerState, before: Record | None, after: Record) -> Iterator[Finding]:
    new_names = renames(state, before)
    old_names = {new: old for old, new in new_names.items()}
    yield from _new(state, before, after, old_names)
    if before:
        yield from _changed(state, before, after)
        yield from _removed(state, before, after, new_names)
        yield from _filtered(state, before, old_names)


def _new(state: ServerState, before: Record | None, after: Record, old_names: Mapping[str, str]) -> Iterator[Finding]:
    approved = before.approved if before else {}
    added = [pair for pair in after.approved.items() if pair not in approved.items()]
    current = after.approved_definitions() if added else {}
    excluded = matcher(state.server.exclude)
    for name, original in added:
        outcome = _outcome(state, name, original, current)
        message = f"{code(outcome.original)} is a new tool of {code(state.name)}, and registers as {code(name)}"
        remedy = f"filter it out or, {APPROVE}"
        if former := old_names.get(outcome.original):
            message += f"; it has the definition that {code(former)} had"
            if excluded.matching(former):
                remedy = f"it was excluded under its old name: add {code(outcome.original)} to that list"
        subject = state.subject(outcome)._replace(renamed_from=former)
        place = state.include_places.get(outcome.original, state.server.place)
        yield state.about(outcome, "new-tool", message, remedy, place=place, subject=subject)


def _changed(state: ServerState, before: Record, after: Record) -> Iterator[Finding]:
    old, new = before.approved_definitions(), after.approved_definitions()
    for name, original in after.approved.items():
        if original is None or before.approved.get(name) != original or original not in new:
            continue
        if changes := definitions.changes(old.get(original) or Item.of({"name": original}), new[original]):
            message = f"{code(original)} of {code(state.name)} changed in {names((one.field for one in changes), 3)}"
            yield state.about(_outcome(state, name, original, new), "changed-tool", message, APPROVE, changes=changes)


def _removed(state: ServerState, before: Record, after: Record, new_names: Mapping[str, str]) -> Iterator[Finding]:
    removed = [(name, original) for name, original in before.approved.items() if name not in after.approved]
    if not removed:
        return
    old, new = before.approved_definitions(), after.approved_definitions()
    reasons = {outcome.name: outcome.dropped.text for outcome in state.outcomes if outcome.dropped}
    for name, original in removed:
        outcome = _outcome(state, name, original, old)
        what, remedy = "no longer registers", APPROVE
        if name in state.snapshot.approved:
            what, why = "is no longer approved", "it still registers"
        elif successor := new_names.get(outcome.original):
            why = f"it is now called {code(successor)}"
            if successor not in state.snapshot.approved.values() and state.server.include is not None:
                remedy = f"{_filter_edit(state, outcome.original, successor)}, and run `mcp-gate lock`"
        elif name in reasons or original in new:
            why = reasons.get(name, "it has another registered name")
        else:
            why, remedy = "it is not advertised", f"check that the server has its credentials; {APPROVE}"
        message = f"{code(outcome.original)} of {code(state.name)} {what}: {why}"
        subject = state.subject(outcome)._replace(renamed_to=new_names.get(outcome.original))
        yield state.about(outcome, "removed-tool", message, remedy, why=why, subject=subject)


def _filtered(state: ServerState, before: Record, old_names: Mapping[str, str]) -> Iterator[Finding]:
    known = {tool.name for tool in before.inventory.tools}
    for outcome in state.outcomes:
        if (
            outcome.tool
            and outcome.dropped
            and outcome.dropped.step != Step.COLLISION
            and outcome.original not in known
        ):
            message = f"{code(state.name)} now advertises {code(outcome.original)}, but {outcome.dropped.text}"
            subject = state.subject(outcome)._replace(renamed_from=old_names.get(outcome.original))
            yield state.about(outcome, "filtered-tool", message, "run `mcp-gate lock` to record it", subject=subject)


def _filter_edit(state: ServerState, old: str, new: str) -> str:
    return f"in {code(state.config.allowlist_key)}, write {code(new)} in place of {code(old)}"


def _outcome(state: ServerState, name: str, original: str | None, known: Mapping[str, Item]) -> Outcome:
    if original is not None:
        return Outcome(name, original, known.get(original) or Item.of({"name": original}))
    wrappers = (one for one in reversed(state.outcomes) if one.name == name and not one.tool)
    return next(wrappers, Outcome(name, name, None))
