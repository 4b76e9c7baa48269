"""`mcp-gate upgrade`: move each pin to the newest release that is old enough, list it, and lock."""

from collections.abc import Iterator, Sequence

from gate.basics.phrases import code, names
from gate.commands.lock import is_unreadable
from gate.engine.approve import approved_lock
from gate.engine.conclude import conclude, selected
from gate.engine.evaluate import approvals, evaluate, validation
from gate.engine.load import load
from gate.engine.pins import Pin
from gate.engine.plan import Plan, plan
from gate.engine.project import Project
from gate.engine.stray_keys import refuse_stored_tokens
from gate.engine.upgrading import Prospect, Trial, findings_from_records, prospects, tried
from gate.lockfile.saving import save
from gate.model.finding import Cause, Finding, Severity, Stop, cannot
from gate.model.options import Options
from gate.model.result import Result, Section
from gate.policy.levels import with_default_severity
from gate.rules.packages import forbidden_origins
from gate.system import files

_UNCHANGED = "No file was changed."
_MOST_NAMED = 50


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
    pins = [Pin(one.state, one.origin, one.version) for one in found if one.version]
    return _saved(project, found, tried(project, pins))


def _stopped(project: Project, findings: Sequence[Finding]) -> Result:
    data = {"written": False, "lockfile": files.shown(project.lock_path), "changed": [], "upgraded": []}
    return conclude(project, project.servers, [*map(with_default_severity, findings)], [_UNCHANGED], data=data)


def _saved(before: Project, found: Sequence[Prospect], trial: Trial) -> Result:
    """Only the servers that moved are approved. What any other has done by itself is for `lock`."""
    rewrite, lockfile = trial.pinning.rewrite, trial.pinning.rewrite.project.lock_path
    project = rewrite.project
    moved = list(filter(trial.pinning.changes, trial.servers))
    keys = {(state.key, state.name) for state in moved}
    after, written = project.lock, False
    if moved:
        after = approved_lock(project, Plan(only={state.name for state in moved}), moved, {})
        refuse_stored_tokens(project, after)
        written = save(lockfile, project.lock_content, project.lock, after, rewrite.to_save)
    findings = [one for one in evaluate(project, trial.servers, after).findings if (one.config, one.server) in keys]
    wrote = f"Wrote {names([*rewrite.diffs, files.shown(lockfile)], _MOST_NAMED)}. Commit them together."
    return conclude(
        project,
        trial.servers,
        [*_with_causes(before, findings), *project.levels.grade(trial.held).findings],
        notes=[wrote if moved else _UNCHANGED],
        lock=after,
        sections=[Section("Packages", list(_lines(found, trial)) or ["No server runs a package."])],
        approvals=approvals(project, moved, project.approved, after),
        data={
            "written": written,
            "lockfile": files.shown(lockfile),
            "changed": list(rewrite.diffs),
            "upgraded": [_entry(pin) for pin in trial.pinning.made],
        },
    )


def _with_causes(before: Project, findings: Sequence[Finding]) -> Iterator[Finding]:
    """The report is about the upgrade, so it folds the advice that stood before."""
    earlier = findings_from_records(before) if findings else []
    known = {(one.config, one.message) for one in earlier if one.severity is not Severity.ERROR}
    return (one._replace(cause=Cause.BASE) if (one.config, one.message) in known else one for one in findings)


def _entry(pin: Pin) -> dict[str, str]:
    state, origin, version = pin
    return {"config": state.key, "server": state.name, "package": origin.label, "from": origin.version, "to": version}


def _lines(found: Sequence[Prospect], trial: Trial) -> Iterator[str]:
    yield from (_line(one, trial) for one in found if one.version or one.remark)
    if newest := dict.fromkeys(one.origin.written for one in found if not (one.version or one.remark)):
        yield f"There is no newer release than {names(newest, _MOST_NAMED)}."


def _line(prospect: Prospect, trial: Trial) -> str:
    state, origin, version, remark = prospect
    if version and Pin(state, origin, version) in trial.pinning.made:
        outcome = f"{origin.version} → {version}"
    else:
        outcome = "stays" if origin.floats or not origin.is_certain else f"stays at {origin.version}"
        remark = f"{code(version)} is held back" if version else remark
    return f"{code(state.name)} in {code(state.key)}: {code(origin.name)} {outcome}{f' ({remark})' if remark else ''}"
