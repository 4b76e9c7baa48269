"""`mcp-gate explain`: why a tool registers or not, or what a rule is for."""

from collections.abc import Iterator

from gate.basics.phrases import closest, code, names
from gate.commands.looking import look, shown
from gate.commands.survey import Survey
from gate.documents.excerpt import excerpt
from gate.judge import definitions, drift, forbid
from gate.judge.view import View
from gate.model.document import Place
from gate.model.finding import cannot
from gate.model.options import Options
from gate.model.result import Result, Section
from gate.model.server import Outcome, Reason, matcher
from gate.rules.catalog import rules
from gate.system import files


def run(options: Options) -> Result:
    if options.name == "rules":
        rows = [[code(rule.id), rule.default, rule.title] for rule in rules().values()]
        return Result(
            "explain",
            sections=[Section("Rules", (), ["Rule", "Default", "Meaning"], rows)],
            data={"rules": list(rules())},
        )
    if rule := rules().get(options.name):
        return Result("explain", sections=[Section("", verbatim=rule.page())], data={"rule": rule._asdict()})
    survey = look(options)
    found = [
        (view, one)
        for view in survey.views
        for one in _outcomes(survey, view)
        if options.name in (one.name, one.original)
    ]
    if not found:
        known = [name for view in survey.views for one in view.outcomes[:2000] for name in (one.name, one.original)]
        meant = closest(options.name, [*known, *rules()], 0.6)
        off = [view.server.name for view in survey.views if not view.server.runs]
        remedy = (
            f"did you mean {code(meant)}?"
            if meant
            else "`mcp-gate tools` lists tools, and `mcp-gate explain rules` rules"
        )
        message = (
            f"{code(options.name)} is no rule, and no server advertises it"
            + f" (not started: {names(off)})" * bool(off)
        )
        survey.findings += cannot(message, remedy).findings
    sections, traces = [], []
    for view, outcome in found:
        steps = list(_trace(survey, view, outcome))
        verdict = "does not register" if outcome.dropped else f"registers as {code(outcome.name)}"
        title = f"{code(outcome.original)} of {code(view.server.name)} in {code(view.key)} {verdict}"
        sections.append(
            Section(
                title, (), ["Step", "What happens", "Where"], [[step, text, _where(at)] for step, text, at in steps]
            )
        )
        entries = [{"step": step, "text": text, **_position(at)} for step, text, at in steps]
        about = {
            "name": outcome.name,
            "tool": outcome.tool and outcome.original,
            "server": view.server.name,
            "config": view.key,
        }
        traces.append(about | {"registers": not outcome.dropped, "steps": entries})
    return shown(survey, sections=sections, data={"traces": traces})


def _outcomes(survey: Survey, view: View) -> list[Outcome]:
    """A server that is turned off is not asked, but its record may still know the tool."""
    record = survey.record(view.key, view.server)
    if view.server.off and record:
        return [one._replace(dropped=view.server.off) for one in view.config.resolve(view.server, record.inventory)]
    return view.outcomes


def _trace(survey: Survey, view: View, outcome: Outcome) -> Iterator[Reason]:
    server, dropped = view.server, outcome.dropped
    origin = "advertises it" if outcome.tool else "gets this wrapper from the host"
    source = "listed live" if view.source == "live" else "from its record"
    steps = [
        Reason("server", f"{code(server.name)} {origin} ({view.config.title}, {source})", server.place),
        _filter(view, outcome),
        Reason("capability", "the server offers tools" if outcome.tool else "the server offers what it wraps"),
        Reason(
            "naming",
            f"its name is {code(outcome.name)}"
            if view.config.names_known
            else "the host's name for it is not established",
        ),
    ]
    for step in steps:
        if dropped and {"page": "capability", "collision": "naming"}.get(dropped.step, dropped.step) == step.step:
            yield dropped._replace(text=f"dropped: {dropped.text}")
            break
        yield step
    if not dropped:
        yield from view.config.platform_reasons(server)
    risk, reason = view.assess(outcome.original, outcome.tool)
    policy = survey.project.policy
    corrected = policy.document.at("servers", server.name, "risks", outcome.original)
    yield Reason("class", f"{code(risk)}: {reason}", corrected if outcome.original in view.policy.risks else None)
    ban = forbid.banning(view, outcome, forbid.bans_of(policy, server.name))
    yield Reason("policy", f"forbidden: it {ban[1]}", ban[0].place) if ban else Reason("policy", "not forbidden")
    yield Reason("lockfile", _standing(survey, view, outcome))


def _filter(view: View, outcome: Outcome) -> Reason:
    server = view.server
    if not outcome.tool:
        return Reason("filter", "its switch is on; include and exclude lists never touch a wrapper")
    for entry in server.include or ():
        if matcher([entry]).matching(outcome.original):
            wins = ", and `include` wins over `exclude`" if server.exclude and view.config.include_wins else ""
            return Reason("filter", f"{code(entry.written)} includes it{wins}", entry.place)
    return Reason(
        "filter", "there is no allowlist, and nothing excludes it", server.exclude[0].place if server.exclude else None
    )


def _standing(survey: Survey, view: View, outcome: Outcome) -> str:
    record = survey.record(view.key, view.server)
    if record is None or outcome.name not in record.approved:
        return "not approved"
    approved = drift.approved_definitions(record).get(outcome.original)
    changes = definitions.changes(approved, outcome.tool) if approved and outcome.tool else ()
    return f"approved, but since changed in {names(change.field for change in changes)}" if changes else "approved"


def _position(place: Place | None) -> dict[str, str | int]:
    return (
        {"file": files.shown(place.document.path), "line": place.document.position(place.locate()[0])[0]}
        if place
        else {}
    )


def _where(place: Place | None) -> str:
    source = excerpt(place) if place else None
    return code(":".join(map(str, _position(place).values()))) + " " + code("".join(source).strip()) if source else ""
