"""The entry point: runs one command, and ends with its exit status whatever happens."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from gate import flags, github
from gate.engine.deliver import deliver, stopped
from gate.model.finding import Stop
from gate.model.options import Options

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_HELD_BACK = "No server was started, because this event runs with secrets. `--start-servers` overrides that."


def run(options: Options) -> int:
    held_back = github.event_has_secrets() and not (options.start_servers or options.offline)
    if held_back:
        options = options._replace(offline=True)
    try:
        result = import_module(f"gate.commands.{options.command}").run(options)
    except Stop as stop:
        result = stopped(stop, options)
    if held_back and options.command != "validate":
        result = result._replace(notes=[*result.notes, _HELD_BACK])
    return deliver(result, options)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    gc.disable()  # a short run that builds large trees and no cycles: collecting would take a third of its time
    sys.setswitchinterval(0.0005)  # a server's answer must not wait for the main thread, which reads the lockfile
    _open_streams()
    options = flags.parse(sys.argv[1:] if arguments is None else arguments)
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, _interrupt)
    try:
        status = run(options)
    except _Interrupted as interruption:
        status = 128 + interruption.args[0]
        _complain("mcp-gate: interrupted")
    except Exception as error:  # Python's own status for a crash is 1, which would read as a verdict
        status = 2
        where = traceback.extract_tb(error.__traceback__)[-1]
        cause = getattr(error, "strerror", None) or f"{type(error).__name__} at {where.filename}:{where.lineno}"
        _complain(f"mcp-gate: could not decide: {cause}")
        if os.environ.get("MCP_GATE_TRACEBACK"):  # its message may quote a secret, so it is shown only on request
            _complain(traceback.format_exc())
    os._exit(status)  # the report is flushed and the servers are gone; freeing each object would only cost time


class _Interrupted(BaseException):
    """Raised by a signal, so that every `finally` on the way out stops its servers."""


def _interrupt(number: int, _: object) -> None:
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise _Interrupted(number)


def _open_streams() -> None:
    """A closed one is opened on nothing, or else the next file would get its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


def _complain(text: str) -> None:
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)
