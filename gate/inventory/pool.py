"""Listing many servers at once, while the caller gets on with its own work."""

import resource
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus

from gate.inventory.channel import Unavailable
from gate.inventory.conversation import Listing
from gate.inventory.probe import ListingSettings, probe
from gate.model.launch import Launch
from gate.system.processes import Processes

_M_ARENA_MAX = -8
_FILES_PER_SERVER = 8  # three pipes, or an event loop and its connections
_FILES_FOR_THE_GATE = 24


@contextmanager
def listing(
    launches: Sequence[Launch], settings: ListingSettings
) -> Iterator[Callable[[], list[Listing | Unavailable]]]:
    """Entering starts the servers, and leaving ends them. The function waits for an answer to each launch."""
    pool = _Pool(launches, settings)
    try:
        pool.start()
        yield pool.answers
    finally:
        pool.close()


class _Job:
    answer: Listing | Unavailable

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.started, self.done = threading.Event(), threading.Event()

    def take_on(self, launch: Launch) -> bool:
        """Launches that are the same in every respect share an answer, which must hide the secrets of each."""
        if (launch.spec, launch.missing) != (self.launch.spec, self.launch.missing):
            return False
        earlier = self.launch.secrets
        self.launch = launch._replace(secrets=lambda: (*earlier(), *launch.secrets()))
        return True

    def run(self, settings: ListingSettings, processes: Processes) -> None:
        self.answer = probe(self.launch, settings, processes, self.started.set)
        self.started.set()
        self.done.set()

    def is_asked_to_sign_in(self) -> bool:
        return isinstance(self.answer, Unavailable) and self.answer.status == HTTPStatus.UNAUTHORIZED


class _Pool:
    def __init__(self, launches: Sequence[Launch], settings: ListingSettings) -> None:
        self._settings, self._processes = settings, Processes(settings.user)
        self._jobs: list[_Job] = []
        self._job_of_each_launch = [self._job_for(launch) for launch in launches]
        self._unattended = [job for job in self._jobs if job.launch.spec.oauth is None or not settings.may_sign_in]
        self._queue = deque(self._unattended)

    def start(self) -> None:
        """Returns once the first servers are starting, so that the caller's work does not hold them up."""
        first = self._unattended[: most_at_once(self._settings.jobs)]
        _fit_threads_in_address_space()
        for _ in first:
            threading.Thread(target=self._work, daemon=True).start()
        for job in first:
            job.started.wait()

    def answers(self) -> list[Listing | Unavailable]:
        for job in self._unattended:
            while not job.done.wait(0.2):
                done = sum(other.done.is_set() for other in self._unattended)
                self._settings.progress(f"Listing servers: {done} of {len(self._unattended)} done")
        self.close()  # before any sign-in: the user's browser is no server's child, and must outlive the run
        if self._settings.may_sign_in:
            for job in self._jobs:
                self._sign_in(job)
        return [job.answer for job in self._job_of_each_launch]

    def close(self) -> None:
        self._queue.clear()
        self._processes.close()

    def _job_for(self, launch: Launch) -> _Job:
        for job in self._jobs:
            if job.take_on(launch):
                return job
        self._jobs.append(_Job(launch))
        return self._jobs[-1]

    def _sign_in(self, job: _Job) -> None:
        spec = job.launch.spec
        if not job.done.is_set():
            job.run(self._settings, self._processes)
        elif spec.oauth is None and spec.client.signs_in_unasked and job.is_asked_to_sign_in():
            job.launch = job.launch._replace(spec=spec._replace(oauth={}))
            job.run(self._settings, self._processes)

    def _work(self) -> None:
        while True:
            try:
                job = self._queue.popleft()
            except IndexError:
                return
            job.run(self._settings, self._processes)


def most_at_once(wanted: int) -> int:
    """Under a low limit on open files, servers take turns."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return wanted
    return max(1, min(wanted, (limit - _FILES_FOR_THE_GATE) // _FILES_PER_SERVER))


def _fit_threads_in_address_space() -> None:
    """glibc reserves 64 MiB for each thread's heap, which under `ulimit -v` runs out long before memory does."""
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        getattr(ctypes.CDLL(None), "mallopt", lambda *_: 0)(_M_ARENA_MAX, 1)
