"""Listing a server at a URL: signing in, trying again, and falling back to the older SSE transport."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from time import monotonic, sleep

import httpx2

from gate.inventory.channel import FailureKind, TimedOut, Unavailable
from gate.inventory.conversation import Listing
from gate.inventory.eras import list_server
from gate.inventory.http import Http
from gate.inventory.http_errors import RECORDED
from gate.inventory.rpc import Rpc
from gate.model.launch import Spec, Transport
from gate.secrets.redactor import Secret

_RETRY_PAUSES = (0.2, 0.6)
_SIGN_IN_SECONDS = 300
# What a server that has only SSE answers to a POST.
_NOT_STREAMABLE = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.METHOD_NOT_ALLOWED,
    HTTPStatus.NOT_ACCEPTABLE,
    HTTPStatus.LENGTH_REQUIRED,
)


def list_remote(spec: Spec, watch: float, resources: bool, issued: set[Secret]) -> Listing:
    """The tokens of a sign-in are added to `issued`."""
    auth: httpx2.Auth | None = None
    if spec.oauth is not None:
        from gate.inventory.oauth import sign_in  # a heavy part of the SDK

        auth, spec = sign_in(spec), spec._replace(timeout=spec.timeout + _SIGN_IN_SECONDS)

    @contextmanager
    def connect(sse: bool) -> Iterator[Rpc]:
        channel = Http(spec, sse, auth, issued)
        try:
            yield Rpc(channel, spec, monotonic() + spec.timeout)
        except TimedOut as silence:
            if not channel.has_responded:  # as behind a firewall that drops packets
                silence.kind, silence.remedy = FailureKind.UNREACHABLE, f"{silence.remedy}; {RECORDED}"
            raise
        finally:
            channel.close()

    def list_over(sse: bool) -> Listing:
        last_try = monotonic() + spec.timeout
        pauses = list(_RETRY_PAUSES)
        while True:
            try:
                return list_server(lambda: connect(sse), watch, resources)
            except Unavailable as failure:
                if not (failure.transient and pauses and monotonic() + pauses[0] < last_try):
                    raise
            sleep(pauses.pop(0))

    try:
        return list_over(sse=spec.transport == Transport.SSE)
    except Unavailable as failure:
        if spec.transport != Transport.HTTP_OR_SSE or failure.status not in _NOT_STREAMABLE:
            raise
        try:
            return list_over(sse=True)
        except Unavailable as over_sse:
            raise over_sse if over_sse.is_denied else failure from None
