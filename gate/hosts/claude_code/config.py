"""A Claude Code project as one config: `.mcp.json`, agents and plugins, under the committed settings."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import canonical, map_strings, mapping, sequence
from gate.documents import schema
from gate.hosts.claude_code import layout, powers, review
from gate.hosts.claude_code.discovery import config_of
from gate.hosts.claude_code.plugins import Plugin, Unseen
from gate.hosts.claude_code.project import Project, Source
from gate.hosts.claude_code.rules import Rules, prefix_of, safe
from gate.hosts.claude_code.settings import texts
from gate.hosts.interface import Resolved, Setting
from gate.hosts.side_files import faults_of, refuse_side_file
from gate.hosts.table import COMMON_LAUNCH_KEYS, Declaration, TableConfig
from gate.launch.variables import WITH_DEFAULTS, Portable
from gate.model.document import Document, Syntax
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Item
from gate.model.launch import Client, Handshake, Spec
from gate.model.server import Outcome, Power, Reason, Server, Step
from gate.secrets.credentials import credentials_in
from gate.secrets.shapes import looks_generated
from gate.system import files

_RESERVED = ("workspace", "computer-use", "claude-in-chrome", "Claude Preview", "Claude Browser")
_LONGEST_NAME = 128
_PROJECT, _PLUGIN = "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT"
_FROM_SETTINGS = "settings.env."  # before a name, for the settings' own value of it, which only plugins can refer to


def load(path: Path, text: str, setting: Setting) -> "ClaudeCodeConfig":
    if folder := layout.owning_project(path):
        refuse_side_file(path, config_of(folder, setting.tree))
    return ClaudeCodeConfig(layout.parse(path, text), setting)


def _is_secret(name: str, value: str) -> bool:
    """Rather than a plain setting, such as a time-out that a tool's description may happen to mention."""
    return any(credentials_in(value, name)) or looks_generated(value)


