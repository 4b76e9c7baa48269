"""The command that a failing report ends with."""

from gate.model.catalog import rules
from gate.model.finding import Finding, Fix
from gate.model.options import Options
from gate.model.result import Result, Source, Verdict

_BLOCK_EVERY_COMMAND = ("schema", "ignored-setting")
# No approval lifts these, so they come before any.
_NEVER_APPROVED = ("forbidden-tool", "forbidden-origin", "forbidden-combination")


def with_next_step(result: Result, options: Options, base: str | None = None) -> Result:
    """`base` is the commit that the change was held to."""
    if result.verdict is Verdict.PASS:
        return result
    failing = result.failing
    if result.verdict is Verdict.ERROR or any(one.rule == "release-dependent" for one in failing):
        return result._replace(next_command=options.retry(), retries=True)
    if any(one.rule in _BLOCK_EVERY_COMMAND for one in failing):
        return result._replace(next_command=options.again("validate"), retries=True)
    return result._replace(next_command=_command(result, options, base))


def fix_of(finding: Finding) -> Fix:
    return finding.fix or rules()[finding.rule].fix


def _command(result: Result, options: Options, base: str | None) -> str:
    failing = result.failing
    fixes = set(map(fix_of, failing))
    offline = ["--offline"] if options.offline else []
    if Fix.TIGHTEN in fixes:
        return options.again("tighten", *offline)
    if banned := next((one.rule for one in failing if one.rule in _NEVER_APPROVED), None):
        return f"mcp-gate explain {banned}"
    if Fix.PIN in fixes and not result.count("launch-changed"):
        return options.again("pin", *offline)
    if not fixes & {Fix.LOCK, Fix.LIST, Fix.RENEW}:
        return f"mcp-gate explain {failing[0].rule}"
    recorded = {one.server for one in result.servers if one.source is Source.RECORD}
    from_record = all(one.server in recorded and not one.binding for one in failing) and Fix.LIST not in fixes
    words = [*(["--base", base] if Fix.RENEW in fixes and base else []), *(offline if from_record else [])]
    if all(one.rule == "old-record" for one in failing):  # a plain `lock` leaves such a server alone
        options, words = options._replace(server=[str(one.server) for one in failing]), []
    return options.again("lock", *words)
