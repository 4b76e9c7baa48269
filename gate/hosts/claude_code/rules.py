"""Registered names, and the permission rules and hook matchers that refer to them."""

import re
from collections.abc import Iterable

from gate.basics.patterns import Patterns
from gate.hosts.naming import with_underscores


def safe(name: str) -> str:
    return with_underscores(r"[^A-Za-z0-9_-]", name)


def prefix_of(server: str) -> str:
    """What the registered names of a server's tools begin with."""
    name = safe(server)
    if server.startswith("claude.ai "):  # taken for one of Anthropic's connectors
        name = re.sub(r"_+", "_", name).strip("_")
    return f"mcp__{name}__"


def stars_only(rule: str) -> str:
    """As an `fnmatch` pattern in which only `*` is special."""
    return re.sub(r"[?\[]", r"[\g<0>]", rule)


def spelt_out(rule: str) -> str:
    """A rule that names only a server is for all of its tools."""
    return f"{rule}__*" if re.fullmatch(r"mcp__(?:(?!__)[^*(])+", rule) else rule


def concerns(rule: str, prefix: str) -> bool:
    """Whether it can match a tool whose name begins with `prefix`."""
    head, star, _ = spelt_out(rule.partition("(")[0]).partition("*")
    return head.startswith(prefix) or f"{head}__" == prefix or bool(star and prefix.startswith(head))


class Rules:
    def __init__(self, rules: Iterable[str]) -> None:
        self._written = {stars_only(spelt_out(rule)): rule for rule in rules}
        self._patterns = Patterns.of(self._written)

    def matching(self, name: str, prefix: str = "") -> list[str]:
        """With the server's `prefix`, a rule for the whole of a server that has `__` in its name is found too."""
        whole_server = self._written.get(prefix.removesuffix("__")) if prefix else None
        found = [self._written[pattern] for pattern in self._patterns.matching(name)]
        return [*found, whole_server] if whole_server else found


def rules_of_matcher(matcher: str) -> list[str]:
    """Rules that match at least what a hook's matcher does. That is a list of names, or a regular expression."""
    if re.fullmatch(r"[\w|, -]+", matcher):
        return [name for name in re.split(r"[|, ]+", matcher) if spelt_out(name) == name]
    if group := re.fullmatch(r"\^\((?:\?:)?([^()]*)\)\$?", matcher):
        matcher = "^" + group[1].replace("|", "|^")
    found = []
    for branch in matcher.split("|"):
        # Only a branch that is tied to the start of a name says anything about the server.
        head = re.match(r"(?:\^|(?=mcp__))([\w-]*)(?![?*{])", branch)
        found.append(f"{head[1]}*" if head else "*")
    return found
