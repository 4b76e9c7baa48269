"""Workflows and a ruleset for a repository on GitHub."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from gate.basics.phrases import code
from gate.model.finding import cannot
from gate.system import git

_TEMPLATES = {
    "check.yml": "workflows/mcp-gate.yml",
    "regenerate.yml": "workflows/mcp-gate-regenerate.yml",
    "ruleset.json": "mcp-gate-ruleset.json",
}
_ON_GITHUB = r"github\.com[:/]([\w.-]+)/([\w.-]+?)(?:\.git)?/?$"
_NO_COMMIT = "0" * 40
_PLACEHOLDER = f"OWNER/mcp-gate@{_NO_COMMIT}"  # as the templates have it


def action(given: str | None, on_runner: bool) -> str:
    """What a workflow's `uses` says."""
    if given and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", given):
        raise cannot(f"{code(given)} is not an action", "write `OWNER/REPO@COMMIT`")
    folder, at, commit = (given or _own_source() or _PLACEHOLDER).partition("@")
    if on_runner:
        folder = folder.rstrip("/").removesuffix("/runner") + "/runner"
    return folder + at + commit


def is_placeholder(uses: str) -> bool:
    return uses.endswith(_NO_COMMIT)


def _own_source() -> str | None:
    """The repository on GitHub that this very copy of the gate was installed from, at the same commit."""
    with suppress(PackageNotFoundError, KeyError):
        origin = json.loads(distribution("mcp-gate").read_text("direct_url.json") or "{}")
        url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
        if url.startswith("file://") and (clone := Path(url[7:])).is_dir():
            url, commit = git.text(clone, "remote", "get-url", "origin"), commit or git.text(clone, "rev-parse", "HEAD")
        if commit and (found := re.search(_ON_GITHUB, url)):
            return f"{found[1]}/{found[2]}@{commit}"
    return None


def templates(top: Path, root: Path, uses: str) -> Iterator[tuple[Path, str]]:
    folder = json.dumps(root.relative_to(top).as_posix())
    for source, target in _TEMPLATES.items():
        text = Path(__file__).with_name(source).read_text(encoding="utf-8").replace(_PLACEHOLDER, uses)
        yield top / ".github" / target, text.replace('GATE_FOLDER: "."', f"GATE_FOLDER: {folder}")
