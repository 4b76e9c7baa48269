"""The report for a terminal or a log. Every line starts with words of ours, so none can be a workflow command."""

from collections.abc import Iterable, Iterator

from gate.basics.phrases import count, names, shorten
from gate.documents.excerpt import Excerpt, excerpt
from gate.model.catalog import Stage, rules
from gate.model.finding import Change, Finding, Severity, Subject
from gate.model.result import Result, Section, Verdict
from gate.report import changes, terminal
from gate.report.detail import VERBOSE, Detail
from gate.report.location import Location, locate
from gate.report.outline import Group, Outline, Part, about, by_reason, outline, reach, remedies, subject
from gate.report.safe import verbatim, visible
from gate.report.terminal import Paint
from gate.report.word_diff import Mark
from gate.risk import DANGEROUS

_STYLES: dict[str, str] = {
    Severity.ERROR: "bold red",
    Severity.WARNING: "bold yellow",
    Severity.INFO: "bold cyan",
    Part.APPROVED: "bold green",
    Part.RECORDED: "bold cyan",
}
_VERDICTS = {Verdict.PASS: "bold green", Verdict.FAIL: "bold red", Verdict.ERROR: "bold magenta"}
_SIGNS = {"forbidden-tool": "!", "new-tool": "+", "changed-tool": "~", "removed-tool": "-", "filtered-tool": "?"}
_RUNS = {Mark.KEPT: ("none", "{}"), Mark.REMOVED: ("red", "[-{}-]"), Mark.ADDED: ("green", "{{+{}+}}")}
_SHOWS_ALL = "(--verbose shows all)"
_WIDEST_NAME = 56
_WIDEST_CELL = 72


class _Unbroken(str):
    """A line that wrapping would spoil: one to copy, or one that another points into."""


def render(result: Result, paint: Paint = terminal.plain, verbose: bool = False) -> str:
    detail, width = VERBOSE if verbose else Detail(), terminal.width()
    blocks = _Layout(paint, detail, width).blocks(result, outline(result, detail))
    return "\n\n".join(filter(None, ("\n".join(_wrapped(block, width)) for block in blocks))) + "\n"


def _wrapped(lines: Iterable[str], width: int | None) -> Iterator[str]:
    for line in lines:
        yield from terminal.wrap(line, None if isinstance(line, _Unbroken) else width)


