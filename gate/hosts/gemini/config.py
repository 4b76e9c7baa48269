"""`.gemini/settings.json`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import mapping, sequence
from gate.documents.json_toml import parse_json
from gate.hosts.interface import Resolved, Setting
from gate.hosts.keys import unread_keys
from gate.hosts.table import COMMON_LAUNCH_KEYS, TableConfig
from gate.launch.variables import WITH_DEFAULTS, env_file
from gate.model.document import Place
from gate.model.finding import Finding
from gate.model.item import Item
from gate.model.launch import Spec
from gate.model.server import Entry, Reason, Server

_WITH_ARGUMENTS = ("includeTools", "core", "allowed")  # these may name a tool as `name(arguments)`


def load(path: Path, text: str, setting: Setting) -> "GeminiConfig":
    """Comments are allowed, but what remains has to be plain JSON."""
    document = parse_json(path, text, comments=True)
    string_or_comment = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|//.*|(?s:/\*.*?\*/)"""
    plain = re.sub(string_or_comment, lambda found: found[1] or re.sub(r".", " ", found[0]), text)
    parse_json(path, plain, comments=False)
    return GeminiConfig(document, setting)


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.:-]", "_", name)


class GeminiConfig(TableConfig):
    title = "Gemini CLI"
    schema_name = "gemini"
    syntax = WITH_DEFAULTS + r"|\$(?P<bare>[A-Za-z_]\w*)"
    launch_keys = (*COMMON_LAUNCH_KEYS, "httpUrl", "oauth.client*", "oauth.redirectUri", "oauth.scopes")
    url_keys = ("httpUrl", "url")
    allowlist_key = "includeTools"
    denylist_key = "excludeTools"
    filter_advice = (
        "Gemini CLI reads a server's `includeTools` and `excludeTools`, and `mcp.allowed` and `mcp.excluded`"
    )

    def prepare(self) -> None:
        def listed(*route: str) -> dict[str, Place]:
            return {entry.text: entry.place for entry in self.entries(self.document.at(*route)) or ()}

        own, shared = (self.workspace / name for name in (".gemini/.env", ".env"))
        self.provided |= env_file(own if own.is_file() else shared, self.setting.tree.read, self.setting.environ)
        self._allowed, self._excluded = listed("mcp", "allowed"), listed("mcp", "excluded")
        self._hidden = listed("tools", "exclude")
        self._core = None
        # A policy file can allow what `tools.core` leaves out.
        if isinstance(self.document.at("tools", "core").data, list) and not self.document.at("policyPaths").data:
            self._core = listed("tools", "core") | listed("tools", "allowed") | listed("tools", "confirmationRequired")

    def entries(self, place: Place) -> tuple[Entry, ...] | None:
        found = super().entries(place)
        if found and place.route[-1] in _WITH_ARGUMENTS and place.route != ("mcp", "allowed"):
            return tuple(
                entry._replace(text=entry.text.partition("(")[0], written=entry.written.partition("(")[0])
                for entry in found
            )
        return found

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        spec, timeout = super().spec(name, keys), keys.get("timeout")
        oauth = mapping(spec.oauth)
        sign_in = {
            "client_id": oauth.get("clientId"),
            "client_secret": oauth.get("clientSecret"),
            "redirect_uri": oauth.get("redirectUri"),
            "scope": " ".join(map(str, sequence(oauth.get("scopes")))),
        }
        return spec._replace(
            url=keys.get("httpUrl") or keys.get("url") or "",  # whatever `type` says
            transport="http-or-sse" if keys.get("httpUrl") else spec.transport,
            oauth=sign_in if oauth and oauth.get("enabled", True) else None,
            timeout=timeout / 1000 if isinstance(timeout, int | float) else spec.timeout,
        )

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        if place := self._excluded.get(name) or self._excluded.get("*"):
            return Reason("server", "it is in `mcp.excluded`", place)
        if self._allowed and name not in self._allowed:
            return Reason("server", "it is not in `mcp.allowed`", self.document.at("mcp", "allowed"))
        return None

    def registered_name(self, server: Server, tool: str) -> str:
        name = "mcp_" + _safe(f"{server.name}_{tool}").removeprefix("mcp_")
        return name if len(name) <= 63 else f"{name[:30]}...{name[-30:]}"

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        spellings = [name, "*", "mcp_*", *[f"mcp_{server.name}_*"] * name.startswith(f"mcp_{server.name}_")]
        for spelling in (*spellings, name.removeprefix(self.registered_name(server, ""))):
            if spelling in self._hidden:
                return Reason("filter", f"{code(spelling)} in `tools.exclude` hides it", self._hidden[spelling])
        in_plan_mode = mapping(tool.definition.get("annotations")).get("readOnlyHint") is True  # which skips the list
        if self._core is not None and not in_plan_mode and self._core.keys().isdisjoint(spellings):
            return Reason("filter", "it is not in `tools.core`", self.document.at("tools", "core"))
        return None

    def validate(self) -> Iterator[Finding]:
        yield from super().validate()
        top = self.document.at()
        yield from unread_keys(top.at("mcp"), ("allowed", "excluded", "serverCommand"), self.title, self.filter_advice)
        if (command := top.at("mcp", "serverCommand")).data:
            message = "`mcp.serverCommand` starts a server that the gate cannot list"
            yield Finding("unusable-input", message, "move it to `mcpServers`, as `command` and `args`", command)
        for key in sorted(
            {"includeTools", "excludeTools", "allowMCPServers", "excludeMCPServers"} & mapping(top.data).keys()
        ):
            yield Finding(
                "ignored-setting", f"Gemini CLI does not read {code(key)} here", self.filter_advice, top.at(key)
            )

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        allowed = self.document.at("mcp", "allowed")
        if allowed.data == [] and any(server.runs for server in self.servers):
            remedy = "name the servers to allow, or list them all in `mcp.excluded`"
            yield Finding("empty-include", "an empty `mcp.allowed` allows every server", remedy, allowed)
        running = {server.name.lower(): server.name for server in self.servers if server.runs}
        for name, place in self._excluded.items():
            if meant := running.get(name.strip().lower()):
                yield Finding(
                    "wrong-filter-name", f"{code(name)} is no server's exact name", f"write {code(meant)}", place, meant
                )
