"""A text with its escapes undone, and the way back to where each character was written."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

_DEPTH = 2  # such as a URL inside JSON, or JSON inside JSON
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


class Escapes(NamedTuple):
    pattern: re.Pattern[str]
    meaning: Callable[[str], str]

    def undo(self, text: str) -> str:
        return self.pattern.sub(lambda found: self.meaning(found[0]), text)


def _backslashed(escape: str) -> str:
    if len(escape) == 2:
        return _CONTROLS.get(escape[1], escape[1])
    units = "".join(chr(int(unit[1:], 16)) for unit in escape.split("\\")[1:])
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


# Those of JSON, of string literals, and of Markdown.
BACKSLASHES = Escapes(
    re.compile(r"\\(?:u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|[0-9a-f]{4})|x[0-9a-fA-F]{2}|[bfnrt_]|[^\w\s])"),
    _backslashed,
)
_PERCENT = Escapes(re.compile(r"%(?i:[0-7][0-9a-f]|[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3})"), unquote)
_ENTITIES = Escapes(re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});"), html.unescape)
_WRAPPED_BASE64 = Escapes(re.compile(r"\n(?<=[A-Za-z0-9+/]{60}\n)"), lambda line_end: "")


class Reading:
    """A text as it stands, or another reading with one kind of escape undone."""

    def __init__(self, text: str, source: "tuple[Reading, Escapes] | None" = None) -> None:
        self.text, self._source = text, source

    def written_at(self, offset: int) -> int:
        """The offset in the text as it stands."""
        if self._source is None:
            return offset
        here, there = self._landmarks[bisect_right(self._landmarks, offset, key=lambda pair: pair[0]) - 1]
        return self._source[0].written_at(there + offset - here)

    @cached_property
    def _landmarks(self) -> list[tuple[int, int]]:
        """Where each escape ends, here and in the source."""
        assert self._source
        source, escapes = self._source
        landmarks = [(0, 0)]
        for found in escapes.pattern.finditer(source.text):
            here, there = landmarks[-1]
            landmarks.append((here + found.start() - there + len(escapes.meaning(found[0])), found.end()))
        return landmarks


def readings(text: str) -> list[Reading]:
    """Each kind is undone apart, since a secret may itself hold what looks like an escape of another kind."""
    found = {text: Reading(text)}
    newest = [*found.values()]
    for _ in range(_DEPTH):
        sources, newest = newest, []
        for source in sources:
            for escapes in (BACKSLASHES, _PERCENT, _ENTITIES, _WRAPPED_BASE64):
                if (undone := escapes.undo(source.text)) not in found:
                    found[undone] = Reading(undone, (source, escapes))
                    newest.append(found[undone])
    return [*found.values()]
