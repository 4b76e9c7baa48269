"""`.mcp.json`, and the restrictions in the `.claude/settings.json` beside it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from gate.basics.patterns import Patterns
from gate.basics.phrases import closest, code
from gate.basics.values import canonical, digest, map_strings, mapping, sequence
from gate.documents import schema
from gate.documents.json_toml import parse_json
from gate.hosts.interface import Resolved, Setting
from gate.hosts.table import COMMON_LAUNCH_KEYS, TableConfig
from gate.launch.variables import WITH_DEFAULTS, Portable
from gate.model.document import Document
from gate.model.edit import Edit
from gate.model.finding import Finding, cannot
from gate.model.item import Item
from gate.model.launch import Spec
from gate.model.server import Outcome, Reason, Server
from gate.system import files

_RESERVED = ("workspace", "computer-use", "claude-in-chrome", "Claude Preview", "Claude Browser")
_LONGEST_NAME = 128
_PROJECT = "CLAUDE_PROJECT_DIR"


def load(path: Path, text: str, setting: Setting) -> "ClaudeCodeConfig":
    if path.parent.name == ".claude":
        raise cannot(
            f"{code(files.shown(path))} has no servers of its own", "gate `.mcp.json`: the settings are read with it"
        )
    return ClaudeCodeConfig(parse_json(path, text, comments=False), setting)


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _stars_only(rule: str) -> str:
    """As an `fnmatch` pattern in which only `*` is special."""
    return re.sub(r"[?\[]", r"[\g<0>]", rule)


class ClaudeCodeConfig(TableConfig):
    title = "Claude Code"
    schema_name = "claude-code"
    syntax = WITH_DEFAULTS
    launch_keys = (*COMMON_LAUNCH_KEYS, "oauth.clientId", "oauth.scopes", "oauth.callbackPort")
    filter_advice = "Claude Code hides tools only by `permissions.deny` in `.claude/settings.json`"

    def prepare(self) -> None:
        self.provided[_PROJECT] = str(self.workspace)
        path = self.workspace / ".claude" / "settings.json"
        content = self.setting.tree.read(path)
        self.settings = Document(path, "") if content is None else parse_json(path, files.decode(path, content), False)
        env = {key: str(value) for key, value in mapping(self.settings.at("env").data).items() if value != ""}
        self._env = env
        self._at_startup = self.variables  # the lists of servers do not see the settings' own `env`
        self.variables = self.variables._replace(environ={**self.setting.environ, **env})
        deny = self.settings.at("permissions", "deny")
        self.rules = {
            rule: deny.at(index).value for index, rule in enumerate(sequence(deny.data)) if isinstance(rule, str)
        }
        self._rule_of: dict[str, str] = {}
        for rule in self.rules:
            whole_server = re.fullmatch(r"mcp__(?:(?!__)[^*(])+", rule)
            self._rule_of[_stars_only(rule) + "__*" * bool(whole_server)] = rule
        self._denied = Patterns.of(self._rule_of)
        restrictions = [f"the deny rule {code(rule)}" for rule in self.rules if rule.startswith(("mcp", "*"))]
        for key in ("disabledMcpjsonServers", "deniedMcpServers"):
            restrictions += [
                f"an entry of {code(key)}, {_described(item)}," for item in sequence(self.settings.at(key).data)
            ]
        if self.settings.at("allowedMcpServers").data is not None:
            restrictions.append("the list `allowedMcpServers`")
        self.side_files, self.side_restrictions = [path], restrictions

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        remote = keys.get("type") not in (None, "stdio")
        spec = super().spec(
            name, {key: value for key, value in keys.items() if key != "cwd" and (remote or key != "url")}
        )
        if oauth := spec.oauth:
            port = oauth.get("callbackPort")
            redirect = port and f"http://localhost:{port}/callback"
            spec = spec._replace(
                oauth={"client_id": oauth.get("clientId"), "scope": oauth.get("scopes"), "redirect_uri": redirect}
            )
        # Only for an entry that names it: any other can then share one start with the other hosts' entries.
        entry = canonical(keys)
        project = {_PROJECT: Portable(f"${{{_PROJECT}}}")} if _PROJECT in entry else {}
        inherited = {key: value for key, value in self._env.items() if not spec.url or key in entry}
        return spec._replace(env=project | spec.env, inherited=inherited) if isinstance(spec.env, dict) else spec

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        place = self.document.at(self.section, name)
        if name in _RESERVED:
            return Reason("server", "its name is reserved", place)
        if place.at("url").data == "" and place.at("type").data not in (None, "stdio"):
            return Reason("server", "its `url` is empty", place.at("url"))
        disabled, denied, allowed = map(
            self.settings.at, ("disabledMcpjsonServers", "deniedMcpServers", "allowedMcpServers")
        )
        if name in sequence(disabled.data):
            return Reason("server", "it is in `disabledMcpjsonServers`", disabled)
        if any(self._names(entry, name, spec) for entry in sequence(denied.data)):
            return Reason("server", "it is in `deniedMcpServers`", denied)
        if isinstance(allowed.data, list):
            # A name is not enough once the list says which commands, or which URLs, are allowed.
            stricter = [
                entry for entry in allowed.data if ("serverUrl" if spec.url else "serverCommand") in mapping(entry)
            ]
            if stricter and "${" in canonical([spec.url, spec.command, spec.args, stricter]):
                return None  # where the agent runs, the variable may have a value that is allowed
            if not any(self._names(entry, name, spec) for entry in stricter or allowed.data):
                return Reason("server", "it is not in `allowedMcpServers`", allowed)
        return None

    def _names(self, entry: Any, name: str, spec: Spec) -> bool:
        keys = map_strings(mapping(entry), self._at_startup.expand)
        if spec.url and isinstance(pattern := keys.get("serverUrl"), str):
            (origin, path), (wanted_origin, wanted_path) = map(
                _split_url, (self.variables.expand(spec.url), _stars_only(pattern))
            )
            return fnmatchcase(origin, wanted_origin) and fnmatchcase(path or "/", wanted_path or "*")
        command = [self.variables.expand(word) for word in (spec.command, *spec.args)]
        return bool(keys.get("serverName") == name or keys.get("serverCommand") == command)

    def registered_name(self, server: Server, tool: str) -> str:
        return f"mcp__{_safe(server.name)}__{_safe(tool)}"

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        if matches := self._denied.matching(name):
            rule = self._rule_of[matches[0]]
            return Reason("filter", f"the deny rule {code(rule)} hides it", self.rules[rule])
        return Reason("naming", f"its name is over {_LONGEST_NAME} characters") if len(name) > _LONGEST_NAME else None

    def validate(self) -> Iterator[Finding]:
        yield from super().validate()
        yield from (schema.repeated(*found) for found in self.settings.repeated_keys())
        yield from schema.violations("claude-code-settings", self.settings)
        for server in self.servers:
            if server.broken and server.place.at("url").data and server.place.at("type").data is None:
                yield Finding("schema", "Claude Code skips a `url` with no `type`", 'add "type": "http"', server.place)
        known = schema.load("claude-code-settings")["properties"]
        misplaced = [self.document.at(key) for key in known]
        misplaced += [
            self.settings.at(*route)
            for route in (["deny"], ["mcpServers"], ["permissions", "denied"], ["disallowedTools"])
        ]
        misplaced += [
            self.settings.at(key)
            for key in mapping(self.settings.data)
            if key not in known and closest(key, known, 0.9)
        ]
        for place in misplaced:
            if place.data:
                yield Finding(
                    "ignored-setting",
                    f"Claude Code does not read {code(place.route[-1])} here",
                    self.filter_advice,
                    place,
                )
        for rule, place in self.rules.items():
            if rule.startswith("mcp__") and "(" in rule:
                message = f"the rule {code(rule)} has parentheses, and does not hide the tool"
                yield Finding("ignored-setting", message, f"write {code(rule.partition('(')[0])}", place)

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        outcomes = [(one.server.name, outcome) for one in resolved for outcome in one.outcomes]
        used = {self._rule_of[match] for _, outcome in outcomes for match in self._denied.matching(outcome.name)}
        unused = {rule: place for rule, place in self.rules.items() if rule not in used and "(" not in rule}
        exposed = (
            {_folded(one.name): (server, one.name) for server, one in outcomes if not one.dropped} if unused else {}
        )
        exposed |= {_folded(f"mcp__{server}"): (server, f"mcp__{_safe(server)}") for server, _ in exposed.values()}
        listed = {f"mcp__{_safe(one.server.name)}__": one.server.name for one in resolved if one.inventory}
        for rule, place in unused.items():
            if meant := exposed.get(_folded(rule)):
                message = f"{code(rule)} is no registered name, so it hides nothing"
                yield Finding("wrong-filter-name", message, f"write {code(meant[1])}", place, meant[0])
            elif server := next((name for prefix, name in listed.items() if rule.startswith(prefix)), None):
                yield Finding(
                    "unmatched-filter",
                    f"{code(rule)} matches no tool of {code(server)}",
                    "correct or remove it",
                    place,
                    server,
                )

    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        lines = ",\n".join(f"  {json.dumps(outcome.name)}" for outcome in drop)
        return (
            f"Claude Code has no allowlist. Add to `permissions.deny` in `.claude/settings.json`:\n{lines}"
            if drop
            else ""
        )


def _folded(rule: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", rule.lower()).strip("_")


def _split_url(url: str) -> tuple[str, str]:
    scheme, mark, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return (scheme + mark + host).lower().rstrip("."), slash + path


def _described(entry: Any) -> str:
    """A command or a URL may hold a credential, so it is told by its digest."""
    name = entry if isinstance(entry, str) else mapping(entry).get("serverName")
    return code(name or digest(canonical(entry))[:15])
