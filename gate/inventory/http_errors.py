"""Telling HTTP failures apart, each with its remedy."""

import socket
import ssl
from typing import Any

import httpx2

from gate.basics.values import mapping
from gate.inventory.channel import Closed, FailureKind, Refused, Unavailable, refusal
from gate.inventory.framing import parse

RECORDED = "if it cannot be reached from here, give it `inventory: recorded` in the policy"

_STATUSES = {
    401: ("it wants credentials, or rejects them", "check the token in its headers"),
    403: ("its credentials are not allowed there", "check the token's scopes"),
    404: ("there is no MCP endpoint at that URL", "check the URL's path"),
    429: ("it is rate limiting", "try again later"),
}
_TRANSIENT = (429, 502, 503, 504)
_DENIED = (401, 403)


async def from_response(response: httpx2.Response, method: str) -> Unavailable | None:
    """What is wrong with the response to a request, or to the opening of an event stream."""
    status, kind = response.status_code, response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if response.is_success:
        if kind in ("application/json", "text/event-stream") or status in (202, 204):
            return None
        page = "an HTML page" if "html" in kind else f"`{kind or 'no content type'}`"
        remedy = "check the URL, and whether a sign-in page stands before it"
        return Unavailable(f"it answered with {page}, not MCP", remedy)
    if response.is_redirect:
        return _redirected(response)
    meaning, remedy = _STATUSES.get(status, ("the server failed" if status >= 500 else "it refuses the request", ""))
    cause = f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}: {meaning}"
    remedy = remedy or "check the URL and its transport, and the server's log"
    if status in (*_TRANSIENT, *_DENIED):
        return Unavailable(cause, remedy, transient=status in _TRANSIENT, status=status)
    if kind == "application/json" and (error := await _own_error(response)):
        return refusal(method, error, status)
    if status == 404 and "mcp-session-id" in response.request.headers:
        return Unavailable("HTTP 404 Not Found: it has lost the session", "look at the server's log", transient=True)
    if response.is_client_error or status == 501:
        return Refused(cause, remedy, status=status)
    return Unavailable(cause, remedy, status=status)


async def _own_error(response: httpx2.Response) -> Any:
    try:
        return mapping(parse(await response.aread())).get("error")
    except Unavailable:
        return None


def _redirected(response: httpx2.Response) -> Unavailable:
    target, origin = response.url.join(response.headers.get("location", "")), response.url
    where = "its own origin" if (target.scheme, target.netloc) == (origin.scheme, origin.netloc) else "another origin"
    cause = (
        f"it redirects (HTTP {response.status_code}) to {where}, "
        f"`{target.scheme}://{target.netloc.decode()}`, which is not followed"
    )
    return Unavailable(cause, "if that is the server, write its URL in the config")


def closed() -> Closed:
    return Closed("it closed the connection before it had listed its tools", "look at the server's log", transient=True)


def from_exception(error: BaseException) -> Unavailable:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    for cause in causes:
        if isinstance(cause, Unavailable):
            return cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Unavailable(
                f"its TLS certificate is not trusted: {cause.verify_message}", "give its CA bundle in the config"
            )
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLWantReadError):
            return Unavailable(
                f"the TLS handshake failed: {cause.reason}", "check the URL's scheme and the client certificate"
            )
        if isinstance(cause, socket.gaierror):
            return Unavailable("its host name is not known here", RECORDED, FailureKind.UNREACHABLE)
    if isinstance(error, httpx2.ConnectError):
        return Unavailable("the connection was refused", RECORDED, FailureKind.UNREACHABLE)
    if isinstance(error, httpx2.UnsupportedProtocol | httpx2.InvalidURL):
        return Unavailable("its URL is not an http or https URL", "correct the URL")
    if isinstance(error, httpx2.LocalProtocolError | UnicodeError):  # their messages quote the header
        return Unavailable(
            "one of its headers has a character that HTTP does not allow", "look for a line break in a token"
        )
    if isinstance(error, httpx2.TransportError):
        return Unavailable(
            f"the connection broke ({type(error).__name__})", RECORDED, FailureKind.UNREACHABLE, transient=True
        )
    if type(error).__module__.startswith("mcp.client.oauth"):
        return Unavailable(f"signing in failed: {error}", "try again, or check its `oauth` settings")
    return Unavailable(f"its answer is not valid MCP ({type(error).__name__})", "check the URL and its transport")
