"""Records that are old, or in an old format."""

from collections.abc import Iterator
from datetime import date

from gate.basics.phrases import code, names
from gate.model.document import Place
from gate.model.finding import Finding, Severity
from gate.model.record import Lock, Record, record_in
from gate.model.result import Source
from gate.rules.state import ServerState

_FRESH_DAYS = 90


def old_record(state: ServerState, record: Record | None, today: date) -> Iterator[Finding]:
    if not (record and state.terms.recorded and state.source is Source.RECORD) or record.outdated:
        return
    if record.listed is None:
        message = f"the record of {code(state.name)} does not say when it was listed"
    elif (age := (today - record.listed).days) > _FRESH_DAYS:
        message = f"{code(state.name)} was last listed on {record.listed}, {age:,} days ago"
    else:
        return
    remedy = f"run {code(f'mcp-gate lock --server {state.name}')} on a machine that can reach it"
    yield state.finding("old-record", message, remedy)


def outdated(lock: Lock, base: Lock, place: Place) -> Iterator[Finding]:
    """`base` is empty unless the base commit has format 2."""
    old = [(key, name) for key, records in lock.items() for name, record in records.items() if record.outdated]
    if not old:
        return
    servers = names(dict.fromkeys(name for _, name in old))
    if base and not all((record := record_in(base, *one)) and record.outdated for one in old):
        message = f"the lockfile goes back to format 1 for {servers}, which covers less than the base's"
        yield Finding("outdated-lockfile", message, "run `mcp-gate lock`", place, severity=Severity.ERROR, binding=True)
    else:
        message = f"the lockfile is in format 1 for {servers}, and does not cover instructions, powers or packages"
        yield Finding("outdated-lockfile", message, "`mcp-gate lock` migrates it", place)
