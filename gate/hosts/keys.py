"""Keys that a host does not read, and whether their writer meant to restrict something."""

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import Any

from gate.basics.phrases import closest, code
from gate.basics.values import mapping, sequence
from gate.model.document import Place
from gate.model.finding import Finding
from gate.secrets.credentials import shown_key

# How any host, or a hopeful user, might spell a restriction. Compared without case or punctuation.
_FILTER = (
    r"(?:allow|den[iy]|block|enable|disable|includ|exclud|only|forbid|hid|permit|disallow|whitelist|blacklist)"
    r"(?:e|s|es|d|ed|den|ted|list|only)?(?:tools?|toolsets|mcpservers)?"
    r"|tools?(?:\w*(?:filters?|list)|allow\w*|deny|includes?|excludes?|enabled|disabled|sets)?"
    r"|filters?|resources|prompts|platforms?|permissions|readonly|(?:in)?active|off"
)

# What people write for each other. No host acts on it.
_NOTES = ("description", "comment", "comments", "$comment", "_comment*", "//*", "note", "notes", "_note*", "title")
_TOOL_NOTES = {"name", "title", "description", "parameters", "inputSchema", "example", "examples", "usage"}


def is_notes(key: str, value: Any) -> bool:
    """Also a list that describes each tool, as no filter does."""
    if key == "tools":
        return bool(sequence(value)) and all(map(_describes, value))
    return any(fnmatchcase(key, note) for note in _NOTES)


def _describes(item: Any) -> bool:
    if isinstance(item, str):  # prose, and not names with commas between them
        return any(len(part.split()) > 1 for part in item.split(","))
    return "description" in mapping(item) and item.keys() <= _TOOL_NOTES


def restricts(key: str) -> bool:
    return bool(re.fullmatch(_FILTER, re.sub(r"[^a-z]", "", key[:60].lower())))


def _allows_all(key: str, value: Any) -> bool:
    """Such as `disabled: false`, which editors write by default. To pass it over is to do as it says."""
    if re.search(r"(?i)disabl|den[iy]|block|exclud|forbid|hid|disallow|black|inactive|^off|read.?only", key):
        return value is False or value == []
    return value is True or value in ("*", ["*"])


def unread_keys(place: Place, known: Collection[str], host: str, advice: str) -> Iterator[Finding]:
    """An error for a restriction, with `advice`; a warning for the rest, since hosts add keys often."""
    for key, value in mapping(place.data).items():
        if key in known or is_notes(key, value):
            continue
        shown, meant = code(shown_key(key)), closest(key, known, 0.8)
        suggestion = f"did you mean {code(meant)}?" if meant else ""
        if restricts(key):
            is_ignored, remedy = not _allows_all(key, value), advice
        elif meant and (restricts(meant) or meant in ("sampling", "elicitation")):
            is_ignored, remedy = not _allows_all(meant, value), suggestion
        else:
            is_ignored, remedy = False, ""
        if is_ignored:
            message = f"{host} does not read {shown} here, so it restricts nothing"
            yield Finding("ignored-setting", message, remedy, place.at(key))
        else:
            remedy = suggestion or "remove it, unless a newer release reads it"
            yield Finding("unknown-key", f"{shown} is not a key that {host} is known to read", remedy, place.at(key))
