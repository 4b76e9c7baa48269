"""What a project's settings, hooks, skills and agents let a server do without a person."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.values import canonical, digest, mapping, sequence
from gate.hosts.claude_code import layout
from gate.hosts.claude_code.plugins import Plugin, Unseen
from gate.hosts.claude_code.project import Project
from gate.hosts.claude_code.rules import Rules, concerns, prefix_of, rules_of_matcher, spelt_out
from gate.hosts.claude_code.settings import items, texts, values
from gate.hosts.powers import GRANT, RESTRICTION, Scale, Scales, power, ranked
from gate.hosts.side_files import below, in_repository
from gate.model.document import Document, Place
from gate.model.server import Power
from gate.secrets.credentials import shown_key
from gate.system import files

_MODES = ("dontAsk", "plan", "default", "manual", "acceptEdits", "auto", "bypassPermissions")
_UNPROMPTED_MODES = ("auto", "bypassPermissions")
_LIMITS = ("disableBypassPermissionsMode", "disableAutoMode", "denyInsteadOfPrompting")
_DECIDING_EVENTS = ("PreToolUse", "PermissionRequest")
_ANSWERING_EVENTS = ("Elicitation", "ElicitationResult")
# Claude Code skips an allow rule with a pattern in the server's name, or with arguments.
_HONOURED_ALLOW_RULE = r"mcp__[^*(]+(?:__[^(]*)?"


def _covers(wider: Sequence[str] | None, narrower: Sequence[str] | None) -> bool:
    rules = Rules(wider or ())
    return all(rules.matching(spelt_out(rule)) for rule in narrower or ())


def _allows_no_more(new: Sequence[str] | None, old: Sequence[str] | None) -> bool:
    honoured = [rule for rule in old or () if re.fullmatch(_HONOURED_ALLOW_RULE, rule)]
    return _covers(honoured, [rule for rule in new or () if rule not in (old or ())])


_ALLOWED = Scale(_allows_no_more, lambda value: True)
_MODE = ranked(*_MODES, default="default")

# A hook has no order: one may allow calls, and another may be all that stops them.
_SCALES: Scales = {
    "permissions.allow": _ALLOWED,
    "permissions.defaultMode": _MODE,
    **{f"permissions.{key}": RESTRICTION for key in _LIMITS},
    "enableAllProjectMcpServers": GRANT,
    "enabledMcpjsonServers": GRANT,
    "allowed-tools in *": _ALLOWED,
    "permissionMode in *": _MODE,
    "plugin": GRANT,
}


class _Hook(NamedTuple):
    event: str
    rules: Sequence[str]  # for the tools that it concerns
    place: Place
    decides: bool = False  # whether a call goes ahead


class Powers:
    def __init__(self, project: Project) -> None:
        self._project, self._settings = project, project.settings
        plugins = [plugin for plugin in project.plugins.found if not plugin.off]
        prose = [*project.agents, *(layout.read(path, project.tree) for path in self._skill_files(plugins))]
        tables = [document.at("hooks") for document in (*self._settings.documents, *prose)]
        tables += [table for plugin in plugins for table in self._hook_tables(plugin)]
        self._hooks = [hook for table in tables for hook in _hooks_in(table)]
        modes = (document.at("permissionMode") for document in prose)
        self._agent_modes = [mode for mode in modes if mode.data in _UNPROMPTED_MODES]
        self._grants = {"permissions.allow": texts(self._settings.documents, "permissions", "allow")}
        self._grants |= {self._named("allowed-tools", one.at()): _allowed_tools(one) for one in prose}
        self._asked = texts(self._settings.loaded, "permissions", "ask")
        denied = texts(self._settings.loaded, "permissions", "deny")
        self._denied_calls = {rule: place for rule, place in denied.items() if "(" in rule}
        self._permissions = values(self._settings.loaded, "permissions")

        allowed = (rule for rules in self._grants.values() for rule in rules)
        self._allow = Rules(rule for rule in allowed if re.fullmatch(_HONOURED_ALLOW_RULE, rule))
        self._hooked = Rules(rule for hook in self._hooks if hook.decides for rule in hook.rules)
        self._ask = Rules(self._asked)
        # Nothing is lost by dropping a rule for a tool that is now denied.
        held_back = Scale(lambda new, old: _covers([*(new or ()), *denied], old), lambda value: True)
        self.scales = {**_SCALES, "permissions.ask": held_back, "permissions.deny": held_back}

    def _named(self, key: str, place: Place) -> str:
        return f"{key} in {self._project.shown(place.document.path)}"

    def _skill_files(self, plugins: Iterable[Plugin]) -> list[Path]:
        """Skills and commands, and the agents of plugins. Skills in subfolders are picked up on the way."""
        project, tree = self._project, self._project.tree
        found = below(project.folder, tree, "**/.claude/skills/**/SKILL.md")
        for folder in project.folders:
            found += below(folder / ".claude", tree, "skills/**/SKILL.md", "commands/**/*.md")
        for plugin in plugins:
            found += below(plugin.folder, tree, "SKILL.md", "skills/**/SKILL.md", "commands/**/*.md", "agents/**/*.md")
            for path in self._paths_in(plugin, "skills", "commands", "agents"):
                found += [path] if path.suffix == ".md" else below(path, tree, "**/*.md")
        return list(dict.fromkeys(found))

    def _hook_tables(self, plugin: Plugin) -> Iterator[Place]:
        for path in dict.fromkeys((plugin.folder / "hooks/hooks.json", *self._paths_in(plugin, "hooks"))):
            yield layout.read(path, self._project.tree).at("hooks")
        yield from (part.at("hooks") if "hooks" in mapping(part.data) else part for part in plugin.parts("hooks"))

    def _paths_in(self, plugin: Plugin, *keys: str) -> list[Path]:
        written = (part.data for key in keys for part in plugin.parts(key) if isinstance(part.data, str))
        paths = (files.absolute(plugin.folder / path) for path in written)
        return [path for path in paths if in_repository(path, self._project.tree)]

    def of(self, prefix: str) -> Iterator[Power]:
        """For the server whose registered names begin so."""
        lists = {**self._grants, "permissions.ask": self._asked, "permissions.deny": self._denied_calls}
        for name, rules in lists.items():
            if own := {_masked(rule): place for rule, place in rules.items() if concerns(rule, prefix)}:
                yield Power(name, sorted(own), next(iter(own.values())))
        for key in ("defaultMode", *_LIMITS):
            if (place := self._permissions.get(key)) and place.data:
                yield power(f"permissions.{key}", place, _SCALES)
        yield from (power(self._named("permissionMode", place), place, _SCALES) for place in self._agent_modes)
        yield from self._of_hooks(prefix)

    def _of_hooks(self, prefix: str) -> Iterator[Power]:
        by_name: dict[str, list[Place]] = {}
        for hook in self._hooks:
            if any(concerns(rule, prefix) for rule in hook.rules):
                by_name.setdefault(self._named(f"hooks.{hook.event}", hook.place), []).append(hook.place)
        for name, places in by_name.items():
            yield Power(name, digest(canonical([place.data for place in places])), places[0])
        switch = values(self._settings.loaded).get("disableAllHooks")
        if by_name and switch and switch.data:
            yield power("disableAllHooks", switch, _SCALES)

    def to_start(self, name: str) -> Iterator[Power]:
        """What starts a server of `.mcp.json` without asking."""
        for place in (document.at("enableAllProjectMcpServers") for document in self._settings.documents):
            if place.data is True:
                yield Power("enableAllProjectMcpServers", True, place)
                break
        if listed := self._settings.names_in("enabledMcpjsonServers", self._settings.documents).get(name):
            yield Power("enabledMcpjsonServers", True, listed)

    def skips_prompt(self, name: str, prefix: str) -> bool:
        mode = self._permissions.get("defaultMode")
        granted = self._allow.matching(name, prefix) or self._hooked.matching(name)
        unasked = granted or self._agent_modes or (mode and mode.data in _UNPROMPTED_MODES)
        return bool(unasked and not self._ask.matching(name, prefix))


def of_unseen(plugin: Unseen) -> Iterator[Power]:
    yield Power("plugin", plugin.id, plugin.place)
    match [source.data for source in plugin.sources if source.data]:
        case []:
            return
        case [{"source": "github", "repo": str() as repo, **rest}] if not rest and re.fullmatch(r"[\w./-]+", repo):
            yield Power("plugin source", f"github:{repo}", plugin.sources[0])
        case sources:  # a URL may hold a credential
            yield Power("plugin source", digest(canonical(sources)), plugin.sources[0])


def _hooks_in(table: Place) -> Iterator[_Hook]:
    """Those that decide on a call, answer a server's question in a person's place, or call a tool themselves."""
    for event in mapping(table.data):
        for place in items([table.document], *table.route, event):
            matcher = str(place.at("matcher").data or "*")
            if event in _DECIDING_EVENTS:
                yield _Hook(event, rules_of_matcher(matcher), place, decides=True)
            elif event in _ANSWERING_EVENTS:
                yield _Hook(event, _rules_of_servers(matcher), place)
            for action in map(mapping, sequence(place.at("hooks").data)):
                if action.get("type") == "mcp_tool":
                    yield _Hook(shown_key(event), _rules_of_servers(str(action.get("server"))), place)


def _rules_of_servers(matcher: str) -> list[str]:
    """A matcher that is no list of names may match any server."""
    return [f"{prefix_of(name)}*" for name in matcher.split("|")] if re.fullmatch(r"[\w|-]+", matcher) else ["*"]


def _allowed_tools(document: Document) -> dict[str, Place]:
    """A list, or one text with commas or spaces between the rules."""
    place = document.at("allowed-tools")
    written: list[Any] = sequence(place.data) or [place.data or ""]
    return {rule: place for text in written for rule in re.findall(r"(?:[^\s,()]|\([^)]*\))+", str(text))}


def _masked(rule: str) -> str:
    """The arguments in a rule may be secrets."""
    tool, bracket, _ = rule.partition("(")
    return f"{tool}({digest(rule)[:23]})" if bracket else rule
