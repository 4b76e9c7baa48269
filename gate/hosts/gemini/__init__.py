"""Gemini CLI."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from gate.hosts.interface import Config, Host, Setting
from gate.system.tree import Tree

_SETTINGS, _AGENTS = ".gemini/settings.json", ".gemini/agents/*.md"


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.hosts.gemini.config import load

    return {"": load(path, text, setting)}


def _server_names(path: Path, text: str, tree: Tree) -> frozenset[str]:
    from gate.hosts.gemini.project import server_names

    return server_names(path, text, tree)


def _find(tree: Tree) -> Iterable[Path]:
    return [tree.root / name for name in (_SETTINGS, *tree.matching(_AGENTS))]


HOST = Host("gemini", _load, _server_names, (_SETTINGS,), claims=(f"**/{_SETTINGS}", f"**/{_AGENTS}"), find=_find)
