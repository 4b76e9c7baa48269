"""Platforms and powers. More of either fails. Less passes, but what was given up is not approved any longer."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from gate.basics.phrases import code, names
from gate.basics.values import canonical
from gate.hosts.powers import Scales, scale_of
from gate.model.finding import Finding
from gate.model.record import Record
from gate.rules.drift.remedies import APPROVE
from gate.rules.state import ServerState

_GIVE_UP = "run `mcp-gate lock`, so that it cannot come back unseen"


def as_used(record: Record, then: Record, used: ServerState) -> Record:
    """`record` without the approvals that it inherited from `then`, and that the server as `used` had no use for."""
    idle = {*then.platforms} - {*used.server.platforms}
    kept, actual = dict(record.powers), used.snapshot.powers
    if not then.outdated:
        for name in _differing(then.powers, actual):
            inherited = canonical(record.powers.get(name)) == canonical(then.powers.get(name))
            if inherited and _is_within(name, actual, then.powers, used.config.scales):
                kept[name] = actual.get(name)
    return record._replace(
        platforms=tuple(platform for platform in record.platforms if platform not in idle),
        powers={name: value for name, value in kept.items() if value is not None},
    )


def unused(state: ServerState, record: Record) -> Iterator[Finding]:
    """What a record approves, and the server has given up."""
    found = [*platforms(state, record, state.snapshot), *powers(state, record, state.snapshot)]
    return (finding for finding in found if finding.rule == "unused-approval")


def platforms(state: ServerState, before: Record, after: Record) -> Iterator[Finding]:
    server = code(state.name)
    if gained := [platform for platform in after.platforms if platform not in before.platforms]:
        places = [reason.place for reason in state.config.platform_reasons(state.server) if reason.place]
        place = next((place for place in places if place.route and place.route[-1] in gained), state.server.place)
        yield state.finding("new-platform", f"{server} now reaches {names(gained, 8)}", APPROVE, place=place)
    if closed := [one for one in before.platforms if one not in (*state.server.platforms, *after.platforms)]:
        yield state.finding("unused-approval", f"{server} no longer reaches {names(closed, 8)}", _GIVE_UP)


def powers(state: ServerState, before: Record | None, after: Record) -> Iterator[Finding]:
    old, new, scales = before.powers if before else {}, after.powers, state.config.scales
    places = {power.name: power.place for power in state.server.powers}
    for name in _differing(old, new):
        what, place = _described(name, old.get(name), new.get(name)), places.get(name, state.server.place)
        if not _is_within(name, new, old, scales):
            yield state.finding("new-power", f"{code(state.name)} has a new power: {what}", APPROVE, place=place)
        elif before and not before.outdated and not _is_within(name, old, new, scales):
            yield state.finding("unused-approval", f"{code(state.name)} has less power: {what}", _GIVE_UP, place=place)


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return sorted(name for name in {*old, *new} if canonical(old.get(name)) != canonical(new.get(name)))


def _is_within(name: str, values: Mapping[str, Any], limits: Mapping[str, Any], scales: Scales) -> bool:
    return scale_of(name, scales).at_most(values.get(name), limits.get(name))


def _described(name: str, old: Any, new: Any) -> str:
    if new is None:
        return f"{code(name)} is no longer set" + ("" if _is_digest(old) else f", and was {_shown(old)}")
    if _is_digest(new):
        return f"{code(name)} is set" if old is None else f"{code(name)} changed"
    if old is None or _is_digest(old):
        return f"{code(name)} is set to {_shown(new)}"
    return f"{code(name)} goes from {_shown(old)} to {_shown(new)}"


def _is_digest(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("sha256:")


def _shown(value: Any) -> str:
    return code(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
