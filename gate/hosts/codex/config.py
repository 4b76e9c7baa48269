"""`.codex/config.toml`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from hashlib import sha1
from typing import Any

from gate.basics.phrases import code, names
from gate.basics.values import mapping, sequence
from gate.hosts.codex import approval, layers
from gate.hosts.interface import Setting
from gate.hosts.powers import power, power_of
from gate.hosts.table import Declaration, TableConfig, declared_in
from gate.launch.variables import Portable
from gate.model.document import Document, Syntax
from gate.model.finding import Finding
from gate.model.item import Item, Kind
from gate.model.launch import Client, Spec
from gate.model.server import Outcome, Power, Reason, Server, Step
from gate.secrets.credentials import shown_key

_CLIENT = Client(
    name="codex-mcp-client",
    capabilities={
        "elicitation": {"form": {}, "url": {}},
        "experimental": {"codex/auth-change": {}},
        "extensions": {"codex/connection-lease": {}},
    },
    lists_undeclared=True,
)
_STARTUP_SECONDS = 30
_SERVER_NAME = r"[A-Za-z0-9_:@/.-]+"  # Codex starts no other
_LONGEST_NAME = 128
_STDIO_KEYS = ("command", "args", "env", "env_vars", "cwd")
_HTTP_KEYS = ("url", "bearer_token_env_var", "http_headers", "env_http_headers", "oauth")
_OTHER_HTTP_KEYS = ("http_headers_helper", "oauth_resource")  # the gate does not act on them, so they are powers


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name) or "_"


def _suffix(*identity: str) -> str:
    return "_" + sha1("\0".join(identity).encode("utf-8", "replace"), usedforsecurity=False).hexdigest()[:12]


def _timeout(keys: Mapping[str, Any]) -> float:
    if isinstance(seconds := keys.get("startup_timeout_sec"), int | float):
        return seconds
    milliseconds = keys.get("startup_timeout_ms")
    return milliseconds / 1000 if isinstance(milliseconds, int) else _STARTUP_SECONDS


def _may_have_tools(entry: Declaration) -> bool:
    allowed, denied = entry.at("enabled_tools").data, sequence(entry.at("disabled_tools").data)
    is_emptied = isinstance(allowed, list) and all(tool in denied for tool in allowed)
    return entry.at("enabled").data is not False and not is_emptied and bool(re.fullmatch(_SERVER_NAME, entry.name))


class CodexConfig(TableConfig):
    title = "Codex"
    section = layers.SECTION
    schema_name = "codex"
    file_syntax = Syntax.TOML
    client = _CLIENT
    launch_keys = (*_STDIO_KEYS, *_HTTP_KEYS)
    harmless_keys = ("enabled", "name", "required", "startup_readiness", "startup_timeout_*", "tool_timeout_sec")
    scales = approval.SCALES
    allowlist_key = "enabled_tools"
    denylist_key = "disabled_tools"
    filter_advice = "Codex reads `enabled_tools`, `disabled_tools` and `enabled = false`"

    def __init__(self, document: Document, setting: Setting) -> None:
        super().__init__(document, setting)
        self.servers += tuple(map(self._plugin, layers.plugins(document)))

    def prepare(self) -> None:
        inherited = layers.above(self.document.path, self.setting.tree)
        self._affected = set(layers.affected(self.document, inherited))
        self._top = Declaration("", tuple(layer.at() for layer in (*inherited, self.document)))
        self._entries = declared_in(*(layer.at(self.section) for layer in self._top.layers))
        self._hooks = self.side_json(self.document.path.with_name("hooks.json"))

    def declared(self) -> Iterable[Declaration]:
        return [entry for entry in self._entries if entry.name in self._affected]

    def _plugin(self, name: str) -> Server:
        place = self.document.at("plugins", name)
        settings = {key: value for key, value in mapping(place.data).items() if key != "enabled"}
        powers = [Power("plugin", shown_key(name), place)]
        if settings:
            powers.append(power_of("settings", settings, place, self.scales))
        if (source := self._top.at("marketplaces", name.rpartition("@")[2])).data:
            powers.append(power("marketplace", source, self.scales))
        why = "Codex takes a plugin from the user's own installation"
        return Server(f"plugin:{name}", place, Spec(), powers=tuple(powers), opaque=why)

    def outer_powers(self, name: str) -> Iterator[Power]:
        places = {key: self._top.at(key) for key in layers.APPROVAL_KEYS}
        places |= {"hooks.PermissionRequest": self._top.at(*layers.HOOK), "hooks.json": self._hooks.at(*layers.HOOK)}
        return (power(key, place, self.scales) for key, place in places.items() if place.data is not None)

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        entry = self.declaration_of(server)
        return approval.is_skipped(self._top.keys, entry.keys, outcome.original, self.hints(outcome))

    def passes_on(self, server: Server, kind: Kind) -> bool:
        """Instructions come with a server's tools. Codex never asks for prompts."""
        return server.include != () if kind is Kind.INSTRUCTIONS else kind is not Kind.PROMPT

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        """Codex expands nothing. It has keys that name variables."""
        passed = [mapping(item).get("name", item) for item in sequence(keys.get("env_vars"))]
        headers = {header: Portable(f"${{{name}}}") for header, name in mapping(keys.get("env_http_headers")).items()}
        if token := keys.get("bearer_token_env_var"):
            headers["Authorization"] = Portable(f"Bearer ${{{token}}}")
        spec, scope = super().spec(name, keys), " ".join(map(str, sequence(keys.get("scopes"))))
        return spec._replace(
            env={str(name): Portable(f"${{{name}}}") for name in passed} | mapping(spec.env),
            headers=mapping(keys.get("http_headers")) | headers,
            oauth=None if token or spec.oauth is None else {**spec.oauth, "scope": scope},
            timeout=_timeout(keys),
        )

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        switch = self.declarations[name].at("enabled")
        return Reason(Step.SERVER, "it is turned off", switch) if switch.data is False else None

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        audience = mapping(mapping(tool.definition.get("_meta")).get("ui")).get("visibility")
        hidden = isinstance(audience, list) and "model" not in audience
        return Reason(Step.FILTER, "its own metadata keeps it from the model") if hidden else None

    @cached_property
    def _namespaces(self) -> dict[str, str]:
        """Servers that would share one each get a hash."""
        plain = {entry.name: self._plain_namespace(entry.name) for entry in self._entries}
        uses = Counter(plain[entry.name] for entry in self._entries if _may_have_tools(entry))
        return {name: space + _suffix(name, name, "") if uses[space] > 1 else space for name, space in plain.items()}

    def _plain_namespace(self, name: str) -> str:
        feature = mapping(self._top.keys.get(layers.UNPREFIXED[0])).get(layers.UNPREFIXED[1])
        options = mapping(feature)
        if feature is True or (
            options.get("enabled") is True and name in sequence(options.get("server_names", [name]))
        ):
            return _safe(name)
        return "mcp__" + _safe(name).removeprefix("mcp__")

    def registered_name(self, server: Server, tool: str, hashed: bool = False) -> str:
        namespace = self._namespaces.get(server.name) or self._plain_namespace(server.name)
        name = f"{namespace}__{_safe(tool) if tool else ''}"
        if not hashed and len(name) <= _LONGEST_NAME:
            return name
        suffix = _suffix(server.name, server.name, "", tool, tool)
        room = _LONGEST_NAME - len(suffix)
        return (name[:room] if len(namespace) + 2 <= room else namespace[: room - 2] + "__") + suffix

    def told_apart(self, server: Server, outcomes: list[Outcome]) -> list[Outcome]:
        uses = Counter(name for name, _ in {(one.name, one.original) for one in outcomes if not one.dropped})
        return [
            one._replace(name=self.registered_name(server, one.original, True)) if uses[one.name] > 1 else one
            for one in outcomes
        ]

    def validate(self) -> Iterator[Finding]:
        yield from super().validate()
        for entry in self.declarations.values():
            groups = (_STDIO_KEYS, (*_HTTP_KEYS, *_OTHER_HTTP_KEYS))
            stdio, http = ([key for key in group if key in entry.keys] for group in groups)
            if stdio and http:
                shown = code(shown_key(entry.name))
                message = f"{shown} mixes the keys of a command ({names(stdio)}) and of a URL ({names(http)})"
                yield Finding("schema", message, "keep one kind: Codex rejects the mix", entry.at())
        # A key that stands below another table's header belongs to that table.
        strays = [self.document.at(), *(entry.at("env") for entry in self.declarations.values())]
        for place in (parent.at(key) for parent in strays for key in (self.allowlist_key, self.denylist_key)):
            if place.data is not None:
                remedy = "move it directly under the server's own `[mcp_servers.NAME]`"
                yield Finding("ignored-setting", f"Codex does not read {code(place.route[-1])} here", remedy, place)
