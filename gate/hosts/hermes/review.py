"""Least-privilege rules that only Hermes has, for one server."""

from collections.abc import Iterator

from gate.basics.phrases import code, names
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.registry import WRAPPERS
from gate.hosts.hermes.releases import Behaviour, Release, spell
from gate.hosts.hermes.toolsets import MESSAGING, NO_MCP
from gate.hosts.interface import Resolved
from gate.model.finding import Finding, error_if
from gate.model.item import WRAPPED, Inventory
from gate.model.server import Server


def server(reading: Reading, release: Release, resolved: Resolved) -> Iterator[Finding]:
    found, inventory, _ = resolved
    if not found.runs:
        return
    findings = [*_empty_include(release, found), *_platforms(reading, found), *_wrappers_in_filters(found, inventory)]
    if inventory and not reading.is_from_plugin(found):  # a plugin has no switches
        findings += _switches(reading, found, inventory)
    yield from (finding._replace(server=found.name) for finding in findings)


def _empty_include(release: Release, server: Server) -> Iterator[Finding]:
    include, row = server.place.at("tools", "include"), Behaviour.EMPTY_INCLUDE.value
    if include.data == [] and release.surely_lacks(Behaviour.EMPTY_INCLUDE):
        message = f"`include: []` filters nothing before Hermes {spell(row.since)}"
        yield Finding("empty-include", message, row.portable, include)


def _platforms(reading: Reading, server: Server) -> Iterator[Finding]:
    name = server.name
    if reading.platforms.is_built_in(name):
        effect = "goes wherever that goes" if Behaviour.MERGES_BUILT_IN in reading.rules else "is hidden by it"
        message = f"{code(name)} is also a built-in toolset, and the server {effect}"
        closed = [one for one in reading.platforms.lists if NO_MCP in one.names and f"mcp-{name}" not in one.names]
        if reached := [one.platform for one in closed if one.platform in server.platforms]:
            message += f", so it reaches {names(reached)} despite `no_mcp`"
        remedy = f"rename it, say to {code(name + '-server')}"
        yield Finding("built-in-name", message, remedy, server.place, severity=error_if(reached))
    if MESSAGING.issubset(server.platforms):
        remedy = "state its `platforms:` in the policy, and `mcp-gate tighten` closes the others"
        yield Finding("every-platform", f"{code(name)} is on every messaging platform", remedy, server.place)


def _switches(reading: Reading, server: Server, inventory: Inventory) -> Iterator[Finding]:
    switches = {family: server.place.at("tools", family) for family in WRAPPED if family in server.wrappers}
    for family, switch in switches.items():
        if reading.switch(switch.data) and not (inventory.offers(family) or inventory.may_offer(family)):
            message = f"{code(server.name)} answered, but does not offer {family}, so those wrappers do not register"
            yield Finding("missing-capability", message, f"write `{family}: false`", switch)
    if by_default := [
        family for family, switch in switches.items() if switch.data is None and inventory.offers(family)
    ]:
        message = f"{code(server.name)} exposes its {' and '.join(by_default)} by default"
        yield Finding("default-wrappers", message, f"set {names(by_default)} under `tools`", server.place)


def _wrappers_in_filters(server: Server, inventory: Inventory | None) -> Iterator[Finding]:
    advertised = {tool.name for tool in inventory.tools} if inventory else set()
    for entry in (*(server.include or ()), *server.exclude):
        family = next((family for family, wrappers in WRAPPERS.items() if entry.text in wrappers), None)
        if family and entry.text not in advertised:
            stays = entry in server.exclude and family in server.wrappers and inventory and inventory.offers(family)
            message = f"{code(entry.written)} is a wrapper, which filters never touch"
            if stays:
                message += ": it registers"
            remedy = f"remove the entry, and set `{family}` to true or false"
            yield Finding("wrapper-in-filter", message, remedy, entry.place, severity=error_if(stays))
