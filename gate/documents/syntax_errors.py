"""Saying why a file did not parse, in any syntax."""

import re
from pathlib import Path

from gate.basics import limits
from gate.basics.phrases import code
from gate.model.document import Document, Place
from gate.model.finding import Stop, cannot
from gate.system import files

_PASTED = (
    (r"(?m)^<{7} ", "it has merge conflict markers", "finish the merge"),
    (r"\A\s*```", "it starts with a Markdown code fence", "remove the fences"),
)


def invalid(path: Path, text: str, syntax: str, cause: str, remedy: str, offset: int) -> Stop:
    cause, remedy, offset = _unnamed_cause(text, offset) or (cause, remedy, offset)
    problem = f"not valid {syntax}: {cause}" if text.strip() else "empty"
    place = Place(Document(path, text), span=(offset, offset + 1))
    return cannot(f"{code(files.shown(path))} is {problem}", remedy, place)


def too_deep(path: Path) -> Stop:
    return cannot(f"{code(files.shown(path))} is nested more than {limits.NESTING} deep", "flatten it")


def _unnamed_cause(text: str, offset: int) -> tuple[str, str, int] | None:
    """What a parser stumbles over and cannot name, with its remedy and offset."""
    for pattern, cause, remedy in _PASTED:
        if found := re.search(pattern, text):
            return cause, remedy, found.start()
    line_before = text.rfind("\n", 0, max(text.rfind("\n", 0, offset), 0)) + 1
    if found := re.compile(r"(?m)^[^#\n\xa0]*\xa0").search(text, line_before, offset + 2):
        return "it has a no-break space, as text from a web page may", "type a plain space", found.end() - 1
    return None
