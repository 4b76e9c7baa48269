"""A repository's files, as the work tree or a commit has them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from gate.basics.values import EMPTY
from gate.system import files, git

_NOT_OURS = {".git", "node_modules", "__pycache__", "site-packages", ".venv", "venv", ".tox"}


class Tree(ABC):
    root: Path  # the policy's folder

    @abstractmethod
    def read(self, path: Path) -> bytes | None:
        """None for a file that does not exist."""

    @abstractmethod
    def is_tracked(self, path: Path) -> bool: ...

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """Every file and link below the root that git does not ignore, as a path from the root."""


class WorkTree(Tree):
    def __init__(self, root: Path, edited: Mapping[Path, bytes] = EMPTY) -> None:
        """`edited` holds contents that are not saved yet."""
        self.root, self._edited = root, edited

    def read(self, path: Path) -> bytes | None:
        return self._edited[path] if path in self._edited else files.read(path)

    def is_tracked(self, path: Path) -> bool:
        real = path.resolve()
        return bool(git.run(real.parent, "--literal-pathspecs", "ls-files", "--", real.name))

    @cached_property
    def names(self) -> Sequence[str]:
        listed = git.run(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listed is not None:
            return list(dict.fromkeys(os.fsdecode(listed).split("\0")[:-1]))
        found = []
        for folder, inner, own in os.walk(self.root):
            inner[:] = set(inner) - _NOT_OURS
            links = [name for name in inner if Path(folder, name).is_symlink()]
            start = os.path.relpath(folder, self.root)
            found += [name if start == "." else f"{start}/{name}" for name in (*own, *links)]
        return sorted(found)


class CommitTree(Tree):
    def __init__(self, root: Path, commit: git.Commit) -> None:
        self.root, self._commit = root, commit

    def read(self, path: Path) -> bytes | None:
        return self._commit.read(path)

    def is_tracked(self, path: Path) -> bool:
        return self.read(path) is not None

    @cached_property
    def names(self) -> Sequence[str]:
        prefix = "".join(f"{part}/" for part in self.root.relative_to(self._commit.top).parts)
        return [name.removeprefix(prefix) for name in self._commit.names() if name.startswith(prefix)]
