"""Finding and reading the policy, the configs and the lockfile. All are read before any server starts."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from gate.basics.patterns import is_pattern
from gate.basics.phrases import code, names
from gate.hosts import HOSTS, discovery
from gate.hosts.interface import Config, Host, Setting
from gate.launch.variables import without_ci_tokens
from gate.lockfile import format1 as lockfile
from gate.model.finding import Finding, Stop, cannot
from gate.model.options import Options
from gate.policy import parsing as policy
from gate.policy.parsing import Policy
from gate.system import files
from gate.system.files import absolute
from gate.system.tree import Tree, WorkTree


class Project:
    def __init__(self, options: Options, environ: Mapping[str, str], root: Path | None = None) -> None:
        self.options, self.environ = options, without_ci_tokens(environ)
        self.root = root or find_root(options)
        policy_path = absolute(options.policy) if options.policy else self.root / policy.FILE_NAME
        self.policy_content = content = files.read(policy_path)
        if content is None and options.policy:
            raise cannot(f"the policy {code(options.policy)} does not exist", "check the path, or run `mcp-gate init`")
        if content is None and (slip := policy_path.with_suffix(".yml")).exists():
            raise cannot(f"{code(files.shown(slip))} would not be read", f"rename it to {code(policy.FILE_NAME)}")
        self.policy = policy.parse(policy_path, content)
        self.lock_path = absolute(options.lockfile) if options.lockfile else self.root / lockfile.FILE_NAME
        self.lock_content = lockfile.read(self.lock_path)
        self.configs: dict[str, Config] = {}
        self.problems: list[Finding] = []  # one config that cannot be read hides no other
        self.paths: set[Path] = set()
        self._stated_hosts = stated_hosts(self.policy, self.root)
        for path in [found for given in options.config for found in _matches(given, Path.cwd())] or self.gated():
            self.add(path)

    @cached_property
    def lock(self) -> lockfile.Lock:
        return {} if self.lock_content is None else lockfile.parse(self.lock_path, self.lock_content)

    def key(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def path_of(self, key: str) -> Path:
        """A file that holds several configs has a key for each, with a name after `#`."""
        whole = absolute(self.root / key)
        return whole if whole.exists() else absolute(self.root / key.partition("#")[0])

    def gated(self) -> list[Path]:
        """The configs that are checked when no flag names any."""
        if self.policy.configs:
            return [path for source in self.policy.configs for path in _matches(source.path, self.root, self.policy)]
        usual = discovery.default_configs(WorkTree(self.root))
        locked = [path for key in self._locked_keys() if (path := self.path_of(key)).is_file()]
        if not (found := [*usual, *locked]) and not self.options.config:
            places = names((place for host in reversed(HOSTS) for place in host.usual_places), 3)
            raise cannot(
                f"no config was found in {places} usual places", "name it with `--config`, or run `mcp-gate init`"
            )
        return found

    def unlisted(self) -> list[Path]:
        """Configs in the usual places that the policy's `configs` leaves out."""
        covered = {path.resolve() for path in (*self.paths, *self.gated())} if self.policy.configs else None
        return [path for path in _usual(self.root) if covered and path.resolve() not in covered and _has_servers(path)]

    def host_of(self, path: Path) -> Host:
        return self._stated_hosts.get(path) or discovery.host_of(path, WorkTree(self.root))

    def release_of(self, host: Host) -> str | None:
        return getattr(self.options, host.name, None) or self.policy.releases.get(host.name)

    def add(self, path: Path) -> None:
        if path not in self.paths:
            self.paths.add(path)
            try:
                self.configs |= self.load(path, WorkTree(self.root))
            except Stop as stop:
                self.problems += stop.findings

    def load(self, path: Path, tree: Tree, release: str | None = None) -> dict[str, Config]:
        if (content := tree.read(path)) is None:
            raise cannot(f"the config {code(files.shown(path))} does not exist", "check the path")
        host = self._stated_hosts.get(path) or discovery.host_of(path, tree)
        setting = Setting(self.root, tree, release or self.release_of(host), self.environ, self.policy.variables)
        configs = host.load(path, files.decode(path, content), setting)
        return {self.key(path) + (f"#{name}" if name else ""): config for name, config in configs.items()}

    def _locked_keys(self) -> Iterable[str]:
        if self.lock_content is None:
            return ()
        try:
            return lockfile.config_keys(self.lock_content) or self.lock
        except Stop:
            return ()  # a command that needs the lockfile will say what is wrong with it


def listed(pattern: str, folder: Path) -> list[Path]:
    if (path := absolute(folder / pattern)).exists() or not is_pattern(pattern):
        return [path]
    start, rest = (Path("/"), pattern.lstrip("/")) if pattern.startswith("/") else (folder, pattern)
    return sorted(absolute(found) for found in start.glob(re.sub(r"\*\*(?!/)", "**/*", rest)) if found.is_file())


def stated_hosts(of: Policy, root: Path) -> dict[Path, Host]:
    hosts = {host.name: host for host in HOSTS}
    for index, source in enumerate(of.configs):
        if source.host and source.host not in hosts:
            place = of.document.at("configs", index, "host").value
            raise Stop(
                Finding("schema", f"{code(source.host)} is not a host", f"write one of {names(hosts, 9)}", place)
            )
    return {path: hosts[source.host] for source in of.configs if source.host for path in listed(source.path, root)}


def _matches(pattern: str, folder: Path, of: Policy | None = None) -> list[Path]:
    if not (found := listed(pattern, folder)):
        remedy = "correct it: it is relative to " + ("the policy's folder" if of else "the working folder")
        raise cannot(f"the glob {code(pattern)} matches no file", remedy, of and of.document.at("configs"))
    return found


def _usual(folder: Path) -> list[Path]:
    return [folder / place for host in HOSTS for place in host.usual_places if (folder / place).is_file()]


def _has_servers(path: Path) -> bool:
    content = (files.read(path) or b"").replace(b"\0", b"")  # UTF-16 too
    return bool(re.search(rb'(?im)mcp[_-]?server|"servers"|serverCommand|^mcp:', content))


def find_root(options: Options) -> Path:
    """The folder that paths in the policy and the lockfile start from, and that servers start in."""
    if options.policy:
        return absolute(options.policy).parent
    given = [absolute(path) for path in options.config]
    beside_lock = [absolute(options.lockfile).parent] if options.lockfile else []
    above = [*_upward(Path.cwd()), *(folder for path in given[:1] for folder in _upward(path.parent))]
    for folder in (*beside_lock, *above):
        if (folder / policy.FILE_NAME).exists() or (not beside_lock and (folder / lockfile.FILE_NAME).exists()):
            return folder
    if given:
        return next((folder for folder in beside_lock if all(folder in path.parents for path in given)), Path.cwd())
    return next(filter(_usual, _upward(Path.cwd())), Path.cwd())


def _upward(folder: Path) -> list[Path]:
    """To the top of the repository. Outside one, never into a shared folder or the home, whose configs are not ours."""
    top = files.repository_of(folder)
    found = [folder]
    for parent in folder.parents:
        if found[-1] == top or (top is None and (parent == Path.home() or not _is_own(parent))):
            break
        found.append(parent)
    return found


def _is_own(folder: Path) -> bool:
    return folder.is_dir() and folder.stat().st_uid == os.geteuid() and not folder.stat().st_mode & 0o002
