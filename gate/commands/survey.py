"""Getting each server's inventory: live, from a saved answer, or from its record."""

from __future__ import annotations

import os
import pwd
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from gate.basics.phrases import closest, code, names
from gate.engine.project import Project
from gate.hosts.interface import Config
from gate.inventory import intake
from gate.inventory.channel import Unavailable
from gate.inventory.conversation import Listing
from gate.inventory.pool import listing
from gate.inventory.probe import ListingSettings, redacted
from gate.launch import prepare as launch
from gate.launch.digests import digests
from gate.model.finding import Finding, Stop, cannot
from gate.model.item import UNKNOWN, Inventory
from gate.model.launch import Launch
from gate.model.options import Options
from gate.model.record import Record
from gate.model.server import Server
from gate.policy import parsing as policy
from gate.report import terminal
from gate.system.processes import User

if TYPE_CHECKING:
    from gate.judge.view import View


def open_project(options: Options) -> Project:
    environ = dict(os.environ)
    if options.run_as:
        environ |= {"HOME": _account(options.run_as).pw_dir, "USER": options.run_as}
    return Project(options, environ)


def _account(name: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwnam(name)
    except KeyError:
        raise cannot(f"there is no user {code(name)} to run servers as", "create it, or leave out `--run-as`") from None


def user_of(options: Options) -> User | None:
    return User(*_account(options.run_as)[2:4]) if options.run_as else None


class Target(NamedTuple):
    key: str
    config: Config
    server: Server


class Survey:
    """`taking` sets the servers going, so whatever the caller does inside it costs no time."""

    def __init__(self, project: Project, only: Collection[str] = ()) -> None:
        self.project, self.options, self.only = project, project.options, only
        self.targets = [
            Target(key, config, server) for key, config in project.configs.items() for server in config.servers
        ]
        self._itself = self  # never freed, which for a large catalog would take longer than the report
        self.saved: Mapping[str, Listing] = {}
        self.patience: float | None = None  # if set, the most to wait for a `recorded` URL
        self.listings: dict[View, Listing] = {}
        self.views: list[View] = []
        self._from_record: dict[tuple[str, str], View] = {}
        self.findings: list[Finding] = list(project.problems)

    def require(self, wanted: Collection[str]) -> None:
        known = {target.server.name for target in self.targets}
        for name in set(wanted) - known:
            if not self.project.problems and not any(name in records for records in self.project.lock.values()):
                meant = closest(name, known)
                remedy = (
                    f"did you mean {code(meant)}?" if meant else f"the servers are {names(sorted(known), 20) or 'none'}"
                )
                raise cannot(f"no config has a server {code(name)}", remedy)

    def selects(self, server: str | None) -> bool:
        return not self.only or server in self.only

    def record(self, key: str, server: Server) -> Record | None:
        return self.project.lock.get(key, {}).get(server.name)

    def from_record(self, target: Target) -> View:
        """The server as its record has it. If it proves unchanged, all that was worked out for this view stands."""
        if (name := (target.key, target.server.name)) not in self._from_record:
            record = self.record(target.key, target.server)
            self._from_record[name] = self._new_view(
                target, record and record.inventory, "record" if record else "none"
            )
        return self._from_record[name]

    def launch(self, target: Target | View) -> Launch:
        spec = launch.with_stand_in(target.server.spec, self.project.policy.server(target.server.name).launch)
        if self.patience and spec.url and self.project.policy.server(target.server.name).recorded:
            spec = spec._replace(timeout=min(spec.timeout, self.patience))
        return launch.prepare(spec, target.config.variables, self.project.root)

    @contextmanager
    def taking(self, refresh: bool, everything: bool = False, may_sign_in: bool = False) -> Iterator[None]:
        """With `refresh`, a `recorded` server is listed too, if it is named or its record is missing or stale."""
        self.require([*self.only, *self.saved])
        live = [target for target in self.targets if self._goes_live(target, refresh)]
        with self._listing(live, everything, may_sign_in) as jobs:
            require_valid_policy(self.project)
            self.project.lock  # noqa: B018 - parsed now, while the servers start
            yield
        by_server = {(target.key, target.server.name): job for target, job in zip(live, jobs, strict=True)}
        self.views = [self._view(target, by_server.get((target.key, target.server.name))) for target in self.targets]

    def take(self, refresh: bool) -> None:
        with self.taking(refresh):
            pass

    def assume_nothing(self) -> None:
        require_valid_policy(self.project)
        self.views = [self._new_view(target, None, "none" if target.server.runs else "off") for target in self.targets]

    def list_again(self, views: Sequence[View]) -> Iterator[tuple[View, Inventory]]:
        with self._listing(views) as jobs:
            pass
        for view, job in zip(views, jobs, strict=True):
            with suppress(Unavailable):
                if isinstance(job, Listing):
                    yield view, intake.inventory_of(job, self.launch(view), view.snapshot.inventory.tools)

    @contextmanager
    def _listing(
        self, targets: Sequence[Target | View], everything: bool = False, may_sign_in: bool = False
    ) -> Iterator[list[Listing | Unavailable]]:
        watch = self.project.policy.watch_ms if self.options.watch_ms is None else self.options.watch_ms
        answers: list[Listing | Unavailable] = []
        with terminal.progress() as show:
            user = user_of(self.options)
            settings = ListingSettings(watch / 1000, self.options.jobs, user, everything, may_sign_in, show)
            with listing([self.launch(target) for target in targets], settings) as wait:
                yield answers
                answers += wait()

    def _goes_live(self, target: Target, refresh: bool) -> bool:
        server = target.server
        if not server.runs or self.options.offline or not self.selects(server.name) or server.name in self.saved:
            return False
        if not self.project.policy.server(server.name).recorded:
            return True
        if not refresh or self.only:
            return refresh
        return not self.from_record(target).is_shown_by(self.record(target.key, server))

    def _new_view(self, target: Target, inventory: Inventory | None, source: str) -> View:
        from gate.judge.view import View  # not before the servers have started

        entry = self.project.policy.server(target.server.name)
        return View(
            *target, entry, digests(target.server.spec, entry.launch, target.config.variables), inventory, source
        )

    def _view(self, target: Target, job: Listing | Unavailable | None) -> View:
        server, record = target.server, self.record(target.key, target.server)
        if not server.runs:
            return self._new_view(target, None, "off")
        answer = job or self.saved.get(server.name)
        if answer is None:
            return self.from_record(target)
        if isinstance(answer, Listing):
            started = self.launch(target)
            if not job:  # a bare `tools/list` answer does not say whether the server has resources or prompts
                known = answer.capabilities or {**(record.inventory.capabilities if record else {}), UNKNOWN: {}}
                answer = answer._replace(capabilities={"tools": {}, **known})
            try:
                inventory = intake.inventory_of(answer, started, record.inventory.tools if record else ())
                view = self.from_record(target)
                view = view if inventory == view.inventory else self._new_view(target, inventory, "")
                view.source = "live" if job else "file"
                self.listings[view] = answer
                return view
            except Unavailable as failure:
                answer = redacted(failure, answer.log, started.secrets())
        view = self._new_view(target, None, "failed")
        message = f"{code(server.name)} could not be listed: {answer.cause}"
        remedy = answer.remedy
        if view.policy.recorded and "`inventory: recorded`" in remedy:  # it has that already
            remedy = (
                f"run {code(f'mcp-gate lock --server {server.name}')} at a terminal that can reach it, "
                f"or give its saved `tools/list` answer with {code(f'--inventory {server.name}=FILE')}"
            )
        self.findings.append(view.finding("server-unavailable", message, remedy, log=answer.log))
        return view


def require_valid_policy(project: Project) -> None:
    from gate.judge.settle import unknown_rules

    if problems := list(policy.problems(project.policy.document)) or list(unknown_rules(project.policy)):
        raise Stop(*problems, *project.problems)
