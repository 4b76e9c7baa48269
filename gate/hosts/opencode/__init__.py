"""OpenCode."""

from collections.abc import Mapping
from pathlib import Path

from gate.hosts.interface import Config, Host, Setting
from gate.hosts.opencode import places
from gate.system.tree import Tree


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.hosts.opencode.config import OpenCodeConfig
    from gate.hosts.opencode.project import Project

    return {"": OpenCodeConfig(Project(path, text, setting.tree), setting)}


def _server_names(path: Path, text: str, tree: Tree) -> frozenset[str] | None:
    from gate.hosts.opencode.project import server_names

    return server_names(path, text, tree)


HOST = Host(
    name="opencode",
    load=_load,
    server_names=_server_names,
    usual_places=places.CONFIGS,
    claims=places.EVERYWHERE,
    suffixes=(".json", ".jsonc"),
    find=places.first_files,
)
