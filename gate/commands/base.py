"""The commit that a change is held to: its bans still bind, and its configs stay gated."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gate.basics.phrases import code, names
from gate.engine.project import Project, listed
from gate.github import token
from gate.judge import forbid, loosening
from gate.judge.view import View
from gate.lockfile import format1 as lockfile
from gate.model.finding import Finding, Stop, cannot
from gate.policy import parsing as policy
from gate.system import git
from gate.system.tree import CommitTree


class Base:
    def __init__(self, project: Project, reference: str) -> None:
        """Reads all that it needs, and adds to `project` the configs that only the base gates."""
        self._project, self._reference = project, reference
        self._regated: set[Path] = set()
        with git.commit(project.root, reference, token()) as commit:
            paths = self._policy_paths(commit)
            self.policy, *self._other_policies = (self._policy(path, commit.read(path)) for path in paths)
            # A policy above that is still there gates its own configs, in a job of its own.
            shared = paths[0].parent in project.root.parents and paths[0].is_file()
            self._root = project.root  # that the keys of the base's lockfile start from
            self._lock_content = commit.read(project.lock_path)
            if self._lock_content is None and not shared:
                self._root = paths[0].parent
                self._lock_content = commit.read(self._root / lockfile.FILE_NAME)
            self._usual = {path for path in project.unlisted() if commit.read(path) is not None}
            within = project.root if shared else commit.top
            self._dropped = [*self._regate(paths[0].parent, within), *self._side_files(commit)]

    @cached_property
    def lock(self) -> lockfile.Lock:
        project = self._project
        if self._lock_content == project.lock_content and self._root == project.root:
            return project.lock
        try:
            found = {} if self._lock_content is None else lockfile.parse(project.lock_path, self._lock_content)
        except Stop as stop:
            raise self._unreadable(stop) from None
        return found if self._root == project.root else {self._moved_key(key): own for key, own in found.items()}

    def _moved_key(self, key: str) -> str:
        """A config either stayed where it was, or moved along with the policy."""
        name, mark, part = key.partition("#")
        stayed = (self._root / name).resolve()
        return self._project.key(stayed) + mark + part if stayed.is_file() else key

    def approved(self) -> lockfile.Lock:
        """The change's lockfile. A config that it no longer covers is held to what the base approved."""
        configs = self._project.configs
        kept = {key: self.lock.get(key, {}) for key in configs if configs[key].document.path in self._regated}
        return {**kept, **self._project.lock}

    def loosenings(self) -> list[Finding]:
        return [*self._dropped, *self._vanished(), *loosening.compare(self.policy, self._project.policy)]

    def bans(self, view: View) -> list[forbid.Ban]:
        policies = (self.policy, *self._other_policies)
        return [ban for one in policies for ban in forbid.base_bans(view, one, self.lock)]

    def is_new(self, path: Path) -> bool:
        return path not in self._usual

    def _policy_paths(self, commit: git.Commit) -> list[Path]:
        """The base's policy, then any others that bind. Neither a move nor a nearer policy escapes one."""
        own, root = self._project.policy.document.path, self._project.root
        if commit.read(own) is not None:
            return [own]
        others = commit.files_named({own.name, policy.FILE_NAME})
        linked = [path for path in others if path.resolve() == own.resolve()]
        above = [path for folder in (root, *root.parents) for path in others if path.parent == folder]
        sparse = git.left_out_of_checkout(commit.top)
        gone = [path for path in others if not path.exists() and path not in sparse]
        return list(dict.fromkeys((*linked, *above[:1], *gone))) or [own]

    def _policy(self, path: Path, content: bytes | None) -> policy.Policy:
        try:
            found = policy.parse(path, content)
            if problems := list(policy.problems(found.document)) if content != self._project.policy_content else []:
                raise Stop(*problems)
        except Stop as stop:
            raise self._unreadable(stop) from None
        return found

    def _regate(self, root: Path, within: Path) -> Iterator[Finding]:
        project = self._project
        keys = (self._root == project.root and lockfile.config_keys(self._lock_content or b"")) or self.lock
        gated = [
            *map(project.path_of, keys),
            *(path for source in self.policy.configs for path in listed(source.path, root)),
        ]
        # With `--config`, another job of a matrix checks the rest of what the change itself gates.
        covered = {path.resolve() for path in (*project.paths, *(project.gated() if project.options.config else ()))}
        for path in dict.fromkeys(gated):
            if path.is_file() and path.resolve() not in covered and path.is_relative_to(within):
                project.add(path)
                self._regated.add(path)
                message = f"{code(project.key(path))} is no longer listed, so it is gated for the last time"
                yield loosening.loosened(message, project.policy.document.at("configs"))

    def _vanished(self) -> Iterator[Finding]:
        """A config that is gone may have been moved to where the policy does not look."""
        project = self._project
        arrived = {name for key, own in project.lock.items() for name in own.keys() - self.lock.get(key, {}).keys()}
        for key in sorted(self.lock.keys() - project.lock.keys()):
            if not project.path_of(key).exists() and (lost := sorted(self.lock[key].keys() - arrived)):
                message = f"{code(key)} is gone, and no gated config has taken over {names(lost)}"
                yield loosening.loosened(message, project.policy.document.at("configs"))

    def _side_files(self, commit: git.Commit) -> Iterator[Finding]:
        for key, config in self._project.configs.items():
            if not config.side_files:
                continue
            with suppress(Stop):  # the base did not have this config
                before = self._project.load(config.document.path, CommitTree(self._project.root, commit))[
                    key
                ].side_restrictions
                for restriction in sorted({*before} - {*config.side_restrictions}):
                    yield loosening.loosened(f"{restriction} is gone", config.document.at())

    def _unreadable(self, stop: Stop) -> Stop:
        remedy = "repair that file; hold the repair itself to the last sound commit, with `--base` or the input `base`"
        return cannot(f"the base {code(self._reference)} cannot be read: {stop}", remedy)
