"""CODEOWNERS lines for the gate's files. The last matching line wins, so no new one may take a file from its owners."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gate.scaffold.github_files import ON_GITHUB
from gate.system import files, git

_WORKFLOWS = ".github/"
_Rule = tuple[str, tuple[str, ...]]  # a pattern and its owners


def extended(top: Path, guarded: Sequence[Path], given: str | None) -> tuple[Path, bytes, str]:
    """The file that GitHub reads, its content with our lines at the end, and the owner of files that had none."""
    places = [top / place for place in (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")]
    path = next((place for place in places if place.exists()), places[0])
    old = files.read(path) or b""
    text = files.decode(path, old)
    rules = [
        (pattern, tuple(owners.split())) for pattern, owners in re.findall(r"(?m)^((?:\\ |[^#\s])+)([^#\r\n]*)", text)
    ]
    remote = re.search(ON_GITHUB, git.text(top, "remote", "get-url", "origin"))
    fallback = given or " ".join(_rule(rules, _WORKFLOWS)[1]) or (f"@{remote[1]}" if remote else "@OWNER/TEAM")
    names = [one.relative_to(top).as_posix() for one in (path, *guarded) if one.is_relative_to(top)]
    lines = []
    for name in (_WORKFLOWS, *(name for name in names if not name.startswith(_WORKFLOWS))):
        pattern, present = "/" + name.replace(" ", "\\ "), _rule(rules, name)[1]
        if not (present and (pattern, present) in rules):
            owners = dict.fromkeys([*present, *(fallback.split() if given or not present else ())])
            lines.append(" ".join((pattern, *owners)))
            if name == _WORKFLOWS:  # again, the lines that give parts of that folder to others
                inside = {
                    _rule(rules, one.relative_to(top).as_posix()) for one in (top / name).rglob("*") if one.is_file()
                }
                parts = [rule for rule in rules if rule in inside or re.match(r"/?\.github/[^*]", rule[0])]
                lines += [" ".join((part, *own)) for part, own in parts if own and own != present]
    if not lines:
        return path, old, fallback
    eol = "\r\n" if "\r\n" in text else "\n"
    gap = "" if not old else eol if text.endswith("\n") else eol * 2
    block = eol.join(("# What the agent may call changes only with their review.", *lines, ""))
    return path, old + (gap + block).encode(), fallback


def _rule(rules: Sequence[_Rule], name: str) -> _Rule:
    for written, owners in reversed(rules):
        pattern = written.replace("\\ ", " ").removeprefix("**/").rstrip("/")
        starts = ("",) if "/" in pattern and not written.startswith("**/") else ("", "*/")
        if any(fnmatchcase(name, start + pattern.lstrip("/") + end) for start in starts for end in ("", "/*")):
            return written, owners
    return "", ()
