"""For the commands that show or edit, and judge nothing."""

from typing import Any

from gate.basics.phrases import code
from gate.commands.survey import Survey, open_project
from gate.commands.verdict import coverage
from gate.judge.settle import settle
from gate.model.options import Options
from gate.model.result import Result


def look(options: Options) -> Survey:
    """Every selected server ends up with an inventory that fits it, or with a finding that says why not."""
    survey = Survey(open_project(options), options.server)
    survey.take(refresh=True)
    survey.views = [view for view in survey.views if survey.selects(view.server.name)]
    for view in survey.views:
        if view.server.broken and options.command != "tighten":  # which reports the errors themselves
            message = f"nothing registers from {code(view.server.name)}, because its entry is broken"
            survey.findings.append(view.finding("schema", message, "run `mcp-gate validate`", severity="warning"))
        record = survey.record(view.key, view.server)
        if view.source in ("none", "record") and not view.is_shown_by(record):
            message = f"{code(view.server.name)} was not started, and its record is missing or stale"
            survey.findings.append(
                view.finding("server-unavailable", message, "leave out `--offline`, or run `mcp-gate lock`")
            )
    return survey


def shown(survey: Survey, **more: Any) -> Result:
    result = Result(survey.options.command, settle(survey.findings), coverage(survey), **more)
    return result if result.verdict == "pass" else result.to_retry(survey.options.retry())
