"""SARIF 2.1.0, for code scanning."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from gate import __version__
from gate.basics.values import digest
from gate.model.catalog import rules
from gate.model.finding import Finding, Severity
from gate.model.result import Result, Verdict
from gate.report import safe
from gate.report.location import Location, locate

_LEVELS: dict[Severity | None, str] = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_ESCAPES = str.maketrans({"\\": r"\\", "[": r"\[", "]": r"\]", "{": "{{", "}": "}}"})
_MOST_RESULTS = 5_000  # all that GitHub shows of one run


def render(result: Result) -> str:
    findings = result.findings[:_MOST_RESULTS]
    used = [rules()[name] for name in dict.fromkeys(finding.rule for finding in findings)]
    descriptors = [
        {
            "id": rule.id,
            "shortDescription": {"text": rule.title},
            "fullDescription": {"text": rule.what},
            "help": {"text": f"{rule.what} {rule.why}", "markdown": rule.page()},
            "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        }
        for rule in used
    ]
    # Code scanning refuses a result with no location, so those that have none are told as the run's own trouble.
    placeless = [finding for finding in findings if not finding.place]
    trouble = [{"level": _LEVELS[finding.severity], "message": _message(finding)} for finding in placeless]
    run = {
        "tool": {"driver": {"name": "mcp-gate", "version": __version__, "rules": descriptors}},
        "invocations": [
            {"executionSuccessful": result.verdict is not Verdict.ERROR, "toolExecutionNotifications": trouble}
        ],
        "columnKind": "unicodeCodePoints",
        "results": list(_results(findings)),
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return safe.in_json(json.dumps(log)) + "\n"


def _message(finding: Finding) -> dict[str, str]:
    """SARIF reads `[text](target)` as a link and `{0}` as a placeholder, even in plain text."""
    text = safe.visible(finding.message + (f". Fix: {finding.remedy}" if finding.remedy else ""))
    return {"text": text.translate(_ESCAPES)}


def _results(findings: Iterable[Finding]) -> Iterator[dict[str, Any]]:
    uses: Counter[str] = Counter()
    for finding in findings:
        if where := locate(finding, in_repository=True):
            about = finding.subject.original if finding.subject else finding.message
            identity = digest(repr((finding.rule, where.file, finding.server, about))).removeprefix("sha256:")[:32]
            uses[identity] += 1
            # Code scanning reads only the second. Left to work it out, it makes one alert of all the tools on a line.
            fingerprints = {"mcpGate/v1": identity, "primaryLocationLineHash": f"{identity[:16]}:{uses[identity]}"}
            yield {
                "ruleId": finding.rule,
                "level": _LEVELS[finding.severity],
                "message": _message(finding),
                "locations": [_location(where)],
                "partialFingerprints": fingerprints,
            }


def _location(where: Location) -> dict[str, Any]:
    region = {"startLine": where.line, "startColumn": where.column, "endColumn": where.end_column}
    return {"physicalLocation": {"artifactLocation": {"uri": quote(where.file, errors="replace")}, "region": region}}
