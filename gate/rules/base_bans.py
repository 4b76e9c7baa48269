"""The base commit's bans, which follow a server to another name, and a config to another path."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from gate.model.item import Item
from gate.model.record import Lock
from gate.policy.model import Layer
from gate.policy.terms import Ban, bans_of
from gate.rules.bans import Inheritance
from gate.rules.state import NOTHING, ServerState
from gate.rules.tool_names import Former

Identity = tuple[str, str]  # a config's key, and a server's name


class BaseBans:
    """`earlier` has the base's servers, as far as their configs are still there. `lock` knows of the others."""

    def __init__(
        self,
        layers: Sequence[Layer],
        lock: Lock,
        earlier: Mapping[Identity, ServerState],
        root: Path,
        servers: Sequence[ServerState],
    ) -> None:
        self._layers, self._earlier, self._root = layers, earlier, root
        self._records = {(key, name): record for key, records in lock.items() for name, record in records.items()}
        known = sorted({*self._records, *earlier})
        self._known_configs = {key for key, _ in known}
        self._paths = {state.key: state.config.document.path for state in servers}
        self._gone_configs = {key for key in self._known_configs - self._paths.keys() if not self._path(key).exists()}

        running = [state for state in servers if state.server.runs]
        # For each server that is new, or is no longer what it was: those of the base that it is like.
        self._alike = {
            state: [other for other in known if self._resembles(state, other)]
            for state in running
            if not self._resembles(state, _identity(state))
        }
        kept = {_identity(state) for state in running if state not in self._alike}
        kept |= {_identity(state) for state in servers if not state.server.runs} - self._records.keys()
        in_reach = self._paths.keys() | self._gone_configs
        self._vanished = {(key, name) for key, name in known if key in in_reach} - kept
        self._renamed = {
            state: _likeliest(state, [other for other in alike if other in self._vanished])
            for state, alike in self._alike.items()
        }
        self._unaccounted = sorted(self._vanished.difference(*self._renamed.values()))

    def of(self, state: ServerState) -> Inheritance:
        identity = _identity(state)
        renamed = self._renamed.get(state, [])
        alike = renamed or self._alike.get(state, [])
        # One that is like none of those that went away may be any of them, whatever its catalog has become.
        is_unexplained = state in self._alike and not renamed
        may_have_been = [other for other in self._unaccounted if other != identity] if is_unexplained else []

        followed = [ban for other in renamed for ban in self._bans(*other)]
        by_name = [ban for other in (*alike, *may_have_been) for ban in self._bans(*other) if ban.server is not None]
        own = [ban for key in (state.key, *self._former_configs(state.key)) for ban in self._bans(key, state.name)]
        # What is banned for all servers is judged with the corrections of the server that it was.
        general = {id(ban.forbid) for ban in followed if ban.server is None}
        return Inheritance(
            bans=[*followed, *by_name, *(ban for ban in own if id(ban.forbid) not in general)],
            definitions={name: tool for other in (*alike, identity) for name, tool in self._tools(other).items()},
            classes=self._classes([*renamed, identity]),
            was=[self._former(other) for other in renamed],
            may_have_been=[self._former(other) for other in may_have_been],
        )

    def _former_configs(self, key: str) -> list[str]:
        """For a new config: those that are gone and whose servers it has, or else all that left no trace."""
        if key in self._known_configs or not self._gone_configs:
            return []
        moves = {(old, state.key) for state, renamed in self._renamed.items() for old, _ in renamed}
        sources = self._gone_configs & {old for old, new in moves if new == key}
        return sorted(sources or self._gone_configs - {old for old, _ in moves})

    def _resembles(self, state: ServerState, other: Identity) -> bool:
        if (record := self._records.get(other)) is None:
            return other in self._earlier and self._earlier[other].launch == state.launch
        advertised = {tool.name for tool in (state.inventory or NOTHING).tools}
        shared = sum(tool.name in advertised for tool in record.inventory.tools)
        return state.is_started_as(record) or shared * 2 > len(record.inventory.tools)

    def _bans(self, key: str, name: str) -> Iterator[Ban]:
        for layer in self._layers:
            yield from bans_of(layer, self._root, self._path(key), name)

    def _tools(self, identity: Identity) -> dict[str, Item]:
        record = self._records.get(identity)
        return {tool.name: tool for tool in record.inventory.tools} if record else {}

    def _classes(self, identities: Collection[Identity]) -> dict[str, list[str]]:
        states = [self._earlier[one] for one in identities if one in self._earlier]
        return {tool: risks for state in states for tool, risks in state.terms.stated_classes.items()}

    def _former(self, identity: Identity) -> Former:
        return Former(identity[1], self._earlier.get(identity))

    def _path(self, key: str) -> Path:
        return self._paths.get(key) or self._root / key.partition("#")[0]


def _likeliest(state: ServerState, twins: list[Identity]) -> list[Identity]:
    """Several profiles often have the same server. When they all move, each keeps its name and its folder's."""
    namesakes = [(key, name) for key, name in twins if name == state.name]
    neighbours = [(key, name) for key, name in namesakes if Path(key).parts[-2:] == Path(state.key).parts[-2:]]
    return neighbours or namesakes or twins


def _identity(state: ServerState) -> Identity:
    return state.key, state.name
