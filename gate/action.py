"""The GitHub Action: its inputs as a command line. Arguments that it is given are added to that."""

import os
import sys
from collections.abc import Mapping

from gate import cli
from gate.engine.deliver import deliver, stopped
from gate.github import base
from gate.model.finding import Stop, cannot
from gate.model.options import Options

_COMMANDS = ("check", "lock", "upgrade", "validate")
_DEFAULT_REPORT = "mcp-gate-report.md"


class Inputs:
    """A step's `with`, as flags."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        # A container gets a name with its hyphens, and a shell with underscores. One that was left out is empty.
        self.given = {
            name.removeprefix("INPUT_").lower().replace("_", "-"): value.strip()
            for name, value in environ.items()
            if name.startswith("INPUT_") and value.strip()
        }

    def values(self, *names: str) -> list[str]:
        return [f"--{name}={self.given[name]}" for name in names if name in self.given]

    def lists(self, *names: str) -> list[str]:
        lines = [(name, line.strip()) for name in names for line in self.given.get(name, "").splitlines()]
        return [f"--{name}={line}" for name, line in lines if line]

    def switches(self, *names: str) -> list[str]:
        return [f"--{name}" for name in names if self.is_on(name)]

    def is_on(self, name: str) -> bool:
        value = self.given.get(name, "false").lower()
        if value not in ("true", "false"):
            raise _bad_input(name, "true or false")
        return value == "true"


def _bad_input(name: str, expected: str) -> Stop:
    return cannot(f"the input `{name}` must be {expected}", "correct the step's `with`")


def arguments(inputs: Inputs) -> list[str]:
    command = inputs.given.get("command", "check")
    if command not in _COMMANDS:
        raise _bad_input("command", f"one of {', '.join(_COMMANDS)}")
    found = [
        command,
        f"--report={inputs.given.get('report', _DEFAULT_REPORT)}",
        *inputs.lists("config", "extends"),
        *inputs.values("policy", "lockfile", "hermes", "sarif"),
        *inputs.switches("strict", "comment"),
    ]
    if command != "validate":
        found += [*inputs.lists("server"), *inputs.switches("offline", "start-servers")]
    if command == "check":
        found += inputs.values("base")
        if base.event_has_one() and not (base.is_named() or "base" in inputs.given):
            raise _bad_input("base", "given, since the event names no base commit")
        if inputs.is_on("changed") and ("base" in inputs.given or base.event_has_one()):
            found.append("--changed")
    if command == "upgrade":
        if inputs.is_on("offline"):
            raise _bad_input("offline", "false for `upgrade`, which starts each new release")
        if not inputs.given.get("min-age", "0").isdecimal():
            raise _bad_input("min-age", "a number of days")
        found += inputs.values("min-age")
    return found


def _enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError:
        raise _bad_input("working-directory", "a folder") from None


def main() -> None:
    inputs = Inputs(os.environ)
    try:
        _enter(inputs.given.get("working-directory", "."))
        found = arguments(inputs)
    except Stop as stop:
        options = Options("check")
        sys.exit(deliver(stopped(stop, options), options))
    # The image's own argument is about servers, and `validate` starts none.
    cli.main(found if found[0] == "validate" else [*found, *sys.argv[1:]])


if __name__ == "__main__":
    main()
