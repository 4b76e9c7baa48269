"""A stdio MCP server that advertises the catalog in a JSON file: catalog_server.py CATALOG.json

Catalog keys, all optional:
  tools           tool definitions; a bare string stands for a tool of that name
  capabilities    default {"tools": {}}; or `initialize`, a whole captured initialize result
  instructions    text for the initialize result
  prompts, resourceTemplates, resources
                  the other lists, which the default capabilities then offer
  page_size       tools per tools/list page
  tools_if        {client capability: [tools]}, listed only to a client that declares it
  late_tools      added `late_ms` (default 0) after notifications/initialized, with list_changed
  startup_ms      a pause before the first answer
  label           echoed by tools/call beside the tool's name, to show which tool a call reached
  calls, starts   files that get a line for each tools/call, and for each start
  call_fails      tools/call answers with an error
"""

import json
import sys
import threading
import time
from pathlib import Path

catalog = json.loads(Path(sys.argv[1]).read_bytes())
writing = threading.Lock()


def definitions(tools):
    return [
        {"name": t, "description": f"The {t} tool.", "inputSchema": {"type": "object"}} if isinstance(t, str) else t
        for t in tools
    ]


tools = definitions(catalog.get("tools", []))
offered = {"tools": "tools", "prompts": "prompts", "resources": "resources", "resourceTemplates": "resources"}
capabilities = {"tools": {}} | {capability: {} for key, capability in offered.items() if key in catalog}
greeting = catalog.get("initialize") or {
    "capabilities": catalog.get("capabilities", capabilities),
    "serverInfo": {"name": "catalog", "version": "1.0.0"},
}
if "instructions" in catalog:
    greeting["instructions"] = catalog["instructions"]


def send(**message):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def note(log, line):
    if log in catalog:
        with Path(catalog[log]).open("a") as file:
            print(line, file=file)


def add_late_tools():
    tools.extend(definitions(catalog["late_tools"]))
    send(method="notifications/tools/list_changed")


def answer(method, params):
    if method == "initialize":
        for capability, extra in catalog.get("tools_if", {}).items():
            if capability in params["capabilities"]:
                tools.extend(definitions(extra))
        return {**greeting, "protocolVersion": params["protocolVersion"]}
    if method == "tools/list":
        start = int(params.get("cursor") or 0)
        end = start + catalog.get("page_size", len(tools))
        return {"tools": tools[start:end], **({"nextCursor": str(end)} if end < len(tools) else {})}
    if method == "tools/call":
        reached = f"reached<{catalog.get('label', '')}|{params['name']}>"
        note("calls", params["name"])
        return {"content": [{"type": "text", "text": reached}], "isError": catalog.get("call_fails", False)}
    if method == "resources/templates/list":
        return {"resourceTemplates": catalog.get("resourceTemplates") or []}
    if method in ("resources/list", "prompts/list"):
        kind = method.split("/")[0]
        return {kind: catalog.get(kind) or []}
    return {} if method == "ping" else None


note("starts", "started")
time.sleep(catalog.get("startup_ms", 0) / 1000)
for line in sys.stdin:
    request = json.loads(line)
    method = request.get("method")
    if method == "notifications/initialized" and "late_tools" in catalog:
        timer = threading.Timer(catalog.get("late_ms", 0) / 1000, add_late_tools)
        timer.daemon = True
        timer.start()
    elif method and "id" in request:
        result = answer(method, request.get("params") or {})
        if result is None:
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
        else:
            send(id=request["id"], result=result)
