"""The report for a pull request or a job summary."""

from collections.abc import Iterable, Iterator, Sequence

from gate.basics.phrases import count, names, shorten
from gate.model.finding import Change, Finding
from gate.model.result import Result, Section, Verdict
from gate.report import changes, summary
from gate.report.detail import ALL, VERBOSE, Detail
from gate.report.location import locate
from gate.report.outline import GAINS, Group, Outline, Part, about, by_reason, outline, reach, remedies, subject
from gate.report.safe import prose, span, verbatim
from gate.report.word_diff import Mark
from gate.risk import DANGEROUS

_MARKS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.ERROR: "🛑"}
_RUNS = {Mark.KEPT: "{}", Mark.REMOVED: "<del>{}</del>", Mark.ADDED: "<ins>{}</ins>"}
_SHOWS_ALL = "(`--verbose` shows all)"
_ROOMY_ROW_BYTES, _LEAST_ROW_BYTES = 100, 20  # what a new tool or parameter takes

_ROOMY = Detail(tools=50, findings=50, description=240, text=1000)
_TIGHT = Detail(tools=5, findings=3, changes=2, description=0, text=100)


def render(result: Result, limit: int = ALL, verbose: bool = False) -> str:
    """Within `limit` bytes. Detail goes first, and the names of new tools last."""
    detail = VERBOSE if verbose else _first_try(result, limit)
    while detail.essentials > 0:
        page = "\n\n".join(_blocks(result, detail)) + "\n"
        if (size := len(page.encode())) <= limit:
            return page
        detail = _less(detail, limit / size, names_shown=page.count("`") // 2)
    return _heading(result, outline(result, _TIGHT)) + "\n"


def _first_try(result: Result, limit: int) -> Detail:
    """A page that would be too long is not worth writing."""
    findings = (*result.findings, *result.approvals)
    rows = sum(change.adds_parameter for finding in findings for change in finding.changes)
    rows += sum(finding.rule in GAINS for finding in findings)
    return _ROOMY if rows * _ROOMY_ROW_BYTES < limit else _TIGHT._replace(essentials=limit // _LEAST_ROW_BYTES)


def _less(detail: Detail, share: float, names_shown: int) -> Detail:
    """What to try next, where only a `share` of the page fits."""
    if detail == _ROOMY and share > 1 / 3:
        return Detail()
    if detail.description:
        return _TIGHT
    return _TIGHT._replace(essentials=int(min(detail.essentials, names_shown) * min(share, 0.9)))


def _heading(result: Result, report: Outline) -> str:
    if report.headline:
        return f"## {_MARKS[result.verdict]} {': '.join(report.headline)}"
    return f"## mcp-gate {result.command}"


def _blocks(result: Result, detail: Detail) -> Iterator[str]:
    report = outline(result, detail)
    yield _heading(result, report)
    if report.not_caused:
        yield f"> {prose(report.not_caused)}"
    if loosened := report.of(Part.LOOSENED):
        yield "### ⚠️ This change loosens the policy"
        yield _list(loosened, detail, with_remedies=False)
    for section in result.sections:
        yield from _section(section, detail)
    yield from _groups(report.of(Part.ERRORS), "### Errors", "###", detail)
    if approved := report.of(Part.APPROVED):
        what = summary.tally((finding for group in approved for finding in group.findings), "change")
        yield f"### The lockfile's change approves {', '.join(what)}"
        yield from _groups(approved, "#### Servers", "####", detail)
    yield from _groups(report.of(Part.RECORDED), "", "### Held back:", detail)
    yield from _groups(report.of(Part.WARNINGS), "### Warnings", "###", detail)
    if advice := report.of(Part.ADVICE):
        title = f"Advice: {count(sum(len(group.findings) for group in advice), 'finding')}"
        yield _details(title, _list(advice, detail), is_open=result.strict)
    if report.notes:
        yield "<br>".join(map(prose, report.notes))
    if result.next_command:
        when = " once that is put right" if result.retries else ""
        yield f"**Next**, on your machine{when}:\n{_fenced(shorten(result.next_command, 2000), 'sh')}"


def _groups(groups: Sequence[Group], list_heading: str, tools_heading: str, detail: Detail) -> Iterator[str]:
    """New and forbidden tools come first, and other changes to tools last."""
    for group in groups:
        if group.rule in GAINS:
            yield from _tools(group, tools_heading, detail)
    if others := [group for group in groups if not group.title]:
        yield list_heading
        yield _list(others, detail)
    for group in groups:
        if group.title and group.rule not in GAINS:
            yield from _tools(group, tools_heading, detail)


def _tools(group: Group, heading: str, detail: Detail) -> Iterator[str]:
    yield f"{heading} {prose(group.title)}"
    layouts = {"changed-tool": _changed_tools, "removed-tool": _removed_tools}
    yield from layouts.get(group.rule, _listed_tools)(group, detail)
    asides = [*reach(group, detail), *(("fix", remedy) for remedy in remedies(group, detail))]
    if asides:
        yield "<br>".join(f"**{label.capitalize()}:** {prose(text)}" for label, text in asides)


def _listed_tools(group: Group, detail: Detail) -> Iterator[str]:
    rows = []
    for finding in group.shown:
        tool = subject(finding)
        risk = f"**{tool.risk}**" if tool.risk in DANGEROUS else tool.risk
        rows.append([risk, span(shorten(tool.original, 200)), prose(about(finding, detail))])
    yield _table(["Class", "Tool", "Description"], rows)
    yield from _more(len(group.folded))


def _removed_tools(group: Group, detail: Detail) -> Iterator[str]:
    reasons = by_reason(group.shown).items()
    yield "\n".join("- " + prose(f"{names((one.original for one in tools), ALL)}: {why}") for why, tools in reasons)
    yield from _more(len(group.folded))


def _changed_tools(group: Group, detail: Detail) -> Iterator[str]:
    """What the text report folds away is here a click away, as far as there is room."""

    def item(row: changes.Row, found: Sequence[Change]) -> str:
        title = prose(row.title(len(group.findings), detail))
        return f"- **{title}**{'<br>' if len(found) > 1 else ': '}{_changes(found, detail)}"

    rows = changes.rows(group.findings, detail)
    yield "\n".join(item(row, row.shown) for row in rows if row.shown)
    if folded := [row for row in rows if row.folded]:
        fitting = [(row, row.folded[: detail.tools]) for row in folded[: detail.tools]]
        items = [item(row, found) for row, found in fitting]
        number = sum(len(row.folded) for row in folded)
        items += (f"- {line}" for line in _more(number - sum(len(found) for _, found in fitting)))
        yield _details(count(number, "more change"), "\n".join(items))


def _changes(found: Iterable[Change], detail: Detail) -> str:
    return "<br>".join(
        " ".join(_RUNS[mark].format(prose(text)) for text, mark in changes.in_words(change, detail.text))
        for change in found
    )


def _list(groups: Iterable[Group], detail: Detail, with_remedies: bool = True) -> str:
    lines: list[str] = []
    for group in groups:
        for finding in group.shown:
            lines += _item(finding if with_remedies else finding._replace(remedy=""), detail)
        lines += (f"- {line}" for line in _more(len(group.folded)))
    return "\n".join(lines)


def _item(finding: Finding, detail: Detail) -> Iterator[str]:
    where = locate(finding, in_repository=True)
    place = f" ({span(f'{where.file}:{where.line}')})" if where else ""
    parts = [
        f"- **{finding.rule}**{place}: {prose(finding.message)}",
        _changes(finding.changes[: detail.tools], detail),
        *_more(len(finding.changes) - detail.tools),
        f"**Fix:** {prose(finding.remedy)}" if finding.remedy else "",
    ]
    yield "<br>".join(filter(None, parts))
    if finding.log:
        yield from (f"  {line}" for line in _fenced("\n".join(finding.log), "text").split("\n"))


def _section(section: Section, detail: Detail) -> Iterator[str]:
    if section.title:
        yield f"### {prose(section.title)}"
    yield from map(prose, section.lines)
    if section.rows:
        rows = ([prose(cell) for cell in row] for row in section.rows[: detail.essentials])
        yield _table([prose(column) for column in section.columns], rows)
        yield from _more(len(section.rows) - detail.essentials)
    if section.verbatim:
        yield _fenced(section.verbatim, "diff") if section.title else section.verbatim


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, [":--"] * len(columns), *rows))


def _more(number: int) -> Iterator[str]:
    if number > 0:
        yield f"and {number:,} more {_SHOWS_ALL}"


def _details(title: str, body: str, is_open: bool = False) -> str:
    return f"<details{' open' if is_open else ''}><summary>{title}</summary>\n\n{body}\n\n</details>"


def _fenced(text: str, language: str) -> str:
    lines = (line.replace("``", r"\x60\x60") for line in verbatim(text))
    return "\n".join((f"```{language}", *lines, "```"))
