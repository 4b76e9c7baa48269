"""A config's servers as one set of release rules reads them."""

from collections.abc import Mapping
from typing import Any

from gate.basics.patterns import is_pattern
from gate.basics.values import map_strings, mapping, sequence
from gate.documents.yaml_file import Letter, TypedKey
from gate.hosts.hermes.platforms import Platforms, Standing
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.hosts.interface import Setting
from gate.launch.variables import BRACES, Variables, editor_variables
from gate.model.document import Document, Place
from gate.model.launch import Client, Handshake, Spec
from gate.model.server import Entry, Reason, Server

_WORDS = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)
_CAPABILITIES: dict[str, Any] = {"sampling": {"tools": {}}, "elicitation": {"form": {}, "url": {}}}


class Reading:
    def __init__(self, document: Document, setting: Setting, rules: Behaviours, rejected: bool) -> None:
        self.document, self.rules = document, rules
        provided = editor_variables(setting.root, setting.environ) if Behaviour.CWD in rules else {}
        self.variables = Variables(
            BRACES if Behaviour.ENV_PREFIX in rules else r"\$\{(?P<name>[^}$]+)\}",
            setting.environ,
            setting.stand_ins,
            provided | {"HERMES_HOME": str(document.path.parent)},
        )
        entries = mapping(document.at("mcp_servers").data)
        self.platforms = Platforms(
            document, self.value, rules, {name: self._standing(name, entry) for name, entry in entries.items()}
        )
        self.servers = {name: self._server(str(name), entry, rejected) for name, entry in entries.items()}

    def value(self, written: Any) -> Any:
        """What Hermes holds once the file is loaded."""

        def loaded(text: str) -> str | bool:
            if isinstance(text, Letter) and Behaviour.LETTERS in self.rules:
                return text in "yY"
            return self.variables.expand(text)

        return map_strings(written, loaded)

    def switch(self, written: Any) -> bool | None:
        """None for a value that Hermes does not understand, and so leaves at the default."""
        value = self.value(written)
        if isinstance(value, bool) or (isinstance(value, int | float) and Behaviour.ZERO_IS_OFF in self.rules):
            return bool(value)
        return _WORDS.get(value.strip().lower()) if isinstance(value, str) else None

    def _standing(self, name: str, entry: Any) -> Standing:
        enabled = mapping(entry).get("enabled")
        # The platform code has always taken an unquoted 0 for off, even where registration did not.
        counts = isinstance(entry, dict) and self.switch(enabled) is not False and enabled != 0
        return Standing(counts, isinstance(name, TypedKey))

    def _server(self, name: str, entry: Any, rejected: bool) -> Server:
        place = self.document.at("mcp_servers", name)
        keys = mapping(entry)
        tools = mapping(keys.get("tools"))
        include = self._filter(place.at("tools", "include"), tools.get("include"))
        wrappers = [family for family in ("resources", "prompts") if self.switch(tools.get(family)) is not False]
        if Behaviour.EVENTS in self.rules and self.switch(keys.get("events")):
            wrappers.append("events")
        capabilities = {
            key: declared
            for key, declared in _CAPABILITIES.items()
            if self.value(mapping(keys.get(key)).get("enabled", True))
        }
        broken = rejected or not _loads(entry)
        off = self.switch(keys.get("enabled")) is False
        return Server(
            name,
            place,
            Spec() if broken else self._spec(keys, capabilities),
            off=Reason("server", "it is turned off", place.at("enabled")) if off else None,
            broken=broken and not off,
            include=include if include or Behaviour.EMPTY_INCLUDE in self.rules else None,
            exclude=self._filter(place.at("tools", "exclude"), tools.get("exclude")) or (),
            wrappers=tuple(wrappers),
            toolset=f"mcp-{name}",
            platforms=self.platforms.of(name),
        )

    def _filter(self, place: Place, written: Any) -> tuple[Entry, ...] | None:
        if isinstance(self.value(written), str):
            items = [(written, place.value)]
        elif isinstance(written, list | set):
            items = [(item, place.at(index).value) for index, item in enumerate(written)]
        else:
            return None
        patterns = Behaviour.PATTERNS in self.rules
        texts = [(str(self.value(item)), str(item), at) for item, at in items]
        return tuple(Entry(text, item, at, patterns and is_pattern(text)) for text, item, at in texts)

    def _spec(self, keys: Mapping[str, Any], capabilities: Mapping[str, Any]) -> Spec:
        protocol = str(self.value(keys.get("protocol"))).strip().lower()
        handshakes: tuple[Handshake, ...] = (Handshake.INITIALIZE, Handshake.DISCOVER)
        if Behaviour.STATELESS not in self.rules or protocol in ("legacy", "handshake"):
            handshakes = handshakes[:1]
        elif protocol in ("stateless", "modern", "2026-07-28"):
            handshakes = handshakes[::-1]
        usual = "http-or-sse" if Behaviour.SSE_FALLBACK in self.rules else "http"
        certificate = sequence(keys.get("client_cert")) or [keys.get("client_cert"), keys.get("client_key")]
        signs_in = str(self.value(keys.get("auth"))).strip().lower() == "oauth"
        verify = keys.get("ssl_verify", True)
        return Spec(
            command=keys.get("command") or "",
            args=sequence(keys.get("args")),
            env=mapping(keys.get("env")),
            cwd=str(keys.get("cwd") or "") if Behaviour.CWD in self.rules else "",
            url=keys.get("url", ""),
            headers=_headers(keys),
            transport="sse" if self.value(keys.get("transport")) == "sse" else usual,
            ssl_verify=verify if isinstance(verify, str) else verify is None or bool(verify),
            client_cert=[str(part) for part in certificate if part],
            oauth=mapping(keys.get("oauth")) if signs_in else None,
            client=Client(
                "hermes-agent" if Behaviour.EVENTS in self.rules else "mcp", capabilities, handshakes, both_eras=False
            ),
            choices={key: False for key in _CAPABILITIES if key not in capabilities}
            | ({"protocol": "stateless"} if handshakes[0] is Handshake.DISCOVER else {}),
            timeout=keys.get("connect_timeout", 60),
        )


def _headers(keys: Mapping[str, Any]) -> dict[str, str]:
    headers = mapping(keys.get("headers"))
    identity = mapping(keys.get("identity_header"))
    name = str(identity.get("name") or "").strip()
    value = "default" if identity.get("value_from") == "profile" else identity.get("value")
    if name and isinstance(value, str) and name.lower() not in map(str.lower, headers):
        return {**headers, name: value}
    return headers


def _loads(entry: Any) -> bool:
    """Whether Hermes gets as far as connecting. It raises on each of these shapes, and the server has no tools."""
    if not isinstance(entry, dict):
        return False
    target, table = ("url", "headers") if "url" in entry else ("command", "env")
    args = [] if "url" in entry else entry.get("args") or []
    shapes = [entry.get("tools") or {}, entry.get(table) or {}, *(entry.get(key, {}) for key in _CAPABILITIES)]
    return (
        bool(entry.get(target))
        and isinstance(args, list)
        and isinstance(entry.get("connect_timeout", 0), int | float)
        and all(isinstance(shape, dict) for shape in shapes)
        and all(isinstance(text, str) for text in (entry[target], *args, *shapes[1].values()))
    )
