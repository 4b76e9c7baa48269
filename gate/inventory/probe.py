"""Listing one server, over whichever transport it has."""

from collections.abc import Callable
from time import monotonic, sleep
from typing import NamedTuple

from gate.basics.phrases import code, names, one_line, shorten
from gate.inventory.channel import FailureKind, Unavailable
from gate.inventory.conversation import Conversation, Listing
from gate.inventory.stdio import Stdio
from gate.model.launch import Launch, Spec
from gate.secrets.redactor import Redactor, Secret
from gate.system.processes import Processes, User

_RETRY_PAUSES = (0.2, 0.6)
_SIGN_IN_SECONDS = 300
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
    log = ""
    issued: set[Secret] = set()
    try:
        if launch.missing:
            verb = "is" if len(launch.missing) == 1 else "are"
            remedy = "set it, or give it a stand-in under `variables` in the policy"
            raise Unavailable(f"{names(launch.missing, 10)} {verb} unset or empty", remedy)
        if launch.spec.absent_file:
            remedy = "create it, or give the server a `launch:` stand-in or `inventory: recorded` in the policy"
            raise Unavailable(
                f"its file of variables, {code(launch.spec.absent_file)}, does not exist",
                remedy,
                FailureKind.UNREACHABLE,
            )
        if launch.spec.url:
            started()
            return _over_http(launch.spec, settings, issued)._replace(issued=tuple(issued))
        deadline = monotonic() + launch.spec.timeout
        channel = Stdio(launch.spec, processes)
        try:
            started()
            listing = Conversation(channel, launch.spec, deadline).take(settings.watch, settings.resources)
        finally:
            log = channel.log()
            channel.close()
        return listing._replace(log=log)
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


def _over_http(spec: Spec, settings: ListingSettings, issued: set[Secret]) -> Listing:
    auth = None
    if spec.oauth is not None and not settings.may_sign_in:
        remedy = (
            "give it `inventory: recorded` in the policy and run `mcp-gate lock` at a terminal, "
            "or give it a `launch:` stand-in with a token header"
        )
        raise Unavailable(
            "it needs an OAuth sign-in, which only `mcp-gate lock` at a terminal does", remedy, FailureKind.UNREACHABLE
        )
    from gate.inventory.http import Http
    from gate.inventory.http_errors import NOT_STREAMABLE

    if spec.oauth is not None:
        from gate.inventory.oauth import sign_in

        auth, spec = sign_in(spec), spec._replace(timeout=spec.timeout + _SIGN_IN_SECONDS)
    deadline = monotonic() + spec.timeout

    def attempt(sse: bool) -> Listing:
        pauses = list(_RETRY_PAUSES)
        while True:
            channel = Http(spec, sse, auth, issued)
            try:
                return Conversation(channel, spec, deadline).take(settings.watch, settings.resources)
            except Unavailable as failure:
                if not (failure.transient and pauses and monotonic() + pauses[0] < deadline):
                    raise
            finally:
                channel.close()
            sleep(pauses.pop(0))

    try:
        return attempt(spec.transport == "sse")
    except Unavailable as failure:
        if spec.transport != "http-or-sse" or failure.status not in NOT_STREAMABLE:
            raise
        try:
            return attempt(sse=True)
        except Unavailable:
            raise failure from None
