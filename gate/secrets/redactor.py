"""Putting placeholders where secrets stand."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gate.secrets.escapes import BACKSLASHES, readings
from gate.secrets.shapes import holds_issued_token
from gate.secrets.spellings import SHORT, Occurrence, Search, Spelling, encoded_spellings, plain_spellings


class Secret(NamedTuple):
    value: str
    placeholder: str
    credential: bool
    public: bool = False  # a stand-in from the policy


class Redactor:
    """Finds a value as it is, in Base64 or hex, and under any mix of URL, JSON and HTML escapes."""

    def __init__(self, secrets: Iterable[Secret], keep_words: bool) -> None:
        """With `keep_words`, a short plain word that is no credential stays: in prose it is a word like any other."""
        self._search = Search(spelling for secret in secrets for spelling in _spellings(secret, keep_words))

    def may_be_in(self, json_text: str) -> bool:
        """False only if `text` would change none of the strings in this JSON."""
        # The quotes around the strings go, so that a string's last backslash cannot be read as escaping one.
        strings = json_text.replace("\\\\", r"\u005c").replace('\\"', r"\u0022").replace('"', "\0")
        return any(self._search.may_find(reading.text) for reading in readings(BACKSLASHES.undo(strings)))

    def text(self, text: str) -> str:
        found = [
            Occurrence(reading.written_at(start), reading.written_at(end), placeholder)
            for reading in readings(text)
            for start, end, placeholder in self._search.find(reading.text)
        ]
        parts, done = [], 0
        for start, end, placeholder in sorted(found, key=lambda one: (one.start, -one.end)):
            if end > done:  # else it is a part of a longer secret
                parts += [text[done:start], placeholder]
                done = end
        return "".join(parts) + text[done:]


def _spellings(secret: Secret, keep_words: bool) -> Iterator[Spelling]:
    value, placeholder, credential, _ = secret
    if holds_issued_token(placeholder):  # it was pasted in place of a variable's name
        placeholder = "<credential>"
    is_prose = keep_words and not credential
    if is_prose and len(value) < SHORT and value.isalpha():
        return
    shortest = 3 if credential else 4
    yield from (one for one in plain_spellings(value, placeholder, not is_prose) if len(one.text) >= shortest)
    yield from encoded_spellings(value, placeholder)
    if value and value in placeholder:  # so that a text can be redacted twice
        yield Spelling(placeholder, placeholder)
