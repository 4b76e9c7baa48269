"""The common ground of hosts whose config is a table of servers, and in which the deny side wins."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code
from gate.basics.values import mapping
from gate.documents import schema
from gate.documents.json_file import parse_json
from gate.hosts import shapes
from gate.hosts.interface import Config, Setting
from gate.hosts.keys import is_notes, unread_keys
from gate.hosts.powers import powers_in
from gate.launch.variables import Variables
from gate.model.document import Document, Place, Syntax
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Inventory, Item
from gate.model.launch import Client, Spec, Transport
from gate.model.server import Entry, Outcome, Power, Reason, Server, Step
from gate.secrets.credentials import shown_key
from gate.system import files

COMMON_LAUNCH_KEYS = ("type", "transport", "command", "args", "env", "cwd", "url", "headers")
_MISTAKEN_SECTIONS = ("mcpServers", "mcp_servers", "mcp-servers", "servers")


def merged(earlier: Any, later: Any) -> Any:
    """Mappings are merged key by key, and anything else is replaced."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: merged(earlier.get(key), value) for key, value in later.items()}
    return later


def json_or_blank(path: Path, text: str) -> Document:
    is_blank = re.fullmatch(r"(?:\s|//[^\r\n]*+|/\*(?s:.*?)\*/)*+", text)
    return Document(path, text) if is_blank else parse_json(path, text, comments=True)


class Declaration(NamedTuple):
    """Where a server is written: in one entry, or in several that the host merges, the later winning."""

    name: str
    layers: tuple[Place, ...]

    @property
    def keys(self) -> dict[str, Any]:
        return mapping(reduce(merged, (layer.data for layer in self.layers)))

    def at(self, *route: str | int) -> Place:
        """In the last layer that has it."""
        places = [layer.at(*route) for layer in reversed(self.layers)]
        return next((place for place in places if place.data is not None), places[0])


def declared_in(*tables: Place) -> list[Declaration]:
    """The servers of one table, or of several that are merged."""
    names = dict.fromkeys(name for table in tables for name in mapping(table.data))
    return [Declaration(name, tuple(one.at(name) for one in tables if name in mapping(one.data))) for name in names]


