"""The report for a pull request or a job summary."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gate.basics.phrases import count, names, one_line, shorten
from gate.model.finding import ABSENT, Change, Finding
from gate.model.result import Result, Section
from gate.report import common
from gate.report.common import TOOL_RULES
from gate.report.safe import prose, span, verbatim
from gate.risk import DANGEROUS

_MARKS = {"pass": "✅", "fail": "❌", "error": "🛑"}


class _Detail(NamedTuple):
    rows: int  # of new and forbidden tools
    description: int  # characters
    others: int  # findings of any other one kind
    namesakes: Collection[str] = ()  # servers that only their config tells apart


_DETAILS = (_Detail(sys.maxsize, 240, 50), _Detail(sys.maxsize, 80, 15), _Detail(sys.maxsize, 0, 5))
_FEW_PLATFORMS = 3
_ROW_BYTES = 40  # the least that a row of tools takes


def render(result: Result, limit: int = sys.maxsize) -> str:
    """Within `limit` bytes. Detail goes first, and the names of new tools last."""
    rows = len(result.findings) + len(result.approvals)
    namesakes = common.namesakes(result)
    shrinking = (_Detail(limit // _ROW_BYTES >> step, 0, 3) for step in range(1, 20))
    for detail in (
        *(one for one in _DETAILS if rows * (_ROW_BYTES + one.description // 4) < limit or rows < 500),
        *shrinking,
    ):
        text = "\n\n".join(_blocks(result, detail._replace(namesakes=namesakes))) + "\n"
        if len(text.encode()) <= limit:
            return text
    return next(_blocks(result, _DETAILS[-1])) + "\n"


def _blocks(result: Result, detail: _Detail) -> Iterator[str]:
    verdict, grounds = common.headline(result)
    judged = f"{_MARKS[result.verdict]} mcp-gate {result.command} {verdict}: {grounds}"
    yield f"## {judged if common.judges(result) else 'mcp-gate ' + result.command}"
    if loosened := [finding for finding in result.findings if finding.rule == "policy-loosened"]:
        yield "### ⚠️ This change loosens the policy"
        yield _list([finding._replace(remedy="") for finding in loosened], max(detail.rows, 20))
    for section in result.sections:
        yield from _section(section, detail)
    errors = [finding for finding in result.findings if finding.severity == "error"]
    yield from _findings(errors, detail, "###", "Errors")
    if result.approvals:
        yield f"### The lockfile's change approves {', '.join(common.tally(result.approvals, 'change'))}"
        yield from _findings(result.approvals, detail, "####", "Servers")
    if advice := [one for one in result.findings if one.severity != "error" and one.rule != "policy-loosened"]:
        yield from _findings([one for one in advice if one.rule in TOOL_RULES], detail, "###", "")
        if rest := [one for one in advice if one.rule not in TOOL_RULES]:
            lists = "\n".join(_list(group, detail.others) for group in common.grouped(rest, by_server=False))
            yield _details(f"Advice: {count(len(rest), 'finding')}", lists, result.strict)
    yield from map(prose, common.notes(result, max(detail.others * 10, 30)))
    if result.next_command:
        when = " once that is put right" * result.retries
        yield f"**Next**, on your machine{when}:\n\n{_fenced(shorten(result.next_command, 2000), 'sh')}"


def _findings(findings: Sequence[Finding], detail: _Detail, heading: str, other_title: str) -> Iterator[str]:
    groups = list(common.grouped(findings, by_server=False))
    tools = [group for group in groups if group[0].rule in TOOL_RULES]
    for group in (group for group in tools if group[0].rule in ("forbidden-tool", "new-tool")):
        yield f"{heading} {count(len(group), TOOL_RULES[group[0].rule][0])}"
        yield _tool_table(group, detail.rows, detail)
    if others := [group for group in groups if group[0].rule not in TOOL_RULES]:
        yield f"{heading} {other_title}"
        yield "\n".join(
            _list(group, detail.others * (4 if group[0].rule in common.NEVER_FOLDED else 1)) for group in others
        )
    for group in tools:
        title = count(len(group), TOOL_RULES[group[0].rule][0])
        if group[0].rule == "changed-tool":
            serious = sum(one.changes[0].kind in ("parameter", "hint") for one in group)
            yield _details(title + f", {serious:,} in parameters or hints" * bool(serious), _diffs(group, detail))
        elif group[0].rule not in ("forbidden-tool", "new-tool"):
            yield _details(title, _tool_table(group, detail.others * 4, detail))


def _tool_table(group: Sequence[Finding], most: int, detail: _Detail) -> str:
    description = detail.description
    registers = group[0].rule in ("new-tool", "forbidden-tool")
    platforms = registers and any(one.subject and one.subject.platforms for one in group)
    why = group[0].rule in ("forbidden-tool", "removed-tool") and bool(description)
    columns = [
        "Class",
        "Tool",
        "Server",
        *["Description"] * bool(description),
        *["Platforms"] * platforms,
        *["Why"] * why,
    ]
    rows = []
    for finding in group[:most]:
        assert finding.subject
        _, original, risk, text, on = finding.subject[:5]
        row = [
            f"**{risk}**" if risk in DANGEROUS else risk,
            span(shorten(original, 200)),
            prose(common.server_of(finding, detail.namesakes)),
        ]
        row += [prose(one_line(text, description))] if description else []
        row += [_platforms(on)] if platforms else []
        rows.append(row + ([prose(finding.why)] if why else []))
    legend = "\n".join(_platform_legend(group[:most])) if platforms and description else ""
    table = _table(columns, rows) + _more(len(group) - most, "\n\n")
    return f"{table}\n\n{_details('Their platforms', legend)}" if legend else table


@cache
def _platforms(platforms: tuple[str, ...]) -> str:
    if len(platforms) > _FEW_PLATFORMS:
        return f"{span(shorten(platforms[0], 200))}&nbsp;+{len(platforms) - 1}"
    return prose(names(platforms)) or "none"


def _platform_legend(group: Sequence[Finding]) -> Iterator[str]:
    """What the table's cells abbreviate."""
    servers: dict[tuple[str, ...], dict[str | None, None]] = {}
    for finding in group:
        if finding.subject and len(finding.subject.platforms) > _FEW_PLATFORMS:
            servers.setdefault(finding.subject.platforms, {})[finding.server] = None
    for platforms, own in servers.items():
        yield "- " + prose(f"{names(own, 20)}: {names(platforms, 40)}")