class _Layout:
    def __init__(self, paint: Paint, detail: Detail, width: int | None) -> None:
        self.paint, self.detail, self.width = paint, detail, width
        self.quoted: set[Location] = set()  # the lines of source that have been shown

    def blocks(self, result: Result, report: Outline) -> Iterator[Iterable[str]]:
        yield from map(self.section, result.sections)
        for part in Part:
            brief: list[str] = []
            for group in report.of(part):
                if group.title:
                    yield self.tools(group)
                elif _has_source(group):
                    yield self.findings(group)
                else:
                    brief += self.findings(group)
            yield brief
        yield self.ending(result, report)

    def ending(self, result: Result, report: Outline) -> Iterator[str]:
        yield from map(visible, filter(None, (*report.notes, report.not_caused)))
        if report.headline:
            verdict, grounds = report.headline
            yield f"{self.paint(_VERDICTS[result.verdict], verdict)}: {grounds}"
        if result.next_command:
            when = ", once that is put right" if result.retries else ""
            yield _Unbroken(f"Next{when}: {self.paint('bold', visible(result.next_command))}")

    def findings(self, group: Group) -> Iterator[str]:
        for index, finding in enumerate(group.shown):
            if not _has_source(group):
                yield from self.in_brief(group, finding)
                continue
            if index:
                yield ""
            helps = [finding.remedy] if finding.remedy else []
            yield from self.in_full(group, finding, finding.message, self.own_changes(finding), helps)
        if group.folded:
            servers = names(dict.fromkeys(finding.server for finding in group.folded if finding.server))
            where = f", in {servers}" if servers else ""
            yield visible(f"  ... and {len(group.folded):,} more like this{where} {_SHOWS_ALL}")

    def in_brief(self, group: Group, finding: Finding) -> Iterator[str]:
        where = locate(finding)
        remedy = self.paint("dim", f" ({visible(finding.remedy)})") if finding.remedy else ""
        yield f"{self.label(group)}: {visible(f'{where}: {finding.message}' if where else finding.message)}{remedy}"
        yield from (f"   {line}" for line in self.own_changes(finding))
        yield from (f"   | stderr: {visible(line)}" for line in finding.log)

    def in_full(
        self, group: Group, finding: Finding, message: str, body: Iterable[str], helps: Iterable[str]
    ) -> Iterator[str]:
        yield f"{self.label(group)}: {self.paint('bold', visible(message))}"
        where = None if group.part in (Part.APPROVED, Part.RECORDED) else locate(finding)
        margin = " " * len(str(where.line if where else 1))
        bar = self.paint("blue", f" {margin} |")
        if where:
            yield f" {margin}{self.paint('blue', '-->')} {visible(str(where))}"
        if where and where not in self.quoted and finding.place and (source := excerpt(finding.place)):
            self.quoted.add(where)
            before, marked, after = _clipped(source, self.width and self.width - len(f" {margin} | "))
            carets = self.paint(_STYLES[_standing(group)], "^" * max(len(marked), 1))
            yield _Unbroken(f" {self.paint('blue', f'{where.line} |')} {visible(before + marked + after)}")
            yield _Unbroken(f"{bar} {' ' * len(before)}{carets}")
        yield from (f" {margin} {line}" for line in body)
        yield from (f"{bar} stderr: {visible(line)}" for line in finding.log)
        yield from (f" {margin} {self.aside('help', text)}" for text in helps)

    def label(self, group: Group) -> str:
        return self.paint(_STYLES[_standing(group)], f"{_standing(group)}[{group.rule}]")

    def aside(self, label: str, text: str) -> str:
        return f"{self.paint('blue', '=')} {label}: {visible(text)}"

    def tools(self, group: Group) -> Iterator[str]:
        layouts = {"changed-tool": self.changed_tools, "removed-tool": self.removed_tools}
        rows = layouts.get(group.rule, self.listed_tools)(group)
        body = [*rows, *(self.aside(label, text) for label, text in reach(group, self.detail))]
        return self.in_full(group, group.findings[0], group.title, body, remedies(group, self.detail))

    def listed_tools(self, group: Group) -> Iterator[str]:
        labels = [visible(_name(subject(finding))) for finding in group.shown]
        width = min(max(map(len, labels)), _WIDEST_NAME)
        for finding, label in zip(group.shown, labels, strict=True):
            risk = subject(finding).risk
            painted_risk = self.paint("red" if risk in DANGEROUS else "none", risk.ljust(10))
            words = self.paint("dim", visible(about(finding, self.detail)))
            yield f"{_SIGNS[group.rule]} {painted_risk} {label.ljust(width)}  {words}".rstrip()
        yield from self.more_tools(group)

    def removed_tools(self, group: Group) -> Iterator[str]:
        for reason, tools in by_reason(group.shown).items():
            yield visible(f"{_SIGNS[group.rule]} {', '.join(map(_name, tools))}: {reason}")
        yield from self.more_tools(group)

    def more_tools(self, group: Group) -> Iterator[str]:
        if group.folded:
            some = names((_name(subject(finding)) for finding in group.folded), self.detail.tools)
            yield visible(f"{_SIGNS[group.rule]} and {len(group.folded):,} more {_SHOWS_ALL}: {some}")

    def changed_tools(self, group: Group) -> Iterator[str]:
        rows = changes.rows(group.findings, self.detail)
        for row in rows:
            title = self.paint("bold", visible(row.title(len(group.findings), self.detail).replace("`", "")))
            yield from (f"{_SIGNS[group.rule]} {title}: {self.change(change)}" for change in row.shown)
        if rest := changes.left_out(rows, self.detail):
            yield visible(f"{_SIGNS[group.rule]} {rest} {_SHOWS_ALL}")

    def own_changes(self, finding: Finding) -> Iterator[str]:
        yield from (f"| {self.change(change)}" for change in finding.changes[: self.detail.tools])
        if rest := finding.changes[self.detail.tools :]:
            yield f"| and {count(len(rest), 'more change')} {_SHOWS_ALL}"

    def change(self, change: Change) -> str:
        parts = []
        for text, mark in changes.in_words(change, self.detail.text):
            style, form = _RUNS[mark]
            parts.append(self.paint(style, visible(form.format(text))))
        return " ".join(parts)

    def section(self, section: Section) -> Iterator[str]:
        if section.title:
            yield self.paint("bold", visible(section.title))
        yield from (f"  {visible(line)}" for line in section.lines)
        if section.rows:
            head, *rows = _aligned([section.columns, *section.rows])
            yield "  | " + self.paint("underline", "  ".join(head).rstrip())
            for row in rows:
                cells = (self.paint("red", cell) if cell.strip() in (*DANGEROUS, "failed") else cell for cell in row)
                yield "  | " + "  ".join(cells).rstrip()
        yield from map(_Unbroken, verbatim(section.verbatim))


def _standing(group: Group) -> str:
    return group.part if group.part in (Part.APPROVED, Part.RECORDED) else str(group.findings[0].severity)


def _has_source(group: Group) -> bool:
    """Errors, and what is wrong with a file as written, come with their source. Anything else takes a line."""
    return group.part is Part.ERRORS or (group.part is Part.ADVICE and rules()[group.rule].stage is Stage.VALIDATION)


def _clipped(source: Excerpt, room: int | None) -> Excerpt:
    before, marked, after = map(visible, source)
    if room is None or len(before + marked + after) <= room:
        return Excerpt(before, marked, after)
    before = before[-room // 2 :]
    marked = marked[: room - len(before)]
    return Excerpt(before, marked, after[: room - len(before + marked)])


def _name(tool: Subject) -> str:
    name, original = shorten(tool.name, 200), shorten(tool.original, 200)
    return name if name.endswith(original) else f"{name} ({original})"


def _aligned(table: Iterable[Iterable[str]]) -> list[list[str]]:
    rows = [[visible(cell.replace("`", "")) for cell in row] for row in table]
    widths = [min(max(map(len, column)), _WIDEST_CELL) for column in zip(*rows, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