class TableConfig(Config):
    section = "mcpServers"
    schema_name: str
    syntax = r"(?!)"  # of variables
    file_syntax = Syntax.JSON
    client = Client()
    # Any key of an entry is a power, unless it is a filter or is in one of these two. Both take dotted patterns.
    launch_keys: Sequence[str] = (*COMMON_LAUNCH_KEYS, "oauth")  # what `spec` hands on, and so the digests cover
    harmless_keys: Sequence[str] = ("timeout",)
    url_keys: Sequence[str] = ("url",)
    denylist_key = ""
    filter_advice: str  # where this host does read a restriction

    def __init__(self, document: Document, setting: Setting) -> None:
        self.document, self.setting = document, setting
        folder = document.path.parent
        self.workspace: Path = folder.parent if folder.name.startswith(".") and folder != setting.root else folder
        self.provided: dict[str, str] = {}
        self.committed: dict[str, str] = {}
        self.from_files: dict[str, str] = {}
        self.variables = Variables(
            self.syntax, setting.environ, setting.stand_ins, self.provided, self.committed, self.from_files
        )
        self.prepare()
        self.declarations = {declaration.name: declaration for declaration in self.declared()}
        self.servers = tuple(map(self.server, self.declarations.values()))

    def prepare(self) -> None:
        """Whatever has to be read before the servers are."""

    def side_json(self, path: Path) -> Document:
        """A file of settings that is read with the config, and that may be absent or blank."""
        self.side_files = [*self.side_files, path]
        return json_or_blank(path, files.decode(path, self.setting.tree.read(path) or b""))

    def declared(self) -> Iterable[Declaration]:
        """A host adds the servers of further documents here. Of two with one name, the later counts."""
        return declared_in(self.document.at(self.section))

    def outer_powers(self, name: str) -> Iterable[Power]:
        """What settings outside a server's entry give it."""
        return ()

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        url = next((keys[key] for key in self.url_keys if keys.get(key)), "")
        return Spec(
            command=keys.get("command") or "",
            args=keys.get("args") or [],
            env=keys.get("env") or {},
            cwd=cwd if isinstance(cwd := keys.get("cwd"), str) else "",
            folder=self.workspace,
            url="" if keys.get("type") == "stdio" else url,
            headers=keys.get("headers") or {},
            transport=Transport.SSE if "sse" in (keys.get("type"), keys.get("transport")) else Transport.HTTP_OR_SSE,
            client=self.client,
            oauth=mapping(keys["oauth"]) if keys.get("oauth") else None,
        )

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        return None

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        """For a tool that has passed the server's own lists."""
        return None

    @staticmethod
    def hints(outcome: Outcome) -> Mapping[str, Any]:
        """What a tool says of itself."""
        return mapping(outcome.tool.definition.get("annotations")) if outcome.tool else {}

    def entries(self, place: Place) -> tuple[Entry, ...] | None:
        if not isinstance(items := place.data, list):
            return None
        texts = ((index, item) for index, item in enumerate(items) if isinstance(item, str))
        return tuple(Entry(self.variables.expand(item), item, place.at(index).value) for index, item in texts)

    def server(self, declaration: Declaration) -> Server:
        name = declaration.name
        spec = self.spec(name, declaration.keys)
        if usable := _is_usable(spec):
            has_token = "authorization" in map(str.lower, spec.headers)
            spec = spec._replace(client=spec.client._replace(signs_in_unasked=not has_token))
        else:
            spec = Spec()
        off = self.why_off(name, spec)
        include = self.entries(declaration.at(self.allowlist_key)) if self.allowlist_key else None
        exclude = self.entries(declaration.at(self.denylist_key)) if self.denylist_key else None
        powers = (*self._own_powers(declaration), *self.outer_powers(name))
        broken = not (usable or off)
        return Server(name, declaration.at(), spec, off, broken, include, exclude or (), powers=powers)

    def _own_powers(self, declaration: Declaration) -> Iterator[Power]:
        keys = {key: value for key, value in declaration.keys.items() if not is_notes(key, value)}
        filters = filter(None, (self.allowlist_key, self.denylist_key))
        others = (*self.launch_keys, *self.harmless_keys, *filters)
        for power in powers_in(Document(self.document.path, "", keys).at(), others, self.scales):
            yield power._replace(place=declaration.at(*power.place.route))

    def declaration_of(self, server: Server) -> Declaration:
        """A host may add a server that has none, such as one that cannot be seen."""
        return self.declarations.get(server.name) or Declaration(server.name, (server.place,))

    def command_places(self, server: Server) -> list[Place]:
        entry = self.declaration_of(server)
        return [entry.at("command"), *(entry.at("args", index) for index in range(len(server.spec.args)))]

    def validate(self) -> Iterator[Finding]:
        yield from self.validate_document(self.document)
        yield from self.validate_entries()

    def validate_entries(self) -> Iterator[Finding]:
        known = schema.load(self.schema_name)["$defs"]["server"]["properties"]
        for server in self.servers:
            if (declaration := self.declarations.get(server.name)) is None:
                continue
            for layer in declaration.layers:
                yield from unread_keys(layer, known, self.title, self.filter_advice)
            has_launch = any(map(declaration.keys.get, ("command", *self.url_keys)))
            if server.broken and isinstance(server.place.data, dict) and not has_launch:
                message = f"{code(shown_key(server.name))} has neither `command` nor `url`"
                yield Finding("schema", message, "add one of them", server.place)

    def validate_document(self, document: Document) -> Iterator[Finding]:
        yield from (schema.repeated(*found) for found in document.repeated_keys())
        yield from schema.violations(self.schema_name, document)
        remedy = f"put them under {code(self.section)}, or state the file's `host` under `configs` in the policy"
        places = [
            *(server.place for server in self.servers),
            *(place for one in self.declarations.values() for place in one.layers),
        ]
        read = {place.route for place in places if place.document is document}
        sections = {(self.section,), *(route[:-1] for route in read)}
        mistaken = [(key,) for key in _MISTAKEN_SECTIONS if key in mapping(document.data) and (key,) not in sections]
        for (key,) in mistaken:
            yield Finding("ignored-setting", f"{self.title} does not read {code(key)}", remedy, document.at(key))
        for table in shapes.tables(document):
            unread = tuple(name for name in table.names if (*table.place.route, name) not in read)
            if unread and table.place.route not in (*mistaken, (self.section,)):
                message = f"the file has {table._replace(names=unread)}, which are not read for {self.title}"
                yield Finding("unusable-input", message, remedy, table.place.at(unread[0]))

    def resolve(self, server: Server, inventory: Inventory) -> list[Outcome]:
        denied = {entry.text: entry for entry in server.exclude}
        allowed = {entry.text for entry in server.include or ()}
        allowlist = self.declaration_of(server).at(self.allowlist_key) if self.allowlist_key else None
        not_allowed = Reason(Step.FILTER, f"it is not in {code(self.allowlist_key)}", allowlist)
        outcomes = []
        for tool in inventory.tools:
            name = self.registered_name(server, tool.name)
            dropped: Reason | None
            if tool.name in denied:
                dropped = Reason(Step.FILTER, f"it is in {code(self.denylist_key)}", denied[tool.name].place)
            elif server.include is not None and tool.name not in allowed:
                dropped = not_allowed
            else:
                dropped = self.why_hidden(server, tool, name)
            outcomes.append(Outcome(name, tool.name, tool, dropped))
        outcomes = self.told_apart(server, outcomes)
        last = {outcome.name: outcome for outcome in outcomes if not outcome.dropped}
        return [
            one if one.dropped or last[one.name] is one else one._replace(dropped=_lost(one, last[one.name]))
            for one in outcomes
        ]

    def told_apart(self, server: Server, outcomes: list[Outcome]) -> list[Outcome]:
        """For a host that renames tools which would share a name."""
        return outcomes

    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        if self.allowlist_key is None:
            return self.filter_advice if drop else ""
        # An earlier layer's list would count again if this one were removed.
        unmasks = any(layer.at(self.denylist_key).data for layer in self.declaration_of(server).layers[:-1])
        values = {self.allowlist_key: [one.original for one in keep], self.denylist_key: [] if unmasks else None}
        return Edit(server.place, values, self.file_syntax)


def _is_usable(spec: Spec) -> bool:
    """The file may have a value of any type in any place."""
    if not (isinstance(spec.args, list) and isinstance(spec.env, Mapping) and isinstance(spec.headers, Mapping)):
        return False
    texts = (spec.url or spec.command or None, *spec.args, *spec.env.values(), *spec.headers.values())
    return all(isinstance(text, str) for text in texts)


def _lost(loser: Outcome, winner: Outcome) -> Reason:
    return Reason(
        Step.COLLISION, f"{code(loser.name)} is the name of {code(loser.original)} and {code(winner.original)}"
    )
