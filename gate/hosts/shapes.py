"""The shapes in which programs write down MCP servers, whether or not the gate reads them."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code, names
from gate.basics.values import mapping, sequence
from gate.model.document import Document, Place, Route
from gate.secrets.credentials import shown_key

_SECTION_KEY = r"(?i)mcp[-_.]?servers?|context_servers"
_LAUNCH_KEYS = ("command", "url", "httpUrl", "serverUrl")
_URL_TYPES = ("http", "sse", "ws", "remote", "streamable-http", "streamableHttp")
_GOOSE: Route = ("extensions",)


class Table(NamedTuple):
    """Some servers in one place of a document."""

    place: Place
    names: tuple[str, ...]

    def __str__(self) -> str:
        where = f"under {code('.'.join(map(str, self.place.route)))}" if self.place.route else "at its top level"
        return f"servers {where} ({names(map(shown_key, self.names), 3)})" + (
            ", as Goose has them" if self.is_goose else ""
        )

    @property
    def is_goose(self) -> bool:
        return self.place.route == _GOOSE


def section_keys(document: Document) -> list[str]:
    """The top-level keys that are meant for servers, however they are spelt."""
    return [key for key in mapping(document.data) if re.fullmatch(_SECTION_KEY, str(key))]


def tables(document: Document, *, only_certain: bool = False) -> Iterator[Table]:
    """`only_certain` is for a file that may have nothing to do with MCP."""
    tests: dict[Route, Callable[[Any], bool]] = {
        ("mcp", "servers"): _is_mapping,
        ("mcp",): _launches,
        _GOOSE: _is_goose,
    }
    for key in section_keys(document):
        tests[key,] = _is_mapping if only_certain else lambda _: True
    if not only_certain:
        is_flat = all(map(_launches, mapping(document.data).values()))
        tests |= {("servers",): _launches, (): _launches if is_flat else _plainly_launches}
    for route, is_server in tests.items():
        place = document.at(*route)
        if found := tuple(name for name, entry in _by_name(place.data).items() if is_server(entry)):
            yield Table(place, found)


def server_names(document: Document, *, only_certain: bool = False) -> frozenset[str]:
    return frozenset(name for table in tables(document, only_certain=only_certain) for name in table.names)


def names_in_json(path: Path, text: str, _tree: object) -> frozenset[str]:
    """`Host.server_names` for a JSON file that needs no other to be understood."""
    from gate.documents.json_file import parse_json

    return server_names(parse_json(path, text, comments=True))


def _by_name(value: Any) -> Mapping[str, Any]:
    """Some programs keep a list, with the name inside each entry."""
    return mapping(value) or {str(entry["name"]): entry for entry in sequence(value) if "name" in mapping(entry)}


def _is_mapping(entry: Any) -> bool:
    return isinstance(entry, dict)


def _launches(entry: Any) -> bool:
    return any(isinstance(mapping(entry).get(key), str | list) for key in _LAUNCH_KEYS)


def _plainly_launches(entry: Any) -> bool:
    """A manifest's `author` or `repository` has a `url` too."""
    return _launches(entry) and ("command" in entry or "headers" in entry or entry.get("type") in _URL_TYPES)


def _is_goose(entry: Any) -> bool:
    return mapping(entry).get("type") in ("stdio", "sse", "streamable_http") and ("cmd" in entry or "uri" in entry)
