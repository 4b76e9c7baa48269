"""`mcp-gate check`: the gate."""

from importlib import import_module

from gate import github
from gate.basics.phrases import code
from gate.commands.survey import Survey, open_project
from gate.model.finding import cannot
from gate.model.options import Options
from gate.model.result import Result
from gate.system import files


def run(options: Options) -> Result:
    project = open_project(options)
    base = None
    if options.base:
        from gate.commands.base import Base

        base = Base(project, options.base)
    survey = Survey(project, options.server)
    if project.lock_content is None:
        return _without_lockfile(survey)
    with survey.taking(refresh=False):
        from gate.commands.verdict import Judge  # imported while the servers start
        from gate.judge.settle import in_order

        judge = Judge(survey, base)
        known = base.lock if base else project.lock
        lock = project.lock = base.approved() if base else project.lock
        judge.rehearse(known)
        import_module("gate.engine.deliver")
        import_module("gate.report.text")
    findings = [one for one in judge.findings(lock, known) if one.server is None or survey.selects(one.server)]
    findings += judge.unstable(findings)
    if base is None:
        forgotten = github.on_runner() and github.event("pull_request") is not None
        note = "Without `--base`, this pull request is not held to its base's policy."
        return judge.result(in_order(findings), notes=[note] * forgotten)
    approvals = [one for one in judge.approvals(known, lock) if survey.selects(one.server)]
    return judge.result(in_order([*judge.settle(base.loosenings()), *findings]), approvals=approvals)


def _without_lockfile(survey: Survey) -> Result:
    from gate.commands.verdict import Judge

    survey.assume_nothing()
    message = f"there is no lockfile at {code(files.shown(survey.project.lock_path))}, so nothing is approved"
    survey.findings += cannot(message, "run `mcp-gate lock`, and commit the file").findings
    judge = Judge(survey)
    errors = [finding for finding in judge.findings(None, {}) if finding.severity == "error"]
    return judge.result(errors)._replace(next_command=survey.options.again("lock"), retries=False)
