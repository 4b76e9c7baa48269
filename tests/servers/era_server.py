"""A stdio server that speaks one era of the protocol, or both: era_server.py SCRIPT.json

Script keys, all optional:
  handshake, stateless   what it offers in that era: `tools`, `prompts`, `instructions`, `capabilities`
  refusal                its error for the other era's opening, or "silence", "hang" or "crash"
  pins                   the first request decides the era: "by-method", or "by-envelope" even for `initialize`
  versions               the only versions of the handshake that it takes
  replies                {method: a result or an error, as the members of a reply}, in place of its own
  late                   {"tools" or "prompts": entries}, added and announced after the first `tools/list`
Each start adds a line to the file `starts`.
"""

import json
import sys
import time
from pathlib import Path

script = json.loads(Path(sys.argv[1]).read_text())
with Path("starts").open("a") as starts:
    print("started", file=starts)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def refuse():
    refusal = script.get("refusal", {"code": -32601, "message": "Method not found"})
    if refusal == "hang":
        time.sleep(120)
    if refusal == "crash":
        sys.exit(1)
    return None if refusal == "silence" else {"error": refusal}


def answer(method, params, offer):
    greeting = {"capabilities": {"tools": {}, "prompts": {}}} | offer
    if method in script.get("replies", {}):
        return script["replies"][method]
    if method == "initialize":
        versions = script.get("versions", [params["protocolVersion"]])
        if params["protocolVersion"] not in versions:
            return {"error": {"code": -32602, "message": "Unsupported version", "data": {"supported": versions}}}
        return {"result": {**greeting, "protocolVersion": params["protocolVersion"]}}
    if method == "server/discover":
        return {"result": {**greeting, "supportedVersions": ["2026-07-28"]}}
    if (kind := method.removesuffix("/list")) in ("tools", "prompts"):
        return {"result": {kind: offer.get(kind, [])}}
    return None if method == "subscriptions/listen" else refuse()


pinned, listening = None, False
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    method, params = request["method"], request.get("params", {})
    listening = listening or method == "subscriptions/listen"
    era = "stateless" if "_meta" in params and method != "initialize" else "handshake"
    if "pins" in script and not pinned:
        pinned = "stateless" if script["pins"] == "by-envelope" and "_meta" in params else era
    speaks = era in script and pinned in (None, era)
    if reply := answer(method, params, script[era]) if speaks else refuse():
        send(id=request["id"], **reply)
    if method == "tools/list" and speaks:
        for kind, entries in script.pop("late", {}).items():
            script[era][kind] = script[era].get(kind, []) + entries
            if listening or era == "handshake":
                send(method=f"notifications/{kind}/list_changed")
