"""From a server's raw answers, live or saved, to an inventory that is safe to store."""

from collections.abc import Iterable

from gate.basics import limits
from gate.basics.phrases import code
from gate.basics.values import depth, mapping
from gate.inventory.channel import Unavailable, over_limit
from gate.inventory.conversation import Listing
from gate.model.item import UNKNOWN, WRAPPED, Inventory, Item, in_stable_order
from gate.model.launch import Launch
from gate.secrets.redactor import Redactor, Secret


class _Scrubber:
    def __init__(self, secrets: tuple[Secret, ...]) -> None:
        self._redactor = Redactor(secrets, keep_words=True)
        public = {secret.value for secret in secrets if secret.public}
        self._credentials = [
            one for one in secrets if one.credential and one.value not in public and len(one.value) >= 8
        ]

    def safe(self, tool: Item) -> Item:
        if tool.text.count(b"{") + tool.text.count(b"[") > limits.NESTING and depth(tool.definition) > limits.NESTING:
            raise over_limit(f"JSON nested more than {limits.NESTING} deep")
        if leaked := next((secret for secret in self._credentials if secret.value in tool.name), None):
            cause = f"a tool's name has the value of {code(leaked.placeholder)} in it, and names are stored as they are"
            raise Unavailable(cause, "give the server a dummy value where the gate runs")
        if self._redactor.may_be_in(tool.text.decode()):
            return Item.of(self._redactor.fields(tool.definition), tool.page)
        return tool


def inventory_of(listing: Listing, launch: Launch, recorded: Iterable[Item]) -> Inventory:
    """A definition that the lockfile already has, to the letter, needs no more work."""
    known = {tool.text: tool for tool in recorded}
    scrubber = None
    tools: dict[bytes, Item] = {}
    for definition, page in listing.tools:
        if not isinstance(definition, dict) or not isinstance(definition.get("name"), str):
            raise Unavailable("it lists a tool that has no name", "report it to the server's makers")
        tool = Item.of(definition, page)
        if same := known.get(tool.text):
            tool = same if same.page == page else tool
        else:
            scrubber = scrubber or _Scrubber((*launch.secrets(), *listing.issued))
            tool = scrubber.safe(tool)
        tools.setdefault(tool.text, tool)
    # Only what decides the list: other capabilities are free-form, and could echo anything.
    kinds = (*WRAPPED, "tools", UNKNOWN)
    capabilities = {
        kind: {flag: True for flag in ("listChanged", "subscribe") if mapping(listing.capabilities[kind]).get(flag)}
        for kind in kinds
        if listing.capabilities.get(kind) is not None
    }
    return Inventory(capabilities, in_stable_order(tools.values()))
