"""Which commit approved a tool."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gate.lockfile import reading
from gate.model.finding import Stop
from gate.model.record import Record, record_in
from gate.system import git


class Approval(NamedTuple):
    commit: str
    author: str
    date: str
    may_be_older: bool  # the clone is shallow, and its history ends here


def approving_commit(path: Path, config: str, server: str, approves: Callable[[Record], bool]) -> Approval | None:
    """The commit since which the server's record has approved it without a break. None if that is not committed."""
    folder, name = path.resolve().parent, path.resolve().name

    def has_it(commit: str) -> bool:
        with suppress(Stop):
            record = record_in(
                reading.parse(path, git.run(folder, "show", f"{commit}:./{name}")).records, config, server
            )
            return record is not None and approves(record)
        return False

    found, tip = None, "HEAD" if has_it("HEAD") else None
    while tip:
        line = git.text(folder, "--literal-pathspecs", "log", "-1", "--format=%H%n%aN%n%as", tip, "--", name)
        commit, author, date = line.split("\n")
        parents = git.text(folder, "rev-parse", f"{commit}^@").split()
        is_cut_off = not parents and git.text(folder, "rev-parse", "--is-shallow-repository") == "true"
        found, tip = Approval(commit, author, date, is_cut_off), next(filter(has_it, parents), None)
    return found
