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
ON_GITHUB = r"github\.com[:/]([\w.-]+)/([\w.-]+?)(?:\.git)?/?$"
NO_ACTION = "OWNER/mcp-gate@" + "0" * 40


def action(given: str | None) -> str:
    """The action is taken from where this very copy of the gate was installed from, at the same commit."""
    if given:
        if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", given):
            raise cannot(f"{code(given)} is not an action", "write `OWNER/REPO@COMMIT`")
        return given
    with suppress(PackageNotFoundError, KeyError):
        origin = json.loads(distribution("mcp-gate").read_text("direct_url.json") or "{}")
        url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
        if url.startswith("file://") and (clone := Path(url[7:])).is_dir():
            url, commit = git.text(clone, "remote", "get-url", "origin"), commit or git.text(clone, "rev-parse", "HEAD")
        if commit and (found := re.search(ON_GITHUB, url)):
            return f"{found[1]}/{found[2]}@{commit}"
    return NO_ACTION


def templates(top: Path, root: Path, uses: str) -> Iterator[tuple[Path, str]]:
    folder = json.dumps(root.relative_to(top).as_posix())
    for source, target in _TEMPLATES.items():
        text = Path(__file__).with_name(source).read_text(encoding="utf-8").replace(NO_ACTION, uses)
        yield top / ".github" / target, text.replace('GATE_FOLDER: "."', f"GATE_FOLDER: {folder}")
