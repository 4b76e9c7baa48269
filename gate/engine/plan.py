"""The second stage: which servers to start. The others are judged from a saved answer, or from their record."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from gate.basics.phrases import closest, code, names
from gate.basics.values import EMPTY
from gate.engine import change
from gate.engine.project import Project
from gate.inventory.conversation import Listing
from gate.model.finding import cannot
from gate.rules.packages import forbidden_origins
from gate.rules.state import ServerState


class Plan(NamedTuple):
    start: tuple[ServerState, ...] = ()
    only: Collection[str] = ()  # the servers that were asked for by name, if any were
    saved: Mapping[str, Listing] = EMPTY  # by server
    resources: bool = False  # count each server's concrete resources too
    may_sign_in: bool = False
    patience: float | None = None  # the most seconds to wait for a `recorded` URL

    def selects(self, server: str | None) -> bool:
        """None is for a finding that is about no one server."""
        return not self.only or server is None or server in self.only


def plan(project: Project, refresh: bool, only: Collection[str] = (), saved: Mapping[str, Listing] = EMPTY) -> Plan:
    """With `refresh`, a `recorded` server is started too, if it is named or its record is missing or stale."""
    options = project.options
    only = {*options.server, *only}
    _require_servers(project, {*only, *saved})
    if options.changed and project.base is None:
        raise cannot("`--changed` has no base to compare with", "add `--base REF`")

    def is_needed(state: ServerState) -> bool:
        if state.terms.recorded:
            return refresh and (bool(only) or not _record_fits(project, state))
        return not (options.changed and _cannot_be_affected(project, state))

    start = [
        state
        for state in project.servers
        if not options.offline and may_start(state) and (not only or state.name in only) and state.name not in saved
    ]
    return Plan(tuple(filter(is_needed, start)), {*only, *saved} if only else (), saved)


def may_start(state: ServerState) -> bool:
    return state.server.runs and not state.server.opaque and not any(forbidden_origins(state))


def _record_fits(project: Project, state: ServerState) -> bool:
    record = state.record_in(project.approved)
    return record is not None and replace(state, inventory=record.inventory).is_shown_by(record)


def _cannot_be_affected(project: Project, state: ServerState) -> bool:
    return (
        not change.runs_repository_code(project, state)
        and change.is_untouched(project, state)
        and _record_fits(project, state)
    )


def _require_servers(project: Project, wanted: Collection[str]) -> None:
    known = {state.name for state in project.servers}
    for name in sorted({*wanted} - known):
        if not project.problems and not any(name in records for records in project.lock.values()):
            meant = closest(name, known)
            remedy = (
                f"did you mean {code(meant)}?" if meant else f"the servers are {names(sorted(known), 20) or 'none'}"
            )
            raise cannot(f"no config has a server {code(name)}", remedy)
