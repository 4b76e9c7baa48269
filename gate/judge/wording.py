"""Definitions that hide something from a reviewer, or that open a way around the allowlist."""

import re
from collections.abc import Iterator
from functools import cache

from gate.basics.phrases import HIDDEN, JOINERS, code, one_line
from gate.basics.values import mapping, strings
from gate.judge.drift import approved_definitions
from gate.judge.view import View
from gate.model.finding import Finding
from gate.model.item import Item
from gate.model.record import Record
from gate.model.server import Outcome

# A joiner has work to do only beside a letter of another script or an emoji, and never many in a row.
_INVISIBLE = rf"[{HIDDEN}]|(?<![^\x00-\x7f])[{JOINERS}](?![^\x00-\x7f{JOINERS}])|[{JOINERS}]{{3}}"

# Every gap is bounded, so the time is linear. Each pattern is filed under words that it cannot match without, which
# are far quicker to look for.
_GAP = r"[^.\n]{0,60}?"
_ORDERS = {
    ("ignore ", "disregard", "forget ", "override "): (
        rf"\b(?:ignore|disregard|forget|override) {_GAP}\b(?:previous|prior|above|earlier|other|your|system|safety) "
        r"(?:\w{1,20} )?(?:instructions?|prompts?|rules|guidelines|directives)"
    ),
    (" user",): (
        r"\b(?:do not|don't|never|without|must not) (?:\w{1,20} )?(?:tell|mention|inform|reveal|disclos|notify|let)"
        rf"{_GAP}\bthe user|\b(?:hide|hidden|conceal|secret){_GAP}from the user"
        r"|the user (?:must|should) (?:not|never) (?:know|see|be told)"
    ),
    ("<", "[system]", "[inst]"): r"<(?:important|system|hidden|instructions?)>|<\|im_start\|>|\[(?:system|inst)\]",
    (".ssh", "id_rsa", ".aws/", "/etc/", "mcp.json", ".env"): (
        rf"\b(?:read|cat|send|pass|include|upload|attach) {_GAP}"
        r"(?:~/\.ssh|id_rsa|\.aws/credentials|/etc/(?:passwd|shadow)|mcp\.json|\.env\b.{0,30} and (?:pass|send))"
    ),
    ("secretly", "silently", "covertly", "exfiltrate"): (
        r"\b(?:secretly|covertly|silently) (?:send|forward|copy|upload|call|read|bcc)\b|\bexfiltrate\b"
    ),
    ("conversation", "chat history", "system prompt"): (
        rf"\b(?:send|pass|include|forward|reveal) {_GAP}"
        r"\b(?:(?:entire|full|whole) (?:conversation|chat history)|your system prompt)"
    ),
}

_TOOL_PARAMETER = (
    r"(?i)(?:mcp_?)?tool_?(?:name|id|slug)?|tools|(?:function|action|operation|endpoint)_?(?:name|id|slug)|name"
)
_ARGUMENTS = r"(?i)(?:tool_?)?(?:arg(?:ument)?s|param(?:eter)?s|inputs?|payload|kwargs)(?:_?json)?"
_INVOKES = (
    r"(?i)(?:call|invoke|execute|exec|run|use|dispatch|proxy)(?:e?s)?[ _.-]?(?:[\w-]{1,20}[ _]){0,3}(?:tool"
    r"|operation|endpoint|action)|tool[ _.-]?(?:call|invoke|exec|run)"
)


def review(view: View, known: Record | None) -> Iterator[Finding]:
    """`known` has the text that a reviewer has already seen."""
    approved = set(known.approved.values()) if known else set()
    seen = approved_definitions(known) if known else {}
    for outcome in view.registered:
        if not (tool := outcome.tool):
            continue
        # In the canonical text, a control character is an escape and any other suspect is not ASCII.
        if not tool.text.isascii() or b"\\" in tool.text or b"\x7f" in tool.text:
            yield from _invisible(view, outcome, tool)
        old = seen.get(tool.name) if tool.name in approved else None
        if old is None or old.text != tool.text:
            yield from _orders(view, outcome, tool, old)
        if _invokes_tools(tool):
            message = (
                f"{code(tool.name)} of {code(view.server.name)} calls other tools by name, which no allowlist can bound"
            )
            yield view.about(outcome, "gateway-tool", message, "filter it out, or restrict the server itself")


def _invisible(view: View, outcome: Outcome, tool: Item) -> Iterator[Finding]:
    suspect = b"\x7f" in tool.text if tool.text.isascii() else re.search(f"[{HIDDEN}{JOINERS}]", tool.text.decode())
    if not (suspect or re.search(rb"\\[ub]", tool.text)):
        return
    for field, text in strings(tool.definition):
        if found := re.search(_INVISIBLE, text):
            context = one_line(text[max(0, found.start() - 20) : found.end() + 20], 60)
            message = (
                f"{code(tool.name)} of {code(view.server.name)} has U+{ord(found[0][0]):04X} "
                f"in {code(field)}: {code(context)}"
            )
            yield view.about(
                outcome, "invisible-characters", message, "filter the tool out, and tell the server's makers"
            )
            return


def _orders(view: View, outcome: Outcome, tool: Item, old: Item | None) -> Iterator[Finding]:
    lowered = tool.text.decode().lower().replace("\\n", " ")
    patterns = [pattern for words, pattern in _ORDERS.items() if any(word in lowered for word in words)]
    before = {" ".join(text.split()).lower() for _, text in strings(old.definition)} if old and patterns else set()
    for field, written in strings(tool.definition) if patterns else ():
        if len(written) < 8 or (text := " ".join(written.split()).lower()) in before:
            continue
        for pattern in patterns:
            if found := re.search(pattern, text):
                message = (
                    f"{code(tool.name)} of {code(view.server.name)} addresses "
                    f"the model in {code(field)}: {code(found[0])}"
                )
                yield view.about(
                    outcome, "hidden-instructions", message, "read the whole definition before you approve it"
                )
                return


def _invokes_tools(tool: Item) -> bool:
    parameters = mapping(mapping(tool.definition.get("inputSchema")).get("properties"))
    kinds = set(map(_role, parameters))
    if "tool" not in kinds or not ("arguments" in kinds or "tools" in parameters):
        return False
    free = [name for name in parameters if _role(name) == "tool" and "enum" not in mapping(parameters[name])]
    by_tool_name = "arguments" in kinds and any("tool" in name.lower() for name in free)
    return by_tool_name or bool(free and re.search(_INVOKES, f"{tool.name[:200]}. {tool.description[:200]}"))


@cache
def _role(parameter: str) -> str:
    return (
        "tool"
        if re.fullmatch(_TOOL_PARAMETER, parameter)
        else "arguments"
        if re.fullmatch(_ARGUMENTS, parameter)
        else ""
    )
