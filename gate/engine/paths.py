"""Which folder is the project's, and which of its files are gated."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gate.basics.patterns import is_pattern, spelt_for_glob
from gate.basics.phrases import code, names
from gate.hosts import HOSTS, discovery
from gate.lockfile import reading
from gate.model.document import Place
from gate.model.finding import Stop, cannot
from gate.model.options import Options
from gate.model.record import Lock
from gate.policy import model as policy
from gate.system import files
from gate.system.files import absolute
from gate.system.tree import Tree


def find_root(options: Options) -> Path:
    """The folder that paths in the policy and the lockfile start from, and that servers start in."""
    if options.policy:
        return absolute(options.policy).parent
    given = [absolute(path) for path in options.config]
    beside_lock = [absolute(options.lockfile).parent] if options.lockfile else []
    above = [*_upward(Path.cwd()), *(folder for path in given[:1] for folder in _upward(path.parent))]
    for folder in (*beside_lock, *above):
        if (folder / policy.FILE_NAME).exists() or (not beside_lock and (folder / reading.FILE_NAME).exists()):
            return folder
    if given:
        return next((folder for folder in beside_lock if all(folder in path.parents for path in given)), Path.cwd())
    return next(filter(discovery.has_usual_config, _upward(Path.cwd())), Path.cwd())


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


def key_of(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def path_of(key: str, root: Path) -> Path:
    """A file that holds several configs has a key for each, with a name after `#`."""
    whole = absolute(root / key)
    return whole if whole.exists() else absolute(root / key.partition("#")[0])


def identity(path: Path) -> Path:
    """A link to a file is another config than the file: a host is told by the name, and reads what lies beside it."""
    return path.parent.resolve() / path.name


def gated(own: policy.Layer, tree: Tree, lock_path: Path, lock_content: bytes | None) -> list[Path]:
    """The configs that are checked when no flag names any."""
    if own.configs:
        return [path for entry in own.configs for path in matches(entry.path, tree.root, entry.general.place)]
    locked: list[Path] = []
    with suppress(Stop):  # a command that needs the lockfile will say what is wrong with it
        locked = locked_paths(reading.parse(lock_path, lock_content).records, tree.root)
    return [*discovery.default_configs(tree), *(path for path in locked if path.is_file())]


def locked_paths(lock: Lock, root: Path) -> list[Path]:
    return [path_of(key, root) for key, records in lock.items() if not any(one.unlisted for one in records.values())]


def nothing_found() -> Stop:
    places = names((place for host in reversed(HOSTS) for place in host.usual_places), 3)
    return cannot(f"no config was found in {places} usual places", "name it with `--config`, or run `mcp-gate init`")


def matches(pattern: str, folder: Path, in_policy: Place | None = None) -> list[Path]:
    if not (found := listed([pattern], folder)):
        start = "the policy's folder" if in_policy else "the working folder"
        raise cannot(f"the glob {code(pattern)} matches no file", f"correct it: it is relative to {start}", in_policy)
    return found


def listed(patterns: Iterable[str], folder: Path) -> list[Path]:
    found = []
    for pattern in patterns:
        if (path := absolute(folder / pattern)).exists() or not is_pattern(pattern):
            found.append(path)
        else:
            start = Path("/") if pattern.startswith("/") else folder
            found += sorted(absolute(one) for one in start.glob(spelt_for_glob(pattern.lstrip("/"))) if one.is_file())
    return found
