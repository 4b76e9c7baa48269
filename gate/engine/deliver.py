"""Sending a result to everywhere that it was asked for."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from gate import github
from gate.basics.phrases import code
from gate.judge.settle import settle
from gate.lockfile import format1 as lockfile
from gate.model.finding import Stop, cannot
from gate.model.options import Options
from gate.model.result import EXIT_STATUS, Result
from gate.policy import parsing as policy
from gate.report import terminal
from gate.system import files
from gate.system.files import absolute

_PULL_REQUEST_TEXT = 65_000  # bytes: a comment or a pull request's body holds 65,536 characters


def stopped(stop: Stop, options: Options) -> Result:
    result = Result(options.command, settle(stop.findings))
    if isinstance(stop, lockfile.Conflicted):
        return result._replace(next_command=options._replace(server=(), config=()).again("lock"))
    return result.to_retry(options.retry())


def render(result: Result, options: Options, form: str) -> str:
    if form == "text":
        from gate.report import text

        return text.render(result, terminal.painter(sys.stdout), options.verbose)
    from gate.report import json_report, markdown, sarif

    return {"json": json_report.render, "markdown": markdown.render, "sarif": sarif.render}[form](result)


def deliver(result: Result, options: Options) -> int:
    """Returns the exit status."""
    notices: list[str] = []
    try:
        report = _write_files(result, options)
    except Stop as stop:
        report, result = None, _with(stop, result)
    try:
        if github.on_runner() and options.command not in ("explain", "init", "tighten"):
            notices = _tell_runner(result, options, report)
    except Stop as stop:
        result = _with(stop, result)
    with suppress(BrokenPipeError):  # as under `| head`: the verdict is still the exit status
        # The runner reads both streams, and a report for programs must stay parseable.
        commands = sys.stdout if options.format == "text" else sys.stderr
        commands.write("".join(f"{notice}\n" for notice in notices))
        sys.stdout.write(render(result, options, options.format))
        sys.stdout.flush()
    return EXIT_STATUS[result.verdict]


def _with(stop: Stop, result: Result) -> Result:
    return result._replace(findings=[*settle(stop.findings), *result.findings])


def _for_pull_request(result: Result) -> str:
    from gate.report import markdown

    return markdown.render(result, _PULL_REQUEST_TEXT)


def _write_files(result: Result, options: Options) -> Path | None:
    """Returns the path of the Markdown report."""
    if options.sarif:
        _save(absolute(options.sarif), render(result, options, "sarif"), result, options)
    scratch = os.environ.get("RUNNER_TEMP") if github.on_runner() else None
    report = absolute(options.report) if options.report else Path(scratch, "mcp-gate-report.md") if scratch else None
    if report:
        _save(report, _for_pull_request(result), result, options)
    return report


def _save(path: Path, text: str, result: Result, options: Options) -> None:
    inputs = (options.policy or policy.FILE_NAME, options.lockfile or lockfile.FILE_NAME)
    taken = {Path(name).name for name in (*inputs, *options.config, *(one.config for one in result.servers))}
    if (path.name in taken or path.name.endswith((".yaml", ".yml", ".toml", "mcp.json"))) and path.exists():
        raise cannot(f"a report would overwrite {code(files.shown(path))}", "give the report another path")
    if path.is_relative_to("/dev") and not path.is_relative_to("/dev/shm"):  # such as /dev/stderr, or `>(command)`
        path.write_text(text, encoding="utf-8")
    else:
        files.replace(path, text.encode())


def _tell_runner(result: Result, options: Options, report: Path | None) -> list[str]:
    """Returns the workflow commands to print."""
    from gate.github import runner

    runner.write_summary(result)
    runner.write_outputs(result, report)
    lines = list(runner.annotations(result))
    if options.comment:
        from gate.github import comment

        folder = os.path.relpath(Path.cwd(), os.environ.get("GITHUB_WORKSPACE"))
        scope = repr((options.command, folder, options.policy, options.config, options.server))
        if refusal := comment.post(_for_pull_request(result), scope):
            lines.insert(0, runner.command("notice", f"No comment was posted: {refusal}.", {"title": "mcp-gate"}))
    return lines
