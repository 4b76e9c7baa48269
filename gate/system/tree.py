"""A repository's files, as the work tree or a commit has them."""

import io
import os
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from gate.basics.values import EMPTY
from gate.model.finding import cannot
from gate.system import files, git

_INSTALLED = {".git", "node_modules", "__pycache__", "site-packages", ".venv", "venv", ".tox"}
_NOT_OURS = {*_INSTALLED, "vendor"}
_LINK, _SUBMODULE = "120000", "160000"  # git's modes
_LINKED_FOLDERS = 3  # followed on the way to one file
_LINK_HOPS = 40  # as in Linux


@cache
def globs(*patterns: str) -> re.Pattern[str]:
    """For `fullmatch`. A `*` stays within one name, and `**/` is any number of folders."""
    spelt = (re.escape(pattern).replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*") for pattern in patterns)
    return re.compile("|".join(spelt), re.DOTALL)


class Tree(ABC):
    root: Path  # the policy's folder

    @abstractmethod
    def read(self, path: Path) -> bytes | None:
        """None for a file that does not exist."""

    @abstractmethod
    def read_many(self, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Those of the names that are files, quickly and whatever their size."""

    @abstractmethod
    def is_file(self, path: Path) -> bool: ...

    @abstractmethod
    def is_tracked(self, path: Path) -> bool: ...

    @abstractmethod
    def real(self, path: Path) -> Path:
        """With its links followed."""

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """Every file and link below the root that git does not ignore, as a path from the root, in order."""

    @property
    @abstractmethod
    def _links(self) -> Collection[str]:
        """Those of `names` that are links."""

    @abstractmethod
    def _names_outside(self, folder: Path) -> Iterable[str]:
        """What a folder that is not below the root holds."""

    def matching(self, *patterns: str) -> list[str]:
        """The names that match one of the `globs`, through linked folders too.

        A pattern that starts with `**/` does not look into installed packages.
        """
        endings = tuple(re.split(r"[*/]", pattern)[-1] for pattern in patterns)
        likely = (name for name in (*self.names, *self._linked_names) if name.endswith(endings))
        found = filter(globs(*patterns).fullmatch, likely)
        anchored = globs(*(pattern for pattern in patterns if not pattern.startswith("**/")))
        return [name for name in found if _NOT_OURS.isdisjoint(name.split("/")) or anchored.fullmatch(name)]

    def folders_above(self, folder: Path) -> list[Path]:
        """From the top of the repository down to the folder's parent."""
        top = files.repository_of(self.root) or self.root
        return [parent for parent in reversed(folder.parents) if parent.is_relative_to(top)]

    @cached_property
    def _linked_names(self) -> list[str]:
        return [name for link in sorted(self._links) for name in self._through(link, link, _LINKED_FOLDERS)]

    def _through(self, link: str, seen_as: str, depth: int) -> Iterator[str]:
        folder, root = self.real(self.root / link), self.real(self.root)
        if not depth or (root / link).is_relative_to(folder) or not _NOT_OURS.isdisjoint(link.split("/")):
            return
        if not folder.is_relative_to(root):
            yield from (f"{seen_as}/{name}" for name in self._names_outside(folder))
            return
        start = folder.relative_to(root).as_posix()
        first, last = (bisect_left(self.names, start + mark) for mark in "/0")  # neighbours in ASCII
        for name in self.names[first:last]:
            alias = seen_as + name.removeprefix(start)
            yield alias
            if name in self._links:
                yield from self._through(name, alias, depth - 1)


class WorkTree(Tree):
    def __init__(self, root: Path, edited: Mapping[Path, bytes] = EMPTY) -> None:
        """`edited` holds contents that are not saved yet."""
        self.root, self._edited = root, edited

    def read(self, path: Path) -> bytes | None:
        return self._edited[path] if path in self._edited else files.read(path)

    def read_many(self, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        edited = {str(path): content for path, content in self._edited.items()}
        for name in names:
            path = f"{self.root}/{name}"  # as text, since making a `Path` takes longer than reading a small file
            # Only as much as it says it holds, and with no waiting: it may be a link to a device or a pipe.
            with suppress(OSError), io.FileIO(path, opener=_open_at_once) as file:
                yield name, edited.get(path) or file.read(os.fstat(file.fileno()).st_size) or b""

    def is_file(self, path: Path) -> bool:
        return path in self._edited or os.path.isfile(path)  # noqa: PTH113 (`Path.is_file` can raise)

    def is_tracked(self, path: Path) -> bool:
        real = self.real(path)
        return bool(git.run(real.parent, "--literal-pathspecs", "ls-files", "--", real.name))

    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    @cached_property
    def names(self) -> Sequence[str]:
        return sorted(self._modes)

    @cached_property
    def _links(self) -> Collection[str]:
        unsure = (name for name, mode in self._modes.items() if mode in (_LINK, None))
        return {name for name in unsure if os.path.islink(f"{self.root}/{name}")}  # noqa: PTH114 (as in `read_many`)

    @cached_property
    def _modes(self) -> Mapping[str, str | None]:
        """None for a file that git does not track."""
        listed = git.run(self.root, "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")
        if not listed:  # this is no repository, or git ignores the whole folder
            return dict.fromkeys(self._walk())
        lines = os.fsdecode(listed).split("\0")[:-1]
        tracked = {line.partition("\t")[2]: line[2:8] for line in lines if line[0] != "?"}
        return dict.fromkeys(line[2:] for line in lines if line[0] == "?") | tracked

    def _walk(self) -> Iterator[str]:
        for folder, inner, own in os.walk(self.root):
            inner[:] = set(inner) - _INSTALLED
            links = [name for name in inner if Path(folder, name).is_symlink()]
            start = os.path.relpath(folder, self.root)
            yield from (name if start == "." else f"{start}/{name}" for name in (*own, *links))

    def _names_outside(self, folder: Path) -> Iterable[str]:
        """Only near its top, since it may be a whole disk."""
        with suppress(OSError):
            return [path.relative_to(folder).as_posix() for depth in ("*", "*/*") for path in folder.glob(depth)]
        return ()


def _open_at_once(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


class CommitTree(Tree):
    def __init__(self, root: Path, commit: git.Commit) -> None:
        self.root, self._commit = root, commit
        self._prefix = "".join(f"{part}/" for part in root.relative_to(commit.top).parts)

    def read(self, path: Path) -> bytes | None:
        if self.is_file(path):
            return self._commit.read(self.real(path))
        return (
            self._commit.read(path) if self._from_top(path) in self._targets else None
        )  # a link to nothing is refused

    def read_many(self, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        real = {name: self._prefix + name for name in names}
        for name, from_top in real.items():
            if from_top in self._targets or from_top not in self._entries:
                real[name] = self._from_top(self.real(self.root / name))
        real = {name: from_top for name, from_top in real.items() if from_top in self._entries}
        return zip(real, self._contents(list(real.values())), strict=True)

    def is_file(self, path: Path) -> bool:
        return self._from_top(self.real(path)) in self._entries

    def is_tracked(self, path: Path) -> bool:
        return self.is_file(path)

    def real(self, path: Path) -> Path:
        found, ahead, hops = Path(), list(path.parts), 0
        while ahead:
            part = ahead.pop(0)
            found = found.parent if part == ".." else found / part
            if hops < _LINK_HOPS and (target := self._targets.get(self._from_top(found))):
                found, ahead, hops = found.parent, [*Path(target).parts, *ahead], hops + 1
        return found

    @cached_property
    def names(self) -> Sequence[str]:
        return sorted(_below(self._prefix, self._entries))

    @cached_property
    def _links(self) -> Collection[str]:
        return set(_below(self._prefix, self._targets))

    def _names_outside(self, folder: Path) -> Iterable[str]:
        return _below(f"{self._from_top(folder)}/", self._entries)

    def _from_top(self, path: Path) -> str:
        return path.as_posix().removeprefix(f"{self._commit.top}/")

    @cached_property
    def _entries(self) -> Mapping[str, str]:
        """Git's mode, type and object for each file of the whole commit."""
        listing = self._git("ls-tree", "-r", "-z", "--full-tree", self._commit.name)
        lines = (line.partition("\t") for line in os.fsdecode(listing).split("\0")[:-1])
        return {name: entry for entry, _, name in lines if not entry.startswith(_SUBMODULE)}

    @cached_property
    def _targets(self) -> Mapping[str, str]:
        links = [name for name, entry in self._entries.items() if entry.startswith(_LINK)]
        return dict(zip(links, map(os.fsdecode, self._contents(links)), strict=True))

    def _contents(self, names: Sequence[str]) -> Iterator[bytes]:
        if not names:
            return
        request = "".join(f"{self._entries[name].rpartition(' ')[2]}\n" for name in names)
        answer = io.BytesIO(self._git("cat-file", "--batch=%(objectsize)", "--buffer", feed=request.encode()))
        for _ in names:
            if not (size := answer.readline().strip()).isdigit():  # a partial clone could not get it
                raise _unreadable()
            yield answer.read(int(size) + 1)[:-1]

    def _git(self, *arguments: str, feed: bytes = b"") -> bytes:
        if (output := git.run(self._commit.store, *arguments, feed=feed)) is None:
            raise _unreadable()
        return output


def _below(prefix: str, names: Iterable[str]) -> list[str]:
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def _unreadable() -> Exception:
    remedy = "fetch all of it first: in a workflow, give the checkout `fetch-depth: 2` and no `filter`"
    return cannot("the files of the base commit cannot be read", remedy)
