"""A home's servers as one set of release rules reads them."""

from collections.abc import Iterable
from typing import Any

from gate.basics.patterns import is_pattern
from gate.basics.values import map_strings, mapping
from gate.documents.yaml_file import Letter, TypedKey
from gate.hosts.hermes import lists, powers, spec
from gate.hosts.hermes.home import Home, Written
from gate.hosts.hermes.platforms import Platforms, Standing
from gate.hosts.hermes.plugins import Plugins
from gate.hosts.hermes.refusal import refusal
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.hosts.powers import power, power_of
from gate.model.document import Place
from gate.model.item import WRAPPED
from gate.model.launch import Spec
from gate.model.server import Entry, Power, Reason, Server, Step
from gate.secrets.credentials import shown_key

_WORDS = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


class Reading:
    def __init__(self, home: Home, rules: Behaviours, plugins: Plugins | None = None) -> None:
        """`plugins` spares a second reading from parsing them again."""
        self.home, self.document, self.rules = home, home.document, rules
        self.variables = home.variables(rules)
        self.plugins = plugins or Plugins(home, self.value)
        section = self.document.at("mcp_servers")
        self.written = {
            name: Written(section.at(name), entry, section.at(name)) for name, entry in mapping(section.data).items()
        }
        for name, written in self.plugins.servers:
            self.written.setdefault(name, written)
        self.platforms = Platforms(
            list(lists.toolset_lists(home, self.value, rules)),
            lists.disabled_toolsets(self.document.at("agent", "disabled_toolsets"), self.value, rules),
            {name: self._standing(name, written.entry) for name, written in self.written.items()},
            rules,
        )
        self._rejected = Behaviour.REJECTS_REPEATED_KEYS in rules and home.repeats_keys
        # With no release stated, a server is asked as the release would that it shows the most to.
        self._client_rules = rules if home.release.stated else rules - {Behaviour.SAMPLING_TOOLS_OPT_IN}
        self.skipping_prompts = tuple(powers.skipping_prompts(self.document))
        self.servers = {name: self._server(str(name), written) for name, written in self.written.items()}
        for server in map(self._unseen_plugin, self.plugins.unseen):
            self.servers.setdefault(server.name, server)

    def value(self, written: Any) -> Any:
        """What Hermes holds once the file is loaded. It may be a secret, so no message has it."""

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

    def is_from_plugin(self, server: Server) -> bool:
        return bool(server.opaque) or server.place.document is not self.document

    def trust_rule(self, server: Server) -> Behaviour:
        return Behaviour.PLUGIN_TRUST if self.is_from_plugin(server) else Behaviour.TRUST

    def distrusts(self, trust: Place) -> bool:
        """Hermes takes every value but `full` for `untrusted`. Of a variable that is unset here, nothing is known."""
        value = str(self.value(trust.data)).strip().lower()
        return trust.data is not None and value != "full" and "${" not in value

    def is_untrusted(self, server: Server) -> bool:
        settings = self.written[server.name].settings
        return self.trust_rule(server) in self.rules and self.distrusts(settings.at("trust"))

    def is_turned_off(self, entry: Any) -> bool:
        return self.switch(mapping(entry).get("enabled")) is False

    def refusal(self, entry: Any) -> str | None:
        launch = {key: value for key, value in mapping(entry).items() if key in ("command", "args", "env")}
        return refusal(self.value(launch))

    def _standing(self, name: str, entry: Any) -> Standing:
        # The platform code has always taken an unquoted 0 for off, even where registration did not.
        counts = isinstance(entry, dict) and not self.is_turned_off(entry) and entry.get("enabled") != 0
        return Standing(counts, isinstance(name, TypedKey))

    def _server(self, name: str, written: Written) -> Server:
        place, entry = written.place, mapping(written.entry)
        tools = mapping(entry.get("tools"))
        include = self._filter(place.at("tools", "include"))
        wrappers = [family for family in WRAPPED if self.switch(tools.get(family)) is not False]
        if Behaviour.EVENTS in self.rules and self.switch(entry.get("events")):
            wrappers.append("events")
        broken = self._rejected or not spec.loads(written.entry)
        off = self._off(written)
        return Server(
            name,
            place,
            Spec() if broken else spec.spec_of(entry, self.value, self._client_rules),
            off=off,
            broken=broken and not off,
            include=include if include or Behaviour.EMPTY_INCLUDE in self.rules else None,
            exclude=self._filter(place.at("tools", "exclude")) or (),
            wrappers=tuple(wrappers),
            toolset=f"mcp-{name}",
            platforms=self.platforms.of(name),
            powers=self._powers(powers.of_server(written.settings)),
        )

    def _off(self, written: Written) -> Reason | None:
        if self.is_turned_off(written.entry):
            return Reason(Step.SERVER, "it is turned off", written.place.at("enabled"))
        if why := self.refusal(written.entry):
            return Reason(Step.SERVER, f"Hermes refuses it: {why}", written.place)
        return None

    def _filter(self, place: Place) -> tuple[Entry, ...] | None:
        written = place.data
        if isinstance(self.value(written), str):
            items = [(written, place.value)]
        elif isinstance(written, list | set):
            items = [(item, place.at(index).value) for index, item in enumerate(written)]
        else:
            return None
        patterns = Behaviour.PATTERNS in self.rules
        texts = [(str(self.value(item)), str(item), at) for item, at in items]
        return tuple(Entry(text, item, at, patterns and is_pattern(text)) for text, item, at in texts)

    def _unseen_plugin(self, place: Place) -> Server:
        """No list can name its servers, so where they would go is locked as a power, which any list may narrow."""
        reach = power_of("plugin.platforms", list(self.platforms.of_any_server()), place, powers.SCALES)
        return Server(
            f"plugin:{shown_key(str(place.data))}",
            place,
            Spec(),
            powers=(reach, *self._powers([power("plugin.name", place, powers.SCALES)])),
            opaque="the plugin is enabled, and its servers cannot be read from the repository",
        )

    def _powers(self, own: Iterable[Power]) -> tuple[Power, ...]:
        return tuple(powers.with_committed_values(one, self.variables) for one in (*own, *self.skipping_prompts))
