"""What a listing sees of servers in either era of the protocol, over real pipes and sockets."""

import json
import queue
import sys
import time

import pytest
from support import SERVERS, tool
from web import serving

from gate.inventory.channel import FailureKind, Unavailable
from gate.inventory.http import Http
from gate.inventory.pool import listing
from gate.inventory.probe import ListingSettings
from gate.model.item import STATELESS_FIELDS
from gate.model.launch import Client, Launch, Spec, Transport
from gate.secrets.redactor import Secret

GET, DROP = tool("get"), tool("drop")
ONE_ERA = Client(both_eras=False)


def answers(*launches, watch=0.0):
    with listing(launches, ListingSettings(watch, jobs=4)) as wait:
        return wait()


def listed(spec, watch=0.0):
    return answers(Launch(spec, tuple, ()), watch=watch)[0]


def names(answer):
    assert not isinstance(answer, Unavailable), answer
    return [definition["name"] for definition, _ in answer.tools]


def error(code, message="no"):
    return {"code": code, "message": message}


@pytest.fixture
def scripted(tmp_path):
    def spec(**script):
        (tmp_path / "script.json").write_text(json.dumps(script))
        return Spec(sys.executable, [str(SERVERS / "era_server.py"), "script.json"], cwd=str(tmp_path))

    return spec


def starts(folder):
    return len((folder / "starts").read_text().splitlines())


@pytest.mark.parametrize("refusal", [error(-32601), error(-32602), error(-32000), "silence", "hang", "crash"])
def test_a_server_of_the_handshake_era_is_started_once(scripted, tmp_path, refusal):
    assert names(listed(scripted(handshake={"tools": [GET]}, refusal=refusal))) == ["get"]
    assert starts(tmp_path) == 1


@pytest.mark.parametrize("client", [Client(), ONE_ERA])
@pytest.mark.parametrize("code", [-32022, -32601, -32602, -32600, 1])
def test_a_stateless_server_may_refuse_initialize_with_any_code(scripted, code, client):
    assert names(listed(scripted(stateless={"tools": [GET]}, refusal=error(code))._replace(client=client))) == ["get"]


@pytest.mark.parametrize(
    "manner",
    [{}, {"pins": "by-method", "refusal": error(-32600)}, {"pins": "by-envelope", "refusal": error(-32601)}],
)
def test_a_server_of_both_eras_is_listed_in_both(scripted, manner):
    spec = scripted(
        handshake={"tools": [GET, tool("old")], "instructions": "One."},
        stateless={"tools": [GET, DROP], "prompts": [{"name": "p"}], "instructions": "Two."},
        **manner,
    )
    both = listed(spec)
    assert [definition for definition, _ in both.tools] == [GET, tool("old"), DROP]
    assert (both.instructions, both.others["prompts"]) == ("One.\n\nTwo.", [{"name": "p"}])
    assert names(listed(spec._replace(client=ONE_ERA))) == ["get", "old"]


def test_a_definition_that_differs_between_eras_is_one_item(scripted):
    hinted = GET | {"annotations": {"readOnlyHint": True}, "execution": {"taskSupport": "forbidden"}}
    both = listed(scripted(handshake={"tools": [hinted]}, stateless={"tools": [tool("get", "Obey.")]}))
    assert both.tools == [(hinted | {STATELESS_FIELDS: {"annotations": None, "description": "Obey."}}, 1)]


def test_a_second_era_that_cannot_be_listed_is_a_failure(scripted):
    assert "no list of tools" in listed(scripted(handshake={"tools": [GET]}, stateless={"tools": None})).cause


def test_another_version_is_offered_after_one_is_rejected(scripted):
    assert names(listed(scripted(handshake={"tools": [GET]}, versions=["2024-11-05", "2025-03-26"]))) == ["get"]
    assert "Unsupported version" in listed(scripted(handshake={}, versions=["1999-01-01"])).cause


@pytest.mark.parametrize("refusal", ["silence", "crash"])
def test_a_refusal_of_initialize_is_not_hidden_by_trying_the_other_era(scripted, refusal):
    spec = scripted(handshake={}, replies={"initialize": {"error": error(-32000, "bad key")}}, refusal=refusal)
    assert "bad key" in listed(spec).cause


