"""The files that OpenCode merges when it is started in one folder."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import mapping
from gate.documents import front_matter
from gate.hosts import shapes
from gate.hosts.naming import with_underscores
from gate.hosts.opencode import places, rules
from gate.hosts.side_files import text_of
from gate.hosts.table import json_or_blank
from gate.model.document import COMMENT, Document, Place
from gate.model.finding import Stop, cannot
from gate.system import files
from gate.system.tree import Tree

SECTION = "mcp"
_VARIABLE = r"\{(?:env|file):"
_TOKEN = rf'"(?:[^"\\]|\\.)*+"(?P<key>(?:\s|{COMMENT})*+:)?|//.*|(?P<comment>/\*(?s:.*?)\*/)'


class Project:
    def __init__(self, path: Path, text: str, tree: Tree) -> None:
        self.document, self.folder, self._tree = _parse(path, text), places.folder_of(path), tree
        self.folders = [*tree.folders_above(self.folder), self.folder] if places.is_own(path) else []
        paths = [folder / name for folder in self.folders for name in places.PLAIN_CONFIGS]
        for folder in reversed(self.folders):  # of these, the outermost wins
            paths += [*(folder / name for name in places.INNER_CONFIGS), *places.files_in(folder, places.AGENTS, tree)]
        self.own_paths = [one for one in paths if places.folder_of(one) == self.folder]
        self.documents = [self._read(one) for one in paths if tree.is_file(one)] or [self.document]
        self.configs = [document for document in self.documents if document.path.suffix != ".md"]

    def _read(self, path: Path) -> Document:
        if path == self.document.path:
            return self.document
        return _parse(path, text_of(path, self._tree))

    def is_own(self, document: Document) -> bool:
        return places.folder_of(document.path) == self.folder

    @cached_property
    def entries(self) -> Mapping[str, list[Place]]:
        """The layers of each server."""
        found: dict[str, list[Place]] = {}
        for config in self.configs:
            for name, place in _entries_in(config).items():
                found.setdefault(name, []).append(place)
        return found

    @cached_property
    def affected(self) -> list[str]:
        """The servers that this folder has or changes. The others are gated with the folder that has them."""
        own_rules = [rule for one in self.rulesets.values() for rule in one if self.is_own(rule.place.document)]
        own_agents = [layer for _, layer in self._agent_layers() if self.is_own(layer.document)]
        switches_agents = any(layer.at("disable").data is False for layer in own_agents)
        return [
            name
            for name, layers in self.entries.items()
            if switches_agents
            or any(self.is_own(layer.document) for layer in layers)
            or any(rule.may_cover(prefix_of(name)) for rule in own_rules)
        ]

    @cached_property
    def agents(self) -> Mapping[str, list[Place]]:
        """The layers of each agent that is not turned off."""
        found: dict[str, list[Place]] = {}
        is_off: dict[str, bool] = {}
        for name, layer in self._agent_layers():
            found.setdefault(name, []).append(layer)
            if (switch := layer.at("disable").data) is not None:
                is_off[name] = switch is True
        return {name: layers for name, layers in found.items() if not is_off.get(name)}

    @cached_property
    def rulesets(self) -> rules.Rulesets:
        return rules.rulesets([config.at() for config in self.configs], self.agents)

    def _agent_layers(self) -> Iterator[tuple[str, Place]]:
        for document in self.documents:
            if document.path.suffix == ".md":
                by_path = re.sub(r"(?s).*\.opencode/\w+/|\.md$", "", document.path.as_posix())
                yield str(document.at("name").data or by_path), document.at()
            else:
                yield from _below(document.at("agent")).items()
        for config in self.configs:
            yield from _below(config.at("mode")).items()


def safe(name: str) -> str:
    return with_underscores(r"[^A-Za-z0-9_-]", name)


def prefix_of(server: str) -> str:
    return f"{safe(server)}_"


def server_names(path: Path, text: str, tree: Tree) -> frozenset[str] | None:
    document = _parse(path, text)
    if not places.is_own(path):
        is_ours = any(entry.at("type").data in ("local", "remote") for entry in _entries_in(document).values())
        return shapes.server_names(document) if is_ours else None
    if path != places.first_file(places.folder_of(path), tree):
        return frozenset()
    project = Project(path, text, tree)
    own = list(filter(project.is_own, project.configs))
    found = {*project.affected, *(name for config in own for name in shapes.server_names(config))}
    return frozenset(found or [SECTION for config in own if any(misplaced_variables(config))])


def misplaced_variables(config: Document) -> Iterator[Place]:
    """OpenCode expands them before it parses, so one in a key or a comment can make a different file of it."""
    for token in re.finditer(_TOKEN, config.text):
        if (token["key"] or token["comment"]) and re.search(_VARIABLE, token[0]):
            yield Place(config, span=token.span())


def _below(place: Place) -> dict[str, Place]:
    return {name: place.at(name) for name in mapping(place.data)}


def _entries_in(config: Document) -> dict[str, Place]:
    """The next format's `mcp.servers` is read too, unless that is a server's name."""
    entries = _below(config.at(SECTION))
    if "timeout" in entries and not _is_entry(entries["timeout"].data):
        del entries["timeout"]
    if "servers" in entries and not _is_entry(entries["servers"].data):
        return _below(entries.pop("servers")) | entries
    return entries


def _is_entry(value: Any) -> bool:
    return not isinstance(value, dict) or any(not isinstance(value.get(key, {}), dict) for key in ("type", "enabled"))


def _parse(path: Path, text: str) -> Document:
    if path.suffix != ".md":
        return json_or_blank(path, text)
    if re.match(r"---[ \t]*\w", text):
        raise cannot(f"the front matter of {code(files.shown(path))} is not plain YAML", "start it with a bare `---`")
    try:
        return front_matter.parse(path, text)
    except Stop:  # OpenCode then takes a top-level value that has a colon for plain text
        loose = r"(?m)^(\w+:[ \t]+)([^\s\"'].*:.*)$"
        return front_matter.parse(path, re.sub(loose, lambda line: line[1] + re.sub(r"\W", " ", line[2]), text))
