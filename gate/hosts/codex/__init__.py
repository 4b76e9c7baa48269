"""OpenAI's Codex CLI."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from gate.hosts import shapes
from gate.hosts.interface import Config, Host, Setting, at_any_depth
from gate.system.tree import Tree

CONFIG = ".codex/config.toml"


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.documents.json_toml import parse_toml
    from gate.hosts.codex.config import CodexConfig

    return {"": CodexConfig(parse_toml(path, text), setting)}


def _server_names(path: Path, text: str, _: Tree) -> frozenset[str] | None:
    from gate.documents.json_toml import parse_toml

    document = parse_toml(path, text)
    found = shapes.server_names(document)
    return found if found or path.name == "config.toml" or "mcp_servers" in document.data else None


HOST = Host(
    name="codex",
    load=_load,
    server_names=_server_names,
    usual_places=(CONFIG,),
    claims=(f"**/{CONFIG}",),
    suffixes=(".toml",),
    find=partial(at_any_depth, CONFIG),
)
