"""Lists of toolsets that restrict less than their writer meant."""

from collections.abc import Iterator
from typing import NamedTuple

from gate.basics.phrases import closest, code, count, names
from gate.hosts.hermes.lists import Owner, ToolsetList
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.releases import Behaviour, Release
from gate.hosts.hermes.toolsets import NO_MCP, WILDCARDS
from gate.model.finding import Finding, error_if
from gate.model.server import Entry
from gate.secrets.credentials import shown_key

_BARE_KEYS = "list the bare keys of the servers that it should get, or `no_mcp`"


class _Mistake(NamedTuple):
    cause: str
    remedy: str
    is_sure: bool  # that a restriction was meant, and is not made
    meant: str | None = None


def review_lists(reading: Reading, release: Release) -> Iterator[Finding]:
    running = [server for server in reading.servers.values() if server.runs and not server.opaque]
    for listed in reading.platforms.lists:
        if listed.entries is not None and running:
            named = set(map(reading.platforms.server_named, listed.names))
            unasked = [one.name for one in running if listed.platform in one.platforms and one.name not in named]
            yield from _review(reading, release, listed, unasked)
    for entry in reading.platforms.disabled:
        meant = None if _has_variable(entry) else _meant(reading, entry.text)
        if meant and meant not in reading.platforms.disabled_servers and reading.servers[meant].runs:
            message = f"{_shown(entry)} is no server's key, so {code(meant)} is not disabled"
            yield Finding("ignored-setting", message, f"write {code(meant)}", entry.place, meant)


def _review(reading: Reading, release: Release, listed: ToolsetList, unasked: list[str]) -> Iterator[Finding]:
    """`unasked` are the servers that the platform gets, and that its list does not name."""
    platform, restricts = code(listed.platform), reading.platforms.restricts(listed)
    is_loose = listed.owner is Owner.JOB or release.surely_lacks(Behaviour.STRICT_LISTS)
    for entry in listed.entries or ():
        if entry.text in WILDCARDS:
            message = f"{_shown(entry)} gives {platform} every server"
            if restricts:
                message += ", whatever else its list says"
            severity = error_if(restricts and unasked)
            yield Finding("platform-wildcard", message, _BARE_KEYS, entry.place, severity=severity)
        elif not restricts and (mistake := _mistake(reading, entry, is_loose, bool(unasked))):
            message = f"{_shown(entry)} {mistake.cause}, so it restricts nothing"
            if others := [name for name in unasked if name != mistake.meant]:
                message += f": {platform} also gets {count(len(others), 'server')} ({names(others, 3)})"
            severity = error_if(mistake.is_sure and others)
            yield Finding("ineffective-platform-list", message, mistake.remedy, entry.place, severity=severity)
    if listed.owner is Owner.PLATFORM and not listed.entries and unasked and is_loose:
        message = f"an empty list gives {platform} every server"
        yield Finding("ineffective-platform-list", message, _BARE_KEYS, listed.place, severity=error_if(unasked))


def _mistake(reading: Reading, entry: Entry, is_loose: bool, gets_unasked: bool) -> _Mistake | None:
    name, platforms = entry.text, reading.platforms
    is_hermes_own = platforms.is_built_in(name) or name in (*platforms.selectable, "hermes")
    if name in reading.servers and not reading.servers[name].runs:
        return _Mistake("is turned off", "add `no_mcp`", is_loose)
    if name in reading.servers and is_hermes_own:
        return _Mistake("is read as the built-in toolset", "rename the server", is_sure=False)
    if not _has_variable(entry) and (meant := NO_MCP if closest(name, [NO_MCP], 0.8) else _meant(reading, name)):
        return _Mistake("is not a server's bare key", f"write {code(meant)}", is_loose or name != f"mcp-{meant}", meant)
    if gets_unasked and not is_hermes_own:
        return _Mistake("is neither a server nor a built-in toolset", _BARE_KEYS, is_sure=False)
    return None


def _meant(reading: Reading, name: str) -> str | None:
    """The server that a name which Hermes does not know was probably meant for."""
    servers = reading.platforms.servers
    if reading.platforms.is_built_in(name) or name in servers or name in WILDCARDS:
        return None
    bare = name[4:].lstrip("_") if name.startswith(("mcp-", "mcp_")) else name
    return bare if bare in servers else closest(bare, servers)


def _has_variable(entry: Entry) -> bool:
    """Then nothing is guessed from its value: a pull request could offer guesses until one is close to a secret."""
    return "${" in entry.written


def _shown(entry: Entry) -> str:
    return code(entry.written if _has_variable(entry) or entry.text in WILDCARDS else shown_key(entry.written))
