"""`.vscode/mcp.json`, and the settings beside it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gate.basics.values import canonical, mapping, sequence
from gate.hosts.powers import ALLOW_LIST, DENY_LIST, SWITCH, Scale, power_of, powers_in, ranked
from gate.hosts.table import COMMON_LAUNCH_KEYS, Declaration, declared_in
from gate.hosts.unfiltered.config import UnfilteredConfig
from gate.model.document import Place
from gate.model.launch import Spec
from gate.model.server import Outcome, Power, Server

_APPROVE_ALL = ("chat.tools.global.autoApprove", "chat.tools.autoApprove")  # the second is its older name
_LEVEL = "chat.permissions.default"
_ELIGIBLE = "chat.tools.eligibleForAutoApproval"
_SAMPLING = "chat.mcp.serverSampling"
_SCALES = {
    # Neither way narrows: a sandbox confines the server, and also lets its tools run unasked.
    "sandboxEnabled": Scale(lambda new, old: not new and not old, lambda value: False),
    **dict.fromkeys(("sandbox.*.allow*", "shared sandbox.*.allow*"), ALLOW_LIST),
    **dict.fromkeys(("sandbox.*.den*", "shared sandbox.*.den*"), DENY_LIST),
    **dict.fromkeys(_APPROVE_ALL, SWITCH),
    _LEVEL: ranked("default", "autoApprove", "autopilot", default="default"),
}


class VSCodeConfig(UnfilteredConfig):
    title = "VS Code"
    section = "servers"
    schema_name = "vscode"
    launch_keys = (*COMMON_LAUNCH_KEYS, "envFile", "oauth.clientId")
    harmless_keys = ("timeout", "gallery", "version", "dev.watch")
    scales = _SCALES

    def prepare(self) -> None:
        super().prepare()
        self._settings = self.side_json(self.workspace / ".vscode" / "settings.json").at()
        inputs = self.document.at("inputs")
        places = (inputs.at(index) for index in range(len(sequence(inputs.data))))
        self._inputs = {f"input:{place.at('id').data}": place for place in places}
        for variable, place in self._inputs.items():
            if (default := place.at("default").data) is not None:
                self.committed[variable] = str(default)
                self.provided[variable] = self.variables.expand(str(default))
        self.provided |= {f"input:{name}": value for name, value in self.setting.stand_ins.items()}

    def declared(self) -> Iterable[Declaration]:
        """Older releases read servers from the settings too."""
        return [*declared_in(_setting(self._settings, "mcp.servers")), *super().declared()]

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        env = {key: str(value) for key, value in mapping(keys.get("env")).items() if value is not None}
        client = mapping(keys.get("oauth")).get("clientId")
        return super().spec(name, {**keys, "env": env, "oauth": client and {"client_id": client}})

    def outer_powers(self, name: str) -> Iterator[Power]:
        keys = self.declarations[name].keys
        if keys.get("sandboxEnabled"):
            yield from powers_in(self.document.at("sandbox"), (), self.scales, "shared sandbox.")
        for key in (*_APPROVE_ALL, _LEVEL, _ELIGIBLE):
            if (place := _setting(self._settings, key)).data is not None:
                yield power_of(key, place.data, place, self.scales)
        sampling = _setting(self._settings, _SAMPLING)
        # Each key is the file that has the server, a colon and the server's name.
        if own := {key: value for key, value in mapping(sampling.data).items() if key.endswith(name)}:
            yield power_of(_SAMPLING, own, sampling, self.scales)
        yield from self._input_sources(canonical(keys))

    def _input_sources(self, entry: str) -> Iterator[Power]:
        """Where an input's value can come from, other than from its default or a person's typing."""
        for variable, place in self._inputs.items():
            sources = {
                key: value for key, value in mapping(place.data).items() if key in ("options", "command", "args")
            }
            if sources and f"${{{variable}}}" in entry:
                yield power_of(variable, sources, place, self.scales)

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        return (
            self.declarations[server.name].at("sandboxEnabled").data is True
            or any(_setting(self._settings, key).data is True for key in _APPROVE_ALL)
            or _setting(self._settings, _LEVEL).data in ("autoApprove", "autopilot")
            or self.hints(outcome).get("readOnlyHint") is True
        )


def _setting(place: Place, name: str) -> Place:
    """The parts of a setting's name may be joined by dots, or nested."""
    for key in mapping(place.data):
        if name.startswith(f"{key}.") and (inner := _setting(place.at(key), name[len(key) + 1 :])).data is not None:
            return inner
    return place.at(name)
