"""What `tighten` keeps of each server, and whether the edited files do just that."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gate.basics.phrases import code, names
from gate.engine.evaluate import validation
from gate.engine.plan import Plan
from gate.engine.project import Project
from gate.model.edit import Edit
from gate.model.finding import Finding, Severity
from gate.model.item import Kind
from gate.model.server import Outcome
from gate.rules import filters
from gate.rules.bans import Bans
from gate.rules.state import NOTHING, ServerState


class Tightening(NamedTuple):
    state: ServerState
    keep: Sequence[Outcome]
    drop: Sequence[Outcome]
    edit: Edit | str  # or in words what a person has to do


def obstacles(project: Project, plan: Plan, servers: Sequence[ServerState]) -> Iterator[Finding]:
    """What would make a new list say something that its writer does not mean."""
    understood = {entry.place for state in servers for entry in state.server.exclude}
    for finding in validation(project):
        is_unread = finding.rule == "ignored-setting" and finding.severity is Severity.ERROR
        if finding.rule == "schema" or (is_unread and finding.place not in understood and plan.selects(finding.server)):
            yield finding
    for state in servers:
        record = state.record_in(project.approved)
        if state.inventory and not state.inventory.tools and (state.unseen or (record and record.inventory.tools)):
            message = f"{code(state.name)} lists no tool now, so its list would be emptied"
            yield state.finding("server-unavailable", message, "check that it has its credentials")


def tightening(project: Project, state: ServerState, classes: Collection[str] | None) -> Tightening:
    record, bans = state.record_in(project.approved), Bans(state, project.today)
    # The exclude list goes, and its intent must not go with it.
    unwanted = filters.meant_to_exclude(state) | _idle_wrappers(state)
    tools = {*record.approved.values()} if record else set()
    wrappers = [name for name, tool in record.approved.items() if tool is None] if record else []

    def is_approved(outcome: Outcome) -> bool:
        """Not by the registered name, which another release may spell otherwise."""
        if outcome.tool:
            return outcome.original in tools
        return any(name == outcome.name or name.endswith(outcome.original) for name in wrappers)

    keep: list[Outcome] = []
    drop: list[Outcome] = []
    for outcome in state.registered:
        is_wanted = (record is None or is_approved(outcome)) and not bans.covering(outcome)
        in_class = classes is None or state.assess(outcome.original, outcome.tool).risk in classes
        (keep if is_wanted and in_class and outcome.original not in unwanted else drop).append(outcome)
    return Tightening(state, keep, drop, state.config.allowlist(state.server, keep, drop))


def _idle_wrappers(state: ServerState) -> set[str]:
    """Those for prompts or resources, where the server is known to have none."""
    inventory = state.inventory or NOTHING
    lacking = inventory.seen - {item.kind for item in inventory.texts}
    is_idle = {"prompts": Kind.PROMPT in lacking, "resources": Kind.TEMPLATE in lacking and state.resources == 0}
    advertised = {tool.name for tool in inventory.tools}
    return {
        name for family, idle in is_idle.items() if idle for name in state.config.wrappers.get(family, ())
    } - advertised


def closing_edits(servers: Sequence[ServerState]) -> Iterator[tuple[ServerState, Edit]]:
    """Those that take servers off the platforms that the policy does not allow, each with one of these servers."""
    too_wide: dict[str, list[ServerState]] = {}
    for state in servers:
        if state.server.runs and state.snapshot.platforms != state.server.platforms:
            too_wide.setdefault(state.key, []).append(state)
    for first, *others in too_wide.values():
        allowed = {state.name: state.snapshot.platforms for state in (first, *others)}
        yield from ((first, edit) for edit in first.config.closing_platforms(allowed))


def departures(plans: Sequence[Tightening], before: Project, after: Project) -> Iterator[Finding]:
    """Resolves the edited files, and holds them to the plans."""
    edited = {(state.key, state.name): state for state in after.servers}
    planned = {(plan.state.key, plan.state.name): plan for plan in plans}
    for state in before.servers:
        plan, now = planned.get((state.key, state.name)), edited.get((state.key, state.name))
        if reason := _departure(state, plan, now):
            yield refused(state, plan.edit if plan else "", reason)


def _departure(state: ServerState, plan: Tightening | None, now: ServerState | None) -> str | None:
    if now is None or (now.server.spec, now.server.runs) != (state.server.spec, state.server.runs):
        return "its layout is one that the editor does not follow"
    intended = state.snapshot.platforms if plan else state.server.platforms
    if state.server.runs and (differing := {*now.server.platforms} ^ {*intended}):
        return f"its place on {names(sorted(differing))} would not be as the policy means it"
    if not (plan and isinstance(plan.edit, Edit)):
        return None
    outcomes = now.config.resolve(now.server, plan.state.inventory or NOTHING)
    registering = {(one.original, bool(one.tool)) for one in outcomes if not one.dropped}
    kept = {(one.original, bool(one.tool)) for one in plan.keep}
    if wider := registering - kept:
        return f"{names(sorted(name for name, _ in wider))} would register"
    lost = sorted(name for name, is_tool in kept - registering if is_tool)
    return f"{names(lost)} cannot be written as a literal name" if lost else None


def refused(state: ServerState, edit: Edit | str, reason: str) -> Finding:
    remedy = "make the edit by hand"
    if isinstance(edit, Edit):
        remedy = f"give it keys of its own, by hand: {json.dumps(_without_removals(edit.values), ensure_ascii=False)}"
    return state.finding("unusable-input", f"{code(state.name)} was not tightened: {reason}", remedy)


def _without_removals(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _without_removals(value) if isinstance(value, dict) else value
        for key, value in values.items()
        if value is not None
    }
