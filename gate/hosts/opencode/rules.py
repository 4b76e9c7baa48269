"""`tools` and `permission`: which tools an agent is offered, and which it may call unasked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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

    def __str__(self) -> str:
        return f"{self.action} {self.tools}"

    def may_cover(self, prefix: str) -> bool:
        """Whether it can match a name that starts so."""
        fixed = self.tools.replace("?", "*").partition("*")[0]
        return fixed.startswith(prefix) or (prefix.startswith(fixed) and fixed != self.tools)


Rulesets = Mapping[str, Sequence[Rule]]  # by agent. The last rule that matches wins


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


def restraints(prefix: str, of_agents: Rulesets) -> tuple[dict[str, Place], dict[str, Place]]:
    """In words, the rules that hold back one server's tools, and the later ones that lift them.

    With more of the first and fewer of the second, no tool can do more. A denial is left to the list of tools, unless
    that would not show it: where one agent has a tool that another lacks, or where a tool is offered but refused.
    """
    relevant = {agent: [rule for rule in rules if rule.may_cover(prefix)] for agent, rules in of_agents.items()}
    shared = relevant[ANY_AGENT]
    is_uniform = all(rules == shared for rules in relevant.values()) and all(one.arguments == "*" for one in shared)
    restraining = (ASK,) if is_uniform else (ASK, DENY)
    holding: dict[str, Place] = {}
    lifting: dict[str, Place] = {}
    for agent, rules in relevant.items():
        held: list[Rule] = []
        for rule in (one for one in rules if matches("*", one.arguments)):
            if agent == ANY_AGENT or rule not in shared:
                words = f"{agent}: {rule}" if agent else str(rule)
                lifting |= {f"{words}, after {one}": rule.place for one in _lifted(rule, held)}
                if rule.action in restraining:
                    holding[words] = rule.place
            if rule.action in restraining:
                held.append(rule)
    return holding, lifting


def _lifted(rule: Rule, earlier: Iterable[Rule]) -> Iterator[Rule]:
    order = (DENY, ASK, ALLOW)
    is_pattern = "*" in rule.tools or "?" in rule.tools
    for one in earlier:
        if order.index(one.action) < order.index(rule.action) and (is_pattern or matches(rule.tools, one.tools)):
            yield one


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
