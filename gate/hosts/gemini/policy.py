"""Gemini CLI's policy engine, as far as it opens tools: the lists in the settings, and policy files.

Every rule has a priority, and the highest that matches decides. A file's deny rules are not counted on, nor are the
conditions of its other rules: one mistake in a file makes Gemini CLI skip it.
"""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gate.basics.values import mapping, sequence
from gate.documents.toml_file import parse_toml
from gate.hosts.side_files import below, in_repository, text_of
from gate.model.document import Document, Place
from gate.system import files
from gate.system.tree import Tree

# Priorities, in thousandths: those of the settings' lists, and what a file's own are added to.
EXCLUDED_SERVERS, EXCLUDED_TOOLS, CONFIRMED_TOOLS, OUTSIDE_CORE = 4900, 4400, 4350, 4240
_TIERS: Mapping[str, int] = {"policyPaths": 4000, "adminPolicyPaths": 5000}
_HIGHEST = 999


class Rule(NamedTuple):
    place: Place
    key: str  # of the setting that leads to it
    priority: int
    server: str = "*"
    tools: Collection[str] = ("*",)
    decision: str = "allow"

    def concerns(self, server: str, prefix: str) -> bool:
        if self.server != "*":
            return self.server == server
        return any(tool in ("*", "mcp_*") or tool.startswith((prefix[:30], "mcp_*")) for tool in self.tools)

    def matches(self, server: str, spellings: Collection[str]) -> bool:
        return self.server in ("*", server) and any(tool in spellings for tool in self.tools)


class PolicyFiles:
    def __init__(self, settings: Document, folder: Path, tree: Tree) -> None:
        self.documents: list[Document] = []
        self.rules: list[Rule] = []
        for key in _TIERS:
            for index in range(len(sequence(settings.at(key).data))):
                entry = settings.at(key, index).value
                documents = [parse_toml(path, text_of(path, tree)) for path in _files(str(entry.data), folder, tree)]
                self.documents += documents
                self.rules += [rule for document in documents for rule in _rules_in(document, key)]
                if not documents:  # it is somewhere else, and may allow anything
                    self.rules.append(Rule(entry, key, _TIERS[key] + _HIGHEST))

    def matching(self, server: str, spellings: Collection[str]) -> list[Rule]:
        """The rules that offer a tool to the model."""
        return [rule for rule in self.rules if rule.decision != "deny" and rule.matches(server, spellings)]


def _files(written: str, folder: Path, tree: Tree) -> list[Path]:
    path = files.absolute(folder / written)
    if "$" in written or not in_repository(path, tree):
        return []
    return [path] if tree.is_file(path) else below(path, tree, "*.toml")


def _rules_in(document: Document, key: str) -> Iterator[Rule]:
    for index, rule in enumerate(map(mapping, sequence(document.at("rule").data))):
        priority = rule["priority"] if type(rule.get("priority")) is int else _HIGHEST
        tools = sequence(rule.get("toolName")) or [rule.get("toolName", "*")]
        server, decision = str(rule.get("mcpName") or "*"), str(rule.get("decision"))
        yield Rule(document.at("rule", index), key, _TIERS[key] + priority, server, list(map(str, tools)), decision)
