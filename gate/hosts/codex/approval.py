"""When Codex asks before it calls a tool."""

from collections.abc import Mapping
from typing import Any

from gate.basics.values import mapping
from gate.hosts.powers import ALLOW_LIST, SWITCH, ranked

_MODES = ("prompt", "writes", "auto", "approve")
_FULL_ACCESS = "danger-full-access"

SCALES = {
    "default_tools_approval_mode": ranked(*_MODES, default="auto"),
    "tools.*.approval_mode": ranked(*_MODES, default=None),  # without one, a tool has its server's
    "approval_policy": ranked("untrusted", "on-request", "on-failure", "never", default="on-request"),
    "approvals_reviewer": ranked("user", "auto_review", default="user"),
    "sandbox_mode": ranked("read-only", "workspace-write", _FULL_ACCESS, default="workspace-write"),
    "default_permissions": ranked(":read-only", ":workspace", f":{_FULL_ACCESS}", default=None),
    "supports_parallel_tool_calls": SWITCH,
    "scopes": ALLOW_LIST,
}


def is_skipped(settings: Mapping[str, Any], entry: Mapping[str, Any], tool: str, hints: Mapping[str, Any]) -> bool:
    sandboxes = (settings.get("sandbox_mode"), settings.get("default_permissions"))
    if settings.get("approval_policy") == "never" and (_FULL_ACCESS in sandboxes or f":{_FULL_ACCESS}" in sandboxes):
        return True
    own_mode = mapping(mapping(entry.get("tools")).get(tool)).get("approval_mode")
    read_only = hints.get("readOnlyHint") is True
    match own_mode or entry.get("default_tools_approval_mode", "auto"):
        case "approve":
            return True
        case "auto":
            return read_only or (hints.get("destructiveHint") is False and hints.get("openWorldHint") is False)
        case "writes":
            return read_only
        case _:
            return False