def _diffs(group: Sequence[Finding], detail: _Detail) -> str:
    lines = []
    for finding in group[: detail.others]:
        lines.append(
            f"- {span(shorten(str(finding.tool), 200))} of {prose(common.server_of(finding, detail.namesakes))}"
        )
        shown = finding.changes[: detail.others // 4 + 1]
        lines += (f"  - {_change(change, 100 + detail.description * 4)}" for change in shown)
        if rest := finding.changes[len(shown) :]:
            lines.append(f"  - and {count(len(rest), 'more field')}")
    return "\n".join(lines) + _more(len(group) - detail.others, "\n- ")


def _change(change: Change, most: int) -> str:
    """Only prose is struck out and underlined: JSON would be hard to read that way."""
    runs = list(common.word_diff(change, most))
    short = change.field.removeprefix("inputSchema.properties.")
    field = "parameter " * (short != change.field) + span(shorten(short, 200))
    if change.kind == "wording" and (isinstance(change.before, str) or isinstance(change.after, str)):
        tags = {"-": "<del>{}</del>", "+": "<ins>{}</ins>", "": "{}"}
        return f"{field}: {' '.join(tags[mark].format(prose(words)) for mark, words in runs)}"
    before, after = (span(" ".join(words for mark, words in runs if mark != other)) for other in "+-")
    if change.after is ABSENT:
        return f"removed {field}" + f": {before}" * (not isinstance(change.before, dict))
    return f"**new** {field}: {after}" if change.before is ABSENT else f"{field}: {before} → {after}"


def _list(group: Sequence[Finding], most: int) -> str:
    lines = []
    for finding in group[:most]:
        where = common.locate(finding, in_repository=True)
        place = f" ({span(f'{where.file}:{where.line}')})" if where else ""
        remedy = f"<br>{prose('Fix: ' + finding.remedy)}" if finding.remedy else ""
        lines.append(f"- **{finding.rule}**{place}: {prose(finding.message)}{remedy}")
        if finding.log:
            lines += (f"  {line}" for line in _fenced("\n".join(finding.log), "text").split("\n"))
    return "\n".join(lines) + _more(len(group) - most, "\n- ")


def _section(section: Section, detail: _Detail) -> Iterator[str]:
    if section.title:
        yield f"### {prose(section.title)}"
    yield from map(prose, section.lines)
    if section.rows:
        rows = ([prose(cell) for cell in row] for row in section.rows[: detail.rows])
        yield _table([prose(column) for column in section.columns], rows) + _more(
            len(section.rows) - detail.rows, "\n\n"
        )
    if section.verbatim:
        yield _fenced(section.verbatim, "diff") if section.title else section.verbatim


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))


def _more(number: int, lead: str) -> str:
    return f"{lead}and {number:,} more, which `--verbose` or `--format json` shows" if number > 0 else ""


def _details(summary: str, body: str, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _fenced(text: str, language: str) -> str:
    lines = (line.replace("``", r"\x60\x60") for line in verbatim(text))
    return "\n".join((f"```{language}", *lines, "```"))
