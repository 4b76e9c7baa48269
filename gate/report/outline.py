"""What a report for people shows, and in which order. The text and Markdown reports only lay it out."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from gate.basics.phrases import code, count, names, one_line
from gate.model.catalog import Stage, rules
from gate.model.finding import Cause, Finding, Severity, Subject
from gate.model.result import Result
from gate.report import summary
from gate.report.detail import ALL, VERBOSE, Detail
from gate.report.summary import TOOL_NOUNS

GAINS = ("forbidden-tool", "new-tool")  # the rules about a tool that the agent would get
_FEW_PLATFORMS = 4
_NEVER_FOLDED = (
    *("policy-loosened", "forbidden-tool", "forbidden-origin", "forbidden-combination", "new-tool", "new-power"),
    *("unusable-input", "server-unavailable", "schema", "ignored-setting"),
)


class Part(StrEnum):
    """The parts of a report, in their order."""

    LOOSENED = "loosened"
    ERRORS = "errors"
    APPROVED = "approved"
    RECORDED = "recorded"  # a tool that is filtered out goes into the lockfile too, but nothing approves it
    WARNINGS = "warnings"  # about text or tools that somebody has to read
    ADVICE = "advice"


class Group(NamedTuple):
    """The findings of one rule. If they are about tools, those are of one server."""

    part: Part
    findings: list[Finding]
    most: int  # how many are shown
    title: str = ""  # only if they are about tools

    @property
    def rule(self) -> str:
        return self.findings[0].rule

    @property
    def shown(self) -> list[Finding]:
        return self.findings[: self.most]

    @property
    def folded(self) -> list[Finding]:
        return self.findings[self.most :]


class Outline(NamedTuple):
    headline: tuple[str, str] | None
    not_caused: str
    groups: list[Group]
    notes: list[str]

    def of(self, part: Part) -> list[Group]:
        return [group for group in self.groups if group.part is part]


def outline(result: Result, detail: Detail) -> Outline:
    shows_inherited = result.strict or detail == VERBOSE
    inherited = [] if shows_inherited else [one for one in result.findings if one.cause is Cause.BASE]
    news = [one for one in result.findings if shows_inherited or one.cause is not Cause.BASE]
    approved, recorded = approved_and_recorded(result)
    placed = [
        *((_part_of(one), one) for one in _with_remedies_once(news)),
        *((Part.APPROVED, one) for one in approved),
        *((Part.RECORDED, one) for one in recorded),
    ]
    uses = Counter(one.server for one in result.servers)
    groups = list(_groups(placed, {name for name in uses if uses[name] > 1}, detail))
    groups.sort(key=lambda group: list(Part).index(group.part))
    notes = summary.notes(result, inherited, detail)
    if cut := [finding for group in groups[detail.essentials :] for finding in group.findings]:
        notes.insert(0, f"There is no room for {', '.join(summary.tally(cut, 'finding'))}.")
    return Outline(summary.headline(result), summary.not_caused(result, detail), groups[: detail.essentials], notes)


def approved_and_recorded(result: Result) -> tuple[list[Finding], list[Finding]]:
    recorded = [one for one in result.approvals if one.rule == "filtered-tool"]
    return [one for one in result.approvals if one.rule != "filtered-tool"], recorded


def _with_remedies_once(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Most differences from the lockfile have the same remedy."""
    said: set[str] = set()
    for finding in findings:
        if rules()[finding.rule].stage is Stage.DRIFT:
            yield finding._replace(remedy="") if finding.remedy in said else finding
            said.add(finding.remedy)
        else:
            yield finding


def _part_of(finding: Finding) -> Part:
    if finding.rule == "policy-loosened":
        return Part.LOOSENED
    if finding.severity == Severity.ERROR:
        return Part.ERRORS
    if finding.rule in (*TOOL_NOUNS, "hidden-instructions", "upgrade-held") or finding.changes:
        return Part.WARNINGS
    return Part.ADVICE


def _groups(placed: Iterable[tuple[Part, Finding]], namesakes: Collection[str], detail: Detail) -> Iterator[Group]:
    """`namesakes` are the servers that only their config tells apart."""
    found: dict[tuple[Part, object], list[Finding]] = {}
    for part, finding in placed:
        server = (finding.config, finding.server) if finding.rule in TOOL_NOUNS else None
        found.setdefault((part, (finding.rule, finding.severity, server)), []).append(finding)
    for (part, _), findings in found.items():
        first, title = findings[0], ""
        if first.rule in TOOL_NOUNS:
            config = f" in {code(first.config)}" if first.server in namesakes else ""
            title = f"{code(first.server)}{config} has {count(len(findings), TOOL_NOUNS[first.rule])}"
        if first.rule in ("removed-tool", "filtered-tool"):  # so that no rename is folded
            findings.sort(key=lambda one: not (subject(one).renamed_to or subject(one).renamed_from))
        if first.rule in _NEVER_FOLDED or part is Part.APPROVED:
            yield Group(part, findings, detail.essentials, title)
        else:
            yield Group(part, findings, detail.tools if title else detail.findings, title)


def subject(finding: Finding) -> Subject:
    assert finding.subject, "a finding about a tool has one"
    return finding.subject


def about(finding: Finding, detail: Detail) -> str:
    """What stands beside a tool's name."""
    tool = subject(finding)
    renamed = f"renamed from {code(tool.renamed_from)}" if tool.renamed_from else ""
    description = one_line(tool.description, detail.description) if detail.description else ""
    return ": ".join(filter(None, (renamed, finding.why or description)))


def by_reason(removed: Sequence[Finding]) -> dict[str, list[Subject]]:
    """A removed tool needs no row of its own, so those that went for the same reason share one."""
    found: dict[str, list[Subject]] = {}
    for finding in removed:
        tool = subject(finding)
        found.setdefault(f"renamed to {code(tool.renamed_to)}" if tool.renamed_to else finding.why, []).append(tool)
    return found


def reach(group: Group, detail: Detail) -> Iterator[tuple[str, str]]:
    """Where a group's tools would be offered and whether anybody would be asked, as labels and values."""
    if group.rule not in GAINS:
        return
    tools = [subject(finding) for finding in group.findings]
    if platforms := dict.fromkeys(platform for tool in tools for platform in tool.platforms):
        yield "platforms", names(platforms, ALL if detail == VERBOSE else _FEW_PLATFORMS)
    if unprompted := [tool.original for tool in tools if tool.unprompted]:
        is_all = 1 < len(tools) == len(unprompted)
        yield "run without a prompt", "all of them" if is_all else names(unprompted, detail.essentials)


def remedies(group: Group, detail: Detail) -> list[str]:
    """Each once. A renamed tool has its own, with the edit that the filter needs."""
    return list(dict.fromkeys(finding.remedy for finding in group.findings if finding.remedy))[: detail.tools]
