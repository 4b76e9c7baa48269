"""Format 1, as release 0.1.0 wrote it. This module is frozen: golden files hold it, and it shares no digest code."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec

from gate.model.item import Inventory, Item
from gate.model.launch import Spec
from gate.model.record import Record

SCHEMA = "lockfile-1"

_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=repr).encode
_TABLE_KEYS = ("command", "args", "env", "cwd", "url", "headers", "oauth", "auth")
_LAUNCH_KEYS = {
    "hermes": (*_TABLE_KEYS, "client_cert", "identity_header"),
    "claude-code": (*_TABLE_KEYS, "headersHelper"),
    "gemini": (*_TABLE_KEYS, "httpUrl"),
    "codex": (
        *("command", "args", "env", "env_vars", "cwd", "url", "bearer_token_env_var", "http_headers"),
        *("env_http_headers", "http_headers_helper", "oauth", "oauth_resource", "scopes"),
    ),
}
_KEYS_OF_OTHER_HOSTS = (*_TABLE_KEYS, "envFile")


def record_of(entry: Mapping[str, Any]) -> Record:
    """The migration: every approval and definition is kept, and what format 1 did not cover is marked as such."""
    pages = entry.get("pages", {})
    tools = tuple(Item.of(definition, pages.get(definition["name"], 1)) for definition in entry["tools"])
    return Record(
        entry["toolset"],
        tuple(entry["platforms"]),
        entry["approved"],
        entry["launch"],
        Inventory(entry["capabilities"], tools),
        superseded=tuple(map(Item.of, entry.get("superseded", ()))),
        unseen=tuple(entry.get("unseen", ())),
        outdated=True,
        intact=_seal(entry) == entry["digest"],
    )


def launch_digests(
    host: str, entry: Mapping[str, Any], spec: Spec, stand_in: Mapping[str, Any] | None
) -> dict[str, str]:
    """What format 1 would hold for a server's entry, to compare with a record that has not been locked anew."""
    written = {key: entry[key] for key in _LAUNCH_KEYS.get(host, _KEYS_OF_OTHER_HOSTS) if entry.get(key)}
    if host == "hermes":
        written |= {key: False for key in ("sampling", "elicitation") if spec.choices.get(key) is False}
        written |= {
            key: entry[key]
            for key, usual in (("transport", "sse"), ("protocol", "stateless"))
            if entry.get(key) == usual
        }
    elif "sse" in (entry.get("type"), entry.get("transport")) and not (host == "gemini" and entry.get("httpUrl")):
        written["transport"] = "sse"
    if host == "claude-code" and spec.inherited:
        written["env_of_settings"] = dict(spec.inherited)
    fields: dict[str, Any] = {"stand-in": stand_in} if stand_in else {}
    for key, value in written.items():
        fields |= {f"{key}.{name}": item for name, item in value.items()} if isinstance(value, dict) else {key: value}
    return {field: _digest(_json([field, value])) for field, value in fields.items()}


def _seal(entry: Mapping[str, Any]) -> str:
    summary = {key: entry[key] for key in ("toolset", "platforms", "approved", "launch", "capabilities")}
    summary |= {key: entry[key] for key in ("unseen", "pages") if entry.get(key)}
    advertised, superseded = (
        [msgspec.json.encode(definition, order="sorted") for definition in entry.get(key, ())]
        for key in ("tools", "superseded")
    )
    return _digest(_json(summary), *advertised, b"", *superseded)


def _digest(first: str, *lines: bytes) -> str:
    return "sha256:" + sha256(b"\n".join((first.encode("utf-8", "surrogatepass"), *lines))).hexdigest()
