"""A project's plugins: those in `.claude/skills`, and those that its settings enable from a marketplace."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gate.basics.values import mapping, sequence
from gate.hosts.claude_code import layout
from gate.hosts.claude_code.settings import Settings, values
from gate.hosts.side_files import below, in_repository
from gate.model.document import Document, Place
from gate.model.server import Reason, Step
from gate.system import files
from gate.system.tree import Tree

_SKILLS_FOLDER = "skills-dir"  # stands for the marketplace in the id of a plugin from `.claude/skills`
_BUNDLES = (".mcpb", ".dxt")


class Plugin(NamedTuple):
    name: str
    folder: Path
    manifests: tuple[Place, ...]  # its entry in a marketplace, and then its own manifest
    off: Reason | None = None

    def parts(self, key: str) -> Iterator[Place]:
        """A key holds a path, or the thing itself, or a list of either. Servers come from one manifest only."""
        manifests = self.manifests[-1:] if key == "mcpServers" else self.manifests
        for place in (manifest.at(key) for manifest in manifests):
            if isinstance(place.data, list):
                yield from map(place.at, range(len(place.data)))
            elif place.data:
                yield place


class Unseen(NamedTuple):
    """A plugin, or a part of one, whose servers cannot be read from the repository."""

    id: str
    place: Place
    why: str
    sources: tuple[Place, ...] = ()  # what says where it comes from

    @property
    def server_name(self) -> str:
        return f"plugin:{self.id}"


class Plugins:
    def __init__(self, folder: Path, settings: Settings, tree: Tree) -> None:
        self._folder, self._settings, self._tree = folder, settings, tree
        self.found: list[Plugin] = []
        self.unseen: list[Unseen] = []
        self.documents: list[Document] = []
        self._switches = values(settings.loaded, "enabledPlugins")
        for document in (one for one in settings.documents if one not in settings.loaded):
            self._switches |= {key: on for key, on in values([document], "enabledPlugins").items() if on.data}
        self._add_from_skills()
        for plugin_id, switch in self._switches.items():
            if switch.data and not plugin_id.endswith(f"@{_SKILLS_FOLDER}"):
                self._add_from_marketplace(plugin_id, switch)
        self.tables = [(plugin, list(self._server_tables(plugin))) for plugin in self.found]

    def _read(self, path: Path) -> Document:
        document = layout.read(path, self._tree)
        if document.data is not None:
            self.documents.append(document)
        return document

    def _add_from_skills(self) -> None:
        skills = self._folder / ".claude/skills"
        for name in dict.fromkeys(path.relative_to(skills).parts[0] for path in below(skills, self._tree, "**/*")):
            folder = skills / name
            if self._tree.is_file(folder / layout.MANIFEST):
                manifest = self._read(folder / layout.MANIFEST).at()
                own_name = str(manifest.at("name").data or name)
                self.found.append(Plugin(own_name, folder, (manifest,), self._why_off(own_name, manifest)))
            elif not self._is_here(folder):
                why = "its folder is a link or a submodule whose files are not here"
                self.unseen.append(Unseen(f"{name}@{_SKILLS_FOLDER}", Document(folder, "").at(), why))

    def _is_here(self, path: Path) -> bool:
        known = (path, path / layout.MANIFEST, path / layout.SERVERS, path / "SKILL.md")
        return any(map(self._tree.is_file, known)) or bool(below(path, self._tree, "**/*"))

    def _why_off(self, name: str, manifest: Place) -> Reason | None:
        switch = self._switches.get(f"{name}@{_SKILLS_FOLDER}") or manifest.at("defaultEnabled")
        return Reason(Step.SERVER, "its plugin is not enabled", switch) if switch.data is False else None

    def _add_from_marketplace(self, plugin_id: str, switch: Place) -> None:
        name, _, market = plugin_id.partition("@")
        declared = self._marketplaces()
        sources = [declared[market]] if market in declared else []
        for key, source in declared.items():
            if (path := self._catalog_path(source)) is None:
                continue
            catalog = self._read(path)
            if market not in (key, catalog.at("name").data):
                continue
            entries = (catalog.at("plugins", index) for index in range(len(sequence(catalog.at("plugins").data))))
            for entry in (entry for entry in entries if entry.at("name").data == name):
                if folder := self._plugin_folder(entry):
                    manifest = self._read(folder / layout.MANIFEST).at()
                    manifests = (entry, manifest) if manifest.data else (entry,)
                    self.found.append(Plugin(str(manifest.at("name").data or name), folder, manifests))
                    return
                sources = [entry.at("source"), entry.at("mcpServers")]
        self.unseen.append(Unseen(plugin_id, switch, "it comes from outside the repository", tuple(sources)))

    def _marketplaces(self) -> dict[str, Place]:
        found: dict[str, Place] = {}
        for document in self._settings.documents:
            found |= values([document], "additionalMarketplaces") | values([document], "extraKnownMarketplaces")
        return {name: place.at("source") for name, place in found.items()}

    def _catalog_path(self, source: Place) -> Path | None:
        match source.data:
            case {"source": "directory", "path": str() as written}:
                path = files.absolute(self._folder / written / layout.MARKETPLACE)
            case {"source": "file", "path": str() as written}:
                path = files.absolute(self._folder / written)
            case _:
                return None
        return path if self._has(path) else None

    def _has(self, path: Path) -> bool:
        return self._tree.is_file(path) and in_repository(path, self._tree)

    def _plugin_folder(self, entry: Place) -> Path | None:
        if not isinstance(source := entry.at("source").data, str):
            return None
        start = entry.document.path.parent.parent
        if not source.startswith("."):
            start /= str(entry.document.at("metadata", "pluginRoot").data or "")
        folder = files.absolute(start / source)
        return folder if in_repository(folder, self._tree) and self._is_here(folder) else None

    def _server_tables(self, plugin: Plugin) -> Iterator[Place]:
        """Of two servers with one name, the later counts."""
        yield _table(self._read(plugin.folder / layout.SERVERS))
        elsewhere = []
        for part in plugin.parts("mcpServers"):
            if not isinstance(part.data, str):
                yield part
            elif not part.data.endswith(_BUNDLES) and self._has(path := files.absolute(plugin.folder / part.data)):
                yield _table(self._read(path))
            else:
                elsewhere.append(part)
        if elsewhere and not plugin.off:
            why = "it has servers in a bundle, or in a file that is not in the repository"
            self.unseen.append(Unseen(plugin.name, elsewhere[0], why, tuple(elsewhere)))


def _table(document: Document) -> Place:
    """A plugin's file need not have `mcpServers` around its servers."""
    return document.at("mcpServers") if mapping(document.data).get("mcpServers") else document.at()
