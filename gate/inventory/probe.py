"""Listing one server, over whichever transport it has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import NamedTuple

from gate.basics.phrases import code, names, one_line, shorten
from gate.inventory.channel import FailureKind, Unavailable
from gate.inventory.conversation import Listing
from gate.inventory.eras import list_server
from gate.inventory.rpc import Rpc
from gate.inventory.stdio import Stdio
from gate.model.launch import Launch
from gate.secrets.redactor import Redactor, Secret
from gate.system.processes import Processes, User

_LOG_LINES = 6


class ListingSettings(NamedTuple):
    watch: float  # seconds to wait for `list_changed`
    jobs: int  # the most servers at once
    user: User | None = None  # to run them as
    resources: bool = False  # list the concrete resources too
    may_sign_in: bool = False
    progress: Callable[[str], None] = lambda text: None


def probe(
    launch: Launch, settings: ListingSettings, processes: Processes, started: Callable[[], None]
) -> Listing | Unavailable:
    """`started` is called once the server is on its way. A failure comes back redacted."""
    spec, log = launch.spec, ""
    issued: set[Secret] = set()

    @contextmanager
    def run_command() -> Iterator[Rpc]:
        nonlocal log
        channel = Stdio(spec, processes)
        try:
            started()
            yield Rpc(channel, spec, monotonic() + spec.timeout)
        finally:
            log = channel.log()
            channel.close()

    try:
        _require_inputs(launch, settings)
        if not spec.url:
            return list_server(run_command, settings.watch, settings.resources)._replace(log=log)
        started()
        from gate.inventory.remote import list_remote  # the SDK is slow to import

        return list_remote(spec, settings.watch, settings.resources, issued)._replace(issued=tuple(issued))
    except Unavailable as failure:
        return redacted(failure, log, (*launch.secrets(), *issued))
    except Exception as error:  # whatever a server provokes, the others are still judged
        return Unavailable(f"the gate failed on its answer ({type(error).__name__})", "please report this as a bug")


def redacted(failure: Unavailable, log: str, secrets: tuple[Secret, ...]) -> Unavailable:
    redactor = Redactor(secrets, keep_words=False)
    safe = Unavailable(one_line(redactor.text(failure.cause), 400), failure.remedy, failure.kind, status=failure.status)
    lines = [line.rstrip() for line in redactor.text(log).splitlines() if line.strip()]
    safe.log = tuple(shorten(line, 240) for line in lines[-_LOG_LINES:])
    return safe


def _require_inputs(launch: Launch, settings: ListingSettings) -> None:
    spec = launch.spec
    if launch.missing:
        verb = "is" if len(launch.missing) == 1 else "are"
        remedy = "set it, or give it a stand-in under `variables` in the policy"
        raise Unavailable(f"{names(launch.missing, 10)} {verb} unset or empty", remedy)
    if spec.absent_file:
        cause = f"its file of variables, {code(spec.absent_file)}, does not exist"
        remedy = "create it, or give the server a `launch:` stand-in or `inventory: recorded` in the policy"
        raise Unavailable(cause, remedy, FailureKind.UNREACHABLE)
    if spec.url and spec.oauth is not None and not settings.may_sign_in:
        cause = "it needs an OAuth sign-in, which only `mcp-gate lock` at a terminal does"
        remedy = (
            "give it `inventory: recorded` in the policy and run `mcp-gate lock` at a terminal, "
            "or give it a `launch:` stand-in with a token header"
        )
        raise Unavailable(cause, remedy, FailureKind.UNREACHABLE)
