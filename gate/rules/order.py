"""The order of findings in a report."""

from collections.abc import Iterable

from gate.model.catalog import Stage, rules
from gate.model.finding import Finding, Severity
from gate.risk import RISKS

_SEVERITIES = list(Severity)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=_rank)


def _rank(finding: Finding) -> tuple[object, ...]:
    rule = rules()[finding.rule]
    return (
        rule.rank > 0,  # a loosened policy heads the report, whatever else is in it
        _SEVERITIES.index(finding.severity or Severity.INFO),
        rule.rank,
        finding.changes[0].weight if finding.changes else (),
        RISKS.index(finding.subject.risk) if finding.subject else 0,
        not finding.pressing,
        finding.config or "",
        finding.place.locate() if finding.place and rule.stage is Stage.VALIDATION else (),
    )
