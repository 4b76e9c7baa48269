"""Writing versions into configs, for `pin` and `upgrade`. Nothing is saved."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gate.basics.phrases import code
from gate.documents.edit import Refusal
from gate.engine.project import Project
from gate.engine.rewrite import Rewrite, rewritten
from gate.model.document import Place
from gate.model.edit import Substitution
from gate.model.origin import Origin
from gate.rules.packages import place_of
from gate.rules.state import ServerState

_SHARED = "it is written once for several servers, and not all of them can have this version"


class Pin(NamedTuple):
    """A version for one package or image of one server."""

    state: ServerState
    origin: Origin
    version: str

    @property
    def text(self) -> str:
        return self.origin.stem + self.version

    @property
    def place(self) -> Place:
        return place_of(self.state, self.origin)

    def is_for(self, state: ServerState) -> bool:
        """`state` may be of the project before the edit, or after it."""
        return (state.key, state.name) == (self.state.key, self.state.name)


class Pinning(NamedTuple):
    rewrite: Rewrite
    made: Sequence[Pin]
    refused: Mapping[Pin, str]  # with the reason

    def changes(self, state: ServerState) -> bool:
        return any(pin.is_for(state) for pin in self.made)


def pinned(project: Project, pins: Sequence[Pin]) -> Pinning:
    """Those that can be written without changing anything else are made, and the others refused."""
    refused = {pin: "its version is not written in its entry" for pin in pins if not _find(pin, pin.place.data)}
    while True:
        wanted = [pin for pin in pins if pin not in refused]
        try:
            rewrite = rewritten(project, list(_substitutions(wanted)))
        except Refusal as refusal:
            refused |= {pin: refusal.reason for pin in wanted if pin.place == refusal.change.place}
            continue
        if not (astray := _astray(project, rewrite.project, wanted)):
            return Pinning(rewrite, wanted, refused)
        refused |= astray


def _find(pin: Pin, word: object) -> re.Match[str] | None:
    """The word may be `--from=a`, `a,b` or a shell's script."""
    return re.search(rf"(?<![^ =,]){re.escape(pin.origin.written)}(?![^ ,])", word) if isinstance(word, str) else None


def _substitutions(pins: Sequence[Pin]) -> Iterator[Substitution]:
    words: dict[tuple[ServerState, int], Substitution] = {}
    for pin in pins:
        key = pin.state, pin.origin.word
        place, old, new = words.get(key) or (pin.place, pin.place.data, pin.place.data)
        if found := _find(pin, new):
            words[key] = Substitution(place, old, new[: found.start()] + pin.text + new[found.end() :])
    yield from words.values()


def _astray(before: Project, after: Project, pins: Sequence[Pin]) -> dict[Pin, str]:
    """Reads the edited files back. Configs can share a file, and a version comes from a lockfile or a registry."""
    edited = {(state.key, state.name): state.origins for state in after.servers}
    found: dict[Pin, str] = {}
    for state in before.servers if pins else ():
        own = {pin.origin: pin for pin in pins if pin.state is state}
        meant = [(one.label, own[one].text if one in own else one.written) for one in state.origins]
        now = edited.get((state.key, state.name), ())
        floating = {one.written for one in now if one.floats or not one.is_certain}
        if meant != [(one.label, one.written) for one in now] or any(pin.text in floating for pin in own.values()):
            sharing = [pin for pin in pins if pin.origin.written in (one.written for one in state.origins)]
            unread = {pin: f"{code(pin.text)} would not be read back as a version" for pin in own.values()}
            found |= unread or dict.fromkeys(sharing or pins, _SHARED)
    return found
