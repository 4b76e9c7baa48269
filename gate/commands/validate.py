"""`mcp-gate validate`: the schemas, and the rules that need no server."""

from gate.commands.survey import Survey, open_project
from gate.commands.verdict import Judge
from gate.model.finding import Stop
from gate.model.options import Options
from gate.model.result import Result


def run(options: Options) -> Result:
    survey = Survey(open_project(options))
    survey.assume_nothing()
    try:
        survey.project.lock  # noqa: B018 - parsing is its validation
    except Stop as stop:
        survey.findings += stop.findings
    judge = Judge(survey)
    return judge.result(judge.findings(None, {}))
