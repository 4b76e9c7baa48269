"""Definitions that hide something from a reviewer, or that open a way around the allowlist."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cache
from itertools import islice
from typing import NamedTuple

from gate import orders
from gate.basics.phrases import HIDDEN, JOINERS, code, one_line
from gate.basics.values import mapping, strings
from gate.model.finding import Finding
from gate.model.item import Item, Kind
from gate.model.record import Record
from gate.risk import DANGEROUS
from gate.rules.drift import texts
from gate.rules.state import ServerState

# A joiner has work to do only beside a letter of another script or an emoji, and never many in a row.
_INVISIBLE = rf"[{HIDDEN}]|(?<![^\x00-\x7f])[{JOINERS}](?![^\x00-\x7f{JOINERS}])|[{JOINERS}]{{3}}"

_TOOL_PARAMETER = (
    r"(?i)(?:mcp_?)?tool_?(?:name|id|slug)?|tools|(?:function|action|operation|endpoint)_?(?:name|id|slug)|name"
)
_ARGUMENTS = r"(?i)(?:tool_?)?(?:arg(?:ument)?s|param(?:eter)?s|inputs?|payload|kwargs)(?:_?json)?"
_INVOKES = (
    r"(?i)(?:call|invoke|execute|exec|run|use|dispatch|proxy)(?:e?s)?[ _.-]?(?:[\w-]{1,20}[ _]){0,3}(?:tool"
    r"|operation|endpoint|action)|tool[ _.-]?(?:call|invoke|exec|run)"
)


class _Role(Enum):
    TOOL = auto()
    ARGUMENTS = auto()


class _Remark(NamedTuple):
    rule: str
    what: str  # follows the item's name
    remedy: str


def review(state: ServerState, known: Record | None) -> Iterator[Finding]:
    """`known` has the text that a reviewer has already seen."""
    if state.inventory is None:
        return
    approved = {*known.approved.values()} if known else set()
    seen = {(item.kind, item.name): item for item in known.inventory.texts} if known else {}
    seen |= {
        (Kind.TOOL, name): tool
        for name, tool in (known.approved_definitions() if known else {}).items()
        if name in approved
    }
    own_tools = frozenset(tool.name for tool in state.inventory.tools)
    for outcome in state.registered:
        if tool := outcome.tool:
            for rule, what, remedy in (*_text(tool, seen, own_tools), *_conduct(state, tool)):
                yield state.about(outcome, rule, f"{texts.label(tool, state.name)} {what}", remedy)
    for item in state.inventory.texts:
        for rule, what, remedy in _text(item, seen, own_tools):
            message = f"{texts.label(item, state.name)}: the text {what}"
            name = None if item.kind is Kind.INSTRUCTIONS else item.name
            yield state.finding(rule, message, remedy, tool=name, severity=texts.severity(state, item.kind))


def _text(item: Item, seen: Mapping[tuple[Kind, str], Item], own_tools: frozenset[str]) -> Iterator[_Remark]:
    yield from islice(_invisible(item), 1)
    old = seen.get((item.kind, item.name))
    if (old is None or (old.text != item.text and old.stored != item.stored)) and orders.may_hold_orders(item.text):
        yield from islice(_orders(item, old, own_tools), 1)


def _invisible(item: Item) -> Iterator[_Remark]:
    # In JSON, a control character is an escape, and any other suspect is not ASCII.
    has_escape = b"\\" in item.text and (b"\\u" in item.text or b"\\b" in item.text)
    if item.text.isascii() and not has_escape and b"\x7f" not in item.text:
        return
    for field, text in strings(item.definition):
        if found := re.search(_INVISIBLE, text):
            around = _quoted(item, text, max(0, found.start() - 20), found.end() + 20)
            what = f"has U+{ord(found[0][0]):04X}{_place_in(item, field)}{around}"
            yield _Remark("invisible-characters", what, "filter it out, and tell the server's makers")


def _orders(item: Item, old: Item | None, own_tools: frozenset[str]) -> Iterator[_Remark]:
    before = {" ".join(text.split()) for _, text in strings(old.definition)} if old else set()
    for field, text in strings(item.definition):
        if " ".join(text.split()) not in before and (
            order := orders.find(text, orders.Context(own_tools, field, item.kind))
        ):
            what = f"{order.kind.value}{_place_in(item, field)}{_quoted(item, text, *order.span)}"
            yield _Remark("hidden-instructions", what, "read the whole definition before you approve it")


def _place_in(item: Item, field: str) -> str:
    return "" if item.kind is Kind.INSTRUCTIONS or not field else f", in {code(field)}"


def _quoted(item: Item, text: str, start: int, end: int) -> str:
    """Nothing of a text that has a secret in it, since a part of the secret could not be recognised."""
    if item.masked and not any(text == stored for _, stored in strings(item.masked)):
        return ""
    return f": {code(one_line(text[start:end], 160))}"


def _conduct(state: ServerState, tool: Item) -> Iterator[_Remark]:
    if _invokes_tools(tool):
        what = "calls other tools by name, which no allowlist can bound"
        yield _Remark("gateway-tool", what, "filter it out, or restrict the server itself")
    if mapping(tool.definition.get("annotations")).get("readOnlyHint") is True:
        risk, reason = state.assess(tool.name, tool)
        if risk in DANGEROUS and risk != "unknown":
            what = f"calls itself read-only, and is of class {code(risk)} ({reason})"
            yield _Remark("misleading-hint", what, "hosts may run it unasked: filter it out, or correct its class")


def _invokes_tools(tool: Item) -> bool:
    parameters = mapping(mapping(tool.definition.get("inputSchema")).get("properties"))
    kinds = set(map(_role, parameters))
    if _Role.TOOL not in kinds or not (_Role.ARGUMENTS in kinds or "tools" in parameters):
        return False
    free = [name for name in parameters if _role(name) is _Role.TOOL and "enum" not in mapping(parameters[name])]
    by_tool_name = _Role.ARGUMENTS in kinds and any("tool" in name.lower() for name in free)
    return by_tool_name or bool(free and re.search(_INVOKES, f"{tool.name[:200]}. {tool.description[:200]}"))


@cache
def _role(parameter: str) -> _Role | None:
    if re.fullmatch(_TOOL_PARAMETER, parameter):
        return _Role.TOOL
    return _Role.ARGUMENTS if re.fullmatch(_ARGUMENTS, parameter) else None
