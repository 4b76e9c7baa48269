"""Recognising a renamed tool by its definition."""

from collections.abc import Callable, Iterable

from gate.basics.values import canonical, mapping
from gate.model.item import Item
from gate.model.record import Record
from gate.risk import RISKS
from gate.rules.state import ServerState


def renames(state: ServerState, record: Record | None) -> dict[str, str]:
    """New names by old. A tool of a graver class is never taken for a successor, since it would be offered as one."""
    if not (record and state.inventory) or state.inventory is record.inventory:
        return {}
    old, new = record.approved_definitions(), {tool.name: tool for tool in state.inventory.tools}
    gone = {name: tool for name, tool in old.items() if name not in new}
    arrived = {name: tool for name, tool in new.items() if name not in old}
    found = {}
    for mark in (_whole, _description, _parameters) if gone and arrived else ():
        successors = _told_apart(arrived.values(), mark)
        for key, tool in _told_apart(gone.values(), mark).items():
            if (successor := successors.get(key)) and not is_graver(state, successor, tool):
                found[gone.pop(tool.name).name] = arrived.pop(successor.name).name
    return found


def is_graver(state: ServerState, tool: Item, other: Item) -> bool:
    first, second = (RISKS.index(state.assess(one.name, one).risk) for one in (tool, other))
    return first < second


def _told_apart(tools: Iterable[Item], mark: Callable[[Item], str]) -> dict[str, Item]:
    """The tools that no other shares its mark with."""
    groups: dict[str, list[Item]] = {}
    for tool in tools:
        groups.setdefault(mark(tool), []).append(tool)
    return {key: group[0] for key, group in groups.items() if key and len(group) == 1}


def _description(tool: Item) -> str:
    return " ".join(tool.description.split())


def _whole(tool: Item) -> str:
    return _description(tool) and canonical([_description(tool), tool.stored.get("inputSchema")])


def _parameters(tool: Item) -> str:
    """Only where they are particular enough to tell a tool by."""
    properties = mapping(mapping(tool.stored.get("inputSchema")).get("properties"))
    described = [one for one in properties.values() if mapping(one).get("description")]
    return canonical(properties) if len(described) > 1 else ""
