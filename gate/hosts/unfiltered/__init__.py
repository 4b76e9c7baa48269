"""Hosts with no committed filter: Cursor, VS Code, and any other that reads an `mcpServers` file."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from gate.basics.values import mapping
from gate.documents.json_file import parse_json
from gate.hosts.interface import Config, Host, Setting
from gate.hosts.shapes import names_in_json, server_names
from gate.system.tree import Tree

_CURSOR, _VSCODE = ".cursor/mcp.json", ".vscode/mcp.json"
_SEARCHED = (
    *("**/*mcp*.json", "**/*mcp*.jsonc", "**/*MCP*.json", "**/*_config.json"),
    *("**/*devcontainer.json", "**/*.code-workspace", "**/gemini-extension.json", "**/*crush.json"),
    # Each program keeps its files in a hidden folder of its own.
    *("**/.*/settings.json", "**/.*/config.json", "**/.*/*agents/*.json", "**/.*/mcpServers/*.json"),
)


def _load(host: str, path: Path, text: str, setting: Setting) -> Mapping[str, Config]:
    from gate.hosts.unfiltered.config import OtherConfig
    from gate.hosts.unfiltered.cursor import CursorConfig
    from gate.hosts.unfiltered.vscode import VSCodeConfig

    config = {"cursor": CursorConfig, "vscode": VSCodeConfig, "mcp-json": OtherConfig}[host]
    return {"": config(parse_json(path, text, comments=True), setting)}


def _names_in_any_file(path: Path, text: str, _: Tree) -> frozenset[str] | None:
    document = parse_json(path, text, comments=True)
    found = server_names(document, only_certain="mcp" not in path.name.lower())
    return found if found or document.data == {} or "mcpServers" in mapping(document.data) else None


HOSTS = (
    Host("cursor", partial(_load, "cursor"), names_in_json, usual_places=(_CURSOR,), claims=(f"**/{_CURSOR}",)),
    Host("vscode", partial(_load, "vscode"), names_in_json, usual_places=(_VSCODE,), claims=(f"**/{_VSCODE}",)),
    Host(
        name="mcp-json",
        load=partial(_load, "mcp-json"),
        server_names=_names_in_any_file,
        may_own=_SEARCHED,
        suffixes=(".json", ".jsonc", ".code-workspace"),
    ),
)
