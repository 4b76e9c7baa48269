"""`.codex/config.toml`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from hashlib import sha1
from typing import Any

from gate.basics.phrases import code, names
from gate.basics.values import mapping, sequence
from gate.hosts.table import TableConfig
from gate.launch.variables import Portable
from gate.model.edit import Syntax
from gate.model.finding import Finding
from gate.model.item import Item
from gate.model.launch import Spec
from gate.model.server import Outcome, Reason, Server

_LONGEST_NAME = 128
_STDIO_KEYS = ("command", "args", "env", "env_vars", "cwd")
_HTTP_KEYS = (
    "url",
    "bearer_token_env_var",
    "http_headers",
    "env_http_headers",
    "http_headers_helper",
    "oauth",
    "oauth_resource",
)


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name) or "_"


def _suffix(*identity: str) -> str:
    return "_" + sha1("\0".join(identity).encode("utf-8", "replace"), usedforsecurity=False).hexdigest()[:12]


class CodexConfig(TableConfig):
    title = "Codex"
    section = "mcp_servers"
    schema_name = "codex"
    file_syntax = Syntax.TOML
    launch_keys = (*_STDIO_KEYS, *_HTTP_KEYS, "scopes")
    allowlist_key = "enabled_tools"
    denylist_key = "disabled_tools"
    filter_advice = "Codex reads `enabled_tools`, `disabled_tools` and `enabled = false`"

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        """Codex expands nothing. It has keys that name variables."""
        passed = [mapping(item).get("name", item) for item in sequence(keys.get("env_vars"))]
        headers = {header: Portable(f"${{{name}}}") for header, name in mapping(keys.get("env_http_headers")).items()}
        if token := keys.get("bearer_token_env_var"):
            headers["Authorization"] = Portable(f"Bearer ${{{token}}}")
        seconds, milliseconds = keys.get("startup_timeout_sec"), keys.get("startup_timeout_ms")
        timeout = (
            seconds
            if isinstance(seconds, int | float)
            else milliseconds / 1000
            if isinstance(milliseconds, int)
            else 30
        )
        spec, scope = super().spec(name, keys), " ".join(map(str, sequence(keys.get("scopes"))))
        return spec._replace(
            env={str(name): Portable(f"${{{name}}}") for name in passed} | mapping(spec.env),
            headers=mapping(keys.get("http_headers")) | headers,
            oauth=None if token or spec.oauth is None else {**spec.oauth, "scope": scope},
            timeout=timeout,
        )

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        switch = self.document.at(self.section, name, "enabled")
        return Reason("server", "it is turned off", switch) if switch.data is False else None

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        audience = mapping(mapping(tool.definition.get("_meta")).get("ui")).get("visibility")
        hidden = isinstance(audience, list) and "model" not in audience
        return Reason("filter", "its own metadata keeps it from the model") if hidden else None

    @cached_property
    def _namespaces(self) -> dict[str, str]:
        plain = {server.name: "mcp__" + _safe(server.name).removeprefix("mcp__") for server in self.servers}
        uses = Counter(plain[server.name] for server in self.servers if server.runs)
        return {name: space + _suffix(name, name, "") * (uses[space] > 1) for name, space in plain.items()}

    def registered_name(self, server: Server, tool: str, hashed: bool = False) -> str:
        namespace = self._namespaces[server.name]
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
        for server in self.servers:
            keys = mapping(server.place.data)
            stdio, http = ([key for key in group if key in keys] for group in (_STDIO_KEYS, _HTTP_KEYS))
            if stdio and http:
                message = (
                    f"{code(server.name)} mixes the keys of a command ({names(stdio)}) and of a URL ({names(http)})"
                )
                yield Finding("schema", message, "keep one kind: Codex rejects the mix", server.place)
        # A key that stands below another table's header belongs to that table.
        strays = [self.document.at(), *(server.place.at("env") for server in self.servers)]
        for place in (parent.at(key) for parent in strays for key in (self.allowlist_key, self.denylist_key)):
            if place.data is not None:
                remedy = "move it directly under the server's own `[mcp_servers.NAME]`"
                yield Finding("ignored-setting", f"Codex does not read {code(place.route[-1])} here", remedy, place)
