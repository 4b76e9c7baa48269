"""`mcp-gate tighten`: rewrite filters as literal allowlists."""

import json
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code, count, names
from gate.commands.looking import look, shown
from gate.commands.survey import Survey
from gate.commands.verdict import Judge
from gate.documents.edit import Refusal, edited
from gate.documents.excerpt import without_secrets
from gate.hosts.interface import Config
from gate.judge import filters, forbid
from gate.judge.view import View
from gate.model.edit import Edit
from gate.model.finding import Finding, Stop, cannot
from gate.model.options import Options
from gate.model.result import Result, Section
from gate.model.server import Outcome
from gate.risk import RISKS
from gate.system import files
from gate.system.tree import WorkTree


class _Plan(NamedTuple):
    view: View
    keep: Sequence[Outcome]
    drop: Sequence[Outcome]
    edit: Edit | str


class _Rewrite(NamedTuple):
    path: Path
    content: bytes
    diff: str


def run(options: Options) -> Result:
    classes = None if options.keep is None else {word.strip() for word in options.keep.split(",")}
    if unknown := sorted((classes or set()) - {*RISKS}):
        raise cannot(f"{names(unknown)} is not a risk class", f"the classes are {names(RISKS, 8)}")
    survey = look(options)
    survey.findings += _obstacles(survey)
    plans = [] if survey.findings else [_plan(survey, view, classes) for view in survey.views if view.inventory]
    by_file: dict[Path, list[_Plan]] = {}
    for plan in plans:
        if isinstance(plan.edit, Edit):
            by_file.setdefault(plan.view.config.document.path, []).append(plan)
    rewrites = [found for path, own in by_file.items() if (found := _rewrite(survey, path, own))]
    if survey.findings:
        return shown(
            survey, notes=["No file was changed. `--server NAME` tightens one server alone."], data={"changed": []}
        )
    for rewrite in rewrites if not options.diff else ():
        files.replace(rewrite.path.resolve(), rewrite.content)
    sections = [Section(code(files.shown(rewrite.path)), verbatim=rewrite.diff) for rewrite in rewrites]
    changed = [files.shown(rewrite.path) for rewrite in rewrites]
    note = "No file was changed." if options.diff or not changed else f"Wrote {names(changed, 50)}."
    by_hand = {plan.view.server.name: plan.edit for plan in plans if plan.edit and isinstance(plan.edit, str)}
    data = {"changed": changed, "diff": "".join(rewrite.diff for rewrite in rewrites), "by_hand": by_hand}
    result = shown(survey, sections=[*sections, *_summaries(plans)], notes=[note], data=data)
    return result._replace(next_command=options.again("lock")) if changed and not options.diff else result


def _obstacles(survey: Survey) -> Iterator[Finding]:
    """What would make the new list say something that its writer does not mean."""
    understood = {entry.place for view in survey.views for entry in view.server.exclude}
    for finding in Judge(survey).validation:
        unread = finding.rule == "ignored-setting" and finding.severity == "error" and finding.place not in understood
        if finding.rule == "schema" or (unread and (finding.server is None or survey.selects(finding.server))):
            yield finding
    for view in survey.views:
        record = survey.record(view.key, view.server)
        if view.inventory and not view.inventory.tools and (view.unseen or (record and record.inventory.tools)):
            message = f"{code(view.server.name)} lists no tool now, so its list would be emptied"
            yield view.finding("server-unavailable", message, "check that it has its credentials")


def _plan(survey: Survey, view: View, classes: set[str] | None) -> _Plan:
    record = survey.record(view.key, view.server)
    bans = forbid.bans_of(survey.project.policy, view.server.name)
    unwanted = filters.meant_to_exclude(view)  # the exclude list goes, and its intent must not go with it
    tools = {*record.approved.values()} if record else set()
    wrappers = [name for name, tool in record.approved.items() if tool is None] if record else []
    keep: list[Outcome] = []
    drop: list[Outcome] = []
    for outcome in view.registered:
        # Not by the registered name, which another release may spell otherwise.
        approved = record is None or (
            outcome.original in tools
            if outcome.tool
            else any(name == outcome.name or name.endswith(outcome.original) for name in wrappers)
        )
        wanted = approved and outcome.original not in unwanted and not forbid.banning(view, outcome, bans)
        in_class = classes is None or view.assess(outcome.original, outcome.tool).risk in classes
        (keep if wanted and in_class else drop).append(outcome)
    return _Plan(view, keep, drop, view.config.allowlist(view.server, keep, drop))


