"""What is wrong with one server's entry."""

from collections.abc import Iterator

from gate.basics.patterns import is_pattern
from gate.basics.phrases import code
from gate.basics.values import sequence
from gate.documents import schema
from gate.documents.yaml_file import Letter, TypedKey
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.releases import Behaviour, Release, spell
from gate.hosts.keys import restricts, unread_keys
from gate.model.document import Place
from gate.model.finding import Finding, Severity
from gate.model.server import Server

FILTER_HOME = "a filter goes under the server's `tools`, as `include` or `exclude`; `enabled: false` turns a server off"


def ignored(place: Place, what: str, remedy: str) -> Finding:
    return Finding("ignored-setting", f"Hermes {what}", remedy, place)


def unread_by_release(release: Release, rule: Behaviour, place: Place, what: str) -> Finding:
    """Only a warning between two releases that differ."""
    is_sure = release.surely_lacks(rule)
    message = f"{release.title} {'does not' if is_sure else 'is not known to'} read {what}"
    remedy = f"upgrade to Hermes {spell(rule.value.since)}, or {rule.value.portable or 'remove it'}"
    return Finding("ignored-setting", message, remedy, place, severity=None if is_sure else Severity.WARNING)


def validate_server(reading: Reading, release: Release, name: str) -> Iterator[Finding]:
    server, entry = reading.servers[name], reading.written[name].entry
    if isinstance(name, TypedKey):
        message = f"YAML does not read the key {code(name)} as text, and no platform's list can name such a server"
        yield Finding("schema", message, f'quote it: "{name}"', server.place)
    if not isinstance(entry, dict):
        return
    if not reading.is_turned_off(entry) and (why := reading.refusal(entry)):
        message = f"Hermes refuses to start {code(name)}: {why}"
        remedy = "make the server itself the `command`, or move the script to a file"
        yield Finding("refused-server", message, remedy, server.place, server.name)
    if server.runs:
        yield from _newer_restrictions(reading, release, server)
    if not reading.is_from_plugin(server):
        yield from _keys(server.place)
        yield from _launch(reading, release, server)
        yield from _switches(reading, release, server.place)
        yield from _literal_patterns(reading, server)


def _keys(place: Place) -> Iterator[Finding]:
    known = schema.load("hermes")["$defs"]["server"]["properties"]
    yield from unread_keys(place, known, "Hermes", FILTER_HOME)
    for key in ("tools", "sampling", "elicitation"):
        advice = f"the keys under {code(key)} are " + ", ".join(map(code, known[key]["properties"]))
        yield from unread_keys(place.at(key), known[key]["properties"], "Hermes", advice)


def _launch(reading: Reading, release: Release, server: Server) -> Iterator[Finding]:
    place, entry = server.place, server.place.data
    if not server.off and "url" not in entry:
        if "command" not in entry:
            remedy = FILTER_HOME if restricts(server.name) else "add one of them"
            yield Finding("schema", f"{code(server.name)} has neither `command` nor `url`", remedy, place)
        elif entry.get("args", []) is None:
            message = f"`args` has no value, and Hermes then fails to start {code(server.name)}"
            yield Finding("schema", message, "write `args: []`, or remove the key", place.at("args"))
    if "cwd" in entry and Behaviour.CWD not in reading.rules:
        message = "this release of Hermes does not read `cwd`"
        yield Finding("unknown-key", message, "use absolute paths", place.at("cwd"))
    for index, argument in enumerate(sequence(entry.get("args"))):
        if isinstance(argument, Letter) and release.surely_has(Behaviour.LETTERS):
            yield Finding("schema", "Hermes reads a bare `y` or `n` as a boolean", "quote it", place.at("args", index))


def _newer_restrictions(reading: Reading, release: Release, server: Server) -> Iterator[Finding]:
    settings = reading.written[server.name].settings
    trust, redirects, limit = map(settings.at, ("trust", "strict_redirect_headers", "spend_limit"))
    if reading.distrusts(trust) and (rule := reading.trust_rule(server)) not in reading.rules:
        yield unread_by_release(release, rule, trust, "`trust` here, so nobody is asked before a call")
    if redirects.data and server.spec.url and Behaviour.STRICT_REDIRECTS not in reading.rules:
        what = "`strict_redirect_headers`, so headers follow a redirect"
        yield unread_by_release(release, Behaviour.STRICT_REDIRECTS, redirects, what)
    if limit.data and Behaviour.SPEND_LIMIT not in reading.rules:
        finding = unread_by_release(release, Behaviour.SPEND_LIMIT, limit, "`spend_limit`")
        yield finding._replace(severity=Severity.WARNING)  # it limits a cost, and not what the agent can reach


def _switches(reading: Reading, release: Release, server: Place) -> Iterator[Finding]:
    for switch in (server.at("enabled"), server.at("tools", "resources"), server.at("tools", "prompts")):
        if not _is_understood(reading, release, switch.data):
            what = f"does not understand this value, so {schema.label(switch)} stays on"
            yield ignored(switch.value, what, "write `false`")
    for key in ("sampling", "elicitation"):
        switch = server.at(key, "enabled")
        value = reading.value(switch.data)
        is_text = isinstance(value, str) and value not in ("", "y", "Y") and "${" not in value
        if is_text and reading.switch(value) is not True:
            what = f"takes any text for true here, so {code(key)} stays on"
            yield ignored(switch.value, what, "write `false`, unquoted")


def _is_understood(reading: Reading, release: Release, written: object) -> bool:
    if not isinstance(written, str | int | float) or reading.switch(written) is not None:
        return True
    if isinstance(written, str) and not isinstance(written, Letter):
        return "${" in reading.value(written)  # unset here, and the gate assumes on
    rule = Behaviour.LETTERS if isinstance(written, Letter) else Behaviour.ZERO_IS_OFF
    return written not in (0, "n", "N") or not release.surely_lacks(rule)


def _literal_patterns(reading: Reading, server: Server) -> Iterator[Finding]:
    if server.include is not None or Behaviour.PATTERNS in reading.rules:
        return
    row = Behaviour.PATTERNS.value
    for entry in server.exclude:
        if is_pattern(entry.text) and not entry.text.startswith("["):
            what = f"has patterns only from {spell(row.since)}, so {code(entry.written)} hides nothing"
            yield ignored(entry.place, what, row.portable)
