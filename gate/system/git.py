"""Reading files as another commit has them, without changing the repository."""

import os
import re
import subprocess
import tempfile
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gate.basics.phrases import code
from gate.model.finding import cannot
from gate.system import files

_FETCH = "fetch that commit first: in a workflow, give the checkout `fetch-depth: 2` or the action its `token`"


def run(folder: Path, *arguments: str, env: dict[str, str] | None = None, feed: bytes = b"") -> bytes | None:
    """Git's output, or None if it failed. In a container the repository is another user's."""
    command = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        environ = {**os.environ, "GIT_TERMINAL_PROMPT": "0", **(env or {})}
        for name in ("GIT_DIR", "GIT_WORK_TREE"):  # a hook's, which would win over `folder`
            environ.pop(name, None)
        done = subprocess.run(command, input=feed, capture_output=True, env=environ, timeout=120, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


class Commit(NamedTuple):
    top: Path  # of the work tree
    store: Path  # the repository that has it
    name: str
    reference: str  # as it was given

    def changed_files(self) -> frozenset[Path]:
        """Those that differ in the checked-out commit or in the work tree."""
        trees = (
            _lines(store, "ls-tree", "-r", "-z", "--full-tree", name)
            for store, name in ((self.store, self.name), (self.top, "HEAD"))
        )
        committed = [line.partition("\t")[2] for line in {*next(trees)} ^ {*next(trees)}]
        status = _lines(
            self.top, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"
        )
        return frozenset(self.top / name for name in (*committed, *(line[3:] for line in status)))

    def read(self, path: Path) -> bytes | None:
        if not path.is_relative_to(self.top):
            return None
        relative = path.relative_to(self.top).as_posix()
        request = os.fsencode(f"{self.name}:{relative}\n")
        answer = run(self.store, "cat-file", "--batch", "--follow-symlinks", feed=request) or b""
        header, _, content = answer.partition(b"\n")
        if re.fullmatch(rb"\w+ blob \d+", header):
            return content[:-1]
        # "missing" is also git's word for a file whose content a partial clone could not get.
        if run(self.store, "--literal-pathspecs", "ls-tree", self.name, "--", relative) == b"":
            return None
        raise cannot(f"{code(relative)} cannot be read from the base commit", _FETCH)

    def files_named(self, names: Collection[str]) -> list[Path]:
        return [self.top / path for path in self.names() if path.rpartition("/")[2] in names]

    def names(self) -> list[str]:
        return _lines(self.store, "ls-tree", "-r", "-z", "--name-only", "--full-tree", self.name)


def _lines(folder: Path, *arguments: str) -> list[str]:
    if (listing := run(folder, *arguments)) is None:
        raise cannot("git cannot list the files of the base commit or of the change", _FETCH)
    return os.fsdecode(listing).split("\0")[:-1]


@contextmanager
def commit(folder: Path, reference: str, token: str) -> Iterator[Commit]:
    unreadable = f"the base {code(reference)} cannot be read"
    if (top := files.repository_of(folder)) is None:
        raise cannot(f"{unreadable}: this is not a git repository", "check out the repository with git")
    if name := _resolve(top, reference):
        yield Commit(top, top, name, reference)
        return
    with tempfile.TemporaryDirectory() as scratch:
        if not (re.fullmatch(r"[0-9a-f]{40}", reference) and _fetch(top, reference, token, Path(scratch))):
            raise cannot(f"{unreadable}: git does not have it", _FETCH)
        yield Commit(top, Path(scratch), reference, reference)


def text(folder: Path, *arguments: str) -> str:
    return os.fsdecode(run(folder, *arguments) or b"").strip()


def left_out_of_checkout(top: Path) -> set[Path]:
    """Files that a sparse checkout has not written, though they are not deleted."""
    listing = os.fsdecode(run(top, "ls-files", "-t", "-z") or b"")
    return {top / line[2:] for line in listing.split("\0") if line.startswith("S ")}


def _resolve(top: Path, reference: str) -> str:
    return text(top, "rev-parse", "--verify", "--quiet", "--end-of-options", reference + "^{commit}")


def _fetch(top: Path, name: str, token: str, scratch: Path) -> bool:
    """A shallow checkout lacks the base. It is fetched into a scratch repository, so the user's stays as it is."""
    if token:
        server = os.environ.get("GITHUB_SERVER_URL", "https://github.com")
        header = "Authorization: Basic " + b64encode(f"x-access-token:{token}".encode()).decode()
        settings = [(f"http.{server}/.extraheader", header)]
    else:  # whatever the checkout left
        found = text(top, "config", "--local", "--includes", "--get-regexp", r"^http\.")
        settings = [line.partition(" ")[::2] for line in found.splitlines()]
    env = {"GIT_CONFIG_COUNT": str(len(settings))}  # not on the command line, which other users can read
    for index, (key, value) in enumerate(settings):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    origin = text(top, "remote", "get-url", "origin")
    run(scratch, "init", "--quiet", "--bare")
    return run(scratch, "fetch", "--quiet", "--depth=1", "--no-tags", "--", origin, name, env=env) is not None
