"""The settings that let a Hermes server do more, or do it with nobody asked."""

import re
from collections.abc import Iterator
from typing import Any

from gate.basics.values import canonical, digest, mapping, sequence, strings
from gate.hosts.keys import is_notes
from gate.hosts.powers import ALLOW_LIST, GRANT, SWITCH, Scale, Scales, ceiling, power_of, powers_in, ranked
from gate.launch.variables import Variables
from gate.model.document import Document, Place
from gate.model.server import Power
from gate.secrets.credentials import shown_key

_IN_THE_LAUNCH = (
    *("command", "args", "env", "cwd", "url", "headers", "transport", "protocol"),
    *("auth", "oauth", "client_cert", "client_key"),
    *("identity_header.name", "identity_header.value", "identity_header.value_from"),
)
_IN_THE_LIST = ("enabled", "events", "tools.include", "tools.exclude", "tools.resources", "tools.prompts")
_HARMLESS = (
    *("timeout", "connect_timeout", "keepalive_interval", "idle_timeout_seconds", "max_lifetime_seconds"),
    *("lifecycle.idle_timeout_seconds", "lifecycle.max_lifetime_seconds", "elicitation.timeout"),
    *("sampling.timeout", "sampling.log_level", "skip_preflight", "supports_parallel_tool_calls", "cost_unit"),
)


def _is_name(value: Any) -> bool:
    """Such as a model's or a plugin's."""
    return isinstance(value, str) and bool(re.fullmatch(r"[\w.:/@-]{1,80}", value)) and shown_key(value) == value


def _limit(default: int) -> Scale:
    """Unlike in a `ceiling`, zero is the tightest."""

    def at_most(new: Any, old: Any) -> bool:
        new, old = (default if value is None else value for value in (new, old))
        return type(new) in (int, float) and type(old) in (int, float) and new <= old

    return Scale(at_most, lambda value: isinstance(value, int))


def _no_other_model(new: Any, old: Any) -> bool:
    """An empty list allows every model."""
    return not old or (bool(new) and ALLOW_LIST.at_most(new, old))


SCALES: Scales = {
    "trust": ranked("untrusted", "full", default="full"),
    "lazy": SWITCH,
    "ssl_verify": Scale(lambda new, old: old is False or {new, old} <= {None, True}, lambda value: False),
    "strict_redirect_headers": ranked(True, False, default=False),
    "spend_limit": ceiling(),
    "tool_costs": Scale(lambda new, old: old is None, lambda value: False),
    "elicitation.enabled": ranked(False, True, default=True),
    "sampling.enabled": ranked(False, True, default=True),
    "sampling.expose_client_tools": SWITCH,
    "sampling.model": Scale(lambda new, old: old is None, _is_name),  # with none, the server chooses
    "sampling.allowed_models": Scale(
        _no_other_model, lambda value: isinstance(value, list) and all(map(_is_name, value))
    ),
    "sampling.max_rpm": _limit(10),
    "sampling.max_tokens_cap": _limit(4096),
    "sampling.max_tool_rounds": _limit(5),
    "approvals.*": GRANT._replace(readable=lambda value: value in ("off", "approve")),
    "command_allowlist": ALLOW_LIST,
    "plugin.name": GRANT._replace(readable=_is_name),
    "plugin.platforms": ALLOW_LIST,
}


def of_server(settings: Place) -> Iterator[Power]:
    notes = [key for key, value in mapping(settings.data).items() if is_notes(key, value)]
    found = powers_in(settings, (*_IN_THE_LAUNCH, *_IN_THE_LIST, *_HARMLESS), SCALES)
    return (one for one in found if one.name not in notes)


def skipping_prompts(config: Document) -> Iterator[Power]:
    """Some builds let these answer the prompt of an untrusted server, so every server has them."""
    approvals = config.at("approvals")
    for key, value in mapping(approvals.data).items():
        if re.fullmatch(r"(?:[a-z_]+_)?mode", key) and value not in (None, "manual", "smart", "deny"):
            meant = "off" if value is False else value  # YAML reads a bare `off` as false
            yield power_of(f"approvals.{key}", meant, approvals.at(key), SCALES)
    allowlist = config.at("command_allowlist")
    # The others are shell commands.
    if patterns := [item for item in sequence(allowlist.data) if re.search(r"(?i)mcp|^[*?[]|\$\{", str(item))]:
        yield power_of("command_allowlist", patterns, allowlist, SCALES)


def with_committed_values(found: Power, variables: Variables) -> Power:
    """A tracked `.env` can change a setting as an edit of the config does."""
    used: dict[str, str | None] = {}
    for _, text in strings(found.place.data):
        variables.expand(text, used)
    values = {name: variables.committed[name] for name in used if name in variables.committed}
    return found._replace(value=digest(canonical([found.value, values]))) if values else found
