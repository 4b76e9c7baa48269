"""Instructions, prompts and resource templates, and a server that starts to offer more than tools."""

from collections.abc import Iterator

from gate.basics.phrases import code, names
from gate.model.finding import Finding, Severity
from gate.model.item import Inventory, Item, Kind
from gate.model.record import Record
from gate.rules import definitions
from gate.rules.drift.remedies import APPROVE
from gate.rules.state import NOTHING, ServerState

# What the host has to pass on, for an offer to matter.
OFFERS = {"prompts": Kind.PROMPT, "resources": Kind.TEMPLATE, "extensions": Kind.INSTRUCTIONS}


def rule_for(kind: Kind) -> str:
    if kind is Kind.TOOL:
        return "changed-tool"
    return "changed-instructions" if kind is Kind.INSTRUCTIONS else "changed-prompt"


def label(item: Item, server: str) -> str:
    if item.kind is Kind.INSTRUCTIONS:
        return f"the instructions of {code(server)}"
    return (
        f"{code(item.name)} of {code(server)}"
        if item.kind is Kind.TOOL
        else f"the {item.kind} {code(item.name)} of {code(server)}"
    )


def severity(state: ServerState, kind: Kind) -> Severity | None:
    return None if state.config.passes_on(state.server, kind) else Severity.WARNING


def compare(state: ServerState, before: Record | None, after: Record) -> Iterator[Finding]:
    old, new = (before.inventory if before else NOTHING).texts_by_key(), after.inventory.texts_by_key()
    for key, item in new.items():
        if finding := difference(state, old.get(key), item):
            yield finding
    for key, item in old.items():
        if key not in new and item.kind in after.inventory.seen:
            yield _gone(state, item)
    if before:
        yield from _offers(state, before.inventory, after.inventory)


def difference(state: ServerState, old: Item | None, new: Item) -> Finding | None:
    changes = definitions.changes(old or Item.of({"name": new.name}, kind=new.kind), new)
    if old and not changes:
        return None
    if new.kind is Kind.INSTRUCTIONS:
        changes = tuple(change._replace(field="instructions") for change in changes)
        what = "changed" if old else "are new"
    else:
        what = f"changed in {names((change.field for change in changes), 3)}" if old else "is new"
    return _finding(state, new, f"{label(new, state.name)} {what}", changes=changes)


def _gone(state: ServerState, item: Item) -> Finding:
    """Instructions may have held the model back, so their loss counts. A prompt's does not."""
    if item.kind is Kind.INSTRUCTIONS and (emptied := difference(state, item, Item.instructions(""))):
        return emptied._replace(message=f"{label(item, state.name)} are gone")
    return _finding(state, item, f"{label(item, state.name)} is gone")._replace(severity=Severity.WARNING)


def _finding(state: ServerState, item: Item, message: str, **more: object) -> Finding:
    name = None if item.kind is Kind.INSTRUCTIONS else item.name
    return state.finding(rule_for(item.kind), message, APPROVE, tool=name, severity=severity(state, item.kind), **more)


def _offers(state: ServerState, old: Inventory, new: Inventory) -> Iterator[Finding]:
    for offer, kind in OFFERS.items():
        if offer == "extensions":
            gained = sorted({*new.capabilities.get(offer, ())} - {*old.capabilities.get(offer, ())})
            what = f"the extensions {names(gained)}" if gained else ""
        else:
            what = offer if new.offers(offer) and not old.offers(offer) else ""
        if what:
            message = f"{code(state.name)} now offers {what}"
            if not state.config.passes_on(state.server, kind):
                message += f", which {state.config.title} does not pass on"
            yield state.finding("changed-prompt", message, APPROVE, severity=severity(state, kind))
