"""Lines, columns and comments around a document's nodes, and changing a text in several places at once."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gate.model.document import COMMENT, Node


class Splice(NamedTuple):
    start: int
    end: int
    new: str = ""


def insertion(offset: int, new: str) -> Splice:
    return Splice(offset, offset, new)


class Text:
    def __init__(self, text: str) -> None:
        self.eol = "\r\n" if "\r\n" in text else "\n"
        self._added_eol = self.eol if text and not text.endswith("\n") else ""
        self.whole = text + self._added_eol  # so that the last line is like any other

    def spliced(self, splices: Iterable[Splice]) -> str:
        """Splices at one offset keep their order, so a nested mapping's new lines come before its parent's."""
        parts, done = [], 0
        for start, end, new in sorted(splices, key=lambda splice: (splice.start, splice.end)):
            parts += [self.whole[done:start], new]
            done = max(done, end)
        return ("".join(parts) + self.whole[done:]).removesuffix(self._added_eol)

    def lines(self, lines: Iterable[str]) -> str:
        return "".join(line + self.eol for line in lines)

    def end(self, node: Node) -> int:
        """A block scalar's span takes in the line ends after it, and this does not."""
        return node.start + len(self.whole[node.start : node.end].rstrip())

    def line_start(self, offset: int) -> int:
        return self.whole.rfind("\n", 0, offset) + 1

    def next_line(self, offset: int) -> int:
        return self.whole.index("\n", offset) + 1

    def column(self, offset: int) -> int:
        return offset - self.line_start(offset)

    def margin(self, offset: int) -> str:
        line = self.whole[self.line_start(offset) : offset]
        return line.removesuffix(line.lstrip())

    def starts_line(self, offset: int) -> bool:
        return len(self.margin(offset)) == self.column(offset)

    def before_spaces(self, offset: int) -> int:
        while self.whole[offset - 1] == " ":
            offset -= 1
        return offset

    def comma(self, start: int, end: int) -> int | None:
        """The one in the gap between two items."""
        gap = re.sub(COMMENT, lambda comment: " " * len(comment[0]), self.whole[start:end])
        return start + gap.index(",") if "," in gap else None

    def comments(self, item: Node, start: int, end: int) -> list[str]:
        """Those between `start` and `end`, where only `item` stands."""
        characters = list(self.whole[start:end])
        for node in item.written_within():
            if node.kind in ("scalar", "alias"):
                characters[node.start - start : self.end(node) - start] = " " * (self.end(node) - node.start)
        return re.findall(COMMENT, "".join(characters))
