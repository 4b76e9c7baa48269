"""What the conversation needs from a transport, and how either says that it failed."""

from enum import Enum, auto
from typing import Any, Protocol

from gate.basics import limits

Message = dict[str, Any]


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


class Closed(Unavailable):
    """The server ended the connection."""


def over_limit(what: str) -> Unavailable:
    return Unavailable(f"it sent {what}, which is the gate's limit", "the server is broken, or too large to gate")


def too_much_output() -> Unavailable:
    return over_limit(f"over {limits.SERVER_BYTES // limits.MIB} MiB")


class Channel(Protocol):
    received: int  # bytes since the conversation last set it to 0

    def send(self, message: Message) -> None: ...

    def receive(self, until: float) -> Message | None:
        """The next message, or None once the monotonic clock has passed `until`."""

    def close(self) -> None: ...
