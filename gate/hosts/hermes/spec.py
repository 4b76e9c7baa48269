"""From an entry of `mcp_servers` to how Hermes starts or reaches the server."""

from collections.abc import Mapping
from typing import Any

from gate.basics.values import mapping, sequence
from gate.hosts.hermes.lists import Loader
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.model.launch import Client, Handshake, Spec, Transport

_CAPABILITIES = ("sampling", "elicitation")


def loads(entry: Any) -> bool:
    """Whether Hermes gets as far as connecting. It raises on each of these shapes, and the server has no tools."""
    if not isinstance(entry, dict):
        return False
    if "url" in entry:
        target, args, table = entry["url"], [], entry.get("headers") or {}
    else:
        target, args, table = entry.get("command"), entry.get("args", []), entry.get("env") or {}
    sections = [table, entry.get("tools") or {}, *(entry.get(key, {}) for key in _CAPABILITIES)]
    return (
        bool(target)
        and isinstance(args, list)
        and isinstance(entry.get("connect_timeout", 0), int | float)
        and all(isinstance(section, dict) for section in sections)
        and all(isinstance(text, str) for text in (target, *args, *table.values()))
    )


def spec_of(entry: Mapping[str, Any], load: Loader, rules: Behaviours) -> Spec:
    def word(key: str) -> str:
        return str(load(entry.get(key))).strip().lower()

    client = _client(entry, word("protocol"), load, rules)
    choices: dict[str, Any] = {key: False for key in _CAPABILITIES if key not in client.capabilities}
    if client.handshakes[0] is Handshake.DISCOVER:
        choices["protocol"] = "stateless"
    usual = Transport.HTTP_OR_SSE if Behaviour.SSE_FALLBACK in rules else Transport.HTTP
    certificate = sequence(entry.get("client_cert")) or [entry.get("client_cert"), entry.get("client_key")]
    verify = entry.get("ssl_verify")
    return Spec(
        command=entry.get("command") or "",
        args=sequence(entry.get("args")),
        env=mapping(entry.get("env")),
        cwd=str(entry.get("cwd") or "") if Behaviour.CWD in rules else "",
        url=entry.get("url", ""),
        headers=_headers(entry),
        transport=Transport.SSE if load(entry.get("transport")) == "sse" else usual,
        ssl_verify=verify if isinstance(verify, str) else verify is None or bool(verify),
        client_cert=[str(part) for part in certificate if part],
        oauth=mapping(entry.get("oauth")) if word("auth") == "oauth" else None,
        client=client,
        choices=choices,
        timeout=entry.get("connect_timeout", 60),
    )


def _client(entry: Mapping[str, Any], protocol: str, load: Loader, rules: Behaviours) -> Client:
    sampling, elicitation = (load(entry.get(key, {})) for key in _CAPABILITIES)
    capabilities: dict[str, Any] = {}
    if sampling.get("enabled", True):
        opted_in = str(sampling.get("expose_client_tools")).strip().lower() in ("true", "1", "yes", "on")
        capabilities["sampling"] = {"tools": {}} if opted_in or Behaviour.SAMPLING_TOOLS_OPT_IN not in rules else {}
    if elicitation.get("enabled", True):
        capabilities["elicitation"] = {"form": {}, "url": {}}
    name = "hermes-agent" if Behaviour.EVENTS in rules else "mcp"
    return Client(name, capabilities, _handshakes(protocol, rules), both_eras=False)


def _handshakes(protocol: str, rules: Behaviours) -> tuple[Handshake, ...]:
    if Behaviour.STATELESS not in rules or protocol in ("legacy", "handshake"):
        return (Handshake.INITIALIZE,)
    if protocol in ("stateless", "modern", "2026-07-28"):
        return Handshake.DISCOVER, Handshake.INITIALIZE
    return Handshake.INITIALIZE, Handshake.DISCOVER


def _headers(entry: Mapping[str, Any]) -> dict[str, str]:
    headers = mapping(entry.get("headers"))
    identity = mapping(entry.get("identity_header"))
    name = str(identity.get("name") or "").strip()
    value = "default" if identity.get("value_from") == "profile" else identity.get("value")
    if name and isinstance(value, str) and name.lower() not in map(str.lower, headers):
        return {**headers, name: value}
    return headers
