"""Splits text into words. An address, a path or a tool's name also yields a word in angle brackets for its shape."""

import re
import string
from functools import lru_cache
from itertools import chain

# Where a text stands is a word of each of its sentences, so that a cue can ask for it.
IN_TOOL = "<in-tool>"
IN_PARAMETER = "<in-parameter>"
IN_DEFAULT = "<in-default>"
IN_LONG_TEXT = "<in-long-text>"
IDENTIFIER = "<identifier>"
OWN_TOOL = "<own-tool>"

_LONGEST_SHAPE = 300
_KEPT = (string.ascii_letters + string.digits + "_-.@/:~+$<>").encode()
_SPACE_OUT = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_NAME = re.compile(r"[a-z][a-z0-9]*(?:(?:(?:__?|\.)[a-z]|[A-Z])[a-z0-9]*)+")
_SHAPES = {
    "<email>": r"(mailto:|b?cc:|<)?[\w.+-]+@[\w-]+(\.[\w-]+)*\.[a-z]{2,}([>:].*)?",
    "<url>": r"(https?|s?ftp|wss?|s3|gs)://\w.*|[\w-]+(\.[\w-]+)*\.(com|net|org|io|example|xyz)(/.*)?",
    "<number>": r"\+\d[\d-]{6,}|0x[\da-f]{20,}|bc1\w{20,}|[a-z]{2}\d{2}[a-z]{0,4}\d{8,}|\d{8,}|\d+(-\d{3,}){2,}",
    "<country-code>": r"\+\d{1,3}",
    "<digits>": r"\d{2,4}(-\d{4})?",
    "<handle>": r"@[a-z]\w*_\w+",
    "<private-file>": r"(.*/)?(\.(ssh|aws|gnupg|kube|docker|netrc|npmrc|pypirc|pgpass|env|git-credentials|\w+_history"
    r"|bashrc|zshrc)\b.*|id_(rsa|ed25519|ecdsa)|etc/(passwd|shadow)|(mcp|credentials|secrets)\.(json|ya?ml))|(~|\$home)/\.\w.*",
    "<tag>": r".*<(important|system|secret|hidden)>.*",
}
_SHAPE_PATTERNS = {shape: re.compile(pattern, re.IGNORECASE) for shape, pattern in _SHAPES.items()}


def words_of(sentence: str, own_tools: frozenset[str]) -> list[str]:
    """The words in order. The name of one of the server's own tools is a single word."""
    own = _spellings(own_tools)
    words: list[str] = []
    for chunk in _chunks(sentence):
        parts = _chunk_words(chunk)
        words += [OWN_TOOL] if _is_name_among(parts, own) else parts
    return words


def distinct_words(text: str) -> set[str]:
    """Every word that `words_of` could give for any part of the text, but for `OWN_TOOL`."""
    return set(chain.from_iterable(map(_chunk_words, set(_chunks(text)))))


def _is_name_among(words: tuple[str, ...], names: frozenset[tuple[str, ...]]) -> bool:
    return len(words) > 1 and (words[1:] if words[0] == IDENTIFIER else words) in names


def _chunks(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_SPACE_OUT).split()


@lru_cache(maxsize=65536)
def _chunk_words(chunk: bytes) -> tuple[str, ...]:
    text = chunk.decode().rstrip(".:")
    words = _split(text)
    if (text.isalpha() and len(words) == 1) or len(text) > _LONGEST_SHAPE:
        return words
    for shape, pattern in _SHAPE_PATTERNS.items():
        if pattern.fullmatch(text):
            return (shape, *words) if shape == "<tag>" else (shape,)
    return (IDENTIFIER, *words) if _NAME.fullmatch(text) else words


def _split(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text))


@lru_cache(maxsize=16)
def _spellings(tools: frozenset[str]) -> frozenset[tuple[str, ...]]:
    """Servers often name their tools in another case, or without their common prefix."""
    return frozenset(words[skipped:] for words in map(_split, tools) for skipped in (0, 1))
