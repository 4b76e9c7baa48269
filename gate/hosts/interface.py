"""What a host has to tell the gate."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gate.basics.values import EMPTY
from gate.hosts.powers import Scales
from gate.launch.variables import Variables
from gate.model.document import Document, Place
from gate.model.edit import Edit
from gate.model.finding import Finding
from gate.model.item import Inventory, Kind
from gate.model.readback import Readback, Remark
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


StandIns = Mapping[str, Mapping[str, Any] | None]  # each server to start, with the policy's stand-in if it has one


class Installation(Protocol):
    """A real host on this machine. It is given configs that were read by the rules of its release."""

    release: str
    own_steps: Sequence[str]  # the titles of the steps of `verify` that only this host has

    def read_back(self, config: Config, started: StandIns, calls: Mapping[str, Any]) -> Readback:
        """Loads the config with no other server on. `calls` has arguments by registered name."""

    def take_own_steps(
        self, config: Config, started: StandIns, inventories: Mapping[str, Inventory]
    ) -> Iterator[Remark]: ...


class Host(NamedTuple):
    """Patterns are `gate.system.tree.globs`, from the root."""

    name: str
    # By name where a file holds several configs, and otherwise under "".
    load: Callable[[Path, str, Setting], Mapping[str, Config]]
    # The servers that a file has, in any shape. None if the document is not this host's; `Stop` if it does not parse.
    server_names: Callable[[Path, str, Tree], frozenset[str] | None]
    usual_places: tuple[str, ...] = ()  # plain paths, which mark a project's root
    claims: tuple[str, ...] = ()  # files that are its own by their path alone. Each is parsed in a search
    may_own: tuple[str, ...] = ()  # further files to search, whose content decides
    suffixes: tuple[str, ...] = ()  # of unclaimed files that it is asked about. "" is any that no host has
    # For a host that reads more than its usual places, or merges some: one file for each config.
    find: Callable[[Tree], Iterable[Path]] | None = None
    installed: Callable[[str | None], Installation] | None = None  # from its interpreter, or else from PATH

    def configs(self, tree: Tree) -> list[Path]:
        """The files in its own places. Those with servers are gated when there is no policy and no flag."""
        found = self.find(tree) if self.find else (tree.root / place for place in self.usual_places)
        return [path for path in dict.fromkeys(found) if tree.is_file(path)]


def at_any_depth(place: str, tree: Tree) -> list[Path]:
    """`Host.find` for a host that reads the same file in whichever folder it is started."""
    return [tree.root / name for name in (place, *tree.matching(f"**/{place}"))]
