"""Telling HTTP failures apart, each with its remedy."""

import socket
import ssl

import httpx2

from gate.inventory.channel import FailureKind, Unavailable

RECORDED = "if it cannot be reached from here, give it `inventory: recorded` in the policy"
NOT_STREAMABLE = (400, 405, 406, 411)  # what an SSE-only server answers to a POST

_STATUSES = {
    401: ("it wants credentials, or rejects them", "check the token in its headers"),
    403: ("its credentials are not allowed there", "check the token's scopes"),
    404: ("there is no MCP endpoint at that URL", "check the URL's path"),
    429: ("it is rate limiting", "try again later"),
}


class _ProtocolError(Unavailable):
    """An HTTP error that carries the server's own JSON-RPC error, as stateless servers send."""


def is_protocol_error(rejection: Unavailable) -> bool:
    return isinstance(rejection, _ProtocolError)


async def from_response(response: httpx2.Response, sse: bool) -> Unavailable | None:
    status, kind = response.status_code, response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if response.is_success:
        if (
            kind in ("application/json", "text/event-stream")
            or status == 204
            or (sse and response.request.method == "POST")
        ):
            return None
        page = "an HTML page" if "html" in kind else f"`{kind or 'no content type'}`"
        return Unavailable(
            f"it answered with {page}, not MCP", "check the URL, and whether a sign-in page stands before it"
        )
    if response.is_redirect:
        target, origin = response.url.join(response.headers.get("location", "")), response.url
        where = (
            "its own origin" if (target.scheme, target.netloc) == (origin.scheme, origin.netloc) else "another origin"
        )
        cause = (
            f"it redirects (HTTP {status}) to {where}, "
            f"`{target.scheme}://{target.netloc.decode()}`, which is not followed"
        )
        return Unavailable(cause, "if that is the server, write its URL in the config")
    meaning, remedy = _STATUSES.get(status, ("the server failed" if status >= 500 else "it refuses the request", ""))
    own_error = status in (400, 404) and kind == "application/json" and b'"jsonrpc"' in await response.aread()
    return (_ProtocolError if own_error else Unavailable)(
        f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}: {meaning}",
        remedy or "check the URL and its transport, and the server's log",
        transient=status in (429, 502, 503, 504),
        status=status,
    )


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
