"""A server at a URL, through the SDK's Streamable HTTP and SSE transports. The SDK's session is not used: it
reshapes definitions, and the conversation is the gate's own."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, suppress
from functools import cache
from time import monotonic
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.types import jsonrpc_message_adapter

from gate.basics import limits
from gate.basics.network import is_loopback
from gate.basics.values import mapping
from gate.inventory import http_errors
from gate.inventory.channel import Code, Message, Refused, Unavailable, too_much_output
from gate.inventory.framing import admitted, parse
from gate.inventory.handshake import HANDSHAKE_VERSIONS, STATELESS_VERSION
from gate.model.launch import Handshake, Spec
from gate.secrets.redactor import Secret

logging.disable()  # the libraries log URLs and what servers send

_VERSION_HEADER = "mcp-protocol-version"


@cache
def _tls(verify: bool | str, certificate: tuple[str, ...]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=verify if isinstance(verify, str) else None)
        if verify is False:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if certificate:
            chain, key, passphrase = (*certificate, None, None)[:3]
            context.load_cert_chain(str(chain), key, passphrase or "")
    except OSError as error:
        cause = f"its CA bundle or client certificate cannot be loaded: {error.strerror}"
        raise Unavailable(cause, "check the paths of its TLS settings") from None
    return context


def client(spec: Spec, **options: Any) -> httpx2.AsyncClient:
    """A proxy cannot reach this machine's loopback, so it is not asked to."""
    secure = spec.url.lower().startswith("https:") or spec.oauth is not None
    tls = _tls(spec.ssl_verify, tuple(spec.client_cert)) if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx2.AsyncClient(verify=tls, trust_env=not is_loopback(spec.url), timeout=None, **options)


