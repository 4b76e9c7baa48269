"""JSON-RPC over a channel: requests, their replies, and whatever the server sends in between."""

from collections import Counter
from collections.abc import Iterator
from time import monotonic

from gate.basics.values import mapping
from gate.inventory.channel import Channel, Code, Message, TimedOut, Unavailable, refusal
from gate.model.launch import Spec

_CHANGES = {f"notifications/{kind}/list_changed": kind for kind in ("tools", "prompts", "resources")}


class Rpc:
    def __init__(self, channel: Channel, spec: Spec, deadline: float) -> None:
        self.channel, self.spec, self.deadline = channel, spec, deadline
        self.envelope: Message = {}  # parameters that every request carries
        self.changes: Counter[str] = Counter()  # `list_changed` notifications so far, by capability
        self.slowest = 0.0  # seconds that a reply has taken
        self._last_id = 0

    def notify(self, method: str) -> None:
        self.channel.send({"jsonrpc": "2.0", "method": method})

    def ask(self, method: str, params: Message) -> int:
        """Sends a request without waiting, and returns its id."""
        self._last_id += 1
        params = params | self.envelope
        body = {"params": params} if params else {}
        self.channel.send({"jsonrpc": "2.0", "id": self._last_id, "method": method, **body})
        return self._last_id

    def request(self, method: str, params: Message, patience: float | None = None) -> Message:
        began = monotonic()
        until = self.deadline if patience is None else min(self.deadline, began + patience)
        reply = self.reply_to(self.ask(method, params), until=until)
        if reply is None:
            cause = f"it timed out after {self.spec.timeout:g} s, waiting for the answer to `{method}`"
            raise TimedOut(cause, "check that it starts and answers, or raise its timeout in the config")
        self.slowest = max(self.slowest, monotonic() - began)
        if (error := reply.get("error")) is not None:
            raise error if isinstance(error, Unavailable) else refusal(method, error)
        return mapping(reply.get("result"))

    def reply_to(self, *ids: int, until: float) -> Message | None:
        """The first reply to one of these requests. An error with a null id answers whatever was asked."""
        for message in self.messages(until):
            if "method" in message:
                continue
            if str(message.get("id")) in map(str, ids) or (message.get("error") and message.get("id", 0) is None):
                return message
        return None

    def messages(self, until: float) -> Iterator[Message]:
        """All that arrives in time. Notifications are counted, and the server's own requests are answered."""
        while (message := self.channel.receive(until)) is not None:
            if isinstance(method := message.get("method"), str):
                if method in _CHANGES:
                    self.changes[_CHANGES[method]] += 1
                elif "id" in message:
                    self.channel.send({"jsonrpc": "2.0", "id": message["id"], **self._answer(method)})
            yield message
            if monotonic() > max(until, self.deadline):  # a server that never pauses
                return

    def _answer(self, method: str) -> Message:
        if method == "ping":
            return {"result": {}}
        if method == "elicitation/create":
            return {"result": {"action": "decline"}}
        if method == "roots/list" and "roots" in self.spec.client.capabilities:
            return {"result": {"roots": []}}
        return {"error": {"code": Code.NO_SUCH_METHOD, "message": "mcp-gate only lists tools"}}
