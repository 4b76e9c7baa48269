"""The listing conversation, the same over every transport: handshake, pages and `list_changed`."""

from collections.abc import Mapping
from time import monotonic
from typing import Any, NamedTuple

from gate.basics import limits
from gate.basics.values import mapping
from gate.inventory.channel import Channel, Closed, Message, Unavailable, over_limit
from gate.model.item import AFTER_EMPTY_CURSOR
from gate.model.launch import Spec
from gate.secrets.redactor import Secret

HANDSHAKE_VERSION = "2025-11-25"
STATELESS_VERSION = "2026-07-28"
META = "io.modelcontextprotocol/"
_NO_SUCH_METHOD, _INVALID_PARAMS, _UNSUPPORTED_VERSION = -32601, -32602, -32022
_BROKEN = "the server does not follow the protocol: report it to its makers, or pin a version that works"


class Offer(NamedTuple):
    """One of the lists that a server can offer."""

    method: str
    capability: str
    key: str  # of the list, in a result and in `Listing.others`


PROMPTS = Offer("prompts/list", "prompts", "prompts")
TEMPLATES = Offer("resources/templates/list", "resources", "resourceTemplates")
RESOURCES = Offer("resources/list", "resources", "resources")
LOCKED_LISTS = (PROMPTS, TEMPLATES)


class Listing(NamedTuple):
    """A server's answers, as it gave them."""

    capabilities: Mapping[str, Any]
    tools: list[tuple[Any, int]]  # each with its page
    others: Mapping[str, list[Any]]  # "prompts", "resourceTemplates" and "resources"; one that is absent is not known
    log: str = ""  # the end of its stderr, not yet redacted
    issued: tuple[Secret, ...] = ()  # the tokens of a sign-in
    instructions: str | None = None  # empty if it has none, and None in a saved answer that does not say


class Refused(Unavailable):
    def __init__(self, method: str, error: Any) -> None:
        self.code = mapping(error).get("code")
        cause = f"it answered `{method}` with JSON-RPC error {self.code}: {mapping(error).get('message', error)}"
        super().__init__(cause, "check the server's arguments and credentials")


