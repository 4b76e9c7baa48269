"""The edits that take servers off platforms, and leave each platform's built-in tools as they are."""

from collections.abc import Iterator, Mapping, Sequence

from gate.basics.values import sequence
from gate.hosts.hermes import toolsets
from gate.hosts.hermes.lists import Owner, ToolsetList
from gate.hosts.hermes.platforms import Platforms
from gate.hosts.hermes.releases import Behaviour
from gate.hosts.hermes.toolsets import NO_MCP, WILDCARDS
from gate.model.document import Document
from gate.model.edit import Edit
from gate.model.server import Entry


def closing_edits(platforms: Platforms, allowed: Mapping[str, Sequence[str]], config: Document) -> Iterator[Edit]:
    section: dict[str, Sequence[str]] = {}
    for listed in platforms.lists:
        covering = {listed.platform, listed.platform.partition(":")[0]}
        barred = {server for server, own in allowed.items() if covering.isdisjoint(own)}
        if (closed := _closed(platforms, listed, barred)) is None:
            continue
        *parent, key = listed.place.route
        value = closed if isinstance(listed.place.data, list) else tuple(closed)  # a tuple is written on one line
        if listed.owner is Owner.PLATFORM:
            section[str(key)] = value
        else:
            yield Edit(listed.place.document.at(*parent), {str(key): value})
    if section:
        yield Edit(config.at(), {"platform_toolsets": section})


def _closed(platforms: Platforms, listed: ToolsetList, barred: set[str]) -> list[str] | None:
    """The list without those servers. None if it has none of them, or if no list can do without them."""
    reached = platforms.reached_by(listed) & platforms.enabled
    if not reached & barred or _is_text_with_variables(listed):
        return None
    staying = [name for name in platforms.servers if name in reached - barred]
    entries = [*_without_servers(platforms, listed, barred), *_naming(platforms, listed, staying)]
    if not _names_a_server(platforms, listed._replace(entries=tuple(entries))):
        entries.append(Entry(NO_MCP, NO_MCP, listed.place))
    # A server that is named like a built-in toolset goes wherever that goes.
    takes_one_off = (reached & barred) - platforms.reached_by(listed._replace(entries=tuple(entries)))
    return list(dict.fromkeys(entry.written for entry in entries)) if takes_one_off else None


def _is_text_with_variables(listed: ToolsetList) -> bool:
    """Its items cannot be written down without their values."""
    return bool(listed.entries) and isinstance(listed.place.data, str) and "${" in listed.place.data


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
