"""The GitHub Action: its inputs as a command line. Arguments that it is given are added to that."""

import os
import sys
from collections.abc import Mapping

from gate import cli, github
from gate.model.finding import cannot
from gate.model.options import Options

_COMMANDS = ("check", "lock", "validate")
_VALUES = ("policy", "lockfile", "hermes", "sarif")
_SWITCHES = ("strict", "comment")


class _BadInput(Exception):
    pass


def arguments(inputs: Mapping[str, str]) -> list[str]:
    def switch(name: str) -> list[str]:
        value = inputs.get(name, "false").lower()
        if value not in ("true", "false"):
            raise _BadInput(f"the input `{name}` must be true or false")
        return [f"--{name}"] * (value == "true")

    def each(name: str) -> list[str]:
        return [f"--{name}={line.strip()}" for line in inputs.get(name, "").splitlines() if line.strip()]

    command = inputs.get("command", "check")
    if command not in _COMMANDS:
        raise _BadInput(f"the input `command` must be one of {', '.join(_COMMANDS)}")
    found = [command, f"--report={inputs.get('report', 'mcp-gate-report.md')}", *each("config")]
    found += [f"--{name}={inputs[name]}" for name in _VALUES if name in inputs]
    found += [flag for name in _SWITCHES for flag in switch(name)]
    if command != "validate":
        found += [*each("server"), *switch("offline"), *switch("start-servers")]
    if command == "check" and (base := inputs.get("base") or _base_of_event()):
        found.append(f"--base={base}")
    return found


def _base_of_event() -> str | None:
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    if name not in ("pull_request", "pull_request_target", "merge_group"):
        return None
    base = github.event("merge_group", "base_sha") or github.event("pull_request", "base", "sha")
    if not isinstance(base, str):
        raise _BadInput(f"the {name} event names no base commit; give the input `base`")
    return base


def main() -> None:
    # The runner keeps the hyphens of an input's name, and passes one that was left out as an empty text.
    inputs = {
        name[6:].lower(): value.strip()
        for name, value in os.environ.items()
        if name.startswith("INPUT_") and value.strip()
    }
    try:
        os.chdir(inputs.get("working-directory", "."))
        found = arguments(inputs)
    except (_BadInput, OSError) as error:
        from gate.engine.deliver import deliver, stopped

        problem = str(error) if isinstance(error, _BadInput) else "the input `working-directory` is not a folder"
        options = Options("check")
        sys.exit(deliver(stopped(cannot(problem, "correct the step's `with`"), options), options))
    cli.main(found + (sys.argv[1:] if found[0] != "validate" else []))


if __name__ == "__main__":
    main()
