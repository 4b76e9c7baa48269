"""What is wrong with a Hermes config as written: its schema, and restrictions that Hermes would pass over."""

from collections.abc import Iterator

from gate.basics.patterns import is_pattern
from gate.basics.phrases import closest, code
from gate.basics.values import mapping, sequence
from gate.documents import schema
from gate.documents.yaml_file import Letter, TypedKey
from gate.hosts.hermes import platforms
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.releases import NEWEST, Behaviour, Release, spell
from gate.hosts.keys import restricts, unread_keys
from gate.model.document import Place
from gate.model.finding import Finding

_SECTIONS = ("mcp_servers", "platform_toolsets", "disabled_toolsets")
_HOMES = {
    "mcp_servers": "Hermes reads servers from a top-level `mcp_servers` only",
    "platform_toolsets": "Hermes reads platforms' lists from a top-level `platform_toolsets` only",
    "disabled_toolsets": "write it as `disabled_toolsets` under `agent`",
}
_FILTER_HOME = (
    "a filter goes under the server's `tools`, as `include` or `exclude`; `enabled: false` turns a server off"
)


def validate(reading: Reading, release: Release) -> Iterator[Finding]:
    document = reading.document
    if release.stated and release.stated > NEWEST:
        message = (
            f"Hermes {spell(release.stated)} is newer than the gate knows, so the rules of {spell(NEWEST)} are used"
        )
        yield Finding("unknown-release", message, "upgrade mcp-gate, or run `mcp-gate verify`", document.at())
    for place, first_line in document.repeated_keys():
        if not release.surely_lacks(Behaviour.REJECTS_REPEATED_KEYS) or place.route[0] in (*_SECTIONS, "agent"):
            yield schema.repeated(place, first_line)
    yield from schema.violations("hermes", document)
    yield from _misplaced(document.at())
    yield from _platform_lists(reading, release)
    for name in reading.servers:
        if isinstance(name, TypedKey):
            message = f"YAML does not read the key {code(name)} as text, and no platform's list can name such a server"
            yield Finding("schema", message, f'quote it: "{name}"', document.at("mcp_servers", name))
        if isinstance(document.at("mcp_servers", name).data, dict):
            yield from _server(reading, release, name)


def _ignored(place: Place, what: str, remedy: str) -> Finding:
    return Finding("ignored-setting", f"Hermes {what}", remedy, place)


def _misplaced(top: Place) -> Iterator[Finding]:
    for parent, proper in ((top, _SECTIONS[:2]), (top.at("agent"), _SECTIONS[2:]), (top.at("tools"), ())):
        for key, value in mapping(parent.data).items():
            if value and key not in proper and len(key) > 8 and (meant := closest(key, _SECTIONS, 0.88)):
                yield _ignored(parent.at(key), f"does not read {code(key)} here", _HOMES[meant])
    if "servers" in mapping(top.at("mcp").data):
        yield _ignored(top.at("mcp", "servers"), "does not read `servers` under `mcp`", _HOMES["mcp_servers"])
    for route, node in top.document.root.walk() if top.document.root else ():
        if len(route) > 1 and route[-1] in _SECTIONS[:2] and node.items and route[:-1] not in (("agent",), ("tools",)):
            section = str(route[-1])
            if top.at(*route).data not in (None, top.at(section).data):  # or else it is an anchor for the real one
                what = f"does not read {code(section)} under {code(route[-2])}"
                yield _ignored(top.at(*route), what, _HOMES[section])
    for parent in (top, top.at("tools")):
        for key in {"include", "exclude", "allowed_tools", "disabled_tools"} & mapping(parent.data).keys():
            yield _ignored(parent.at(key), f"does not read {code(key)} outside a server", _FILTER_HOME)


