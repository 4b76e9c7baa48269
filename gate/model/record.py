"""What the lockfile holds."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from gate.basics.values import EMPTY
from gate.model.item import Inventory, Item
from gate.model.origin import Package


class Record(NamedTuple):
    """One server."""

    toolset: str | None
    platforms: tuple[str, ...]
    approved: Mapping[str, str | None]  # registered name: original name, or None for a wrapper
    launch: Mapping[str, str]  # field: digest
    inventory: Inventory
    origins: tuple[str, ...] = ()
    packages: tuple[Package, ...] = ()
    powers: Mapping[str, Any] = EMPTY
    superseded: tuple[Item, ...] = ()  # approved definitions that the server has since changed or dropped
    unseen: tuple[str, ...] = ()  # include entries and wrappers that were on, and that the inventory shows nothing for
    listed: date | None = None  # only for a `recorded` server
    renewed: int = 0  # how often an approval that had fallen out of use was given anew
    unlisted: bool = False  # its config is being taken out of the policy, and was approved for that change alone
    outdated: bool = False  # as format 1 had it: with no origins, packages, powers or texts, and with its digests
    intact: bool = True  # it matches its digest

    def approved_definitions(self) -> dict[str, Item]:
        """By original name. Those of tools that are not approved are there too."""
        return {tool.name: tool for tool in (*self.inventory.tools, *self.superseded)}


Lock = Mapping[str, Mapping[str, Record]]  # by config, then by server


def record_in(lock: Lock, config: str, server: str) -> Record | None:
    return lock.get(config, EMPTY).get(server)


def intact_only(lock: Lock) -> Lock:
    """A record that was edited by hand approved nothing."""
    return {config: {name: one for name, one in own.items() if one.intact} for config, own in lock.items()}
