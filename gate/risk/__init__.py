"""Gives each MCP tool a risk class, and says why."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from .evidence import ServerProfile, collect, description, hint
from .lexicon import MAX_NAME, name_words, vocabulary

RISKS: tuple[str, ...] = ("execute", "credential", "admin", "payment", "delete", "unknown", "write", "read")
DANGEROUS: frozenset[str] = frozenset(RISKS) - {"read", "write"}
_SAMPLE = 1000


class Assessment(NamedTuple):
    risk: str
    reason: str  # one clause; it quotes only the vocabulary, so it is safe to print


class Classifier:
    """Classifies tools in the light of the other tools of their server."""

    def __init__(self, tools: Sequence[Mapping[str, Any]]) -> None:
        self._tools = tools

    def assess(self, tool: Mapping[str, Any]) -> Assessment:
        """The most dangerous class that any part of the definition supports."""
        return Assessment(*min(collect(tool, self._server), key=lambda evidence: RISKS.index(evidence[0])))

    @cached_property
    def _server(self) -> ServerProfile:
        # An even sample tells the domain of a vast catalog as well as all of it would.
        tools = sorted(self._tools, key=lambda tool: str(tool.get("name")))[:: len(self._tools) // _SAMPLE + 1]
        known, count = vocabulary(), len(tools)
        firsts: Counter[str] = Counter()
        topics: Counter[str] = Counter()
        seen: set[str] = set()
        ordinary = 0
        plain = known.firm | known.sets["asking"]
        kept = known.firm.union(*(known.sets[key] for key in ("secret", "access", "money", "code")))
        for tool in tools:
            name = name_words(str(tool.get("name"))[:MAX_NAME])
            if name and name[0] not in kept:
                # A verb is a mere prefix, as in `ssh_list_hosts`, only where a plainer verb follows it.
                firsts[name[0]] += name[0] not in known.verbs or not plain.isdisjoint(name[1:])
            ordinary += not known.sets["content"].isdisjoint(map(known.forms.get, name))
            signs = known.signs.keys() & {*name, *description(tool)[:100].lower().replace(".", " ").split()}
            seen |= signs
            topics.update({domain for sign in signs for domain in known.signs[sign]})
        # A domain shows in a fifth of the tools, or in fewer where they use several of its words.
        variety = Counter(
            domain for sign in {known.forms.get(sign, sign) for sign in seen} for domain in known.signs[sign]
        )
        context = {
            noun: risk
            for domain, table in known.domains.items()
            if topics[domain] * (12 if variety[domain] > 2 else 5) >= max(count, 1)
            for risk, nouns in table.items()
            for noun in nouns
        }
        prefix = next((word for word, uses in firsts.items() if uses > 2 and uses * 2 > count), "")
        blanket = count > 4 and all(hint(tool, "destructiveHint") is True for tool in tools)
        return ServerProfile(prefix, context, count < 5 or ordinary * 3 >= count, blanket)
