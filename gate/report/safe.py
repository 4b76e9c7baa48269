"""Text from servers and configs stays text, wherever it is written."""

import re

from gate.basics.phrases import UNPRINTABLE

_PLAIN_WORD = r"""[("']?[^\W_]+(?:['/-][^\W_]+)*[)"']?[.,;:!?…]?|[-–—+…]"""  # noqa: RUF001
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
    parts = []
    for piece in re.findall(r"[(]?`[^`]{1,400}`[).,;:]{0,2}(?![^ ])|[^ ]+", text):
        if piece.isalpha() and len(piece) < 7 and piece.isascii():
            parts.append(piece)
        elif quoted := re.fullmatch(r"([(]?)`([^`]+)`([).,;:]*)", piece):
            parts.append(quoted[1] + span(quoted[2]) + quoted[3])
        elif re.fullmatch(_PLAIN_WORD, piece) and not re.fullmatch(_REFERENCE, piece):
            parts.append(visible(piece))
        else:
            parts.append(span(piece))
    return " ".join(parts)
