"""The command that a failing report ends with."""

from gate.model.options import Options
from gate.model.result import Result
from gate.rules.catalog import rules


def with_next_step(result: Result, options: Options) -> Result:
    if result.verdict == "pass":
        return result
    if result.verdict == "error" or result.count("release-dependent"):
        return result.to_retry(options.retry())
    return result._replace(next_command=_remedy(result, options))


def _remedy(result: Result, options: Options) -> str:
    failing = [finding for finding in result.findings if finding.severity == "error"] or result.findings
    kinds = {finding.rule for finding in failing}
    offline = ["--offline"] * options.offline
    if kinds & {"schema", "ignored-setting"}:
        return options.again("validate")
    if any("mcp-gate tighten" in finding.remedy for finding in failing) and options.command != "validate":
        return options.again("tighten", *offline)
    if "forbidden-tool" in kinds:
        return "mcp-gate explain forbidden-tool"
    if any(rules()[rule].stage == "drift" and rule not in ("name-collision", "policy-loosened") for rule in kinds):
        recorded = {one.server for one in result.servers if one.source == "record"}
        from_record = all(finding.server in recorded and not finding.binding for finding in failing)
        if "lockfile-inconsistent" in kinds or not from_record:
            offline = []
        return options.again("lock", *offline) if options.command != "validate" else options.again("validate")
    return f"mcp-gate explain {failing[0].rule}"
