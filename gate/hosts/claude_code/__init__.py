"""Claude Code."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from gate.hosts.interface import Config, Host, Setting
from gate.system.tree import Tree

# A project need not have a `.mcp.json`, so any of these can stand for it.
_CLAIMS = (
    "**/.mcp.json",
    "**/.claude/settings.json",
    "**/.claude/settings.local.json",
    "**/.claude/agents/**/*.md",
    "**/.claude/skills/*/.claude-plugin/plugin.json",
)


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.hosts.claude_code.config import load

    return {"": load(path, text, setting)}


def _server_names(path: Path, text: str, tree: Tree) -> frozenset[str]:
    from gate.hosts.claude_code.discovery import server_names

    return server_names(path, text, tree)


def _find(tree: Tree) -> Iterable[Path]:
    from gate.hosts.claude_code.discovery import configs_among

    return configs_among([tree.root / name for name in (".mcp.json", *tree.matching(*_CLAIMS))], tree)


HOST = Host("claude-code", _load, _server_names, usual_places=(".mcp.json",), claims=_CLAIMS, find=_find)
