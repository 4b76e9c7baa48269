"""Messages out of a stream of bytes: one JSON value a line, among whatever else a server prints."""

import json
import re
from collections import deque
from contextlib import suppress
from itertools import islice

import msgspec

from gate.basics import limits
from gate.inventory.channel import Message, Unavailable, over_limit

_MOST_OPENINGS = 8


def whole_characters(json_text: bytes) -> bytes:
    """Half a surrogate pair, as a description that was cut short may end in, is no text. It becomes U+FFFD."""
    if not re.search(rb"\\u[dD]", json_text):
        return json_text
    escapes = rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."
    return re.sub(escapes, lambda found: found[1] or rb"\ufffd", json_text)


def admitted(json_text: bytes) -> bytes:
    """What a server sent, made safe to parse."""
    most = limits.SERVER_CONTAINERS
    if len(json_text) > 4 * most and json_text.count(b"{") + json_text.count(b"[") > most:
        raise over_limit(f"a message with over {most:,} objects and arrays")
    return whole_characters(json_text)


class Lines:
    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._whole: deque[bytes] = deque()
        self._has_replied = False

    def feed(self, chunk: bytes) -> None:
        """An empty chunk is the end of the stream."""
        self._partial.append(chunk)
        if b"\n" in chunk or not chunk:
            *lines, rest = b"".join(self._partial).split(b"\n")
            self._partial = [rest] if chunk else []
            self._whole.extend(line for line in (lines if chunk else (*lines, rest)) if b"{" in line)

    def next_message(self) -> Message | None:
        while self._whole:
            line = self._whole.popleft()
            if (message := parse(line if self._has_replied else _without_banner(line))) is not None:
                self._has_replied = self._has_replied or "method" not in message
                return message
        return None


def _without_banner(line: bytes) -> bytes:
    """A banner with no line end runs into the first reply."""
    for opening in islice(re.finditer(rb'\{\s*"(jsonrpc|id|result|error)"', line), _MOST_OPENINGS):
        if opening.start() == 0:
            break
        with suppress(Unavailable):
            if (message := parse(line[opening.start() :])) and message.keys() & {"result", "error"}:
                return line[opening.start() :]
    return line


def parse(line: bytes) -> Message | None:
    line = admitted(line)
    try:
        try:
            message = msgspec.json.decode(line)
        except ValueError:
            message = _parse_leniently(line.decode("utf-8-sig", "replace").lstrip())
    except RecursionError:
        raise over_limit(f"JSON nested more than {limits.NESTING} deep") from None
    return message if isinstance(message, dict) and "jsonrpc" in message else None


def _parse_leniently(text: str) -> Message | None:
    """Servers written in Python send `NaN` and `Infinity`, and any may print a log line that quotes a message."""
    try:
        return dict(json.loads(text)) if text.startswith("{") else None
    except ValueError:
        if '"jsonrpc"' not in text or '"result"' not in text:
            return None
        remedy = "report it to the server's makers, or pin a version that works"
        raise Unavailable("it sent a message that is not valid JSON", remedy) from None
