"""The command line."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from gate import __version__
from gate.model.options import Options

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_LISTS = "server offline watch-ms jobs run-as start-servers"
_PUBLISHES = "strict sarif report comment"
_COMMANDS = {
    "init": ("Find the configs, and write a commented policy and a first lockfile", "offline github action owner"),
    "validate": ("Check schemas and config-only rules; starts nothing", _PUBLISHES),
    "tools": ("Show the effective list, and what is filtered out", _LISTS),
    "lock": ("Take the inventory, show what changes, and approve it", f"{_LISTS} approve inventory {_PUBLISHES}"),
    "check": ("Fail if the agent would get what is not approved", f"{_LISTS} base {_PUBLISHES}"),
    "explain": ("Trace a tool from its server to the lockfile, or show a rule's page", f"name {_LISTS}"),
    "tighten": ("Rewrite filters as literal allowlists", f"{_LISTS} diff keep"),
    "verify": ("Read the list back from a real Hermes", f"hermes-python server watch-ms start-servers {_PUBLISHES}"),
}
_COMMON = "config policy lockfile hermes format verbose"


def _number(least: int) -> Any:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return int(text)

    return whole_number


def _text(text: str) -> str:
    if not text:  # as from a variable that is unset; to go on without the flag would check less
        raise argparse.ArgumentTypeError("is empty")
    return text


# Each flag's metavariable (none for a switch, a trailing `+` if it can be repeated) and its help.
_FLAGS = {
    "config": ("PATH+", "a config, or a glob (default: the policy's `configs`, or the usual places)"),
    "policy": ("PATH", "the policy (default: mcp-gate.yaml, here or in a folder above)"),
    "lockfile": ("PATH", "the lockfile (default: mcp-gate.lock.json beside the policy)"),
    "hermes": ("RELEASE", "the Hermes release whose rules apply (default: the policy's, or the newest known)"),
    "format": ("FORMAT", "text (default), json, markdown or sarif"),
    "verbose": ("", "fold nothing, and give the reason for each risk class"),
    "server": ("NAME+", "only this server"),
    "offline": ("", "start nothing; use the lockfile's record"),
    "watch-ms": ("MS", "how long to watch for `list_changed` (default: 100)"),
    "jobs": ("N", "how many servers to list at once (default: 32)"),
    "run-as": ("USER", "start servers as this user (needs root)"),
    "start-servers": ("", "start servers even under pull_request_target and workflow_run"),
    "strict": ("", "fail on warnings too"),
    "base": ("REF", "also hold the change to this commit's policy"),
    "sarif": ("PATH", "also write SARIF to this file"),
    "report": ("PATH", "also write Markdown, sized for a pull request, to this file"),
    "comment": ("", "in GitHub Actions, keep the report in one comment on the pull request"),
    "approve": ("SERVER:PATTERN+", "approve only these tools"),
    "inventory": ("SERVER=FILE+", "take a server's inventory from a saved `tools/list` answer"),
    "diff": ("", "show the edit, and save nothing"),
    "keep": ("RISK,...", "keep only the tools of these classes"),
    "hermes-python": ("PATH", "the Python that has Hermes (default: that of the `hermes` on PATH)"),
    "github": ("", "add workflows, CODEOWNERS lines and a ruleset"),
    "action": ("OWNER/REPO@COMMIT", "where the workflows take the action from"),
    "owner": ("@TEAM", "who reviews changes to the gate's files"),
}
_CHECKS: dict[str, dict[str, Any]] = {
    "format": {"choices": ("text", "json", "markdown", "sarif")},
    "watch-ms": {"type": _number(0)},
    "jobs": {"type": _number(1)},
}


def parse(arguments: Sequence[str]) -> Options:
    epilog = "Exit status: 0 passed, 1 found an error, 2 could not decide. Start with `mcp-gate init`."
    parser = argparse.ArgumentParser(
        "mcp-gate", description="Gate the MCP tools that an agent really gets.", epilog=epilog
    )
    parser.add_argument("--version", action="version", version=f"mcp-gate {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        summary, own = _COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=summary + ".", argument_default=argparse.SUPPRESS)
        for flag in f"{own} {_COMMON}".split():
            if flag == "name":
                command.add_argument(
                    "name", metavar="NAME", help="a tool's original or registered name, a rule, or `rules`"
                )
                continue
            value, text = _FLAGS[flag]
            kind: dict[str, Any] = {"action": "store_true"}
            if value:
                kind = {
                    "metavar": value.rstrip("+"),
                    "action": "append" if value[-1] == "+" else "store",
                    "type": _text,
                }
            command.add_argument(f"--{flag}", help=text, **kind | _CHECKS.get(flag, {}))
    if not arguments:
        parser.print_help(sys.stderr)
        parser.exit(2)
    return Options(**vars(parser.parse_args(arguments)))


def run(options: Options) -> int:
    from gate import github
    from gate.model.finding import Stop

    held_back = github.event_has_secrets() and not (options.start_servers or options.offline)
    if held_back:
        options = options._replace(offline=True)
    try:
        result = import_module(f"gate.commands.{options.command}").run(options)
    except Stop as stop:
        from gate.engine.deliver import stopped

        result = stopped(stop, options)
    if held_back and options.command != "validate":
        note = "No server was started, because this event runs with secrets. `--start-servers` overrides that."
        result = result._replace(notes=[*result.notes, note])
    from gate.engine.deliver import deliver

    return deliver(result, options)


class _Interrupted(BaseException):
    """Raised by a signal, so that every `finally` on the way out stops its servers."""


def _interrupt(number: int, _: object) -> None:
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise _Interrupted(number)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    gc.disable()  # a short run that builds large trees and no cycles: collecting would take a third of its time
    sys.setswitchinterval(0.0005)  # a server must not wait for its turn while the main thread works ahead
    options = parse(sys.argv[1:] if arguments is None else arguments)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, _interrupt)
    try:
        status = run(options)
    except _Interrupted as interruption:
        status = 128 + interruption.args[0]
        print("mcp-gate: interrupted", file=sys.stderr)
    except Exception as error:  # Python's own status for a crash is 1, which would read as a verdict
        import traceback

        status = 2
        where = traceback.extract_tb(error.__traceback__)[-1]
        cause = getattr(error, "strerror", None) or f"{type(error).__name__} at {where.filename}:{where.lineno}"
        print(f"mcp-gate: could not decide: {cause}", file=sys.stderr)
        if os.environ.get("MCP_GATE_TRACEBACK"):  # its message may quote a secret, so it is shown only on request
            traceback.print_exc()
    sys.stderr.flush()
    os._exit(status)  # the report is flushed and the servers are gone; freeing each object would only cost time
