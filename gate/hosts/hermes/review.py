"""Least-privilege rules that only Hermes has: wrappers and platforms."""

from collections.abc import Iterator

from gate.basics.phrases import closest, code, count, names
from gate.basics.values import sequence
from gate.hosts.hermes.platforms import MESSAGING, WILDCARDS
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.registry import WRAPPERS
from gate.hosts.hermes.releases import Behaviour, Release, spell
from gate.hosts.interface import Resolved
from gate.model.document import Place
from gate.model.finding import Finding
from gate.model.item import WRAPPED

_BARE_KEYS = "list the bare keys of the servers that it should get, or `no_mcp`"


def server(reading: Reading, release: Release, resolved: Resolved) -> Iterator[Finding]:
    if resolved.server.runs:
        for finding in (*_entry(reading, release, resolved), *_wrappers(reading, resolved)):
            yield finding._replace(server=resolved.server.name)


def _entry(reading: Reading, release: Release, resolved: Resolved) -> Iterator[Finding]:
    name, place = resolved.server.name, resolved.server.place
    if place.at("tools", "include").data == [] and release.surely_lacks(Behaviour.EMPTY_INCLUDE):
        message = f"`include: []` filters nothing before Hermes {spell(Behaviour.EMPTY_INCLUDE.value.since)}"
        yield Finding("empty-include", message, Behaviour.EMPTY_INCLUDE.value.portable, place.at("tools", "include"))
    if reading.platforms.is_built_in(name):
        effect = "goes wherever that goes" if Behaviour.MERGES_BUILT_IN in reading.rules else "is hidden by it"
        message = f"{code(name)} is also a built-in toolset, and the server {effect}"
        lists = reading.platforms.lists
        closed = [
            one
            for one in resolved.server.platforms
            if "no_mcp" in lists.get(one, ()) and f"mcp-{name}" not in lists[one]
        ]
        message += f", so it reaches {names(closed)} despite `no_mcp`" * bool(closed)
        remedy = f"rename it, say to {code(name + '-server')}"
        yield Finding("built-in-name", message, remedy, place, severity="error" * bool(closed))
    if MESSAGING.issubset(resolved.server.platforms):
        message = f"{code(name)} is on every messaging platform"
        yield Finding(
            "every-platform", message, "narrow `platform_toolsets`, or state `platforms:` in the policy", place
        )


def _wrappers(reading: Reading, resolved: Resolved) -> Iterator[Finding]:
    found, inventory, _ = resolved
    tools = found.place.at("tools")
    by_default = []
    for family in WRAPPED:
        if family not in found.wrappers:
            continue
        switch = tools.at(family)
        if inventory and inventory.offers(family) and switch.data is None:
            by_default.append(family)
        elif (
            inventory and not (inventory.offers(family) or inventory.may_offer(family)) and reading.switch(switch.data)
        ):
            message = f"{code(found.name)} answered, but does not offer {family}, so those wrappers do not register"
            yield Finding("missing-capability", message, f"write `{family}: false`", switch)
    if by_default:
        message = f"{code(found.name)} exposes its {' and '.join(by_default)} by default"
        yield Finding("default-wrappers", message, f"set {names(by_default)} under `tools`", found.place)
    advertised = {tool.name for tool in inventory.tools} if inventory else set()
    for entry in (*(found.include or ()), *found.exclude):
        family = next((family for family, wrappers in WRAPPERS.items() if entry.text in wrappers), "")
        if family and entry.text not in advertised:
            stays = entry in found.exclude and family in found.wrappers and bool(inventory and inventory.offers(family))
            message = f"{code(entry.written)} is a wrapper, which filters never touch" + (
                ": it registers" if stays else ""
            )
            remedy = f"remove the entry, and set `{family}` to true or false"
            yield Finding("wrapper-in-filter", message, remedy, entry.place, severity="error" if stays else "")


def platform_lists(reading: Reading, release: Release) -> Iterator[Finding]:
    running = {name: found for name, found in reading.servers.items() if found.runs}
    for platform, listed in reading.platforms.lists.items():
        place = reading.document.at("platform_toolsets", platform)
        restricted = "no_mcp" in listed or bool(reading.platforms.named_servers(listed))
        unasked = [
            name
            for name, found in running.items()
            if platform in found.platforms and name not in listed and f"mcp-{name}" not in listed
        ]
        for index, name in enumerate(listed):
            at = place.at(index).value if sequence(place.data) else place
            from_variable = "${" in str(at.data)
            if name in WILDCARDS and running:
                message = f"{code(at.data if from_variable else name)} gives {code(platform)} every server" + (
                    ", whatever else its list says" * restricted
                )
                yield Finding(
                    "platform-wildcard", message, _BARE_KEYS, at, severity="error" if restricted and unasked else ""
                )
            elif not restricted and from_variable:
                if unasked:
                    message = f"{code(at.data)} names no server, so {code(platform)} gets every server"
                    yield Finding("ineffective-platform-list", message, _BARE_KEYS, at)
            elif not restricted:
                yield from _restricts_nothing(reading, release, platform, name, at, unasked)
        if not listed and unasked and release.surely_lacks(Behaviour.STRICT_LISTS):
            message = f"an empty list gives {code(platform)} every server"
            yield Finding("ineffective-platform-list", message, _BARE_KEYS, place, severity="error")
    disabled = reading.platforms.disabled_at
    for index, name in enumerate(map(str, sequence(disabled.data))):
        if (
            "${" not in name
            and (meant := _meant(reading, name))
            and meant not in reading.platforms.disabled
            and meant in running
        ):
            message = f"{code(name)} is no server's key, so {code(meant)} is not disabled"
            yield Finding("ignored-setting", message, f"write {code(meant)}", disabled.at(index).value, meant)


def _meant(reading: Reading, name: str) -> str | None:
    """The server that a name which Hermes does not know was probably meant for."""
    if reading.platforms.is_built_in(name) or name in reading.servers or name in WILDCARDS:
        return None
    bare = name[4:].lstrip("_") if name.startswith(("mcp-", "mcp_")) else name
    return bare if bare in reading.servers else closest(bare, reading.servers)


def _restricts_nothing(
    reading: Reading, release: Release, platform: str, name: str, place: Place, unasked: list[str]
) -> Iterator[Finding]:
    unknown = not (reading.platforms.is_built_in(name) or name in (*reading.platforms.selectable, "hermes"))
    meant = "no_mcp" if closest(name, ["no_mcp"], 0.8) else _meant(reading, name)
    if name in reading.servers and not reading.servers[name].runs:
        cause, remedy, sure = "is turned off", "add `no_mcp`", release.surely_lacks(Behaviour.STRICT_LISTS)
    elif name in reading.servers and not unknown:
        cause, remedy, sure = "is read as the built-in toolset", "rename the server", False
    elif meant:
        cause, remedy = "is not a server's bare key", f"write {code(meant)}"
        sure = name != f"mcp-{meant}" or release.surely_lacks(Behaviour.STRICT_LISTS)
    elif unknown and unasked:
        cause, remedy, sure = "is neither a server nor a built-in toolset", _BARE_KEYS, False
    else:
        return
    others = [other for other in unasked if other != meant]
    gets = f": {code(platform)} also gets {count(len(others), 'server')} ({names(others, 3)})" if others else ""
    message = f"{code(name)} {cause}, so it restricts nothing{gets}"
    yield Finding("ineffective-platform-list", message, remedy, place, severity="error" if sure and others else "")
