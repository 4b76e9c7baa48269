"""Text from servers and configs stays text, wherever it is written."""

import re
from functools import cache

from gate.basics.phrases import UNPRINTABLE

_WORD = r"[^\W_]+(?:['’/-][^\W_]+)*|[+-]?\d+(?:[.,]\d+)*|e\.g|i\.e"  # noqa: RUF001
_PLAIN_WORD = rf"""[("']?(?:{_WORD})[)"']{{0,2}}[.,;:!?…]{{0,2}}|[-–—+…→]"""  # noqa: RUF001
_NAME = r"""([("']{0,2})`([^`]{1,1000})`((?:'s)?[)"'.,;:?…]{0,3})"""  # in backticks, with the punctuation around it
_REFERENCE = r"(?i)\W*(?:gh-\d+|[0-9a-f]{7,40})\W*"  # GitHub links these too


def visible(text: str) -> str:
    """One line with no control characters, and nothing that a CI runner would take for a command."""
    if not (text.isascii() and text.isprintable()):
        text = re.sub(rf"[\t\r\n]|{UNPRINTABLE}", lambda found: ascii(found[0])[1:-1], text)
    return re.sub(r"#(?=#\w{0,9}\[)", r"\\x23", text) if "##" in text else text


def verbatim(text: str) -> list[str]:
    """Lines that keep their own beginnings, which therefore must not be a workflow command's."""
    return [re.sub(r"^(\s*):(?=:)", r"\1\\x3a", visible(line.expandtabs(4))) for line in text.splitlines()]


def in_json(text: str) -> str:
    return re.sub(r"#(?=#\w{0,9}\[)", r"\\u0023", text) if "##" in text else text


def span(text: str) -> str:
    """A Markdown code span: nothing in one is a link, a mention or HTML."""
    inner = visible(text).replace("`", r"\x60").replace("|", r"\x7c")
    return f"`{inner}`" if inner.strip() else ""


def prose(text: str) -> str:
    """Markdown in which each name in backticks, and each word that is not plain, is a code span."""
    return " ".join(map(_as_prose, re.finditer(rf"{_NAME}(?![^ ])|[^ ]+", text)))


def _as_prose(piece: re.Match[str]) -> str:
    word, (opening, name, closing) = piece[0], piece.groups()
    if name:
        return opening + span(name) + closing
    return _as_word(word)


@cache
def _as_word(word: str) -> str:
    is_plain = re.fullmatch(_PLAIN_WORD, word) and not re.fullmatch(_REFERENCE, word)
    return visible(word) if is_plain else span(word)
