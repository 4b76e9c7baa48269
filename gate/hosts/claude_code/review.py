"""Restrictions that do not do what their writer meant."""

import re
from collections.abc import Iterator, Mapping, Sequence

from gate.basics.phrases import closest, code
from gate.basics.values import mapping
from gate.documents import schema
from gate.hosts.claude_code.project import Project
from gate.hosts.claude_code.rules import Rules
from gate.hosts.claude_code.settings import texts
from gate.hosts.interface import Resolved
from gate.model.document import Document, Place
from gate.model.finding import Finding

ADVICE = "Claude Code hides tools only by `permissions.deny` in `.claude/settings.json`"

_SCHEMA = "claude-code-settings"
_MISTAKEN_ROUTES = (("deny",), ("permissions", "denied"), ("disallowedTools",))
_ON_AN_ARGUMENT = r"[^(*]+\(\s*[\w.-]+\s*:.+\)"  # such a rule refuses some calls, and is not meant to hide the tool


def project_faults(project: Project) -> Iterator[Finding]:
    for document, voiding in project.settings.faults.items():
        yield from voiding or _settings_faults(document)
    for document in project.server_files:
        yield from _not_read([document.at(key) for key in schema.load(_SCHEMA)["properties"]])
    for place in (agent.at("mcpServers") for agent in project.agents):
        if mapping(place.data):
            message = "Claude Code reads an agent's `mcpServers` only as a list"
            yield Finding("ignored-setting", message, "put `- ` before each server", place)


def _settings_faults(document: Document) -> Iterator[Finding]:
    yield from schema.violations(_SCHEMA, document)
    known = schema.load(_SCHEMA)["properties"]
    others = mapping(document.data).keys() - known.keys() - schema.load("claude-code-loadable")["properties"].keys()
    slips = [document.at(key) for key in sorted(others) if closest(key, known, 0.9)]
    yield from _not_read([*(document.at(*route) for route in _MISTAKEN_ROUTES), *slips])
    if (leftover := document.at("mcpServers")).data:
        message = "Claude Code takes no servers from its settings"
        yield Finding("unknown-key", message, "remove `mcpServers`, or move them to `.mcp.json`", leftover)
    for rule, place in texts([document], "permissions", "deny").items():
        if rule.startswith("mcp__") and "(" in rule and not re.fullmatch(_ON_AN_ARGUMENT, rule):
            tool = code(rule.partition("(")[0])
            message = f"the rule for {tool} has parentheses, and does not hide the tool"
            yield Finding("ignored-setting", message, f"write {tool}", place)


def _not_read(places: Sequence[Place]) -> Iterator[Finding]:
    for place in places:
        if place.data:
            yield Finding("ignored-setting", f"Claude Code does not read {code(place.route[-1])} here", ADVICE, place)


def unused_rules(
    rules: Mapping[str, Place], resolved: Sequence[Resolved], prefixes: Mapping[str, str]
) -> Iterator[Finding]:
    """`prefixes` has what each server's registered names begin with."""
    denied = Rules(rules)
    outcomes = [(one.server.name, outcome) for one in resolved for outcome in one.outcomes]
    used = {rule for server, outcome in outcomes for rule in denied.matching(outcome.name, prefixes[server])}
    unused = {rule: place for rule, place in rules.items() if rule not in used and "(" not in rule}
    if not unused:
        return
    exposed = [(server, outcome.name) for server, outcome in outcomes if not outcome.dropped]
    exposed += [(server, prefixes[server].removesuffix("__")) for server, _ in exposed]
    similar = {_folded(name): (server, name) for server, name in exposed}
    listed = [one.server.name for one in resolved if one.inventory and one.server.name in prefixes]
    for rule, place in unused.items():
        if _folded(rule) in similar:
            server, meant = similar[_folded(rule)]
            message = f"{code(rule)} is no registered name, so it hides nothing"
            yield Finding("wrong-filter-name", message, f"write {code(meant)}", place, server)
        elif owner := next((name for name in listed if rule.startswith(prefixes[name])), None):
            message = f"{code(rule)} matches no tool of {code(owner)}"
            yield Finding("unmatched-filter", message, "correct or remove it", place, owner)


def _folded(rule: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", rule.lower()).strip("_")
