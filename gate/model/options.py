"""What a user asked for, from the command line or from the action's inputs."""

from collections.abc import Sequence
from typing import NamedTuple


class Options(NamedTuple):
    command: str
    config: Sequence[str] = ()
    policy: str | None = None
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
    sarif: str | None = None
    report: str | None = None
    comment: bool = False
    approve: Sequence[str] = ()
    inventory: Sequence[str] = ()
    name: str = ""
    diff: bool = False
    keep: str | None = None
    hermes_python: str | None = None
    github: bool = False
    action: str | None = None
    owner: str | None = None

    def again(self, command: str, *more: str) -> str:
        """The command line for another command on the same files and servers."""
        kept = ["server"] * (command != "validate") + ["config", "policy", "lockfile", "hermes"]
        return self._line([command, *more], kept)

    def retry(self) -> str:
        """This command line, without what only says where the report goes. Nothing that narrows it is lost."""
        dropped = ("command", "name", "format", "sarif", "report", "comment", "run_as")
        return self._line(
            [self.command, *filter(None, [self.name])], [key for key in self._fields if key not in dropped]
        )

    def _line(self, words: list[str], fields: Sequence[str]) -> str:
        from shlex import join

        for field in fields:
            if (value := getattr(self, field)) != self._field_defaults[field]:
                flag = "--" + field.replace("_", "-")
                values = value if isinstance(value, list | tuple) else [value]
                words += [flag] if value is True else [word for one in values for word in (flag, str(one))]
        return join(["mcp-gate", *words])
