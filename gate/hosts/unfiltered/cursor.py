"""`.cursor/mcp.json`, and the permission files beside it."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from gate.basics.values import sequence
from gate.hosts.powers import ALLOW_LIST, DENY_LIST, power_of
from gate.hosts.unfiltered.config import UnfilteredConfig
from gate.model.document import Place
from gate.model.server import Outcome, Power, Server

_SCALES = {"mcpAllowlist": ALLOW_LIST, "permissions.allow": ALLOW_LIST, "permissions.deny": DENY_LIST}


class CursorConfig(UnfilteredConfig):
    title = "Cursor"
    scales = _SCALES

    def prepare(self) -> None:
        super().prepare()
        editor, cli, hooks = (
            self.side_json(self.workspace / ".cursor" / name) for name in ("permissions.json", "cli.json", "hooks.json")
        )
        self._lists = {
            "mcpAllowlist": editor.at("mcpAllowlist"),
            "permissions.allow": cli.at("permissions", "allow"),
            "permissions.deny": cli.at("permissions", "deny"),
        }
        # What these decide cannot be worked out, so any change to one counts.
        self._deciders = {
            "autoRun": editor.at("autoRun"),
            "hooks.beforeMCPExecution": hooks.at("hooks", "beforeMCPExecution"),
        }

    def outer_powers(self, name: str) -> Iterator[Power]:
        for key, place in self._lists.items():
            if rules := _rules_for(name, place):
                yield power_of(key, sorted(rules), place, self.scales)
        yield from (
            power_of(key, place.data, place, self.scales) for key, place in self._deciders.items() if place.data
        )

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        def covered_by(key: str) -> bool:
            patterns = _rules_for(server.name, self._lists[key]).values()
            return any(fnmatchcase(outcome.original.lower(), pattern) for pattern in patterns)

        return covered_by("mcpAllowlist") or (covered_by("permissions.allow") and not covered_by("permissions.deny"))


def _rules_for(server: str, place: Place) -> dict[str, str]:
    """Each `SERVER:TOOL` or `Mcp(SERVER:TOOL)` that may cover the server, with its pattern for tools."""
    found = {}
    for rule in filter(lambda rule: isinstance(rule, str), sequence(place.data)):
        servers, _, tools = rule.lower().strip().removeprefix("mcp(").removesuffix(")").partition(":")
        if fnmatchcase(server.lower(), servers.strip()):
            found[rule] = tools.strip() or "*"
    return found
