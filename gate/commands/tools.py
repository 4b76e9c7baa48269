"""`mcp-gate tools`: the effective list."""

from collections.abc import Collection, Sequence
from typing import Any

from gate.basics.phrases import code, count, names
from gate.engine.collect import collect
from gate.engine.conclude import conclude, gaps, selected
from gate.engine.load import load
from gate.engine.plan import plan
from gate.model.finding import Finding, Severity
from gate.model.item import WRAPPED
from gate.model.options import Options
from gate.model.result import Result, Section, Source
from gate.model.server import Outcome
from gate.risk import RISKS
from gate.rules.classes import classes_in
from gate.rules.state import ServerState


def run(options: Options) -> Result:
    classes = classes_in(options.risk)
    project = load(options)
    planned = plan(project, refresh=True)
    servers = selected(planned, collect(project, planned))
    findings = [*gaps(project, servers), *(_broken(state) for state in servers if state.server.broken)]
    listed = {state: _ranked(state, classes) for state in servers}
    if options.format == "json":
        pairs = [(state, outcome) for state, outcomes in listed.items() for outcome in outcomes]
        data = {
            "tools": [_entry(state, outcome) for state, outcome in pairs if not outcome.dropped],
            "filtered": [_entry(state, outcome) for state, outcome in pairs if outcome.dropped],
        }
        return conclude(project, servers, findings, data=data)
    shown = [state for state in servers if listed[state] or classes is None]
    sections = [_section(state, listed[state], options.verbose) for state in shown]
    for key in project.configs:
        sections += _platform_grid(key, [state for state in shown if state.key == key and state.registered])
    notes = [] if shown or classes is None else [f"No tool is of the class {names(sorted(classes), 8)}."]
    return conclude(project, servers, findings, notes, sections=sections)


def _broken(state: ServerState) -> Finding:
    message = f"nothing registers from {code(state.name)}, because its entry is broken"
    return state.finding("schema", message, "run `mcp-gate validate`", severity=Severity.WARNING)


def _ranked(state: ServerState, classes: Collection[str] | None) -> list[Outcome]:
    """Wrappers that the server has no capability for are not worth a row."""
    absent = [family for family in WRAPPED if state.inventory and not state.inventory.offers(family)]
    idle = {wrapper for family in absent for wrapper in state.config.wrappers.get(family, ())}
    rated = [
        (one, state.assess(one.original, one.tool).risk)
        for one in state.outcomes
        if one.tool or one.original not in idle
    ]
    rated.sort(key=lambda pair: (bool(pair[0].dropped), RISKS.index(pair[1])))
    return [outcome for outcome, risk in rated if classes is None or risk in classes]


def _entry(state: ServerState, outcome: Outcome) -> dict[str, Any]:
    risk, reason = state.assess(outcome.original, outcome.tool)
    entry = {
        "name": outcome.name,
        "server": state.name,
        "tool": outcome.original if outcome.tool else None,
        "toolset": state.server.toolset,
        "risk": risk,
        "platforms": () if outcome.dropped else state.server.platforms,
        "config": state.key,
        "name_established": state.config.names_known,
        "risk_reason": reason,
    }
    return entry | ({"why": outcome.dropped.text} if outcome.dropped else {})


def _section(state: ServerState, outcomes: Sequence[Outcome], with_reasons: bool) -> Section:
    title = f"{code(state.name)} in {code(state.key)} ({state.config.title})"
    if state.source is Source.OFF:
        why = state.server.off.text if state.server.off else "its entry is broken: see `mcp-gate validate`"
        return Section(title, [f"Nothing registers: {why}."])
    if state.inventory is None or state.source is Source.UNSEEN:
        return Section(title, ["It was not listed."])
    toolset = f" as {code(state.server.toolset)}" if state.server.toolset and state.registered else ""
    how = "listed live" if state.source is Source.LIVE else "from its record"
    versions = {package.origin: f"{package.origin}@{package.version}" for package in state.packages}
    advertised = count(len(state.inventory.tools), "tool")
    lines = [
        f"From {names(versions.get(origin.label, origin) for origin in state.origins)}.",
        f"{advertised} advertised, {how}; {len(state.registered):,} registered{toolset}.",
    ]
    if not state.config.names_known:
        lines.append("The name that this host registers is not established, so the original name is shown.")
    columns = ["Tool", "Class", "Registers", "Why that class"][: 4 if with_reasons else 3]
    return Section(title, lines, columns, [_row(state, outcome)[: len(columns)] for outcome in outcomes])


def _row(state: ServerState, outcome: Outcome) -> list[str]:
    risk, reason = state.assess(outcome.original, outcome.tool)
    name = code(outcome.original) if outcome.tool else f"{code(outcome.original)} (wrapper)"
    return [name, risk, f"no: {outcome.dropped.text}" if outcome.dropped else code(outcome.name), reason]


def _platform_grid(key: str, servers: Sequence[ServerState]) -> list[Section]:
    """Platforms that get the same servers share a column."""
    columns: dict[tuple[bool, ...], list[str]] = {}
    for platform in servers[0].config.platforms if servers else ():
        columns.setdefault(tuple(platform in state.server.platforms for state in servers), []).append(platform)
    if not columns:
        return []
    heads = [names(group) if len(group) < 3 else f"{code(group[0])} +{len(group) - 1}" for group in columns.values()]
    legend = [
        f"{head}: {names(group, 100)}" for head, group in zip(heads, columns.values(), strict=True) if len(group) > 2
    ]
    rows = [[code(state.name), *("yes" if on[row] else "no" for on in columns)] for row, state in enumerate(servers)]
    return [Section(f"Platforms in {code(key)}", legend, ["Server", *heads], rows)]
