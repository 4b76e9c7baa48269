"""One server, with all that is known about it in this run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gate.hosts.interface import Config
from gate.launch.digests import digests
from gate.launch.origins import origins_of
from gate.launch.prepare import with_stand_in
from gate.lockfile import format1
from gate.model.document import Place
from gate.model.edit import Edit
from gate.model.finding import Finding, Subject
from gate.model.item import Inventory, Item
from gate.model.launch import Spec
from gate.model.origin import Origin, Package
from gate.model.record import Lock, Record, record_in
from gate.model.result import Source
from gate.model.server import NO_TOOL, Entry, Outcome, Server, matcher
from gate.policy.terms import Terms
from gate.risk import RISKS, Assessment, Classifier

NOTHING = Inventory({}, ())


@dataclass(frozen=True, eq=False)
class ServerState:
    """Loading fills in the first five fields, and collecting the rest."""

    key: str  # of its config, in the lockfile
    host: str
    config: Config
    server: Server
    terms: Terms
    source: Source = Source.NONE
    inventory: Inventory | None = None
    packages: tuple[Package, ...] = ()
    resources: int | None = None  # how many it lists, where that was asked
    failure: Finding | None = None  # why it could not be listed
    second_inventory: Inventory | None = None  # from one more listing, where the first differed from its record

    @property
    def name(self) -> str:
        return self.server.name

    @property
    def is_fresh(self) -> bool:
        """What is known of it comes from this run, and not from its record."""
        return self.source in (Source.LIVE, Source.FILE, Source.UNSEEN)

    def record_in(self, lock: Lock) -> Record | None:
        return record_in(lock, self.key, self.name)

    @cached_property
    def listed_spec(self) -> Spec:
        """The launch that its inventory is taken from."""
        return with_stand_in(self.server.spec, self.terms.stand_in)

    @cached_property
    def launch(self) -> Mapping[str, str]:
        return digests(self.server.spec, self.terms.stand_in, self.config.variables)

    def launch_like(self, record: Record) -> Mapping[str, str]:
        """Its digests, taken as that record's were."""
        if not record.outdated:
            return self.launch
        return format1.launch_digests(self.host, self.server.place.data or {}, self.server.spec, self.terms.stand_in)

    @cached_property
    def listed_origins(self) -> tuple[Origin, ...]:
        return () if self.server.opaque else origins_of(self.listed_spec, self.config.variables)

    @cached_property
    def origins(self) -> tuple[Origin, ...]:
        """Those of production, which a stand-in does not replace."""
        if self.server.opaque or not self.terms.stand_in:
            return self.listed_origins
        return origins_of(self.server.spec, self.config.variables)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return self.config.resolve(self.server, self.inventory) if self.inventory else []

    @cached_property
    def registered(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.dropped]

    @cached_property
    def snapshot(self) -> Record:
        """The record that would approve all that there is now."""
        return Record(
            self.server.toolset,
            tuple(filter(self.terms.allows_platform, self.server.platforms)),
            {outcome.name: outcome.original if outcome.tool else None for outcome in self.registered},
            self.launch,
            self.inventory or NOTHING,
            origins=tuple(map(str, self.origins)),
            packages=self.packages,
            powers={power.name: power.value for power in self.server.powers},
        )

    @cached_property
    def unseen(self) -> dict[str, Place]:
        """What the config lets in, and the inventory shows nothing for."""
        server, include = self.server, self.server.include or ()
        unknown = [family for family in server.wrappers if (self.inventory or NOTHING).may_offer(family)]
        matched = self.matched(include)
        return {
            **{f"wrappers.{family}": server.place.at("tools", family) for family in unknown},
            **{f"include.{entry.written}": entry.place for entry in include if entry.text not in matched},
        }

    @cached_property
    def include_places(self) -> dict[str, Place]:
        return {entry.text: entry.place for entry in self.server.include or ()}

    def matched(self, entries: Sequence[Entry]) -> set[str]:
        """The texts of the entries that match an advertised tool, or that are meant to match none."""
        patterns, tools = matcher(entries), self.inventory.tools if self.inventory and entries else ()
        return {NO_TOOL, "", *(text for tool in tools for text in patterns.matching(tool.name))}

    def can_filter(self, *outcomes: Outcome) -> bool:
        """Whether `tighten` has an edit that drops these."""
        return isinstance(self.config.allowlist(self.server, [], outcomes), Edit)

    def is_started_as(self, record: Record | None) -> bool:
        return record is not None and record.launch == self.launch_like(record)

    def is_shown_by(self, record: Record | None) -> bool:
        """Whether a record, if this state is made from it, can stand for the server as it is now configured."""
        return bool(record and record.intact and self.is_started_as(record) and self.unseen.keys() <= {*record.unseen})

    def assess(self, original: str, tool: Item | None) -> Assessment:
        """`tool` is None for a wrapper, or for a name that is not advertised."""
        if correction := self.terms.corrections.get(original):
            return Assessment(correction.risk, "the policy says so")
        return self.classify(original, tool)

    def classify(self, original: str, tool: Item | None) -> Assessment:
        """By its definition alone."""
        key = tool.text if tool else original
        if key not in self._classes:
            found = map(self._classifier.assess, tool.in_each_era if tool else [{"name": original}])
            self._classes[key] = min(found, key=lambda assessment: RISKS.index(assessment.risk))
        return self._classes[key]

    @cached_property
    def _classes(self) -> dict[str | bytes, Assessment]:
        return {}

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier([tool.definition for tool in (self.inventory or NOTHING).tools])

    def finding(self, rule: str, message: str, remedy: str, **more: Any) -> Finding:
        fields: dict[str, Any] = {"place": self.server.place, "server": self.name, "config": self.key} | more
        return Finding(rule, message, remedy, **fields)

    def about(self, outcome: Outcome, rule: str, message: str, remedy: str, **more: Any) -> Finding:
        """A finding about one tool."""
        fields: dict[str, Any] = {"subject": self.subject(outcome)} | more
        return self.finding(rule, message, remedy, tool=outcome.original if outcome.tool else None, **fields)

    def subject(self, outcome: Outcome) -> Subject:
        name, original, tool, dropped = outcome
        return Subject(
            name,
            original,
            self.assess(original, tool).risk,
            tool.description if tool else "A wrapper that the host adds.",
            self.server.platforms,
            unprompted=not dropped and self.config.runs_unprompted(self.server, outcome),
        )
