"""The record that `lock` writes for a server."""

from collections.abc import Collection

from gate.basics.patterns import Patterns
from gate.judge import definitions
from gate.judge.collisions import listed_twice
from gate.judge.drift import approved_definitions
from gate.judge.view import View
from gate.model.item import Item
from gate.model.record import Record


def approve(
    view: View, before: Record | None, forbidden: Collection[str], only: Patterns | None, waived: Collection[str]
) -> Record:
    """Approves what registers. With `only`, the tools that it does not match keep the standing that they had.

    `forbidden` holds registered names; `waived` holds the tools whose changes are all waived.
    """
    now = view.snapshot
    was, old = (before.approved, approved_definitions(before)) if before else ({}, {})

    def chosen(name: str, original: str | None) -> bool:
        wrapper = (one.original for one in view.outcomes if one.name == name)
        return only is None or bool(only.matching(name) or only.matching(original or next(wrapper, name)))

    approved = {name: original for name, original in was.items() if not chosen(name, original)}
    held = set(approved.values())
    approved |= {name: original for name, original in now.approved.items() if chosen(name, original)}
    ambiguous = listed_twice(view)
    approved = {name: tool for name, tool in approved.items() if name not in forbidden and tool not in ambiguous}
    recorded = {tool.name: tool for tool in before.inventory.tools if tool.name not in ambiguous} if before else {}
    tools = tuple(
        _steady(tool, recorded.get(tool.name), only is None and tool.name in waived) for tool in now.inventory.tools
    )
    # Page numbers shift whenever a tool is added, so they are kept only where the host does not read all pages.
    if not any(outcome.dropped and outcome.dropped.step == "page" for outcome in view.outcomes):
        tools = tuple(tool if tool.page == 1 else tool._replace(page=1) for tool in tools)
    current = {tool.name: tool.text for tool in tools}
    superseded = tuple(
        old[name]
        for name in sorted(held & {*approved.values()} & old.keys(), key=str)
        if name and current.get(name) != old[name].text
    )
    platforms = now.platforms
    if before and only is not None and not only.matching("*"):
        platforms = tuple(platform for platform in platforms if platform in before.platforms)
    inventory = now.inventory._replace(tools=tools)
    return Record(now.toolset, platforms, approved, now.launch, inventory, superseded, tuple(sorted(view.unseen)))


def _steady(tool: Item, recorded: Item | None, waived: bool) -> Item:
    """A difference that would not fail a check does not rewrite the lockfile either."""
    return (
        recorded._replace(page=tool.page) if recorded and (waived or not definitions.changes(recorded, tool)) else tool
    )
