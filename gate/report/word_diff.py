"""What changed in a text, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import Enum, auto
from typing import NamedTuple

from gate.basics.phrases import shorten

_CONTEXT = 6  # words on each side of a change
_MOST_PAIRS = 4_000_000  # matching is quadratic, so a longer rewrite is shown as one replacement
_LEAST_LIKENESS = 0.4  # below it, the words that match do so by chance


class Mark(Enum):
    KEPT = auto()
    REMOVED = auto()
    ADDED = auto()


class Run(NamedTuple):
    text: str
    mark: Mark = Mark.KEPT


def word_diff(before: str, after: str, most: int) -> list[Run]:
    """No run is longer than `most` characters, and of what stayed only the words near a change are given."""
    old, new = (re.findall(r"[^ \t\r\n]+", text) for text in (before, after))
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    stretches = [
        (Mark.KEPT, _cut(old[:head], keep_start=False)),
        *_middle(old[head : len(old) - tail], new[head : len(new) - tail]),
        (Mark.KEPT, _cut(old[len(old) - tail :], keep_end=False)),
    ]
    return [Run(shorten(" ".join(words), most), mark) for mark, words in stretches if words]


def _middle(old: list[str], new: list[str]) -> Iterator[tuple[Mark, list[str]]]:
    matcher = SequenceMatcher(None, old, new) if len(old) * len(new) < _MOST_PAIRS else None
    if matcher is None or matcher.ratio() <= _LEAST_LIKENESS:
        yield from ((Mark.REMOVED, old), (Mark.ADDED, new))
        return
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation == "equal":
            yield Mark.KEPT, _cut(old[old_start:old_end])
        else:
            yield from ((Mark.REMOVED, old[old_start:old_end]), (Mark.ADDED, new[new_start:new_end]))


def _cut(words: list[str], keep_start: bool = True, keep_end: bool = True) -> list[str]:
    if len(words) <= 2 * _CONTEXT + 1:
        return words
    return [*(words[:_CONTEXT] if keep_start else ()), "…", *(words[-_CONTEXT:] if keep_end else ())]


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (index for index, (left, right) in enumerate(zip(old, new, strict=False)) if left != right)
    return next(differing, min(len(old), len(new)))
