"""`mcp-gate upgrade`: move each pin to the newest release that is old enough, list it, and lock."""

from collections.abc import Sequence

from gate.basics.phrases import code, names
from gate.commands.lock import is_unreadable
from gate.engine.approve import approved_lock
from gate.engine.conclude import conclude, selected
from gate.engine.evaluate import approvals, evaluate, validation
from gate.engine.load import load
from gate.engine.pins import Pin
from gate.engine.plan import Plan, plan
from gate.engine.project import Project
from gate.engine.upgrading import Prospect, Trial, prospects, tried
from gate.lockfile.saving import save
from gate.model.finding import Finding, Stop, cannot
from gate.model.options import Options
from gate.model.result import Result, Section
from gate.policy.levels import with_default_severity
from gate.rules.packages import forbidden_origins
from gate.system import files

_UNCHANGED = "No file was changed."


def run(options: Options) -> Result:
    if options.offline:
        raise cannot("`upgrade` has to start each new release", "run it on an event that has no secrets")
    project = load(options)
    servers = [state for state in selected(plan(project, refresh=False), project.servers) if state.server.runs]
    if is_unreadable(project):
        return _stopped(project, [*project.problems, *validation(project)])
    if forbidden := [finding for state in servers for finding in forbidden_origins(state)]:
        return _stopped(project, forbidden)
    try:
        found = prospects(project, servers)
    except Stop as stop:
        return _stopped(project, stop.findings)
    return _saved(found, tried(project, [Pin(one.state, one.origin, one.version) for one in found if one.version]))


def _stopped(project: Project, findings: Sequence[Finding]) -> Result:
    data = {"written": False, "lockfile": files.shown(project.lock_path), "changed": []}
    return conclude(project, project.servers, [*map(with_default_severity, findings)], [_UNCHANGED], data=data)


def _saved(found: Sequence[Prospect], trial: Trial) -> Result:
    """Only the servers that moved are approved. What any other has done by itself is for `lock`."""
    rewrite, lockfile = trial.pinning.rewrite, trial.pinning.rewrite.project.lock_path
    project = rewrite.project
    moved = list(filter(trial.pinning.changes, trial.servers))
    keys = {(state.key, state.name) for state in moved}
    after, written = project.lock, False
    if moved:
        after = approved_lock(project, Plan(only={state.name for state in moved}), moved, {})
        written = save(lockfile, project.lock_content, project.lock, after, rewrite.to_save)
    findings = [one for one in evaluate(project, trial.servers, after).findings if (one.config, one.server) in keys]
    wrote = f"Wrote {names([*rewrite.diffs, files.shown(lockfile)], 50)}. Commit them together."
    return conclude(
        project,
        trial.servers,
        [*findings, *project.levels.grade(trial.held).findings],
        notes=[wrote if moved else _UNCHANGED],
        lock=after,
        sections=[Section("Packages", [_line(one, trial) for one in found] or ["No server runs a package."])],
        approvals=approvals(project, moved, project.approved, after),
        data={"written": written, "lockfile": files.shown(lockfile), "changed": list(rewrite.diffs)},
    )


def _line(prospect: Prospect, trial: Trial) -> str:
    state, origin, version, remark = prospect
    if version and Pin(state, origin, version) in trial.pinning.made:
        outcome = f"{origin.version} → {version}"
    else:
        outcome = "stays" if origin.floats or not origin.is_certain else f"stays at {origin.version}"
        remark = f"{code(version)} is held back" if version else remark
    return f"{code(state.name)} in {code(state.key)}: {code(origin.name)} {outcome}{f' ({remark})' if remark else ''}"
