"""What a parser stumbles over in any syntax, and cannot name."""

import re

_SLIPS = (
    (r"(?m)^<{7} ", "it has merge conflict markers", "finish the merge"),
    (r"\A\s*```", "it starts with a Markdown code fence", "remove the fences"),
)


def explained(text: str, problem: str, remedy: str, offset: int) -> tuple[str, str, int]:
    """For a text that did not parse: a plainer cause with its remedy and offset, or else the given ones."""
    for pattern, cause, fix in _SLIPS:
        if found := re.search(pattern, text):
            return cause, fix, found.start()
    start = text.rfind("\n", 0, max(text.rfind("\n", 0, offset), 0)) + 1  # of the line before
    if found := re.compile(r"(?m)^[^#\n\xa0]*\xa0").search(text, start, offset + 2):
        return "it has a no-break space, as text from a web page may", "type a plain space", found.end() - 1
    return problem, remedy, offset
