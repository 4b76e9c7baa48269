"""From a server's advertised tools to the names that Hermes registers."""

import re
from collections.abc import Iterator

from gate.basics.phrases import code, names
from gate.basics.values import digest
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.model.item import AFTER_EMPTY_CURSOR, WRAPPED, Inventory, Item
from gate.model.server import Outcome, Reason, Server, Step, matcher

WRAPPERS = {
    "resources": ("list_resources", "read_resource"),
    "prompts": ("list_prompts", "get_prompt"),
    "events": ("list_event_types", "subscribe_event", "unsubscribe_event"),
}
LONGEST_NAME = 64

_Offer = tuple[str, Item | None, Reason | None]  # the original name, the tool unless it is a wrapper, and what drops it
_unsafe = re.compile(r"[^A-Za-z0-9_]")


def registered_name(server: str, tool: str, rules: Behaviours) -> str:
    return _fitted(_prefix(server, rules) + _unsafe.sub("_", tool), rules)


def _prefix(server: str, rules: Behaviours) -> str:
    joint = "__" if Behaviour.DOUBLE_UNDERSCORE in rules else "_"
    return f"mcp{joint}{_unsafe.sub('_', server)}{joint}"


def _fitted(name: str, rules: Behaviours) -> str:
    if len(name) > LONGEST_NAME and Behaviour.SHORT_NAMES in rules:
        return f"{name[:55]}_{digest(name).removeprefix('sha256:')[:8]}"
    return name


def resolve(server: Server, inventory: Inventory, rules: Behaviours) -> list[Outcome]:
    prefix = _prefix(server.name, rules)
    outcomes = [
        Outcome(_fitted(prefix + _unsafe.sub("_", original), rules), original, tool, dropped)
        for original, tool, dropped in (*_tools(server, inventory, rules), *_wrappers(server, inventory))
    ]
    return _settle_collisions(outcomes, rules)


def _tools(server: Server, inventory: Inventory, rules: Behaviours) -> Iterator[_Offer]:
    pages = 50 if Behaviour.PAGES in rules else 1
    entries = server.exclude if server.include is None else server.include
    by_text = {entry.text: entry for entry in entries}
    patterns = matcher(entries)
    not_included = Reason(Step.FILTER, "it is not on the include list", server.place.at("tools", "include"))
    for tool in inventory.tools:
        matches = patterns.matching(tool.name) if entries else ()
        dropped = None
        if server.include is not None and not matches:
            dropped = not_included
        elif server.include is None and matches:
            entry = by_text[matches[0]]
            dropped = Reason(Step.FILTER, f"{code(entry.written)} excludes it", entry.place)
        elif tool.page > AFTER_EMPTY_CURSOR:
            dropped = Reason(Step.PAGE, "it is listed after an empty cursor, where Hermes stops")
        elif tool.page > pages:
            dropped = Reason(Step.PAGE, f"it is listed after page {pages}, the last read")
        yield tool.name, tool, dropped


def _wrappers(server: Server, inventory: Inventory) -> Iterator[_Offer]:
    for family in WRAPPED:
        dropped = None
        if family not in server.wrappers:
            dropped = Reason(Step.FILTER, f"{code(family)} is off", server.place.at("tools", family))
        elif inventory.may_offer(family):
            dropped = Reason(Step.CAPABILITY, f"its saved answer does not show {family}")
        elif not inventory.offers(family):
            dropped = Reason(Step.CAPABILITY, f"the server does not advertise {family}")
        yield from ((wrapper, None, dropped) for wrapper in WRAPPERS[family])
    if "events" in server.wrappers:
        yield from ((wrapper, None, None) for wrapper in WRAPPERS["events"])


def _settle_collisions(outcomes: list[Outcome], rules: Behaviours) -> list[Outcome]:
    claims: dict[str, list[int]] = {}
    for index, outcome in enumerate(outcomes):
        if not outcome.dropped:
            claims.setdefault(outcome.name, []).append(index)
    for name, rivals in claims.items():
        if len(rivals) == 1:
            continue
        tools = [index for index in rivals if outcomes[index].tool]
        originals = sorted({outcomes[index].original for index in tools})
        if Behaviour.COLLISIONS_DROPPED not in rules:
            winner = rivals[-1]
        elif len(originals) == 1 and (len(tools) == len(rivals) or Behaviour.TOOL_BEATS_WRAPPER in rules):
            winner = tools[0]
        else:
            winner = None
        parties = names(originals) + (" and a wrapper" if len(tools) < len(rivals) else "")
        lost = Reason(Step.COLLISION, f"{code(name)} is the name of {parties}")
        for index in rivals:
            if index != winner:
                outcomes[index] = outcomes[index]._replace(dropped=lost)
    return outcomes
