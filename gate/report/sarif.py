"""SARIF 2.1.0, for code scanning."""

import json
from typing import Any
from urllib.parse import quote

from gate import __version__
from gate.basics.values import digest
from gate.model.catalog import rules
from gate.model.finding import Finding
from gate.model.result import Result
from gate.report import common, safe

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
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
        "invocations": [{"executionSuccessful": result.verdict != "error", "toolExecutionNotifications": trouble}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, where) for finding in findings if (where := common.locate(finding, True))],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return safe.in_json(json.dumps(log)) + "\n"


def _message(finding: Finding) -> dict[str, str]:
    """SARIF reads `[text](target)` as a link and `{0}` as a placeholder, even in plain text."""
    text = safe.visible(finding.message + (f". Fix: {finding.remedy}" if finding.remedy else ""))
    return {
        "text": text.translate({ord(a): b for a, b in zip("\\[]{}", ("\\\\", "\\[", "\\]", "{{", "}}"), strict=True)})
    }


def _result(finding: Finding, where: common.Location) -> dict[str, Any]:
    assert finding.place
    region = {"startLine": where.line, "startColumn": where.column, "endColumn": where.end_column}
    about = finding.subject.original if finding.subject else finding.message
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(finding),
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": quote(where.file, errors="replace")}, "region": region}}
        ],
        "partialFingerprints": {"mcpGate/v1": digest(repr((finding.rule, where.file, finding.server, about)))[7:39]},
    }
