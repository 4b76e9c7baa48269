"""Where Claude Code's files are, and how it reads them."""

import re
from pathlib import Path

from gate.documents import front_matter
from gate.documents.json_file import parse_json
from gate.hosts.side_files import below, text_of, upwards
from gate.model.document import Document
from gate.model.finding import Stop
from gate.system.tree import Tree

SERVERS = ".mcp.json"
SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"
MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"

_TOP_LEVEL_ENTRY = r"(?m)^[\w\"'].*(?:\n(?![\w\"']|---).*)*"
_OF_INTEREST = r"""(?:["']|mcpServers|hooks|permissionMode|allowed-tools(?s:.*)mcp__)"""  # a quoted key can be any


def owning_project(path: Path) -> Path | None:
    """The folder whose `.claude` has this file, if it is a settings file, an agent or a part of a skill."""
    found = re.fullmatch(r"(?s)(.*)/\.claude/(?:settings[^/]*\.json|(?:agents|skills)/.*)", path.as_posix())
    return Path(found[1] or "/") if found else None


def is_plugin(folder: Path, tree: Tree) -> bool:
    """Whether a folder's `.mcp.json` is meant for a plugin, and not for sessions that start there."""
    above = upwards(folder, tree)[1:]
    in_marketplace = any(tree.is_file(one / MARKETPLACE) for one in above)
    return folder != tree.root and (tree.is_file(folder / MANIFEST) or in_marketplace)


def agent_files(folder: Path, tree: Tree) -> list[Path]:
    return below(folder / ".claude/agents", tree, "**/*.md")


def read(path: Path, tree: Tree) -> Document:
    """A file that does not exist has no data."""
    if path.suffix == ".md":  # its prose may be in any encoding
        return parse(path, (tree.read(path) or b"").decode("utf-8-sig", "replace"))
    text = text_of(path, tree)
    return parse(path, text) if text.strip() else Document(path, text)


def parse(path: Path, text: str) -> Document:
    return _parse_markdown(path, text) if path.suffix == ".md" else parse_json(path, text, comments=False)


def _parse_markdown(path: Path, text: str) -> Document:
    """Claude Code forgives front matter that is no YAML, such as a description with a colon in it.

    Then only the entries that concern servers are read, and only they have to be valid.
    """
    try:
        return front_matter.parse(path, text)
    except Stop:
        with_line_feeds = re.sub(r"\r(?!\n)", "\n", text)
        kept = re.sub(_TOP_LEVEL_ENTRY, _blank_unless_of_interest, with_line_feeds)
        if not re.search(r"(?m)^[ \t{]*" + _OF_INTEREST, kept):
            return Document(path, text)
        found = front_matter.parse(path, kept)
        return Document(path, text, found.data, found.root)


def _blank_unless_of_interest(entry: re.Match[str]) -> str:
    return entry[0] if re.match(_OF_INTEREST, entry[0]) else re.sub(r"[^\r\n]", " ", entry[0])
