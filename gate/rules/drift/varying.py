"""A server whose definitions differ between two listings of one run."""

import json
from collections.abc import Callable, Iterator

from gate.basics.phrases import code, names
from gate.model.finding import Finding
from gate.model.item import Inventory, Item, Kind
from gate.rules import definitions
from gate.rules.drift import texts
from gate.rules.state import NOTHING, ServerState

Unwaived = Callable[[Finding], Finding | None]


def differences(state: ServerState, other: Inventory, unwaived: Unwaived) -> Iterator[Finding]:
    """Among the items that both listings have, as far as no waiver lifts them."""
    tools, others = {tool.name: tool for tool in other.tools}, other.texts_by_key()
    for outcome in state.registered:
        tool = outcome.tool
        if tool and (changes := definitions.changes(tools.get(tool.name, tool), tool)):
            yield from filter(None, [unwaived(state.about(outcome, "changed-tool", "", "", changes=changes))])
    for key, item in (state.inventory or NOTHING).texts_by_key().items():
        if finding := texts.difference(state, others.get(key, item), item):
            yield from filter(None, [unwaived(finding)])


def rule_and_name(item: Item) -> tuple[str, str | None]:
    """Those of a finding about a change to it."""
    return texts.rule_for(item.kind), None if item.kind is Kind.INSTRUCTIONS else item.name


def unstable(state: ServerState, unwaived: Unwaived) -> Iterator[Finding]:
    for found in differences(state, state.second_inventory, unwaived) if state.second_inventory else ():
        fields = [change.field for change in found.changes]
        where = f"{names(fields)} of {code(found.tool)}" if found.tool else "its instructions"
        scope = {"rule": found.rule, "server": state.name}
        scopes = [scope | {"tool": found.tool, "field": field} for field in fields[:5]] if found.tool else [scope]
        waivers = json.dumps([one | {"reason": "it varies"} for one in scopes]).replace("`", r"\u0060")
        yield state.finding(
            "unstable-definition",
            f"{code(state.name)} varies from run to run, in {where}",
            f"waive just that: `waivers: {waivers}`",
            tool=found.tool,
            subject=found.subject,
        )
