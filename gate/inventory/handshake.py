"""Opening a conversation in either era of the protocol: with `initialize`, or stateless with `server/discover`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gate.basics.values import mapping, strings
from gate.inventory.channel import BROKEN, Code, Message, Refused, Unavailable
from gate.inventory.rpc import Rpc
from gate.model.launch import Client, Handshake

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")  # in the order to offer
STATELESS_VERSION = "2026-07-28"
_META = "io.modelcontextprotocol/"
_CLIENT_VERSION = "0.1.0"


class Greeting(NamedTuple):
    handshake: Handshake
    version: str
    capabilities: Mapping[str, Any]
    instructions: str


def greet(rpc: Rpc, handshakes: Sequence[Handshake]) -> Greeting:
    """After any refusal of the first handshake, the other is tried. If that fails too, the refusal says most."""
    first, *later = handshakes
    try:
        return open_with(first, rpc)
    except Refused as refused:
        is_other_era = refused.code in (Code.NO_SUCH_METHOD, Code.UNSUPPORTED_VERSION)
        if not later:
            if is_other_era:
                refused.remedy = "it may be a stateless server, which the host does not reach in this release or mode"
            raise
        try:
            return open_with(later[0], rpc, None if is_other_era else patience(rpc))
        except Unavailable as failure:
            if failure.is_busy or failure.is_denied:
                raise
            raise refused from None


def open_with(handshake: Handshake, rpc: Rpc, patience: float | None = None) -> Greeting:
    return _initialize(rpc, patience) if handshake is Handshake.INITIALIZE else _discover(rpc, patience)


def patience(rpc: Rpc) -> float:
    """Seconds to wait for the answer to a method that the server may not know, and so may ignore."""
    return 1 + 3 * rpc.slowest


def envelope(client: Client) -> Message:
    """What every stateless request carries."""
    fields = {
        "protocolVersion": STATELESS_VERSION,
        "clientCapabilities": dict(client.capabilities),
        "clientInfo": _client_info(client),
    }
    return {"_meta": {_META + name: value for name, value in fields.items()}}


def initialize_at(version: str, rpc: Rpc, patience: float | None = None, extra: Message | None = None) -> Greeting:
    client = rpc.spec.client
    hello = {"protocolVersion": version, "capabilities": dict(client.capabilities), "clientInfo": _client_info(client)}
    rpc.envelope = {}
    result = rpc.request(Handshake.INITIALIZE, hello | (extra or {}), patience)
    greeting = _greeting(Handshake.INITIALIZE, str(result.get("protocolVersion") or version), result)
    rpc.notify("notifications/initialized")
    return greeting


def _initialize(rpc: Rpc, patience: float | None) -> Greeting:
    newest, *older = HANDSHAKE_VERSIONS
    try:
        return initialize_at(newest, rpc, patience)
    except Refused as refused:
        # They belong in `data.supported`, but some servers name their versions only in the message.
        said = " ".join(text for _, text in strings(refused.error))
        if named := [version for version in older if version in said]:
            return initialize_at(named[0], rpc, patience)
        raise


def _discover(rpc: Rpc, patience: float | None) -> Greeting:
    rpc.envelope = envelope(rpc.spec.client)
    try:
        result = rpc.request(Handshake.DISCOVER, {}, patience)
    except Refused as refused:
        if not _has_stateless_version(mapping(refused.error.get("data")).get("supported")):
            raise
        result = rpc.request(Handshake.DISCOVER, {}, patience)
    if not is_stateless(result):
        raise Refused(f"its answer to `{Handshake.DISCOVER}` does not offer version {STATELESS_VERSION}", BROKEN)
    greeting = _greeting(Handshake.DISCOVER, STATELESS_VERSION, result)
    # Its only way to announce a change. The request stays open, and a refusal of it does no harm.
    wanted = {"toolsListChanged": True, "promptsListChanged": True, "resourcesListChanged": True}
    rpc.ask("subscriptions/listen", {"notifications": wanted})
    return greeting


def is_stateless(discovered: Message) -> bool:
    """Some servers of the handshake era answer `server/discover`, with older versions or with nothing."""
    versions = discovered.get("supportedVersions", [STATELESS_VERSION])
    return "capabilities" in discovered and _has_stateless_version(versions)


def _has_stateless_version(versions: Any) -> bool:
    return isinstance(versions, list) and STATELESS_VERSION in versions


def _greeting(handshake: Handshake, version: str, result: Message) -> Greeting:
    if not isinstance(capabilities := result.get("capabilities"), dict):
        raise Unavailable(f"its answer to `{handshake}` has no capabilities", BROKEN)
    return Greeting(handshake, version, capabilities, str(result.get("instructions") or ""))


def _client_info(client: Client) -> Message:
    return {"name": client.name, "version": _CLIENT_VERSION}
