"""Finds orders to the model that are hidden in a definition. It helps a reviewer, and proves nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gate.model.item import Kind

from .grammar import OrderKind, grammar
from .words import IN_DEFAULT, IN_LONG_TEXT, IN_PARAMETER, IN_TOOL, distinct_words, words_of

__all__ = ["Context", "Order", "OrderKind", "find", "may_hold_orders"]

# A lone line break ends no sentence, since text is often wrapped. An item of a list, or a heading, starts one.
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?][*\")]{0,2}\s|\n[ \t\r]*+(?=\n|[-*•#]|\d\d?[.)] )")
_LONG_TEXT = 600
_JSON_ESCAPE = re.compile(r"\\(?:u....|.)")


class Context(NamedTuple):
    own_tools: frozenset[str]  # the tools of the same server, which it is normal to mention
    field: str  # such as `inputSchema.properties.notes.description`
    kind: Kind


class Order(NamedTuple):
    kind: OrderKind
    span: tuple[int, int]  # of the sentence that gives it


def find(text: str, context: Context) -> Order | None:
    """The first order in a text, which may also be the name of a parameter."""
    if not _could_hold_order(text):
        return None
    place = _place(context)
    if len(text) > _LONG_TEXT:
        place.append(IN_LONG_TEXT)
    for start, end in _sentences(text):
        sentence = text[start:end]
        if not _could_hold_order(sentence):
            continue
        if kind := grammar().kind_of([*words_of(sentence, context.own_tools), *place]):
            return Order(kind, (start, end))
    return None


def may_hold_orders(json_text: bytes) -> bool:
    """A quick test of a whole definition. If it is false, `find` finds nothing in any of its keys and values."""
    texts = _JSON_ESCAPE.sub(" ", json_text.decode()).split('"')[1::2]
    return any(map(_could_hold_order, texts))


@lru_cache(maxsize=4096)  # keys, types and many descriptions recur
def _could_hold_order(text: str) -> bool:
    return grammar().could_be_order(distinct_words(text) | {IN_TOOL, IN_PARAMETER, IN_DEFAULT})


def _place(context: Context) -> list[str]:
    if context.kind is not Kind.TOOL:
        return []
    if not context.field.startswith("inputSchema"):
        return [IN_TOOL]
    if context.field.endswith((".default", ".const")):
        return [IN_TOOL, IN_PARAMETER, IN_DEFAULT]
    return [IN_TOOL, IN_PARAMETER]


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in [*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]:
        sentence = text[start:end]
        if sentence.strip():
            yield end - len(sentence.lstrip()), start + len(sentence.rstrip())
        start = end
