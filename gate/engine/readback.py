"""Taking the steps of `verify`: each config is loaded in the real host, and what that did is judged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gate.basics.phrases import code, one_line
from gate.engine.evaluate import gone
from gate.engine.plan import Plan
from gate.engine.project import Project
from gate.hosts.interface import Config, Installation
from gate.model.finding import Finding, Severity
from gate.model.readback import Readback, Remark, Status
from gate.model.result import Source
from gate.rules import drift
from gate.rules import readback as steps
from gate.rules.bans import Bans
from gate.rules.readback import Candidate
from gate.rules.state import NOTHING, ServerState
from gate.secrets.redactor import Redactor

_NOT_IN_A_REGISTRY = ("changed-tool", "launch-changed", "package-changed", "new-power")
_CAUSE_LENGTH = 300


class Trial(NamedTuple):
    """Of one config."""

    config: Config  # by the rules of the installed release
    real: Readback
    remarks: Sequence[Remark]  # each failure has its finding


def titles(installation: Installation) -> tuple[str, ...]:
    return (*steps.STEPS, *installation.own_steps)


def trials(
    project: Project, installed: Project, plan: Plan, servers: Sequence[ServerState], installation: Installation
) -> Iterator[Trial]:
    """`installed` is the project by the rules of the installed release."""
    for key in project.configs:
        stated = {state.name: state for state in servers if state.key == key}
        predicted = {
            state.name: replace(state, inventory=stated[state.name].inventory if state.name in stated else None)
            for state in installed.servers
            if state.key == key and plan.selects(state.name)
        }
        remarks = [remark for state in stated.values() for remark in steps.capture(state)]
        for name in stated | predicted:
            remarks += steps.by_rules_alone(stated.get(name), predicted.get(name))
        live = [state for state in stated.values() if state.source is Source.LIVE]
        running = (predicted[one.name] for one in live if one.name in predicted and predicted[one.name].server.runs)
        candidates = [_candidate(project, state) for state in running]
        real, judged = _read_back(installed.configs[key], candidates, installation)
        remarks += [*judged, *_unlike_the_lockfile(project, plan, key, live)]
        reported = [_reported(project, predicted | stated, remark, titles(installation)) for remark in remarks]
        yield Trial(installed.configs[key], real, reported)


def _candidate(project: Project, state: ServerState) -> Candidate:
    record = state.record_in(project.lock)
    return Candidate(state, record if record and record.intact else None, Bans(state, project.today))


def _read_back(
    config: Config, candidates: Sequence[Candidate], installation: Installation
) -> tuple[Readback, list[Remark]]:
    if not candidates:
        return Readback(), []
    states = {candidate.state.name: candidate.state for candidate in candidates}
    smoke_calls, arguments = {}, {}
    for candidate in candidates:
        if smoke := candidate.state.terms.smoke:
            call = smoke_calls[candidate.state.name] = steps.smoke_call(candidate, smoke["tool"], candidates)
            if call.name:
                arguments[call.name] = smoke.get("arguments") or {}
    real = installation.read_back(config, {name: state.terms.stand_in for name, state in states.items()}, arguments)

    remarks = list(steps.unexpected(candidates, real))
    for candidate in candidates:
        remarks += steps.compare(candidate, real)
        remarks.append(steps.smoke(candidate.state, smoke_calls.get(candidate.state.name), real))
        remarks += steps.forbidden(candidate, real)
    connected = {name: state for name, state in states.items() if name not in real.unconnected}
    stand_ins = {name: state.terms.stand_in for name, state in connected.items()}
    inventories = {name: state.inventory or NOTHING for name, state in connected.items()}
    return real, [*remarks, *installation.take_own_steps(config, stand_ins, inventories)]


def _unlike_the_lockfile(project: Project, plan: Plan, key: str, live: Sequence[ServerState]) -> Iterator[Remark]:
    """What the host's registry cannot show: a changed definition, launch or power, and a server that is gone."""
    found = list(gone(project, {key: project.lock.get(key, {})}))
    for state in live:
        found += drift.from_record(state, state.record_in(project.lock))
    for finding in project.levels.grade(one for one in found if one.rule in _NOT_IN_A_REGISTRY).findings:
        if plan.selects(finding.server):
            status = Status.FAILED if finding.severity is Severity.ERROR else Status.PASSED
            yield Remark(steps.COMPARE, status, finding.server, finding.message, finding=finding)


def _reported(project: Project, states: Mapping[str, ServerState], remark: Remark, order: Sequence[str]) -> Remark:
    """With a finding if it is a failure, and with its cause told without secrets."""
    if remark.finding or remark.status is not Status.FAILED:
        return remark
    step = f"step {order.index(remark.step) + 1}"
    if remark.server is None:
        return remark._replace(finding=Finding("release-check", f"{step}: {remark.text}", remark.remedy))
    state, text, log = states[remark.server], remark.text, []
    if remark.cause:
        # A host may keep one log for all of its servers.
        secrets = [secret for one in states.values() for secret in project.launch(one).secrets()]
        redactor = Redactor(secrets, keep_words=False)
        cause, *log = (one_line(redactor.text(line), _CAUSE_LENGTH) for line in (remark.cause.text, *remark.cause.log))
        text += f": {code(cause)}"
    message = f"{step}, {code(state.name)}: {text}"
    finding = state.finding("release-check", message, remark.remedy, tool=remark.tool, log=tuple(log))
    return remark._replace(text=text, cause=None, finding=finding)
