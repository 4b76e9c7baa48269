"""`mcp-gate tighten`: rewrite filters as literal allowlists, and close the platforms that the policy does not allow."""

from collections.abc import Iterator, Sequence

from gate.basics.phrases import code, count, names
from gate.documents.edit import Refusal
from gate.engine.collect import collect
from gate.engine.conclude import conclude, gaps, selected
from gate.engine.load import load
from gate.engine.plan import plan
from gate.engine.project import Project
from gate.engine.rewrite import rewritten
from gate.engine.tightening import Tightening, closing_edits, departures, obstacles, refused, tightening
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.options import Options
from gate.model.result import Result, Section
from gate.policy.levels import with_default_severity
from gate.rules.classes import classes_in
from gate.rules.state import ServerState
from gate.system import files


def run(options: Options) -> Result:
    classes = classes_in(options.keep)
    project = load(options)
    planned = plan(project, refresh=True)._replace(resources=True)
    servers = selected(planned, collect(project, planned))
    if found := [*gaps(project, servers), *obstacles(project, planned, servers)]:
        return _unchanged(project, servers, found)

    plans = [tightening(project, state, classes) for state in servers if state.inventory and not state.server.opaque]
    edits = [*((one.state, one.edit) for one in plans if isinstance(one.edit, Edit)), *closing_edits(servers)]
    try:
        rewrite = rewritten(project, [edit for _, edit in edits])
    except Refusal as refusal:
        state, edit = next(pair for pair in edits if pair[1] is refusal.change)
        return _unchanged(project, servers, [refused(state, edit, refusal.reason)])
    if found := list(departures(plans, project, rewrite.project)):
        return _unchanged(project, servers, found)

    saves = bool(rewrite.contents) and not options.diff
    if saves:
        files.replace_all(rewrite.to_save)
    by_hand = {one.state.name: one.edit for one in plans if one.edit and isinstance(one.edit, str)}
    result = conclude(
        project,
        servers,
        [],
        notes=[f"Wrote {names(rewrite.diffs, 50)}." if saves else "No file was changed."],
        sections=[*rewrite.sections, *_summaries(plans)],
        data={"changed": list(rewrite.diffs), "diff": "".join(rewrite.diffs.values()), "by_hand": by_hand},
    )
    return result._replace(next_command=options.again("lock")) if saves else result


def _unchanged(project: Project, servers: Sequence[ServerState], findings: Sequence[Finding]) -> Result:
    note = "No file was changed. `--server NAME` tightens one server alone."
    result = conclude(project, servers, [*map(with_default_severity, findings)], [note], data={"changed": []})
    return result._replace(next_command=project.options.retry(), retries=True)


def _summaries(plans: Sequence[Tightening]) -> Iterator[Section]:
    for state, _, drop, edit in plans:
        if edit and isinstance(edit, str):
            advice, _, snippet = edit.partition("\n")
            title = f"{code(state.name)} in {code(state.key)}, by hand"
            yield Section(title, [f"To drop {names((one.original for one in drop), 20)}: {advice}"], verbatim=snippet)
    if lines := [_summary(one) for one in plans if isinstance(one.edit, Edit) or not one.edit]:
        yield Section("Servers", lines)


def _summary(one: Tightening) -> str:
    state, include = one.state, one.state.server.include or ()
    if not one.edit:
        return f"{code(state.name)} has nothing to drop, and {state.config.title} has no allowlist for it"
    parts = [f"{code(state.name)} in {code(state.key)} keeps {count(len(one.keep), 'tool')}"]
    if wrappers := [outcome.original for outcome in one.keep if not outcome.tool]:
        parts.append(f"the wrappers {names(wrappers, 7)} are among them")
    if one.drop:
        parts.append(f"it drops {names((outcome.original for outcome in one.drop), 20)}")
    matched = state.matched(include)
    if idle := [entry.written for entry in include if entry.text not in matched]:
        parts.append(f"gone too, since they match no tool: {names(idle, 20)}")
    if state.snapshot.platforms != state.server.platforms:
        parts.append(f"it is now on {names(state.snapshot.platforms) or 'no platform'} only")
    return "; ".join(parts)
