"""What a change does to its base: which servers it could affect, what it loosens, and which configs it leaves out."""

import re
from collections.abc import Iterator
from pathlib import Path

from gate.basics.phrases import code, names
from gate.engine import paths
from gate.engine.base import Base
from gate.engine.project import Project
from gate.hosts import discovery
from gate.launch.origins import may_run_repository_code
from gate.lockfile.format2 import entry_of
from gate.model.finding import Finding, error_if
from gate.policy import loosening
from gate.policy.model import FILE_NAME
from gate.policy.terms import as_written, scopes_of
from gate.rules.state import ServerState
from gate.system import files

# Package runners read these from the folder that they start in.
_STEERS_A_RUNNER = {
    ".npmrc",
    "package.json",
    "node_modules",
    "bunfig.toml",
    "uv.toml",
    "pyproject.toml",
    ".python-version",
}
_PROSE = r"(?i)readme.*|licen[cs]e.*|.*\.(?:md|rst|png|svg|jpe?g)"


def is_untouched(project: Project, state: ServerState) -> bool:
    """Whether its entry, its policy and its record are all as the base has them."""
    base, earlier = project.base, project.earlier(state)
    record, record_before = state.record_in(project.lock), state.record_in(project.base_lock)
    if not (base and earlier and record and record_before) or base.broken:
        return False
    path = state.config.document.path
    return (
        _entry(state) == _entry(earlier)
        and as_written(project.policy, project.root, path, state.name)
        == as_written(base.policy, project.root, path, state.name)
        and (record is record_before or entry_of(record) == entry_of(record_before))
        and not any(_STEERS_A_RUNNER.intersection(one.relative_to(base.commit.top).parts) for one in base.changed_files)
        and base.changed_files.isdisjoint(side for side in state.config.side_files)
    )


def _entry(state: ServerState) -> object:
    server = state.server
    return (
        state.host,
        state.config.title,
        server.place.data,
        state.launch,
        server.runs,
        server.platforms,
        state.snapshot.powers,
    )


def runs_repository_code(project: Project, state: ServerState) -> bool:
    """A server on loopback may have been started from the checkout, but the gate cannot tell from which files."""
    may = may_run_repository_code(state.listed_spec, state.listed_origins)
    return may and (not state.listed_spec.url or _touches_code(project))


def changed_by_itself(project: Project, state: ServerState) -> bool:
    """Whether a difference from its record cannot be this change's doing."""
    return is_untouched(project, state) and not (runs_repository_code(project, state) and _touches_code(project))


def _touches_code(project: Project) -> bool:
    ours = {project.lock_path, *project.paths, *(layer.path for layer in project.policy.layers)}
    changed = project.base.changed_files if project.base else ()
    return any(path not in ours and not re.fullmatch(_PROSE, path.name) for path in changed)


def loosenings(project: Project, base: Base) -> Iterator[Finding]:
    listing = project.policy.own.document.at("configs")
    for path in base.broken:
        message = f"the base's {code(files.shown(path))} is broken, so only what could be read of it binds this change"
        yield loosening.loosened(message, None)
    for path in base.unlisted:
        message = f"{code(paths.key_of(path, project.root))} is no longer listed, so it is gated for the last time"
        yield loosening.loosened(message, listing)
    for key, lost in _vanished(project):
        yield loosening.loosened(f"{code(key)} is gone, and no gated config has taken over {names(lost)}", listing)
    for key, config in project.configs.items():
        before = base.configs.by_key[key].side_restrictions if key in base.configs.by_key else ()
        for restriction in sorted({*before} - {*config.side_restrictions}):
            yield loosening.loosened(f"{restriction} is gone", config.document.at())
    yield from _out_of_reach(project, base)
    yield from loosening.compare(base.policy, project.policy)


def _out_of_reach(project: Project, base: Base) -> Iterator[Finding]:
    """A layer knows a server by its name alone, so its terms will not follow one that is renamed."""
    present = {(state.key, state.name) for state in project.servers}
    for (key, name), earlier in base.servers.items():
        arrived = sorted(other for config, other in present - base.servers.keys() if config == key)
        if (key, name) in present or not arrived:
            continue
        for layer in project.policy.above:
            scopes = scopes_of(layer, project.root, earlier.config.document.path, name)
            if scope := next((one for one in scopes if one.place.route[-2:] == ("servers", name)), None):
                swap = f"{code(name)} is gone and {names(arrived)} is new"
                message = f"{swap}, and {layer.cite(scope.place)} binds only the old name"
                yield loosening.loosened(message, project.configs[key].document.at())


def _vanished(project: Project) -> Iterator[tuple[str, list[str]]]:
    """A config that is gone may have been moved to where the policy does not look."""
    before, after = project.base_lock, project.lock
    arrived = {name for key, own in after.items() for name in own.keys() - before.get(key, {}).keys()}
    for key in sorted(before.keys() - after.keys()):
        if not paths.path_of(key, project.root).exists() and (lost := sorted(before[key].keys() - arrived)):
            yield key, lost


def ungated(project: Project) -> Iterator[Finding]:
    """Files with servers that are not among the gated ones."""
    sides = [side for config in project.configs.values() for side in config.side_files]
    covered = {paths.identity(path) for path in (*project.paths, *sides)}
    found = {
        path: servers
        for path, servers in discovery.configs_with_servers(project.tree).items()
        if paths.identity(path) not in covered and not _has_policy_of_its_own(project, path)
    }
    before = discovery.configs_with_servers(project.base.tree) if found and project.base else found
    for path, servers in found.items():
        key = paths.key_of(path, project.root)
        is_added = path not in before or not servers <= before[path]
        what = names(sorted(servers - before.get(path, frozenset()) if is_added else servers)) or "servers"
        yield Finding(
            "ungated-config",
            f"{code(key)} {'gains' if is_added else 'has'} {what}, and the policy does not list it",
            "add it to `configs`, or waive this with its `config` if no agent reads it",
            project.policy.own.document.at("configs"),
            severity=error_if(is_added),
            config=key,
        )


def _has_policy_of_its_own(project: Project, path: Path) -> bool:
    """That is for another job to check. A policy that the change brings along has no such job yet."""
    trees = [project.tree, project.base.tree] if project.base else [project.tree]
    folders = [folder for folder in path.parents if project.root in folder.parents]
    return any(all(tree.is_file(folder / FILE_NAME) for tree in trees) for folder in folders)
