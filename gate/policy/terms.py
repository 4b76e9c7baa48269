"""All that a policy's layers say of one server."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.patterns import matches_path
from gate.basics.values import mapping
from gate.model.document import Document, Place
from gate.policy.model import ConfigEntry, Forbid, Layer, Policy, Scope
from gate.risk import RISKS


class Ban(NamedTuple):
    layer: Layer
    forbid: Forbid
    corrections: Mapping[str, str]  # those of its own layer: no other can reclassify a tool out of this ban
    server: str | None  # that it is written for, or None if it is for all


class Limit(NamedTuple):
    """A list of the platforms, or of the origins, that are allowed."""

    layer: Layer
    place: Place
    allowed: tuple[str, ...]


class Correction(NamedTuple):
    risk: str
    place: Place
    is_above: bool


class Terms(NamedTuple):
    bans: tuple[Ban, ...]
    platforms: tuple[Limit, ...]
    origins: tuple[Limit, ...]
    corrections: Mapping[str, Correction]  # for each tool, the gravest class that a layer gives it
    stated_classes: Mapping[str, list[str]]  # and every class that one does
    # The rest is for the repository's own policy alone to say.
    recorded: bool
    stand_in: Mapping[str, Any] | None
    smoke: Mapping[str, Any] | None
    upgrade: bool

    def allows_platform(self, platform: str) -> bool:
        return all(covers(limit.allowed, platform) for limit in self.platforms)


def covers(allowed: Iterable[str], platform: str) -> bool:
    """`cron` covers `cron:JOB`."""
    return not {platform, platform.partition(":")[0]}.isdisjoint(allowed)


def terms_of(policy: Policy, root: Path, config: Path, server: str, base: Iterable[Layer] = ()) -> Terms:
    """`base` has the base commit's layers. Their bans are not here, since those follow a server that is renamed."""
    base = tuple(base)
    binding = (*policy.layers, *(layer for layer in base if layer.is_above))
    scopes = [(layer, scope) for layer in binding for scope in scopes_of(layer, root, config, server)]
    own = [scope for layer, scope in scopes if layer is policy.own]
    corrections = _corrections(scopes)
    return Terms(
        bans=tuple(ban for layer in policy.layers for ban in bans_of(layer, root, config, server)),
        platforms=tuple(
            Limit(layer, scope.place.at("platforms"), scope.platforms)
            for layer, scope in scopes
            if scope.platforms is not None
        ),
        origins=tuple(
            Limit(layer, layer.document.at("allow", "origins"), layer.origins)
            for layer in (*policy.layers, *base)
            if layer.origins is not None
        ),
        corrections={tool: _gravest(stated) for tool, stated in corrections.items()},
        stated_classes={tool: [one.risk for one in stated] for tool, stated in corrections.items()},
        recorded=_most_specific((scope.recorded for scope in own), False),
        stand_in=_most_specific((scope.stand_in for scope in own), None),
        smoke=_most_specific((scope.smoke for scope in own), None),
        upgrade=_most_specific((scope.upgrade for scope in own), True),
    )


def _corrections(scopes: Iterable[tuple[Layer, Scope]]) -> dict[str, list[Correction]]:
    """For each tool, that of each layer. Within a layer, the more specific one replaces the other."""
    found: dict[str, dict[Document, Correction]] = {}
    for layer, scope in scopes:
        for tool, risk in scope.risks.items():
            found.setdefault(tool, {})[layer.document] = Correction(risk, scope.place.at("risks", tool), layer.is_above)
    return {tool: list(by_layer.values()) for tool, by_layer in found.items()}


def _gravest(corrections: Sequence[Correction]) -> Correction:
    """Of equals, the lowest layer's."""
    return min(reversed(corrections), key=lambda one: RISKS.index(one.risk))


def _most_specific(values: Iterable[Any], default: Any) -> Any:
    stated = [value for value in values if value is not None]
    return stated[-1] if stated else default


def bans_of(layer: Layer, root: Path, config: Path, server: str | None) -> list[Ban]:
    """With no `server`, only those that are for all servers of the config."""
    general = scopes_of(layer, root, config, None)
    scopes = scopes_of(layer, root, config, server)
    corrections = {tool: risk for scope in scopes for tool, risk in scope.risks.items()}
    return [
        Ban(layer, scope.forbid, corrections, None if any(scope is one for one in general) else server)
        for scope in scopes
        if scope.forbid.tools or scope.forbid.risks or scope.forbid.together
    ]


def scopes_of(layer: Layer, root: Path, config: Path, server: str | None) -> list[Scope]:
    """From the most general to the most specific."""
    holders: list[Layer | ConfigEntry] = [layer, *entries_for(layer, root, config)]
    named = [holder.servers[server] for holder in holders if server is not None and server in holder.servers]
    return [*(holder.general for holder in holders), *named]


def entries_for(layer: Layer, root: Path, config: Path) -> list[ConfigEntry]:
    """A layer's paths are tried from its own folder and from the repository's policy's, since it serves many."""
    entries = [entry for entry in layer.configs if isinstance(entry.general.place.data, dict)]
    if not entries:
        return []
    folders, real = frozenset((root, layer.path.parent)), os.path.realpath(config)
    spellings = {str(config), *(os.path.relpath(config, folder) for folder in folders)}
    spellings |= {os.path.relpath(real, folder.resolve()) for folder in folders}

    def is_meant(entry: ConfigEntry) -> bool:
        if any(matches_path(entry.path, spelling) for spelling in spellings):
            return True
        # The path that it names may be a link to the config.
        return real in _real_paths(entry.path, folders)

    return list(filter(is_meant, entries))


@cache
def _real_paths(path: str, folders: frozenset[Path]) -> set[str]:
    return {os.path.realpath(folder / path) for folder in folders}


def as_written(policy: Policy, root: Path, config: Path, server: str) -> list[Any]:
    """Every part of the policy that bears on one server, for telling whether a change touched any."""
    found: list[Any] = []
    for layer in policy.layers:
        for scope in scopes_of(layer, root, config, server):
            keys = mapping(scope.place.data)
            found.append({key: keys[key] for key in keys.keys() - {"servers", "configs", "waivers", "path"}})
        found += [waiver.place.data for waiver in layer.waivers if waiver.server in (None, server)]
    return [part for part in found if part]
