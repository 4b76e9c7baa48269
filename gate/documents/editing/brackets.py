"""Removing and adding items between brackets, where the commas have to stay right."""

from collections.abc import Iterator, Sequence

from gate.documents.editing.text import Splice, Text, insertion
from gate.model.document import Node


def line_break(text: Text, node: Node) -> str:
    """What stands before an item that has a line of its own. Empty if the items share lines."""
    if node.items and text.starts_line(node.items[-1].first):
        return text.eol + text.margin(node.items[-1].first)
    return ""


def splices(text: Text, node: Node, removed: Sequence[Node], added: Sequence[str]) -> Iterator[Splice]:
    gone = set(removed)
    kept = [item for item in node.items if item not in gone]
    gap_ends = [*(item.first for item in node.items[1:]), node.end]
    commas = {item: text.comma(item.end, end) for item, end in zip(node.items, gap_ends, strict=False)}
    separator = "," + (line_break(text, node) or " ")

    if added and removed and not kept:  # the new items take the place of the last old one
        *removed, last = removed
        follows_cut = bool(removed) and "\n" not in text.whole[node.start : node.end]
        start = text.before_spaces(last.first) if follows_cut else last.first
        yield Splice(start, last.end, _comments(text, last) + separator.join(added))
    elif added and kept:
        yield insertion(kept[-1].end, separator + separator.join(added))
    elif added:
        yield insertion(node.end - 1, separator.join(added))

    for item in removed:
        yield from _cut(text, item, commas[item])
    ends_without_comma = kept and node.items[-1] in gone and commas[node.items[-1]] is None
    if ends_without_comma and (trailing := commas[kept[-1]]) is not None:
        yield Splice(trailing, trailing + 1)


def _cut(text: Text, item: Node, comma: int | None) -> Iterator[Splice]:
    """Removes an item with its comma and its spaces, and with its line if it had one to itself."""
    start, end = item.first, item.end
    if comma is not None and text.whole[end:comma].strip():  # a comment stands between them
        yield Splice(comma, comma + 1)
    elif comma is not None:
        end = comma + 1
    comments, starts_line = _comments(text, item), text.starts_line(start)
    rest_of_line = text.whole[end : text.next_line(end)]
    following = rest_of_line.lstrip(" ")
    if starts_line and not following.strip() and not comments:
        start, end = text.line_start(start), text.next_line(end)
    elif not starts_line and text.whole[start - 1] not in "[{" and not comments:
        start = text.before_spaces(start)
    elif starts_line or not following.startswith("#"):  # a YAML comment needs the space before it
        end += len(rest_of_line) - len(following)
    yield Splice(start, end, comments)


def _comments(text: Text, item: Node) -> str:
    """Those within an item outlive it."""
    margin = " " * text.column(item.first)
    return "".join(comment + text.eol + margin for comment in text.comments(item, item.first, item.end))
