"""From a server's raw answers, live or saved, to an inventory. Rules get the real text; a masked copy is stored."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from gate.basics import limits
from gate.basics.values import depth, map_strings, mapping
from gate.inventory.channel import Unavailable, over_limit
from gate.inventory.conversation import Listing
from gate.inventory.masking import Masker, restorer
from gate.model.item import LIST_KEYS, UNKNOWN, WRAPPED, Inventory, Item, Kind, in_stable_order
from gate.model.launch import Launch
from gate.secrets.redactor import Secret


def inventory_of(listing: Listing, launch: Launch, recorded: Inventory | None) -> Inventory:
    recorded = recorded or Inventory({}, ())
    masker = cache(lambda: Masker((*launch.secrets(), *listing.issued), recorded))
    # A definition that the lockfile has to the letter holds no secret, and needs no more work.
    known = {(item.kind, item.text): item for item in (*recorded.tools, *recorded.texts)}
    items: dict[tuple[Kind, bytes], Item] = {}
    for item in _items(listing):
        key = (item.kind, item.text)
        if (same := known.get(key)) is None:
            _require_shallow(item)
            items.setdefault(key, masker().masked(item))
        else:
            items.setdefault(key, same if same.page == item.page else same._replace(page=item.page))
    # Namesakes among the texts are told apart by their order, which must not be the server's to shuffle.
    texts = sorted(
        (item for item in items.values() if item.kind is not Kind.TOOL), key=lambda item: (item.name, item.text)
    )
    seen = {kind for kind, key in LIST_KEYS.items() if key in listing.others}
    return Inventory(
        _capabilities(listing.capabilities, masker),
        in_stable_order(item for item in items.values() if item.kind is Kind.TOOL),
        in_stable_order(texts),
        frozenset(seen if listing.instructions is None else {*seen, Kind.INSTRUCTIONS}),
        masker().coincidences if masker.cache_info().currsize else {},
    )


def saved_inventory_of(listing: Listing, launch: Launch, recorded: Inventory | None) -> Inventory:
    """What a saved answer does not say stays as the record has it."""
    recorded = recorded or Inventory({}, ())
    capabilities = listing.capabilities or {**recorded.capabilities, UNKNOWN: {}}
    said = inventory_of(listing._replace(capabilities={"tools": {}, **capabilities}), launch, recorded)
    kept = [item for item in recorded.texts if item.kind not in said.seen]
    return said._replace(texts=in_stable_order((*said.texts, *kept)), seen=said.seen | recorded.seen)


def restored(recorded: Inventory, secrets: Callable[[], tuple[Secret, ...]]) -> Inventory:
    """A record's inventory with values in place of its placeholders, as the server would send it."""
    restore = cache(lambda: restorer(secrets()))

    def item_restored(item: Item) -> Item:
        if b"${" not in item.text and b"<" not in item.text:
            return item
        real = {**map_strings(item.definition, restore(), keys=True), "name": item.name}
        return item if real == item.definition else Item.of(real, item.page, item.kind)._replace(masked=item.definition)

    found = recorded._replace(
        tools=tuple(map(item_restored, recorded.tools)), texts=tuple(map(item_restored, recorded.texts))
    )
    return recorded if found == recorded else found


def _items(listing: Listing) -> Iterator[Item]:
    listed = [(Kind.TOOL, definition, page) for definition, page in listing.tools]
    listed += [(kind, definition, 1) for kind, key in LIST_KEYS.items() for definition in listing.others.get(key, ())]
    for kind, definition, page in listed:
        if kind is Kind.TEMPLATE and isinstance(definition, dict):  # its URI is what a host goes by
            definition = {"name": "", **definition}
        if not isinstance(definition, dict) or not isinstance(definition.get("name"), str):
            raise Unavailable(f"it lists a {kind} that has no name", "report it to the server's makers")
        yield Item.of(definition, page, kind)
    if listing.instructions:
        yield Item.instructions(listing.instructions)


def _require_shallow(item: Item) -> None:
    if item.text.count(b"{") + item.text.count(b"[") > limits.NESTING and depth(item.definition) > limits.NESTING:
        raise over_limit(f"JSON nested more than {limits.NESTING} deep")


def _capabilities(declared: Mapping[str, Any], masker: Callable[[], Masker]) -> dict[str, Any]:
    """Only what it offers: the rest is free-form, and could echo anything."""
    found: dict[str, Any] = {
        kind: {flag: True for flag in ("listChanged", "subscribe") if mapping(declared[kind]).get(flag)}
        for kind in (*WRAPPED, "tools", UNKNOWN)
        if declared.get(kind) is not None
    }
    if extensions := mapping(declared.get("extensions")):
        found["extensions"] = {masker().redactor.text(name): {} for name in sorted(extensions)}
    return found
