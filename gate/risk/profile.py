"""What the tools of a server have in common."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gate.risk.lexicon import MAX_NAME, Words, name_words, vocabulary

MAX_DESCRIPTION = 2000
_SAMPLE = 1000
_FEW = 5


class ServerProfile(NamedTuple):
    """What a server's tools, taken together, say about each of them."""

    prefix: str
    context: dict[str, str]  # noun -> the class of changing it in this server's domain, or "harmless"
    ordinary: bool  # its tools are mostly about content, or too few to tell
    blanket_hints: bool  # every tool is marked destructive, as some libraries do by default


def description(tool: Mapping[str, Any]) -> str:
    text = tool.get("description") or tool.get("title")
    return text[:MAX_DESCRIPTION] if isinstance(text, str) else ""


def hint(tool: Mapping[str, Any], key: str) -> object:
    hints = tool.get("annotations")
    return hints.get(key) if isinstance(hints, Mapping) else None


def profile_of(tools: Sequence[Mapping[str, Any]]) -> ServerProfile:
    # An even sample tells the domain of a vast catalog as well as all of it would.
    sample = sorted(tools, key=lambda tool: str(tool.get("name")))[:: len(tools) // _SAMPLE + 1]
    names = [name_words(str(tool.get("name"))[:MAX_NAME]) for tool in sample]
    known = vocabulary()
    about_content = [name for name in names if not known.sets["content"].isdisjoint(map(known.forms.get, name))]
    return ServerProfile(
        prefix=_shared_prefix(names),
        context=_context(sample, names),
        ordinary=len(sample) < _FEW or len(about_content) * 3 >= len(sample),
        blanket_hints=len(sample) >= _FEW and all(hint(tool, "destructiveHint") is True for tool in sample),
    )


def _shared_prefix(names: Sequence[Words]) -> str:
    """The word that most names start with, unless it says what they do."""
    known = vocabulary()
    plain_verbs = known.firm | known.sets["asking"]
    telling = known.firm.union(*(known.sets[key] for key in ("secret", "access", "money", "code")))
    firsts = Counter(
        name[0]
        for name in names
        if name and name[0] not in telling
        # A verb is a mere prefix, as in `ssh_list_hosts`, only where a plainer verb follows it.
        if name[0] not in known.verbs or not plain_verbs.isdisjoint(name[1:])
    )
    return next((word for word, uses in firsts.items() if uses > 2 and uses * 2 > len(names)), "")


def _context(tools: Sequence[Mapping[str, Any]], names: Sequence[Words]) -> dict[str, str]:
    """A domain shows in a fifth of the tools, or in a twelfth where they use several of its words."""
    known = vocabulary()
    tools_in: Counter[str] = Counter()
    seen: set[str] = set()
    for tool, name in zip(tools, names, strict=True):
        signs = known.signs.keys() & {*name, *description(tool)[:100].lower().replace(".", " ").split()}
        seen.update(known.forms.get(sign, sign) for sign in signs)
        tools_in.update({domain for sign in signs for domain in known.signs[sign]})
    words_of = Counter(domain for sign in seen for domain in known.signs[sign])
    return {
        noun: risk
        for domain, table in known.domains.items()
        if tools_in[domain] * (12 if words_of[domain] > 2 else 5) >= max(len(tools), 1)
        for risk, nouns in table.items()
        for noun in nouns
    }
