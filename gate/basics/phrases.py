"""Small helpers for the sentences of reports."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# Characters that show as nothing or reorder what is shown. Joiners and variation selectors are apart: scripts and
# emoji need them.
HIDDEN = (
    r"\x00-\x08\x0b\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u115f\u1160\u17b4\u17b5\u180e\u200b\u202a-\u202e"
    r"\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
JOINERS = r"\u061c\u200c-\u200f\ufe00-\ufe0f"
UNPRINTABLE = rf"[{HIDDEN}{JOINERS}\x0c\x85\u2028\u2029\ud800-\udfff]"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def code(name: object) -> str:
    """A name in backticks, which it cannot close."""
    return "`" + shorten(str(name), 200).replace("`", r"\x60") + "`" if name != "" else '`""`'


def names(items: Iterable[object], most: int = 5) -> str:
    found = list(items)
    more = f" and {len(found) - most:,} more" if len(found) > most else ""
    return ", ".join(map(code, found[:most])) + more


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def one_line(text: str, most: int) -> str:
    return shorten(re.sub(r"[ \t\r\n]+", " ", text[: most * 50]).strip(" "), most)


def closest(word: object, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The known word that `word` is probably a slip for."""
    by_fold = {name.lower(): name for name in known}
    found = get_close_matches(str(word)[:100].lower(), by_fold, 1, cutoff)
    return by_fold[found[0]] if found else None
