"""What a real host did with a config, and what the steps of `verify` make of that."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from gate.basics.values import EMPTY
from gate.model.finding import Finding


class Cause(NamedTuple):
    """In the words of a host or a server, which may hold a secret."""

    text: str
    log: Sequence[str] = ()


class Readback(NamedTuple):
    toolsets: Mapping[str, str] = EMPTY  # by registered name
    platforms: Mapping[str, Sequence[str]] = EMPTY  # by registered name
    unconnected: Mapping[str, Cause] = EMPTY  # by server
    calls: Mapping[str, str | None] = EMPTY  # registered name: the error, if any

    def tools_of(self, toolset: str | None) -> list[str]:
        return sorted(name for name, own in self.toolsets.items() if own == toolset)

    def platforms_of(self, toolset: str | None) -> list[str]:
        return list(dict.fromkeys(platform for name in self.tools_of(toolset) for platform in self.platforms[name]))


class Status(StrEnum):
    """A step has the first of these that any of its remarks has."""

    FAILED = "failed"
    PASSED = "passed"
    SKIPPED = "skipped"


class Remark(NamedTuple):
    step: str  # its title
    status: Status
    server: str | None
    text: str
    remedy: str = ""
    tool: str | None = None
    cause: Cause | None = None
    finding: Finding | None = None  # where a rule has reported the failure already
