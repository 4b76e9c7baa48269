"""Globs for configs that lie side by side, so that the next one is gated and owned from its first day."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from gate.basics.patterns import is_pattern


def is_for_profiles(glob: str) -> bool:
    """Every folder there is an agent's, even while there is only one, or one has no servers."""
    return "/profiles/*/" in f"/{glob}"


def as_globs(keys: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """`fits` tells whether all else that a glob matches can be gated too."""
    members = Counter(glob for key in keys for glob in _globs_for(key))

    @cache
    def is_wanted(glob: str) -> bool:
        return (members[glob] > 1 or is_for_profiles(glob)) and fits(glob)

    return list(dict.fromkeys(next(filter(is_wanted, _globs_for(key)), key) for key in keys))


def _globs_for(key: str) -> Iterator[str]:
    """With a `*` for one folder. Never the first: folders at the top have nothing in common."""
    parts = PurePosixPath(key).parts
    if not is_pattern(key) and ".." not in parts:
        for index in range(1, len(parts) - 1):
            yield "/".join((*parts[:index], "*", *parts[index + 1 :]))


def widened(path: Path, globs: Sequence[Path]) -> Path:
    """A file in the folder of one sibling, as a glob for that file of every sibling."""
    for glob in globs:
        index = glob.parts.index("*")
        if path.parts[:index] == glob.parts[:index] and len(path.parts) > index + 1:
            return Path(*glob.parts[: index + 1], *path.parts[index + 1 :])
    return path
