"""`mcp-gate lock`: approve what registers, and say what that is."""

import os
import sys
from collections.abc import Iterator, Sequence

from gate.basics.patterns import Patterns
from gate.basics.phrases import code, names
from gate.engine.approve import approved_lock
from gate.engine.base import base_commit
from gate.engine.collect import Servers, collect, list_again
from gate.engine.conclude import conclude
from gate.engine.echoes import without_echoes
from gate.engine.evaluate import approvals, evaluate, validation
from gate.engine.load import load
from gate.engine.plan import Plan, plan
from gate.engine.project import Project
from gate.engine.repair import new_to_every_side, require_whole_repair, without_conflict
from gate.engine.stray_keys import refuse_stored_tokens
from gate.inventory.saved import saved_listing
from gate.lockfile.saving import save
from gate.model.finding import Severity, cannot
from gate.model.options import Options
from gate.model.record import Lock, intact_only
from gate.model.result import Result
from gate.system import files

_PATIENCE = 10  # seconds for a URL that a runner cannot reach, and that this machine may not reach either
_ONE_SIDE = "To repair it without that server, take one side (`git checkout --ours` on the lockfile), and lock again."


def run(options: Options) -> Result:
    with base_commit(options) as base:
        return lock(load(options, base))


def lock(loaded: Project, first: bool = False) -> Result:
    """The `first` lockfile has no earlier one to protect, so it is written with the servers that answered."""
    options = loaded.options
    project, sides = without_conflict(loaded)
    narrowed = _pairs(options.approve, ":", "--approve SERVER:PATTERN")
    given = _pairs(options.inventory, "=", "--inventory SERVER=FILE")
    saved = {server: saved_listing(files.absolute(_only(paths, server))) for server, paths in given.items()}
    planned = plan(project, refresh=True, only=narrowed, saved=saved)
    planned = planned._replace(may_sign_in=_at_terminal(), patience=_PATIENCE if first else None)
    if project is not loaded:
        require_whole_repair(project, planned)
    if project.lock_content is None and options.offline and not saved and project.servers:
        raise cannot("there is no lockfile to take the inventory from", "run `mcp-gate lock` without `--offline`")

    servers = list_again(project, without_echoes(project, collect(project, planned)))
    failed = any(state.failure for state in servers) and not first
    if failed or is_unreadable(project):
        findings, lifted = evaluate(project, servers, project.approved or None)
        notes = ["The lockfile was not written.", *([_ONE_SIDE] if failed and project is not loaded else [])]
        return conclude(project, servers, findings, notes, lifted=lifted, data={"written": False})
    patterns = {server: _narrowing(project, servers, server, own) for server, own in narrowed.items()}
    after = approved_lock(project, planned, servers, patterns)
    refuse_stored_tokens(project, after)
    written = save(project.lock_path, loaded.lock_content, project.lock, after)
    result = report(project, planned, servers, after, written)
    return result if project is loaded else result._replace(approvals=new_to_every_side(project, servers, sides, after))


def is_unreadable(project: Project) -> bool:
    """Whether a config says something other than the host would read, so that no approval could be trusted."""
    misread = [one for one in validation(project) if one.rule in ("schema", "ignored-setting")]
    return bool(project.problems) or any(one.severity is Severity.ERROR for one in misread)


def report(project: Project, planned: Plan, servers: Servers, after: Lock, written: bool) -> Result:
    """What was approved, and what a check would find now."""
    findings, lifted = evaluate(project, servers, after)
    return conclude(
        project,
        servers,
        findings,
        notes=list(_notes(project, servers, written)),
        lock=after,
        lifted=lifted,
        approvals=approvals(project, servers, intact_only(project.approved), after),
        data={"written": written, "lockfile": files.shown(project.lock_path)},
    )


def _notes(project: Project, servers: Servers, written: bool) -> Iterator[str]:
    name = code(files.shown(project.lock_path))
    not_listed = dict.fromkeys(state.name for state in servers if state.server.runs and not state.is_fresh)
    if written:
        yield f"Wrote {name}. Commit it, so that it is reviewed."
    elif not_listed:
        yield f"{name} is unchanged. Not listed, so nothing new is known of them: {names(not_listed, 20)}."
    else:
        yield f"{name} is up to date."


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty() and not os.environ.get("CI")


def _pairs(items: Sequence[str], separator: str, shape: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for item in items:
        server, _, value = item.partition(separator)
        if not (server and value):
            raise cannot(f"{code(item)} is not of the form {code(shape)}", f"write {code(shape)}")
        found.setdefault(server, []).append(value)
    return found


def _only(paths: list[str], server: str) -> str:
    if len({*paths}) > 1:
        raise cannot(f"`--inventory` is given twice for {code(server)}", "join the answers in one file")
    return paths[0]


def _narrowing(project: Project, servers: Servers, server: str, patterns: list[str]) -> Patterns:
    only = Patterns.of(patterns)
    known: list[str] = []
    for state in (state for state in servers if state.name == server):
        record = state.record_in(project.approved)
        known += [name for outcome in state.outcomes for name in (outcome.name, outcome.original)]
        known += [name for pair in (record.approved.items() if record else ()) for name in pair if name]
    if unmatched := sorted({*patterns} - {"*", *(pattern for name in known for pattern in only.matching(name))}):
        raise cannot(f"{names(unmatched)} matches no tool of {code(server)}", "`mcp-gate tools` lists them")
    return only
