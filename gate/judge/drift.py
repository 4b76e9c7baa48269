"""How a server differs from its record in the lockfile."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from gate.basics.phrases import code, count, names
from gate.judge import definitions
from gate.judge.view import View
from gate.model.finding import Finding
from gate.model.item import Item
from gate.model.record import Record
from gate.model.server import Outcome

APPROVE = "if that is meant, run `mcp-gate lock` and commit the lockfile"
_LIST_AGAIN = "run `mcp-gate lock` on a machine that can reach it"


def approved_definitions(record: Record) -> dict[str, Item]:
    return {tool.name: tool for tool in (*record.inventory.tools, *record.superseded)}


def drift(view: View, record: Record | None) -> Iterator[Finding]:
    if record and not record.intact:
        message = f"the lockfile's entry for {code(view.server.name)} does not match its digest"
        yield view.finding("lockfile-inconsistent", message, "undo the edit, or run `mcp-gate lock` to write it anew")
    if view.source != "failed":
        yield from _launch(view, record, view.launch, unlisted=view.source not in ("live", "file"))
    if record and view.source == "record":
        yield from _stale(view, record)
    if view.inventory:
        yield from _tools_and_platforms(view, record, view.snapshot)
        yield from _filtered(view, record)


def gone(key: str, name: str, record: Record) -> Finding:
    message = (
        f"{code(name)} is in the lockfile with {count(len(record.approved), 'tool')}, and no longer runs in {code(key)}"
    )
    return Finding("launch-changed", message, APPROVE, server=name, config=key)


def approved_since(view: View, before: Record | None, after: Record) -> Iterator[Finding]:
    """What one record approves that an earlier one did not."""
    yield from _launch(view, before, after.launch, unlisted=False)
    yield from _tools_and_platforms(view, before, after)
    if before:
        yield from _filtered(view, before)


def _launch(view: View, before: Record | None, new: Mapping[str, str], unlisted: bool) -> Iterator[Finding]:
    """For a server that was not listed, no waiver can make up for a record that does not fit it."""
    name = code(view.server.name)
    if before is None:
        why = " and has no record to be judged from" if unlisted else ""
        yield view.finding("launch-changed", f"{name} is a new server{why}", APPROVE, binding=unlisted)
        return
    old = before.launch
    if fields := sorted(field for field in {*old, *new} if old.get(field) != new.get(field)):
        message = f"{name} is started differently: {names(fields)} changed" + (", so its record is stale" * unlisted)
        remedy = _LIST_AGAIN if unlisted else APPROVE
        place = view.server.place.at(*fields[0].split(".", 1))
        yield view.finding("launch-changed", message, remedy, place=place, binding=unlisted)


def _stale(view: View, record: Record) -> Iterator[Finding]:
    for setting in sorted(view.unseen.keys() - {*record.unseen}):
        kind, _, name = setting.partition(".")
        what = f"{code(name)} is new on the include list" if kind == "include" else f"{code(name)} is now on"
        message = f"{what}, and the record of {code(view.server.name)} cannot show what that lets in"
        yield view.finding("stale-record", message, _LIST_AGAIN, place=view.unseen[setting], binding=True)


def _tools_and_platforms(view: View, before: Record | None, after: Record) -> Iterator[Finding]:
    server = code(view.server.name)
    approved, old = (before.approved, approved_definitions(before)) if before else ({}, {})
    new = approved_definitions(after)
    listed_at = {entry.text: entry.place for entry in view.server.include or ()}
    for name, original in after.approved.items():
        tool = None if original is None else new.get(original)
        if name not in approved or approved[name] != original:
            outcome = _outcome(view, name, original, tool)
            message = f"{code(outcome.original)} is a new tool of {server}, and registers as {code(name)}"
            place = listed_at.get(outcome.original, view.server.place)
            yield view.about(outcome, "new-tool", message, f"filter it out or, {APPROVE}", place=place)
        elif tool and (changes := definitions.changes(old.get(tool.name) or Item.of({"name": tool.name}), tool)):
            message = f"{code(original)} of {server} changed in {names((change.field for change in changes), 3)}"
            yield view.about(_outcome(view, name, original, tool), "changed-tool", message, APPROVE, changes=changes)
    removed = [(name, original) for name, original in approved.items() if name not in after.approved]
    reasons = {outcome.name: outcome.dropped.text for outcome in view.outcomes if outcome.dropped} if removed else {}
    for name, original in removed:
        outcome = _outcome(view, name, original, old.get(original or ""))
        if name in view.snapshot.approved:
            message = f"{code(outcome.original)} of {server} is no longer approved"
            yield view.about(outcome, "removed-tool", message, APPROVE, why="it still registers, and is not approved")
            continue
        why = reasons.get(name) or ("it has another registered name" if original in new else "it is not advertised")
        message = f"{code(outcome.original)} of {server} no longer registers: {why}"
        yield view.about(
            outcome, "removed-tool", message, f"check that the server has its credentials; {APPROVE}", why=why
        )
    if before and (gained := [platform for platform in after.platforms if platform not in before.platforms]):
        places = [reason.place for reason in view.config.platform_reasons(view.server) if reason.place]
        place = next((place for place in places if place.route[-1] in gained), view.server.place)
        yield view.finding("new-platform", f"{server} now reaches {names(gained, 8)}", APPROVE, place=place)


def _outcome(view: View, name: str, original: str | None, tool: Item | None) -> Outcome:
    if original is not None:
        return Outcome(name, original, tool or Item.of({"name": original}))
    return next(
        (one for one in reversed(view.outcomes) if one.name == name and not one.tool), Outcome(name, name, None)
    )


def _filtered(view: View, record: Record | None) -> Iterator[Finding]:
    known = {tool.name for tool in record.inventory.tools} if record else set()
    for outcome in view.outcomes if record else ():
        if outcome.tool and outcome.dropped and outcome.dropped.step != "collision" and outcome.original not in known:
            message = f"{code(view.server.name)} now advertises {code(outcome.original)}, but {outcome.dropped.text}"
            yield view.about(outcome, "filtered-tool", message, "run `mcp-gate lock` to record it")


def unstable(view: View, again: Sequence[Item], unwaived: Callable[[Finding], Finding | None]) -> Iterator[Finding]:
    """Compares two listings of one run."""
    second, server = {tool.name: tool for tool in again}, view.server.name
    for outcome in view.registered:
        changes = definitions.changes(outcome.tool, second.get(outcome.original, outcome.tool)) if outcome.tool else ()
        if changes and (left := unwaived(view.about(outcome, "changed-tool", "", "", changes=changes))):
            fields = [change.field for change in left.changes]
            message = f"{code(server)} varies from run to run, in {names(fields)} of {code(outcome.original)}"
            scope = {"rule": "changed-tool", "server": server, "tool": outcome.original}
            waivers = json.dumps([scope | {"field": field, "reason": "it varies"} for field in fields[:5]])
            remedy = "waive just that: `waivers: " + waivers.replace("`", r"\u0060") + "`"
            yield view.about(outcome, "unstable-definition", message, remedy)
