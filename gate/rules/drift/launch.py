"""A server that is new or is started differently, and a record that no longer fits its server."""

import re
from collections.abc import Iterator, Mapping

from gate.basics.phrases import code, names, shorten
from gate.model.finding import Change, ChangeKind, Finding
from gate.model.launch import Spec
from gate.model.origin import Origin, OriginKind
from gate.model.record import Record
from gate.model.result import Source
from gate.rules.drift.remedies import APPROVE, LIST_AGAIN
from gate.rules.packages import forbidden_origins
from gate.rules.state import ServerState
from gate.secrets.credentials import shown_words


def against_record(state: ServerState, record: Record | None, earlier: ServerState | None) -> Iterator[Finding]:
    """For a server that was not listed, no waiver can make up for a record that does not fit it."""
    not_listed = not state.is_fresh and state.source is not Source.FAILED
    if record is None:
        finding = _new(state)
        because = ", and has no record to be judged from"
    elif not state.is_started_as(record):
        finding = _changed(state, record, state.launch_like(record), earlier)
        because = "; so its record is stale"
    else:
        return
    if not_listed:
        remedy = "once its origin is allowed, run `mcp-gate lock`" if any(forbidden_origins(state)) else LIST_AGAIN
        finding = finding._replace(message=finding.message + because, remedy=remedy, binding=True)
    yield finding


def between_records(
    state: ServerState, before: Record | None, after: Record, earlier: ServerState | None
) -> Iterator[Finding]:
    if before is None:
        yield _new(state)
        return
    launch = after.launch if before.outdated == after.outdated else state.launch_like(before)
    if launch != before.launch:
        yield _changed(state, before, launch, earlier)


def stale_filters(state: ServerState, record: Record) -> Iterator[Finding]:
    for setting in sorted(state.unseen.keys() - {*record.unseen}):
        kind, _, name = setting.partition(".")
        what = f"{code(name)} is new on the include list" if kind == "include" else f"{code(name)} is now on"
        message = f"{what}, and the record of {code(state.name)} cannot show what that lets in"
        yield state.finding("stale-record", message, LIST_AGAIN, place=state.unseen[setting], binding=True)


def _new(state: ServerState) -> Finding:
    source = f", from {names(state.origins)}" if state.origins else ""
    return state.finding("launch-changed", f"{code(state.name)} is a new server{source}", APPROVE)


def _changed(state: ServerState, before: Record, launch: Mapping[str, str], earlier: ServerState | None) -> Finding:
    old = before.launch
    fields = sorted(field for field in {*old, *launch} if old.get(field) != launch.get(field))
    origins_before = before.origins if not before.outdated else tuple(map(str, earlier.origins if earlier else ()))
    moves = list(_moves(origins_before, state.origins)) if origins_before else []
    words, words_before = _command_line(state.server.spec), _command_line(earlier.server.spec) if earlier else ""
    # A new version or host says more than "`args` changed", and the command line shows whatever else is in it.
    told = {"command", "args", "url"} if moves else set()
    parts = [*moves, *_by_kind([field for field in fields if field not in told], old, launch)]
    changes = []
    if words and {"command", "args"} & {*fields}:
        if words_before and words_before != words:
            changes.append(Change("command line", ChangeKind.OTHER, words_before, words))
        else:
            parts.append(f"it now runs {code(shorten(words, 200))}")
    message = f"{code(state.name)} is started differently: {'; '.join(parts)}"
    place = state.server.place.at(*fields[0].split(".", 1))
    return state.finding("launch-changed", message, APPROVE, place=place, changes=tuple(changes))


def _by_kind(fields: list[str], old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    groups = {
        "changed": [field for field in fields if field in old and field in new],
        "added": [field for field in fields if field not in old],
        "removed": [field for field in fields if field not in new],
    }
    return (f"{names(group)} {verb}" for verb, group in groups.items() if group)


def _moves(before: tuple[str, ...], after: tuple[Origin, ...]) -> Iterator[str]:
    left = [text for text in before if text not in map(str, after)]
    arrived = [origin for origin in after if str(origin) not in before]
    for origin in arrived:
        same = next((text for text in left if re.fullmatch(re.escape(origin.label) + "(?:[@:].*)?", text)), None)
        if origin.kind is OriginKind.URL:
            yield f"now at {code(origin.name)}"
        elif same is not None:
            left.remove(same)
            yield f"{code(origin.name)} {_version(same[len(origin.label) + 1 :])} → {_version(origin.version)}"
        else:
            yield f"now from {code(origin)}"
    if left := [text for text in left if not (arrived and text.startswith(OriginKind.URL))]:
        yield f"no longer from {names(left)}"


def _version(text: str) -> str:
    return text if re.fullmatch(r"[\w.+-]{1,40}", text, re.ASCII) else code(text) if text else "any version"


def _command_line(spec: Spec) -> str:
    return "" if spec.url else " ".join(shown_words([spec.command, *spec.args]))