class Conversation:
    def __init__(self, channel: Channel, spec: Spec, deadline: float) -> None:
        self._channel, self._spec, self._deadline = channel, spec, deadline
        self._client = {"name": spec.client.name, "version": "0.1.0"}
        self._meta: Message = {}
        self._requests = 0
        self._instructions = ""
        self._changes = 0  # `list_changed` notifications so far

    def take(self, watch: float, resources: bool) -> Listing:
        capabilities = self._greet()
        tools = self._settled_tools(capabilities["tools"], watch) if capabilities.get("tools") is not None else []
        others: dict[str, list[Any]] = {}
        for method, capability, key in (*LOCKED_LISTS, RESOURCES) if resources else LOCKED_LISTS:
            others[key] = []
            if capabilities.get(capability) is not None:
                try:
                    others[key] = [item for item, _ in self._pages(method, key)]
                except Refused as refusal:
                    if refusal.code != _NO_SUCH_METHOD:  # real servers declare resources and have no templates
                        raise
        return Listing(capabilities, tools, others, instructions=self._instructions)

    def _greet(self) -> Mapping[str, Any]:
        first, *later = self._spec.client.handshakes
        try:
            return self._handshake(first)
        except Refused as refusal:
            other_era = refusal.code in (_NO_SUCH_METHOD, _UNSUPPORTED_VERSION)
            if later and (other_era or first != "initialize"):
                return self._handshake(later[0])
            if other_era:
                refusal.remedy = "it may be a stateless server, which the host does not reach in this release or mode"
            raise

    def _handshake(self, method: str) -> Mapping[str, Any]:
        declared = dict(self._spec.client.capabilities)
        if method == "initialize":
            self._meta = {}
            hello = {"protocolVersion": HANDSHAKE_VERSION, "capabilities": declared, "clientInfo": self._client}
            result = self._request(method, hello)
            self._channel.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        else:
            meta = {"protocolVersion": STATELESS_VERSION, "clientCapabilities": declared, "clientInfo": self._client}
            self._meta = {"_meta": {META + key: value for key, value in meta.items()}}
            result = self._request(method, {})
        if not isinstance(capabilities := result.get("capabilities"), dict):
            raise Unavailable(f"its answer to `{method}` has no capabilities", _BROKEN)
        self._instructions = str(result.get("instructions") or "")
        return capabilities

    def _settled_tools(self, capability: Any, watch: float) -> list[tuple[Any, int]]:
        """List until a whole listing, and the watch after it, pass with no `list_changed`."""
        for attempt in range(limits.RELISTINGS):
            began, changes = monotonic(), self._changes
            self._channel.received = 0
            tools = self._pages("tools/list", "tools")
            pause = watch if mapping(capability).get("listChanged") or attempt else 0
            # The watch runs beside the listing, and a slow listing still leaves half of it.
            until = max(began + pause, monotonic() + pause / 2)
            try:
                while changes == self._changes and (message := self._channel.receive(until)) is not None:
                    self._handle(message)
                    if monotonic() > max(until, self._deadline):
                        break
            except Closed:
                pass  # the list is whole, and the server can no longer change it
            if changes == self._changes:
                return tools
        raise self._never_settles()

    def _pages(self, method: str, key: str) -> list[tuple[Any, int]]:
        found: list[tuple[Any, int]] = []
        cursors: list[str] = []
        for page in range(1, limits.PAGES + 1):
            try:
                result = self._request(method, {"cursor": cursors[-1]} if cursors else {})
            except Refused as refusal:
                # By the protocol an empty cursor is valid, but many servers mean "the end", and refuse to take it back.
                if cursors[-1:] == [""] and (refusal.code == _INVALID_PARAMS or "cursor" in refusal.cause.lower()):
                    return found
                raise
            if not isinstance(items := result.get(key), list):
                raise Unavailable(f"its answer to `{method}` has no list of {key}", _BROKEN)
            if cursors[-1:] == [""] and items == [item for item, _ in found[: len(items)]]:
                return found
            found += [(item, page + AFTER_EMPTY_CURSOR * ("" in cursors)) for item in items]
            if len(found) > limits.TOOLS:
                raise over_limit(f"over {limits.TOOLS:,} {key}")
            if (cursor := result.get("nextCursor")) is None or (cursor == "" and "" in cursors):
                return found
            if cursor in cursors:
                raise Unavailable(f"it repeats a cursor, so the pages of `{method}` never end", _BROKEN)
            cursors.append(cursor)
        raise over_limit(f"a new cursor on each of {limits.PAGES:,} pages")

    def _request(self, method: str, params: Message) -> Message:
        self._requests += 1
        body = {"params": params | self._meta} if params or self._meta else {}
        self._channel.send({"jsonrpc": "2.0", "id": self._requests, "method": method, **body})
        while monotonic() < self._deadline and (message := self._channel.receive(self._deadline)) is not None:
            if "method" in message:
                self._handle(message)
            elif message.get("error") is not None and message.get("id", 0) in (self._requests, None):
                raise Refused(method, message["error"])
            elif str(message.get("id")) == str(self._requests):
                return mapping(message.get("result"))
        if self._changes > 3:
            raise self._never_settles()
        cause = f"it timed out after {self._spec.timeout:g} s, waiting for the answer to `{method}`"
        raise Unavailable(cause, "check that it starts and answers, or raise its timeout in the config")

    def _handle(self, message: Message) -> None:
        method = message.get("method")
        if method == "notifications/tools/list_changed":
            self._changes += 1
        elif isinstance(method, str) and "id" in message:
            answers: Message = {"ping": {}, "elicitation/create": {"action": "decline"}}
            if "roots" in self._spec.client.capabilities:
                answers["roots/list"] = {"roots": []}
            refusal = {"error": {"code": _NO_SUCH_METHOD, "message": "mcp-gate only lists tools"}}
            reply = {"result": answers[method]} if method in answers else refusal
            self._channel.send({"jsonrpc": "2.0", "id": message["id"], **reply})

    def _never_settles(self) -> Unavailable:
        return Unavailable("it keeps sending `list_changed`, so its list never settles", _BROKEN)
