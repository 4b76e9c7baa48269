"""A server as a child process."""

import fcntl
import json
import os
import selectors
import subprocess
from contextlib import suppress
from time import monotonic

from gate.basics import limits
from gate.inventory import startup
from gate.inventory.channel import Closed, Message, too_much_output
from gate.inventory.framing import Lines
from gate.model.launch import Spec
from gate.system.processes import Processes

_LOG_BYTES = 64 * 1024


class Stdio:
    keeps_era = True

    def __init__(self, spec: Spec, processes: Processes) -> None:
        self.received = 0
        self._spec, self._processes, self._process = spec, processes, startup.start(spec, processes)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._pipes = self._process.stdin, self._process.stdout, self._process.stderr
        self._in, self._out, self._err = (pipe.fileno() for pipe in self._pipes)
        self._selector = selectors.PollSelector()
        for pipe in (self._out, self._err):
            self._selector.register(pipe, selectors.EVENT_READ)
        os.set_blocking(self._in, False)  # a server that does not read must not stall the gate
        with suppress(AttributeError, OSError):  # Linux: a large catalog comes in a few reads, not hundreds
            fcntl.fcntl(self._out, fcntl.F_SETPIPE_SZ, limits.MIB)
        self._lines, self._unsent, self._log = Lines(), bytearray(), b""

    def send(self, message: Message) -> None:
        self._unsent += json.dumps(message).encode() + b"\n"
        self._flush()

    def receive(self, until: float) -> Message | None:
        looked = False
        while (message := self._lines.next_message()) is None:
            if self._out not in self._selector.get_map():
                raise self._ended()
            if looked and monotonic() >= until:
                return None
            failed = self._process.poll()  # before reading, so that its last words are not lost
            if not self._pump(until) and failed:  # a child of it holds the pipe open
                raise self._ended()
            looked = True
        return message

    def log(self) -> str:
        """The end of its stderr, from a line's start: a secret that was cut in two could not be recognised."""
        if self._err in self._selector.get_map() and (self._err, 1) in [(k.fd, e) for k, e in self._selector.select(0)]:
            self._read_log()
        return (self._log.partition(b"\n")[2] if len(self._log) == _LOG_BYTES else self._log).decode("utf-8", "replace")

    def close(self) -> None:
        self._pipes[0].close()  # a container's client passes this on, which it could not do with a kill
        self._processes.kill(self._process)
        for pipe in self._pipes[1:]:
            pipe.close()

    def _flush(self) -> None:
        try:
            del self._unsent[: os.write(self._in, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()  # reading will tell why

    def _pump(self, until: float) -> bool:
        """Whether there was any output."""
        before = self.received
        if self._unsent:
            self._flush()
        for key, _ in self._selector.select(min(until - monotonic(), 0.01 if self._unsent else 0.25)):
            if key.fd == self._err:
                self._read_log()
                continue
            chunk = os.read(self._out, limits.MIB)
            self.received += len(chunk)
            if self.received > limits.SERVER_BYTES:
                raise too_much_output()
            self._lines.feed(chunk)
            if not chunk:
                self._selector.unregister(self._out)
        return self.received > before or self._out not in self._selector.get_map()

    def _read_log(self) -> None:
        if chunk := os.read(self._err, limits.MIB):
            self._log = (self._log + chunk)[-_LOG_BYTES:]
        else:
            self._selector.unregister(self._err)

    def _ended(self) -> Closed:
        try:
            status = self._process.wait(0.3)
            cause = f"it exited with status {status}" if status >= 0 else f"it was ended by signal {-status}"
        except subprocess.TimeoutExpired:
            cause = "it closed its output"
        return Closed(*startup.why_it_ended(self._spec, cause))
