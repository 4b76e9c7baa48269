"""Claude Code."""

from collections.abc import Mapping
from pathlib import Path

from gate.hosts.interface import Config, Host, Setting
from gate.hosts.shapes import names_in_json


def _load(path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.hosts.claude_code.config import load

    return {"": load(path, text, setting)}


HOST = Host(
    name="claude-code",
    load=_load,
    server_names=names_in_json,
    usual_places=(".mcp.json",),
    claims=("**/.mcp.json",),
)
