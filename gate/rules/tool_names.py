"""Matching a policy's patterns against all the names by which it can mean a tool."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from gate.basics.patterns import Patterns
from gate.model.server import Outcome
from gate.rules.state import ServerState

# Hosts register a tool under different names, and one policy serves them all: `mcp__SERVER__TOOL` means it on each.
_ON_ANY_HOST = "mcp__"


class Former(NamedTuple):
    """A server of the base commit that a present one may have been."""

    name: str
    state: ServerState | None  # None where its config is gone


class ToolNames(NamedTuple):
    """Those of one server's tools."""

    server: str
    formers: Sequence[Former] = ()

    @property
    def servers(self) -> list[str]:
        return [self.server, *(former.name for former in self.formers)]

    def matching(self, patterns: tuple[str, ...], outcome: Outcome) -> list[int]:
        """The indices of the patterns that match a tool, in any letter case."""
        if not patterns:
            return []
        every, on_any_host, indices = _compiled(patterns)
        found = [pattern for name in self._registered(outcome) for pattern in every.matching(name.casefold())]
        if on_any_host:
            found += [pattern for name in self._portable(outcome) for pattern in on_any_host.matching(name.casefold())]
        return [indices[pattern] for pattern in dict.fromkeys(found)]

    def _registered(self, outcome: Outcome) -> list[str]:
        earlier = [former.state for former in self.formers if former.state]
        then = [state.config.registered_name(state.server, outcome.original) for state in earlier]
        return [outcome.original, outcome.name, *then]

    def _portable(self, outcome: Outcome) -> list[str]:
        as_written = [f"{_ON_ANY_HOST}{server}__{outcome.original}" for server in self.servers]
        return [*as_written, *(re.sub(r"(?a)\W", "_", name) for name in as_written)]


@cache
def _compiled(patterns: tuple[str, ...]) -> tuple[Patterns, Patterns | None, dict[str, int]]:
    indices = {pattern.casefold(): index for index, pattern in enumerate(patterns)}
    on_any_host = [pattern for pattern in indices if pattern.startswith(_ON_ANY_HOST)]
    return Patterns.of(indices), Patterns.of(on_any_host) if on_any_host else None, indices
