"""One server, with all that is known about it in this run."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from gate.hosts.interface import Config
from gate.model.document import Place
from gate.model.finding import Finding, Subject
from gate.model.item import Inventory, Item
from gate.model.record import Record
from gate.model.server import NO_TOOL, Entry, Outcome, Server, matcher
from gate.policy.parsing import ServerPolicy
from gate.risk import Assessment, Classifier


class View:
    def __init__(
        self,
        key: str,
        config: Config,
        server: Server,
        policy: ServerPolicy,
        launch: Mapping[str, str],
        inventory: Inventory | None,
        source: str,
    ) -> None:
        self.key, self.config, self.server, self.policy, self.launch = key, config, server, policy, launch
        self.inventory = inventory
        self.source = source  # of the inventory: live, file or record; or else failed, none or off
        self._assessed: dict[str | bytes, Assessment] = {}

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return self.config.resolve(self.server, self.inventory) if self.inventory else []

    @cached_property
    def registered(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.dropped]

    @cached_property
    def snapshot(self) -> Record:
        """The record that would approve all that registers now."""
        approved = {outcome.name: outcome.tool and outcome.original for outcome in self.registered}
        return Record(
            self.server.toolset, self.server.platforms, approved, self.launch, self.inventory or Inventory({}, ())
        )

    @cached_property
    def unseen(self) -> dict[str, Place]:
        """What the config lets in, and the inventory shows nothing for."""
        server, inventory = self.server, self.snapshot.inventory
        found = {
            f"wrappers.{family}": server.place.at("tools", family)
            for family in server.wrappers
            if inventory.may_offer(family)
        }
        matched = self.matched(server.include or ())
        return found | {f"include.{one.written}": one.place for one in server.include or () if one.text not in matched}

    def matched(self, entries: Sequence[Entry]) -> set[str]:
        """The texts of the entries that match an advertised tool, or that are meant to match none."""
        patterns, tools = matcher(entries), self.inventory.tools if self.inventory and entries else ()
        return {NO_TOOL, "", *(text for tool in tools for text in patterns.matching(tool.name))}

    def is_shown_by(self, record: Record | None) -> bool:
        """Whether a record, if this view is made from it, can stand for the server as it is now configured."""
        return bool(
            record and record.intact and record.launch == self.launch and self.unseen.keys() <= {*record.unseen}
        )

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier([tool.definition for tool in self.inventory.tools] if self.inventory else [])

    def assess(self, original: str, tool: Item | None, corrections: Mapping[str, str] | None = None) -> Assessment:
        """`tool` is None for a wrapper, or for a name that is not advertised."""
        if corrected := (self.policy.risks if corrections is None else corrections).get(original):
            return Assessment(corrected, "the policy says so")
        key = tool.text if tool else original
        if key not in self._assessed:
            self._assessed[key] = self._classifier.assess(tool.definition if tool else {"name": original})
        return self._assessed[key]

    def finding(self, rule: str, message: str, remedy: str, **more: Any) -> Finding:
        fields: dict[str, Any] = {"place": self.server.place, "server": self.server.name, "config": self.key} | more
        return Finding(rule, message, remedy, **fields)

    def about(self, outcome: Outcome, rule: str, message: str, remedy: str, **more: Any) -> Finding:
        """A finding about one tool."""
        name, original, tool, _ = outcome
        description = tool.description if tool else "A wrapper that the host adds."
        subject = Subject(name, original, self.assess(original, tool).risk, description, self.server.platforms)
        return self.finding(rule, message, remedy, tool=tool and original, subject=subject, **more)