class ClaudeCodeConfig(TableConfig):
    title = "Claude Code"
    schema_name = "claude-code"
    syntax = WITH_DEFAULTS
    client = Client(
        name="claude-code",
        capabilities={"roots": {"listChanged": True}, "elicitation": {"form": {}, "url": {}}},
        handshakes=(Handshake.DISCOVER, Handshake.INITIALIZE),
    )
    launch_keys = (*COMMON_LAUNCH_KEYS, "oauth.clientId", "oauth.scopes", "oauth.callbackPort")
    harmless_keys = ("timeout", "request_timeout_ms", "alwaysLoad", "displayName")
    filter_advice = review.ADVICE

    def __init__(self, document: Document, setting: Setting) -> None:
        super().__init__(document, setting)
        self.servers += tuple(map(self._unseen_server, self._project.plugins.unseen))
        granting = (power.place.document.path for server in self.servers for power in server.powers)
        paths = dict.fromkeys((self._settings.main.path, *self._project.paths, *granting))
        self.side_files = [path for path in paths if path != document.path]

    def prepare(self) -> None:
        path = self.document.path
        self.workspace = layout.owning_project(path) or (path.parent if path.name == layout.SERVERS else self.workspace)
        self._project = project = Project(self.workspace, self.document, self.setting.tree)
        self._settings = settings = project.settings
        self._powers = powers.Powers(project)
        self.scales = self._powers.scales
        self._prefixes = {key: prefix_of(declared.name) for key, declared in project.servers.items()}
        self._deny_rules = texts(settings.loaded, "permissions", "deny")
        self._denied = Rules(self._deny_rules)

        own_values = {_FROM_SETTINGS + name: value for name, value in settings.env.items()}
        self.provided |= own_values
        if self.setting.tree.is_file(self.workspace / layout.MANIFEST):
            self.provided[_PLUGIN] = str(self.workspace)
        environ = {**self.setting.environ, _PROJECT: str(self.workspace)}  # a session that runs the gate sets its own
        secrets = {name: value for name, value in settings.env.items() if _is_secret(name, value)}
        self.variables = self.variables._replace(environ=environ, committed=own_values, from_files=secrets)
        self.side_restrictions = list(settings.restrictions())

    def declared(self) -> Iterable[Declaration]:
        return [Declaration(key, (declared.place,)) for key, declared in self._project.servers.items()]

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        declared = self._project.servers[name]
        if declared.plugin:
            keys = self._with_plugin_values(keys, declared.plugin)
        unread = ("cwd", "url") if keys.get("type") in (None, "stdio") else ("cwd",)
        spec = super().spec(name, {key: value for key, value in keys.items() if key not in unread})
        if oauth := spec.oauth:
            redirect = oauth.get("callbackPort") and f"http://localhost:{oauth['callbackPort']}/callback"
            sign_in = {"client_id": oauth.get("clientId"), "scope": oauth.get("scopes"), "redirect_uri": redirect}
            spec = spec._replace(oauth=sign_in)
        if not isinstance(spec.env, dict):
            return spec
        entry = canonical(keys)
        env = {_PROJECT: Portable(f"${{{_PROJECT}}}")} if _PROJECT in entry else {}
        inherited = {key: value for key, value in self._settings.env.items() if not spec.url or key in entry}
        return spec._replace(env=env | spec.env, inherited=inherited, folder=declared.folder)

    def _with_plugin_values(self, keys: Mapping[str, Any], plugin: Plugin) -> dict[str, Any]:
        """What only this plugin's entries can refer to, in terms of what the whole config can."""
        root = f"${{{_PROJECT}}}/{self._project.shown(plugin.folder)}"
        known = {name: f"${{{_FROM_SETTINGS}{name}}}" for name in self._settings.env} | {_PLUGIN: root}
        for manifest in plugin.manifests:
            for name, option in mapping(manifest.at("userConfig").data).items():
                if isinstance(default := mapping(option).get("default"), str | int | float):
                    known[f"user_config.{name}"] = default if isinstance(default, str) else canonical(default)

        def rewritten(text: str) -> str:
            return re.sub(WITH_DEFAULTS, lambda reference: known.get(reference["name"], reference[0]), text)

        entry: dict[str, Any] = map_strings(dict(keys), rewritten)
        return entry | {"env": {_PLUGIN: root} | mapping(entry.get("env"))}

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        declared = self._project.servers[name]
        url = declared.place.at("url")
        if declared.plugin and declared.plugin.off:
            return declared.plugin.off
        if declared.name in _RESERVED:
            return Reason(Step.SERVER, "its name is reserved", declared.place)
        if url.data == "" and declared.place.at("type").data not in (None, "stdio"):
            return Reason(Step.SERVER, "its `url` is empty", url)
        disabled = None if declared.source is Source.AGENT else self._settings.why_disabled(declared.name)
        return disabled or self._settings.why_not_allowed(declared.name, spec)

    def outer_powers(self, name: str) -> Iterator[Power]:
        yield from self._powers.of(self._prefixes[name])
        if self._project.servers[name].source is Source.PROJECT:
            yield from self._powers.to_start(name)

    def _unseen_server(self, plugin: Unseen) -> Server:
        prefix = f"mcp__plugin_{safe(plugin.id.partition('@')[0])}_"
        granted = (*powers.of_unseen(plugin), *self._powers.of(prefix))
        return Server(plugin.server_name, plugin.place, Spec(), powers=granted, opaque=plugin.why)

    def registered_name(self, server: Server, tool: str) -> str:
        return self._prefixes[server.name] + safe(tool)

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        if rules := self._denied.matching(name, self._prefixes[server.name]):
            return Reason(Step.FILTER, f"the deny rule {code(rules[0])} hides it", self._deny_rules[rules[0]])
        if len(name) > _LONGEST_NAME:
            return Reason(Step.NAMING, f"its name is over {_LONGEST_NAME} characters")
        return None

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        return self._powers.skips_prompt(outcome.name, self._prefixes[server.name])

    def validate_document(self, document: Document) -> Iterator[Finding]:
        """The document stands for the whole project."""
        project = self._project
        yield from super().validate_document(project.server_files[0])
        for other in (one for one in project.documents if one is not project.server_files[0]):
            yield from (schema.repeated(*found) for found in other.repeated_keys())
        elsewhere = (one for one in self.declarations.values() if one.at().document is not project.server_files[0])
        yield from faults_of(elsewhere, self.schema_name)
        yield from review.project_faults(project)
        for server in self.servers:
            if server.broken and server.place.at("url").data and server.place.at("type").data is None:
                yield Finding("schema", "Claude Code skips a `url` with no `type`", 'add "type": "http"', server.place)

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        return review.unused_rules(self._deny_rules, resolved, self._prefixes)

    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        """Claude Code has no list of the tools to keep, so the others are denied."""
        main, prefix = self._settings.main, self._prefixes[server.name]
        added = dict.fromkeys(outcome.name for outcome in drop if not self._denied.matching(outcome.name, prefix))
        if not added:
            return ""
        if self._settings.faults[main]:
            return f"Correct {code(files.shown(main.path))} first: Claude Code ignores it, and would ignore new rules"
        present = sequence(main.at("permissions", "deny").data)
        return Edit(main.at(), {"permissions": {"deny": [*present, *added]}}, Syntax.JSON)
