"""What makes Claude Code ignore a whole settings file, with its deny rules and lists of servers."""

import json
from collections.abc import Iterator

from gate.basics import limits
from gate.basics.values import mapping, sequence
from gate.documents import schema
from gate.model.document import Document, Place
from gate.model.finding import Finding

GUARD_EVENTS = ("PreToolUse", "PermissionRequest", "PreSkillShellCommand")

_MOST_BYTES = 2 * limits.MIB
_ENCODINGS = ("utf-8", "utf-8-sig")
_SEARCH_DEPTH = 4
# The keys below these are names that people choose, so they are not searched for hooks.
_NAMED = (
    *("env", "mcpServers", "managedMcpServers", "lspServers", "modelSettings", "skillOverrides"),
    *("enabledPlugins", "pluginConfigs", "extraKnownMarketplaces", "additionalMarketplaces"),
)


def voiding_faults(document: Document, content: bytes) -> list[Finding]:
    if document.data is None:
        return []
    return [
        fault._replace(rule="ignored-setting", message=f"{fault.message}, so Claude Code ignores this whole file")
        for fault in _faults(document, content)
    ]


def _faults(document: Document, content: bytes) -> Iterator[Finding]:
    if len(content) > _MOST_BYTES:
        yield Finding("schema", "it is over 2 MiB", "shorten it", document.at())
    if json.detect_encoding(content) not in _ENCODINGS and not content.startswith(b"\xff\xfe"):
        yield Finding("schema", "it is not UTF-8", "save it as UTF-8", document.at())
    yield from schema.violations("claude-code-loadable", document)
    remedy = 'write "hooks": {"PreToolUse": [{"matcher": "...", "hooks": [...]}]} at the top of the file'
    for place in _stray_hooks(document.at(), _SEARCH_DEPTH):
        yield Finding("schema", "a hook that may guard tools is in the wrong place", remedy, place)


def _stray_hooks(place: Place, depth: int, under_event: bool = False) -> Iterator[Place]:
    """Claude Code will not apply permissions without a hook that might have been meant to guard them."""
    keys = mapping(place.data)
    if place.route != ("hooks",):
        yield from (place.at(event) for event in GUARD_EVENTS if keys.get(event) not in (None, []))
    if place.route and not under_event and _is_matcher(place):
        yield place
    elif depth:
        for key in (key for key in keys if key not in _NAMED):
            # A list of matchers is passed over under any name, as long as that is in `hooks`.
            is_event = key[:1].isupper() or (place.route == ("hooks",) and isinstance(keys[key], list))
            yield from _stray_hooks(place.at(key), depth - 1, is_event)
        for index in range(len(sequence(place.data))):
            yield from _stray_hooks(place.at(index), depth - 1, under_event)


def _is_matcher(place: Place) -> bool:
    hooks = place.at("hooks").data
    has_one_hook = isinstance(hooks, dict) and ("matcher" in place.data or "type" in hooks)
    return bool(sequence(hooks)) or has_one_hook
