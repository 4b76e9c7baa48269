"""A first lockfile on one screen. It approves everything, so a list of all that it approves would go unread."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gate.basics.phrases import code, count, one_line
from gate.model.finding import Finding, Severity, Subject
from gate.model.result import Coverage, Result, Section, Source
from gate.risk import DANGEROUS, RISKS

_MOST_TOOLS = 12


class _Tool(NamedTuple):
    server: tuple[str | None, str | None]  # its config and name
    subject: Subject


def condensed(result: Result) -> Result:
    """Errors stay as they are."""
    dangerous = [
        _Tool((one.config, one.server), one.subject)
        for one in result.approvals
        if one.rule == "new-tool" and one.subject and one.subject.risk in DANGEROUS
    ]
    dangerous.sort(key=lambda tool: RISKS.index(tool.subject.risk))
    return result._replace(
        findings=[one for one in result.findings if one.severity is Severity.ERROR],
        approvals=(),
        sections=[*_servers(result.servers, dangerous), *_most_dangerous(dangerous)],
        notes=[*_warnings(result.findings), *result.notes],
    )


def _servers(servers: Sequence[Coverage], dangerous: Sequence[_Tool]) -> Iterator[Section]:
    risks: dict[tuple[str | None, str | None], Counter[str]] = {(one.config, one.server): Counter() for one in servers}
    for tool in dangerous:
        risks[tool.server][tool.subject.risk] += 1
    rows = [(code(one.server), code(one.config), _tools(one), _tally(risks[one.config, one.server])) for one in servers]
    if rows:
        title = f"{count(sum(one.registered for one in servers), 'tool')} from {count(len(servers), 'server')}"
        yield Section(title, columns=("Server", "Config", "Tools", "Dangerous"), rows=rows)


def _tools(server: Coverage) -> str:
    return f"{server.registered:,}" if server.source is Source.LIVE else server.source


def _tally(uses: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in uses.items())


def _most_dangerous(dangerous: Sequence[_Tool]) -> Iterator[Section]:
    """Within a class the servers take turns, so that a large one does not fill the list."""
    turns: Counter[object] = Counter()
    ranked = []
    for server, subject in dangerous:
        turns[server, subject.risk] += 1
        ranked.append((RISKS.index(subject.risk), turns[server, subject.risk], subject))
    shown = [subject for _, _, subject in sorted(ranked, key=lambda one: one[:2])[:_MOST_TOOLS]]
    if shown:
        rows = [(one.risk, code(one.name), one_line(one.description, 44)) for one in shown]
        title = f"The most dangerous: {len(shown)} of {len(dangerous):,} (`mcp-gate tools` lists all)"
        yield Section(title, columns=("Class", "Tool", "Description"), rows=rows)


def _warnings(findings: Sequence[Finding]) -> Iterator[str]:
    if uses := Counter(code(one.rule) for one in findings if one.severity is Severity.WARNING):
        yield f"`mcp-gate check` shows {count(uses.total(), 'warning')}: {_tally(uses)}."
