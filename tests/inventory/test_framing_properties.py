"""Messages are told from noise in any stream of bytes."""

import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from strategies import many, values

from gate.inventory.channel import Unavailable
from gate.inventory.framing import Lines


def read_all(stream, cuts):
    lines, found = Lines(), []
    bounds = [0, *sorted(cut % (len(stream) + 1) for cut in cuts), len(stream)]
    for chunk in (*filter(None, (stream[a:b] for a, b in pairwise(bounds))), b""):
        lines.feed(chunk)
        found += iter(lines.next_message, None)
    return found


@many
@given(st.lists(st.tuples(st.binary(max_size=20), values, st.sampled_from([b"\n", b"\r\n"]))), st.lists(st.integers(0)))
def test_messages_survive_any_noise_and_any_chunking(parts, cuts):
    messages = [{"jsonrpc": "2.0", "result": value} for _, value, _ in parts]
    lines = (
        noise + eol + json.dumps(message, ensure_ascii=False).encode() + eol
        for (noise, _, eol), message in zip(parts, messages, strict=True)
    )
    assert read_all(b"".join(lines).removesuffix(b"\n"), cuts) == messages


@many
@given(
    st.lists(st.binary(max_size=4) | st.sampled_from([b'{"jsonrpc"', b":", b"1", b"}", b"\n", b"[", b'"', b"\\ud800"])),
    st.lists(st.integers(0)),
)
def test_any_bytes_give_messages_or_a_named_failure(pieces, cuts):
    try:
        assert all("jsonrpc" in message for message in read_all(b"".join(pieces), cuts))
    except Unavailable as failure:
        assert "not valid JSON" in failure.cause
