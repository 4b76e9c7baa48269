"""The files of a project that declare servers: its settings, and its agents."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gate.basics.values import mapping
from gate.documents import front_matter
from gate.documents.json_file import parse_json
from gate.hosts import shapes
from gate.hosts.side_files import below
from gate.hosts.table import Declaration, declared_in
from gate.model.document import Document, Place
from gate.model.finding import Stop
from gate.system.tree import Tree

SETTINGS = ".gemini/settings.json"

_AGENTS_SECTION = "mcp_servers"
_IN_SETTINGS = {"http_url": "httpUrl", "include_tools": "includeTools", "exclude_tools": "excludeTools"}


def is_agent(path: Path) -> bool:
    return path.match(".gemini/agents/*.md")


def parse(path: Path, text: str) -> Document:
    """An agent's servers get the keys that the settings use."""
    if not is_agent(path):
        return parse_json(path, text, comments=True, trailing_commas=False)
    try:
        document = front_matter.parse(path, text)
    except Stop:
        if re.search(rf"{_AGENTS_SECTION}\W*:", text):
            raise
        return Document(path, text)
    servers = {name: _respelt(entry) for name, entry in mapping(document.at(_AGENTS_SECTION).data).items()}
    return Document(path, text, {_AGENTS_SECTION: servers} if servers else None, document.root)


def _respelt(entry: Any) -> Any:
    return {_IN_SETTINGS.get(key, key): value for key, value in entry.items()} if mapping(entry) else entry


def agents_with_servers(folder: Path, tree: Tree) -> list[Document]:
    paths = [path for path in below(folder / ".gemini/agents", tree, "*.md") if not path.name.startswith("_")]
    agents = (parse(path, (tree.read(path) or b"").decode("utf-8-sig", "replace")) for path in paths)
    return [agent for agent in agents if agent.data]


def config_of(folder: Path, tree: Tree) -> Path | None:
    """The file that stands for the project: its settings, or else its first agent with servers."""
    if tree.is_file(folder / SETTINGS):
        return folder / SETTINGS
    return next((agent.path for agent in agents_with_servers(folder, tree)), None)


def declarations(settings: Document, agents: list[Document]) -> dict[str, Declaration]:
    """An agent's server is laid over the settings' one of that name, and then is a server of its own."""
    found = {declaration.name: declaration for declaration in declared_in(settings.at("mcpServers"))}
    shared = dict(found)
    for agent, entry in _agents_entries(settings, agents):
        name = str(entry.route[-1])
        if name not in found:
            found[name] = Declaration(name, (entry,))
        elif entry.data != found[name].at().data:
            key = f"{name} in {agent}"
            found[key] = Declaration(key, (*shared[name].layers, entry) if name in shared else (entry,))
    return found


def _agents_entries(settings: Document, agents: list[Document]) -> Iterator[tuple[str, Place]]:
    overrides = settings.at("agents", "overrides")
    tables = {f"agents.overrides.{name}": overrides.at(name, "mcpServers") for name in mapping(overrides.data)}
    tables |= {os.path.relpath(agent.path, agent.path.parents[2]): agent.at(_AGENTS_SECTION) for agent in agents}
    return ((agent, table.at(name)) for agent, table in tables.items() for name in mapping(table.data))


def server_names(path: Path, text: str, tree: Tree) -> frozenset[str]:
    """All of a project's servers count for the file that stands for it, and none for its other files."""
    if is_agent(path):
        folder = path.parents[2]
        if not parse(path, text).data or path != config_of(folder, tree):
            return frozenset()
        settings = Document(folder / SETTINGS, "")
    else:
        folder, settings = path.parent.parent, parse_json(path, text, comments=True)
    by_command = ("mcp",) if settings.at("mcp", "serverCommand").data else ()
    return shapes.server_names(settings).union(declarations(settings, agents_with_servers(folder, tree)), by_command)
