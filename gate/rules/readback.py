"""The steps of `verify` that every host has. Each verdict rests on what the real host or server did."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gate.basics.phrases import code, count, names
from gate.model.item import Kind
from gate.model.readback import Cause, Readback, Remark, Status
from gate.model.record import Record
from gate.model.result import Source
from gate.model.server import Outcome
from gate.rules import definitions
from gate.rules.bans import Bans
from gate.rules.state import NOTHING, ServerState
from gate.rules.tool_names import ToolNames

CAPTURE = "capture what the servers advertise"
COMPARE = "read back names, toolsets and platforms"
SMOKE = "call each smoke tool"
FORBIDDEN = "confirm that forbidden tools are absent"
STEPS = (CAPTURE, COMPARE, SMOKE, FORBIDDEN)

FOR_THE_RELEASE = "filter or lock for the release that really runs"
_REPORT_IT = "upgrade mcp-gate, or report this"


class Candidate(NamedTuple):
    """A server that was listed, and that the installed release starts."""

    state: ServerState  # by the rules of that release
    record: Record | None  # if it has one that is intact
    bans: Bans


class SmokeCall(NamedTuple):
    name: str | None  # registered
    refusal: str = ""  # why there is none


def capture(state: ServerState) -> Iterator[Remark]:
    if state.source is Source.LIVE:
        inventory = state.inventory or NOTHING
        numbers = {"tool": len(inventory.tools), "resource": state.resources or 0}
        numbers |= {kind: sum(item.kind is kind for item in inventory.texts) for kind in (Kind.TEMPLATE, Kind.PROMPT)}
        found = ", ".join(count(number, noun) for noun, number in numbers.items() if number)
        yield Remark(CAPTURE, Status.PASSED, state.name, found or "nothing")
    elif state.failure:
        yield Remark(CAPTURE, Status.FAILED, state.name, "it could not be listed", finding=state.failure)
    elif state.server.opaque:
        yield Remark(CAPTURE, Status.SKIPPED, state.name, state.server.opaque)
    elif state.terms.recorded and state.server.runs:
        yield Remark(CAPTURE, Status.SKIPPED, state.name, "it is `recorded`; `--server` starts it anyway")


def by_rules_alone(stated: ServerState | None, installed: ServerState | None) -> Iterator[Remark]:
    """For what cannot be read back: a server that only one of the two releases starts, or that was not started."""
    runs_as_stated, runs_as_installed = (bool(one and one.server.runs) for one in (stated, installed))
    if installed and runs_as_installed and not runs_as_stated:
        yield _failed(COMPARE, installed, "the installed release would start it, unlike the stated one")
    elif stated and runs_as_stated and not runs_as_installed:
        yield _failed(COMPARE, stated, "the installed release would not start it, unlike the stated one")
    elif stated and installed and stated.source is Source.RECORD:
        approved = {*stated.snapshot.approved.values()}
        for outcome in installed.registered:
            if outcome.tool and outcome.original not in approved:
                text = f"by its record, the installed release would also register {code(outcome.original)}"
                yield _failed(COMPARE, stated, text, tool=outcome.original)


def compare(candidate: Candidate, real: Readback) -> list[Remark]:
    state, record, _ = candidate
    if cause := real.unconnected.get(state.name):
        remedy = "if the server is only slow, raise its time-out in the config"
        return [_failed(COMPARE, state, "the host did not connect to it", remedy)._replace(cause=cause)]
    on = real.platforms_of(state.server.toolset)
    differences = [
        *_unlike(candidate, real, record, "the lockfile", FOR_THE_RELEASE),
        *_unlike(candidate, real, _prediction(state), "the gate's prediction", _REPORT_IT),
    ]
    # An approval may be wider than its use; a prediction may not.
    if real.tools_of(state.server.toolset) and (fewer := _without(state.server.platforms, on)):
        text = f"it is not on {names(fewer, 30)}, unlike in the gate's prediction"
        differences.append(_failed(COMPARE, state, text, _REPORT_IT))
    if outside := [platform for platform in on if not state.terms.allows_platform(platform)]:
        text = f"it is on {names(outside, 30)}, outside its `platforms` in the policy"
        differences.append(_failed(COMPARE, state, text, "`mcp-gate tighten` closes them"))
    unused = _without(record.platforms, on) if record and on else []
    text = f"as predicted; the lockfile also approves {names(unused, 30)}" if unused else "as approved and as predicted"
    return differences or [Remark(COMPARE, Status.PASSED, state.name, text)]


def _prediction(state: ServerState) -> Record:
    return state.snapshot._replace(platforms=state.server.platforms)


def _unlike(candidate: Candidate, real: Readback, expected: Record | None, whose: str, remedy: str) -> Iterator[Remark]:
    state = candidate.state
    tools, platforms = (expected.approved, expected.platforms) if expected else ({}, ())
    originals = {**tools, **{one.name: one.original for one in state.outcomes if one.tool}}
    for name in sorted({*real.tools_of(state.server.toolset)} ^ {*tools}):
        problem = f"is in {whose}, and does not register" if name in tools else f"registers, and is not in {whose}"
        yield _failed(COMPARE, state, f"{code(name)} {problem}", remedy, originals.get(name))
    if more := _without(real.platforms_of(state.server.toolset), platforms):
        yield _failed(COMPARE, state, f"it is on {names(more, 30)}, unlike in {whose}", remedy)


def unexpected(candidates: Sequence[Candidate], real: Readback) -> Iterator[Remark]:
    expected = {candidate.state.server.toolset for candidate in candidates}
    for toolset in sorted({*real.toolsets.values()} - expected):
        text = f"the host made the toolset {code(toolset)}, which the gate did not expect"
        yield Remark(COMPARE, Status.FAILED, None, text, _REPORT_IT)


def smoke_call(candidate: Candidate, wanted: str, everyone: Sequence[Candidate]) -> SmokeCall:
    state, record, bans = candidate
    outcome = next((one for one in state.outcomes if one.tool and wanted in (one.original, one.name)), None)
    if not (outcome and outcome.tool and record and outcome.original in record.approved.values()):
        return SmokeCall(None, "it is not an approved tool")
    if definitions.changes(record.approved_definitions()[outcome.original], outcome.tool):
        return SmokeCall(None, "it has changed since it was approved")
    if (risk := state.assess(outcome.original, outcome.tool).risk) != "read":
        return SmokeCall(None, f"its class is {code(risk)}, not `read`")
    if bans.covering(outcome):
        return SmokeCall(None, "it is forbidden")
    if sum(one.name == outcome.name for other in everyone for one in other.state.outcomes) > 1:
        return SmokeCall(None, "another tool has the same registered name")
    return SmokeCall(outcome.name)


def smoke(state: ServerState, call: SmokeCall | None, real: Readback) -> Remark:
    if call is None or state.terms.smoke is None:
        return Remark(SMOKE, Status.SKIPPED, state.name, "the policy has no `smoke` for it")
    tool = state.terms.smoke["tool"]
    if call.name is None:
        text = f"{code(tool)} was not called: {call.refusal}"
        return _failed(SMOKE, state, text, "choose an approved tool of class `read`", tool)
    if call.name not in real.calls:
        text = f"{code(tool)} was not called: the host did not register it"
        return _failed(SMOKE, state, text, "check the filter", tool)
    if (error := real.calls[call.name]) is not None:
        failure = _failed(SMOKE, state, f"{code(tool)} failed", "check its arguments and credentials", tool)
        return failure._replace(cause=Cause(error))
    return Remark(SMOKE, Status.PASSED, state.name, f"{code(call.name)} succeeded")


def forbidden(candidate: Candidate, real: Readback) -> Iterator[Remark]:
    state, _, bans = candidate
    if not bans or state.name in real.unconnected:
        why = "the host did not connect to it" if bans else "the policy forbids nothing"
        yield Remark(FORBIDDEN, Status.SKIPPED, state.name, why)
        return
    banned = [outcome for outcome in _offered(state, real) if bans.covering(outcome)]
    for outcome in banned:
        if outcome.name in real.toolsets:
            text = f"{code(outcome.original)} is forbidden, and registers"
            yield _failed(FORBIDDEN, state, text, "filter it out by its name", outcome.original)
    if absent := [outcome.original for outcome in banned if outcome.name not in real.toolsets]:
        yield Remark(FORBIDDEN, Status.PASSED, state.name, f"advertised, and not registered: {names(absent, 1000)}")
    patterns = tuple(dict.fromkeys(pattern for ban in bans.all for pattern in ban.forbid.tools))
    matched = {patterns[index] for outcome in banned for index in ToolNames(state.name).matching(patterns, outcome)}
    if (idle := _without(patterns, matched)) or not banned:
        text = f"{names(idle, 20) or 'what is forbidden'} is not advertised, so its absence proves nothing"
        yield Remark(FORBIDDEN, Status.SKIPPED, state.name, text)


def _offered(state: ServerState, real: Readback) -> list[Outcome]:
    """Each advertised tool, each wrapper that is on, and whatever else registered."""
    known = [one for one in state.outcomes if one.tool or not one.dropped or one.name in real.toolsets]
    strangers = _without(real.tools_of(state.server.toolset), {outcome.name for outcome in known})
    return [*known, *(Outcome(name, name, None) for name in strangers)]


def _without(items: Sequence[str], others: Collection[str]) -> list[str]:
    return [item for item in items if item not in others]


def _failed(step: str, state: ServerState, text: str, remedy: str = FOR_THE_RELEASE, tool: str | None = None) -> Remark:
    return Remark(step, Status.FAILED, state.name, text, remedy, tool)
