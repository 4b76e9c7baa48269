"""`.gemini/settings.json`, with the agents, policy files and `.env` that go with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import mapping, sequence
from gate.hosts.gemini import environment, policy, powers, project
from gate.hosts.interface import Resolved, Setting
from gate.hosts.keys import unread_keys
from gate.hosts.naming import with_underscores
from gate.hosts.side_files import faults_of, refuse_side_file
from gate.hosts.table import COMMON_LAUNCH_KEYS, Declaration, TableConfig
from gate.launch.variables import WITH_DEFAULTS, Personal, Portable, committed_in, env_file
from gate.model.document import Document, Place
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Item
from gate.model.launch import Client, Handshake, Spec, Transport
from gate.model.server import Entry, Outcome, Power, Reason, Server, Step
from gate.system import files

_LISTS = ("mcp.allowed", "mcp.excluded", "tools.exclude", "tools.core", "tools.allowed", "tools.confirmationRequired")
_MCP_KEYS = ("allowed", "excluded", "serverCommand", "autoAllowInHeadless")
_MISPLACED_KEYS = ("allowMCPServers", "excludeMCPServers", "excludeTools", "includeTools")
_LONGEST_NAME, _KEPT_AT_EACH_END = 63, 30


def load(path: Path, text: str, setting: Setting) -> "GeminiConfig":
    if project.is_agent(path):
        refuse_side_file(path, project.config_of(path.parents[2], setting.tree))
    return GeminiConfig(project.parse(path, text), setting)


def _registered(server: str, tool: str) -> str:
    name = "mcp_" + with_underscores(r"[^A-Za-z0-9_.:-]", f"{server}_{tool}").removeprefix("mcp_")
    return name if len(name) <= _LONGEST_NAME else f"{name[:_KEPT_AT_EACH_END]}...{name[-_KEPT_AT_EACH_END:]}"


def _spellings(server: str, name: str) -> list[str]:
    """The entries of a list of tools that match this registered name."""
    own_wildcard = [f"mcp_{server}_*"] if name.startswith(f"mcp_{server}_") else []
    return [name, "*", "mcp_*", *own_wildcard]


class GeminiConfig(TableConfig):
    title = "Gemini CLI"
    schema_name = "gemini"
    syntax = WITH_DEFAULTS + r"|\$(?P<bare>[A-Za-z_]\w*)"
    client = Client("gemini-cli-mcp-client", {"roots": {"listChanged": True}}, (Handshake.INITIALIZE,), both_eras=False)
    launch_keys = (*COMMON_LAUNCH_KEYS, "httpUrl", "oauth.client*", "oauth.redirectUri", "oauth.scopes")
    url_keys = ("httpUrl", "url")
    allowlist_key = "includeTools"
    denylist_key = "excludeTools"
    scales = powers.SCALES
    filter_advice = (
        "Gemini CLI reads a server's `includeTools` and `excludeTools`, and `mcp.allowed` and `mcp.excluded`"
    )

    def prepare(self) -> None:
        path, tree = self.document.path, self.setting.tree
        self._settings = self.document
        if project.is_agent(path):
            self.workspace = path.parents[2]
            self._settings = Document(self.workspace / project.SETTINGS, "")
        self._agents = project.agents_with_servers(self.workspace, tree)
        self._declared = project.declarations(self._settings, self._agents)
        self._policy = policy.PolicyFiles(self._settings, self.workspace, tree)
        others = [document.path for document in (*self._agents, *self._policy.documents)]
        self.side_files = [other for other in others if other != path]
        self._inherited: dict[str, str] = {}
        if env_path := environment.find_env_file(self.workspace, self._settings, tree):
            self._load_env_file(env_path)
        self._lists = {name: self.entries(self._settings.at(*name.split("."))) or () for name in _LISTS}
        self._listed = {name: {entry.text: entry for entry in entries} for name, entries in self._lists.items()}

    def _load_env_file(self, path: Path) -> None:
        tree = self.setting.tree
        values, committed = env_file(path, tree.read(path) or b"", self.setting.environ), committed_in(path, tree)
        self.provided |= environment.loaded(values, path, self._settings)
        self.variables = self.variables._replace(committed=committed, from_files=values)
        reference = Portable if committed else Personal
        passed = (name for name in self.provided if environment.reaches_servers(name, self._settings))
        self._inherited = {name: reference(f"${{{name}}}") for name in passed}
        if committed:
            self.side_files = [*self.side_files, path]

    def declared(self) -> Iterable[Declaration]:
        return self._declared.values()

    def _own_name(self, name: str) -> str:
        """As Gemini CLI knows it: an agent's server may share its name with another."""
        return str(self._declared[name].layers[-1].route[-1])

    def entries(self, place: Place) -> tuple[Entry, ...] | None:
        """Where tools are allowed, one may be written as `name(arguments)`."""
        found = super().entries(place)
        if found and (place.route[-1] == "includeTools" or place.route in (("tools", "core"), ("tools", "allowed"))):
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
        spec = spec._replace(
            url=keys.get("httpUrl") or keys.get("url") or "",  # whatever `type` says
            transport=Transport.HTTP_OR_SSE if keys.get("httpUrl") else spec.transport,
            oauth=sign_in if oauth and oauth.get("enabled", True) else None,
            timeout=timeout / 1000 if isinstance(timeout, int | float) else spec.timeout,
        )
        if spec.url or not isinstance(spec.env, dict):
            return spec
        passed = {key: value for key, value in spec.env.items() if not environment.is_refused(key)}
        # What this release refuses stays a part of the launch, since another may pass it on.
        refused = {f"env.{key}": value for key, value in spec.env.items() if key not in passed}
        return spec._replace(env=self._inherited | passed, choices=refused)

    def why_off(self, name: str, spec: Spec) -> Reason | None:
        own_name, allowed = self._own_name(name), self._listed["mcp.allowed"]
        if entry := self._listed["mcp.excluded"].get(own_name):
            return Reason(Step.SERVER, "it is in `mcp.excluded`", entry.place)
        if allowed and own_name not in allowed:
            return Reason(Step.SERVER, "it is not in `mcp.allowed`", self._settings.at("mcp", "allowed"))
        return None

    def outer_powers(self, name: str) -> Iterator[Power]:
        own_name = self._own_name(name)
        prefix = _registered(own_name, "")
        yield from powers.general(self._settings)
        yield from powers.of_lists(self._lists, own_name, prefix)
        yield from powers.of_rules([rule for rule in self._policy.rules if rule.concerns(own_name, prefix)])

    def registered_name(self, server: Server, tool: str) -> str:
        return _registered(self._own_name(server.name), tool)

    def _entry_for(self, key: str, spellings: Iterable[str]) -> Entry | None:
        return next(filter(None, map(self._listed[key].get, spellings)), None)

    def why_hidden(self, server: Server, tool: Item, name: str) -> Reason | None:
        own_name = self._own_name(server.name)
        spellings = _spellings(own_name, name)
        opened = max((rule.priority for rule in self._policy.matching(own_name, [*spellings, tool.name])), default=0)
        exact = self._entry_for("tools.exclude", (name, name.removeprefix(_registered(own_name, ""))))
        by_wildcard = self._entry_for("tools.exclude", spellings) if opened < policy.EXCLUDED_TOOLS else None
        if entry := exact or by_wildcard:
            return Reason(Step.FILTER, f"{code(entry.written)} in `tools.exclude` hides it", entry.place)
        if opened < policy.EXCLUDED_SERVERS and (entry := self._entry_for("mcp.excluded", ["*"])):
            return Reason(Step.FILTER, f"{code(entry.written)} in `mcp.excluded` hides it", entry.place)
        core = self._settings.at("tools", "core")
        kept = any(self._entry_for(f"tools.{key}", spellings) for key in ("core", "allowed", "confirmationRequired"))
        in_plan_mode = mapping(tool.definition.get("annotations")).get("readOnlyHint") is True  # which skips the list
        if isinstance(core.data, list) and opened < policy.OUTSIDE_CORE and not (kept or in_plan_mode):
            return Reason(Step.FILTER, "it is not in `tools.core`", core)
        return None

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        own_name = self._own_name(server.name)
        spellings = _spellings(own_name, outcome.name)
        rules = self._policy.matching(own_name, [*spellings, outcome.original])
        by_file = [rule.priority for rule in rules if rule.decision == "allow"]
        if self._entry_for("tools.confirmationRequired", spellings):
            return any(priority >= policy.CONFIRMED_TOOLS for priority in by_file)
        return bool(
            by_file
            or self._declared[server.name].keys.get("trust")
            or self._settings.at("mcp", "autoAllowInHeadless").data
            or self._entry_for("mcp.allowed", (own_name, "*"))
            or self._entry_for("tools.allowed", spellings)
            or self._entry_for("tools.core", spellings)
        )

    def validate_document(self, document: Document) -> Iterator[Finding]:
        """The document stands for the whole project."""
        top = self._settings.at()
        yield from super().validate_document(self._settings)
        of_agents = (one for one in self._declared.values() if one.layers[-1].route[0] != self.section)
        yield from faults_of(of_agents, self.schema_name)
        yield from unread_keys(top.at("mcp"), _MCP_KEYS, self.title, self.filter_advice)
        if (command := top.at("mcp", "serverCommand")).data:
            message = "`mcp.serverCommand` starts a server that the gate cannot list"
            yield Finding("unusable-input", message, "move it to `mcpServers`, as `command` and `args`", command)
        for key in (key for key in _MISPLACED_KEYS if key in mapping(top.data)):
            message = f"Gemini CLI does not read {code(key)} here"
            yield Finding("ignored-setting", message, self.filter_advice, top.at(key))

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        allowed = self._settings.at("mcp", "allowed")
        if allowed.data == [] and any(server.runs for server in self.servers):
            remedy = "name the servers to allow, or list them all in `mcp.excluded`"
            yield Finding("empty-include", "an empty `mcp.allowed` allows every server", remedy, allowed)
        running = {server.name.lower(): server.name for server in self.servers if server.runs}
        for entry in self._lists["mcp.excluded"]:
            if meant := running.get(entry.written.strip().lower()):
                message = f"{code(entry.written)} is no server's exact name"
                yield Finding("wrong-filter-name", message, f"write {code(meant)}", entry.place, meant)

    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        if not project.is_agent(path := server.place.document.path):
            return super().allowlist(server, keep, drop)
        kept = ", ".join(code(outcome.original) for outcome in keep) or "nothing"
        return f"In {code(files.shown(path))}, set this server's `include_tools` to {kept}" if drop else ""
