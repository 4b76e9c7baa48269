"""`mcp-gate pin`: write each floating package's approved version into its config."""

from gate.basics.phrases import code, names
from gate.engine.collect import from_record
from gate.engine.conclude import conclude, selected
from gate.engine.load import load
from gate.engine.pins import Pin, Pinning, pinned
from gate.engine.plan import may_start, plan
from gate.engine.project import Project
from gate.engine.stray_keys import refuse_stored_tokens
from gate.lockfile.saving import save
from gate.model.finding import Finding, cannot
from gate.model.options import Options
from gate.model.origin import LOCAL, Origin, OriginKind
from gate.model.record import Lock
from gate.model.result import Result, Section
from gate.packages import image_digest
from gate.policy.levels import with_default_severity
from gate.rules.packages import floating, forbidden_origins
from gate.rules.state import ServerState
from gate.system import files


def run(options: Options) -> Result:
    project = load(options)
    if project.lock_content is None:
        raise cannot("there is no lockfile, so no version is approved", "run `mcp-gate lock` first")
    planned = plan(project, refresh=False)
    servers = [state for state in selected(planned, project.servers) if state.server.runs]
    if project.problems:
        return conclude(project, servers, [*map(with_default_severity, project.problems)], ["No file was changed."])

    floats = [(state, origin) for state in servers if may_start(state) for origin in state.origins if origin.floats]
    choices = [_choice(project, state, origin) for state, origin in floats]
    pinning = pinned(project, [choice for choice in choices if isinstance(choice, Pin)])
    rewrite, lock = pinning.rewrite, _brought_along(project, pinning)
    saves = bool(pinning.made) and not options.diff
    if saves:
        refuse_stored_tokens(project, lock)
        save(project.lock_path, project.lock_content, project.lock, lock, rewrite.to_save)
        servers = [state for state in selected(planned, rewrite.project.servers) if state.server.runs]

    findings = [
        *(finding for state in servers for finding in forbidden_origins(state)),
        *(choice for choice in choices if isinstance(choice, Finding)),
        *(_by_hand(pin, reason) for pin, reason in pinning.refused.items()),
    ]
    lines = [f"{code(pin.state.name)} in {code(pin.state.key)} runs {code(pin.text)}" for pin in pinning.made]
    written = f"Wrote {names([*rewrite.diffs, files.shown(project.lock_path)], 50)}. Commit them together."
    return conclude(
        project,
        [from_record(project, state, state.record_in(project.lock)) for state in servers],
        [*map(with_default_severity, findings)],
        notes=[written if saves else "No file was changed." if floats else "Nothing floats, so no file was changed."],
        sections=[*rewrite.sections, *([Section("Pinned", lines)] if lines else [])],
        data={"written": saves, "changed": list(rewrite.diffs), "diff": "".join(rewrite.diffs.values())},
    )


def _choice(project: Project, state: ServerState, origin: Origin) -> Pin | Finding:
    """Or what to do, where no version is known to be the approved one."""
    record = state.record_in(project.approved)
    if record is None or not record.intact or record.outdated or not state.is_started_as(record):
        return floating(state, origin, "run `mcp-gate lock` first, since this launch has no approved version")
    if origin.kind is OriginKind.IMAGE:
        can_ask = origin in state.listed_origins and not project.options.offline
        if digest := can_ask and image_digest(project.launch(state), origin, project.user):
            return Pin(state, origin, digest)
        ask = code(f"docker buildx imagetools inspect {origin.written}")
        return floating(state, origin, f"write {code(origin.stem + 'sha256:…')}, with the digest that {ask} prints")
    package = next((one for one in record.packages if one.origin == origin.label), None)
    if package and package.integrity != LOCAL:
        return Pin(state, origin, package.version)
    why = "a copy that is no registry's release" if package else "a stand-in or a saved answer"
    return floating(state, origin, f"write {code(origin.stem + 'VERSION')} by hand, since it was locked from {why}")


def _by_hand(pin: Pin, reason: str) -> Finding:
    return floating(pin.state, pin.origin, f"write {code(pin.text)} by hand and run `mcp-gate lock`, since {reason}")


def _brought_along(project: Project, pinning: Pinning) -> Lock:
    """Only the launch is approved anew, and it differs from the approved one in its versions alone."""
    lock = {key: dict(records) for key, records in project.lock.items()}
    for state in filter(pinning.changes, pinning.rewrite.project.servers):
        record = lock[state.key][state.name]
        lock[state.key][state.name] = record._replace(launch=state.launch, origins=state.snapshot.origins)
    return lock
