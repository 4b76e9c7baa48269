"""`mcp-gate tools`: the effective list."""

from collections.abc import Sequence
from typing import Any

from gate.basics.phrases import code, count, names
from gate.commands.looking import look, shown
from gate.judge.view import View
from gate.model.item import WRAPPED
from gate.model.options import Options
from gate.model.result import Result, Section
from gate.model.server import Outcome
from gate.risk import RISKS

_SOURCES = {"live": "listed live", "record": "from its record"}


def run(options: Options) -> Result:
    survey = look(options)
    if options.format == "json":
        entries = [(outcome.dropped, _entry(view, outcome)) for view in survey.views for outcome in _ranked(view)]
        registered, filtered = (
            [entry for dropped, entry in entries if bool(dropped) == side] for side in (False, True)
        )
        return shown(survey, data={"tools": registered, "filtered": filtered})
    sections = [_server(view, options.verbose) for view in survey.views]
    for key in survey.project.configs:
        sections += platform_grid(key, [view for view in survey.views if view.key == key and view.registered])
    return shown(survey, sections=sections)


def _ranked(view: View) -> list[Outcome]:
    """Wrappers that the server has no capability for are not worth a row."""
    absent = [family for family in WRAPPED if view.inventory and not view.inventory.offers(family)]
    idle = {wrapper for family in absent for wrapper in view.config.wrappers.get(family, ())}
    outcomes = [one for one in view.outcomes if one.tool or one.original not in idle]
    return sorted(outcomes, key=lambda one: (bool(one.dropped), RISKS.index(view.assess(one.original, one.tool).risk)))


def _entry(view: View, outcome: Outcome) -> dict[str, Any]:
    risk, reason = view.assess(outcome.original, outcome.tool)
    entry = {
        "name": outcome.name,
        "server": view.server.name,
        "tool": outcome.tool and outcome.original,
        "toolset": view.server.toolset,
        "risk": risk,
        "platforms": () if outcome.dropped else view.server.platforms,
        "config": view.key,
        "name_established": view.config.names_known,
        "risk_reason": reason,
    }
    return entry | ({"why": outcome.dropped.text} if outcome.dropped else {})


def _server(view: View, reasons: bool) -> Section:
    title = f"{code(view.server.name)} in {code(view.key)} ({view.config.title})"
    if view.inventory is None:
        why = view.server.off.text if view.server.off else "its entry is broken: see `mcp-gate validate`"
        return Section(title, [f"Nothing registers: {why}." if view.source == "off" else "It was not listed."])
    toolset = f" as {code(view.server.toolset)}" if view.server.toolset and view.registered else ""
    lines = [
        (
            f"{count(len(view.inventory.tools), 'tool')} advertised, {_SOURCES[view.source]}; "
            f"{len(view.registered):,} registered{toolset}."
        )
    ]
    if not view.config.names_known:
        lines.append("The name that this host registers is not established, so the original name is shown.")
    rows = []
    for outcome in _ranked(view):
        risk, reason = view.assess(outcome.original, outcome.tool)
        registers = f"no: {outcome.dropped.text}" if outcome.dropped else code(outcome.name)
        rows.append([code(outcome.original) + " (wrapper)" * (not outcome.tool), risk, registers, *[reason] * reasons])
    return Section(title, lines, ["Tool", "Class", "Registers", *["Why that class"] * reasons], rows)


def platform_grid(key: str, views: Sequence[View]) -> list[Section]:
    """Platforms that get the same servers share a column."""
    columns: dict[tuple[bool, ...], list[str]] = {}
    for platform in views[0].config.platforms if views else ():
        columns.setdefault(tuple(platform in view.server.platforms for view in views), []).append(platform)
    if not columns:
        return []
    heads = [names(group) if len(group) < 3 else f"{code(group[0])} +{len(group) - 1}" for group in columns.values()]
    legend = [
        f"{head}: {names(group, 100)}" for head, group in zip(heads, columns.values(), strict=True) if len(group) > 2
    ]
    rows = [[code(view.server.name), *("yes" if on[row] else "no" for on in columns)] for row, view in enumerate(views)]
    return [Section(f"Platforms in {code(key)}", legend, ["Server", *heads], rows)]
