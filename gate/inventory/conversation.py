"""What follows the handshake, the same over every transport: the lists, their pages, and `list_changed`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from time import monotonic
from typing import Any, NamedTuple

from gate.basics import limits
from gate.inventory.channel import BROKEN, Closed, Code, Refused, TimedOut, Unavailable, over_limit
from gate.inventory.handshake import Greeting
from gate.inventory.rpc import Rpc
from gate.model.item import AFTER_EMPTY_CURSOR
from gate.secrets.redactor import Secret

_AFTERMATH = 0.05  # seconds of the watch that even a slow listing leaves, for a change that it set off
_RESTLESS = 3  # changes, past which they are the reason for a time-out
_NO_SUCH_METHOD_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_NO_SUCH_METHOD_WORDS = r"""(?ix)
    \b(unknown|unsupported|unhandled|unimplemented|no\ such)\ method
  | \b(method(\ \S+)?|prompts|resources|templates|/list\S?)(\ is|\ are)?\ not\ (supported|implemented)
  | \bmethod(\ \S+)?\ not\ found
  | \bdoes\ not\ support\ (prompts|resource|tools)
  | ^not\ (supported|implemented)\W*$
"""

Paged = list[tuple[Any, int]]  # each entry with its page


class Offer(NamedTuple):
    """One of the lists that a server can offer."""

    method: str
    capability: str
    key: str  # of the list, in a result and in `Listing.others`


TOOLS = Offer("tools/list", "tools", "tools")
PROMPTS = Offer("prompts/list", "prompts", "prompts")
TEMPLATES = Offer("resources/templates/list", "resources", "resourceTemplates")
RESOURCES = Offer("resources/list", "resources", "resources")
LOCKED_LISTS = (PROMPTS, TEMPLATES)


class Listing(NamedTuple):
    """A server's answers, as it gave them."""

    capabilities: Mapping[str, Any]
    tools: Paged
    others: Mapping[str, list[Any]]  # "prompts", "resourceTemplates" and "resources"; one that is absent is not known
    log: str = ""  # the end of its stderr, not yet redacted
    issued: tuple[Secret, ...] = ()  # the tokens of a sign-in
    instructions: str | None = None  # empty if it has none, and None in a saved answer that does not say


class Conversation:
    """The watch begins when this is made, and runs beside the listing."""

    def __init__(self, rpc: Rpc, greeting: Greeting, watch: float) -> None:
        self._rpc, self._greeting, self._watch = rpc, greeting, watch
        self._watch_ends = monotonic() + watch
        rpc.deadline += watch

    def take(self, resources: bool) -> Listing:
        offers = (*LOCKED_LISTS, RESOURCES) if resources else LOCKED_LISTS
        earlier = self._rpc.changes.copy()
        others = {offer.key: self._entries(offer) for offer in offers}
        tools = self._settled_tools()
        # Once more is enough: resources are data, and a server may announce changes to them without end.
        changed = self._rpc.changes - earlier
        others |= {offer.key: self._entries(offer) for offer in offers if changed[offer.capability]}
        return Listing(self._greeting.capabilities, tools, others, instructions=self._greeting.instructions)

    def _declares(self, offer: Offer) -> bool:
        return self._greeting.capabilities.get(offer.capability) is not None

    def _entries(self, offer: Offer) -> list[Any]:
        return [entry for entry, _ in self._pages(offer)] if self._declares(offer) else []

    def _settled_tools(self) -> Paged:
        """Lists until a whole listing, and the watch, pass with no `list_changed`."""
        if not (self._declares(TOOLS) or self._rpc.spec.client.lists_undeclared):
            if any(map(self._declares, LOCKED_LISTS)):
                self._wait_for_change(self._rpc.changes[TOOLS.capability])
            return []
        for _ in range(limits.RELISTINGS):
            changes = self._rpc.changes[TOOLS.capability]
            try:
                tools = self._pages(TOOLS)
            except TimedOut:
                if changes > _RESTLESS:
                    break
                raise
            if not self._wait_for_change(changes):
                return tools
            self._watch_ends = monotonic() + self._watch
        raise Unavailable("it keeps sending `list_changed`, so its list never settles", BROKEN)

    def _wait_for_change(self, known: int) -> bool:
        """Whether more changes to the tools than `known` are announced before the watch ends."""
        changes = self._rpc.changes
        arriving = self._rpc.messages(max(self._watch_ends, monotonic() + min(self._watch, _AFTERMATH)))
        with suppress(Closed):  # the list is whole, and the server can no longer change it
            while changes[TOOLS.capability] == known and next(arriving, None) is not None:
                pass
        return changes[TOOLS.capability] > known

    def _pages(self, offer: Offer) -> Paged:
        self._rpc.channel.received = 0
        found: Paged = []
        cursors: list[str] = []
        for page in range(1, limits.PAGES + 1):
            entries, cursor = self._page(offer, cursors[-1] if cursors else None)
            if cursors[-1:] == [""] and entries == [entry for entry, _ in found[: len(entries)]]:
                return found  # it took the empty cursor for none, and began again
            number = page + AFTER_EMPTY_CURSOR if "" in cursors else page
            found += [(entry, number) for entry in entries]
            if len(found) > limits.TOOLS:
                raise over_limit(f"over {limits.TOOLS:,} {offer.key}")
            if cursor is None or (cursor == "" and "" in cursors):
                return found
            if cursor in cursors:
                raise Unavailable(f"it repeats a cursor, so the pages of `{offer.method}` never end", BROKEN)
            cursors.append(cursor)
        raise over_limit(f"a new cursor on each of {limits.PAGES:,} pages")

    def _page(self, offer: Offer, cursor: str | None) -> tuple[list[Any], Any]:
        """Its entries, and the next cursor."""
        # Real servers declare resources and have no templates. One that declares tools has to list them.
        may_lack = cursor is None and (offer is not TOOLS or not self._declares(TOOLS))
        try:
            result = self._rpc.request(offer.method, {} if cursor is None else {"cursor": cursor})
        except Refused as refused:
            # By the protocol an empty cursor is valid, but many servers mean "the end", and refuse to take it back.
            at_the_end = cursor == "" and (refused.code == Code.INVALID_PARAMS or "cursor" in refused.message.lower())
            if at_the_end or (may_lack and _lacks_method(refused)):
                return [], None
            raise
        entries = result.get(offer.key)
        if entries is None and may_lack:
            entries = []
        if not isinstance(entries, list):
            raise Unavailable(f"its answer to `{offer.method}` has no list of {offer.key}", BROKEN)
        return entries, result.get("nextCursor")


def _lacks_method(refused: Refused) -> bool:
    """Not every server has the code for it. Some say it in words, or with a bare HTTP status."""
    if not refused.error:
        return refused.status in _NO_SUCH_METHOD_STATUSES
    return refused.code == Code.NO_SUCH_METHOD or bool(re.search(_NO_SUCH_METHOD_WORDS, refused.message))
