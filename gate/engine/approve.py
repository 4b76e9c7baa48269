"""The records that `lock` writes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gate.basics.patterns import Patterns
from gate.engine.evaluate import bans_by_server, gone
from gate.engine.plan import Plan
from gate.engine.project import Project
from gate.model.item import Inventory, Item
from gate.model.record import Lock, Record
from gate.model.server import Step
from gate.rules import bans, definitions
from gate.rules.collisions import listed_twice
from gate.rules.drift import varying
from gate.rules.drift.texts import OFFERS
from gate.rules.packages import forbidden_origins
from gate.rules.state import ServerState


def approved_lock(
    project: Project, plan: Plan, servers: Sequence[ServerState], narrowed: Mapping[str, Patterns]
) -> Lock:
    """The lockfile with all that is selected approved. `narrowed` has the patterns of `--approve`, by server."""
    lock = {
        key: {name: record for name, record in project.lock.get(key, {}).items() if not record.unlisted}
        for key in (*project.lock, *project.configs)
    }
    for finding in list(gone(project, lock)):
        if plan.selects(finding.server):
            del lock[str(finding.config)][str(finding.server)]
    for state, own_bans in bans_by_server(project, servers).items():
        if plan.selects(state.name) and _can_be_approved(project, state):
            lock[state.key][state.name] = _record(project, state, own_bans, narrowed.get(state.name))
    return {key: records for key, records in lock.items() if records or key in project.configs}


def _can_be_approved(project: Project, state: ServerState) -> bool:
    is_known = state.is_fresh or state.is_shown_by(state.record_in(project.approved))
    return state.inventory is not None and is_known and not any(forbidden_origins(state))


def _record(project: Project, state: ServerState, own_bans: bans.Bans, only: Patterns | None) -> Record:
    forbidden = {one.subject.name for one in bans.forbidden(state, own_bans) if one.subject}
    before = state.record_in(project.approved)
    if before and not before.intact:  # an edit by hand approved nothing
        before = None
    record = _approving_all(project, state, before, forbidden)
    if only is not None:
        record = _narrowed(state, record, before, only, forbidden)
    return _with_history(project, state, record, before)


def _approving_all(project: Project, state: ServerState, before: Record | None, forbidden: set[str]) -> Record:
    now, ambiguous = state.snapshot, listed_twice(state)
    inventory = _steady(project, state, before.inventory, ambiguous) if before else now.inventory
    # Page numbers shift whenever a tool is added, so they are kept only where the host does not read all pages.
    if not any(outcome.dropped and outcome.dropped.step == Step.PAGE for outcome in state.outcomes):
        inventory = inventory._replace(
            tools=tuple(one if one.page == 1 else one._replace(page=1) for one in inventory.tools)
        )
    return now._replace(
        approved={name: tool for name, tool in now.approved.items() if name not in forbidden and tool not in ambiguous},
        inventory=inventory,
        unseen=tuple(sorted(state.unseen)),
    )


def _steady(project: Project, state: ServerState, recorded: Inventory, ambiguous: set[str]) -> Inventory:
    """A difference that would not fail a check does not rewrite the lockfile either."""
    inventory = state.snapshot.inventory
    waived = set(_wholly_waived(project, state, recorded))
    tools = {tool.name: tool for tool in recorded.tools if tool.name not in ambiguous}
    texts = recorded.texts_by_key()

    def kept(item: Item, before: Item | None) -> Item:
        if before is None or (definitions.differ(before, item) and varying.rule_and_name(item) not in waived):
            return item
        return before if before.page == item.page else before._replace(page=item.page)

    return inventory._replace(
        tools=tuple(kept(tool, tools.get(tool.name)) for tool in inventory.tools),
        texts=tuple(kept(item, texts.get(key)) for key, item in inventory.texts_by_key().items()),
    )


def _wholly_waived(project: Project, state: ServerState, recorded: Inventory) -> Iterator[tuple[str, str | None]]:
    if any(waiver.rule.startswith("changed-") for waiver in project.policy.own.waivers):
        for finding in varying.differences(state, recorded, lambda one: one):
            graded = project.levels.grade([finding])
            if graded.used and not graded.findings:
                yield finding.rule, finding.tool


def _narrowed(state: ServerState, whole: Record, before: Record | None, only: Patterns, forbidden: set[str]) -> Record:
    """The tools that `only` does not match keep the standing that they had. So does all else, unless it is `*`."""
    wrappers = {outcome.name: outcome.original for outcome in state.outcomes if not outcome.tool}

    def is_chosen(name: str, original: str | None) -> bool:
        return bool(only.matching(name) or only.matching(original or wrappers.get(name, name)))

    chosen = {name: original for name, original in whole.approved.items() if is_chosen(name, original)}
    if before is None:
        return whole._replace(approved=chosen)
    ambiguous = listed_twice(state)
    held = {
        name: original
        for name, original in before.approved.items()
        if not is_chosen(name, original) and name not in forbidden and original not in ambiguous
    }
    old, current = before.approved_definitions(), {tool.name: tool for tool in whole.inventory.tools}
    superseded = tuple(
        old[name]
        for name in sorted(old.keys() & {*held.values()})
        if name not in current or definitions.differ(old[name], current[name])
    )
    record = whole._replace(approved=held | chosen, superseded=superseded)
    return record if only.matching("*") else _with_the_rest_pending(record, before)


def _with_the_rest_pending(record: Record, before: Record) -> Record:
    """Platforms, powers and text as they were approved. Of those, format 1 had only the platforms."""
    record = record._replace(platforms=tuple(one for one in record.platforms if one in before.platforms))
    if before.outdated:
        return record
    old, new = before.inventory, record.inventory
    # A wrapper exists only while its server offers what it wraps, so approving one approves the offers.
    gains_a_wrapper = any(tool is None and name not in before.approved for name, tool in record.approved.items())
    inventory = new._replace(
        capabilities=new.capabilities if gains_a_wrapper else _without_new_offers(old, new),
        texts=old.texts,
        seen=old.seen,
        coincidences={**old.coincidences, **new.coincidences},
    )
    return record._replace(powers=before.powers, inventory=inventory)


def _without_new_offers(old: Inventory, new: Inventory) -> dict[str, Any]:
    others = {key: value for key, value in new.capabilities.items() if key not in OFFERS}
    return others | {key: value for key, value in old.capabilities.items() if key in OFFERS}


def _with_history(project: Project, state: ServerState, record: Record, before: Record | None) -> Record:
    written = state.record_in(project.lock)
    renewed = written.renewed if written else 0
    had_lapsed = written is not None and before != written
    if before and had_lapsed and (record.platforms, record.powers) != (before.platforms, before.powers):
        renewed += 1
    listed = project.today if state.is_fresh else before and before.listed
    return record._replace(
        listed=listed if state.terms.recorded else None,
        renewed=renewed,
        unlisted=bool(project.base and state.config.document.path in project.base.unlisted),
    )
