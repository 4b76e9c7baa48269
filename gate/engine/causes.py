"""Under `--base`: which findings are not the change's doing."""

import re
from collections.abc import Iterable, Sequence

from gate.engine import change
from gate.engine.project import Project
from gate.model.finding import Cause, Finding, Severity
from gate.model.item import Item
from gate.model.result import Source
from gate.rules import definitions
from gate.rules.state import ServerState

_DONE_BY_A_SERVER = (
    *("new-tool", "changed-tool", "removed-tool", "filtered-tool", "forbidden-tool"),
    *("changed-instructions", "changed-prompt", "package-changed"),
)


def with_causes(
    project: Project, servers: Sequence[ServerState], findings: Sequence[Finding], of_base: Iterable[Finding]
) -> list[Finding]:
    inherited = set(map(_gist, of_base))
    drifted = {(one.config, one.server) for one in findings if one.rule in _DONE_BY_A_SERVER}
    # For each server that changed by itself, the tools that are still as they were.
    steady: dict[tuple[str | None, str | None], set[str]] = {
        (state.key, state.name): _as_recorded(project, state)
        for state in servers
        if (state.key, state.name) in drifted
        and state.source is Source.LIVE
        and change.changed_by_itself(project, state)
    }

    def is_by_server(finding: Finding) -> bool:
        unchanged = steady.get((finding.config, finding.server))
        if unchanged is None or finding.rule not in _DONE_BY_A_SERVER:
            return False
        # A ban can start to bite with no change to the tool, as when an exception ends.
        return not (finding.rule == "forbidden-tool" and finding.subject and finding.subject.original in unchanged)

    def cause(finding: Finding) -> Cause | None:
        if is_by_server(finding):
            return Cause.SERVER
        return Cause.BASE if finding.severity is not Severity.ERROR and _gist(finding) in inherited else None

    return [finding._replace(cause=cause(finding)) for finding in findings]


def _as_recorded(project: Project, state: ServerState) -> set[str]:
    record = state.record_in(project.lock)
    recorded: dict[str, Item] = {tool.name: tool for tool in record.inventory.tools} if record else {}
    return {
        one.original
        for one in state.outcomes
        if not one.tool or (one.original in recorded and not definitions.differ(recorded[one.original], one.tool))
    }


def _gist(finding: Finding) -> tuple[object, ...]:
    """What makes two findings the same. A line that is cited may have moved."""
    return finding.rule, finding.config, finding.server, finding.tool, re.sub(r":\d+`", "`", finding.message)
