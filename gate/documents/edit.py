"""Changing a few keys of a YAML, JSON or TOML file, and no other byte of it."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import yaml

from gate.basics.values import mapping
from gate.model.document import COMMENT, Document, Node, Place

_NOT_TEXT = r"(?i)y|n|yes|no|on|off|true|false|null"


class Refusal(Exception):
    """The edit would change more than it was asked to."""


class Editor:
    """Collects splices against the parsed text, so any number of edits costs one parse."""

    def __init__(self, document: Document, syntax: str) -> None:
        self._document, self._syntax = document, syntax
        self._eol = "\r\n" if "\r\n" in document.text else "\n"
        self._text = document.text if document.text.endswith("\n") else document.text + self._eol
        self.splices: list[tuple[int, int, str]] = []
        self._step = self._dash = 2  # how far the file indents a mapping, and a list

    def update(self, place: Place, values: Mapping[str, Any]) -> None:
        """Set each key of the mapping at `place`. None removes one, and a mapping is merged into what is there."""
        if not (changes := _changes(place.data, values)):
            return
        if not self._document.exact:
            raise Refusal("the config is inside a quoted string")
        nodes = place.nodes()
        if any(node.shared or node.target or node not in parent.items for parent, node in pairwise(nodes)):
            raise Refusal("its entry is shared through a YAML anchor")
        node = nodes[-1]
        if self._syntax == "yaml" and not node.flow:
            self._step = self._column(node.items[0].first) - self._column(node.first)
            lists = [item for item in node.items if item.kind == "list" and not item.flow]
            self._dash = self._indent(lists[0].items[0].start) - self._column(lists[0].first) if lists else self._step
        self._mapping(node, place.data, changes)

    def _mapping(self, node: Node, data: Mapping[str, Any], changes: Mapping[str, Any]) -> None:
        added: dict[str, Any] = {}
        removed = []
        for key, value in changes.items():
            own = node.children.get(key)
            if own is None:
                if isinstance(value, dict) and mapping(data.get(key)):
                    raise Refusal(f"its `{key}` comes from a YAML anchor, which other servers may share")
                added |= {} if value is None else {key: value}
            elif own.shared or (own.target and value is not None):
                raise Refusal(f"its `{key}` is shared through a YAML anchor")
            elif value is None:
                removed.append(own)
            elif own.kind == "map" and isinstance(value, dict):
                self._mapping(own, data[key], value)
            elif own.kind == "list" and isinstance(value, list):
                self._list(own, data[key], value)
            elif own.items and not own.flow:
                raise Refusal(f"its `{key}` has the wrong shape")
            else:
                self._replace(node, own, value)
        if node.flow:
            self._flow(node, removed, [self._pair(key, value) for key, value in added.items()])
        else:
            # In TOML, a table's own pairs end where its subtables begin.
            pairs = [item for item in node.items if self._syntax == "yaml" or item.flow or item.kind != "map"]
            column = self._column(pairs[0].first)
            self._block(pairs[-1], removed, [line for pair in added.items() for line in self._lines(*pair, column)])

    def _list(self, node: Node, data: Sequence[Any], wanted: Sequence[str]) -> None:
        missing, removed = dict.fromkeys(wanted), []
        for item, value in zip(node.items, data, strict=True):
            if str(value) in missing:
                del missing[str(value)]
            else:
                removed.append(item)
        quote = self._text[node.items[0].start] if node.items else ""
        added = [self._scalar(name, quote) for name in missing]
        if node.flow:
            self._flow(node, removed, added)
            return
        margin = " " * self._indent(node.items[0].start)
        self._block(node.items[-1], removed, [f"{margin}- {item}" for item in added])
        if not wanted and node.key:
            colon = self._text.index(":", node.key.end) + 1
            self.splices.append((colon, colon, " []"))

    def _replace(self, parent: Node, node: Node, value: Any) -> None:
        start, end = node.start, self._end(node)
        if isinstance(value, dict) and not parent.flow:
            column = self._column(node.first) + self._step
            self.splices.append((self._before_spaces(start), end, ""))
            self._block(node, [], [line for pair in value.items() for line in self._lines(*pair, column)])
        else:
            self.splices.append((start, end, " " * (start == end) + self._inline(value)))

    def _block(self, last: Node, removed: Sequence[Node], lines: Sequence[str]) -> None:
        for item in removed:
            start, end = self._line_start(item.first), self._next_line(item)
            margin = " " * self._indent(item.first)
            self.splices.append(
                (start, end, "".join(margin + kept + self._eol for kept in self._comments(item, start, end)))
            )
        after = self._next_line(last)
        self.splices.append((after, after, "".join(line + self._eol for line in lines)))

    def _flow(self, node: Node, removed: Sequence[Node], added: Sequence[str]) -> None:
        items, gone = node.items, set(removed)
        kept = [item for item in items if item not in gone]
        on_lines = (
            bool(items) and "\n" in self._text[node.start : items[-1].first] and self._starts_line(items[-1].first)
        )
        margin = self._eol + " " * self._indent(items[-1].first) if on_lines else " "
        commas = {
            item: self._comma(item.end, end)
            for item, end in zip(items, [*(one.first for one in items[1:]), node.end], strict=False)
        }
        one_line = "\n" not in self._text[node.start : node.end]
        takes_place = removed[-1] if added and removed and not kept else None
        for item in removed:
            comments = "".join(
                comment + self._eol + " " * self._column(item.first)
                for comment in self._comments(item, item.first, item.end)
            )
            if item is takes_place:
                start = self._before_spaces(item.first) if one_line and item is not items[0] else item.first
                self.splices.append((start, item.end, comments + f",{margin}".join(added)))
            else:
                self._cut(item, commas[item], comments)
        if kept and items[-1] in gone and commas[items[-1]] is None and (comma := commas[kept[-1]]) is not None:
            self.splices.append((comma, comma + 1, ""))  # it would trail
        if added and not takes_place:
            at = kept[-1].end if kept else node.end - 1
            self.splices.append((at, at, f",{margin}".join(["", *added] if kept else added)))

    def _cut(self, item: Node, comma: int | None, comments: str) -> None:
        start, end = item.first, item.end
        if comma is not None and not self._text[end:comma].strip():
            end = comma + 1
        elif comma is not None:
            self.splices.append((comma, comma + 1, ""))
        rest = self._text[end : self._text.index("\n", end) + 1]
        if self._starts_line(start) and not rest.strip() and not comments:
            start, end = self._line_start(start), end + len(rest)
        elif not self._starts_line(start) and self._text[start - 1] not in "[{" and not comments:
            start = self._before_spaces(start)
        else:
            end += len(rest) - len(rest.lstrip(" ")) if rest.lstrip(" ")[0] != "#" or self._starts_line(start) else 0
        self.splices.append((start, end, comments))

    def _comma(self, start: int, end: int) -> int | None:
        gap = re.sub(COMMENT, lambda found: " " * len(found[0]), self._text[start:end])
        return start + gap.index(",") if "," in gap else None

    def _comments(self, item: Node, start: int, end: int) -> list[str]:
        """Those between `start` and `end`, where only `item` stands."""
        characters = list(self._text[start:end])
        pending = [item]
        while pending:
            node = pending.pop()
            if node.shared:
                raise Refusal("it would remove a YAML anchor that is used elsewhere")
            pending += node.items
            for leaf in filter(None, (node.key, None if node.items else node)):
                if leaf.kind in ("scalar", "alias"):
                    characters[leaf.start - start : self._end(leaf) - start] = " " * (self._end(leaf) - leaf.start)
        return re.findall(COMMENT, "".join(characters))

    def _lines(self, key: str, value: Any, column: int) -> list[str]:
        margin = " " * column
        if self._syntax == "yaml" and isinstance(value, dict):
            return [
                f"{margin}{key}:",
                *(line for pair in value.items() for line in self._lines(*pair, column + self._step)),
            ]
        if self._syntax == "yaml" and isinstance(value, list) and value:
            return [f"{margin}{key}:", *(f"{margin}{' ' * self._dash}- {self._scalar(item)}" for item in value)]
        return [margin + self._pair(key, value)]

    def _pair(self, key: str, value: Any) -> str:
        return {"yaml": "{}: {}", "json": '"{}": {}', "toml": "{} = {}"}[self._syntax].format(key, self._inline(value))

    def _inline(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(self._pair(*pair) for pair in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self._scalar, value)) + "]"
        return json.dumps(value)

    def _scalar(self, text: str, like: str = "") -> str:
        if self._syntax != "yaml":
            return json.dumps(text, ensure_ascii=not text.isprintable())
        if re.fullmatch(r"[A-Za-z_][\w.-]*", text, re.ASCII) and not re.fullmatch(_NOT_TEXT, text):
            return f"{like}{text}{like}" if like in ("'", '"') else text
        return yaml.dump(text, default_style='"', allow_unicode=text.isprintable(), width=1 << 30).strip()

    def _end(self, node: Node) -> int:
        """A block scalar's span takes in the line ends after it."""
        return node.start + len(self._text[node.start : node.end].rstrip())

    def _before_spaces(self, offset: int) -> int:
        while self._text[offset - 1] == " ":
            offset -= 1
        return offset

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _next_line(self, node: Node) -> int:
        return self._text.index("\n", self._end(node)) + 1

    def _column(self, offset: int) -> int:
        return offset - self._line_start(offset)

    def _indent(self, offset: int) -> int:
        line = self._text[self._line_start(offset) : offset]
        return len(line) - len(line.lstrip())

    def _starts_line(self, offset: int) -> bool:
        return self._indent(offset) == self._column(offset)


def spliced(text: str, splices: Iterable[tuple[int, int, str]]) -> str:
    """Splices at one offset keep their order, so a nested mapping's new lines come before its parent's."""
    eol = "\r\n" if "\r\n" in text else "\n"
    whole = text if text.endswith("\n") else text + eol
    parts, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        parts += [whole[done:start], new]
        done = max(done, end)
    edited = "".join(parts) + whole[done:]
    return edited if text.endswith("\n") else edited.removesuffix(eol)


def _changes(data: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that `data` does not have already."""
    changes = {}
    for key, value in values.items():
        current = mapping(data).get(key)
        if isinstance(value, dict):
            value = _changes(current, value)
            differs = bool(value)
        elif isinstance(value, list):
            differs = not isinstance(current, list) or sorted(map(str, current)) != sorted(value)
        else:
            differs = key in mapping(data) if value is None else current is not value
        if differs:
            changes[key] = value
    return changes