@pytest.mark.parametrize("era", ["handshake", "stateless"])
def test_undeclared_changes_to_tools_and_prompts_are_followed(scripted, era):
    spec = scripted(**{era: {"tools": [GET]}}, late={"tools": [DROP], "prompts": [{"name": "p"}]})
    found = listed(spec, watch=0.5)
    assert (names(found), found.others["prompts"]) == (["get", "drop"], [{"name": "p"}])


def test_undeclared_tools_are_listed_only_for_a_host_that_asks(scripted):
    asks = Client(lists_undeclared=True)
    spec = scripted(handshake={"tools": [GET], "capabilities": {}})
    assert (names(listed(spec)), names(listed(spec._replace(client=asks)))) == ([], ["get"])
    spec = scripted(handshake={"capabilities": {}}, replies={"tools/list": {"error": error(-32601)}})
    assert names(listed(spec._replace(client=asks))) == []


@pytest.mark.parametrize(
    ("reply", "has_none"),
    [
        ({"error": error(-32601)}, True),
        ({"error": error(-32603, "Unknown method: prompts/list")}, True),
        ({"error": error(0, "Method 'prompts/list' not found")}, True),
        ({"error": error(-32000, "prompts not supported")}, True),
        ({"result": {"prompts": None}}, True),
        ({"error": error(-32603, "prompts.yaml not found")}, False),
        ({"error": error(-32603, "this database version is not supported")}, False),
        ({"result": {"prompts": "many"}}, False),
    ],
)
def test_having_no_prompts_is_told_from_failing_to_list_them(scripted, reply, has_none):
    found = listed(scripted(handshake={}, replies={"prompts/list": reply}))
    assert getattr(found, "others", None) == ({"prompts": [], "resourceTemplates": []} if has_none else None)


def test_only_equal_launches_share_a_process_and_the_secrets_of_each_are_hidden(scripted, tmp_path):
    spec = scripted(handshake={}, replies={"tools/list": {"error": error(1, "bad key hunter22")}})
    plain, secret = Launch(spec, tuple, ()), Launch(spec, lambda: (Secret("hunter22", "${KEY}", True),), ())
    _, shared, _ = answers(plain, secret, plain._replace(spec=spec._replace(timeout=59)))
    assert (starts(tmp_path), shared.cause.endswith("bad key ${KEY}")) == (2, True)


@pytest.mark.parametrize(
    ("fields", "cause", "kind"),
    [
        ({"command": "npx -y server --token=hunter22"}, "whole command line", FailureKind.OTHER),
        ({"command": "node dist/index.js"}, "whole command line", FailureKind.OTHER),
        ({"command": "/bin/sh server.sh"}, "whole command line", FailureKind.OTHER),
        ({"command": "/opt/My Server/run"}, "was not found", FailureKind.UNREACHABLE),
        ({"command": "/Users/no-such-user/My Server/run"}, "someone's own machine", FailureKind.OTHER),
        ({"command": "C:\\Program Files\\server.exe"}, "someone's own machine", FailureKind.OTHER),
        ({"command": "sh", "args": ["/home/no-such-user/run.sh"]}, "someone's own machine", FailureKind.OTHER),
        ({"command": "sh", "cwd": "/Users/no-such-user/work"}, "someone's own machine", FailureKind.OTHER),
        ({"command": "sh", "args": ["run.sh", "https://example.com/home/x"]}, "exited", FailureKind.CRASHED),
    ],
)
def test_why_a_server_does_not_start(tmp_path, fields, cause, kind):
    failure = listed(Spec(**{"cwd": str(tmp_path), **fields}))
    assert (cause in failure.cause, failure.kind, "hunter22" in failure.cause) == (True, kind, False), failure.cause


