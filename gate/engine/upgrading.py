"""Which release each pin can move to, and trying those releases out before anything is saved."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from gate import packages
from gate.basics.phrases import code, count, names
from gate.engine.collect import Servers, collect, from_record
from gate.engine.echoes import without_echoes
from gate.engine.evaluate import evaluate
from gate.engine.pins import Pin, Pinning, pinned
from gate.engine.plan import Plan, may_start
from gate.engine.project import Project
from gate.inventory.channel import Unavailable
from gate.inventory.pool import most_at_once
from gate.model.finding import Finding, Stop
from gate.model.origin import Origin
from gate.rules.state import ServerState

_LONGEST_WAIT = 36_500  # days; more would leave the calendar


class Prospect(NamedTuple):
    """What there is for one package of one server."""

    state: ServerState
    origin: Origin
    version: str | None = None  # to move to
    remark: str = ""  # why it does not go to the newest release


class Trial(NamedTuple):
    pinning: Pinning
    servers: Servers  # of the edited project. Those that moved were listed, and the others have their records
    held: Sequence[Finding]  # about those that stay


def prospects(project: Project, servers: Sequence[ServerState]) -> list[Prospect]:
    """Raises `Stop` if a registry cannot say."""
    wanted = [(state, origin) for state in servers for origin in state.origins if origin.is_package]
    with ThreadPoolExecutor(most_at_once(project.options.jobs)) as threads:
        found = list(threads.map(lambda pair: _prospect(project, *pair), wanted))
    if failures := [one for one in found if isinstance(one, Finding)]:
        raise Stop(*failures)
    return [one for one in found if isinstance(one, Prospect)]


def _prospect(project: Project, state: ServerState, origin: Origin) -> Prospect | Finding:
    if reason := _why_left_alone(project, state, origin):
        return Prospect(state, origin, remark=reason)
    days = project.options.min_age
    before = datetime.now(UTC) - timedelta(min(days, _LONGEST_WAIT)) if days else None
    try:
        old_enough, newest = packages.newer(project.launch(state), origin, before, project.user)
    except Unavailable as failure:
        message = f"{code(state.name)} could not be upgraded: {failure.cause}"
        return state.finding("server-unavailable", message, failure.remedy, log=failure.log)
    if newest is None:
        return Prospect(state, origin)
    too_young = f"{code(newest)} is not known to be {count(days, 'day')} old yet"
    return Prospect(state, origin, old_enough, "" if newest == old_enough else too_young)


def _why_left_alone(project: Project, state: ServerState, origin: Origin) -> str | None:
    if not state.terms.upgrade:
        return "the policy says `upgrade: false`"
    if not origin.is_certain:
        return "a variable says what runs"
    if origin.floats:
        return "it has no pin to move; `mcp-gate pin` writes one"
    if state.listed_origins != state.origins:
        return "its stand-in would be listed in place of a new release"
    if state.terms.recorded and not project.options.server:
        return f"it is `recorded`; {code(f'mcp-gate upgrade --server {state.name}')} starts it"
    return None


def tried(project: Project, pins: Sequence[Pin]) -> Trial:
    pinning = pinned(project, pins)
    held = [_held(pin, reason, f"write {code(pin.text)} by hand") for pin, reason in pinning.refused.items()]
    edited = pinning.rewrite.project
    moving = tuple(state for state in edited.servers if pinning.changes(state) and may_start(state))
    servers = without_echoes(edited, collect(edited, Plan(moving)))
    while obstacles := dict(_obstacles(project, pinning, servers)):
        pinning = pinned(project, [pin for pin in pinning.made if pin not in obstacles])
        held += obstacles.values()
        held += (_held(pin, reason, "give it an entry of its own") for pin, reason in pinning.refused.items())
        servers = _carried_over(pinning, servers)
    return Trial(pinning, servers, held)


def _obstacles(project: Project, pinning: Pinning, servers: Servers) -> Iterator[tuple[Pin, Finding]]:
    """What no approval can lift."""
    edited = pinning.rewrite.project
    findings = evaluate(edited, servers, edited.approved).findings
    combinations = _new_combinations(project, findings)
    for pin in pinning.made:
        own = [one for one in findings if (one.config, one.server) == (pin.state.key, pin.state.name)]
        banned = [one.subject.original for one in own if one.rule == "forbidden-tool" and one.subject]
        others = [one for one in own if one.rule in ("server-unavailable", "forbidden-origin")]
        others += [one for one in combinations if one.config == pin.state.key]
        if banned:
            remedy = "filter that out, as `mcp-gate tighten` does with an allowlist, and upgrade again"
            yield pin, _held(pin, f"it would register what the policy forbids: {names(banned, 20)}", remedy)
        elif others:
            yield pin, _held(pin, others[0].message, others[0].remedy)._replace(log=others[0].log)
        elif not any(pin.is_for(state) and state.is_fresh for state in servers):
            yield pin, _held(pin, "it was listed only together with a pin that stays", "move its pins by hand")


def _new_combinations(project: Project, findings: Sequence[Finding]) -> list[Finding]:
    if found := [one for one in findings if one.rule == "forbidden-combination"]:
        known = {one.message for one in findings_from_records(project)}
        return [one for one in found if one.message not in known]
    return []


def findings_from_records(project: Project) -> list[Finding]:
    """What a check would say with no server started."""
    return evaluate(project, collect(project, Plan()), project.approved).findings


def _held(pin: Pin, reason: str, remedy: str) -> Finding:
    stays = f"{code(pin.state.name)} stays at {code(pin.origin.name)} {pin.origin.version}"
    return pin.state.finding("upgrade-held", f"{stays}; with {code(pin.version)}, {reason}", remedy, place=pin.place)


def _carried_over(pinning: Pinning, listed: Servers) -> Servers:
    """Without starting a server again. One whose launch is no longer the one that was listed has its record."""
    project = pinning.rewrite.project

    def carried(state: ServerState, was: ServerState) -> ServerState:
        if state.launch != was.launch:
            return from_record(project, state, state.record_in(project.approved))
        return replace(state, source=was.source, inventory=was.inventory, packages=was.packages, failure=was.failure)

    return tuple(carried(*pair) for pair in zip(project.servers, listed, strict=True))
