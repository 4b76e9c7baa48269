"""`mcp-gate init`: a commented policy, a first lockfile and the files for GitHub. It overwrites nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from gate.basics.phrases import code, names
from gate.commands.lock import lock
from gate.engine.configs import host_of, release_of
from gate.engine.load import load
from gate.engine.next_step import with_next_step
from gate.engine.paths import find_root, key_of
from gate.engine.project import Project
from gate.hosts import discovery
from gate.hosts.interface import Host
from gate.model.finding import Stop, cannot
from gate.model.options import Options
from gate.model.result import Result
from gate.policy import model as policy
from gate.scaffold import code_owners, github_files, policy_text, reach
from gate.system import files
from gate.system.files import absolute
from gate.system.tree import WorkTree


def run(options: Options) -> Result:
    path = absolute(options.policy) if options.policy else find_root(options) / policy.FILE_NAME
    if options.github and (path.name != policy.FILE_NAME or options.lockfile):
        message = f"the workflows read {code(policy.FILE_NAME)}, and the lockfile beside it"
        raise cannot(
            message, "keep those names, or write the workflow yourself with the inputs `policy` and `lockfile`"
        )
    uses = github_files.action(options.action) if options.github else ""
    done = [_kept(path)] if os.path.lexists(path) else list(_write_policy(options, path))
    project = load(options._replace(policy=str(path), config=()))
    result = Result("init", next_command=options.again("check"))
    if project.lock_content is not None:
        done.append(_kept(project.lock_path))
    elif options.offline:
        result = result._replace(next_command=options.again("lock"))
    else:
        result = lock(project, first=True)
        later = Options(
            "lock", policy=options.policy, extends=options.extends, lockfile=options.lockfile
        )  # the policy has the rest
        result = with_next_step(result._replace(next_command=later.again("tighten")), later)
    if options.github:
        done += _write_github(project, uses)
    return result._replace(notes=[*done, *result.notes])


def _kept(path: Path) -> str:
    return f"Kept {code(files.shown(path))}, which was there."


def _create(path: Path, text: str) -> str:
    if os.path.lexists(path):
        return _kept(path)
    files.replace(path, text.encode())
    return f"Wrote {code(files.shown(path))}."


def _write_policy(options: Options, path: Path) -> Iterator[str]:
    root = path.parent
    key = partial(key_of, root=root)
    found = options.config or [str(one) for one in discovery.configs_with_servers(WorkTree(root))]
    if not found:
        raise cannot("no MCP config was found in this folder or below it", "name one with `--config`")
    draft = load(options._replace(config=found, policy=None), root=root)
    configs = [config for config in draft.configs.values() if config.servers or options.config]
    configs = configs or list(draft.configs.values())
    if draft.problems and (options.config or not configs):
        raise Stop(*draft.problems)
    paths = list(dict.fromkeys(config.document.path for config in configs))
    skipped = sorted(map(key, {*draft.paths} - {config.document.path for config in draft.configs.values()}))
    running = [(config, server) for config in configs for server in config.servers if server.runs]
    recorded = {server.name: why for config, server in running if (why := reach.obstacle(config, server, root))}
    tokens = sorted(
        {name for config, server in running if not server.spec.url for name in reach.tokens(config, server)}
    )
    hosts = {
        host.name: host for host in (host_of(one, draft.tree, draft.policy.own) for one in paths) if host.installed
    }
    releases = {
        name: release_of(host, draft.policy, options) or _installed_release(host) for name, host in hosts.items()
    }
    yield _create(path, policy_text.render(releases, [key(one) for one in paths], skipped, recorded, tokens))
    yield f"It gates {names(map(key, paths), 20)}."
    yield from (f"Left out, since it cannot be read: {finding.message}." for finding in draft.problems)
    yield from (f"{code(name)} is `recorded`: {why}." for name, why in recorded.items())
    if recorded:
        yield (
            "No check sees a `recorded` server's upgrades. Where your CI can start one, remove that line from the "
            "policy, or give it a `launch:` stand-in."
        )
    yield from (
        f"Set {code(name + ':')} in the policy to the release that you run: none was given or found."
        for name, release in releases.items()
        if not release
    )


def _installed_release(host: Host) -> str | None:
    with suppress(Stop):
        return host.installed(None).release if host.installed else None
    return None


def _write_github(project: Project, uses: str) -> Iterator[str]:
    top = files.repository_of(project.root) or project.root
    yield from (_create(path, text) for path, text in github_files.templates(top, project.root, uses))
    sides = [side for config in project.configs.values() for side in config.side_files]
    guarded = [project.policy.own.path, project.lock_path, *sorted(project.paths), *sides]
    path, content, owner = code_owners.extended(top, guarded, project.options.owner)
    if content != files.read(path):
        files.replace(path.resolve(), content)
        yield f"Added lines to {code(files.shown(path))}. Check that {code(owner)} is a user or team with write access."
    if uses == github_files.NO_ACTION:
        yield f"In both workflows, replace {code(uses)} with the repository and commit that you take mcp-gate from."
    yield "To require the check, import `.github/mcp-gate-ruleset.json` under Settings, Rules, Rulesets."
