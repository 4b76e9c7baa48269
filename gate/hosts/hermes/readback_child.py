"""Runs under Hermes's own Python, not the gate's: it loads the home and reports what Hermes did.

It reads a request as JSON on stdin and writes the answer to the file that its argument names.
"""

import inspect
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def mcp_module(function: str) -> Any:
    """The module that has it, if one has: newer releases have split one into several."""
    names = (f"tools.mcp_tool{part}" for part in ("_discovery", "_lifecycle", "_config", ""))
    modules = (import_module(name) for name in names if find_spec(name))
    return next((module for module in modules if hasattr(module, function)), None)


def connect(request: Json) -> Json:
    """Starts the servers. Returns why each of those that did not connect did not."""
    # Newer releases would first download a Node and a uv of their own, and retry for minutes with no network.
    if module := mcp_module("_managed_launcher"):
        module._managed_launcher = lambda command: None
    discovery = threading.Thread(target=mcp_module("discover_mcp_tools").discover_mcp_tools, daemon=True)
    discovery.start()
    discovery.join(request["patience"])
    time.sleep(request["settle"])  # for a listing that `list_changed` set off
    statuses = {str(one["name"]): one for one in mcp_module("get_mcp_status").get_mcp_status()}
    usual = f"it was still connecting after {request['patience']:g} s" if discovery.is_alive() else "it left it out"
    return {
        name: [str(status.get("error") or usual), stderr_of(name)]
        for name in request["started"]
        if not (status := statuses.get(name, {})).get("connected")
    }


def stderr_of(server: str) -> list[str]:
    """What the servers' shared log has after this one was last started. It goes when the scratch home does."""
    log = Path(os.environ["HERMES_HOME"], "logs", "mcp-stderr.log")
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    _, was_started, since = text.rpartition(f"starting MCP server '{server}'")
    lines = since.splitlines()[1:] if was_started else []
    return [line for line in lines if line.strip() and "starting MCP server" not in line]


def selections(request: Json) -> Iterator[tuple[str, Any, Any]]:
    """Each platform with its toolsets, and with those that are taken away again."""
    selection = import_module("hermes_cli.tools_config")
    config = import_module("hermes_cli.config").load_config()
    for name in request["withheld"]:  # they still count on a list
        config["mcp_servers"][name]["enabled"] = True
    disabled = (config.get("agent") or {}).get("disabled_toolsets") or None
    for platform in dict.fromkeys([*request["platforms"], *selection.PLATFORMS]):
        yield platform, selection._get_platform_tools(config, platform), disabled
    for platform, own in request["jobs"]:
        scheduler = import_module("cron.scheduler")
        enabled = scheduler._resolve_cron_enabled_toolsets({"enabled_toolsets": own}, config)
        yield platform, enabled, scheduler._resolve_cron_disabled_toolsets(config)
    for platform, own in request["routes"]:
        if hasattr(import_module("gateway.platforms.base").BasePlatformAdapter, "toolsets_for_source"):
            with_route = config | {"platform_toolsets": {"webhook": own}}
            yield platform, selection._get_platform_tools(with_route, "webhook"), disabled


def platforms_of(registry: Any, registered: set[str], request: Json) -> dict[str, list[str]]:
    compute = import_module("model_tools")._compute_tool_definitions
    # Asked about built-in tools, the registry would probe for browsers, containers and accounts.
    definitions = registry.get_definitions
    registry.get_definitions = lambda names, **options: definitions(set(names) & registered, **options)
    switches = {"quiet_mode", "skip_tool_search_assembly"} & inspect.signature(compute).parameters.keys()
    found: dict[str, list[str]] = {name: [] for name in registered}
    for platform, enabled, disabled in selections(request):
        for tool in compute(sorted(enabled), disabled, **dict.fromkeys(switches, True)):
            found.get(tool["function"]["name"], []).append(platform)
    return found


def error_of(reply: Any) -> str | None:
    parsed = json.loads(reply) if isinstance(reply, str) else reply
    return str(parsed["error"]) if isinstance(parsed, dict) and "error" in parsed else None


def read_back(request: Json) -> Json:
    import_module("mcp")  # without it, Hermes registers nothing and says nothing
    registry = import_module("tools.registry").registry
    unconnected = connect(request)
    everything = {name: registry.get_toolset_for_tool(name) for name in registry.get_all_tool_names()}
    toolsets = {name: toolset for name, toolset in everything.items() if toolset.startswith("mcp-")}
    calls = {name: arguments for name, arguments in request["calls"].items() if name in toolsets}
    answer = {
        "toolsets": toolsets,
        "toolset_names": list(registry.get_registered_toolset_names()),
        "unconnected": unconnected,
        "calls": {name: error_of(registry.dispatch(name, arguments)) for name, arguments in calls.items()},
        "platforms": platforms_of(registry, set(toolsets), request) if request["platforms"] else {},
    }
    if sys.platform != "linux":  # there the gate ends them, at once
        mcp_module("shutdown_mcp_servers").shutdown_mcp_servers()
    return answer


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    reply = read_back(asked) if asked else {"release": import_module("hermes_cli").__version__}
    Path(sys.argv[1]).write_text(json.dumps(reply), encoding="utf-8")
    os._exit(0)
