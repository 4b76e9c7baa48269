"""What a command found: all that a renderer needs."""

from collections.abc import Mapping, Sequence
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple

from gate.basics.values import EMPTY
from gate.model.catalog import Stage, rules
from gate.model.finding import Finding, Severity
from gate.secrets.redactor import Secret


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"  # the gate could not decide

    @property
    def exit_status(self) -> int:
        return list(Verdict).index(self)


class Source(StrEnum):
    """Of a server's inventory."""

    LIVE = "live"
    FILE = "file"  # a saved answer
    RECORD = "record"
    FAILED = "failed"
    NONE = "none"  # it was not asked, and has no record
    OFF = "off"
    UNSEEN = "unseen"  # it comes from outside the repository, and cannot be asked


class Coverage(NamedTuple):
    """How one server was looked at."""

    config: str
    server: str
    host: str
    source: Source
    advertised: int
    registered: int
    origins: tuple[str, ...] = ()  # as the launch has them
    packages: tuple[str, ...] = ()  # with the versions that answered
    tokens: int = 0  # an estimate of what its registered definitions cost
    tokens_before: int | None = None  # the same for what the report compares with: its record, or the base's
    listed: date | None = None  # of a `recorded` server's record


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
    approvals: Sequence[Finding] = ()  # what the lockfile's change approves, and (`filtered-tool`) only records
    sections: Sequence[Section] = ()
    data: Mapping[str, Any] = EMPTY  # more fields for the JSON report
    notes: Sequence[str] = ()
    next_command: str = ""
    retries: bool = False  # the next command helps only once a person has put the cause right
    strict: bool = False
    lifted: int = 0  # differences from the lockfile that the policy hides
    secrets: Sequence[Secret] = ()  # what no output may hold. It is empty once the result has been redacted

    @property
    def verdict(self) -> Verdict:
        if any(rules()[finding.rule].stage is Stage.INPUT for finding in self.findings):
            return Verdict.ERROR
        return Verdict.FAIL if self.failing else Verdict.PASS

    @property
    def failing(self) -> list[Finding]:
        errors = [finding for finding in self.findings if finding.severity == Severity.ERROR]
        if errors or not self.strict:
            return errors
        return [one for one in self.findings if one.severity == Severity.WARNING and rules()[one.rule].fails_strict]

    def count(self, severity_or_rule: str) -> int:
        return sum(severity_or_rule in (finding.severity, finding.rule) for finding in self.findings)
