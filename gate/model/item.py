"""What a server offers. Tools, instructions, prompts and templates are all items, and are compared alike."""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from gate.basics.values import EMPTY

# Hosts that take an empty cursor for the end never see what follows it. Such pages are numbered from here.
AFTER_EMPTY_CURSOR = 1_000_000

WRAPPED = ("resources", "prompts")  # the capabilities that a host may offer to the model as tools
UNKNOWN = "unknown"  # among the capabilities of an inventory that was saved without them
# In a definition: the fields that are different in the stateless era. One that is absent there is null.
STATELESS_FIELDS = "inStatelessEra"

_PUNCTUATION = re.compile(r"\W", re.ASCII)

# Every tool is encoded on every run, and this is six times as fast as `json`.
sorted_json = msgspec.json.Encoder(order="sorted").encode


class Kind(StrEnum):
    TOOL = "tool"
    INSTRUCTIONS = "instructions"
    PROMPT = "prompt"
    TEMPLATE = "resource template"


TEXT_KINDS = (Kind.INSTRUCTIONS, Kind.PROMPT, Kind.TEMPLATE)
LIST_KEYS = {Kind.PROMPT: "prompts", Kind.TEMPLATE: "resourceTemplates"}  # as the protocol has them


class Item(NamedTuple):
    kind: Kind
    name: str
    definition: Mapping[str, Any]  # what rules judge
    text: bytes  # the definition as JSON with sorted keys, for quick comparing and searching
    page: int = 1
    masked: Mapping[str, Any] | None = None  # the definition with placeholders, if it has a secret in it

    @classmethod
    def of(cls, definition: Mapping[str, Any], page: int = 1, kind: Kind = Kind.TOOL) -> "Item":
        return cls(kind, definition["name"], definition, sorted_json(definition), page)

    @classmethod
    def instructions(cls, text: str) -> "Item":
        return cls.of({"name": "instructions", "description": text}, kind=Kind.INSTRUCTIONS)

    @property
    def stored(self) -> Mapping[str, Any]:
        """What the lockfile holds, and reports quote."""
        return self.masked or self.definition

    @property
    def in_each_era(self) -> list[Mapping[str, Any]]:
        other = self.definition.get(STATELESS_FIELDS)
        return [self.definition, {**self.definition, **other}] if isinstance(other, dict) else [self.definition]

    def as_json(self) -> dict[str, Any]:
        """`stored`, with sorted keys and with null for a number that JSON does not have."""
        return msgspec.json.decode(sorted_json(self.masked) if self.masked else self.text, type=dict)

    @property
    def description(self) -> str:
        text = self.stored.get("description") or self.stored.get("title")
        return text if isinstance(text, str) else ""


class Inventory(NamedTuple):
    capabilities: Mapping[str, Any]
    tools: tuple[Item, ...]
    texts: tuple[Item, ...] = ()  # instructions, prompts and templates
    seen: frozenset[Kind] = frozenset()  # the kinds of texts that are known: a saved answer may leave some out
    # For each masked text that only happened to hold a value of the machine: its digest, and that of the real text.
    coincidences: Mapping[str, str] = EMPTY

    def texts_by_key(self) -> dict[tuple[Kind, str, int], Item]:
        """Two templates may have one name, so each has its number among its namesakes."""
        namesakes = groupby(self.texts, key=lambda item: (item.kind, item.name))
        return {(*key, number): item for key, items in namesakes for number, item in enumerate(items)}

    def offers(self, capability: str) -> bool:
        return self.capabilities.get(capability) is not None

    def may_offer(self, capability: str) -> bool:
        """It does not say so, but was saved without the server's capabilities."""
        return capability in WRAPPED and UNKNOWN in self.capabilities and not self.offers(capability)


def in_stable_order(items: Iterable[Item]) -> tuple[Item, ...]:
    """By name. Names that differ only in punctuation keep the server's order, which can decide a collision."""
    return tuple(sorted(items, key=lambda item: (item.kind, _PUNCTUATION.sub("_", item.name))))
