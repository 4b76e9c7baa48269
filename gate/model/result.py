"""What a command found: all that a renderer needs."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gate.basics.values import EMPTY
from gate.model.finding import Finding
from gate.rules.catalog import rules

EXIT_STATUS = {"pass": 0, "fail": 1, "error": 2}


class Coverage(NamedTuple):
    """How one server was looked at."""

    config: str
    server: str
    host: str
    source: str  # live, file, record, failed, none or off
    advertised: int
    registered: int


class Section(NamedTuple):
    """A titled part of a report. Like messages, its texts have names in backticks."""

    title: str
    lines: Sequence[str] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    verbatim: str = ""  # shown as it is, line by line


class Result(NamedTuple):
    command: str
    findings: Sequence[Finding] = ()
    servers: Sequence[Coverage] = ()
    approvals: Sequence[Finding] = ()  # what the lockfile's change approves
    sections: Sequence[Section] = ()
    data: Mapping[str, Any] = EMPTY  # more fields for the JSON report
    notes: Sequence[str] = ()
    next_command: str = ""
    retries: bool = False  # the next command is this one again, and helps only once the cause is gone
    strict: bool = False
    lifted: int = 0  # differences from the lockfile that the policy hides

    @property
    def verdict(self) -> str:
        if any(rules()[finding.rule].undecided for finding in self.findings):
            return "error"
        # A loosening is for a person to approve. If it failed a strict check, no policy could ever change.
        failing = ("error", "warning") if self.strict else ("error",)
        return "fail" if any(f.severity in failing and f.rule != "policy-loosened" for f in self.findings) else "pass"

    def to_retry(self, command: str) -> "Result":
        return self._replace(next_command=command, retries=True)

    def count(self, severity_or_rule: str) -> int:
        return sum(severity_or_rule in (finding.severity, finding.rule) for finding in self.findings)
