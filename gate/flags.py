"""The commands and their flags."""

import argparse
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gate import __version__
from gate.model.options import Options


class _Once(argparse.Action):
    """argparse would keep the last of two values, and drop the other without a word."""

    def __call__(
        self, parser: argparse.ArgumentParser, found: argparse.Namespace, value: Any, flag: Any = None
    ) -> None:
        if hasattr(found, self.dest):
            advice = "; add a second policy with --extends" if self.dest == "policy" else ""
            parser.error(f"{flag} is given twice, and takes one value{advice}")
        setattr(found, self.dest, value)


class Flag(NamedTuple):
    name: str
    settings: dict[str, Any]  # for `add_argument`


def _text(text: str) -> str:
    if not text:  # as from a variable that is unset; to go on without the flag would check less
        raise argparse.ArgumentTypeError("is empty")
    return text


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return int(text)

    return whole_number


def _switch(name: str, meaning: str) -> Flag:
    return Flag(name, {"action": "store_true", "help": meaning})


def _single(name: str, value: str, meaning: str, **checks: Any) -> Flag:
    return Flag(name, {"action": _Once, "metavar": value, "type": _text, "help": meaning, **checks})


def _repeated(name: str, value: str, meaning: str) -> Flag:
    return Flag(name, {"action": "append", "metavar": value, "type": _text, "help": meaning})


_SERVER = _repeated("--server", "NAME", "only this server")
_OFFLINE = _switch("--offline", "start nothing; use the lockfile's record")
_WATCH = _single("--watch-ms", "MS", "how long to watch for `list_changed` (default: 100)", type=_at_least(0))
_START = _switch("--start-servers", "start servers even under pull_request_target and workflow_run")
_DIFF = _switch("--diff", "show the edit, and save nothing")
_STARTING = (
    _SERVER,
    _WATCH,
    _single("--jobs", "N", "how many servers to list at once (default: 32)", type=_at_least(1)),
    _single("--run-as", "USER", "start servers as this user (needs root)"),
    _START,
)
_LISTING = (*_STARTING, _OFFLINE)
_PUBLISHING = (
    _switch("--strict", "fail on warnings too"),
    _single("--sarif", "PATH", "also write SARIF to this file"),
    _single("--report", "PATH", "also write Markdown, sized for a pull request, to this file"),
    _switch("--comment", "in GitHub Actions, keep the report in one comment on the pull request"),
)
_EVERY_COMMAND = (
    _repeated("--config", "PATH", "a config, or a glob (default: the policy's `configs`, or the usual places)"),
    _single("--policy", "PATH", "the policy (default: mcp-gate.yaml, here or in a folder above)"),
    _repeated("--extends", "PATH", "one more policy, which binds the repository's"),
    _single("--lockfile", "PATH", "the lockfile (default: mcp-gate.lock.json beside the policy)"),
    _single("--hermes", "RELEASE", "the Hermes release whose rules apply (default: the policy's, or the newest known)"),
    _single(
        "--format", "FORMAT", "text (default), json, markdown or sarif", choices=("text", "json", "markdown", "sarif")
    ),
    _switch("--verbose", "fold nothing, and give the reason for each risk class"),
)


class Command(NamedTuple):
    summary: str
    flags: Sequence[Flag]


COMMANDS = {
    "init": Command(
        "Find the configs, and write a commented policy and a first lockfile",
        (
            _OFFLINE,
            _switch("--github", "add workflows, CODEOWNERS lines and a ruleset"),
            _switch("--runner", "with --github: use the action that runs on the runner, not in a container"),
            _single("--action", "OWNER/REPO@COMMIT", "where the workflows take the action from"),
            _single("--owner", "@TEAM", "who reviews changes to the gate's files"),
        ),
    ),
    "validate": Command("Check schemas and config-only rules; starts nothing", _PUBLISHING),
    "tools": Command(
        "Show the effective list, and what is filtered out",
        (_single("--risk", "CLASS,...", "only the tools of these classes"), *_LISTING),
    ),
    "lock": Command(
        "Take the inventory, show what changes, and approve it",
        (
            _repeated("--approve", "SERVER:PATTERN", "approve only these tools"),
            _repeated("--inventory", "SERVER=FILE", "take a server's inventory from a saved `tools/list` answer"),
            _single("--base", "REF", "also approve what only `check --base REF` finds"),
            *_LISTING,
            *_PUBLISHING,
        ),
    ),
    "check": Command(
        "Fail if the agent would get what is not approved",
        (
            _single("--base", "REF", "also hold the change to this commit's policy"),
            _switch("--changed", "with --base: start only the servers that the change could affect"),
            *_LISTING,
            *_PUBLISHING,
        ),
    ),
    "explain": Command(
        "Trace a tool from its server to the lockfile, or show a rule's page",
        (
            Flag("name", {"metavar": "NAME", "help": "a tool's original or registered name, a rule, or `rules`"}),
            *_LISTING,
        ),
    ),
    "tighten": Command(
        "Rewrite filters as literal allowlists, and close platforms",
        (_DIFF, _single("--keep", "RISK,...", "keep only the tools of these classes"), *_LISTING),
    ),
    "pin": Command("Write each floating package's approved version into its config", (_DIFF, *_LISTING)),
    "upgrade": Command(
        "Move pins to the newest release, and lock",
        (
            _single("--min-age", "DAYS", "how old a release has to be (default: 7)", type=_at_least(0)),
            *_STARTING,
            *_PUBLISHING,
        ),
    ),
    "verify": Command(
        "Read the list back from a real Hermes",
        (
            _single("--hermes-python", "PATH", "the Python that has Hermes (default: that of the `hermes` on PATH)"),
            *(_SERVER, _WATCH, _START),
            *_PUBLISHING,
        ),
    ),
}


def parse(arguments: Sequence[str]) -> Options:
    parser = argparse.ArgumentParser(
        "mcp-gate",
        description="Gate the MCP tools that an agent really gets.",
        epilog="Exit status: 0 passed, 1 found an error, 2 could not decide. Start with `mcp-gate init`.",
    )
    parser.add_argument("--version", action="version", version=f"mcp-gate {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, flags) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary + ".", argument_default=argparse.SUPPRESS)
        for flag in (*flags, *_EVERY_COMMAND):
            command.add_argument(flag.name, **flag.settings)
    if not arguments:
        parser.print_help(sys.stderr)
        parser.exit(2)
    return Options(**vars(parser.parse_args(arguments)))
