"""A model on loopback that says "done" in the dialects of Anthropic, OpenAI and Google, and keeps what it is sent."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

USAGE = {"input_tokens": 1, "output_tokens": 1}
# Codex keeps MCP tools behind its `exec` tool, so the model has that list them.
CODEX_EXEC = "functions__exec"
LISTING = "text('<listing>' + ALL_TOOLS.map(tool => tool.name).join(' ') + '</listing>')"


def declared_tools(request):
    for holder in (request, *request.get("input", [])):
        for tool in holder.get("tools", []):
            yield from (inner["name"] for inner in tool.get("functionDeclarations", []))
            if tool.get("type") == "namespace":
                yield from (f"{tool['name']}__{inner['name']}" for inner in tool["tools"])
            elif "name" in tool:
                yield tool["name"]


def exec_outputs(request):
    return [item for item in request.get("input", []) if item.get("type") == "custom_tool_call_output"]


def offered_tools(requests):
    """Every tool that the model could have called."""
    names = {name for request in requests for name in declared_tools(request)}
    if CODEX_EXEC in names:
        listing = re.search(r"<listing>(.*)</listing>", json.dumps(exec_outputs(requests[-1])))
        assert listing, f"Codex did not list its tools: {exec_outputs(requests[-1])}"
        names.update(listing[1].split())
    return names


def anthropic_events(_request):
    message = {"id": "1", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": USAGE}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "done"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
        {"type": "message_stop"},
    ]


def openai_events(request):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if CODEX_EXEC in declared_tools(request) and not exec_outputs(request):
        item = {"type": "custom_tool_call", "call_id": "1", "namespace": "functions", "name": "exec", "input": LISTING}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "1", "usage": USAGE | {"total_tokens": 2}}},
    ]


def google_events(_request):
    return [{"candidates": [{"content": {"role": "model", "parts": [{"text": "done"}]}, "finishReason": "STOP"}]}]


DIALECTS = {"/messages": anthropic_events, "/responses": openai_events, ":streamGenerateContent": google_events}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        answer = next((events for ending, events in DIALECTS.items() if path.endswith(ending)), None)
        if answer is None:
            self.send_error(404)
            return
        self.server.requests.append(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in answer(request):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_model():
    """Gives its URL, and the list that its requests are added to."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.requests
        finally:
            server.shutdown()
