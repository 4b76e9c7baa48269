"""The common ground of hosts whose config is a table of servers, and in which the deny side wins."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import mapping, sequence
from gate.documents import schema
from gate.hosts.interface import Config, Setting
from gate.hosts.keys import unread_keys
from gate.launch.variables import Variables
from gate.model.document import Document, Place
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Inventory, Item
from gate.model.launch import Spec
from gate.model.server import Entry, Outcome, Reason, Server


class TableConfig(Config):
    section = "mcpServers"
    schema_name: str
    syntax = r"(?!)"  # of variables
    file_syntax = "json"
    launch_keys: Sequence[str] = ("command", "args", "env", "cwd", "url", "headers", "oauth", "auth")
    url_keys: Sequence[str] = ("url",)
    denylist_key = ""
    filter_advice: str  # where this host does read a restriction

    def __init__(self, document: Document, setting: Setting) -> None:
        self.document, self.setting = document, setting
        folder = document.path.parent
        self.workspace: Path = folder.parent if folder.name.startswith(".") and folder != setting.root else folder
        self.provided: dict[str, str] = {}
        self.variables = Variables(self.syntax, setting.environ, setting.stand_ins, self.provided)
        self.prepare()
        entries = mapping(document.at(self.section).data)
        self.servers = tuple(self._server(document.at(self.section, name), entry) for name, entry in entries.items())

    def prepare(self) -> None:
        """Whatever has to be read before the servers are."""

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        url = next((keys[key] for key in self.url_keys if keys.get(key)), "")
        return Spec(
            command=keys.get("command") or "",
            args=keys.get("args") or [],
            env=keys.get("env") or {},
            cwd=str(keys.get("cwd") or ""),
            folder=self.workspace,
            url="" if keys.get("type") == "stdio" else url,
            headers=keys.get("headers") or {},
            transport="sse" if "sse" in (keys.get("type"), keys.get("transport")) else "http-or-sse",
            oauth=mapping(keys["oauth"]) if keys.get("oauth") else None,
        )

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        return None

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        """For a tool that has passed the server's own lists."""
        return None

    def entries(self, place: Place) -> tuple[Entry, ...] | None:
        if not isinstance(items := place.data, list):
            return None
        texts = ((index, item) for index, item in enumerate(items) if isinstance(item, str))
        return tuple(Entry(self.variables.expand(item), item, place.at(index).value) for index, item in texts)

    def _server(self, place: Place, entry: Any) -> Server:
        name, keys = str(place.route[-1]), mapping(entry)
        spec = self.spec(name, keys)
        tables = [table for table in (spec.env, spec.headers) if isinstance(table, Mapping)]
        texts = [
            spec.url or spec.command or None,
            *sequence(spec.args),
            *(text for table in tables for text in table.values()),
        ]
        usable = len(tables) == 2 and isinstance(spec.args, list) and all(isinstance(text, str) for text in texts)
        has_token = usable and "authorization" in map(str.lower, spec.headers)
        spec = spec._replace(client=spec.client._replace(signs_in_unasked=not has_token)) if usable else Spec()
        off = self.why_off(name, spec)
        return Server(
            name,
            place,
            spec,
            off,
            broken=not (usable or off),
            include=self.entries(place.at(self.allowlist_key)) if self.allowlist_key else None,
            exclude=self.entries(place.at(self.denylist_key)) or () if self.denylist_key else (),
        )

    def validate(self) -> Iterator[Finding]:
        top = self.document.at()
        yield from (schema.repeated(*found) for found in self.document.repeated_keys())
        yield from schema.violations(self.schema_name, self.document)
        for key in sorted(
            {"mcpServers", "mcp_servers", "mcp-servers", "servers"} & mapping(top.data).keys() - {self.section}
        ):
            remedy = f"write {code(self.section)}, or state the file's `host` under `configs` in the policy"
            yield Finding("ignored-setting", f"{self.title} does not read {code(key)}", remedy, top.at(key))
        known = schema.load(self.schema_name)["$defs"]["server"]["properties"]
        for server in self.servers:
            yield from unread_keys(server.place, known, self.title, self.filter_advice)
            keys = server.place.data
            if server.broken and isinstance(keys, dict) and not any(map(keys.get, ("command", *self.url_keys))):
                yield Finding(
                    "schema", f"{code(server.name)} has neither `command` nor `url`", "add one of them", server.place
                )

    def resolve(self, server: Server, inventory: Inventory) -> list[Outcome]:
        denied = {entry.text: entry for entry in server.exclude}
        allowed = {entry.text for entry in server.include or ()}
        not_allowed = Reason(
            "filter", f"it is not in {code(self.allowlist_key)}", server.place.at(str(self.allowlist_key))
        )
        outcomes = []
        for tool in inventory.tools:
            name = self.registered_name(server, tool.name)
            dropped: Reason | None
            if tool.name in denied:
                dropped = Reason("filter", f"it is in {code(self.denylist_key)}", denied[tool.name].place)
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
        values = {self.allowlist_key: [outcome.original for outcome in keep], self.denylist_key: None}
        return Edit(server.place, values, self.file_syntax)


def _lost(loser: Outcome, winner: Outcome) -> Reason:
    return Reason("collision", f"{code(loser.name)} is the name of {code(loser.original)} and {code(winner.original)}")
