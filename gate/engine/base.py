"""The commit that a change is held to: its bans still bind, and its configs stay gated."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gate import github
from gate.engine import paths
from gate.engine.configs import Configs, read_configs
from gate.github.base import of_event
from gate.lockfile import conflicts, reading
from gate.model.finding import Stop
from gate.model.options import Options
from gate.policy import parsing
from gate.policy.layers import stacked
from gate.policy.model import FILE_NAME, Layer, Policy
from gate.policy.salvage import salvaged
from gate.rules.state import ServerState
from gate.system import files, git
from gate.system.tree import CommitTree


@dataclass(frozen=True)
class Base:
    commit: git.Commit
    tree: CommitTree
    policy: Policy
    layers: tuple[Layer, ...]  # all that bind: those of `policy`, and of any other policy that the change got rid of
    lockfile: reading.Lockfile | None  # with the change's keys; None where it is the same file as the change's
    configs: Configs  # those that the change has too
    unlisted: tuple[Path, ...]  # configs that only the base gates
    broken: tuple[Path, ...]  # files of which only a part could be read

    @property
    def layers_above(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.is_above]

    @cached_property
    def servers(self) -> Mapping[tuple[str, str], ServerState]:
        return {(state.key, state.name): state for state in self.configs.servers}

    @cached_property
    def changed_files(self) -> frozenset[Path]:
        return self.commit.changed_files()


@contextmanager
def base_commit(options: Options) -> Iterator[git.Commit | None]:
    """That of `--base`. On a runner, a check finds the pull request's by itself."""
    root = paths.find_root(options)
    if reference := options.base or (of_event(root) if options.command == "check" else None):
        with git.commit(root, reference, github.token()) as commit:
            yield commit
    else:
        yield None


def read_base(
    commit: git.Commit,
    options: Options,
    head: Policy,
    chosen: Sequence[Path],
    gated: Sequence[Path],
    environ: Mapping[str, str],
    lock_path: Path,
    lock_content: bytes | None,
) -> Base:
    root = head.own.path.parent
    reader = _Reader(commit, CommitTree(root, commit))
    policy_paths = reader.policy_paths(head.own.path)
    # A layer that the workflow passes in is not the change's to drop, but it may be in the repository and be edited.
    passed_in = [files.absolute(path) for path in options.extends]
    policies = [policy for path in policy_paths for policy in reader.policies(path, passed_in)]
    policy, old_root = policies[0], policy_paths[0].parent

    # A policy above that is still there gates its own configs, in a job of its own.
    has_own_job = old_root in root.parents and policy_paths[0].is_file()
    content, lock_root = reader.tree.read(lock_path), root
    if content is None and not has_own_job:
        content, lock_root = reader.tree.read(old_root / reading.FILE_NAME), old_root
    lockfile = reader.lockfile(lock_path, content, lock_root)

    patterns = [entry.path for entry in policy.own.configs]
    once_gated = [*paths.locked_paths(lockfile.records, root), *paths.listed(patterns, old_root)]
    # With `--config`, another job of a matrix checks the rest of what the change itself gates.
    covered = {paths.identity(path) for path in (*chosen, *gated)}
    unlisted = [
        path
        for path in dict.fromkeys(once_gated)
        if path.is_file()
        and paths.identity(path) not in covered
        and path.is_relative_to(root if has_own_job else commit.top)
    ]
    keys = {reader.counterpart(path, old_root): paths.key_of(path, root) for path in (*chosen, *unlisted)}
    return Base(
        commit,
        reader.tree,
        policy,
        layers=tuple(layer for one in policies for layer in one.layers),
        lockfile=None if content == lock_content and lock_root == root and lock_path not in reader.broken else lockfile,
        configs=read_configs(keys, reader.tree, policy, options, environ),
        unlisted=tuple(unlisted),
        broken=tuple(dict.fromkeys(reader.broken)),
    )


class _Reader:
    """Reads what can be read, so that a pull request can repair a broken base."""

    def __init__(self, commit: git.Commit, tree: CommitTree) -> None:
        self._commit, self.tree = commit, tree
        self.broken: list[Path] = []

    def policy_paths(self, own: Path) -> list[Path]:
        """The base's policy, then any others that bind. Neither a move nor a nearer policy escapes one."""
        if same := [path for path in (own, own.with_suffix(".yml")) if self.tree.is_file(path)]:
            return same[:1]
        others = self._commit.files_named({own.name, FILE_NAME})
        linked = [path for path in others if path.resolve() == own.resolve()]
        above = [path for folder in own.parents for path in others if path.parent == folder]
        sparse = git.left_out_of_checkout(self._commit.top)
        gone = [path for path in others if not path.exists() and path not in sparse]
        return list(dict.fromkeys((*linked, *above[:1], *gone))) or [own]

    def policies(self, path: Path, passed_in: Sequence[Path]) -> Iterator[Policy]:
        content = self.tree.read(path) if self.tree.is_file(path) else b""
        for own in self._readings(path, content):
            yield stacked(own, passed_in, self._layers, lenient=True)

    def _layers(self, path: Path) -> list[Layer]:
        return self._readings(path, self.tree.read(path) if self.tree.is_file(path) else self._from_elsewhere(path))

    def _from_elsewhere(self, path: Path) -> bytes | None:
        """A submodule's file is read at the commit that the base names. Any other is the same as for the change."""
        real = path.resolve()
        checkout = files.repository_of(real.parent)
        if checkout and (name := _submodule_commit(self._commit, checkout)):
            with git.commit(checkout, name, github.token()) as commit:
                return commit.read(real)
        return files.read(path)

    def _readings(self, path: Path, content: bytes | None) -> list[Layer]:
        if content is None:
            return []
        try:
            found = [parsing.parse(path, content)]
        except Stop:
            self.broken.append(path)
            found = salvaged(path, content)
        return [layer._replace(of_base=True) for layer in found]

    def lockfile(self, path: Path, content: bytes | None, written_for: Path) -> reading.Lockfile:
        try:
            found = reading.parse(path, content)
        except Stop as stop:
            self.broken.append(path)
            sides = conflicts.marked_sides(path, content or b"") if isinstance(stop, reading.Conflicted) else []
            found = reading.Lockfile(sides[0] if sides else {})
        if written_for == self.tree.root:
            return found
        return found._replace(records={self._moved(key, written_for): own for key, own in found.records.items()})

    def _moved(self, key: str, old_root: Path) -> str:
        """A config either stayed where it was, or moved along with the policy."""
        name, mark, part = key.partition("#")
        stayed = (old_root / name).resolve()
        return paths.key_of(stayed, self.tree.root) + mark + part if stayed.is_file() else key

    def counterpart(self, path: Path, old_root: Path) -> Path:
        return path if self.tree.is_file(path) else files.absolute(old_root / paths.key_of(path, self.tree.root))


def _submodule_commit(commit: git.Commit, folder: Path) -> str | None:
    if commit.top not in folder.parents:
        return None
    relative = folder.relative_to(commit.top).as_posix()
    entry = git.text(commit.store, "--literal-pathspecs", "ls-tree", commit.name, "--", relative).split()
    return entry[2] if entry[1:2] == ["commit"] else None
