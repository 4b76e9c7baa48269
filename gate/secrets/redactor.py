"""Putting placeholders where secrets stand."""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, unquote


class Secret(NamedTuple):
    value: str
    placeholder: str
    credential: bool
    public: bool = False  # a stand-in from the policy


class Redactor:
    """Puts placeholders where a server echoes what it was given."""

    def __init__(self, secrets: tuple[Secret, ...], keep_words: bool) -> None:
        """With `keep_words`, a short plain word that is no credential stays: in prose it is a word like any other."""
        self._placeholders: dict[str, str] = {}
        for value, placeholder, credential, _ in secrets:
            if credential or not (keep_words and len(value) < 8 and value.isalpha()):
                for spelling in _spellings(value):
                    if len(spelling) >= (3 if credential else 4):
                        self._placeholders.setdefault(spelling, placeholder)
        self._in_json = [json.dumps(spelling, ensure_ascii=False)[1:-1] for spelling in self._placeholders]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        def alone(value: str) -> str:
            """A short value or a path counts only as a whole word: `/root` is not in `/rooted`."""
            whole = len(value) < 8 or value.startswith("/")
            return rf"(?<![^\W_]){re.escape(value)}(?![^\W_])" if whole else re.escape(value)

        return re.compile("|".join(map(alone, sorted(self._placeholders, key=len, reverse=True))) or "(?!)")

    def may_be_in(self, json_text: str) -> bool:
        return any(spelling in json_text for spelling in self._in_json)

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._placeholders[found[0]], text)

    def fields(self, definition: Mapping[str, Any]) -> dict[str, Any]:
        """Redact a definition, except its name: the host filters by that, so it must stay true."""

        def redact(value: Any) -> Any:
            if isinstance(value, dict):
                return {redact(key): redact(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(redact, value))
            if isinstance(value, str):
                return value if value in _SCHEMA_WORDS else self.text(value)
            # A long number may be a token. A short one is more likely a limit that happens to be the same.
            return self._placeholders.get(str(value), value) if len(str(value)) >= 8 else value

        return {**redact(definition), "name": definition["name"]}


_SCHEMA_WORDS = frozenset(
    {
        "name",
        "title",
        "inputSchema",
        "annotations",
        "type",
        "object",
        "string",
        "array",
        "properties",
        "required",
        "default",
        "description",
    }
)


def _spellings(value: str) -> list[str]:
    from base64 import b64encode

    raw = value.encode("utf-8", "replace")
    encoded = [quote(raw, safe=""), unquote(value), json.dumps(value)[1:-1], repr(value)[1:-1]]
    if len(value) >= 8:
        encoded += [b64encode(raw).decode().rstrip("="), *(line for line in value.splitlines() if len(line) >= 8)]
    return [value, value.strip(), *encoded]
