"""`mcp-gate explain`: why a tool registers or not, or what a rule is for."""

from collections.abc import Iterator, Sequence
from typing import Any

from gate.basics.phrases import closest, code, names
from gate.engine.collect import collect
from gate.engine.conclude import conclude, gaps, selected
from gate.engine.load import load
from gate.engine.plan import plan
from gate.engine.project import Project
from gate.lockfile.history import Approval, approving_commit
from gate.model.catalog import rules
from gate.model.document import Place
from gate.model.finding import Finding, Severity
from gate.model.options import Options
from gate.model.record import Record
from gate.model.result import Result, Section, Source
from gate.model.server import Outcome, Reason, Step, matcher
from gate.rules import definitions
from gate.rules.bans import Bans
from gate.rules.state import ServerState
from gate.system import files

_SHOWN_AS = {Step.PAGE: Step.CAPABILITY, Step.COLLISION: Step.NAMING}


def run(options: Options) -> Result:
    if options.name == "rules":
        rows = [[code(rule.id), rule.default, rule.title] for rule in rules().values()]
        table = Section("Rules", (), ["Rule", "Default", "Meaning"], rows)
        return Result("explain", sections=[table], data={"rules": list(rules())})
    if rule := rules().get(options.name):
        return Result("explain", sections=[Section("", verbatim=rule.page())], data={"rule": rule._asdict()})
    project = load(options)
    planned = plan(project, refresh=True)
    servers = selected(planned, collect(project, planned))
    explained = [
        _explained(project, state, outcome)
        for state in servers
        for outcome in _outcomes(project, state)
        if options.name in (outcome.name, outcome.original)
    ]
    return conclude(
        project,
        servers,
        [*gaps(project, servers), *([] if explained else [_unknown(options.name, servers)])],
        sections=[section for section, _ in explained],
        data={"traces": [trace for _, trace in explained]},
    )


def _unknown(name: str, servers: Sequence[ServerState]) -> Finding:
    known = [one for state in servers for outcome in state.outcomes[:2000] for one in (outcome.name, outcome.original)]
    message = f"{code(name)} is no rule, and no server advertises it"
    if off := [state.name for state in servers if not state.server.runs]:
        message += f" (not started: {names(off)})"
    meant = closest(name, [*known, *rules()], 0.6)
    remedy = (
        f"did you mean {code(meant)}?" if meant else "`mcp-gate tools` lists tools, and `mcp-gate explain rules` rules"
    )
    return Finding("unusable-input", message, remedy, severity=Severity.ERROR)


def _outcomes(project: Project, state: ServerState) -> list[Outcome]:
    """A server that is turned off is not asked, but its record may still know the tool."""
    record = state.record_in(project.lock)
    if state.server.off and record:
        return [one._replace(dropped=state.server.off) for one in state.config.resolve(state.server, record.inventory)]
    return state.outcomes


def _explained(project: Project, state: ServerState, outcome: Outcome) -> tuple[Section, dict[str, Any]]:
    standing, approval = _standing(project, state, outcome)
    steps = [*_way_to_the_agent(state, outcome), *_judgement(project, state, outcome), Reason(Step.LOCKFILE, standing)]
    verdict = "does not register" if outcome.dropped else f"registers as {code(outcome.name)}"
    title = f"{code(outcome.original)} of {code(state.name)} in {code(state.key)} {verdict}"
    trace = {
        "name": outcome.name,
        "tool": outcome.original if outcome.tool else None,
        "server": state.name,
        "config": state.key,
        "registers": not outcome.dropped,
        "steps": [{"step": step, "text": text, **_position(place)} for step, text, place in steps],
        "approved_in": approval._asdict() if approval else None,
    }
    return Section(title, list(map(_line, steps))), trace


def _way_to_the_agent(state: ServerState, outcome: Outcome) -> Iterator[Reason]:
    dropped = outcome.dropped
    origin = "advertises it" if outcome.tool else "gets this wrapper from the host"
    source = "listed live" if state.source is Source.LIVE else "from its record"
    name = (
        f"its name is {code(outcome.name)}" if state.config.names_known else "the host's name for it is not established"
    )
    for step in (
        Reason(Step.SERVER, f"{code(state.name)} {origin} ({state.config.title}, {source})", state.server.place),
        _filter(state, outcome),
        Reason(Step.CAPABILITY, "the server offers tools" if outcome.tool else "the server offers what it wraps"),
        Reason(Step.NAMING, name),
    ):
        if dropped and _SHOWN_AS.get(dropped.step, dropped.step) == step.step:
            yield dropped._replace(text=f"dropped: {dropped.text}")
            return
        yield step
    yield from state.config.platform_reasons(state.server)


def _filter(state: ServerState, outcome: Outcome) -> Reason:
    server = state.server
    if not outcome.tool:
        return Reason(Step.FILTER, "its switch is on; include and exclude lists never touch a wrapper")
    for entry in server.include or ():
        if matcher([entry]).matching(outcome.original):
            wins = ", and `include` wins over `exclude`" if server.exclude and state.config.include_wins else ""
            return Reason(Step.FILTER, f"{code(entry.written)} includes it{wins}", entry.place)
    place = server.exclude[0].place if server.exclude else None
    return Reason(Step.FILTER, "there is no allowlist, and nothing excludes it", place)


def _judgement(project: Project, state: ServerState, outcome: Outcome) -> Iterator[Reason]:
    risk, reason = state.assess(outcome.original, outcome.tool)
    correction = state.terms.corrections.get(outcome.original)
    yield Reason(Step.CLASS, f"{code(risk)}: {reason}", correction.place if correction else None)
    bans = Bans(state, project.today)
    if hit := bans.covering(outcome):
        yield Reason(Step.POLICY, f"forbidden: it {hit.why}", hit.place)
    elif exemption := next(bans.exemptions_for(outcome), None):
        yield Reason(Step.POLICY, f"allowed by an exception: {code(exemption.reason)}", exemption.place)
    else:
        yield Reason(Step.POLICY, "not forbidden")


def _standing(project: Project, state: ServerState, outcome: Outcome) -> tuple[str, Approval | None]:
    record = state.record_in(project.lock)
    if record is None or outcome.name not in record.approved:
        return "not approved", None
    approved = record.approved_definitions().get(outcome.original) if outcome.tool else None

    def approves_the_same(other: Record) -> bool:
        definition = other.approved_definitions().get(outcome.original)
        return outcome.name in other.approved and not (
            approved and definition and definitions.differ(definition, approved)
        )

    text = "approved"
    if approval := approving_commit(project.lock_path, state.key, state.name, approves_the_same):
        text += f" in {code(approval.commit[:12])} by {code(approval.author)} on {approval.date}"
        text += ", or before this shallow clone begins" if approval.may_be_older else ""
    if approved and outcome.tool and (changes := definitions.changes(approved, outcome.tool)):
        text += f", but since changed in {names(change.field for change in changes)}"
    return text, approval


def _position(place: Place | None) -> dict[str, str | int]:
    if place is None:
        return {}
    return {"file": files.shown(place.document.path), "line": place.document.position(place.locate()[0])[0]}


def _line(reason: Reason) -> str:
    where = f" ({code(':'.join(map(str, _position(reason.place).values())))})" if reason.place else ""
    return f"{reason.step.capitalize()}: {reason.text}{where}"
