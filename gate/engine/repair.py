"""Locking anew where the lockfile has merge conflict markers."""

from collections.abc import Sequence
from dataclasses import replace

from gate.engine import paths
from gate.engine.evaluate import approvals
from gate.engine.plan import Plan
from gate.engine.project import Project
from gate.lockfile import conflicts, layout
from gate.model.finding import Finding, Fix, cannot
from gate.model.record import Lock, intact_only
from gate.rules.state import ServerState


def without_conflict(project: Project) -> tuple[Project, list[Lock]]:
    """The project with only the records that are not in dispute, and the sides. With no conflict, it is as it was."""
    content = project.lock_content or b""
    if b"\n<<<<<<<" not in b"\n" + content:
        return project, []
    marked = conflicts.marked_sides(project.lock_path, content)
    agreed = replace(project, lock_content=layout.render(conflicts.undisputed(marked)))
    return agreed, conflicts.merging_sides(project.lock_path) or marked


def require_whole_repair(project: Project, plan: Plan) -> None:
    left_out = [key for key in project.lock if key not in project.configs and paths.path_of(key, project.root).exists()]
    disputed = [one.name for one in project.servers if one.server.runs and not one.record_in(project.lock)]
    if plan.only or (project.options.config and left_out) or (project.options.offline and {*disputed} - {*plan.saved}):
        message = "the lockfile has merge conflict markers, and cannot be repaired in part or from its own record"
        raise cannot(message, "run `mcp-gate lock` for all configs and servers", fix=Fix.LIST)


def new_to_every_side(
    project: Project, servers: Sequence[ServerState], sides: Sequence[Lock], after: Lock
) -> list[Finding]:
    """What the repair approves that neither side did. A side's record counts only if it matches its digest."""
    by_side = [_by_topic(approvals(project, servers, intact_only(side), after)) for side in sides or [{}]]
    shared = [topic for topic in by_side[0] if all(topic in found for found in by_side)]
    # Where one side lacks a tool and the other has it otherwise, the difference says more.
    return [
        one for topic in shared for one in max((found[topic] for found in by_side), key=lambda own: len(own[0].changes))
    ]


def _by_topic(findings: Sequence[Finding]) -> dict[object, list[Finding]]:
    found: dict[object, list[Finding]] = {}
    for finding in findings:
        found.setdefault(_topic(finding), []).append(finding)
    return found


def _topic(finding: Finding) -> tuple[object, ...]:
    if finding.subject:
        return finding.config, finding.server, finding.subject.name, finding.rule == "removed-tool"
    return finding.config, finding.server, finding.rule, finding.tool, finding.place
