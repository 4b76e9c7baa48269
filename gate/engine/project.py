"""What loading gives: a repository's policy, configs and lockfile, and those of its base commit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from gate.engine.base import Base
from gate.hosts.interface import Config
from gate.launch.prepare import prepare
from gate.lockfile import reading
from gate.model.finding import Finding
from gate.model.launch import Launch
from gate.model.options import Options
from gate.model.record import Lock, Record, record_in
from gate.policy.levels import Levels
from gate.policy.model import Policy
from gate.rules.drift.grants import as_used
from gate.rules.state import ServerState
from gate.system.processes import User
from gate.system.tree import Tree


@dataclass(frozen=True)
class Project:
    options: Options
    tree: Tree
    today: date
    user: User | None  # that servers run as
    policy: Policy
    paths: tuple[Path, ...]  # of the configs, whether or not they could be read
    is_whole: bool  # no config that is gated is left out or unreadable
    configs: Mapping[str, Config]
    servers: tuple[ServerState, ...]  # with no inventory yet
    problems: tuple[Finding, ...]  # one config that cannot be read hides no other
    lock_path: Path
    lock_content: bytes | None
    base: Base | None = None
    given_lockfile: reading.Lockfile | None = None  # in place of `lock_content`

    @property
    def root(self) -> Path:
        return self.tree.root

    @cached_property
    def lockfile(self) -> reading.Lockfile:
        """Parsed on first use, since `lock` can repair a file that does not parse."""
        return self.given_lockfile or reading.parse(self.lock_path, self.lock_content)

    @property
    def lock(self) -> Lock:
        return self.lockfile.records

    @cached_property
    def approved(self) -> Lock:
        """The lockfile's approvals that stand. Under `--base`, one that had fallen out of use there does not, and a
        config that the change takes out of the policy is held to what the base approved."""
        if self.base is None:
            return self.lock
        unlisted = {key for key, config in self.configs.items() if config.document.path in self.base.unlisted}
        lock = {**{key: self.base_lock.get(key, {}) for key in unlisted}, **self.lock}
        return {
            key: {name: self._still_in_use(key, name, record) for name, record in records.items()}
            for key, records in lock.items()
        }

    @cached_property
    def base_lock(self) -> Lock:
        if self.base is None:
            return {}
        return self.lock if self.base.lockfile is None else self.base.lockfile.records

    @cached_property
    def reviewed(self) -> Lock:
        """What reviewers had approved before this change."""
        if self.base is None:
            return self.lock
        return {
            key: {name: self._still_in_use(key, name, record) for name, record in records.items()}
            for key, records in self.base_lock.items()
        }

    @cached_property
    def levels(self) -> Levels:
        above = self.base.layers_above if self.base else ()
        return Levels(self.policy.own, (*self.policy.above, *above), self.today)

    def at_base(self) -> "Project":
        """The base commit as a project of its own."""
        assert self.base
        return replace(
            self,
            tree=self.base.tree,
            policy=self.base.policy,
            configs=self.base.configs.by_key,
            servers=self.base.configs.servers,
            problems=(),
            given_lockfile=self.base.lockfile or self.lockfile,
            base=None,
        )

    def earlier(self, state: ServerState) -> ServerState | None:
        """The server as the base commit has it."""
        return self.base.servers.get((state.key, state.name)) if self.base else None

    def launch(self, state: ServerState) -> Launch:
        return prepare(state.listed_spec, state.config.variables, self.root)

    def _still_in_use(self, key: str, name: str, record: Record) -> Record:
        then = record_in(self.base_lock, key, name)
        used = self.base.servers.get((key, name)) if self.base else None
        if then is None or used is None or not used.server.runs or record.renewed > then.renewed:
            return record
        return as_used(record, then, used)
