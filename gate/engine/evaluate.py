"""The fourth stage: every rule over what was loaded and collected, and the policy's say on each finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gate.engine import change, paths
from gate.engine.causes import with_causes
from gate.engine.collect import from_record
from gate.engine.project import Project
from gate.hosts.interface import Config, Resolved
from gate.model.catalog import Stage, rules
from gate.model.document import Document
from gate.model.finding import Finding, Fix, Severity, Stop
from gate.model.record import Lock, Record
from gate.model.result import Source
from gate.policy.levels import Levels
from gate.policy.model import Waiver
from gate.rules import bans, collisions, drift, filters, launches, packages, platforms, policy_entries, records, wording
from gate.rules.bans import Bans
from gate.rules.base_bans import BaseBans
from gate.rules.drift import grants, varying
from gate.rules.order import in_order
from gate.rules.state import ServerState
from gate.rules.validation import validate


class Evaluation(NamedTuple):
    findings: list[Finding]
    lifted: int = 0  # differences from the lockfile that a waiver or `rules` hides


def evaluate(project: Project, servers: Sequence[ServerState], approved: Lock | None) -> Evaluation:
    """With no `approved`, nothing is compared."""
    known = {} if approved is None else project.reviewed
    bans_of = bans_by_server(project, servers)
    found = [*project.problems, *(state.failure for state in servers if state.failure)]
    found += _review(project, servers, bans_of, known)
    found += _of_policy(project, servers, bans_of)
    found += _unpinned(project, bans_of, approved)
    if approved is not None:
        found += _drift(project, servers, approved, found)
    if project.base:
        found += change.loosenings(project, project.base)

    graded = project.levels.grade(found)
    idle = project.levels.idle_entries(graded.used, lambda waiver: _was_tried(waiver, project, servers, approved))
    findings = [*graded.findings, *project.levels.grade(idle).findings]
    if project.base:
        has_advice = any(one.severity is not Severity.ERROR for one in findings)
        findings = with_causes(project, servers, findings, _findings_of_base(project) if has_advice else ())
    return Evaluation(in_order(findings), sum(map(_is_drift, found)) - sum(map(_is_drift, graded.findings)))


def validation(project: Project) -> list[Finding]:
    """Only what is wrong with the configs as they are written."""
    found = (finding for key, config in project.configs.items() for finding in validate(key, config))
    return in_order(project.levels.grade(found).findings)


def bans_by_server(project: Project, servers: Sequence[ServerState]) -> dict[ServerState, Bans]:
    running = [state for state in servers if state.server.runs]
    if project.base is None:
        return {state: Bans(state, project.today) for state in running}
    of_base = BaseBans(project.base.layers, project.base_lock, project.base.servers, project.root, servers)
    return {state: Bans(state, project.today, of_base.of(state)) for state in running}


def gone(project: Project, lock: Lock) -> Iterator[Finding]:
    """Servers that `lock` has, and that no longer run."""
    present = {(state.key, state.name) for state in project.servers if not state.server.off}
    for key, own in lock.items():
        config = project.configs.get(key)
        not_looked_at = project.options.config and paths.path_of(key, project.root) not in project.paths
        if config or not (project.problems or not_looked_at):
            for name, record in own.items():
                if (key, name) not in present and (config or not record.unlisted):
                    yield drift.gone(key, name, record)._replace(place=config.document.at() if config else None)


def approvals(project: Project, servers: Sequence[ServerState], before: Lock, after: Lock) -> list[Finding]:
    """What one lockfile approves that an earlier one did not."""
    found = [one for one in gone(project, before) if one.server not in after.get(one.config or "", {})]
    for state in servers:
        old, new = state.record_in(before), state.record_in(after)
        if new and new != old:
            found += drift.between_records(state, old, new, project.earlier(state))
    return in_order(finding._replace(severity=Severity.INFO, remedy="") for finding in found)


def _review(
    project: Project,
    servers: Sequence[ServerState],
    bans_of: Mapping[ServerState, Bans],
    known: Lock,
) -> Iterator[Finding]:
    """The rules that need no approval to compare with. `known` has the text that reviewers have seen before."""
    by_config: dict[str, list[ServerState]] = {key: [] for key in project.configs}
    for state in servers:
        by_config[state.key].append(state)
    for key, config in project.configs.items():
        yield from validate(key, config)
        yield from _of_config(key, config, by_config[key], bans_of, project.levels)
    for state, own_bans in bans_of.items():
        if state.server.opaque:
            continue
        record = state.record_in(known)
        yield from bans.forbidden(state, own_bans)
        yield from packages.forbidden_origins(state)
        yield from platforms.escaped_by_renaming(state, own_bans.formers)
        yield from filters.review(state, record)
        yield from launches.review(state)
        yield from wording.review(state, record)
        yield from policy_entries.misspelt_bans(state, own_bans)
        yield from policy_entries.idle_corrections(state)


def _of_config(
    key: str, config: Config, servers: Sequence[ServerState], bans_of: Mapping[ServerState, Bans], levels: Levels
) -> Iterator[Finding]:
    stated = {state.name for state in servers if any(not limit.layer.is_above for limit in state.terms.platforms)}
    for finding in config.review([Resolved(state.server, state.inventory, state.outcomes) for state in servers]):
        if not (finding.rule == "every-platform" and finding.server in stated):
            yield finding._replace(config=key)
    running = [state for state in servers if state.server.runs]
    yield from collisions.collisions(running)
    yield from platforms.not_allowed(running, levels)
    yield from platforms.combinations(running, bans_of)
    yield from platforms.built_in_shell(running)


def _of_policy(
    project: Project, servers: Sequence[ServerState], bans_of: Mapping[ServerState, Bans]
) -> Iterator[Finding]:
    own = project.policy.own
    all_seen = project.is_whole and all(state.inventory for state in bans_of)
    yield from policy_entries.unread_in_layers(project.policy)
    yield from policy_entries.idle_exemptions(own, bans_of, project.today, all_seen)
    if project.is_whole:
        yield from policy_entries.strays(own, project.root, servers)
        yield from change.ungated(project)


def _unpinned(project: Project, running: Iterable[ServerState], approved: Lock | None) -> Iterator[Finding]:
    """Even where nothing is compared, the lockfile can say which version to write."""
    with suppress(Stop):
        approved = project.lock if approved is None else approved
    for state in running:
        yield from packages.unpinned(state, state.record_in(approved or {}))


def _drift(
    project: Project, servers: Sequence[ServerState], approved: Lock, so_far: Iterable[Finding]
) -> list[Finding]:
    forbidden = {_about(finding) for finding in so_far if finding.rule == "forbidden-tool"}
    found = list(gone(project, approved))
    # A server that cannot be seen is only a power, which format 1 does not cover.
    in_format_1 = any(approved.values()) and all(one.outdated for own in approved.values() for one in own.values())
    for state in servers:
        if state.server.runs and not (state.server.opaque and in_format_1):
            own = _drift_of(project, state, state.record_in(approved))
            found += [one for one in own if not (one.subject and _about(one) in forbidden)]
    base_has_format_2 = project.base and (project.base.lockfile or project.lockfile).version > 1
    lockfile = Document(project.lock_path, "").at()
    return [*found, *records.outdated(approved, project.base_lock if base_has_format_2 else {}, lockfile)]


def _drift_of(project: Project, state: ServerState, record: Record | None) -> Iterator[Finding]:
    earlier = project.earlier(state)
    differences = drift.from_record(state, record, earlier)
    yield from _under_base(project, state, record, differences) if project.base else differences
    if earlier and earlier.server.runs:
        yield from platforms.opened_unseen(state, earlier, project.levels)
    yield from varying.unstable(state, project.levels.leaves)
    yield from records.old_record(state, record, project.today)


def _under_base(
    project: Project, state: ServerState, record: Record | None, differences: Iterable[Finding]
) -> Iterator[Finding]:
    """A plain `lock` would change nothing about an unlisted config, or about an approval that had lapsed."""
    is_unlisted = project.base and state.config.document.path in project.base.unlisted
    written = state.record_in(project.lock)
    has_lapsed = record is state.record_in(project.approved) and record != written
    if written and has_lapsed:  # the file still has those approvals
        differences = [*(one for one in differences if one.rule != "unused-approval"), *grants.unused(state, written)]
    for finding in differences:
        if is_unlisted or (has_lapsed and finding.rule in ("new-platform", "new-power")):
            why = "" if is_unlisted else "; the lockfile has it, but the base had given it up"
            remedy = "if that is meant, run `mcp-gate lock --base`, and commit the lockfile"
            finding = finding._replace(message=finding.message + why, remedy=remedy, fix=Fix.RENEW)
        yield finding


def _findings_of_base(project: Project) -> list[Finding]:
    """What a check of the base, from its record, would say."""
    base = project.at_base()
    servers = [
        from_record(base, state, state.record_in(base.lock)) if state.server.runs else state for state in base.servers
    ]
    return evaluate(base, servers, base.lock).findings


def _about(finding: Finding) -> tuple[object, ...]:
    return finding.config, finding.server, finding.subject and finding.subject.name


def _was_tried(waiver: Waiver, project: Project, servers: Sequence[ServerState], approved: Lock | None) -> bool:
    """Whether this run could have made the finding that a waiver is for."""
    needed = (Source.LIVE,) if rules()[waiver.rule].stage is Stage.DRIFT else (Source.LIVE, Source.FILE, Source.RECORD)
    asked = (state for state in servers if waiver.server in (None, state.name) and state.server.runs)
    return (
        project.is_whole and approved is not None and all(state.source in (*needed, Source.UNSEEN) for state in asked)
    )


def _is_drift(finding: Finding) -> bool:
    return rules()[finding.rule].stage is Stage.DRIFT
