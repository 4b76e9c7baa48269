"""Colour, wrapping and progress, for a person at a terminal. In a pipe `rich` is not even imported."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

Paint = Callable[[str, str], str]  # style, text

_COLOURS = r"(?:\x1b\[[\d;]*m)*+"
_COMMAND = re.compile(rf"(?:{_COLOURS}\s)*+{_COLOURS}::")
_HANGING_INDENT = 4
_NARROWEST = 40


def plain(style: str, text: str) -> str:
    return text


def painter(stream: TextIO) -> Paint:
    wanted = stream.isatty() and os.environ.get("TERM") != "dumb"
    if os.environ.get("NO_COLOR") or not (wanted or os.environ.get("FORCE_COLOR")):
        return plain
    from rich.style import Style

    return lambda style, text: Style.parse(style).render(text)


def width() -> int | None:
    """None in a pipe or a log, where a whole line is easier to search, unless `COLUMNS` is set."""
    columns = shutil.get_terminal_size(fallback=(0, 0)).columns
    return max(columns, _NARROWEST) if columns else None


def wrap(line: str, columns: int | None) -> Iterator[str]:
    """Breaks at spaces where it can. Colours take no room."""
    if columns is None or len(line) <= columns:
        yield line
        return
    indent = " " * (min(len(line) - len(line.lstrip(" ")), columns // 4) + _HANGING_INDENT)
    position, lead = 0, ""
    while position < len(line) and (piece := _fitting(columns - len(lead)).match(line, position)):
        yield lead + piece[1].rstrip(" ")
        position = piece.end()
        # A CI runner takes `::` at the start of a line for a command.
        lead = indent[:-2] + "| " if _COMMAND.match(line, position) else indent


def _fitting(room: int) -> re.Pattern[str]:
    characters = rf"(?:{_COLOURS}.){{1,{room}}}{_COLOURS}"
    return re.compile(rf"({characters}(?= |$)|{characters}) *")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """The spinner appears on the first call, so a quick run never shows one."""
    with ExitStack() as stack:
        shown: list[Any] = []

        def show(text: str) -> None:
            if not sys.stderr.isatty():
                return
            from rich.console import Console
            from rich.text import Text

            if not shown:
                shown.append(stack.enter_context(Console(stderr=True).status("")))
            shown[0].update(Text(text))

        yield show
