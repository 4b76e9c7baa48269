"""A server's answers as somebody saved them, for a server that cannot be listed from here."""

import json
from pathlib import Path
from typing import Any

from gate.basics import limits
from gate.basics.phrases import code
from gate.basics.values import mapping
from gate.inventory.conversation import LOCKED_LISTS, Listing
from gate.inventory.framing import whole_characters
from gate.model.finding import cannot
from gate.system import files

_HOW_TO_SAVE = 'save the answer to `tools/list` as JSON: {"tools": [...]}'


def saved_listing(path: Path) -> Listing:
    """A `tools/list` answer. Whatever else the server said may stand beside `tools`, or under `initialize`."""
    name = code(files.shown(path))
    answer = _read(path, name)
    if not isinstance(answer.get("tools"), list):
        raise cannot(f"{name} is not a `tools/list` answer", _HOW_TO_SAVE)
    if answer.get("nextCursor"):
        raise cannot(f"{name} is one page of a longer list", "join the tools of all pages, and remove `nextCursor`")
    greeting = _result(answer.get("initialize"))
    said = greeting | {key: value for key, value in answer.items() if value is not None}
    capabilities = mapping(said.get("capabilities"))

    instructions = said.get("instructions")
    if instructions is None and "capabilities" in greeting:  # a whole result, which would have had them
        instructions = ""
    if not isinstance(instructions, str | None):
        raise cannot(f"`instructions` in {name} is not text", "save them as the server sent them")

    others = {}
    for offer in LOCKED_LISTS:
        if said.get(offer.key) is not None:
            others[offer.key] = _entries(said, offer.key, name)
        elif "capabilities" in said and capabilities.get(offer.capability) is None:
            others[offer.key] = []
    tools = [(definition, 1) for definition in _entries(said, "tools", name)]
    return Listing(capabilities, tools, others, instructions=instructions)


def _read(path: Path, name: str) -> dict[str, Any]:
    if (content := files.read(path, limits.SERVER_BYTES)) is None:
        raise cannot(f"{name} does not exist", _HOW_TO_SAVE)
    try:
        answer = json.loads(whole_characters(files.decode(path, content).encode()))
    except (ValueError, RecursionError) as error:
        raise cannot(f"{name} is not valid JSON: {error}", _HOW_TO_SAVE) from None
    return {"tools": answer} if isinstance(answer, list) else _result(answer)


def _result(answer: Any) -> dict[str, Any]:
    """With or without its JSON-RPC envelope."""
    return mapping(mapping(answer).get("result", answer))


def _entries(said: dict[str, Any], key: str, name: str) -> list[Any]:
    if not isinstance(entries := said[key], list):
        raise cannot(f"`{key}` in {name} is not a list", "save the list as the server sent it")
    if len(entries) > limits.TOOLS:
        raise cannot(f"{name} has over {limits.TOOLS:,} {key}, which is the gate's limit", "split the server")
    return entries
