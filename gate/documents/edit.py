"""Changing a few values of a YAML, JSON or TOML file, and no other byte of it."""

import codecs
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gate.basics.values import canonical, mapping
from gate.documents import yaml_file
from gate.documents.editing import substitution
from gate.documents.editing.splicer import Splicer
from gate.documents.editing.text import Splice, Text
from gate.documents.editing.wishes import Obstacle, Wishes, assignments, wishes_of
from gate.documents.json_file import parse_json
from gate.documents.toml_file import parse_toml
from gate.model.document import Document, Syntax
from gate.model.edit import Edit, Substitution
from gate.model.finding import Stop

Change = Edit | Substitution


class Refusal(Exception):
    """A change that would do more, or less, than it was asked to. Its text is the reason."""

    def __init__(self, change: Change, reason: str) -> None:
        super().__init__(reason)
        self.change, self.reason = change, reason


def edited(changes: Iterable[Change]) -> dict[Path, str]:
    """The new text of each file that changes. Nothing is written."""
    by_document: dict[tuple[Path, int], list[Change]] = {}
    for change in changes:
        document = change.place.document
        # A file of ConfigMaps holds several documents, and a file that configs share may have been parsed twice.
        by_document.setdefault((document.path, document.root.start if document.root else 0), []).append(change)
    by_file: dict[tuple[Path, str], list[Splice]] = {}
    for own in by_document.values():
        document = own[0].place.document
        try:
            by_file.setdefault((document.path, document.text), []).extend(_splices(document, own))
        except Obstacle as obstacle:
            raise Refusal(_culprit(own, obstacle), str(obstacle)) from None
    return {path: Text(text).spliced(splices) for (path, text), splices in by_file.items() if splices}


def encoded_like(original: bytes, text: str) -> bytes:
    """In the encoding of `original`, with its byte order mark if it has one."""
    encoding = json.detect_encoding(original)
    if original.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return f"\N{ZERO WIDTH NO-BREAK SPACE}{text}".encode(f"{encoding}-be")
    return text.encode(encoding)


def _splices(document: Document, changes: Sequence[Change]) -> list[Splice]:
    wishes = wishes_of(changes)
    if wishes and not document.exact:
        raise Obstacle((), "the config is inside a quoted string")
    substitutions = {substitution.splice(change) for change in changes if isinstance(change, Substitution)}
    if not wishes:
        return []
    if "\r" in document.text and "\n" not in document.text:
        raise Obstacle((), "the file's lines end in CR alone, and not in LF or CRLF")
    edits = [change for change in changes if isinstance(change, Edit)]
    syntax = document.syntax or (edits[0].syntax if edits else Syntax.YAML)
    splices = [*substitutions]
    if of_edits := wishes_of(edits):
        splices += Splicer(document, syntax).splices(of_edits)
    try:
        before, after = _data(document, syntax, []), _data(document, syntax, splices)
    except Stop:
        raise Obstacle((), "the file would not parse after the edit") from None
    expected = wishes.granted(before)
    if substitutions and syntax is Syntax.YAML:  # an anchor may stand under a top-level key of its own
        expected, after = ({key: mapping(data).get(str(key)) for key in wishes} for data in (expected, after))
    _confirm(expected, after, wishes)
    return splices


def _data(document: Document, syntax: Syntax, splices: Sequence[Splice]) -> Any:
    """What the document says with these splices made."""
    path, root, text = document.path, document.root, Text(document.text)
    new = text.spliced(splices)
    if syntax is Syntax.JSON:
        return parse_json(path, new, comments=True).data if new.strip() else None
    if syntax is Syntax.TOML:
        return parse_toml(path, new).data
    if root is None:
        return yaml_file.parse(path, new).data
    end = text.next_line(text.end(root)) + len(new) - len(document.text)
    return yaml_file.parse_part(path, new, text.line_start(root.start), end).data


def _confirm(expected: Any, actual: Any, wishes: Wishes, route: tuple[str, ...] = ()) -> None:
    if canonical(expected) == canonical(actual):
        return
    for key, value in mapping(expected).items():
        if isinstance(wish := wishes.get(key), Wishes):
            _confirm(value, mapping(actual).get(key), wish, (*route, key))
    raise Obstacle(route, "the edit would not read back as meant, or would reach others through a YAML anchor")


def _culprit(changes: Sequence[Change], obstacle: Obstacle) -> Change:
    """The first that asks for something at the obstacle or below it."""
    depth = len(obstacle.route)
    hindered = [one for one in changes if any(place.route[:depth] == obstacle.route for place, _ in assignments(one))]
    return next((change for change in hindered if wishes_of([change])), (hindered or changes)[0])
