"""What each platform picks from the shared registry."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gate.hosts.hermes import toolsets
from gate.hosts.hermes.lists import Owner, ToolsetList
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.hosts.hermes.toolsets import NO_MCP, SHELLS, WILDCARDS
from gate.model.server import Entry


class Standing(NamedTuple):
    enabled: bool
    numeric: bool  # no list can name it


class Platforms:
    def __init__(
        self,
        lists: Sequence[ToolsetList],
        disabled: Sequence[Entry],
        servers: Mapping[str, Standing],
        rules: Behaviours,
    ) -> None:
        self.lists, self.disabled, self.rules = lists, disabled, rules
        self.names = _names_of(lists)
        self.servers = servers
        self.enabled = {name for name, standing in servers.items() if standing.enabled}
        self.selectable = toolsets.selectable(rules)
        self._disabled_names = {entry.text for entry in disabled}
        # To disable a bundle takes away none of the tools that it shares with the others.
        self._taken_away = {name for name in self._disabled_names if name != "coding" and not toolsets.is_bundle(name)}
        self.disabled_servers = self._members(self._taken_away)
        self._reached = [self.reached_by(one) for one in lists]

    def of(self, server: str) -> tuple[str, ...]:
        return _names_of(one for one, reached in zip(self.lists, self._reached, strict=True) if server in reached)

    def of_any_server(self) -> tuple[str, ...]:
        """Where a server goes that no list names."""
        return _names_of(one for one in self.lists if not self.restricts(one) or WILDCARDS & {*one.names})

    def reached_by(self, listed: ToolsetList) -> set[str]:
        return self._members(self._toolsets(listed) - self._disabled_names) - self.disabled_servers

    def restricts(self, listed: ToolsetList) -> bool:
        """Whether the list keeps Hermes from adding every server to it."""
        if listed.owner is Owner.JOB:
            return NO_MCP in listed.names or not self.enabled.isdisjoint(listed.names) or not listed.place.data
        if NO_MCP in listed.names or any(map(self.makes_allowlist, listed.names)):
            return True
        if Behaviour.STRICT_LISTS not in self.rules:
            return False
        servers = (self.server_named(name) for name in listed.names if name not in self.selectable)
        return listed.entries == () or any(servers)

    def makes_allowlist(self, name: str) -> bool:
        """On a platform's list, in every release."""
        return name in self.enabled and name not in self.selectable and not toolsets.is_bundle(name)

    def server_named(self, name: str) -> str | None:
        """By its bare key or by its toolset."""
        return next((key for key in (name, name.removeprefix("mcp-")) if key in self.servers), None)

    def is_built_in(self, name: str) -> bool:
        return toolsets.is_built_in(name, self.rules)

    def has_shell(self, listed: ToolsetList) -> bool:
        return bool(_shells_in(self._toolsets(listed)) - _shells_in(self._taken_away))

    def _toolsets(self, listed: ToolsetList) -> set[str]:
        chosen = {*listed.names} if listed.owner is Owner.JOB else self._picked_by_platform(listed)
        return chosen if self.restricts(listed) else chosen | self.enabled

    def _picked_by_platform(self, listed: ToolsetList) -> set[str]:
        """Unlike a job's list, a platform's stands for the toolsets of its bundles, and `no_mcp` overrides names."""
        platform, names = listed.platform, listed.names
        chosen = {name for name in names if platform == "discord" or name not in toolsets.DISCORD_ONLY}
        for name in [toolsets.default_bundle(platform)] if listed.entries is None else names:
            chosen |= toolsets.held_by(name)
        if platform == "feishu":
            chosen |= {"feishu_doc", "feishu_drive"}
        if platform == "discord" and "hermes-discord" in names:
            chosen |= toolsets.DISCORD_ONLY
        if Behaviour.MORE_TOOLSETS not in self.rules and "connections" not in names:
            chosen.discard("connections")
        if NO_MCP in names:
            chosen -= self.enabled - self.selectable
            if Behaviour.STRICT_LISTS in self.rules:
                chosen -= {f"mcp-{name}" for name in self.servers}
        return chosen

    def _members(self, names: set[str]) -> set[str]:
        """The servers whose tools these toolset names stand for."""
        if names & WILDCARDS:
            return set(self.servers)
        merges = Behaviour.MERGES_BUILT_IN in self.rules
        bare = names.union(*(toolsets.INCLUDES.get(name, ()) for name in names)) & self.servers.keys()
        found = {name for name in bare if not self.servers[name].numeric and (merges or not self.is_built_in(name))}
        return found | ({name[4:] for name in names if name.startswith("mcp-")} & self.servers.keys())


def _names_of(lists: Iterable[ToolsetList]) -> tuple[str, ...]:
    """Jobs of one name are one platform."""
    return tuple(dict.fromkeys(one.platform for one in lists))


def _shells_in(names: Collection[str]) -> frozenset[str]:
    if not WILDCARDS.isdisjoint(names):
        return SHELLS
    return SHELLS & {*names}.union(*map(toolsets.held_by, names))
