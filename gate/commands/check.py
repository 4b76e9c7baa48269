"""`mcp-gate check`: the gate."""

from collections.abc import Iterator

from gate.basics.phrases import code
from gate.engine.base import base_commit
from gate.engine.collect import collect, list_again
from gate.engine.conclude import conclude, selected
from gate.engine.evaluate import approvals, evaluate
from gate.engine.load import load
from gate.engine.plan import plan
from gate.engine.project import Project
from gate.github.base import event_has_one
from gate.model.finding import Severity, cannot
from gate.model.options import Options
from gate.model.result import Result
from gate.policy.levels import with_default_severity
from gate.system import files


def run(options: Options) -> Result:
    with base_commit(options) as base:
        project = load(options, base)
        if project.lock_content is None:
            return _without_lockfile(project)
        planned = plan(project, refresh=False)
        servers = list_again(project, collect(project, planned))
        findings, lifted = evaluate(project, servers, project.approved)
        approved = approvals(project, servers, project.reviewed, project.approved)
        return conclude(
            project,
            selected(planned, servers),
            [finding for finding in findings if planned.selects(finding.server)],
            notes=list(_notes(project)),
            approvals=[finding for finding in approved if planned.selects(finding.server)],
            lifted=lifted,
        )


def _notes(project: Project) -> Iterator[str]:
    if project.options.changed:
        yield "With `--changed`, only the servers that this change could affect were started."
    if project.base is None and event_has_one():
        yield "The event names no base commit. Without `--base`, this change is not held to its base's policy."


def _without_lockfile(project: Project) -> Result:
    message = f"there is no lockfile at {code(files.shown(project.lock_path))}, so nothing is approved"
    (missing,) = cannot(message, "run `mcp-gate lock`, and commit the file").findings
    errors = [one for one in evaluate(project, project.servers, None).findings if one.severity is Severity.ERROR]
    result = conclude(project, project.servers, [with_default_severity(missing), *errors])
    return result._replace(next_command=project.options.again("lock"), retries=False)
