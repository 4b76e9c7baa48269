"""Starting other people's programs so that none of their processes outlives the run."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PR_SET_CHILD_SUBREAPER = 36


class User(NamedTuple):
    uid: int
    gid: int


class Processes:
    def __init__(self, user: User | None = None) -> None:
        self._user = user
        self._lock = threading.Lock()
        self._started: list[subprocess.Popen[bytes]] = []
        self._adopting = self._closed = False

    def start(self, command: Sequence[str], env: Mapping[str, str], cwd: str) -> "subprocess.Popen[bytes]":
        pipe, user = subprocess.PIPE, self._user
        with self._lock:
            if self._closed:
                raise InterruptedError("the run is ending")
            process = subprocess.Popen(
                [_utf8(word) for word in command],
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env={_utf8(name): _utf8(value) for name, value in env.items()},
                cwd=cwd,
                start_new_session=True,
                user=user and user.uid,
                group=user and user.gid,
                extra_groups=[] if user else None,
            )
            self._started.append(process)
            if not self._adopting:  # after the first start, which it would only delay
                self._adopting = _adopt_orphans(True)
        return process

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        """Nothing was asked of a server but a list, so there is nothing to wait for."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    def close(self) -> None:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            with self._lock:
                self._closed = True
            for process in self._started:
                if process.returncode is None:  # once it is reaped, its id may be another's
                    self.kill(process)
            for process in self._started:
                process.wait()
            while self._adopting and (orphans := _children()):
                for orphan in orphans:
                    with suppress(ProcessLookupError, ChildProcessError):
                        os.kill(orphan, signal.SIGKILL)
                        os.waitpid(orphan, 0)
            self._adopting = self._adopting and not _adopt_orphans(False)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _utf8(text: str) -> bytes:
    """As the config has it, whatever the locale here is."""
    return text.encode("utf-8", "surrogateescape")


def _adopt_orphans(adopt: bool) -> bool:
    """On Linux, a process that leaves its group to become a daemon then falls to the gate, which can end it."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(adopt), 0, 0, 0) == 0)


def _children() -> list[int]:
    """Those in other sessions. One in the gate's own was started by the shell that the gate replaced."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return []
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, ValueError):
            _, parent, _, session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if int(parent) == os.getpid() and int(session) != os.getsid(0):
                found.append(int(stat.parent.name))
    return found
