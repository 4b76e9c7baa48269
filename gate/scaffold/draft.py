"""What a first policy should say, from the configs that a repository has."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gate.engine.configs import host_of, release_of
from gate.engine.load import load
from gate.engine.paths import key_of, listed
from gate.engine.project import Project
from gate.hosts import discovery
from gate.hosts.interface import Host
from gate.model.finding import Finding, Stop, cannot
from gate.model.options import Options
from gate.scaffold import reach, siblings
from gate.secrets.shapes import holds_issued_token
from gate.system.tree import WorkTree


class Draft(NamedTuple):
    releases: Mapping[str, str | None]  # by host
    configs: Sequence[str]  # paths and globs
    skipped: Sequence[str]  # configs that cannot be read
    problems: Sequence[Finding]  # why they cannot
    recorded: Mapping[str, str]  # servers that CI could not list, and why
    tokens: Sequence[str]  # variables that need a stand-in


def draft_policy(options: Options, root: Path) -> Draft:
    found = options.config or [str(path) for path in discovery.configs_with_servers(WorkTree(root))]
    if not found:
        raise cannot("no MCP config was found in this folder or below it", "name one with `--config`")
    project = load(options._replace(config=found, policy=None), root=root)
    readable = list(project.configs.values())
    if project.problems and (options.config or not readable):
        raise Stop(*project.problems)
    configs = [config for config in readable if config.servers or options.config] or readable
    paths = list(dict.fromkeys(config.document.path for config in configs))
    keys = [key_of(path, root) for path in paths]
    hosts = {host.name: host for path in paths if (host := host_of(path, project.tree, project.policy.own)).installed}
    # A token in a name, pasted in the wrong place, is not copied into the policy.
    running = [
        (config, server)
        for config in configs
        for server in config.servers
        if server.runs and not holds_issued_token(server.name)
    ]
    local = [(config, server) for config, server in running if not server.spec.url]
    return Draft(
        releases={name: release_of(host, project.policy, options) or _installed(host) for name, host in hosts.items()},
        configs=keys if options.config else siblings.as_globs(keys, partial(_adds_no_servers, project, paths)),
        skipped=sorted(key_of(path, root) for path in {*project.paths} - {one.document.path for one in readable}),
        problems=project.problems,
        recorded={server.name: why for config, server in running if (why := reach.obstacle(config, server, root))},
        tokens=sorted({name for config, server in local for name in reach.tokens(config, server)}),
    )


def _adds_no_servers(project: Project, chosen: Sequence[Path], glob: str) -> bool:
    """Whether all else that the glob matches is a profile without servers, which CI will have too."""
    others = {*listed([glob], project.root)} - {*chosen}
    if not others:
        return True
    if not siblings.is_for_profiles(glob) or not {key_of(path, project.root) for path in others} <= {
        *project.tree.names
    }:
        return False
    more = load(project.options._replace(config=[str(path) for path in others]), root=project.root)
    return not (more.problems or more.servers)


def _installed(host: Host) -> str | None:
    with suppress(Stop):
        return host.installed(None).release if host.installed else None
    return None
