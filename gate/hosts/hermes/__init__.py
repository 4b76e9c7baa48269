"""Hermes Agent."""

from collections.abc import Mapping
from pathlib import Path

from gate.basics.values import mapping
from gate.documents.yaml_file import parse_config
from gate.hosts import shapes
from gate.hosts.interface import Config, Host, Installation, Setting
from gate.model.document import Document
from gate.system.tree import Tree

_USUAL_PLACES = ("config.yaml", "hermes/config.yaml", ".hermes/config.yaml")
_OTHER_KEYS = {"model", "agent", "toolsets", "platform_toolsets", "terminal", "memory", "plugins", "_config_version"}


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.hosts.hermes.config import HermesConfig

    return {name: HermesConfig(found, setting) for name, found in parse_config(path, text, "mcp_servers").items()}


def _installed(python: str | None) -> Installation:
    from gate.hosts.hermes.installed import InstalledHermes

    return InstalledHermes(python)


def _server_names(path: Path, text: str, tree: Tree) -> frozenset[str] | None:
    documents = parse_config(path, text, "mcp_servers").values()
    if not all(map(_is_ours, documents)):
        return None
    written = (name for document in documents for name in shapes.server_names(document, only_certain=True))
    return frozenset((*written, *(name for document in documents for name in _plugins_servers(document, tree))))


def _plugins_servers(document: Document, tree: Tree) -> list[str]:
    """Only of plugins in the repository: other programs' settings have a `plugins.enabled` too."""
    if not (document.at("plugins", "enabled").data and document.path.name == "config.yaml"):
        return []
    from gate.hosts.hermes.config import HermesConfig

    config = HermesConfig(document, Setting(tree.root, tree, None, {}, {}))
    return [name for name, _ in config.reading.plugins.servers]


def _is_ours(document: Document) -> bool:
    sections = shapes.section_keys(document)  # validation corrects a misspelt one
    if any(document.at(key).data for key in sections):
        return True
    if any(shapes.top_tables(document)):
        return False
    is_named_so = document.path.stem == "config" or document.data is None
    return bool(is_named_so or sections or mapping(document.data).keys() & _OTHER_KEYS)


def _find(tree: Tree) -> list[Path]:
    profiles = tree.matching("hermes/profiles/*/config.yaml", ".hermes/profiles/*/config.yaml")
    return [tree.root / name for name in (*_USUAL_PLACES, *profiles)]


HOST = Host(
    name="hermes",
    load=_load,
    server_names=_server_names,
    usual_places=_USUAL_PLACES,
    may_own=("**/*.yaml", "**/*.yml"),
    suffixes=(".yaml", ".yml", ""),
    find=_find,
    installed=_installed,
)
