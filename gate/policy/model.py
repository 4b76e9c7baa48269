"""A policy as data. Each part knows where it is written."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code
from gate.basics.values import EMPTY
from gate.model.document import Document, Place
from gate.system import files

FILE_NAME = "mcp-gate.yaml"
DEFAULT_WATCH_MS = 100


class Exemption(NamedTuple):
    """An item of `forbid.except`."""

    place: Place
    tool: str
    reason: str
    server: str | None = None
    until: date | None = None


class Combination(NamedTuple):
    """An item of `forbid.together`."""

    place: Place
    sets: tuple[tuple[str, ...], ...]
    reason: str


class Forbid(NamedTuple):
    place: Place
    tools: tuple[str, ...]
    risks: tuple[str, ...]
    exemptions: tuple[Exemption, ...]
    together: tuple[Combination, ...]


class Scope(NamedTuple):
    """What is said of all servers, of those of one config, or of those of one name. None is for what is not said."""

    place: Place
    forbid: Forbid
    platforms: tuple[str, ...] | None
    risks: Mapping[str, str]
    smoke: Mapping[str, Any] | None
    recorded: bool | None
    stand_in: Mapping[str, Any] | None
    upgrade: bool | None


class ConfigEntry(NamedTuple):
    """An item of `configs`."""

    path: str
    host: str | None
    general: Scope
    servers: Mapping[str, Scope]


class Waiver(NamedTuple):
    place: Place
    rule: str
    reason: str
    server: str | None = None
    tool: str | None = None
    field: str | None = None
    config: str | None = None
    until: date | None = None


def has_ended(exception: Waiver | Exemption, today: date) -> bool:
    return exception.until is not None and exception.until < today


class Layer(NamedTuple):
    """One policy file."""

    document: Document
    general: Scope
    extends: tuple[str, ...] = ()
    releases: Mapping[str, str] = EMPTY  # by host
    configs: tuple[ConfigEntry, ...] = ()
    origins: tuple[str, ...] | None = None
    variables: Mapping[str, str] = EMPTY
    servers: Mapping[str, Scope] = EMPTY
    rules: Mapping[str, str] = EMPTY
    waivers: tuple[Waiver, ...] = ()
    watch_ms: float | None = None
    is_above: bool = False  # it is extended, and not the repository's own
    of_base: bool = False

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def scopes(self) -> list[Scope]:
        holders: list[Layer | ConfigEntry] = [self, *self.configs]
        return [scope for holder in holders for scope in (holder.general, *holder.servers.values())]

    def cite(self, place: Place) -> str:
        """Who says so and where, for a message."""
        owner = "the base's" if self.of_base else "the"
        line = self.document.position(place.locate()[0])[0]
        return f"{owner} {'layer' if self.is_above else 'policy'} ({code(f'{files.shown(self.path)}:{line}')})"


class Policy(NamedTuple):
    own: Layer
    above: tuple[Layer, ...] = ()

    @property
    def layers(self) -> tuple[Layer, ...]:
        """From the top."""
        return (*self.above, self.own)

    @property
    def watch_ms(self) -> float:
        own = DEFAULT_WATCH_MS if self.own.watch_ms is None else self.own.watch_ms
        return max([own, *(layer.watch_ms or 0 for layer in self.above)])
