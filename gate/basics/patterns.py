"""Matching names against many shell-style patterns at once."""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase, translate

_FEW = 8


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def _trigrams(text: str) -> set[str]:
    return {text[index : index + 3] for index in range(len(text) - 2)}


class Patterns:
    """Every entry matches itself; those in `patterns` also match as `fnmatchcase` does, in linear time."""

    def __init__(self, literals: Iterable[str], patterns: Iterable[str]) -> None:
        globs = list(dict.fromkeys(patterns))
        self._literals = {*literals, *globs}
        self._compiled: dict[str, re.Pattern[str]] = {}
        # A name can match a pattern only if it has each run of plain characters in it. Filing the pattern under its
        # rarest three such characters spares trying every pattern on every name.
        required = {
            glob: set().union(*map(_trigrams, re.split(r"[*?]", re.sub(r"(?s)\[.*(?:\]|$)", "?", glob))))
            for glob in (globs if len(globs) > _FEW else ())
        }
        uses = Counter(trigram for trigrams in required.values() for trigram in trigrams)
        self._always = [glob for glob in globs if not required.get(glob)]
        self._filed: dict[str, list[str]] = {}
        for glob, trigrams in required.items():
            if trigrams:
                self._filed.setdefault(min(sorted(trigrams), key=uses.__getitem__), []).append(glob)

    @classmethod
    def of(cls, entries: Iterable[str]) -> "Patterns":
        found = list(entries)
        return cls(found, filter(is_pattern, found))

    def matching(self, name: str) -> list[str]:
        found = [name] if name in self._literals else []
        candidates = self._always
        if self._filed:
            shared = sorted(_trigrams(name) & self._filed.keys())
            candidates = candidates + [glob for trigram in shared for glob in self._filed[trigram]]
        for glob in candidates:
            regex = self._compiled.get(glob) or self._compiled.setdefault(glob, re.compile(translate(glob)))
            if regex.match(name):
                found.append(glob)
        return found


def matches_path(pattern: str, path: str) -> bool:
    """As a glob does: only `**` crosses a slash."""

    def matches(steps: list[str], parts: list[str]) -> bool:
        if not steps:
            return not parts
        if steps[0] == "**":
            return any(matches(steps[1:], parts[skipped:]) for skipped in range(len(parts) + 1))
        return bool(parts) and fnmatchcase(parts[0], steps[0]) and matches(steps[1:], parts[1:])

    return pattern == path or matches(spelt_for_glob(pattern).split("/"), path.split("/"))


def spelt_for_glob(pattern: str) -> str:
    """`**.yaml` is meant as `**/*.yaml`."""
    return re.sub(r"\*\*(?!/)", "**/*", pattern)
