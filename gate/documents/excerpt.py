"""Source lines for a report. All is masked but what is known to be safe, and comments are left out."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from gate.documents.visibility import Visibility, is_known, masked, visibility
from gate.model.document import COMMENT, Document, Node, Place, Route
from gate.secrets import masking

_WIDTH = 110
_NOT_PUNCTUATION = r"""[^\s\[\]{},:="']+"""


class Excerpt(NamedTuple):
    before: str
    marked: str
    after: str


def excerpt(place: Place) -> Excerpt | None:
    document = place.document
    if not document.text or not document.exact or not (place.span or place.route):
        return None
    start, end = place.locate()
    line, column = document.position(start)
    line_start = start - column + 1
    line_end = document.line_starts[line] if line < len(document.line_starts) else len(document.text)
    first, last = max(line_start, start - _WIDTH), min(line_end, start + 2 * _WIDTH)
    if document.root:
        text = _source(document).between(first, last).rstrip()
    else:
        text = _unparsed(document.text[line_start:last])[first - line_start :].rstrip()
    cuts = (0, start - first, min(end, start + _WIDTH) - first, len(text))
    before, marked, after = (text[a:b].replace("\t", " ") for a, b in pairwise(cuts))
    if marked.startswith(masking.MASK):
        before = before.rstrip(masking.MASK)
    if marked.endswith(masking.MASK):
        after = after.lstrip(masking.MASK)
    return Excerpt(*map(masking.starred, (before, marked, after)))


def without_secrets(documents: Sequence[Document]) -> list[str]:
    """The lines of one file's configs, for showing an edit. What lies outside them is left out."""
    lines: list[str] = []
    for document in documents:
        if document.root and document.exact:
            line, column = document.position(document.root.start)
            end = document.text.find("\n", document.root.end - 1)
            text = _source(document).between(document.root.start - column + 1, len(document.text) if end < 0 else end)
            lines += [""] * (line - 1 - len(lines))
            lines += masking.starred(text).splitlines()
    return [line.rstrip() for line in lines]


def _unparsed(line: str) -> str:
    """Nothing tells a secret from another value here, so only what stands as a key may show."""

    def shown(word: re.Match[str]) -> str:
        is_key = re.match(r"""["']?(?:\s*:|\s+=)(?:[\s"'\[{]|$)""", line[word.end() : word.end() + 20])
        is_first = word.start() <= indent + 1
        if word.end() <= indent or (is_key and (is_first or is_known(word[0]))):
            return masking.key(word[0])
        return masking.hidden(word[0])

    indent = len(line) - len(line.lstrip(" \t-"))
    return re.sub(_NOT_PUNCTUATION, shown, line)


class _Use(NamedTuple):
    route: Route
    before: str  # the item that it follows in a list


class _Source:
    """A parsed file as a row of keys and values with gaps between them, each masked when it is first needed."""

    def __init__(self, text: str, root: Node) -> None:
        self._text = text
        self._uses: dict[Node, list[_Use]] = defaultdict(list)  # through aliases, a value may have several
        self._names: set[Node] = set()  # keys and aliases
        for route, node in root.walk():
            before = ""
            for index, item in enumerate(node.items):
                self._uses[item.target or item].append(_Use((*route, item.key.text if item.key else index), before))
                self._names.update(filter(None, (item.key, item if item.target else None)))
                before = item.text if node.kind == "list" else ""
        leaves = {node for node in (root, *self._names, *self._uses) if node.kind in ("scalar", "alias")}
        self._leaves = {leaf.start: leaf for leaf in leaves if leaf.end > leaf.start}
        edges = {edge for leaf in self._leaves.values() for edge in (leaf.start, leaf.end)}
        self._edges = sorted({0, len(text), *edges})
        self._pieces: dict[int, str] = {}

    def between(self, start: int, end: int) -> str:
        first, last = bisect_right(self._edges, start) - 1, bisect_right(self._edges, end - 1)
        text = "".join(self._piece(index) for index in range(first, min(last, len(self._edges) - 1)))
        return text[start - self._edges[first] : end - self._edges[first]]

    def _piece(self, index: int) -> str:
        if index not in self._pieces:
            start, end = self._edges[index : index + 2]
            leaf, written = self._leaves.get(start), self._text[start:end]
            self._pieces[index] = self._leaf(leaf, written) if leaf else self._gap(written)
        return self._pieces[index]

    def _leaf(self, node: Node, written: str) -> str:
        if node.target:
            return masking.key(written)
        shown = masking.key(node.text) if node in self._names else self._value(node)
        start = written.rfind(node.text)
        if node.text and start >= 0:
            return self._gap(written[:start]) + shown + self._gap(written[start + len(node.text) :])
        # It is written with escapes, or over several lines.
        is_plain = node.text and shown == node.text and not written.startswith(("|", ">", "&", "!"))
        return written if is_plain else re.sub(r"""[^\s"']""", masking.MASK, written)

    def _value(self, node: Node) -> str:
        """By its strictest use. A key that no host reads, as is usual for an anchor, does not count as one."""
        uses = self._uses[node] or [_Use((), "")]
        read = [use for use in uses if visibility(use.route[:1]) is not Visibility.UNKNOWN] or uses
        versions = {masked(node.text, *how) for how in {(visibility(use.route), use.before) for use in read}}
        return "".join(map(min, zip(*versions, strict=True)))  # the mask is the least of all characters

    def _gap(self, written: str) -> str:
        without_comments = re.sub(COMMENT, lambda comment: re.sub(r"\S", " ", comment[0]), written)
        return re.sub(
            r"""[^\s\[\]{},:="'.&|>?-]+""",
            lambda word: word[0] if word[0] in self._known_words else masking.hidden(word[0]),
            without_comments,
        )

    @cached_property
    def _known_words(self) -> set[str]:
        """An anchor has its alias's name, and a TOML header repeats keys."""
        names = {self._text[node.start : node.end].strip("\"'") for node in self._names if not node.items}
        return {word for name in names for word in re.findall(r"\w+", masking.key(name))}


@lru_cache(maxsize=64)
def _source(document: Document) -> _Source:
    assert document.root
    return _Source(document.text, document.root)
