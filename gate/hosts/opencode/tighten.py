"""Writing an allowlist as rules: one that denies all of a server's tools, then one for each that stays."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gate.basics.phrases import code, names
from gate.basics.values import mapping
from gate.hosts.opencode import rules
from gate.hosts.opencode.project import Project, prefix_of
from gate.hosts.table import merged
from gate.model.document import Document, Place, Syntax
from gate.model.edit import Edit


def future_tool(server: str) -> str:
    """A name that no rule would spell out."""
    return f"{prefix_of(server)}\0"


def allowlist(project: Project, server: str, keep: Sequence[str], drop: Sequence[str]) -> Edit | str:
    """The order of rules counts, and keys stay where they first stand, so each edit is tried before it is chosen."""
    prefix, before = prefix_of(server), project.rulesets
    unwanted = [*drop, future_tool(server)]
    if not any(rules.is_offered(name, before) for name in unwanted):
        return ""
    others = [name for name in project.entries if name != server and prefix_of(name).startswith(prefix)]
    for edit in () if others else _candidates(project, prefix, keep):
        after = _after(project, edit)
        if _calls(keep, after) == _calls(keep, before) and not any(rules.is_offered(name, after) for name in unwanted):
            return edit
    wanted = {f"{prefix}*": rules.DENY} | {name: _widest(name, before) for name in keep}
    advice = "put these last in `permission`, and take the server's other rules out of every file and agent"
    if others:
        advice += f". The first also matches the tools of {names(others)}, so rename {code(server)} before"
    return advice + ":\n" + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in wanted.items())


def _candidates(project: Project, prefix: str, keep: Sequence[str]) -> Iterator[Edit]:
    for agent, holder in _holders(project):
        for section in (holder.at("permission"), holder.at("tools")):
            if isinstance(section.data, dict | None):
                values = _closed(section, prefix, keep, project.rulesets[agent])
                yield Edit(holder, {str(section.route[-1]): values}, Syntax.JSON)


def _holders(project: Project) -> list[tuple[str, Place]]:
    """Where rules can be written, with the agent that each place is for."""
    own = [config for config in project.configs if project.is_own(config)]
    layers = ((rules.label(name), layer) for name, found in project.agents.items() for layer in found)
    of_agents = [(agent, layer) for agent, layer in layers if layer.document in own and agent in project.rulesets]
    return [*((rules.ANY_AGENT, config.at()) for config in own if config.data), *of_agents]


def _closed(section: Place, prefix: str, keep: Sequence[str], current: Sequence[rules.Rule]) -> dict[str, Any]:
    values: dict[str, Any] = {key: None for key in mapping(section.data) if key.startswith(prefix)}
    actions = {f"{prefix}*": rules.DENY} | {name: rules.action_on(name, current) for name in keep}
    if section.route[-1] == "tools":
        return values | {key: action != rules.DENY for key, action in actions.items()}
    return values | actions


def _after(project: Project, edit: Edit) -> rules.Rulesets:
    holder = edit.place
    data = merged(holder.data, edit.values)
    for section in edit.values:
        data[section] = {key: value for key, value in data[section].items() if value is not None}
    edited = Document(holder.document.path, "", data).at()

    def swapped(layers: Sequence[Place]) -> list[Place]:
        return [edited if layer == holder else layer for layer in layers]

    agents = {name: swapped(layers) for name, layers in project.agents.items()}
    return rules.rulesets(swapped([config.at() for config in project.configs]), agents)


def _calls(tools: Sequence[str], of_agents: rules.Rulesets) -> dict[str, list[str]]:
    return {agent: [rules.action_on(name, own) for name in tools] for agent, own in of_agents.items()}


def _widest(name: str, of_agents: rules.Rulesets) -> str:
    return rules.ALLOW if any(rules.action_on(name, own) == rules.ALLOW for own in of_agents.values()) else rules.ASK
