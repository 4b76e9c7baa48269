"""From the wishes for a document to the splices that grant them."""

from collections.abc import Iterator, Sequence
from typing import Any

from gate.basics.phrases import code
from gate.documents.editing import brackets
from gate.documents.editing.notation import Notation
from gate.documents.editing.text import Splice, Text, insertion
from gate.documents.editing.wishes import Obstacle, Wishes
from gate.model.document import Document, Node, Place, Syntax
from gate.secrets.credentials import shown_key


class Splicer:
    def __init__(self, document: Document, syntax: Syntax) -> None:
        self._document, self._text = document, Text(document.text)
        self._notation = _notation(self._text, document.root, syntax)

    def splices(self, wishes: Wishes) -> Iterator[Splice]:
        root, text = self._document.root, self._text
        if self._notation.syntax is Syntax.JSON and not (root and root.items):
            written = self._notation.bracketed(wishes.granted(), text.eol)
            yield Splice(root.start, root.end, written) if root else insertion(len(text.whole), written + text.eol)
        elif root and root.items:
            yield from self._collection(self._document.at(), root, wishes)
        elif root and root.flow:
            yield from self._mapping(self._document.at(), root, wishes)
        else:
            yield insertion(len(text.whole), text.lines(self._block(wishes.granted(), "")))

    def _collection(self, place: Place, node: Node, wishes: Wishes) -> Iterator[Splice]:
        if node.kind == "map":
            yield from self._mapping(place, node, wishes)
            return
        for index, wish in wishes.items():
            if (item := node.child(index)) is None:
                raise _obstacle(place, "has the wrong shape")
            yield from self._value(place.at(index), node, item, wish)

    def _mapping(self, place: Place, node: Node, wishes: Wishes) -> Iterator[Splice]:
        added, removed = {}, []
        for step, wish in wishes.items():
            key, own = str(step), node.children.get(str(step))
            if own is None and node.child(key) and (wish is None or isinstance(wish, Wishes)):
                raise _obstacle(place.at(key), "comes from a YAML anchor, which others may share")
            if own is None:
                added[key] = _new_value(wish)
            elif wish is None:
                removed.append(_removable(place.at(key), own))
            else:
                yield from self._value(place.at(key), node, own, wish)
        if node.flow:
            line_break = brackets.line_break(self._text, node)
            pairs = [self._notation.pair(key, value, line_break) for key, value in added.items()]
            yield from brackets.splices(self._text, node, removed, pairs)
        elif added or removed:
            yield from self._block_mapping(node, removed, added)

    def _value(self, place: Place, parent: Node, node: Node, wish: Any) -> Iterator[Splice]:
        if node.shared or node.target:
            raise _obstacle(place, "is shared through a YAML anchor")
        if isinstance(wish, Wishes) and node.kind != "scalar":
            yield from self._collection(place, node, wish)
        elif isinstance(wish, list) and node.kind == "list":
            yield from self._list(place, node, wish)
        elif node.items and not node.flow:
            raise _obstacle(place, "has the wrong shape")
        else:
            yield from self._replacement(parent, _removable(place, node), _new_value(wish))

    def _list(self, place: Place, node: Node, wanted: list[Any]) -> Iterator[Splice]:
        """`wanted` has the items that stay, and then the new ones."""
        staying = set(map(str, wanted))
        removed = [
            _removable(place, item)
            for item, value in zip(node.items, place.data, strict=True)
            if str(value) not in staying
        ]
        quote = self._text.whole[node.items[0].start] if node.items else ""
        added = [self._notation.inline(item, quote) for item in wanted[len(node.items) - len(removed) :]]
        if node.flow:
            yield from brackets.splices(self._text, node, removed, added)
            return
        margin = self._text.margin(node.items[0].start)
        yield from self._lines(node.items[-1], removed, [f"{margin}- {item}" for item in added])
        if not wanted:
            yield from self._emptied(node, "[]")

    def _block_mapping(self, node: Node, removed: Sequence[Node], added: dict[str, Any]) -> Iterator[Splice]:
        if self._notation.syntax is Syntax.YAML:
            margin = " " * self._text.column(node.items[0].first)
            yield from self._lines(node.items[-1], removed, self._block(added, margin))
            if len(removed) == len(node.items) and not added:
                yield from self._emptied(node, "{}")
        elif pairs := [item for item in node.items if item.flow or item.kind == "scalar"]:
            # A table's own pairs end where its subtables begin. The margin takes in the start of a dotted key.
            margin = self._text.whole[self._text.line_start(pairs[-1].first) : pairs[-1].first]
            yield from self._lines(pairs[-1], removed, self._block(added, margin))
        else:
            below_header = self._text.next_line(node.end) if node.key else 0
            yield insertion(below_header, self._text.lines(self._block(added, "")))

    def _replacement(self, parent: Node, node: Node, value: Any) -> Iterator[Splice]:
        start, end = node.start, self._text.end(node)
        in_yaml_block = self._notation.syntax is Syntax.YAML and not parent.flow
        if in_yaml_block and value and isinstance(value, dict | list):
            yield Splice(self._text.before_spaces(start), end)
            yield from self._lines(node, [], self._notation.below_key(value, " " * self._text.column(node.first)))
        else:
            space = " " if start == end else ""
            yield Splice(start, end, space + self._notation.inline(value))

    def _lines(self, last: Node, removed: Sequence[Node], lines: Sequence[str]) -> Iterator[Splice]:
        """Removes items that have lines of their own, except for their comments, and adds lines below `last`."""
        text = self._text
        for item in removed:
            start, end = text.line_start(item.first), text.next_line(text.end(item))
            margin = text.margin(item.first)
            yield Splice(start, end, text.lines(margin + comment for comment in text.comments(item, start, end)))
        yield insertion(text.next_line(text.end(last)), text.lines(lines))

    def _emptied(self, node: Node, empty: str) -> Iterator[Splice]:
        """With no line below its key, it would read as null."""
        if node.key and self._notation.syntax is Syntax.YAML:
            yield insertion(self._text.whole.index(":", node.key.end) + 1, f" {empty}")

    def _block(self, values: dict[str, Any], margin: str) -> list[str]:
        return [line for key, value in values.items() for line in self._notation.block(key, value, margin)]


def _notation(text: Text, root: Node | None, syntax: Syntax) -> Notation:
    """Indents as the file's first nested mapping does, and its first list."""
    indents: dict[str, str] = {}
    for node in root.written_within() if root else ():
        if node.key and node.items and (syntax is Syntax.JSON or not node.flow):
            outer, inner = text.margin(node.key.start), text.margin(node.items[0].first)
            if text.starts_line(node.key.start) and (inner != outer or not node.flow):
                indents.setdefault(node.kind, inner.removeprefix(outer))
    at_top = text.margin(root.items[0].first) if root and root.items and syntax is Syntax.JSON else ""
    step = indents.get("map") or at_top or "  "
    return Notation(syntax, step, indents.get("list", step))


def _new_value(wish: Any) -> Any:
    return wish.granted() if isinstance(wish, Wishes) else wish


def _removable(place: Place, node: Node) -> Node:
    if any(part.shared for part in node.written_within()):
        raise _obstacle(place, "holds a YAML anchor that is used elsewhere")
    return node


def _obstacle(place: Place, problem: str) -> Obstacle:
    name = code(shown_key(place.route[-1])) if place.route else "the file"
    return Obstacle(place.route, f"{name} {problem}")
