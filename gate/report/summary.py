"""The lines that speak of a whole run: its verdict, and the notes that go with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gate.basics.phrases import code, count, names
from gate.model.catalog import Stage, rules
from gate.model.finding import Cause, Finding, Severity
from gate.model.origin import OriginKind
from gate.model.result import Coverage, Result, Source, Verdict
from gate.report.detail import Detail

# The rules whose findings are shown as a list of tools, and what one of those is called.
TOOL_NOUNS = {
    "forbidden-tool": "forbidden tool",
    "new-tool": "new tool",
    "changed-tool": "changed tool",
    "removed-tool": "removed tool",
    "filtered-tool": "filtered-out new tool",
}
_JUDGING = ("validate", "check", "lock", "verify")
_EDITING_PINS = ("pin", "upgrade")  # these judge no server from its record
_VERDICTS = {Verdict.PASS: "passed", Verdict.FAIL: "failed", Verdict.ERROR: "could not decide"}
_LISTED = (Source.LIVE, Source.FILE, Source.RECORD)


def tally(findings: Iterable[Finding], other: str) -> list[str]:
    """Such as "2 new tools" and "1 other error", where `other` is "error"."""
    uses = Counter(finding.rule for finding in findings)
    parts = [count(uses.pop(rule), noun) for rule, noun in TOOL_NOUNS.items() if rule in uses]
    if uses:
        parts.append(count(uses.total(), f"other {other}" if parts else other))
    return parts


def headline(result: Result) -> tuple[str, str] | None:
    """The verdict and its grounds. A command that only shows or edits has none, unless it fails."""
    verdict = result.verdict
    if verdict is not Verdict.PASS:
        grounds = tally((finding for finding in result.findings if finding.severity == Severity.ERROR), "error")
    elif result.command in _JUDGING:
        grounds = list(_grounds_of_a_pass(result))
    elif result.command == "upgrade":
        grounds = list(_grounds_of_an_upgrade(result))
    else:
        return None
    if result.lifted:
        grounds.append(f"{count(result.lifted, 'difference')} waived")
    if warnings := result.count(Severity.WARNING):
        grounds.append(count(warnings, "warning") + (" (strict)" if result.strict and verdict is Verdict.FAIL else ""))
    return f"mcp-gate {result.command} {_VERDICTS[verdict]}", ", ".join(grounds)


def _grounds_of_a_pass(result: Result) -> Iterator[str]:
    if result.command == "validate":
        yield f"{count(len(result.servers), 'server')}, no errors"
        return
    running = [one for one in result.servers if one.source is not Source.OFF]
    yield f"{count(sum(one.registered for one in running), 'tool')} from {count(len(running), 'server')}"
    differs = any(one.rule in TOOL_NOUNS and one.rule != "filtered-tool" for one in result.findings)
    if not (differs or result.lifted):
        yield "all as approved"


def _grounds_of_an_upgrade(result: Result) -> Iterator[str]:
    moved = len(result.data["upgraded"])
    yield f"{count(moved, 'pin') if moved else 'no pin'} moved"
    if held := result.count("upgrade-held"):
        yield f"{held:,} held back"


def not_caused(result: Result, detail: Detail) -> str:
    """Whether the change is blamed for what a server did."""
    servers = dict.fromkeys(one.server for one in result.failing if one.cause is Cause.SERVER)
    if not servers:
        return ""
    what = "this failure" if all(one.cause is Cause.SERVER for one in result.failing) else "all of this"
    how = "itself" if len(servers) == 1 else "themselves"
    return f"This change did not cause {what}: {names(servers, detail.tools)} changed by {how}."


def notes(result: Result, inherited: Sequence[Finding], detail: Detail) -> list[str]:
    """`inherited` are the findings that the report leaves out, since the base has them too."""
    drifted = {
        (one.config, one.server)
        for one in (*result.findings, *result.approvals)
        if rules()[one.rule].stage is Stage.DRIFT and one.cause is not Cause.BASE
    }
    changed = [one for one in result.servers if (one.config, one.server) in drifted]
    is_review = headline(result) or result.approvals
    about_servers = [_origins(changed, result.servers, detail), _tokens(changed)] if is_review else []
    records = "" if result.command in _EDITING_PINS else _records(result.servers, detail)
    lines = [*about_servers, records, _inherited(inherited, result.command), *result.notes]
    return [line for line in lines if line]


def _origins(changed: Sequence[Coverage], servers: Sequence[Coverage], detail: Detail) -> str:
    """Of a server that has not changed, it is no news that it runs a local command."""
    fetched = [one for one in servers if not all(origin.startswith(OriginKind.COMMAND) for origin in one.origins)]
    parts = {
        f"{code(one.server)} from {names(_with_versions(one))}": None for one in (*changed, *fetched) if one.origins
    }
    more = f"; and {len(parts) - detail.tools:,} more" if len(parts) > detail.tools else ""
    return f"Origins: {'; '.join(list(parts)[: detail.tools])}{more}." if parts else ""


def _with_versions(server: Coverage) -> Iterator[str]:
    """A package that floats is given with the version that answered."""
    for origin in server.origins:
        answered = (one for one in server.packages if f"{origin}@".startswith(f"{one.rpartition('@')[0]}@"))
        yield next(answered, origin)


def _tokens(changed: Sequence[Coverage]) -> str:
    servers = [one for one in changed if one.source in _LISTED and one.tokens != (one.tokens_before or 0)]
    if not servers:
        return ""
    before, now = sum(one.tokens_before or 0 for one in servers), sum(one.tokens for one in servers)
    whose = names(dict.fromkeys(one.server for one in servers), 3)
    amount = f"{before:,} → {now:,} tokens ({now - before:+,})" if before else f"{now:,} tokens"
    return f"Definitions of {whose}: about {amount}."


def _records(servers: Sequence[Coverage], detail: Detail) -> str:
    recorded = [one for one in servers if one.source is Source.RECORD]
    dated = dict.fromkeys(f"{code(one.server)} (listed {one.listed})" for one in recorded if one.listed)
    undated = names(dict.fromkeys(one.server for one in recorded if not one.listed), detail.essentials)
    parts = [*list(dated)[: detail.essentials], *([undated] if undated else [])]
    return f"Judged from the record, not live: {', '.join(parts)}." if parts else ""


def _inherited(findings: Sequence[Finding], command: str) -> str:
    if not findings:
        return ""
    noun = "warning" if all(finding.severity == Severity.WARNING for finding in findings) else "finding"
    kinds = names(dict.fromkeys(finding.rule for finding in findings))
    whence = "from before the upgrade" if command == "upgrade" else "that the base had too"
    return f"{count(len(findings), noun)} {whence}: {kinds} (`--verbose` shows all)."
