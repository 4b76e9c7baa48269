"""A Hermes config behind the host interface."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from gate.basics.patterns import is_pattern
from gate.basics.phrases import code, names
from gate.documents.yaml_file import refuse_template
from gate.hosts.hermes import registry, releases
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.releases import Behaviour, Behaviours, Release
from gate.hosts.interface import Config, Resolved, Setting
from gate.launch.variables import env_file
from gate.model.document import Document
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Inventory
from gate.model.server import NO_TOOL, Outcome, Reason, Server


class HermesConfig(Config):
    allowlist_key = "include"
    include_wins = True
    wrappers = registry.WRAPPERS

    def __init__(self, document: Document, setting: Setting) -> None:
        for route in (("mcp_servers",), ("platform_toolsets",), ("agent", "disabled_toolsets")):
            refuse_template(document.at(*route))
        self.document = document
        self.release = Release(releases.parse(setting.release) if setting.release else None)
        self.title = f"Hermes {releases.spell(self.release.stated)}" if self.release.stated else "Hermes"
        dotenv = env_file(document.path.with_name(".env"), setting.tree.read, setting.environ)
        self.setting = setting._replace(environ={**setting.environ, **dotenv})
        self.reading = self.read_as(self.release.rules)
        self.servers = tuple(self.reading.servers.values())
        self.variables, self.platforms = self.reading.variables, self.reading.platforms.names

    @cached_property
    def _repeats_keys(self) -> bool:
        return any(self.document.repeated_keys())

    def read_as(self, rules: Behaviours) -> Reading:
        return Reading(
            self.document, self.setting, rules, Behaviour.REJECTS_REPEATED_KEYS in rules and self._repeats_keys
        )

    def validate(self) -> Iterator[Finding]:
        from gate.hosts.hermes.validate import validate

        return validate(self.reading, self.release)

    def registered_name(self, server: Server, tool: str) -> str:
        return registry.registered_name(server.name, tool, self.reading.rules)

    def resolve(self, server: Server, inventory: Inventory) -> list[Outcome]:
        return registry.resolve(server, inventory, self.reading.rules)

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        from gate.hosts.hermes import release_dependence, review

        yield from release_dependence.release_dependent(self.release, self.reading, self.read_as, resolved)
        yield from review.platform_lists(self.reading, self.release)
        for one in resolved:
            yield from review.server(self.reading, self.release, one)

    def platform_reasons(self, server: Server) -> list[Reason]:
        platforms = self.reading.platforms
        if server.name in platforms.disabled:
            return [Reason("platforms", "on none: `disabled_toolsets` removes the server", platforms.disabled_at)]
        reasons = []
        for platform, listed in platforms.lists.items():
            why = (
                "its list names no server, so it gets all" if server.name not in listed else "its list names the server"
            )
            if platform not in server.platforms:
                why = "its list has `no_mcp`" if "no_mcp" in listed else "its list leaves the server out"
            elif server.name not in listed and (platforms.named_servers(listed) or "no_mcp" in listed):
                why = "a wildcard, a bundle or `mcp-NAME` on its list adds the server"
            verdict = "on" if platform in server.platforms else "not on"
            place = self.document.at("platform_toolsets", platform)
            reasons.append(Reason("platforms", f"{verdict} {code(platform)}: {why}", place))
        if unlisted := [platform for platform in server.platforms if platform not in platforms.lists]:
            reasons.append(Reason("platforms", f"on {names(unlisted)}: a platform with no list gets every server"))
        return reasons

    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        from glob import escape

        include = [outcome.original for outcome in keep if outcome.tool]
        if Behaviour.PATTERNS in self.reading.rules:
            include = [escape(name) if is_pattern(name) else name for name in include]
        if not include and not self.release.surely_has(Behaviour.EMPTY_INCLUDE):
            include = [NO_TOOL]
        kept = {outcome.original for outcome in keep if not outcome.tool}
        switches = {family: kept.issuperset(wrappers) for family, wrappers in registry.WRAPPERS.items()}
        events = switches.pop("events")
        values: dict[str, Any] = {"tools": {"include": include, "exclude": None, **switches}}
        return Edit(server.place, values | ({"events": False} if "events" in server.wrappers and not events else {}))
