"""Annotations, the job summary and step outputs."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gate.basics.limits import MIB
from gate.basics.phrases import one_line, shorten
from gate.model.finding import Cause, Finding, Severity, cannot
from gate.model.result import Result
from gate.report import markdown, safe, summary
from gate.report.location import locate
from gate.system import files
from gate.system.files import absolute

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_PER_LEVEL = 10  # GitHub drops the rest


def command(level: str, message: str, properties: Mapping[str, object]) -> str:
    def escaped(text: object) -> str:
        return safe.visible(str(text)).replace("%", "%25")

    listed = ",".join(f"{k}={escaped(v).replace(':', '%3A').replace(',', '%2C')}" for k, v in properties.items())
    return f"::{level} {listed}::{shorten(escaped(message), 3000)}"


def annotations(result: Result) -> Iterator[str]:
    """Findings come in order of importance, so the first of each level are the ones to show."""
    news = [finding for finding in result.findings if result.strict or finding.cause is not Cause.BASE]
    for severity, level in _LEVELS.items():
        found = [finding for finding in news if finding.severity == severity]
        shown = found if len(found) <= _PER_LEVEL else found[: _PER_LEVEL - 1]
        for finding in shown:
            yield command(level, _text(finding), {**_place(finding), "title": f"mcp-gate: {finding.rule}"})
        if rest := found[len(shown) :]:
            message = f"{', '.join(summary.tally(rest, 'finding'))} more: see the job summary"
            yield command(level, message, {**_place(rest[0]), "title": "mcp-gate"})


def _text(finding: Finding) -> str:
    subject = finding.subject
    about = f" ({subject.risk}: {one_line(subject.description, 200)})" if subject and finding.rule == "new-tool" else ""
    return finding.message + about + (f". Fix: {finding.remedy}" if finding.remedy else "")


def _place(finding: Finding) -> dict[str, object]:
    where = locate(finding, in_repository=True)
    return {"file": where.file, "line": where.line, "col": where.column} if where else {}


def write_summary(result: Result) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        used = Path(path).stat().st_size if Path(path).exists() else 0
        _append(path, markdown.render(result, MIB - used - 1024))


def write_outputs(result: Result, report: Path | None) -> None:
    outputs = {
        "verdict": result.verdict,
        "errors": result.count(Severity.ERROR),
        "warnings": result.count(Severity.WARNING),
        **{f"{rule}s": result.count(rule) for rule in ("new-tool", "forbidden-tool", "changed-tool", "removed-tool")},
        "report": _for_later_steps(report) if report else "",
        "lockfile": _for_later_steps(Path(result.data["lockfile"])) if "lockfile" in result.data else "",
        "lockfile-changed": "true" if result.data.get("written") else "false",
    }
    if path := os.environ.get("GITHUB_OUTPUT"):
        _append(path, "".join(f"{name}={safe.visible(str(value))}\n" for name, value in outputs.items()))


def _for_later_steps(path: Path) -> Path:
    """Relative to the workspace where it can be: a container's paths mean nothing outside it."""
    whole, workspace = absolute(path), os.environ.get("GITHUB_WORKSPACE") or Path.cwd()
    return whole.relative_to(workspace) if whole.is_relative_to(workspace) else whole


def _append(path: str, text: str) -> None:
    try:
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise cannot(f"cannot write `{files.shown(Path(path))}`: {error.strerror}", "check the runner's disk") from None
