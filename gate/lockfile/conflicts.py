"""What can be saved of a lockfile with merge conflict markers."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gate.documents.conflicts import sides
from gate.lockfile import reading
from gate.lockfile.format2 import entry_of
from gate.model.finding import Stop
from gate.model.record import Lock, Record
from gate.system import files, git


def marked_sides(path: Path, content: bytes) -> list[Lock]:
    return _readable(path, (text.encode() for text in sides(files.decode(path, content))))


def merging_sides(path: Path) -> list[Lock]:
    """While git still has them. Unlike the marked sides, these have none of each other's lines."""
    return _readable(path, (git.run(path.parent, "show", f":{stage}:./{path.name}") for stage in (2, 3)))


def _readable(path: Path, contents: Iterable[bytes | None]) -> list[Lock]:
    found = []
    for content in filter(None, contents):
        with suppress(Stop):
            found.append(reading.parse(path, content).records)
    return found


def undisputed(locks: Iterable[Lock]) -> Lock:
    """The records that the sides do not disagree about."""
    versions: dict[tuple[str, str], list[Record]] = {}
    for lock in locks:
        for config, records in lock.items():
            for server, record in records.items():
                versions.setdefault((config, server), []).append(record)
    agreed: dict[str, dict[str, Record]] = {config: {} for config, _ in versions}
    for (config, server), found in versions.items():
        if found[0].intact and entry_of(found[0]) == entry_of(found[-1]):
            agreed[config][server] = found[0]
    return agreed
