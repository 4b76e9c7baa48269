"""The first stage: from options to a `Project`. Nothing gets past it on a policy that is not valid."""

import os
import pwd
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from gate.basics.phrases import code
from gate.basics.values import EMPTY
from gate.engine import paths
from gate.engine.base import read_base
from gate.engine.configs import read_configs, require_known_hosts
from gate.engine.project import Project
from gate.launch.runner_settings import as_other_user
from gate.launch.variables import without_ci_tokens
from gate.lockfile import reading
from gate.model.finding import cannot
from gate.model.options import Options
from gate.policy import parsing
from gate.policy.layers import stacked
from gate.policy.model import FILE_NAME, Layer, Policy
from gate.system import files
from gate.system.files import absolute
from gate.system.git import Commit
from gate.system.processes import User
from gate.system.tree import WorkTree


def load(
    options: Options, commit: Commit | None = None, edited: Mapping[Path, bytes] = EMPTY, root: Path | None = None
) -> Project:
    """`commit` is the base. `edited` has contents that are not saved yet, to be read in place of the files."""
    tree = WorkTree(root or paths.find_root(options), edited)
    user, environ = _user_and_environment(options)
    policy = _policy(options, tree.root)
    lock_path = absolute(options.lockfile) if options.lockfile else tree.root / reading.FILE_NAME
    lock_content = reading.read(lock_path)

    gated = paths.gated(policy.own, tree, lock_path, lock_content)
    chosen = [path for given in options.config for path in paths.matches(given, Path.cwd())] or gated
    if not chosen:
        raise paths.nothing_found()
    base = None
    if commit:
        base = read_base(commit, options, policy, chosen, gated, environ, lock_path, lock_content)
        chosen = [*chosen, *base.unlisted]
    keys = {path: paths.key_of(path, tree.root) for path in chosen}
    configs = read_configs(keys, tree, policy, options, environ, base.layers if base else ())
    return Project(
        options,
        tree,
        datetime.now(UTC).date(),
        user,
        policy,
        paths=tuple(keys),
        is_whole=not configs.problems and keys.keys() >= {*gated},
        configs=configs.by_key,
        servers=configs.servers,
        problems=configs.problems,
        lock_path=lock_path,
        lock_content=lock_content,
        base=base,
    )


def _policy(options: Options, root: Path) -> Policy:
    path = absolute(options.policy) if options.policy else root / FILE_NAME
    content = files.read(path)
    if content is None and options.policy:
        raise cannot(f"the policy {code(options.policy)} does not exist", "check the path, or run `mcp-gate init`")
    if content is None and (misnamed := path.with_suffix(".yml")).exists():
        raise cannot(f"{code(files.shown(misnamed))} would not be read", f"rename it to {code(FILE_NAME)}")
    own = parsing.parse(path, content)
    require_known_hosts(own)
    return stacked(own, [absolute(given) for given in options.extends], _layers)


def _layers(path: Path) -> list[Layer]:
    content = files.read(path)
    return [] if content is None else [parsing.parse(path, content)]


def _user_and_environment(options: Options) -> tuple[User | None, Mapping[str, str]]:
    environ = without_ci_tokens(os.environ)
    if not options.run_as:
        return None, environ
    try:
        account = pwd.getpwnam(options.run_as)
    except KeyError:
        message = f"there is no user {code(options.run_as)} to run servers as"
        raise cannot(message, "create it, or leave out `--run-as`") from None
    return User(account.pw_uid, account.pw_gid), as_other_user(environ, options.run_as, account.pw_dir)
