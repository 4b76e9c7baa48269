"""The configs that Codex merges when it is started in a subfolder."""

from collections.abc import Sequence
from pathlib import Path

from gate.basics.values import mapping
from gate.documents.toml_file import parse_toml
from gate.model.document import Document
from gate.system import files
from gate.system.tree import Tree

SECTION = "mcp_servers"
# Settings outside the servers' entries that decide whether a call needs a person.
APPROVAL_KEYS = ("approval_policy", "approvals_reviewer", "sandbox_mode", "default_permissions", "permissions")
UNPREFIXED = ("features", "non_prefixed_mcp_tool_names")
HOOK = ("hooks", "PermissionRequest")


def above(path: Path, tree: Tree) -> list[Document]:
    """From the top of the repository down."""
    if path.parts[-2:] != (".codex", "config.toml"):
        return []
    paths = (folder / ".codex" / "config.toml" for folder in tree.folders_above(path.parent.parent))
    return [parse_toml(one, files.decode(one, content)) for one in paths if (content := tree.read(one)) is not None]


def affected(document: Document, inherited: Sequence[Document]) -> list[str]:
    """The servers that are a config's own, or that it changes. The others are gated with the config that has them."""
    shared = (*((key,) for key in APPROVAL_KEYS), UNPREFIXED, HOOK)
    changes_all = any(document.at(*route).data is not None for route in shared)
    sources = (*inherited, document) if changes_all else (document,)
    return [name for source in sources for name in mapping(source.at(SECTION).data)]


def plugins(document: Document) -> list[str]:
    entries = mapping(document.at("plugins").data)
    return [name for name, entry in entries.items() if mapping(entry).get("enabled") is not False]
