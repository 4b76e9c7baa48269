"""Gives each MCP tool a risk class, and says why."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gate.risk.evidence import collect
from gate.risk.profile import ServerProfile, profile_of

RISKS: tuple[str, ...] = ("execute", "credential", "admin", "payment", "delete", "unknown", "write", "read")
DANGEROUS: frozenset[str] = frozenset(RISKS) - {"read", "write"}


class Assessment(NamedTuple):
    risk: str
    reason: str  # one clause; it quotes only the vocabulary, so it is safe to print


class Classifier:
    """Classifies tools in the light of the other tools of their server."""

    def __init__(self, tools: Sequence[Mapping[str, Any]]) -> None:
        self._tools = tools

    def assess(self, tool: Mapping[str, Any]) -> Assessment:
        """The most dangerous class that any part of the definition supports."""
        return Assessment(*min(collect(tool, self._server), key=lambda evidence: RISKS.index(evidence[0])))

    @cached_property
    def _server(self) -> ServerProfile:
        return profile_of(self._tools)
