"""From a server's advertised tools to the names that Hermes registers."""

import re

from gate.basics.phrases import code, names
from gate.basics.values import digest
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.model.item import AFTER_EMPTY_CURSOR, Inventory
from gate.model.server import Outcome, Reason, Server, matcher

WRAPPERS = {
    "resources": ("list_resources", "read_resource"),
    "prompts": ("list_prompts", "get_prompt"),
    "events": ("list_event_types", "subscribe_event", "unsubscribe_event"),
}
LONGEST_NAME = 64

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
    prefix, pages = _prefix(server.name, rules), 50 if Behaviour.PAGES in rules else 1
    entries = server.exclude if server.include is None else server.include
    by_text = {entry.text: entry for entry in entries}
    patterns = matcher(entries)
    not_included = Reason("filter", "it is not on the include list", server.place.at("tools", "include"))
    outcomes = []
    for tool in inventory.tools:
        matches = patterns.matching(tool.name) if entries else ()
        dropped = None
        if server.include is not None and not matches:
            dropped = not_included
        elif server.include is None and matches:
            dropped = Reason("filter", f"{code(by_text[matches[0]].written)} excludes it", by_text[matches[0]].place)
        elif tool.page > pages:
            late = (
                "an empty cursor, where Hermes stops"
                if tool.page > AFTER_EMPTY_CURSOR
                else f"page {pages}, the last read"
            )
            dropped = Reason("page", f"it is listed after {late}")
        outcomes.append(Outcome(_fitted(prefix + _unsafe.sub("_", tool.name), rules), tool.name, tool, dropped))
    for family, wrappers in WRAPPERS.items():
        offered = family == "events" or inventory.offers(family)
        lacks = "its saved answer does not show" if inventory.may_offer(family) else "the server does not advertise"
        dropped = None if offered else Reason("capability", f"{lacks} {family}")
        if family not in server.wrappers:
            dropped = Reason("filter", f"{code(family)} is off", server.place.at("tools", family))
        if family != "events" or not dropped:
            outcomes += [Outcome(_fitted(prefix + wrapper, rules), wrapper, None, dropped) for wrapper in wrappers]
    return _settle_collisions(outcomes, rules)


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
        lost = Reason("collision", f"{code(name)} is the name of {parties}")
        for index in rivals:
            if index != winner:
                outcomes[index] = outcomes[index]._replace(dropped=lost)
    return outcomes