def _rewrite(survey: Survey, path: Path, plans: Sequence[_Plan]) -> _Rewrite | None:
    edits = [plan.edit for plan in plans if isinstance(plan.edit, Edit)]
    editors = dict.fromkeys(plan.view.config for plan in plans)
    old = plans[0].view.config.document.text
    try:
        new = edited(edits).get(path, old)
    except Refusal as refusal:
        index = [edit is refusal.change for edit in edits].index(True)
        survey.findings.append(_refused(plans[index].view, edits[index], str(refusal)))
    if survey.findings or new == old:
        return None
    saved = files.read(path) or b""
    encoding = json.detect_encoding(saved)
    if old.encode(encoding) != saved:
        raise cannot(
            f"{code(files.shown(path))} changed meanwhile, or is big-endian UTF-16", "save it as UTF-8, and try again"
        )
    content = new.encode(encoding)
    try:
        reread = survey.project.load(path, WorkTree(survey.project.root, {path: content}))
    except Stop:
        reread = {}
    for plan in plans:
        if isinstance(plan.edit, Edit) and (problem := _problem(plan, reread.get(plan.view.key))):
            survey.findings.append(_refused(plan.view, plan.edit, problem))
    before, after = (without_secrets([config.document for config in configs]) for configs in (editors, reread.values()))
    name = files.shown(path)
    return _Rewrite(
        path, content, "\n".join(unified_diff(before, after, f"a/{name}", f"b/{name}", n=1, lineterm="")) + "\n"
    )


def _problem(plan: _Plan, config: Config | None) -> str | None:
    """Resolves the edited file, and holds it to the plan."""
    view = plan.view
    server = next((one for one in config.servers if one.name == view.server.name), None) if config else None
    if not (config and server and view.inventory) or (server.spec, server.platforms, server.runs) != (
        view.server.spec,
        view.server.platforms,
        True,
    ):
        return "its layout is one that the editor does not follow"
    after = {(one.original, bool(one.tool)) for one in config.resolve(server, view.inventory) if not one.dropped}
    kept = {(one.original, bool(one.tool)) for one in plan.keep}
    if wider := after - kept:
        return f"{names(sorted(name for name, _ in wider))} would register"
    lost = sorted(name for name, is_tool in kept - after if is_tool)
    return f"{names(lost)} cannot be written as a literal name" if lost or server.include is None else None


def _refused(view: View, edit: Edit, reason: str) -> Finding:
    message = f"{code(view.server.name)} was not tightened: {reason}"
    lines = json.dumps(_without_removals(edit.values), ensure_ascii=False)
    return view.finding("unusable-input", message, f"give it keys of its own, by hand: {lines}")


def _without_removals(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _without_removals(value) if isinstance(value, dict) else value
        for key, value in values.items()
        if value is not None
    }


def _summaries(plans: Sequence[_Plan]) -> Iterator[Section]:
    lines = []
    for view, keep, drop, edit in plans:
        if isinstance(edit, Edit):
            wrappers = [one.original for one in keep if not one.tool]
            matched = view.matched(view.server.include or ())
            idle = [entry.written for entry in view.server.include or () if entry.text not in matched]
            lines.append(
                f"{code(view.server.name)} in {code(view.key)} keeps {count(len(keep), 'tool')}"
                + f", among them the wrappers {names(wrappers, 7)}" * bool(wrappers)
                + f", and drops {names((one.original for one in drop), 20)}" * bool(drop)
                + f"; gone too, since they match no tool: {names(idle, 20)}" * bool(idle)
            )
        elif edit:
            advice, _, snippet = edit.partition("\n")
            title = f"{code(view.server.name)} in {code(view.key)}, by hand"
            yield Section(title, [f"To drop {names((one.original for one in drop), 20)}: {advice}"], verbatim=snippet)
        else:
            lines.append(f"{code(view.server.name)} has nothing to drop, and {view.config.title} has no allowlist")
    if lines:
        yield Section("Servers", lines)
