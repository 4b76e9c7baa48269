"""`tools` and `permission`: which tools an agent is offered, and which it may call unasked."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any, NamedTuple

from gate.basics.values import mapping
from gate.hosts.table import merged
from gate.model.document import Place

ALLOW, ASK, DENY = "allow", "ask", "deny"
ANY_AGENT = ""  # one with no rules of its own, such as those that are built in


class Rule(NamedTuple):
    tools: str  # a pattern over registered names
    arguments: str  # a pattern too. A call of an MCP tool has the text `*` in their place
    place: Place

    @property
    def action(self) -> str:
        """Whatever is not understood counts as allowing."""
        value = self.place.data
        return DENY if value is False else value if value in (ASK, DENY) else ALLOW

    def may_cover(self, prefix: str) -> bool:
        """Whether it can match a name that starts so."""
        fixed = fixed_start(self.tools)
        return fixed.startswith(prefix) or (prefix.startswith(fixed) and fixed != self.tools)


Rulesets = Mapping[str, Sequence[Rule]]  # by agent. The last rule that matches wins


def fixed_start(pattern: str) -> str:
    return pattern.replace("?", "*").partition("*")[0]


def matches(text: str, pattern: str) -> bool:
    """Only `*` and `?` are special, and a last ` *` may stand for nothing."""
    plain = pattern.replace("[", "[[]")
    return fnmatchcase(text, plain) or fnmatchcase(text, plain.removesuffix(" *"))


def label(agent: str) -> str:
    return f"agent {agent}"


def rulesets(configs: Sequence[Place], agents: Mapping[str, Sequence[Place]]) -> Rulesets:
    """Each is given as its layers. A key that a later layer repeats keeps its first position."""
    shared = _listed([*map(_tools, configs), *map(_permission, configs)])
    found = {ANY_AGENT: shared}
    for name, layers in agents.items():
        if own := _listed(_tools(layer) | _permission(layer) for layer in layers):
            found[label(name)] = shared + own
    return found


def hiding(name: str, rules: Sequence[Rule]) -> Rule | None:
    last = next((rule for rule in reversed(rules) if matches(name, rule.tools)), None)
    return last if last and last.arguments == "*" and last.action == DENY else None


def action_on(name: str, rules: Sequence[Rule]) -> str:
    """What happens to a call."""
    deciding = (rule for rule in reversed(rules) if matches(name, rule.tools) and matches("*", rule.arguments))
    return next((rule.action for rule in deciding), ALLOW)


def is_offered(name: str, of_agents: Rulesets) -> bool:
    return any(not hiding(name, rules) for rules in of_agents.values())


def _tools(holder: Place) -> dict[str, Any]:
    return {key: holder.at("tools", key) for key in mapping(holder.at("tools").data)}


def _permission(holder: Place) -> dict[str, Any]:
    """The same mappings as the file has, with a place for each action."""

    def placed(place: Place) -> Any:
        return {key: place.at(key) for key in place.data} if isinstance(place.data, dict) else place

    section = holder.at("permission")
    if isinstance(section.data, str):
        return {"*": section}
    return {key: placed(section.at(key)) for key in mapping(section.data)}


def _listed(layers: Iterable[dict[str, Any]]) -> list[Rule]:
    table: dict[str, Any] = reduce(merged, layers, {})
    return [
        Rule(str(tools), str(arguments), place)
        for tools, value in table.items()
        for arguments, place in (value if isinstance(value, dict) else {"*": value}).items()
    ]
