"""What the lockfile holds."""

from collections.abc import Mapping
from typing import NamedTuple

from gate.model.item import Inventory, Item


class Record(NamedTuple):
    """What the lockfile holds for one server."""

    toolset: str | None
    platforms: tuple[str, ...]
    approved: Mapping[str, str | None]  # registered name: original name, or None for a wrapper
    launch: Mapping[str, str]  # field: digest
    inventory: Inventory
    superseded: tuple[Item, ...] = ()  # approved definitions that the server has since changed or dropped
    unseen: tuple[str, ...] = ()  # include entries and wrappers that were on, and that the inventory shows nothing for
    intact: bool = True  # it matches its digest
