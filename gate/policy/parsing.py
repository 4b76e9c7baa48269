"""`mcp-gate.yaml`: which configs are gated, and what is forbidden."""

from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.values import EMPTY
from gate.documents import schema, yaml_file
from gate.model.document import Document, Place
from gate.model.finding import Finding, Stop
from gate.system import files

FILE_NAME = "mcp-gate.yaml"


class Forbid(NamedTuple):
    tools: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()


class ServerPolicy(NamedTuple):
    platforms: tuple[str, ...] | None = None
    forbid: Forbid = Forbid()
    risks: Mapping[str, str] = EMPTY
    smoke: Mapping[str, Any] | None = None
    inventory: str = "live"
    launch: Mapping[str, Any] | None = None

    @property
    def recorded(self) -> bool:
        return self.inventory != "live"


class Waiver(NamedTuple):
    place: Place
    rule: str
    reason: str
    server: str | None = None
    tool: str | None = None
    field: str | None = None
    config: str | None = None
    until: date | None = None


class Source(NamedTuple):
    """An item of `configs`."""

    path: str
    host: str | None = None


class Policy(NamedTuple):
    document: Document
    releases: Mapping[str, str] = EMPTY  # by host
    configs: tuple[Source, ...] = ()
    forbid: Forbid = Forbid()
    variables: Mapping[str, str] = EMPTY
    servers: Mapping[str, ServerPolicy] = EMPTY
    rules: Mapping[str, str] = EMPTY
    waivers: tuple[Waiver, ...] = ()
    watch_ms: float = 100

    def server(self, name: str) -> ServerPolicy:
        return self.servers.get(name, _NO_ENTRY)


_NO_ENTRY = ServerPolicy()


def parse(path: Path, content: bytes | None) -> Policy:
    """Quick, and strict enough to know what to start. `problems` is the full check, run while servers start."""
    if content is None:
        return Policy(Document(path, ""))
    document = yaml_file.parse(path, files.decode(path, content))
    try:
        return _policy(document)
    except (TypeError, ValueError, AttributeError):
        fallback = Finding("schema", "the policy cannot be read", "check its dates and keys", document.at())
        raise Stop(*list(problems(document)) or [fallback]) from None


def problems(document: Document) -> Iterator[Finding]:
    if document.data is not None:
        yield from (schema.repeated(*found) for found in document.repeated_keys())
        yield from schema.violations("policy", document)


def _policy(document: Document) -> Policy:
    data = _present(document.data)
    sources = [Source(item) if isinstance(item, str) else Source(**item) for item in _items(data.get("configs"))]
    return Policy(
        document,
        # As written: YAML would read an unquoted 0.20 as the number 0.2.
        releases={key: _written(document.at(key)) for key in data if key not in Policy._fields},
        configs=tuple(Source(Path(source.path).as_posix(), source.host) for source in sources),
        forbid=_forbid(data.get("forbid")),
        variables={name: _written(document.at("variables", name)) for name in data.get("variables", {})},
        servers={name: _server(entry) for name, entry in data.get("servers", {}).items()},
        rules={rule: "off" if level is False else level for rule, level in data.get("rules", {}).items()},
        waivers=tuple(_waiver(document.at("waivers", index)) for index in range(len(data.get("waivers", [])))),
        watch_ms=float(data.get("watch_ms", 100)),
    )


def _present(entry: Any) -> dict[str, Any]:
    """A key with no value, as when all below it is commented out, is absent."""
    return {key: value for key, value in (entry or {}).items() if value is not None}


def _items(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) else list(value or ())


def _written(place: Place) -> str:
    return place.nodes()[-1].text


def _forbid(entry: Any) -> Forbid:
    return Forbid(**{key: tuple(map(str, _items(items))) for key, items in _present(entry).items()})


def _server(entry: Any) -> ServerPolicy:
    fields = _present(entry)
    fields["forbid"] = _forbid(fields.get("forbid"))
    if "platforms" in fields:
        fields["platforms"] = tuple(_items(fields["platforms"]))
    if "launch" in fields:
        fields["launch"] = _present(fields["launch"])
    return ServerPolicy(**fields)


def _waiver(place: Place) -> Waiver:
    fields: dict[str, Any] = {key: _written(place.at(key)) for key in _present(place.data)}
    if "until" in fields:
        fields["until"] = date.fromisoformat(fields["until"])
    return Waiver(place, **fields)
