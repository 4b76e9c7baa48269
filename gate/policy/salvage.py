"""Reading what can be read of a broken policy. The base's binds that far, so that a pull request can repair it."""

import re
from pathlib import Path

from gate.documents import yaml_file
from gate.documents.conflicts import sides
from gate.model.document import Document, Route
from gate.model.finding import Stop
from gate.policy import parsing
from gate.policy.model import Layer

_ATTEMPTS = 50
_LIMITS = ("server", "tool", "field", "config", "until")


def salvaged(path: Path, content: bytes) -> list[Layer]:
    """A layer for each way to read it: each side of a conflict, and each value of a repeated key."""
    documents = [_parsable_part(path, text) for text in sides(content.decode("utf-8-sig", "replace"))]
    documents += [_first_of_repeated_keys(one) for one in documents if any(one.repeated_keys())]
    return [parsing.layer_of(_valid_part(document)) for document in documents]


def _parsable_part(path: Path, text: str) -> Document:
    lines = text.splitlines(keepends=True)
    for _ in range(_ATTEMPTS):
        try:
            return yaml_file.parse(path, "".join(lines))
        except Stop as stop:
            place = stop.findings[0].place
            at = place.document.position(place.locate()[0])[0] if place else len(lines)
        written = [index for index, line in enumerate(lines[:at]) if line.strip()]
        if not written:
            break
        # A parser stumbles some lines after a bracket that was left open, so the cause is looked for backwards.
        unclosed = [index for index in written if _opens_more_than_it_closes(lines[index])]
        lines[(unclosed or written)[-1]] = "\n"
    return Document(path, "")


def _opens_more_than_it_closes(line: str) -> bool:
    return len(re.findall(r"[\[{]", line)) > len(re.findall(r"[\]}]", line)) or line.count('"') % 2 == 1


def _first_of_repeated_keys(document: Document) -> Document:
    text = document.text
    for place, _ in document.repeated_keys():
        start, end = place.locate()
        text = text[:start] + "_" * (end - start) + text[end:]
    return _parsable_part(document.path, text)


def _valid_part(document: Document) -> Document:
    """The document with null in place of each faulty value."""
    emptied: set[Route] = set()
    for _ in range(_ATTEMPTS):
        places = [one.place for one in parsing.problems(document) if one.place and one.place.span is None]
        faulty = {_what_falls_with(place.route) for place in places}
        if () in faulty:
            break
        # An item that was emptied is passed over by the reader, though the schema still objects to it.
        if not faulty - emptied:
            return document
        for route in faulty - emptied:
            parent = document.at(*route[:-1]).data
            if isinstance(parent, list):
                parent[int(route[-1])] = None
                emptied.add(route)
            elif parent is not None:
                parent.pop(route[-1], None)
    return Document(document.path, "")


def _what_falls_with(route: Route) -> Route:
    """Without one of its limits, an exception or a waiver would lift more than it says."""
    is_limit = len(route) > 2 and route[-3] in ("except", "waivers") and route[-1] in _LIMITS
    return route[:-1] if is_limit else route
