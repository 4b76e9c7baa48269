"""Under `--base`: which findings are not the change's doing."""

import re
from collections.abc import Iterable, Sequence

from gate.engine import change
from gate.engine.project import Project
from gate.model.finding import Cause, Finding, Severity
from gate.model.item import Item, Kind
from gate.model.result import Source
from gate.rules import definitions
from gate.rules.state import ServerState

_ABOUT_TOOLS = ("new-tool", "changed-tool", "removed-tool", "filtered-tool", "forbidden-tool")
_ABOUT_TEXTS = {"changed-instructions": Kind.INSTRUCTIONS, "changed-prompt": Kind.PROMPT}
_DONE_BY_A_SERVER = (*_ABOUT_TOOLS, *_ABOUT_TEXTS, "package-changed")


def with_causes(
    project: Project, servers: Sequence[ServerState], findings: Sequence[Finding], of_base: Iterable[Finding]
) -> list[Finding]:
    inherited = set(map(_gist, of_base))
    drifted = {(one.config, one.server) for one in findings if one.rule in _DONE_BY_A_SERVER}
    by_itself: dict[tuple[str | None, str | None], ServerState] = {
        (state.key, state.name): state
        for state in servers
        if (state.key, state.name) in drifted
        and state.source is Source.LIVE
        and change.changed_by_itself(project, state)
    }
    recorded = {state: _as_recorded(project, state) for state in by_itself.values()}

    def is_by_server(finding: Finding) -> bool:
        state = by_itself.get((finding.config, finding.server))
        if state is None or finding.rule not in _DONE_BY_A_SERVER:
            return False
        if finding.rule == "forbidden-tool":  # a ban also starts to bite when its exception ends
            return finding.subject is not None and finding.subject.original not in recorded[state]
        # What a record never saw, as after an offline migration, is not known to have changed.
        record = state.record_in(project.lock)
        return finding.rule not in _ABOUT_TEXTS or bool(record and _ABOUT_TEXTS[finding.rule] in record.inventory.seen)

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
    """What makes two findings the same. A policy that is cited is the base's there, and its line may have moved."""
    message = re.sub(r":\d+`", "`", finding.message).replace("the base's ", "the ")
    return finding.rule, finding.config, finding.server, finding.tool, message
