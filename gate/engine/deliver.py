"""The last stage, and the one door: a result is redacted, and then sent to everywhere that it was asked for."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from gate import github
from gate.basics.phrases import code
from gate.engine.next_step import fix_of
from gate.engine.redaction import redacted
from gate.engine.stray_keys import keys_in
from gate.github import runner
from gate.lockfile import reading
from gate.model.finding import Fix, Stop, cannot
from gate.model.options import Options
from gate.model.result import Result
from gate.policy import model as policy
from gate.policy.levels import with_default_severity
from gate.report import json_report, markdown, sarif, terminal, text
from gate.rules.order import in_order
from gate.system import files
from gate.system.files import absolute

_PULL_REQUEST_TEXT = 65_000  # bytes: a comment or a pull request's body holds 65,536 characters
_NOT_FOR_THE_RUNNER = ("explain", "init", "tighten", "pin")


def stopped(stop: Stop, options: Options) -> Result:
    quoted = {finding.place.document for finding in stop.findings if finding.place}
    result = _with(stop, Result(options.command, secrets=keys_in(quoted)))
    if fix_of(stop.findings[0]) is Fix.LIST:
        return result._replace(next_command=options._replace(server=(), config=()).again("lock"))
    return result._replace(next_command=options.retry(), retries=True)


def deliver(result: Result, options: Options) -> int:
    """Returns the exit status."""
    result = redacted(result)
    report, notices = None, []
    try:
        report = _write_files(result, options)
    except Stop as stop:
        result = _with(stop, result)
    try:
        if github.on_runner() and options.command not in _NOT_FOR_THE_RUNNER:
            notices = _tell_runner(result, options, report)
    except Stop as stop:
        result = _with(stop, result)
    # The runner reads both streams, and a report for programs must stay parseable.
    with suppress(OSError):
        print(
            *notices,
            sep="\n",
            end="\n" if notices else "",
            file=sys.stdout if options.format == "text" else sys.stderr,
            flush=True,
        )
    with suppress(BrokenPipeError):  # as under `| head`: the verdict is still the exit status
        print(_render(result, options), end="", flush=True)
    return result.verdict.exit_status


def _with(stop: Stop, result: Result) -> Result:
    return result._replace(findings=[*in_order(map(with_default_severity, stop.findings)), *result.findings])


def _render(result: Result, options: Options) -> str:
    if options.format == "text":
        return text.render(result, terminal.painter(sys.stdout), options.verbose)
    if options.format == "markdown":
        return markdown.render(result, verbose=options.verbose)
    return {"json": json_report.render, "sarif": sarif.render}[options.format](result)


def _write_files(result: Result, options: Options) -> Path | None:
    """Returns the path of the Markdown report."""
    if options.sarif:
        _save(absolute(options.sarif), sarif.render(result), result, options)
    scratch = os.environ.get("RUNNER_TEMP") if github.on_runner() else None
    report = absolute(options.report) if options.report else Path(scratch, "mcp-gate-report.md") if scratch else None
    if report:
        _save(report, markdown.render(result, _PULL_REQUEST_TEXT), result, options)
    return report


def _save(path: Path, content: str, result: Result, options: Options) -> None:
    inputs = (options.policy or policy.FILE_NAME, options.lockfile or reading.FILE_NAME)
    taken = {Path(name).name for name in (*inputs, *options.config, *(one.config for one in result.servers))}
    if (path.name in taken or path.name.endswith((".yaml", ".yml", ".toml", "mcp.json"))) and path.exists():
        raise cannot(f"a report would overwrite {code(files.shown(path))}", "give the report another path")
    if path.is_relative_to("/dev") and not path.is_relative_to("/dev/shm"):  # such as /dev/stderr, or `>(command)`
        path.write_text(content, encoding="utf-8")
    else:
        files.replace(path, content.encode())


def _tell_runner(result: Result, options: Options, report: Path | None) -> list[str]:
    """Returns the workflow commands to print."""
    runner.write_summary(result)
    runner.write_outputs(result, report)
    lines = list(runner.annotations(result))
    if options.comment:
        from gate.github import comment  # with it comes httpx2, which is heavy

        folder = os.path.relpath(Path.cwd(), os.environ.get("GITHUB_WORKSPACE"))
        scope = repr((options.command, folder, options.policy, options.config, options.server))
        if refusal := comment.post(markdown.render(result, _PULL_REQUEST_TEXT), scope):
            lines.insert(0, runner.command("notice", f"No comment was posted: {refusal}.", {"title": "mcp-gate"}))
    return lines