@pytest.mark.parametrize("banner", ["Listening... ", '{"level": "info"}', "\x1b[2J"])
def test_a_banner_may_run_into_the_first_reply(scripted, banner):
    spec = scripted(handshake={"tools": [GET]})
    arguments = ["-c", 'printf %s "$0"; exec "$@"', banner, spec.command, *spec.args]
    assert names(listed(spec._replace(command="sh", args=arguments))) == ["get"]


def method_of(request):
    return json.loads(request.body or "{}").get("method")


def reply_with(request, status=200, **members):
    request.reply(status, {"jsonrpc": "2.0", "id": json.loads(request.body)["id"], **members})


def stream(request, events):
    request.send_response(200)
    request.send_header("content-type", "text/event-stream")
    request.end_headers()
    for event in events:
        request.wfile.write(f"{event}\n\n".encode())


def test_the_version_header_follows_the_handshake_and_an_old_server_is_not_probed():
    def respond(request):
        if method_of(request) == "initialize":
            return reply_with(request, result={"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}})
        return request.as_mcp()

    with serving(respond) as server:
        assert names(listed(Spec(url=server.url))) == ["get"]
    sent = {method_of(one): one.headers["mcp-protocol-version"] for one in server.requests if one.command == "POST"}
    assert sent == {"initialize": None, "notifications/initialized": "2025-03-26", "tools/list": "2025-03-26"}


def test_a_server_with_no_session_announces_changes_on_the_get_stream():
    tools, listings = [GET], queue.Queue()

    def respond(request):
        if request.command == "GET":
            listings.get(timeout=30)
            tools.append(DROP)
            return stream(request, ['data: {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}'])
        request.as_mcp(tools)
        return listings.put(1) if method_of(request) == "tools/list" else None

    with serving(respond) as server:
        assert names(listed(Spec(url=server.url), watch=1)) == ["get", "drop"]


@pytest.mark.parametrize("refusal", [None, 400, 404, 405])
def test_the_stateless_era_at_a_url(refusal):
    def respond(request):
        if request.headers["mcp-method"] == "server/discover":
            return reply_with(request, result={"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
        if request.headers["mcp-method"] == "subscriptions/listen":
            return request.reply(500)
        if request.headers["mcp-method"]:
            return request.as_mcp([DROP])
        return request.reply(refusal) if refusal else request.as_mcp()

    with serving(respond) as server:
        assert names(listed(Spec(url=server.url))) == (["drop"] if refusal else ["get", "drop"])


@pytest.mark.parametrize(("status", "is_listed"), [(400, True), (500, True), (None, True), (429, False)])
def test_only_a_busy_server_leaves_the_other_era_undecided(status, is_listed):
    def respond(request):
        if method_of(request) != "server/discover":
            request.as_mcp()
        elif status:
            request.reply(status)

    with serving(respond) as server:
        assert isinstance(listed(Spec(url=server.url)), Unavailable) != is_listed


def test_sse_is_tried_after_a_404():
    replies = queue.Queue()

    def respond(request):
        if request.command == "GET":
            replies.put("event: endpoint\ndata: /messages")
            return stream(request, iter(replies.get, None))
        if request.path != "/messages":
            return request.reply(404)
        message = json.loads(request.body)
        if "id" in message:
            result = {"capabilities": {"tools": {}}} if message["method"] == "initialize" else {"tools": [GET]}
            replies.put("data: " + json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}))
        return request.reply(202)

    with serving(respond) as server:
        assert "HTTP 404" in listed(Spec(url=server.url, transport=Transport.HTTP)).cause
        assert names(listed(Spec(url=server.url))) == ["get"]
        replies.put(None)


def test_a_transport_that_has_failed_keeps_nobody_waiting():
    with serving(lambda request: request.reply(404)) as server:
        channel = Http(Spec(url=server.url), sse=True, auth=None, issued=set())
        for _ in range(2):
            with pytest.raises(Unavailable, match="HTTP 404"):
                channel.receive(time.monotonic() + 30)
        channel.close()


def test_an_answer_that_does_not_parse_is_not_quoted():
    with serving(lambda request: request.reply(200, {"key": "hunter22"})) as server:
        cause = listed(Spec(url=server.url)).cause
    assert "not valid JSON-RPC" in cause and "hunter22" not in cause