def _platform_lists(reading: Reading, release: Release) -> Iterator[Finding]:
    section = reading.document.at("platform_toolsets")
    for platform, written in mapping(section.data).items():
        place = section.at(platform)
        if platform not in platforms.KNOWN and (meant := closest(platform, platforms.KNOWN, 0.8)):
            yield _ignored(
                place, f"has no platform {code(platform)}, so this list restricts nothing", f"write {code(meant)}"
            )
        in_doubt = (
            isinstance(written, str)
            and written.strip()[:1] == "["
            and release.stated
            and not release.surely_lacks(Behaviour.LIST_AS_TEXT)
        )
        if (
            isinstance(written, str)
            and platform not in reading.platforms.lists
            and not (in_doubt and Behaviour.LIST_AS_TEXT not in reading.rules)
        ):
            yield _ignored(
                place.value, f"needs a list here, so {code(platform)} gets every server", "write a YAML list: `[name]`"
            )
    disabled = reading.platforms.disabled_at
    if isinstance(disabled.data, str) and disabled.data and release.surely_lacks(Behaviour.DISABLED_AS_TEXT):
        yield _ignored(disabled.value, "needs a list here, so nothing is disabled", "write a YAML list: `[name]`")


def _server(reading: Reading, release: Release, name: str) -> Iterator[Finding]:
    server = reading.servers[name]
    place, entry = server.place, server.place.data
    known = schema.load("hermes")["$defs"]["server"]["properties"]
    yield from unread_keys(place, known, "Hermes", _FILTER_HOME)
    for key in ("tools", "sampling", "elicitation"):
        advice = f"the keys under {code(key)} are " + ", ".join(map(code, known[key]["properties"]))
        yield from unread_keys(place.at(key), known[key]["properties"], "Hermes", advice)
    if not (server.off or "command" in entry or "url" in entry):
        remedy = _FILTER_HOME if restricts(name) else "add one of them"
        yield Finding("schema", f"{code(name)} has neither `command` nor `url`", remedy, place)
    if "cwd" in entry and Behaviour.CWD not in reading.rules:
        yield Finding(
            "unknown-key", "this release of Hermes does not read `cwd`", "use absolute paths", place.at("cwd")
        )
    for switch in (place.at("enabled"), place.at("tools", "resources"), place.at("tools", "prompts")):
        yield from _switch(reading, release, switch)
    for key in ("sampling", "elicitation"):
        switch = place.at(key, "enabled")
        value = reading.value(switch.data)
        if (
            isinstance(value, str)
            and value
            and "${" not in value
            and reading.switch(value) is not True
            and value not in "yY"
        ):
            yield _ignored(
                switch.value, f"takes any text for true here, so {code(key)} stays on", "write `false`, unquoted"
            )
    if server.include is None and Behaviour.PATTERNS not in reading.rules:
        for item in server.exclude:
            if is_pattern(item.text) and not item.text.startswith("["):
                what = f"has patterns only from {spell(Behaviour.PATTERNS.value.since)}, so {code(item.written)} hides nothing"
                yield _ignored(item.place, what, Behaviour.PATTERNS.value.portable)
    for index, argument in enumerate(sequence(entry.get("args"))):
        if isinstance(argument, Letter) and release.surely_has(Behaviour.LETTERS):
            yield Finding("schema", "Hermes reads a bare `y` or `n` as a boolean", "quote it", place.at("args", index))


def _switch(reading: Reading, release: Release, place: Place) -> Iterator[Finding]:
    written = place.data
    if not isinstance(written, str | int | float) or reading.switch(written) is not None:
        return
    if isinstance(written, str) and not isinstance(written, Letter):
        understood = "${" in reading.value(written)  # unset here, and the gate assumes on
    else:
        rule = Behaviour.LETTERS if isinstance(written, Letter) else Behaviour.ZERO_IS_OFF
        understood = written not in (0, "n", "N") or not release.surely_lacks(rule)
    if not understood:
        yield _ignored(
            place.value, f"does not understand this value, so {schema.label(place)} stays on", "write `false`"
        )
