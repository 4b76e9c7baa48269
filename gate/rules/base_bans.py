"""The base commit's bans, which follow a server to another name or another config."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gate.model.item import Item
from gate.model.record import Lock, Record
from gate.policy.model import Layer
from gate.policy.terms import Ban, bans_of
from gate.rules.state import NOTHING, ServerState

Identity = tuple[str, str]  # a config's key, and a server's name


class BaseBans:
    def __init__(self, layers: Sequence[Layer], lock: Lock, root: Path, servers: Sequence[ServerState]) -> None:
        self._layers, self._root = layers, root
        self._records = {(key, name): record for key, records in lock.items() for name, record in records.items()}
        present = {(state.key, state.name): state for state in servers}
        self._unchanged = {
            identity
            for identity, state in present.items()
            if state.server.runs and identity in self._records and _resembles(state, self._records[identity])
        }
        looked_at = {state.key for state in servers}
        self._vanished = {
            (key, name)
            for key, name in self._records.keys() - self._unchanged
            if key in looked_at or not (root / key.partition("#")[0]).exists()
        }

    def of(self, state: ServerState) -> tuple[list[Ban], dict[str, Item]]:
        """A server's bans, and the definitions that the base had for its tools."""
        identity, path = (state.key, state.name), state.config.document.path
        own = [ban for layer in self._layers for ban in bans_of(layer, self._root, path, state.name)]
        if identity in self._unchanged:
            return own, self._definitions(identity)
        alike = [other for other, record in self._records.items() if other != identity and _resembles(state, record)]
        renamed = [other for other in alike if other in self._vanished]
        # Whatever its catalog has become, it may be any of those that went away in the same change.
        successor_of = sorted(self._vanished - {identity})
        inherited = [
            ban for other in dict.fromkeys((*alike, *successor_of)) for ban in self._bans(other, other in renamed)
        ]
        if renamed:  # what is banned for all servers is judged with the corrections of the server that it was
            general = {id(ban.forbid) for ban in inherited if ban.server is None}
            own = [ban for ban in own if id(ban.forbid) not in general]
        known = {name: tool for other in (*alike, identity) for name, tool in self._definitions(other).items()}
        return [*inherited, *own], known

    def _bans(self, identity: Identity, general_too: bool) -> Iterator[Ban]:
        key, name = identity
        for layer in self._layers:
            bans = bans_of(layer, self._root, self._root / key.partition("#")[0], name)
            yield from (ban for ban in bans if general_too or ban.server is not None)

    def _definitions(self, identity: Identity) -> dict[str, Item]:
        record = self._records.get(identity)
        return {tool.name: tool for tool in record.inventory.tools} if record else {}


def _resembles(state: ServerState, record: Record) -> bool:
    advertised = {tool.name for tool in (state.inventory or NOTHING).tools}
    shared = sum(tool.name in advertised for tool in record.inventory.tools)
    return state.is_started_as(record) or shared * 2 > len(record.inventory.tools)
