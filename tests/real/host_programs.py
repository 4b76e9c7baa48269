"""Running a real agent host once, headless, to learn which MCP tools it gives its model.

It gets a scratch home, a clean environment and a dummy key, and runs only where loopback is the sole interface.
"""

import json
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from real.mock_model import mock_model, offered_tools

INSTALLED = os.environ.get("MCP_GATE_HOSTS")  # the `node_modules` that has them
PROMPT, KEY = "Say done.", "dummy-key"
SECONDS = 120
# These two hosts need not prefix MCP tools. So a new built-in tool fails the tests, and is not overlooked.
CODEX_OWN = {"clock", "collaboration", "functions", "goals", "message_user", "multi_agent_v1", "web"}
OPENCODE_OWN = {
    *("apply_patch", "bash", "edit", "glob", "grep", "lsp", "question", "read", "skill", "task", "todowrite", "write"),
    *("webfetch", "websearch", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
}


class Session(NamedTuple):
    args: list[str]
    env: dict[str, str]
    home_files: dict[str, str]


def claude_code(url, trusted):
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_AUTOUPDATER": "1",
        "ENABLE_TOOL_SEARCH": "false",  # declare every tool in the request
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",  # or a slow server misses the first request
    }
    state = {"projects": {folder: {"hasTrustDialogAccepted": True} for folder in trusted}}
    return Session(["-p", PROMPT], env, {".claude.json": json.dumps(state)})


def codex(url, trusted):
    lines = [
        "mcp_optional_startup_grace_ms = 0",
        "check_for_update_on_startup = false",
        *(f"{key} = false" for key in ("analytics.enabled", "feedback.enabled", "features.plugins", "features.apps")),
        'model_provider = "mock"',
        f'model_providers.mock = {{name = "mock", base_url = "{url}/v1", env_key = "MOCK_API_KEY"}}',
        *(f'projects.{json.dumps(folder)}.trust_level = "trusted"' for folder in trusted),
    ]
    home_files = {".codex/config.toml": "\n".join(lines)}
    return Session(["exec", "--skip-git-repo-check", PROMPT], {"MOCK_API_KEY": KEY}, home_files)


def gemini(url, trusted):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    home_files = {
        ".gemini/settings.json": json.dumps(settings),
        ".gemini/trustedFolders.json": json.dumps(dict.fromkeys(trusted, "TRUST_FOLDER")),
    }
    # Headless and in the default mode, it withholds each tool that it would have to ask about.
    args = ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", PROMPT]
    return Session(args, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}, home_files)


def opencode(url, _trusted):
    provider = {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}, "models": {"mock": {}}}}
    config = {"autoupdate": False, "share": "disabled", "provider": provider}
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}
    args = ["run", "--title", "test", "-m", "anthropic/mock", PROMPT]
    return Session(args, env, {".config/opencode/opencode.json": json.dumps(config)})


class Program(NamedTuple):
    path: str
    session: Callable[[str, set[str]], Session]
    is_from_server: Callable[[str], bool]


PROGRAMS = {
    "claude-code": Program("@anthropic-ai/claude-code-linux-x64/claude", claude_code, lambda n: n.startswith("mcp__")),
    "codex": Program(".bin/codex", codex, lambda n: "__" in n and n.partition("__")[0] not in CODEX_OWN),
    "gemini": Program(".bin/gemini", gemini, lambda n: n.startswith("mcp_")),
    "opencode": Program("opencode-linux-x64/bin/opencode", opencode, lambda n: n not in OPENCODE_OWN),
}


def real_tools(host, root, start="."):
    """For a session in the folder `start` of the project at `root`. The project's servers are really started."""
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "a host is run only with loopback alone: use `.ci/hosts`, as root"
    program, folder = PROGRAMS[host], root / start
    with mock_model() as (url, requests), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        session = program.session(url, {str(root), str(folder)})
        printed = run(Path(INSTALLED, program.path), session, folder, Path(scratch))
    assert requests, f"{host} sent its model nothing. It printed:\n{printed[-2000:]}"
    return set(filter(program.is_from_server, offered_tools(requests)))


def run(program, session, folder, scratch):
    home, log = scratch / "home", scratch / "log"
    for name, text in session.home_files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(scratch), **session.env}
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen([program, *session.args], cwd=folder, env=env, start_new_session=True, **streams)
    try:
        process.wait(SECONDS)
    finally:
        with suppress(ProcessLookupError):  # its servers too
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return log.read_text(encoding="utf-8", errors="replace")
