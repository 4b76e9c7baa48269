"""Listing a server in the era that its host opens with, or in both where that is not known.

Old servers ignore `server/discover`, or crash on it, so it never comes first. A stream, such as stdio, stays in the era
that it was opened in, so the other era takes a second process. That is started only on a sign that the server has one.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from time import monotonic

from gate.basics.values import mapping
from gate.inventory import handshake
from gate.inventory.channel import Closed, Code, Refused, Unavailable
from gate.inventory.conversation import TOOLS, Conversation, Listing
from gate.inventory.handshake import HANDSHAKE_VERSIONS, Greeting
from gate.inventory.rpc import Rpc
from gate.inventory.union import union
from gate.model.launch import Handshake

Connect = Callable[[], AbstractContextManager[Rpc]]

_BOTH = (Handshake.INITIALIZE, Handshake.DISCOVER)
# A server that settles for one of these is older than the stateless era, and an unknown method can bring it down.
_OLD_VERSIONS = ("2025-03-26", "2024-11-05")
_WRONG_ERA = (Code.INVALID_REQUEST, Code.UNSUPPORTED_VERSION)
_PROMPT_REPLY = 0.05  # seconds


def list_server(connect: Connect, watch: float, resources: bool) -> Listing:
    with connect() as rpc:
        client = rpc.spec.client
        if not client.both_eras or len(client.handshakes) == 1:
            return Conversation(rpc, handshake.greet(rpc, client.handshakes), watch).take(resources)
        greeting = _greet_in_either_era(rpc)
        first = Conversation(rpc, greeting, watch).take(resources)
        began_stateless = greeting.handshake is Handshake.DISCOVER
        # On a stream, the envelope may be all that made it refuse `initialize`.
        has_another_era = rpc.channel.keeps_era if began_stateless else _may_be_stateless_too(rpc, greeting)
        if not has_another_era:
            return first
        patience = None if rpc.channel.keeps_era else handshake.patience(rpc)
    with connect() as rpc:
        other = _greet_again(rpc, Handshake.INITIALIZE if began_stateless else Handshake.DISCOVER, patience)
        if other is None:
            return first
        second = Conversation(rpc, other, watch).take(resources)
    return union(second, first) if began_stateless else union(first, second)


def _greet_in_either_era(rpc: Rpc) -> Greeting:
    """On a stream, `initialize` carries the stateless envelope too.

    Servers of the TypeScript SDK give no sign of the stateless era once they are initialized. But they choose their era
    by the first request's envelope, which a server of the handshake era alone ignores.
    """
    if not rpc.channel.keeps_era:
        return handshake.greet(rpc, _BOTH)
    try:
        return handshake.initialize_at(HANDSHAKE_VERSIONS[0], rpc, extra=handshake.envelope(rpc.spec.client))
    except Refused as refused:
        try:
            return handshake.greet(rpc, _BOTH)
        except Refused:
            raise
        except Unavailable:  # it ended with its refusal, which says why
            raise refused from None


def _may_be_stateless_too(rpc: Rpc, greeting: Greeting) -> bool:
    """Asked last, so that nothing is lost if the question ends the server."""
    if greeting.version in _OLD_VERSIONS:
        return False
    if not rpc.channel.keeps_era:
        return True  # another connection costs no more than asking here
    with suppress(Unavailable):
        question = rpc.ask(Handshake.DISCOVER, handshake.envelope(rpc.spec.client))
        reply = rpc.reply_to(question, until=monotonic() + _PROMPT_REPLY)
        if reply is None:  # if it answers a later request first, it has passed over the question
            reply = rpc.reply_to(question, rpc.ask(TOOLS.method, {}), until=monotonic() + handshake.patience(rpc))
        if reply is not None and str(reply.get("id")) == str(question):
            code = mapping(reply.get("error")).get("code")
            return code in _WRONG_ERA or handshake.is_stateless(mapping(reply.get("result")))
    return False


def _greet_again(rpc: Rpc, other: Handshake, patience: float | None) -> Greeting | None:
    """None if the server turns out to have one era."""
    try:
        return handshake.open_with(other, rpc, patience)
    except Unavailable as failure:
        is_a_no = isinstance(failure, Refused | Closed) or not rpc.channel.keeps_era
        if failure.is_busy or not is_a_no:
            raise
        return None
