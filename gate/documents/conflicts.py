"""A file with merge conflict markers."""

import re

_CONFLICT = r"(?ms)^<{7}(?: [^\n]*)?\r?\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?"


def sides(text: str) -> list[str]:
    """The text as each side would have it, or the text alone where they agree."""
    return list(dict.fromkeys(re.sub(_CONFLICT, side, text) for side in (r"\1", r"\2")))
