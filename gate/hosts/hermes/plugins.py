"""The servers that a home's plugins add."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.values import digest, map_strings, mapping, sequence
from gate.documents import schema, yaml_file
from gate.hosts.hermes.home import FOLDER, Home, Written
from gate.hosts.hermes.lists import Loader
from gate.hosts.hermes.releases import Behaviour
from gate.model.document import Document, Place
from gate.model.finding import Finding
from gate.system import files
from gate.system.tree import globs

_MANIFESTS = ("plugin.yaml", "plugin.yml", "plugin.json")  # the first in a folder counts, and only the last has servers
_DECLARATIONS = ("extensions", "com.nousresearch.hermes", "servers")
# Hermes ships these, by folder, and none has a server.
_SHIPPED = {
    "": "disk-cleanup google_meet security-guidance spotify teams_pipeline",
    "browser": "browser_use browserbase firecrawl",
    "dashboard_auth": "basic drain nous self_hosted",
    "image_gen": "deepinfra fal krea meta-ai openai openai-codex openrouter xai",
    "observability": "langfuse nemo_relay",
    "platforms": "a2a buzz dingtalk discord email feishu google_chat homeassistant irc line matrix mattermost ntfy "
    "photon raft simplex slack sms teams telegram wecom whatsapp",
    "video_gen": "deepinfra fal openrouter xai",
    "web": "brave_free ddgs exa firecrawl keenable openai_native parallel perplexity searxng tavily xai",
}


class _Plugin(NamedTuple):
    key: str
    name: str
    manifest: Document

    @property
    def names(self) -> set[str]:
        """Either enables or disables it."""
        return {self.key, self.name}


class Plugins:
    def __init__(self, home: Home, load: Loader) -> None:
        self._home, self._folder = home, home.folder / "plugins"
        start = os.path.relpath(self._folder, home.setting.tree.root)
        self._folders = (f"{start}/*", f"{start}/*/*")  # patterns for where a plugin can be
        self.servers: list[tuple[str, Written]] = []  # of two with one name, the first counts
        self.unseen: list[Place] = []  # each entry that enables a plugin whose servers cannot be read
        self.problems: list[Finding] = []
        section = home.document.at("plugins")
        enabled = [str(name) for name in load(sequence(section.at("enabled").data))]
        disabled = {str(name) for name in load(sequence(section.at("disabled").data))}
        if not enabled or home.release.surely_lacks(Behaviour.PLUGIN_SERVERS):
            return
        committed = list(self._committed())
        known = _shipped().union(*(plugin.names for plugin in committed))
        for plugin in {plugin.key: plugin for plugin in committed}.values():
            if plugin.names & {*enabled} and not plugin.names & disabled and not self._load(plugin):
                known -= plugin.names
        known = disabled if self._has_closed_folder() else known | disabled
        self.unseen = [section.at("enabled", index).value for index, name in enumerate(enabled) if name not in known]

    @cached_property
    def files(self) -> list[Path]:
        """Of every plugin, enabled or not."""
        tree = self._home.setting.tree
        patterns = [f"{folder}/{name}" for folder in self._folders for name in (*_MANIFESTS, "mcp.json")]
        # A search passes over folders such as `vendor`, where Hermes does not.
        return [tree.root / name for name in sorted({*tree.matching(*patterns), *self._names(*patterns)})]

    def _names(self, *patterns: str) -> Iterator[str]:
        return filter(globs(*patterns).fullmatch, self._home.setting.tree.names)

    def _has_closed_folder(self) -> bool:
        """A submodule, or a link to elsewhere. It may hold a plugin of any name."""
        tree = self._home.setting.tree
        entries = (tree.root / name for name in self._names(*self._folders))
        plugins = {path.parent for path in self.files if path.name in _MANIFESTS}
        seen = plugins | {folder.parent for folder in plugins}
        return not all(path in seen or path.parent in plugins or tree.is_file(path) for path in entries)

    def _committed(self) -> Iterator[_Plugin]:
        """A folder with no manifest is a category, whose folders are plugins."""
        present = set(self.files)
        folders = {path.parent for path in present if path.name in _MANIFESTS}
        for folder in sorted(folders):
            path = next(folder / name for name in _MANIFESTS if folder / name in present)
            if folder.parent not in folders and not _is_passed_over(folder) and (manifest := self._manifest(path)):
                name = str(manifest.at("name").data or folder.name)
                key = name if folder.parent == self._folder else f"{folder.parent.name}/{folder.name}"
                yield _Plugin(key, name, manifest)

    def _manifest(self, path: Path) -> Document | None:
        if path.suffix == ".json":
            return self._home.read_json(path)
        content = self._home.setting.tree.read(path)
        return None if content is None else yaml_file.parse(path, files.decode(path, content))

    def _load(self, plugin: _Plugin) -> bool:
        """False for one that Hermes would not load whole. A list that names a lost server would give every server."""
        folder = plugin.manifest.path.parent
        if plugin.manifest.path.suffix != ".json" or not (listing := self._home.read_json(folder / "mcp.json")):
            return True
        if problems := list(self._problems(plugin.manifest, listing)):
            self.problems += problems
            return False
        for key, entry in listing.data["mcpServers"].items():
            name = _slug(key) if Behaviour.PLUGIN_SLUGS in self._home.release.rules else f"{_namespace(plugin)}__{key}"
            place, settings = listing.at("mcpServers", key), plugin.manifest.at(*_DECLARATIONS, key)
            self.servers.append((name, Written(place, self._entry(plugin, entry), settings)))
        return True

    def _problems(self, manifest: Document, listing: Document) -> Iterator[Finding]:
        yield from schema.violations("hermes-plugin", manifest)
        yield from schema.violations("hermes-plugin-servers", listing)
        declarations, real = manifest.at(*_DECLARATIONS), self._home.setting.tree.real
        for key in mapping(declarations.data):
            if key not in mapping(listing.at("mcpServers").data):
                message = "`mcp.json` has no such server, so Hermes does not load the plugin"
                yield Finding("schema", message, "remove or rename the entry", declarations.at(key))
        for document in (manifest, listing):
            if not real(document.path).is_relative_to(real(document.path.parent)):
                message = "this file is a link out of its plugin, so Hermes does not read it"
                yield Finding("schema", message, "replace the link with the file", document.at())

    def _entry(self, plugin: _Plugin, written: dict[str, Any]) -> dict[str, Any]:
        if "url" in written:
            return written
        home = f"${{{FOLDER}}}"
        root = f"{home}/{plugin.manifest.path.parent.relative_to(self._home.folder)}"
        own = {"PLUGIN_ROOT": root, "PLUGIN_DATA": f"{home}/plugin-data/{_namespace(plugin)}"}
        entry: dict[str, Any] = map_strings(
            written, lambda text: re.sub(r"\$\{(PLUGIN_ROOT|PLUGIN_DATA)\}", lambda found: own[found[1]], text)
        )
        # Hermes makes the data folder. The gate writes nothing, so it starts such a server in the plugin's own.
        if not entry.get("cwd") or entry["cwd"].startswith(own["PLUGIN_DATA"]):
            entry["cwd"] = root
        relative = {key: root + entry[key][1:] for key in ("command", "cwd") if entry[key].startswith("./")}
        return entry | relative | {"env": entry.get("env", {}) | own}


def _is_passed_over(folder: Path) -> bool:
    """Python's caches, and the manifests of other hosts."""
    pattern = r"__.*__|\.(?:claude|codex|cursor|devin|kimi)-plugin"
    return any(re.fullmatch(pattern, name) for name in (folder.name, folder.parent.name))


def _shipped() -> set[str]:
    """Each by its key and by the name in its manifest."""
    found = set()
    for category, folders in _SHIPPED.items():
        for folder in folders.split():
            found.add(f"{category}/{folder}" if category else folder)
            if category == "platforms":
                found.add(f"{folder}-platform")
            else:
                found.add(f"{category}-{folder}".replace("_", "-") if category in ("browser", "web") else folder)
    return found


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_-]", "-", text.lower()).strip("-_") or "plugin"


def _namespace(plugin: _Plugin) -> str:
    return f"agent-plugin-{_slug(plugin.key)}-{digest(plugin.key).removeprefix('sha256:')[:8]}"
