"""What Gemini CLI's settings let a server do without a person."""

from collections.abc import Iterator, Mapping, Sequence

from gate.basics.values import canonical, digest
from gate.hosts.gemini.policy import Rule
from gate.hosts.powers import ALLOW_LIST, DENY_LIST, GRANT, RESTRICTION, SWITCH, Scale, Scales, power, ranked
from gate.model.document import Document, Place
from gate.model.server import Entry, Power


def _covers(wider: Sequence[str] | None, narrower: Sequence[str] | None) -> bool:
    """Both hold only entries for one server, so a wildcard is for all of its tools."""
    return any(entry.endswith("*") for entry in wider or ()) or set(narrower or ()) <= set(wider or ())


_ALLOWED = Scale(lambda new, old: _covers(old, new), lambda value: True)
_SAFEGUARD = ranked(True, False, default=False)
_SANDBOXES = ("docker", "podman", "sandbox-exec", "runsc", "lxc", "windows-native")

# The settings that concern every server.
_GENERAL: Scales = {
    "mcp.autoAllowInHeadless": SWITCH,
    "general.defaultApprovalMode": ranked("plan", "default", "auto_edit", "yolo", default="default"),
    "tools.sandbox": Scale(lambda new, old: old in (None, False), lambda value: value in _SANDBOXES),
    "tools.sandboxNetworkAccess": SWITCH,
    "tools.sandboxAllowedPaths": Scale(GRANT.at_most, lambda value: False),
    "security.toolSandboxing": _SAFEGUARD,
    "security.disableYoloMode": _SAFEGUARD,
    "security.disableAlwaysAllow": _SAFEGUARD,
    "security.enablePermanentToolApproval": SWITCH,
    "security.autoAddToPolicyByDefault": SWITCH,
    "security.environmentVariableRedaction.allowed": ALLOW_LIST,
    "security.environmentVariableRedaction.blocked": DENY_LIST,
}
_HOOKS = ("hooks.BeforeTool", "hooksConfig.enabled", "hooksConfig.disabled")

SCALES: Scales = {
    **_GENERAL,
    "trust": SWITCH,
    "mcp.allowed": GRANT,
    "tools.allowed": _ALLOWED,
    "tools.core": _ALLOWED,
    "tools.confirmationRequired": Scale(_covers, lambda value: True),
    "*olicyPaths: allow *": Scale(GRANT.at_most, lambda value: False),
    "*olicyPaths: deny *": Scale(RESTRICTION.at_most, lambda value: False),
}


def _at(settings: Document, name: str) -> Place:
    return settings.at(*name.split("."))


def general(settings: Document) -> Iterator[Power]:
    """A hook has no order: one may allow calls, and another may be all that stops them."""
    for name in (*_GENERAL, *(_HOOKS if _at(settings, _HOOKS[0]).data else ())):
        if (place := _at(settings, name)).data is not None:
            yield power(name, place, SCALES)


def of_lists(lists: Mapping[str, Sequence[Entry]], server: str, prefix: str) -> Iterator[Power]:
    """`prefix` is what the server's registered names begin with. A long name keeps only 30 characters of it."""
    for entry in (entry for entry in lists["mcp.allowed"] if entry.text in (server, "*")):
        yield Power("mcp.allowed", True, entry.place)
        break
    for name in ("tools.allowed", "tools.core", "tools.confirmationRequired"):
        wildcards = ("*", "mcp_*", f"mcp_{server}_*")
        named = (entry for entry in lists[name] if entry.text.startswith(prefix[:30]) and "*" not in entry.text)
        if own := [*named, *(entry for entry in lists[name] if entry.text in wildcards)]:
            yield Power(name, sorted({entry.written for entry in own}), own[0].place)


def of_rules(rules: Sequence[Rule]) -> Iterator[Power]:
    """The name says what a rule does. The digest holds its priority and conditions, which may have secrets."""
    by_name: dict[str, list[Rule]] = {}
    for rule in rules:
        what = ", ".join(sorted(rule.tools)) if rule.place.route[0] == "rule" else "whatever a file elsewhere says"
        by_name.setdefault(f"{rule.key}: {rule.decision} {what}", []).append(rule)
    for name, same in by_name.items():
        yield Power(name, digest(canonical([rule.place.data for rule in same])), same[0].place)
