"""OpenAI's Codex CLI."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from gate.hosts import shapes
from gate.hosts.interface import Config, Host, Setting, at_any_depth
from gate.system.tree import Tree

_CONFIG = ".codex/config.toml"


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.documents.toml_file import parse_toml
    from gate.hosts.codex.config import CodexConfig

    return {"": CodexConfig(parse_toml(path, text), setting)}


def _server_names(path: Path, text: str, tree: Tree) -> frozenset[str] | None:
    from gate.documents.toml_file import parse_toml
    from gate.hosts.codex import layers

    document = parse_toml(path, text)
    if not (path.name == "config.toml" or shapes.section_keys(document) or shapes.server_names(document)):
        return None
    return shapes.server_names(document).union(
        layers.affected(document, layers.above(path, tree)), layers.plugins(document)
    )


HOST = Host(
    name="codex",
    load=_load,
    server_names=_server_names,
    usual_places=(_CONFIG,),
    claims=(f"**/{_CONFIG}",),
    may_own=("**/*mcp*.toml", "**/*codex*.toml", "**/*codex*/*config.toml"),
    suffixes=(".toml",),
    find=partial(at_any_depth, _CONFIG),
)
