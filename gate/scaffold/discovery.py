"""Finding a repository's configs."""

import os
from collections.abc import Iterator
from pathlib import Path

from gate.basics import limits
from gate.hosts import host_for
from gate.system import files, git

_NOT_OURS = {".git", "node_modules", "__pycache__", "site-packages", ".venv", "venv", ".tox", "vendor"}


def candidates(root: Path) -> Iterator[Path]:
    """Files that are named as a host's are, and that speak of servers."""
    for path in sorted(_files(root)):
        if path.suffix not in (".yaml", ".yml", ".json", ".toml") or _NOT_OURS.intersection(
            path.relative_to(root).parts
        ):
            continue
        host = host_for(path)
        if any(map(path.match, host.other_places)) and path.is_file() and path.stat().st_size <= limits.FILE_BYTES:
            content = (files.read(path) or b"").replace(b"\0", b"")
            if host.marker.encode() in content:
                yield path


def _files(root: Path) -> Iterator[Path]:
    """What git ignores will not be there in CI."""
    if (listed := git.run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")) is not None:
        yield from (root / os.fsdecode(name) for name in set(listed.split(b"\0")) if name)
        return
    for folder, inner, found in os.walk(root):
        inner[:] = set(inner) - _NOT_OURS
        yield from (Path(folder, name) for name in found)
