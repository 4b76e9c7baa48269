"""The report for a terminal or a log. Every line starts with words of ours, so none can be a workflow command."""

import sys
from collections.abc import Collection, Iterator, Sequence

from gate.basics.phrases import count, names, one_line
from gate.documents.excerpt import excerpt
from gate.model.catalog import rules
from gate.model.finding import Finding
from gate.model.result import Result, Section
from gate.report import common
from gate.report.common import TOOL_RULES
from gate.report.safe import verbatim, visible
from gate.report.terminal import Paint, plain
from gate.risk import DANGEROUS

_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan", "approved": "bold green"}
_VERDICTS = {"pass": "bold green", "fail": "bold red", "error": "bold magenta"}
_FOLD = 5


def render(result: Result, paint: Paint = plain, verbose: bool = False) -> str:
    return _Report(paint, sys.maxsize if verbose else _FOLD, common.namesakes(result)).render(result)


class _Report:
    def __init__(self, paint: Paint, fold: int, namesakes: Collection[str]) -> None:
        self.paint, self.fold, self.namesakes = paint, fold, namesakes

    def render(self, result: Result) -> str:
        groups = list(common.grouped(result.findings, by_server=True))
        loosened = [group for group in groups if group[0].rule == "policy-loosened"]
        errors = [group for group in groups if group[0].severity == "error"]
        advice = [group for group in groups if group[0].severity != "error" and group[0].rule != "policy-loosened"]
        approved = list(common.grouped((one._replace(severity="approved") for one in result.approvals), by_server=True))
        blocks = [list(self.section(section)) for section in result.sections]
        blocks += [list(self.group(group)) for group in (*loosened, *errors, *approved, *filter(_in_full, advice))]
        blocks.append([line for group in advice if not _in_full(group) for line in self.group(group)])
        ending = [visible(note) for note in common.notes(result, sys.maxsize)]
        if common.judges(result):
            verdict, grounds = common.headline(result)
            ending.append(f"{self.paint(_VERDICTS[result.verdict], f'mcp-gate {result.command} {verdict}')}: {grounds}")
        if result.next_command:
            ending.append(
                f"Next{', once that is put right' * result.retries}: {self.paint('bold', visible(result.next_command))}"
            )
        return "\n\n".join("\n".join(block) for block in (*blocks, ending) if block) + "\n"

    def group(self, group: list[Finding]) -> Iterator[str]:
        first = group[0]
        shown = group if first.rule in common.NEVER_FOLDED else group[: self.fold]
        if first.rule in TOOL_RULES:
            yield from self.tools(group)
            return
        shown = group if first.severity == "approved" else shown
        for index, finding in enumerate(shown):
            if _in_full(group):
                yield from [""] * bool(index)
                yield from self.in_full(finding, finding.message, ())
            else:
                where = common.locate(finding)
                remedy = self.paint("dim", f" ({visible(finding.remedy)})") if finding.remedy else ""
                yield (
                    f"{self.label(finding)}: {visible(f'{where}: ' if where else '')}{visible(finding.message)}{remedy}"
                )
        if rest := group[len(shown) :]:
            servers = dict.fromkeys(finding.server for finding in rest if finding.server)
            yield visible(
                f"  ... and {len(rest):,} more like this{f', in {names(servers)}' if servers else ''} "
                "(--verbose shows all)"
            )

    def label(self, finding: Finding) -> str:
        # A tool that is filtered out goes into the lockfile too, but nothing approves it.
        word = "recorded" if (finding.severity, finding.rule) == ("approved", "filtered-tool") else finding.severity
        return self.paint(_STYLES[finding.severity], f"{word}[{finding.rule}]")

    def in_full(self, finding: Finding, message: str, body: Sequence[str]) -> Iterator[str]:
        yield f"{self.label(finding)}: {self.paint('bold', visible(message))}"
        where = common.locate(finding) if finding.severity != "approved" else None
        margin = " " * len(str(where.line if where else 1))
        bar = self.paint("blue", f" {margin} |")
        if where and finding.place:
            yield f" {margin}{self.paint('blue', '-->')} {visible(str(where))}"
            if source := excerpt(finding.place):
                before, marked, after = map(visible, source)
                yield f" {self.paint('blue', f'{where.line} |')} {visible(before + marked + after)}"
                yield f"{bar} {' ' * len(before)}{self.paint(_STYLES[finding.severity], '^' * max(len(marked), 1))}"
        yield from (f" {margin} {line}" for line in body)
        yield from (f"{bar} stderr: {visible(line)}" for line in finding.log)
        if finding.remedy:
            yield f" {margin} {self.paint('blue', '=')} help: {visible(finding.remedy)}"

    def tools(self, group: list[Finding]) -> Iterator[str]:
        first = group[0]
        noun, mark = TOOL_RULES[first.rule]
        fold = self.fold if first.rule == "changed-tool" else self.fold * 4
        shown = group if first.rule in common.NEVER_FOLDED else group[:fold]
        labels = [visible(_label(finding)) for finding in shown]
        width = min(max(map(len, labels)), 56)
        body = []
        for finding, label in zip(shown, labels, strict=True):
            assert finding.subject
            risk, about = finding.subject.risk, finding.why or one_line(finding.subject.description, 70)
            about = "" if finding.changes else self.paint("dim", visible(about))
            body.append(
                (
                    f"{mark} {self.paint('red' if risk in DANGEROUS else 'none', risk.ljust(10))} "
                    f"{label.ljust(width)}  {about}"
                ).rstrip()
            )
            body += self.changes(finding)
        if rest := group[len(shown) :]:
            most = sys.maxsize if first.severity == "approved" else 20
            body.append(
                visible(
                    f"{mark} and {len(rest):,} more (--verbose shows all): {names((_label(one) for one in rest), most)}"
                )
            )
        if first.rule in ("new-tool", "forbidden-tool") and first.subject and first.subject.platforms:
            body.append(f"{self.paint('blue', '=')} platforms: {visible(names(first.subject.platforms, 4))}")
        yield from self.in_full(first, f"{common.server_of(first, self.namesakes)} has {count(len(group), noun)}", body)

    def changes(self, finding: Finding) -> Iterator[str]:
        for change in finding.changes[: self.fold]:
            runs = []
            for mark, words in common.word_diff(change, min(self.fold * 60, sys.maxsize)):
                style, opening, closing = {"-": ("red", "[-", "-]"), "+": ("green", "{+", "+}"), "": ("none", "", "")}[
                    mark
                ]
                runs.append(self.paint(style, visible(opening + words + closing)))
            yield f"  | {visible(one_line(change.field, 200))}: {' '.join(runs)}"
        if rest := finding.changes[self.fold :]:
            yield f"  | and {count(len(rest), 'more field')}"

    def section(self, section: Section) -> Iterator[str]:
        if section.title:
            yield self.paint("bold", visible(section.title))
        yield from (f"  {visible(line)}" for line in section.lines)
        if section.rows:
            rows = [[visible(cell.replace("`", "")) for cell in row] for row in (section.columns, *section.rows)]
            widths = [min(max(map(len, column)), 72) for column in zip(*rows, strict=True)]
            for index, row in enumerate(rows):
                cells = (
                    self.paint("red", cell.ljust(width)) if cell in DANGEROUS or cell == "failed" else cell.ljust(width)
                    for cell, width in zip(row, widths, strict=True)
                )
                yield "  | " + self.paint("none" if index else "underline", "  ".join(cells).rstrip())
        yield from verbatim(section.verbatim)


def _in_full(group: list[Finding]) -> bool:
    """Advice takes one line each. Errors, and what is wrong with a file as written, come with their source."""
    first = group[0]
    return first.severity == "error" or first.rule in TOOL_RULES or rules()[first.rule].stage == "validation"


def _label(finding: Finding) -> str:
    assert finding.subject
    name, original = (one_line(text, 200) if len(text) > 200 else text for text in finding.subject[:2])
    return name if name.endswith(original) else f"{name} ({original})"
