"""An OpenCode project behind the host interface."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from os.path import relpath
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gate.basics.phrases import code
from gate.basics.values import map_strings, mapping, sequence
from gate.hosts.interface import Resolved, Setting
from gate.hosts.opencode import places, powers, rules, tighten
from gate.hosts.opencode.project import SECTION, Project, misplaced_variables, prefix_of, safe
from gate.hosts.powers import power_of
from gate.hosts.table import Declaration, TableConfig, merged
from gate.launch.variables import Portable
from gate.model.document import Place
from gate.model.edit import Edit
from gate.model.finding import Finding, Stop
from gate.model.item import Item
from gate.model.launch import Client, Spec
from gate.model.server import Outcome, Power, Reason, Server, Step
from gate.secrets.credentials import shown_key
from gate.system import files

_ENV = r"\{env:(?P<name>[^}]+)\}"
_REFERENCE = rf"{_ENV}|\{{file:(?P<path>(?:\{{env:[^}}]+\}}|[^}}])+)\}}"
_OAUTH = {"clientId": "client_id", "clientSecret": "client_secret", "redirectUri": "redirect_uri", "scope": "scope"}
_BUILT_IN = r"bash|edit|glob|grep|list|lsp|patch|question|read|skill|task|write|todo(?:read|write)|web(?:fetch|search)"


class OpenCodeConfig(TableConfig):
    title = "OpenCode"
    section = SECTION
    schema_name = "opencode"
    client = Client("opencode", {"roots": {}}, both_eras=False)
    launch_keys = ("type", "command", "environment", "cwd", "url", "headers", *(f"oauth.{key}" for key in _OAUTH))
    harmless_keys = ("enabled", "disabled", "timeout", "oauth.callbackPort")
    scales = powers.SCALES
    filter_advice = "OpenCode reads `enabled: false`, and rules for `SERVER_TOOL` in `permission` and `tools`"

    def __init__(self, project: Project, setting: Setting) -> None:
        self._project = project
        super().__init__(project.document, setting)
        # With no `type`, an entry only switches a server that the user's own config has.
        switches = ((name, project.entries[name]) for name in project.affected if name not in self.declarations)
        why = "it turns on a server that only the user's own config describes"
        self.servers += tuple(
            Server(name, layers[-1], Spec(), powers=(Power("enabled", True, layers[-1]),), opaque=why)
            for name, layers in switches
            if not _turning_off(layers)
        )

    def prepare(self) -> None:
        self.workspace = self._project.folder
        self.side_files = [path for path in self._project.own_paths if path != self.document.path]

    def declared(self) -> Iterable[Declaration]:
        for name in self._project.affected:
            if layers := tuple(layer for layer in self._project.entries[name] if not _only_switches(layer)):
                yield Declaration(name, layers)

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        keys = mapping(reduce(merged, map(self._portable, self.declarations[name].layers)))
        if keys.get("type") != "remote":
            command, *args = sequence(keys.get("command")) or [""]
            local = {"command": command, "args": args, "env": keys.get("environment"), "cwd": keys.get("cwd")}
            return super().spec(name, local)
        oauth = {_OAUTH[key]: value for key, value in mapping(keys.get("oauth")).items() if key in _OAUTH}
        return super().spec(name, {"url": keys.get("url"), "headers": keys.get("headers"), "oauth": oauth})

    def server(self, declaration: Declaration) -> Server:
        server = super().server(declaration)
        if declaration.keys.get("oauth") is not False:
            return server
        return server._replace(spec=server.spec._replace(client=self.client))  # it never signs in

    def _portable(self, layer: Place) -> Any:
        """An entry with its variables in the gate's own spelling. Each file that it names becomes a variable."""

        def reference(found: re.Match[str]) -> str:
            return f"${{{found['name'] or self._file_variable(found['path'], layer.document.path.parent)}}}"

        def respelt(text: str) -> str:
            return Portable(re.sub(_REFERENCE, reference, text)) if re.search(_REFERENCE, text) else text

        return map_strings(layer.data, respelt)

    def _file_variable(self, written: str, folder: Path) -> str:
        tree, environ = self.setting.tree, self.setting.environ
        is_relative = not written.startswith(("/", "~", "{"))
        variable = "file:" + quote(relpath(folder / written, self.workspace) if is_relative else written)
        expanded = re.sub(_ENV, lambda found: self.variables.value(found["name"]) or "", written)
        path = folder / re.sub(r"^~(?=/)", lambda _: environ.get("HOME", "~"), expanded)
        # Where it cannot be read the variable stays unset, and is reported as it is written.
        with suppress(Stop):
            if tree.is_file(path):
                value = files.decode(path, tree.read(path) or b"").strip()
                self.provided[variable] = self.from_files[variable] = value
                if path == folder / written and tree.is_tracked(path):
                    self.committed[variable] = value
                    self.side_files = [*self.side_files, files.absolute(path)]
        return variable

    def command_places(self, server: Server) -> list[Place]:
        words = self.declaration_of(server).at("command")
        return [words.at(index) for index in range(len(sequence(words.data)))]

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        switch = _turning_off(self._project.entries[name])
        return Reason(Step.SERVER, "it is turned off", switch) if switch else None

    def registered_name(self, server: Server, tool: str) -> str:
        return prefix_of(server.name) + safe(tool)

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        rule = rules.hiding(name, self._project.rulesets[rules.ANY_AGENT])
        if rule is None or rules.is_offered(name, self._project.rulesets):
            return None
        return Reason(Step.FILTER, f"the rule {code(shown_key(rule.tools))} denies it", rule.place)

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        return any(rules.action_on(outcome.name, own) == rules.ALLOW for own in self._project.rulesets.values())

    def outer_powers(self, name: str) -> Iterator[Power]:
        yield from powers.of_rules(prefix_of(name), self._project.rulesets)
        if plugins := self._plugins():
            yield power_of(powers.PLUGINS, sorted(plugins), plugins[max(plugins)], self.scales)

    def _plugins(self) -> dict[str, Place]:
        """Their code can add servers and answer prompts."""
        lists = [config.at("plugin") for config in self._project.configs]
        found = {str(item[0] if sequence(item) else item): place for place in lists for item in sequence(place.data)}
        for folder in self._project.folders:
            scripts = places.files_in(folder, places.PLUGINS, self.setting.tree)
            found |= {relpath(path, self.workspace): self.document.at() for path in scripts}
        return found

    def validate(self) -> Iterator[Finding]:
        for config in filter(self._project.is_own, self._project.configs):
            yield from self.validate_document(config)
            for place in misplaced_variables(config):
                message = "a variable in a key or a block comment can change the file in ways that the gate cannot tell"
                yield Finding("unusable-input", message, "write the key out, or use a `//` comment", place)
        yield from self.validate_entries()

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        for server in (one.server for one in resolved if one.server.runs and not one.server.opaque):
            if rules.is_offered(tighten.future_tool(server.name), self._project.rulesets):
                message = f"{code(server.name)} has no allowlist"
                yield Finding("no-allowlist", message, "`mcp-gate tighten` writes one", server.place, server.name)
        yield from self._misspelt_rules([(one.server.name, outcome) for one in resolved for outcome in one.outcomes])

    def _misspelt_rules(self, outcomes: Sequence[tuple[str, Outcome]]) -> Iterator[Finding]:
        meant: dict[str, tuple[str, str]] = {}
        for server, outcome in outcomes:
            if not outcome.dropped:
                meant[_folded(server)] = server, f"{prefix_of(server)}*"
                meant |= {_folded(spelling): (server, outcome.name) for spelling in (outcome.original, outcome.name)}
        for rule in self._project.rulesets[rules.ANY_AGENT]:
            restricts = rule.action != rules.ALLOW and not re.fullmatch(_BUILT_IN, rule.tools)
            found = meant.get(_folded(rule.tools)) if restricts else None
            if found and not any(rules.matches(outcome.name, rule.tools) for _, outcome in outcomes):
                message = f"{code(shown_key(rule.tools))} is no registered name, so it restricts nothing"
                yield Finding("wrong-filter-name", message, f"write {code(found[1])}", rule.place, found[0])

    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        return tighten.allowlist(self._project, server.name, [one.name for one in keep], [one.name for one in drop])


def _only_switches(layer: Place) -> bool:
    """OpenCode reads nothing else of such an entry."""
    return layer.at("type").data is None and isinstance(layer.at("enabled").data, bool)


def _turning_off(layers: Sequence[Place]) -> Place | None:
    switch = None
    for layer in layers:
        keys = mapping(layer.data)
        if "enabled" in keys:
            switch = layer.at("enabled") if keys["enabled"] is False else None
        elif len(layer.route) > 2 or keys.keys() & {"disabled", "codemode", "oauth"} or mapping(keys.get("timeout")):
            # An entry in the next format is on unless it says otherwise. One that mixes the formats may be too.
            is_sure = keys.get("disabled") is True and keys.keys().isdisjoint({"codemode", "oauth", "timeout"})
            switch = layer.at("disabled") if is_sure else None
    return switch


def _folded(name: str) -> str:
    return re.sub(r"^mcp_|_$", "", re.sub(r"[^a-z0-9]+", "_", name.lower()))
