"""The rules for one server's tools as a power, and the proof that a change to them gives no tool more."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gate.hosts.opencode.rules import ALLOW, ANY_AGENT, ASK, DENY, Rulesets, fixed_start, matches
from gate.hosts.powers import ALLOW_LIST, Scale, power_of
from gate.model.document import Place
from gate.model.server import Power

RULES, PLUGINS = "permission", "plugins"
_HIDE = "hide"  # a denial that takes a tool off the list, so that lifting it shows as a new tool
_NARROWEST_FIRST = (_HIDE, DENY, ASK, ALLOW)


class _Line(NamedTuple):
    """A rule as the lockfile has it, such as `ask crm_delete_* for agent build`."""

    action: str
    tools: str
    agent: str = ANY_AGENT

    def __str__(self) -> str:
        return f"{self.action} {self.tools}" + (f" for {self.agent}" if self.agent else "")

    @classmethod
    def parse(cls, text: str) -> "_Line":
        action, _, rest = text.partition(" ")
        tools, _, agent = rest.partition(" for ")
        return cls(action, tools, agent)


def of_rules(prefix: str, of_agents: Rulesets) -> Iterator[Power]:
    shared = [rule for rule in of_agents[ANY_AGENT] if rule.may_cover(prefix)]
    relevant = [(ANY_AGENT, rule) for rule in shared]
    for agent, rules in of_agents.items():
        relevant += [(agent, rule) for rule in rules[len(of_agents[ANY_AGENT]) :] if rule.may_cover(prefix)]
    # Otherwise one agent may have a tool that another lacks, or a tool may be offered and then refused.
    denials_hide = len(relevant) == len(shared) and all(rule.arguments == "*" for rule in shared)
    lines: list[tuple[_Line, Place]] = []
    for agent, rule in relevant:
        pattern = rule.tools.removesuffix(" *")
        if matches("*", rule.arguments) and " " not in pattern:  # no registered name has a space
            action = _HIDE if rule.action == DENY and denials_hide else rule.action
            covers_all = _covers(pattern, f"{prefix}*")
            lines.append((_Line(action, "*" if covers_all else pattern, agent), rule.place))
    if any(line.action != ALLOW for line, _ in lines):
        yield power_of(RULES, [str(line) for line, _ in lines], lines[-1][1], SCALES)


def _gives_no_more(new: Any, old: Any) -> bool:
    if not all(value is None or ALLOW_LIST.readable(value) for value in (new, old)):
        return False
    after, before = ([_Line(ALLOW, "*"), *map(_Line.parse, value or ())] for value in (new, old))
    if any(line.action not in _NARROWEST_FIRST for line in (*after, *before)):
        return False
    agents = {line.agent for line in (*after, *before)}
    return not any(_may_widen(_of_agent(after, agent), _of_agent(before, agent)) for agent in agents)


def _of_agent(lines: Sequence[_Line], agent: str) -> list[_Line]:
    return [line for line in lines if line.agent in (ANY_AGENT, agent)]


def _may_widen(after: Sequence[_Line], before: Sequence[_Line]) -> bool:
    """Whether some name may be decided by a new rule that gives more than the old rule which decided it."""
    for new_index, new in enumerate(after):
        for old_index, old in enumerate(before):
            gives_more = _NARROWEST_FIRST.index(new.action) > _NARROWEST_FIRST.index(old.action)
            if gives_more and old.action != _HIDE and _may_overlap(new.tools, old.tools):
                later = (*after[new_index + 1 :], *before[old_index + 1 :])
                if not any(_covers(one.tools, new.tools) or _covers(one.tools, old.tools) for one in later):
                    return True
    return False


def _covers(wide: str, narrow: str) -> bool:
    """A `?` would match the other pattern's `*`, which stands for more than it does."""
    return wide == narrow or (matches(narrow, wide) and not ("?" in wide and "*" in narrow))


def _may_overlap(one: str, other: str) -> bool:
    for name, pattern in ((one, other), (other, one)):
        if fixed_start(name) == name:
            return matches(name, pattern)
    return fixed_start(one).startswith(fixed_start(other)) or fixed_start(other).startswith(fixed_start(one))


SCALES = {RULES: Scale(_gives_no_more, ALLOW_LIST.readable), PLUGINS: ALLOW_LIST}
