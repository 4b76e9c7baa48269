"""A parsed file, and the way from a route through its data to a span of its text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

Route = tuple[str | int, ...]
COMMENT = r"(?:#|//)[^\r\n]*|(?s:/\*.*?(?:\*/|\Z))"  # between values, in any of the syntaxes
Kind = Literal["map", "list", "scalar", "alias"]


class Syntax(StrEnum):
    YAML = "yaml"
    JSON = "json"
    TOML = "toml"


class Node:
    """Where one value is written. Offsets count characters of the whole file."""

    __slots__ = ("children", "end", "flow", "items", "key", "kind", "shared", "start", "target", "text")

    def __init__(self, kind: Kind, start: int, end: int, text: str = "", flow: bool = False) -> None:
        self.kind, self.start, self.end, self.text, self.flow = kind, start, end, text, flow
        self.items: list[Node] = []  # as written, repeated keys included
        self.children: dict[str, Node] = {}  # of a map: the value that counts for each key
        self.key: Node | None = None
        self.target: Node | None = None  # of an alias
        self.shared = False  # an alias refers to it

    @property
    def first(self) -> int:
        """Where it begins, with its key."""
        return self.key.start if self.key else self.start

    def add(self, value: "Node", key: "Node | None" = None) -> None:
        self.items.append(value)
        if key:
            value.key = key
            self.children[key.text] = value

    def child(self, step: str | int) -> "Node | None":
        node = self.target or self
        if node.kind == "list":
            return node.items[step] if isinstance(step, int) and step < len(node.items) else None
        if found := node.children.get(str(step)):
            return found
        merged = node.children.get("<<")
        sources = [] if merged is None else merged.items if merged.kind == "list" else [merged]
        return next(filter(None, (source.child(step) for source in sources)), None)

    def written_within(self) -> Iterator["Node"]:
        """Itself and its key, and all that is written below it. Aliases are not followed."""
        if self.key:
            yield self.key
        yield self
        for item in self.items:
            yield from item.written_within()

    def walk(self, route: Route = ()) -> Iterator[tuple[Route, "Node"]]:
        """Itself and all below it, through aliases too."""
        node = self.target or self
        yield route, node
        for index, item in enumerate(node.items):
            yield from item.walk((*route, item.key.text if item.key else index))


class Document:
    def __init__(
        self,
        path: Path,
        text: str,
        data: Any = None,
        root: Node | None = None,
        exact: bool = True,
        syntax: Syntax | None = None,
    ) -> None:
        self.path, self.text, self.data, self.root, self.syntax = path, text, data, root, syntax
        self.exact = exact  # False for a config inside a quoted string: its values have no spans of their own

    def at(self, *route: str | int) -> "Place":
        return Place(self, route)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def repeated_keys(self) -> Iterator[tuple["Place", int]]:
        """Each key that a map has twice, with the line of its first use."""
        maps = {id(node): (route, node) for route, node in (self.root.walk() if self.root else ()) if node.children}
        for route, node in maps.values():
            first: dict[str, Node] = {}
            for key in filter(None, (item.key for item in node.items)):
                if first.setdefault(key.text, key) is not key:
                    yield (
                        Place(self, (*route, key.text), span=(key.start, key.end)),
                        self.position(first[key.text].start)[0],
                    )


class Place(NamedTuple):
    """A route through a document. Rules name places; lines are worked out only for a report."""

    document: Document
    route: Route = ()
    on_value: bool = False
    span: tuple[int, int] | None = None

    def at(self, *route: str | int) -> "Place":
        return Place(self.document, (*self.route, *route))

    @property
    def value(self) -> "Place":
        return self._replace(on_value=True)

    @property
    def data(self) -> Any:
        data = self.document.data
        for step in self.route:
            if isinstance(data, list) and isinstance(step, int) and step < len(data):
                data = data[step]
            else:
                data = data.get(step) if isinstance(data, dict) else None
        return data

    def nodes(self) -> list[Node]:
        """The nodes along the route, as far as it exists."""
        found = [self.document.root] if self.document.root else []
        for step in self.route:
            if not found or (node := found[-1].child(step)) is None:
                break
            found.append(node)
        return found

    def locate(self) -> tuple[int, int]:
        if self.span or not (nodes := self.nodes()):
            return self.span or (0, 0)
        node = nodes[-1]
        on_value = self.on_value and len(nodes) > len(self.route) and node.end > node.start
        shown = node if on_value and (node.flow or not node.items) else node.key or node
        return shown.start, shown.end
