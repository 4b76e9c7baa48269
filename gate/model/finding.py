"""What a rule reports, and the exception that ends a run that cannot go on."""

from enum import Enum, StrEnum
from itertools import takewhile
from typing import Any, NamedTuple

from gate.model.document import Place


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


def error_if(condition: object) -> Severity | None:
    """For a case that is an error, of a rule that otherwise keeps its default."""
    return Severity.ERROR if condition else None


class Fix(StrEnum):
    """What puts a finding right. The report's next command follows from it."""

    EDIT = "edit"  # a person changes a file
    LOCK = "lock"
    LIST = "list"  # `lock`, with the server started
    RENEW = "renew"  # `lock --base`
    TIGHTEN = "tighten"
    PIN = "pin"


class ChangeKind(StrEnum):
    """What a reviewer should read first comes first."""

    PARAMETER = "parameter"
    HINT = "hint"
    OUTPUT = "output"
    OTHER = "other"
    WORDING = "wording"


class _Absent(Enum):
    ABSENT = "absent"


ABSENT = _Absent.ABSENT


class Change(NamedTuple):
    """One field of a definition or of a launch that differs. `ABSENT` stands for a field that is not there."""

    field: str
    kind: ChangeKind
    before: Any
    after: Any

    @property
    def adds_parameter(self) -> bool:
        """To the tool, or to an object among its parameters."""
        # In a run of steps called `properties`, every second one is a parameter of that name.
        run = takewhile(lambda step: step == "properties", reversed(self.field.split(".")[:-1]))
        return self.before is ABSENT and self.kind is ChangeKind.PARAMETER and len(list(run)) % 2 == 1

    @property
    def weight(self) -> tuple[int, bool, bool]:
        """The lower, the sooner a reviewer should see it. Shared definitions tend to change alike for every tool."""
        return list(ChangeKind).index(self.kind), not self.adds_parameter, ".$defs" in self.field


class Subject(NamedTuple):
    """The tool that a finding is about, as a reviewer needs to see it."""

    name: str  # registered
    original: str
    risk: str
    description: str
    platforms: tuple[str, ...]
    unprompted: bool = False  # the agent could call it with nobody asked
    renamed_from: str | None = None  # of a new or filtered-out tool: the name that its definition had
    renamed_to: str | None = None  # of a removed tool: the name that its definition has now


class Cause(StrEnum):
    """Under `--base`: where a finding comes from, if that is not the change itself."""

    BASE = "base"  # the base had this warning too
    SERVER = "server"  # the server changed by itself


class Finding(NamedTuple):
    rule: str
    message: str  # one line, with names in backticks
    remedy: str = ""
    place: Place | None = None
    server: str | None = None
    tool: str | None = None  # the original name; None for a wrapper. A prompt's or a template's name stands here too
    severity: Severity | None = None  # until the policy is applied, only where this case differs from the default
    config: str | None = None
    subject: Subject | None = None
    why: str = ""  # the part of the message that a table of tools shows
    changes: tuple[Change, ...] = ()
    log: tuple[str, ...] = ()  # the last lines of a server's stderr
    binding: bool = False  # no waiver or `rules` entry lifts it
    pressing: bool = False  # it goes before others of its rule
    fix: Fix | None = None  # only where this case differs from its rule's
    cause: Cause | None = None


class Stop(Exception):
    """The run cannot go on, for the reasons in these findings."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(findings[0].message)
        self.findings = findings


def cannot(message: str, remedy: str, place: Place | None = None, fix: Fix | None = None) -> Stop:
    return Stop(Finding("unusable-input", message, remedy, place, fix=fix))
