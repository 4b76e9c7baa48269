"""`mcp-gate lock`: approve what registers, and say what that is."""

import os
import sys
from collections.abc import Mapping, Sequence

from gate.basics.patterns import Patterns
from gate.basics.phrases import code, names
from gate.commands.survey import Survey, open_project
from gate.commands.verdict import Judge
from gate.engine.project import Project
from gate.inventory.saved import saved_listing
from gate.judge import drift
from gate.judge.approve import approve
from gate.judge.settle import in_order
from gate.judge.view import View
from gate.lockfile import format1 as lockfile
from gate.lockfile.format1 import Lock
from gate.model.finding import cannot
from gate.model.options import Options
from gate.model.record import Record
from gate.model.result import Result
from gate.system import files
from gate.system.files import absolute

_PATIENCE = 10  # seconds for a URL that a runner cannot reach, and that this machine may not reach either
_ONE_SIDE = "To repair it without that server, take one side (`git checkout --ours` on the lockfile), and lock again."


def run(options: Options) -> Result:
    return lock(open_project(options))


def lock(project: Project, first: bool = False) -> Result:
    """The `first` lockfile has no earlier one to protect, so it is written with the servers that answered."""
    options = project.options
    narrowed = _pairs(options.approve, ":", "--approve SERVER:PATTERN")
    survey = Survey(project, {*options.server, *narrowed})
    saved = _pairs(options.inventory, "=", "--inventory SERVER=FILE")
    survey.saved = {server: saved_listing(absolute(paths[-1])) for server, paths in saved.items()}
    if survey.only:
        survey.only = {*survey.only, *saved}
    survey.patience = _PATIENCE if first else None
    conflicted = _set_conflict_aside(survey)
    # The approvals that stand. Whatever is not in here is shown as newly approved.
    before = {} if conflicted else _intact(project.lock)
    at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty() and not os.environ.get("CI")
    with survey.taking(refresh=True, may_sign_in=at_terminal):
        judge = Judge(survey)
    unread = any(one.rule in ("schema", "ignored-setting") and one.severity == "error" for one in judge.validation)
    failed = any(view.source == "failed" for view in survey.views) and not first
    if unread or failed or project.problems:
        findings = judge.findings(project.lock or None, project.lock)
        notes = ["The lockfile was not written.", *[_ONE_SIDE] * (failed and conflicted)]
        return judge.result(findings, notes=notes, data={"written": False})
    after = _approved(judge, before, narrowed)
    content = lockfile.render(after)
    written = content != (project.lock_content or b"").replace(b"\r\n", b"\n")  # a checkout may change line ends
    if project.lock_content is None and options.offline and not saved and survey.views:
        raise cannot("there is no lockfile to take the inventory from", "run `mcp-gate lock` without `--offline`")
    approvals = judge.approvals(before, after)
    if conflicted:  # all is shown as new, which alone would hide a changed definition
        approvals = in_order([*approvals, *(one for one in judge.approvals(project.lock, after) if one.changes)])
    findings = in_order([*judge.findings(after, before), *judge.unstable(approvals)])
    if written:
        files.replace(project.lock_path.resolve(), content)
    name = code(files.shown(project.lock_path))
    note = f"Wrote {name}. Commit it, so that it is reviewed." if written else f"{name} is up to date."
    return judge.result(
        findings,
        approvals=approvals,
        notes=[note],
        data={"written": written, "lockfile": files.shown(project.lock_path)},
    )


def _pairs(items: Sequence[str], separator: str, shape: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for item in items:
        server, _, value = item.partition(separator)
        if not (server and value):
            raise cannot(f"{code(item)} is not of the form {code(shape)}", f"write {code(shape)}")
        found.setdefault(server, []).append(value)
    return found


def _intact(lock: Lock) -> Lock:
    return {key: {name: one for name, one in records.items() if one.intact} for key, records in lock.items()}


def _set_conflict_aside(survey: Survey) -> bool:
    """Whether the lockfile has merge markers. If so, the project goes on with the records that are not in dispute."""
    project = survey.project
    try:
        project.lock  # noqa: B018 - parsing tells
        return False
    except lockfile.Conflicted:
        project.lock = lockfile.undisputed(project.lock_path, project.lock_content or b"")
    left_out = [key for key in project.lock if key not in project.configs and project.path_of(key).exists()]
    disputed = [one for one in survey.targets if one.server.runs and not survey.record(one.key, one.server)]
    unlisted = project.options.offline and any(one.server.name not in survey.saved for one in disputed)
    if survey.only or (project.options.config and left_out) or unlisted:
        message = "the lockfile has merge conflict markers, and cannot be repaired in part or from its own record"
        raise lockfile.Conflicted(*cannot(message, "run `mcp-gate lock` for all configs and servers").findings)
    return True


def _approved(judge: Judge, before: Lock, narrowed: Mapping[str, list[str]]) -> Lock:
    survey, project = judge.survey, judge.project
    after = {key: dict(project.lock.get(key, {})) for key in (*project.lock, *project.configs)}
    for gone in judge.gone(project.lock):
        if survey.selects(gone.server):
            del after[str(gone.config)][str(gone.server)]
    narrowing = {server: _narrowing(survey, server, patterns) for server, patterns in narrowed.items()}
    for view in survey.views:
        name = view.server.name
        fresh = view.source in ("live", "file") or view.is_shown_by(survey.record(view.key, view.server))
        if view.inventory and fresh and survey.selects(name):
            only = narrowing.get(name)
            previous = before.get(view.key, {}).get(name)
            forbidden = {finding.subject.name for finding in judge.forbidden(view) if finding.subject}
            after[view.key][name] = approve(view, previous, forbidden, only, _waived(judge, view, previous))
    return {key: records for key, records in after.items() if records or key in project.configs}


def _narrowing(survey: Survey, server: str, patterns: list[str]) -> Patterns:
    only = Patterns.of(patterns)
    known: list[str] = []
    for view in (view for view in survey.views if view.server.name == server):
        record = survey.record(view.key, view.server)
        known += [name for outcome in view.outcomes for name in (outcome.name, outcome.original)]
        known += [name for pair in (record.approved.items() if record else ()) for name in pair if name]
    if unmatched := sorted({*patterns} - {"*", *(pattern for name in known for pattern in only.matching(name))}):
        raise cannot(f"{names(unmatched)} matches no tool of {code(server)}", "`mcp-gate tools` lists them")
    return only


def _waived(judge: Judge, view: View, record: Record | None) -> set[str]:
    """The tools whose changes are all waived."""
    if not any(waiver.rule == "changed-tool" for waiver in judge.project.policy.waivers):
        return set()
    changed = (finding for finding in drift.drift(view, record) if finding.rule == "changed-tool")
    return {str(finding.tool) for finding in changed if judge.waivers.apply(finding) is None}
