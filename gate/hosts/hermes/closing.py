"""The edits that take servers off platforms, and leave each platform's built-in tools as they are."""

from collections.abc import Iterator, Mapping, Sequence

from gate.basics.phrases import code
from gate.basics.values import sequence
from gate.hosts.hermes import toolsets
from gate.hosts.hermes.lists import Owner, ToolsetList
from gate.hosts.hermes.platforms import Platforms
from gate.hosts.hermes.releases import Behaviour
from gate.hosts.hermes.toolsets import NO_MCP, WILDCARDS
from gate.model.document import Document
from gate.model.edit import Edit
from gate.model.finding import cannot
from gate.model.server import Entry


def closing_edits(platforms: Platforms, allowed: Mapping[str, Sequence[str]], config: Document) -> Iterator[Edit]:
    """Raises `Stop` where no list can do it."""
    section: dict[str, Sequence[str]] = {}
    for listed in platforms.lists:
        covering = {listed.platform, listed.platform.partition(":")[0]}
        barred = {server for server, own in allowed.items() if covering.isdisjoint(own)}
        if not barred & platforms.reached_by(listed) & platforms.enabled:
            continue
        closed = _closed(platforms, listed, barred)
        if stuck := min(barred & platforms.reached_by(closed), default=None):
            message = f"{code(stuck)} cannot be taken off {code(listed.platform)}: it goes with Hermes's own toolset"
            raise cannot(message, f"rename it, say to {code(stuck + '-server')}", config.at("mcp_servers", stuck))
        *parent, key = listed.place.route
        if listed.owner is Owner.PLATFORM:
            section[str(key)] = _written(closed)
        else:
            yield Edit(listed.place.document.at(*parent), {str(key): _written(closed)})
    if section:
        yield Edit(config.at(), {"platform_toolsets": section})


def _closed(platforms: Platforms, listed: ToolsetList, barred: set[str]) -> ToolsetList:
    kept = (platforms.reached_by(listed) & platforms.enabled) - barred
    staying = [name for name in platforms.servers if name in kept]
    entries = (*_without_servers(platforms, listed, barred), *_naming(platforms, listed, staying))
    closed = listed._replace(entries=entries)
    return (
        closed if _names_a_server(platforms, closed) else listed._replace(entries=(*entries, *_plain(listed, [NO_MCP])))
    )


def _written(listed: ToolsetList) -> Sequence[str]:
    """A list that is there keeps its layout. A new one is a tuple, which is written on one line."""
    before = listed.place.data
    if isinstance(before, str) and "${" in before:
        message = f"the list of {code(listed.platform)} is text with a variable in it, so it cannot be edited"
        raise cannot(message, "write it as a YAML list", listed.place)
    items = dict.fromkeys(entry.written for entry in listed.entries or ())
    return list(items) if isinstance(before, list) else tuple(items)


def _without_servers(platforms: Platforms, listed: ToolsetList, barred: set[str]) -> Iterator[Entry]:
    """What gives the platform its built-in tools, and the names of servers that are only turned off for now."""
    if listed.entries is None:
        yield from _plain(listed, _defaults(platforms, listed))
    for entry in listed.entries or ():
        server = None if platforms.is_built_in(entry.text) else platforms.server_named(entry.text)
        if entry.text in WILDCARDS:
            yield from _plain(listed, toolsets.EVERY_BUILT_IN)
        elif entry.text != NO_MCP and server not in platforms.enabled | barred:
            yield entry


def _defaults(platforms: Platforms, listed: ToolsetList) -> list[str]:
    bundle = toolsets.default_bundle(str(listed.place.route[-1]))
    # The top-level `toolsets` adds this one to each platform that has no list.
    has_kanban = "kanban" in sequence(listed.place.document.at("toolsets").data)
    return [bundle, "kanban"] if has_kanban and Behaviour.MORE_TOOLSETS in platforms.rules else [bundle]


def _naming(platforms: Platforms, listed: ToolsetList, servers: Sequence[str]) -> list[Entry]:
    """A bare key that is a built-in toolset's name would switch that toolset on."""
    taken = {name for name in servers if platforms.is_built_in(name) or not platforms.makes_allowlist(name)}
    return _plain(listed, [f"mcp-{name}" if name in taken else name for name in servers])


def _names_a_server(platforms: Platforms, listed: ToolsetList) -> bool:
    """Otherwise it needs `no_mcp`, which the newest releases let override `mcp-NAME` on a platform's list."""
    if listed.owner is Owner.JOB:
        return not platforms.enabled.isdisjoint(listed.names)
    by_toolset = any(name.startswith("mcp-") and name[4:] in platforms.enabled for name in listed.names)
    return any(map(platforms.makes_allowlist, listed.names)) or (
        by_toolset and Behaviour.STRICT_LISTS in platforms.rules
    )


def _plain(listed: ToolsetList, names: Sequence[str]) -> list[Entry]:
    return [Entry(name, name, listed.place) for name in names]
