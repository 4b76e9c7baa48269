"""The shapes in which programs write down MCP servers, whether or not the gate reads them."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code, names
from gate.basics.values import mapping, sequence
from gate.documents.json_file import parse_json
from gate.model.document import Document, Place, Route
from gate.secrets.credentials import shown_key

_SECTION_KEY = r"(?i)(?:amp\.)?mcp[-_.]?servers?|context_servers"
_LAUNCH_KEYS = ("command", "url", "httpUrl", "serverUrl")
_URL_TYPES = ("http", "sse", "ws", "remote", "streamable-http", "streamableHttp")
_GOOSE: Route = ("extensions",)
_DEEPEST = 4  # as `customizations.vscode.mcp.servers`. What lies deeper is an example, as in an API's description


class Table(NamedTuple):
    """Some servers in one place of a document."""

    place: Place
    names: tuple[str, ...]

    def __str__(self) -> str:
        route = ".".join(map(shown_key, self.place.route))
        where = f"under {code(route)}" if route else "at its top level"
        whose = ", as Goose has them" if self.place.route == _GOOSE else ""
        return f"servers {where} ({names(map(shown_key, self.names), 3)}){whose}"


def section_keys(document: Document) -> list[str]:
    """The top-level keys that are meant for servers, however they are spelt."""
    return [key for key in mapping(document.data) if re.fullmatch(_SECTION_KEY, str(key))]


def tables(document: Document, *, only_certain: bool = False) -> list[Table]:
    """`only_certain` is for a file that may have nothing to do with MCP."""
    found = list(top_tables(document, only_certain=only_certain))
    return found if found or section_keys(document) else list(_nested_tables(document.at()))


def top_tables(document: Document, *, only_certain: bool = False) -> Iterator[Table]:
    """Those that stand where some program reads them in a file of its own."""
    tests: dict[Route, Callable[[Any], bool]] = {
        ("mcp", "servers"): _is_mapping,
        ("mcp",): _launches_in(document.at("mcp")) if only_certain else _launches,
        _GOOSE: _is_goose,
    }
    for key in section_keys(document):
        if not only_certain:
            tests[key,] = lambda _: True
        else:  # `mcpServer` is more often the settings of one server, as in a Helm chart
            tests[key,] = _is_mapping if key.lower().endswith("s") else _launches_in(document.at(key))
    if not only_certain:
        tests |= {("servers",): _launches, (): _launches_in(document.at())}
    for route, is_server in tests.items():
        yield from _table(document.at(*route), is_server)


def _nested_tables(place: Place) -> Iterator[Table]:
    """A host's settings may be a part of another file, such as a dev container's or a Helm chart's values."""
    for key in mapping(place.data):
        if re.fullmatch(_SECTION_KEY, str(key)) or (*place.route[-1:], key) == ("mcp", "servers"):
            yield from _table(place.at(key), _launches)
        elif len(place.route) + 1 < _DEEPEST:
            yield from _nested_tables(place.at(key))


def _table(place: Place, is_server: Callable[[Any], bool]) -> Iterator[Table]:
    if found := tuple(name for name, entry in _by_name(place.data).items() if is_server(entry)):
        yield Table(place, found)


def server_names(document: Document, *, only_certain: bool = False) -> frozenset[str]:
    return frozenset(name for table in tables(document, only_certain=only_certain) for name in table.names)


def names_in_json(path: Path, text: str, _tree: object) -> frozenset[str]:
    """`Host.server_names` for a JSON file that needs no other to be understood."""
    return server_names(parse_json(path, text, comments=True))


def _by_name(value: Any) -> Mapping[str, Any]:
    """Some programs keep a list, with the name inside each entry."""
    return mapping(value) or {str(entry["name"]): entry for entry in sequence(value) if "name" in mapping(entry)}


def _is_mapping(entry: Any) -> bool:
    return isinstance(entry, dict)


def _launches(entry: Any) -> bool:
    return any(isinstance(mapping(entry).get(key), str | list) for key in _LAUNCH_KEYS)


def _launches_in(place: Place) -> Callable[[Any], bool]:
    """Among other settings a `url` is not enough: a manifest's `author` or `repository` has one too."""
    return _launches if all(map(_launches, mapping(place.data).values())) else _plainly_launches


def _plainly_launches(entry: Any) -> bool:
    return _launches(entry) and ("command" in entry or "headers" in entry or entry.get("type") in _URL_TYPES)


def _is_goose(entry: Any) -> bool:
    return mapping(entry).get("type") in ("stdio", "sse", "streamable_http") and ("cmd" in entry or "uri" in entry)
