"""`mcp-gate validate`: the schemas, and the rules that need no server."""

from gate.engine.conclude import conclude
from gate.engine.evaluate import evaluate
from gate.engine.load import load
from gate.lockfile import reading
from gate.model.finding import Stop
from gate.model.options import Options
from gate.model.result import Result
from gate.policy.levels import with_default_severity


def run(options: Options) -> Result:
    project = load(options)
    findings = evaluate(project, project.servers, None).findings
    try:
        reading.parse(project.lock_path, project.lock_content)
    except Stop as stop:
        findings = [*map(with_default_severity, stop.findings), *findings]
    return conclude(project, project.servers, findings)
