"""What the gate does when it runs in GitHub Actions."""

import json
import os
from pathlib import Path
from typing import Any

from gate.basics.values import mapping


def on_runner() -> bool:
    return os.environ.get("GITHUB_ACTIONS", "false") not in ("", "false")


def event_name() -> str | None:
    return os.environ.get("GITHUB_EVENT_NAME") if on_runner() else None


def event_has_secrets() -> bool:
    """These events run with the repository's secrets, whoever wrote the files that were checked out."""
    return event_name() in ("pull_request_target", "workflow_run")


def token() -> str:
    return os.environ.get("INPUT_TOKEN") or os.environ.get("MCP_GATE_TOKEN") or ""


def event(*route: str) -> Any:
    try:
        value = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        return None
    for step in route:
        value = mapping(value).get(step)
    return value
