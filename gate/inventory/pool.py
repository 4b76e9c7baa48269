"""Listing many servers at once, while the caller gets on with its own work."""

import resource
import sys
import threading
from collections import deque
from collections.abc import Callable

from gate.basics.values import canonical
from gate.inventory.channel import Unavailable
from gate.inventory.conversation import Listing
from gate.inventory.probe import Manner, probe
from gate.model.launch import Launch
from gate.system.processes import Processes, User

_M_ARENA_MAX = -8


class Job:
    result: Listing | Unavailable

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.started, self.done = threading.Event(), threading.Event()

    def run(self, manner: Manner, processes: Processes) -> None:
        self.result = probe(self.launch, manner, processes, self.started.set)
        self.started.set()
        self.done.set()


class Pool:
    def __init__(self, manner: Manner, most: int, user: User | None) -> None:
        self._manner, self._most, self._processes = manner, most, Processes(user)
        self._jobs: dict[str, Job] = {}
        self._queue: deque[Job] = deque()
        self._sign_ins: list[Job] = []

    def add(self, launch: Launch) -> Job:
        """Servers that would be asked the same question in the same way share one job."""
        spec = launch.spec._replace(inherited={})
        key = canonical([spec, launch.missing])
        if key not in self._jobs:
            self._jobs[key] = job = Job(launch)
            (self._sign_ins if spec.oauth is not None and self._manner.may_sign_in else self._queue).append(job)
        return self._jobs[key]

    def start(self) -> None:
        """Returns once the first servers are starting, so that the caller's imports do not hold them up."""
        first = list(self._queue)[: self._most]
        _fit_threads_in_address_space()
        for _ in first:
            threading.Thread(target=self._work, daemon=True).start()
        for job in first:
            job.started.wait()

    def finish(self, progress: Callable[[str], None]) -> None:
        jobs = [job for job in self._jobs.values() if job not in self._sign_ins]
        for job in jobs:
            while not job.done.wait(0.2):
                progress(f"Listing servers: {sum(other.done.is_set() for other in jobs)} of {len(jobs)} done")

    def sign_in(self) -> None:
        """After `close`, one at a time: the user's browser is no server's child, and must outlive the run."""
        for job in self._jobs.values() if self._manner.may_sign_in else ():
            spec = job.launch.spec
            if job not in self._sign_ins and spec.client.signs_in_unasked and getattr(job.result, "status", 0) == 401:
                job.launch = job.launch._replace(spec=spec._replace(oauth={}))
                self._sign_ins.append(job)
        for job in self._sign_ins:
            job.run(self._manner, self._processes)

    def close(self) -> None:
        self._queue.clear()
        self._processes.close()

    def _work(self) -> None:
        while True:
            try:
                job = self._queue.popleft()
            except IndexError:
                return
            job.run(self._manner, self._processes)


def _fit_threads_in_address_space() -> None:
    """glibc reserves 64 MiB for each thread's heap, which under `ulimit -v` runs out long before memory does."""
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        getattr(ctypes.CDLL(None), "mallopt", lambda *_: 0)(_M_ARENA_MAX, 1)
