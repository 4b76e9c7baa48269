"""A Hermes config behind the host interface."""

from collections.abc import Iterator, Mapping, Sequence
from glob import escape
from typing import Any

from gate.basics.patterns import is_pattern
from gate.basics.phrases import code, names
from gate.basics.values import mapping
from gate.documents.yaml_file import refuse_template
from gate.hosts.hermes import powers, registry, releases, review
from gate.hosts.hermes.closing import closing_edits
from gate.hosts.hermes.home import Home
from gate.hosts.hermes.lists import ToolsetList
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.release_dependence import release_dependent
from gate.hosts.hermes.releases import Behaviour, Release
from gate.hosts.hermes.review_lists import review_lists
from gate.hosts.hermes.toolsets import NO_MCP
from gate.hosts.hermes.validate import validate
from gate.hosts.interface import Config, Resolved, Setting
from gate.model.document import Document, Place
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Inventory, Kind
from gate.model.server import NO_TOOL, Outcome, Reason, Server, Step

_SHOWN_BY_WRAPPERS = {Kind.PROMPT: "prompts", Kind.TEMPLATE: "resources"}


class HermesConfig(Config):
    allowlist_key = "include"
    include_wins = True
    wrappers = registry.WRAPPERS
    scales = powers.SCALES

    def __init__(self, document: Document, setting: Setting) -> None:
        for route in (("mcp_servers",), ("platform_toolsets",), ("agent", "disabled_toolsets"), ("plugins", "enabled")):
            refuse_template(document.at(*route))
        self.document, self.setting = document, setting
        self.release = Release(releases.parse(setting.release) if setting.release else None)
        self.title = self.release.title
        self.reading = Reading(Home(document, setting, self.release), self.release.rules)
        self.servers = tuple(self.reading.servers.values())
        self.variables, self.platforms = self.reading.variables, self.reading.platforms.names
        self.side_files = [*self.reading.home.side_files, *self.reading.plugins.files]

    def validate(self) -> Iterator[Finding]:
        return validate(self.reading, self.release)

    def registered_name(self, server: Server, tool: str) -> str:
        return registry.registered_name(server.name, tool, self.reading.rules)

    def resolve(self, server: Server, inventory: Inventory) -> list[Outcome]:
        return registry.resolve(server, inventory, self.reading.rules)

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        visible = [one for one in resolved if not one.server.opaque]
        yield from release_dependent(self.release, self.reading, visible)
        yield from review_lists(self.reading, self.release)
        for one in visible:
            yield from review.server(self.reading, self.release, one)

    def passes_on(self, server: Server, kind: Kind) -> bool:
        return kind is Kind.TOOL or _SHOWN_BY_WRAPPERS.get(kind) in server.wrappers

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        if outcome.tool is None or self.reading.skipping_prompts or not self.reading.is_untrusted(server):
            return True
        return mapping(outcome.tool.definition.get("annotations")).get("readOnlyHint") is True

    def own_shells(self) -> Mapping[str, Place]:
        platforms = self.reading.platforms
        return {listed.platform: listed.place for listed in platforms.lists if platforms.has_shell(listed)}

    def closing_platforms(self, allowed: Mapping[str, Sequence[str]]) -> Sequence[Edit]:
        return list(closing_edits(self.reading.platforms, allowed, self.document))

    def platform_reasons(self, server: Server) -> list[Reason]:
        platforms = self.reading.platforms
        if server.name in platforms.disabled_servers:
            place = self.document.at("agent", "disabled_toolsets")
            return [Reason(Step.PLATFORMS, "on none: `disabled_toolsets` removes the server", place)]
        reasons = [self._platform_reason(server, listed) for listed in platforms.lists if listed.entries is not None]
        unlisted = [one.platform for one in platforms.lists if one.entries is None and one.platform in server.platforms]
        if unlisted:
            reasons.append(Reason(Step.PLATFORMS, f"on {names(unlisted)}: a platform with no list gets every server"))
        return reasons

    def _platform_reason(self, server: Server, listed: ToolsetList) -> Reason:
        is_on = listed.platform in server.platforms
        if not is_on:
            why = "its list has `no_mcp`" if NO_MCP in listed.names else "its list leaves the server out"
        elif server.name in listed.names:
            why = "its list names the server"
        elif self.reading.platforms.restricts(listed):
            why = "a wildcard, a bundle or `mcp-NAME` on its list adds the server"
        else:
            why = "its list names no server, so it gets all"
        return Reason(Step.PLATFORMS, f"{'on' if is_on else 'not on'} {code(listed.platform)}: {why}", listed.place)

    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        if self.reading.is_from_plugin(server):
            advice = (
                f"a plugin's server has no filter: write {code(server.name)} under `mcp_servers`, which replaces it"
            )
            return advice if drop else ""
        include = [outcome.original for outcome in keep if outcome.tool]
        if Behaviour.PATTERNS in self.reading.rules:
            include = [escape(name) if is_pattern(name) else name for name in include]
        if not include and not self.release.surely_has(Behaviour.EMPTY_INCLUDE):
            include = [NO_TOOL]
        kept = {outcome.original for outcome in keep if not outcome.tool}
        switches = {family: kept.issuperset(wrappers) for family, wrappers in registry.WRAPPERS.items()}
        keeps_events = switches.pop("events")
        values: dict[str, Any] = {"tools": {"include": include, "exclude": None, **switches}}
        if "events" in server.wrappers and not keeps_events:
            values["events"] = False
        return Edit(server.place, values)