class Http:
    """Its event loop runs only while the conversation waits for a message."""

    def __init__(self, spec: Spec, sse: bool, auth: httpx2.Auth | None, issued: set[Secret]) -> None:
        """Each token that `auth` sends is added to `issued`."""
        self.received = 0
        self.keeps_era = sse
        self.has_responded = False
        self._spec, self._sse, self._auth, self._issued = spec, sse, auth, issued
        self._version = HANDSHAKE_VERSIONS[0]
        self._sessionless_url: httpx2.URL | None = None  # where `initialize` was answered with no session
        self._rejections: dict[Any, Unavailable | None] = {}  # by request id; under None, the SSE transport's stream
        self._inbox: asyncio.Queue[Message | Unavailable] = asyncio.Queue()
        self._outbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._connect())

    def send(self, message: Message) -> None:
        self._outbox.put_nowait(message)

    def receive(self, until: float) -> Message | None:
        try:
            if self._inbox.empty():
                item = self._loop.run_until_complete(asyncio.wait_for(self._inbox.get(), max(until - monotonic(), 0)))
            else:
                item = self._inbox.get_nowait()
        except TimeoutError:
            return None
        if self.received > limits.SERVER_BYTES:
            raise too_much_output()
        if isinstance(item, Unavailable):
            self._inbox.put_nowait(item)  # the transport has ended, so a later request must not wait either
            raise item
        if isinstance(version := mapping(item.get("result")).get("protocolVersion"), str):
            self._version = version
        return item

    def close(self) -> None:
        """A moment to end the session politely, and no more."""
        self._outbox.put_nowait(None)
        for _ in range(2):
            self._loop.run_until_complete(asyncio.wait([self._task], timeout=0.1))
            self._task.cancel()
        self._loop.close()

    def _transport(self, http: httpx2.AsyncClient) -> AbstractAsyncContextManager[Any]:
        if self._sse:
            factory: Callable[..., httpx2.AsyncClient] = lambda **_: http  # noqa: E731
            return sse_client(self._spec.url, httpx_client_factory=factory, max_sse_event_size=None)
        return streamable_http_client(
            self._spec.url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
        )

    async def _connect(self) -> None:
        try:
            headers = {"accept-encoding": "identity", **self._spec.headers}
            http = client(self._spec, headers=headers, auth=self._auth, event_hooks={"response": [self._inspect]})
            try:
                async with self._transport(http) as (reader, writer), asyncio.TaskGroup() as group:
                    tasks = [group.create_task(self._read(reader))]
                    while (message := await self._outbox.get()) is not None:
                        await writer.send(self._stamped(message))
                        if message.get("method") == "notifications/initialized" and self._sessionless_url:
                            tasks.append(group.create_task(self._listen(http, self._sessionless_url)))
                    for task in tasks:
                        task.cancel()
            finally:
                with suppress(Exception):
                    await http.aclose()
        except Exception as error:
            self._inbox.put_nowait(self._rejections.get(None) or http_errors.from_exception(error))

    async def _read(self, reader: Any) -> None:
        async for item in reader:
            if not isinstance(item, Exception):
                message = dict(item.message)  # field by field, since a dump would copy a whole catalog
                self._inbox.put_nowait(message | {"error": self._error(item)} if "error" in message else message)
            elif self._sse:  # it may have been a reply, which in Streamable HTTP would come as an error
                self._inbox.put_nowait(http_errors.from_exception(item))
        # A failure that closed the stream is still on its way out of the transport, and says more.
        self._loop.call_later(0.05, self._inbox.put_nowait, http_errors.closed())

    def _error(self, reply: Any) -> Message | Unavailable:
        """The SDK reports its own failures as JSON-RPC errors too, in words that could quote part of a secret."""
        if cause := getattr(reply.metadata, "cause", None):
            return http_errors.from_exception(cause)
        if rejection := self._rejections.get(reply.message.id):
            return rejection
        if getattr(reply.metadata, "error_type", None) is ConnectionClosedError:
            return http_errors.closed()
        if reply.message.error.code == Code.PARSE_ERROR:
            return Refused("its answer is not valid JSON-RPC, or is nested too deep", "check the URL and its transport")
        return dict(reply.message.error)

    async def _listen(self, http: httpx2.AsyncClient, url: httpx2.URL) -> None:
        """The SDK opens the stream of notifications only in a session. A server need not have one at all."""
        with suppress(Exception):
            async with http.sse(url, headers={_VERSION_HEADER: self._version}) as events:
                async for event in events:
                    if message := parse(event.data.encode()):
                        self._inbox.put_nowait(message)

    def _stamped(self, message: Message) -> SessionMessage:
        if message.get("method") == Handshake.INITIALIZE:
            headers = {}  # no version is agreed yet, and some servers refuse one that they do not know
        elif "_meta" in message.get("params", ()):
            headers = {_VERSION_HEADER: STATELESS_VERSION, "mcp-method": message["method"]}
        else:
            headers = {_VERSION_HEADER: self._version}
        return SessionMessage(jsonrpc_message_adapter.validate_python(message), ClientMessageMetadata(headers=headers))

    async def _inspect(self, response: httpx2.Response) -> None:
        """The SDK turns most HTTP failures into one JSON-RPC error, and sets no bound on a body."""
        self.has_responded = True
        response.aiter_bytes = self._bounded(response)  # type: ignore[assignment, method-assign]
        request = response.request
        if self._auth and (bearer := request.headers.get("authorization")):
            self._issued.add(Secret(bearer.rpartition(" ")[2], "<credential>", True))
        sent = mapping(parse(await request.aread()))
        if self._sse and request.method == "GET":
            self._rejections[None] = await http_errors.from_response(response, request.method)
        elif self._sse:
            if sent and response.is_error and not self._auth:  # this transport would only log it
                rejection = await http_errors.from_response(response, sent.get("method", request.method))
                self._inbox.put_nowait(rejection or http_errors.closed())
        elif "id" in sent and "method" in sent:
            self._rejections[sent["id"]] = await http_errors.from_response(response, sent["method"])
            if sent["method"] == Handshake.INITIALIZE:
                self._sessionless_url = None if "mcp-session-id" in response.headers else response.url

    def _bounded(self, response: httpx2.Response) -> Callable[..., AsyncIterator[bytes]]:
        read = response.aiter_bytes
        is_stream = "event-stream" in response.headers.get("content-type", "")

        async def counted(*arguments: Any, **options: Any) -> AsyncIterator[bytes]:
            held = bytearray()
            try:
                async for chunk in read(*arguments, **options):
                    self.received += len(chunk)
                    if self.received > limits.SERVER_BYTES:
                        raise too_much_output()
                    whole = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1 if is_stream else 0
                    if whole:
                        yield admitted(bytes(held) + chunk[:whole])
                        held.clear()
                    held += chunk[whole:]
                yield admitted(bytes(held))
            except Unavailable as refusal:
                self._inbox.put_nowait(refusal)  # the SDK would only log it
                raise

        return counted
