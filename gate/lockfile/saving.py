"""Saving the lockfile, alone or with the configs that change along with it."""

from collections.abc import Mapping
from pathlib import Path

from gate.basics.values import EMPTY
from gate.lockfile import layout, reading
from gate.model.record import Lock, record_in
from gate.system import files


def save(path: Path, loaded: bytes | None, before: Lock, after: Lock, others: Mapping[Path, bytes] = EMPTY) -> bool:
    """Returns whether the lockfile changed. `loaded` is its content when the run began, and `before` its records."""
    with files.exclusively(path.parent):
        present = reading.read(path)
        if present != loaded:  # another run has locked meanwhile
            after = _on_top(reading.parse(path, present).records, before, after)
        content = layout.render(after)
        changes = content != (present or b"").replace(b"\r\n", b"\n")  # a checkout may change line ends
        files.replace_all({**others, path.resolve(): content} if changes else others)
    return changes


def _on_top(theirs: Lock, before: Lock, ours: Lock) -> Lock:
    """Their lockfile, with the records that this run changed."""
    merged = {config: dict(theirs.get(config, {})) for config in (*theirs, *ours)}
    for config, records in merged.items():
        for server in {*before.get(config, ()), *ours.get(config, ())}:
            if (record := record_in(ours, config, server)) is None:
                records.pop(server, None)
            elif record != record_in(before, config, server):
                records[server] = record
    return {config: records for config, records in merged.items() if records or config in ours}
