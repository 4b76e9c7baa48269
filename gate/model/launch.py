"""How a server is started or reached."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from gate.basics.values import EMPTY
from gate.secrets.redactor import Secret


class Transport(StrEnum):
    """Of a URL."""

    HTTP = "http"
    SSE = "sse"
    HTTP_OR_SSE = "http-or-sse"


class Handshake(StrEnum):
    INITIALIZE = "initialize"
    DISCOVER = "server/discover"


# Where a host's are not established, all are declared, so that a server shows all that it could.
EVERY_CAPABILITY: Mapping[str, Any] = MappingProxyType(
    {
        "sampling": {"tools": {}},
        "elicitation": {"form": {}, "url": {}},
        "roots": {"listChanged": True},
        "experimental": {},
        "extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}},
    }
)


class Client(NamedTuple):
    """How a host speaks to a server. It follows from the host and its release, so it has no digest."""

    name: str = "mcp-gate"
    capabilities: Mapping[str, Any] = EVERY_CAPABILITY
    handshakes: tuple[Handshake, ...] = (Handshake.INITIALIZE, Handshake.DISCOVER)  # in the order to try
    both_eras: bool = True  # which it opens with is not established, so a server that speaks both is listed in both
    lists_undeclared: bool = False  # it asks for tools even where the server declares none
    signs_in_unasked: bool = False  # on HTTP 401, with no `oauth` settings


class Spec(NamedTuple):
    """The one description of a launch, before variables are expanded. Digests and origins are derived from it."""

    command: str = ""
    args: Sequence[str] = ()
    env: Mapping[str, str] = EMPTY
    inherited: Mapping[str, str] = EMPTY  # variables that the host's committed settings give to every server
    cwd: str = ""  # as written
    folder: Path | None = None  # where `cwd` starts from, if not from the policy's folder
    url: str = ""  # if there is one, the command is not used
    headers: Mapping[str, str] = EMPTY
    transport: Transport = Transport.HTTP_OR_SSE
    ssl_verify: bool | str = True
    client_cert: Sequence[str] = ()
    oauth: Mapping[str, Any] | None = None
    client: Client = Client()
    choices: Mapping[str, Any] = EMPTY  # the entry's keys that changed `client`, as `sampling: false` does
    timeout: float = 60
    absent_file: str = ""  # a file of variables that it needs, and that is not here


class Launch(NamedTuple):
    """A `Spec` with its variables expanded and its whole environment, ready to start."""

    spec: Spec
    secrets: Callable[[], tuple[Secret, ...]]  # looked for only once there is text to redact
    missing: tuple[str, ...]  # variables with no value
