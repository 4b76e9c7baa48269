"""How a server differs from its record in the lockfile. Each module compares one part of two records."""

from collections.abc import Iterator

from gate.basics.phrases import code, count
from gate.model.finding import Finding, Fix
from gate.model.record import Record
from gate.model.result import Source
from gate.rules import packages
from gate.rules.drift import grants, launch, texts, tools
from gate.rules.drift.remedies import APPROVE
from gate.rules.state import ServerState


def from_record(state: ServerState, record: Record | None, earlier: ServerState | None = None) -> Iterator[Finding]:
    """`earlier` is the server as the base commit has it."""
    if record and not record.intact:
        message = f"the lockfile's entry for {code(state.name)} does not match its digest"
        yield state.finding("lockfile-inconsistent", message, "undo the edit, or run `mcp-gate lock` to write it anew")
    yield from launch.against_record(state, record, earlier)
    now = state.snapshot
    if record:
        yield from grants.platforms(state, record, now)
    if record and state.source is Source.RECORD:
        yield from launch.stale_filters(state, record)
    if state.inventory:
        yield from tools.compare(state, record, now)
    if not (record and record.outdated):  # `outdated-lockfile` says what such a record does not cover
        yield from _beyond_tools(state, record, now)


def between_records(
    state: ServerState, before: Record | None, after: Record, earlier: ServerState | None = None
) -> Iterator[Finding]:
    """What one record approves that an earlier one did not."""
    yield from launch.between_records(state, before, after, earlier)
    if before:
        yield from grants.platforms(state, before, after)
    yield from tools.compare(state, before, after)
    if not after.outdated:
        yield from _beyond_tools(state, before, after)


def _beyond_tools(state: ServerState, before: Record | None, after: Record) -> Iterator[Finding]:
    yield from grants.powers(state, before, after)
    yield from packages.compare(state, before, after)
    yield from texts.compare(state, before, after)


def gone(key: str, name: str, record: Record) -> Finding:
    tools_approved = count(len(record.approved), "tool")
    message = f"{code(name)} is in the lockfile with {tools_approved}, and no longer runs in {code(key)}"
    return Finding("launch-changed", message, APPROVE, server=name, config=key, fix=Fix.LOCK)
