"""What the conversation needs from a transport, and how either says that it failed."""

from enum import Enum, IntEnum, auto
from http import HTTPStatus
from typing import Any, Protocol

from gate.basics import limits
from gate.basics.values import mapping

Message = dict[str, Any]

BROKEN = "the server does not follow the protocol: report it to its makers, or pin a version that works"


class Code(IntEnum):
    """Of a JSON-RPC error."""

    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    NO_SUCH_METHOD = -32601
    INVALID_PARAMS = -32602
    UNSUPPORTED_VERSION = -32022


class FailureKind(Enum):
    UNREACHABLE = auto()  # it cannot be reached or started from here, so a record can stand for it
    CRASHED = auto()  # it started and then ended, so running it by hand will tell why
    OTHER = auto()


class Unavailable(Exception):
    """A server could not be listed. `cause` completes "could not be listed: "."""

    def __init__(
        self, cause: str, remedy: str, kind: FailureKind = FailureKind.OTHER, transient: bool = False, status: int = 0
    ) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.kind = cause, remedy, kind
        self.transient = transient  # another try may succeed
        self.status = status  # of an HTTP response
        self.log: tuple[str, ...] = ()

    @property
    def is_busy(self) -> bool:
        """It says nothing about the request."""
        return self.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)

    @property
    def is_denied(self) -> bool:
        return self.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class Closed(Unavailable):
    """The server ended the connection."""


class TimedOut(Unavailable):
    """The server did not answer."""


class Refused(Unavailable):
    """The server turned one request down, and may take another."""

    def __init__(self, cause: str, remedy: str, error: Message | None = None, status: int = 0) -> None:
        super().__init__(cause, remedy, status=status)
        self.error = error or {}  # in JSON-RPC; empty where there was only an HTTP status
        self.code, self.message = self.error.get("code"), str(self.error.get("message", ""))


def refusal(method: str, error: Any, status: int = 0) -> Refused:
    error = mapping(error) or {"message": error}
    cause = f"it answered `{method}` with JSON-RPC error {error.get('code')}: {error.get('message', error)}"
    return Refused(cause, "check the server's arguments and credentials", error, status)


def over_limit(what: str) -> Unavailable:
    return Unavailable(f"it sent {what}, which is the gate's limit", "the server is broken, or too large to gate")


def too_much_output() -> Unavailable:
    return over_limit(f"over {limits.SERVER_BYTES // limits.MIB} MiB")


class Channel(Protocol):
    received: int  # bytes since the conversation last set it to 0
    keeps_era: bool  # it is one stream, which a server may hold to the era of its first request

    def send(self, message: Message) -> None: ...

    def receive(self, until: float) -> Message | None:
        """The next message, or None once the monotonic clock has passed `until`.

        Where the transport knows why a request failed, the reply has an `Unavailable` as its `error`.
        """

    def close(self) -> None: ...
