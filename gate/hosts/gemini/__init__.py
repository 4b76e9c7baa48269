"""Gemini CLI."""

from collections.abc import Mapping
from pathlib import Path

from gate.hosts.interface import Config, Host, Setting
from gate.hosts.shapes import server_names
from gate.system.tree import Tree

_SETTINGS = ".gemini/settings.json"


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.hosts.gemini.config import load

    return {"": load(path, text, setting)}


def _server_names(path: Path, text: str, _: Tree) -> frozenset[str]:
    from gate.documents.json_toml import parse_json

    document = parse_json(path, text, comments=True)
    return server_names(document) | ({"mcp"} if document.at("mcp", "serverCommand").data else set())


HOST = Host("gemini", _load, _server_names, usual_places=(_SETTINGS,), claims=(f"**/{_SETTINGS}",))
