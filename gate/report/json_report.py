"""The report for programs. docs/commands.md describes its fields."""

import json
from typing import Any

from gate.model.finding import ABSENT, Finding
from gate.model.result import Result
from gate.report import safe
from gate.report.location import locate
from gate.report.outline import approved_and_recorded


def render(result: Result) -> str:
    approved, recorded = approved_and_recorded(result)
    report = {
        "verdict": result.verdict,
        **result.data,
        "findings": [_finding(finding) for finding in result.findings],
        "approves": [_finding(finding) for finding in approved],
        "held_back": [_finding(finding) for finding in recorded],
        "servers": [one._asdict() | {"listed": one.listed and one.listed.isoformat()} for one in result.servers],
        "next": result.next_command or None,
    }

    def layout(value: Any) -> str:
        """A line for each item: easy to read and to grep, and quick to write."""
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    return safe.in_json("{\n" + ",\n".join(f'  "{key}": {layout(value)}' for key, value in report.items()) + "\n}\n")


def _finding(finding: Finding) -> dict[str, Any]:
    where = locate(finding)
    entry = {key: getattr(finding, key) for key in ("rule", "severity", "message", "server", "tool")}
    entry |= {key: getattr(where, key, None) for key in ("file", "line", "column")}
    entry |= {"config": finding.config, "remedy": finding.remedy}
    if subject := finding.subject:
        entry |= {key: getattr(subject, key) for key in ("name", "risk", "description", "platforms", "unprompted")}
        entry |= {key: name for key in ("renamed_from", "renamed_to") if (name := getattr(subject, key))}
    if finding.cause:
        entry["cause"] = finding.cause
    if finding.changes:
        entry["changes"] = [
            {k: v for k, v in change._asdict().items() if v is not ABSENT} for change in finding.changes
        ]
    if finding.log:
        entry["stderr"] = finding.log
    return entry
