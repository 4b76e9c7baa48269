"""A config's server as its host reads it, and what the host makes of its tools."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from gate.basics.patterns import Patterns
from gate.model.document import Place
from gate.model.item import Item
from gate.model.launch import Spec

# For hosts where an empty allowlist means "everything": an entry that is meant to match nothing.
NO_TOOL = "__none__"


class Entry(NamedTuple):
    """One item of a filter."""

    text: str  # for matching only: it may hold a variable's value
    written: str  # for messages
    place: Place
    is_pattern: bool = False


def matcher(entries: Sequence[Entry]) -> Patterns:
    return Patterns((entry.text for entry in entries), (entry.text for entry in entries if entry.is_pattern))


class Step(StrEnum):
    """On a tool's way from its server to the agent."""

    SERVER = "server"
    PAGE = "page"
    FILTER = "filter"
    CAPABILITY = "capability"
    NAMING = "naming"
    COLLISION = "collision"
    PLATFORMS = "platforms"
    CLASS = "class"
    POLICY = "policy"
    LOCKFILE = "lockfile"


class Reason(NamedTuple):
    step: Step
    text: str
    place: Place | None = None


class Power(NamedTuple):
    """A committed setting that lets a server or its tools do more, or act without a person."""

    name: str
    value: Any  # plain JSON for a reviewer to read, or a digest where it might be a secret
    place: Place


class Server(NamedTuple):
    name: str
    place: Place
    spec: Spec
    off: Reason | None = None  # why the host does not start it
    broken: bool = False  # the host fails on this entry
    include: tuple[Entry, ...] | None = None
    exclude: tuple[Entry, ...] = ()
    wrappers: tuple[str, ...] = ()  # the families of host-made tools that are switched on
    toolset: str | None = None
    platforms: tuple[str, ...] = ()
    powers: tuple[Power, ...] = ()
    opaque: str = ""  # why its tools cannot be seen, as for a plugin from elsewhere. Only its powers are locked

    @property
    def runs(self) -> bool:
        return not (self.off or self.broken)


class Outcome(NamedTuple):
    """What the host makes of one advertised tool, or of one wrapper (`tool` is None)."""

    name: str  # registered
    original: str
    tool: Item | None
    dropped: Reason | None = None
