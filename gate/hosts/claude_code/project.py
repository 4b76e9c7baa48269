"""Every server that a session gets when it starts in one folder."""

import os
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gate.basics.values import mapping, sequence
from gate.hosts.claude_code import layout
from gate.hosts.claude_code.plugins import Plugin, Plugins
from gate.hosts.claude_code.settings import Settings
from gate.hosts.side_files import upwards
from gate.model.document import Document, Place
from gate.system.tree import Tree


class Source(Enum):
    PROJECT = auto()
    AGENT = auto()
    PLUGIN = auto()


class Declared(NamedTuple):
    name: str  # as Claude Code knows it
    place: Place
    source: Source
    folder: Path  # in which it is started
    plugin: Plugin | None = None


def agent_servers(agent: Document) -> list[Place]:
    """An item that is only a name refers to a server that the project has anyway."""
    listed = enumerate(sequence(agent.at("mcpServers").data))
    return [agent.at("mcpServers", index, name) for index, item in listed for name in mapping(item)]


class Project:
    def __init__(self, folder: Path, config: Document, tree: Tree) -> None:
        """`config` is the file that stands for the project. Outside `.claude`, it takes the place of `.mcp.json`."""
        self.folder, self.tree = folder, tree
        self.folders = [folder] if layout.is_plugin(folder, tree) else upwards(folder, tree)
        self.settings = Settings(folder, tree)
        self.plugins = Plugins(folder, self.settings, tree)
        own = layout.read(folder / layout.SERVERS, tree) if layout.owning_project(config.path) else config
        self.server_files = [own, *(layout.read(above / layout.SERVERS, tree) for above in self.folders[1:])]
        self.agents = [layout.read(path, tree) for one in self.folders for path in layout.agent_files(one, tree)]
        self.servers: dict[str, Declared] = {}
        for declared in (*self._in_server_files(), *self._in_agents(), *self._in_plugins()):
            self._add(declared)

    @property
    def documents(self) -> list[Document]:
        """Those that exist, and bear on which servers there are."""
        agents = filter(agent_servers, self.agents)
        found = (*self.server_files, *self.settings.documents, *self.plugins.documents, *agents)
        return list({document.path: document for document in found if document.data is not None}.values())

    @property
    def paths(self) -> list[Path]:
        return [document.path for document in self.documents]

    def shown(self, path: Path) -> str:
        """The same wherever the gate is run from."""
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def _add(self, declared: Declared) -> None:
        """Which of two servers with one name a session gets can depend on its agent, so both are kept."""
        first = self.servers.setdefault(declared.name, declared)
        is_copy = (first.place.data, first.plugin) == (declared.place.data, declared.plugin)
        if not is_copy or (first.source is not declared.source and self.settings.why_disabled(first.name)):
            self.servers[f"{declared.name} in {self.shown(declared.place.document.path)}"] = declared

    def _in_server_files(self) -> Iterator[Declared]:
        nearest: dict[str, Declared] = {}
        for folder, document in zip(self.folders, self.server_files, strict=True):
            for name in mapping(document.at("mcpServers").data):
                nearest.setdefault(name, Declared(name, document.at("mcpServers", name), Source.PROJECT, folder))
        return iter(nearest.values())

    def _in_agents(self) -> Iterator[Declared]:
        for agent in self.agents:
            folder = layout.owning_project(agent.path) or self.folder
            yield from (Declared(str(place.route[-1]), place, Source.AGENT, folder) for place in agent_servers(agent))

    def _in_plugins(self) -> Iterator[Declared]:
        for plugin, tables in self.plugins.tables:
            entries = {name: table.at(name) for table in tables for name in mapping(table.data)}
            for name, place in entries.items():
                if mapping(place.data):
                    yield Declared(f"plugin:{plugin.name}:{name}", place, Source.PLUGIN, self.folder, plugin)
