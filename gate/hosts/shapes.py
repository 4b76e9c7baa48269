"""The shapes in which programs write down MCP servers, whether or not the gate reads them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code, names
from gate.basics.values import mapping, sequence
from gate.model.document import Document, Place, Route
from gate.secrets.credentials import shown_key

# Whatever stands under these is a server.
_SECTION_KEY = r"(?i)mcp[-_.]?servers?|context_servers"
_NESTED_SECTION: Route = ("mcp", "servers")
# These have other uses too, so only an entry that starts or reaches something counts.
_SHARED_SECTIONS: tuple[Route, ...] = (("servers",), ("mcp",), ())
_LAUNCH_KEYS = ("command", "url", "httpUrl", "serverUrl")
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
    sections = [*((key,) for key in section_keys(document)), _NESTED_SECTION]
    for route in (*sections, *_SHARED_SECTIONS, _GOOSE):
        place = document.at(*route)
        entries = _by_name(place.data)
        if route == _GOOSE:
            found = [name for name, entry in entries.items() if _is_goose_extension(mapping(entry))]
        elif route in sections:
            found = list(entries)
        elif only_certain and route != ("mcp",):
            found = []
        else:
            found = [name for name, entry in entries.items() if _launches(mapping(entry))]
        if found:
            yield Table(place, tuple(found))


def server_names(document: Document, *, only_certain: bool = False) -> frozenset[str]:
    return frozenset(name for table in tables(document, only_certain=only_certain) for name in table.names)


def names_in_json(path: Path, text: str, _tree: object) -> frozenset[str]:
    """`Host.server_names` for a JSON file that needs no other to be understood."""
    from gate.documents.json_toml import parse_json

    return server_names(parse_json(path, text, comments=True))


def _by_name(value: Any) -> Mapping[str, Any]:
    """Some programs keep a list, with the name inside each entry."""
    return mapping(value) or {str(entry["name"]): entry for entry in sequence(value) if "name" in mapping(entry)}


def _launches(entry: Mapping[str, Any]) -> bool:
    return any(isinstance(entry.get(key), str | list) for key in _LAUNCH_KEYS)


def _is_goose_extension(entry: Mapping[str, Any]) -> bool:
    return entry.get("type") in ("stdio", "sse", "streamable_http") and ("cmd" in entry or "uri" in entry)
