"""What a user asked for, from the command line or from the action's inputs."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

_NAME_THE_FILES = ("config", "policy", "extends", "lockfile", "hermes")
_ONLY_DELIVER = ("format", "sarif", "report", "comment", "run_as")


class Options(NamedTuple):
    command: str
    config: Sequence[str] = ()
    policy: str | None = None
    extends: Sequence[str] = ()
    lockfile: str | None = None
    hermes: str | None = None
    format: str = "text"
    verbose: bool = False
    server: Sequence[str] = ()
    offline: bool = False
    strict: bool = False
    watch_ms: float | None = None
    jobs: int = 32
    run_as: str | None = None
    start_servers: bool = False
    base: str | None = None
    changed: bool = False
    sarif: str | None = None
    report: str | None = None
    comment: bool = False
    approve: Sequence[str] = ()
    inventory: Sequence[str] = ()
    name: str = ""
    diff: bool = False
    keep: str | None = None
    risk: str | None = None
    min_age: int = 7
    hermes_python: str | None = None
    github: bool = False
    runner: bool = False
    action: str | None = None
    owner: str | None = None

    def again(self, command: str, *more: str) -> str:
        """The command line for another command on the same files and servers."""
        kept = _NAME_THE_FILES if command == "validate" else ("server", *_NAME_THE_FILES)
        return self._line([command, *more], kept)

    def retry(self) -> str:
        """This command line, without what only says where the report goes. Nothing that narrows it is lost."""
        words = [self.command, self.name] if self.name else [self.command]
        return self._line(words, [key for key in self._fields if key not in ("command", "name", *_ONLY_DELIVER)])

    def _line(self, words: list[str], fields: Sequence[str]) -> str:
        for field in fields:
            if (value := getattr(self, field)) != self._field_defaults[field]:
                flag = "--" + field.replace("_", "-")
                values = value if isinstance(value, list | tuple) else [value]
                words += [flag] if value is True else [word for one in values for word in (flag, str(one))]
        return shlex.join(["mcp-gate", *words])
