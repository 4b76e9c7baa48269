"""What a host has to tell the gate."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gate.basics.values import EMPTY
from gate.hosts.powers import Scales
from gate.launch.variables import Variables
from gate.model.document import Document, Place
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Inventory, Kind
from gate.model.server import Outcome, Reason, Server
from gate.system.tree import Tree


class Setting(NamedTuple):
    """What a config is read in the light of."""

    root: Path
    tree: Tree  # the work tree, or the base commit
    release: str | None
    environ: Mapping[str, str]
    stand_ins: Mapping[str, str]


class Resolved(NamedTuple):
    server: Server
    inventory: Inventory | None  # None where no server was asked
    outcomes: Sequence[Outcome]


class Config(ABC):
    """One config, read as its host reads it. Reading is quick and forgiving; `validate` says what is wrong."""

    title: str  # the host, and the release if it has one
    document: Document
    setting: Setting
    servers: tuple[Server, ...]
    variables: Variables
    platforms: tuple[str, ...] = ()
    wrappers: Mapping[str, Sequence[str]] = EMPTY  # the tools that the host itself can add to a server, by family
    names_known = True  # False where the registered name is not established, and the original stands in
    allowlist_key: str | None = None  # what the host calls a list of the tools to keep, if it has one
    include_wins = False
    side_files: Sequence[Path] = ()  # other files that decide the list
    side_restrictions: Sequence[str] = ()  # what those forbid, each in words, for comparing with a base commit

    scales: Scales = EMPTY  # what is known of the values of its servers' powers

    @abstractmethod
    def validate(self) -> Iterator[Finding]: ...

    @abstractmethod
    def registered_name(self, server: Server, tool: str) -> str: ...

    @abstractmethod
    def resolve(self, server: Server, inventory: Inventory) -> list[Outcome]:
        """An outcome for each advertised tool and each wrapper."""

    def review(self, resolved: Sequence[Resolved]) -> Iterator[Finding]:
        """Findings that only this host has."""
        return iter(())

    def passes_on(self, server: Server, kind: Kind) -> bool:
        """Whether a server's items of this kind reach the model."""
        return True

    def runs_unprompted(self, server: Server, outcome: Outcome) -> bool:
        """Whether the committed settings let the agent call this tool with nobody asked."""
        return False

    def command_places(self, server: Server) -> list[Place]:
        """Where the command and each of its arguments are written."""
        return [server.place.at("command"), *(server.place.at("args", index) for index in range(len(server.spec.args)))]

    def own_shells(self) -> Mapping[str, Place]:
        """The platforms on which the host gives the agent a shell of its own."""
        return EMPTY

    def closing_platforms(self, allowed: Mapping[str, Sequence[str]]) -> Sequence[Edit]:
        """The edits after which each server in `allowed` is on those of its platforms only. All else stays."""
        return ()

    def platform_reasons(self, server: Server) -> list[Reason]:
        return []

    @abstractmethod
    def allowlist(self, server: Server, keep: Sequence[Outcome], drop: Sequence[Outcome]) -> Edit | str:
        """The edit after which `keep` registers and `drop` does not, or in words what a person has to do."""


class Experiment(NamedTuple):
    """One loading of a config in the real host."""

    stand_ins: Mapping[str, Mapping[str, Any] | None]  # for each server to start; the others stay off
    platforms: Sequence[str] = ()
    calls: Mapping[str, Any] = EMPTY  # registered name: arguments
    only_wrappers: Sequence[str] | None = None  # if given, every tool is filtered out and just these families are on


class Readback(NamedTuple):
    """What the real host did."""

    toolsets: Mapping[str, str]  # by registered name
    platforms: Mapping[str, Sequence[str]]  # by registered name
    toolset_names: Sequence[str]
    unconnected: Mapping[str, str]  # server: why
    calls: Mapping[str, str | None]  # registered name: the error, if any


class Installation(Protocol):
    """A real host on this machine."""

    release: str

    def read_back(self, config: Config, experiment: Experiment) -> Readback: ...


class Host(NamedTuple):
    name: str
    claims: tuple[str, ...]  # patterns over a path's end
    usual_places: tuple[str, ...]  # gated with no policy and no flags
    other_places: tuple[str, ...]  # where `init` looks too
    marker: str  # a word that each of its files with servers has
    # By name where a file holds several configs, and otherwise under "".
    load: Callable[[Path, str, Setting], Mapping[str, Config]]
    installed: Callable[[str | None], Installation] | None = None  # from its interpreter, or else from PATH
