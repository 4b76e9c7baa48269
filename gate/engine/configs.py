"""Reading configs, each as its host does, from the work tree or from a commit."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from gate.basics.phrases import code, names
from gate.hosts import HOSTS, discovery
from gate.hosts.interface import Config, Host, Setting
from gate.model.finding import Finding, Stop
from gate.model.options import Options
from gate.model.result import Source
from gate.policy.model import Layer, Policy
from gate.policy.terms import entries_for, terms_of
from gate.rules.state import ServerState
from gate.system import files
from gate.system.tree import Tree

_HOSTS = {host.name: host for host in HOSTS}


class Configs(NamedTuple):
    by_key: Mapping[str, Config]
    servers: tuple[ServerState, ...]
    problems: tuple[Finding, ...]


def read_configs(
    keys: Mapping[Path, str],
    tree: Tree,
    policy: Policy,
    options: Options,
    environ: Mapping[str, str],
    base: Iterable[Layer] = (),
) -> Configs:
    """`keys` has each file with its name in the lockfile."""
    configs: dict[str, Config] = {}
    servers: list[ServerState] = []
    problems: list[Finding] = []
    for path, file_key in keys.items():
        try:
            host = host_of(path, tree, policy.own)
            setting = Setting(tree.root, tree, release_of(host, policy, options), environ, policy.own.variables)
            found = host.load(path, files.decode(path, tree.read(path) or b""), setting)
        except Stop as stop:
            problems += stop.findings
            continue
        for name, config in found.items():
            key = f"{file_key}#{name}" if name else file_key
            configs[key] = config
            for server in config.servers:
                terms = terms_of(policy, tree.root, path, server.name, base)
                servers.append(
                    ServerState(key, host.name, config, server, terms, Source.NONE if server.runs else Source.OFF)
                )
    return Configs(configs, tuple(servers), tuple(problems))


def host_of(path: Path, tree: Tree, own: Layer) -> Host:
    stated = [entry.host for entry in entries_for(own, tree.root, path) if entry.host in _HOSTS]
    return _HOSTS[str(stated[-1])] if stated and tree.is_file(path) else discovery.host_of(path, tree)


def release_of(host: Host, policy: Policy, options: Options) -> str | None:
    return getattr(options, host.name, None) or policy.own.releases.get(host.name)


def require_known_hosts(own: Layer) -> None:
    for entry in own.configs:
        if entry.host and entry.host not in _HOSTS:
            remedy = f"write one of {names(_HOSTS, len(_HOSTS))}"
            raise Stop(
                Finding("schema", f"{code(entry.host)} is not a host", remedy, entry.general.place.at("host").value)
            )
