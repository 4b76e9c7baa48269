"""What is wrong with a Hermes config as written: its schema, and restrictions that Hermes would pass over."""

from collections.abc import Iterator

from gate.basics.phrases import closest, code, names
from gate.basics.values import mapping
from gate.documents import schema
from gate.hosts.hermes import lists, toolsets
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.releases import NEWEST, Behaviour, Release, spell
from gate.hosts.hermes.validate_server import FILTER_HOME, ignored, unread_by_release, validate_server
from gate.model.document import Place
from gate.model.finding import Finding, Severity
from gate.secrets.credentials import shown_key
from gate.system import files

_TOP_LEVEL = ("mcp_servers", "platform_toolsets")
_HOMES = {
    "mcp_servers": "Hermes reads servers from a top-level `mcp_servers` only",
    "platform_toolsets": "Hermes reads platforms' lists from a top-level `platform_toolsets` only",
    "disabled_toolsets": "write it as `disabled_toolsets` under `agent`",
}
_A_LIST = "write a YAML list: `[name]`"


def validate(reading: Reading, release: Release) -> Iterator[Finding]:
    document = reading.document
    if release.stated and release.stated > NEWEST:
        message = f"{release.title} is newer than the gate knows, so the rules of {spell(NEWEST)} are used"
        yield Finding("unknown-release", message, "upgrade mcp-gate, or run `mcp-gate verify`", document.at())
    for place, first_line in document.repeated_keys():
        if not release.surely_lacks(Behaviour.REJECTS_REPEATED_KEYS) or place.route[0] in (*_HOMES, "agent"):
            yield schema.repeated(place, first_line)
    yield from schema.violations("hermes", document)
    yield from _misplaced_sections(document.at())
    yield from _misplaced_filters(document.at())
    yield from _platform_lists(reading, release)
    yield from _task_lists(reading)
    yield from _unread_routes(reading, release)
    yield from reading.plugins.problems
    if reading.home.hides_first_variable(reading.rules):
        message = f"{release.title} loses the first line of {code(files.shown(reading.home.env_path))} behind its BOM"
        remedy = Behaviour.ENV_BOM.value.portable
        yield Finding("ignored-setting", message, remedy, document.at("mcp_servers"), severity=Severity.WARNING)
    for name in reading.written:
        yield from validate_server(reading, release, name)


def _misplaced_sections(top: Place) -> Iterator[Finding]:
    for parent, proper in ((top, _TOP_LEVEL), (top.at("agent"), ("disabled_toolsets",)), (top.at("tools"), ())):
        for key, value in mapping(parent.data).items():
            if value and key not in proper and len(key) > 8 and (meant := closest(key, _HOMES, 0.88)):
                yield ignored(parent.at(key), f"does not read {code(key)} here", _HOMES[meant])
    if "servers" in mapping(top.at("mcp").data):
        yield ignored(top.at("mcp", "servers"), "does not read `servers` under `mcp`", _HOMES["mcp_servers"])
    for route, node in top.document.root.walk() if top.document.root else ():
        if len(route) > 1 and route[-1] in _TOP_LEVEL and node.items and route[:-1] not in (("agent",), ("tools",)):
            section = str(route[-1])
            if top.at(*route).data not in (None, top.at(section).data):  # or else it is an anchor for the real one
                what = f"does not read {code(section)} under {code(shown_key(route[-2]))}"
                yield ignored(top.at(*route), what, _HOMES[section])


def _misplaced_filters(top: Place) -> Iterator[Finding]:
    for parent in (top, top.at("tools")):
        for key in ("include", "exclude", "allowed_tools", "disabled_tools"):
            if key in mapping(parent.data):
                yield ignored(parent.at(key), f"does not read {code(key)} outside a server", FILTER_HOME)


def _platform_lists(reading: Reading, release: Release) -> Iterator[Finding]:
    # Between two releases that differ here, `release-dependent` speaks.
    text_is_in_doubt = Behaviour.LIST_AS_TEXT not in reading.rules and not release.surely_lacks(Behaviour.LIST_AS_TEXT)
    for listed in reading.platforms.lists:
        if listed.owner is not lists.Owner.PLATFORM or (written := listed.place.data) is None:
            continue
        if remedy := _for_unknown_platform(str(listed.place.route[-1])):
            yield ignored(
                listed.place, f"has no platform {code(listed.platform)}, so this list restricts nothing", remedy
            )
        if (
            isinstance(written, str)
            and listed.entries is None
            and not (text_is_in_doubt and written.strip()[:1] == "[")
        ):
            what = f"needs a list here, so {code(listed.platform)} gets every server"
            yield ignored(listed.place.value, what, _A_LIST)
    disabled = reading.document.at("agent", "disabled_toolsets")
    if isinstance(disabled.data, str) and disabled.data and release.surely_lacks(Behaviour.DISABLED_AS_TEXT):
        yield ignored(disabled.value, "needs a list here, so nothing is disabled", _A_LIST)


def _for_unknown_platform(key: str) -> str | None:
    """The remedy for a key that is no plugin's platform, but a mistake."""
    if key.startswith(("cron:", "webhook:")):
        return "a job's list is its `enabled_toolsets`, and a route's is its `toolsets`"
    if key in (*toolsets.PLATFORMS, *toolsets.PLUGIN_PLATFORMS) or not (meant := closest(key, toolsets.PLATFORMS, 0.8)):
        return None
    return f"write {code(meant)}"


def _task_lists(reading: Reading) -> Iterator[Finding]:
    """A job's or a route's list that is none, or that is empty where that means no list."""
    tasks = [*(("cron", job) for job in reading.home.jobs), *(("webhook", route) for route in reading.home.routes)]
    for platform, task in tasks:
        written = task.toolsets.data
        reads_empty = platform == "cron" and Behaviour.EMPTY_JOB_LIST in reading.rules
        if written and not isinstance(written, list):
            yield ignored(task.toolsets.value, "needs a list here, so this restricts nothing", 'write `["name"]`')
        elif written == [] and not reads_empty and _running_on(reading, platform):
            message = f"an empty list counts as none, so this gets the servers of {code(platform)}"
            yield Finding("ineffective-platform-list", message, "put `no_mcp` on it", task.toolsets)


def _unread_routes(reading: Reading, release: Release) -> Iterator[Finding]:
    if Behaviour.ROUTE_TOOLSETS in reading.rules:
        return
    for listed in lists.route_lists(reading.home, reading.value):
        meant = reading.platforms.reached_by(listed)
        if unmeant := [name for name in _running_on(reading, "webhook") if name not in meant]:
            what = f"a route's `toolsets`, so the route also gets {names(unmeant)}"
            yield unread_by_release(release, Behaviour.ROUTE_TOOLSETS, listed.place, what)


def _running_on(reading: Reading, platform: str) -> list[str]:
    return [name for name, server in reading.servers.items() if server.runs and platform in server.platforms]
