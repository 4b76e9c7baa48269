"""What a rule reports, and the exception that ends a run that cannot go on."""

from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from gate.model.document import Place


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


def error_if(condition: object) -> Severity | None:
    """For a case that is an error, of a rule that otherwise keeps its default."""
    return Severity.ERROR if condition else None


class Fix(Enum):
    """What puts a finding right. The report's next command follows from it."""

    EDIT = auto()  # a person changes a file
    LOCK = auto()
    LIST = auto()  # `lock`, with the server started
    RENEW = auto()  # `lock --base`
    TIGHTEN = auto()
    PIN = auto()


class Change(NamedTuple):
    """One field of a tool's definition that differs. `ABSENT` stands for a field that is not there."""

    field: str
    kind: str  # parameter, hint, output, wording or other
    before: Any
    after: Any

    @property
    def adds_parameter(self) -> bool:
        return self.before is ABSENT and self.field.rpartition(".")[0] == "inputSchema.properties"


ABSENT: Any = type("Absent", (), {"__repr__": lambda _: "ABSENT"})()


class Subject(NamedTuple):
    """The tool that a finding is about, as a reviewer needs to see it."""

    name: str  # registered
    original: str
    risk: str
    description: str
    platforms: tuple[str, ...]


class Finding(NamedTuple):
    rule: str
    message: str  # one line, with names in backticks
    remedy: str = ""
    place: Place | None = None
    server: str | None = None
    tool: str | None = None  # the original name; None for a wrapper
    severity: Severity | None = None  # until the policy is applied, only where this case differs from the default
    config: str | None = None
    subject: Subject | None = None
    why: str = ""  # the part of the message that a table of tools shows
    changes: tuple[Change, ...] = ()
    log: tuple[str, ...] = ()  # the last lines of a server's stderr
    binding: bool = False  # no waiver or `rules` entry lifts it
    pressing: bool = False  # it goes before others of its rule
    fix: Fix | None = None  # only where this case differs from its rule's


class Stop(Exception):
    """The run cannot go on, for the reasons in these findings."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(findings[0].message)
        self.findings = findings


def cannot(message: str, remedy: str, place: Place | None = None) -> Stop:
    return Stop(Finding("unusable-input", message, remedy, place))
