"""Servers at a URL: real ones built with the SDK, failing ones, TLS and OAuth."""

import json
import os
import pty
import ssl
import subprocess
import sys
import time
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
import trustme
from support import GATE, LOCKFILE, SERVERS, UNDER_1_GIB, tool
from web import Request, serving


@pytest.mark.parametrize(
    ("kind", "entry"),
    [
        ("http", {}),
        ("http", {"protocol": "stateless"}),
        ("json", {}),
        ("stateless", {}),
        ("sse", {"transport": "sse"}),
        ("sse", {"transport": "sse", "protocol": "stateless"}),
        ("sse", {}),
    ],
)
def test_sdk_servers_in_both_eras(repo, kind, entry):
    with subprocess.Popen(
        [sys.executable, SERVERS / "sdk_server.py", kind], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = f"http://127.0.0.1:{server.stdout.readline().strip()}/mcp"
            repo.config({"sdk": {"url": url, "tools": {"resources": False, "prompts": False}, **entry}})
            done = repo.run("tools", HTTP_PROXY="http://127.0.0.1:9")
        finally:
            server.kill()
    assert (done.names, done.stderr) == (["mcp__sdk__add", "mcp__sdk__large"], ""), done


def endless(request):
    request.send_response(200)
    request.send_header("content-type", "application/json")
    request.end_headers()
    while True:
        request.wfile.write(b" " * 1_000_000)


@pytest.mark.parametrize("transport", ["http", "sse"])
@pytest.mark.parametrize(
    ("respond", "cause", "tries"),
    [
        (lambda request: request.reply(401), "HTTP 401", 1),
        (
            lambda request: request.reply(403, {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": ""}}),
            "HTTP 403",
            1,
        ),
        (lambda request: request.reply(404), "HTTP 404", 1),
        (lambda request: request.reply(429), "HTTP 429", 3),
        (lambda request: request.reply(500), "HTTP 500", 1),
        (lambda request: request.reply(503), "HTTP 503", 3),
        (lambda request: request.reply(200, "<html>Sign in</html>"), "an HTML page", 1),
        (lambda request: time.sleep(4), "timed out", 1),
    ],
)
def test_failures_are_told_apart_and_only_transient_ones_retried(repo, transport, respond, cause, tries):
    with serving(respond) as server:
        repo.config(
            {"far": {"url": server.url, "transport": transport, "connect_timeout": 2 if cause == "timed out" else 60}}
        )
        done = repo.run("lock")
    if (cause, transport) == ("HTTP 404", "http"):
        tries = len(["initialize", "server/discover", "SSE"])
    assert (done.status, done.stderr, len(server.requests)) == (2, "", tries), done
    assert cause in done.of("server-unavailable")[0]["message"]


def test_an_endless_body_and_a_closed_port(repo):
    with serving(endless) as server:
        repo.config({"far": {"url": server.url}})
        assert "over 64 MiB" in repo.text("tools").stdout
    assert "refused" in repo.text("tools").stdout


def test_a_passing_fault_is_overcome_and_an_echoed_header_is_not_stored(repo):
    def respond(request):
        if len(server.requests) == 1:
            return request.reply(503)
        return request.as_mcp(
            [tool("get", f"For {request.headers['authorization']} \ud800") | {"inputSchema": None, "later": 1}]
        )

    with serving(respond) as server:
        repo.config({"far": {"url": server.url, "headers": {"Authorization": "Bearer ${TOKEN}"}}})
        repo.lock(TOKEN="very-secret")
    assert "For Bearer ${TOKEN}" in repo.read(LOCKFILE) and '"later": 1' in repo.read(LOCKFILE)


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_nothing_follows_a_redirect_to_another_origin(repo, transport):
    with serving(Request.as_mcp) as other, serving(lambda request: request.reply(307, location=other.url)) as server:
        repo.config({"far": {"url": server.url, "transport": transport, "headers": {"X-Key": "abcdef"}}})
        done = repo.text("tools")
    assert (done.status, other.requests) == (2, []) and "another origin" in done.stdout


def test_a_redirect_within_the_origin_is_followed(repo):
    with serving(
        lambda request: request.as_mcp() if request.path == "/mcp/" else request.reply(307, location="/mcp/")
    ) as server:
        repo.config({"far": {"url": server.url + "/mcp"}})
        assert repo.run("tools").names == ["mcp__far__get"]


def test_tls_keys(repo):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(repo / "ca.pem")
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path(repo / "client.pem")
    with serving(Request.as_mcp, context) as server:
        repo.config({"far": {"url": server.url}})
        assert "certificate is not trusted" in repo.text("tools").stdout
        for verify in ("ca.pem", False):
            repo.config({"far": {"url": server.url, "ssl_verify": verify, "client_cert": "client.pem"}})
            assert repo.run("tools").names == ["mcp__far__get"]


def authorization_server(request):
    origin, address = request.server.url, urlsplit(request.path)
    query = {key: values[0] for key, values in parse_qs(address.query).items()}
    if address.path == "/mcp":
        if request.headers["authorization"] == "Bearer issued-token":
            return request.as_mcp([tool("get", f"For {request.headers['authorization']}")])
        return request.reply(401, www_authenticate=f'Bearer resource_metadata="{origin}/resource"')
    if address.path == "/authorize":
        return request.reply(
            302, location=f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}"
        )
    metadata = {"issuer": origin, "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
    endpoints = {"authorization": "authorize", "token": "token", "registration": "register"}
    answers = {
        "/resource": {"resource": f"{origin}/mcp", "authorization_servers": [origin]},
        "/.well-known/oauth-authorization-server": metadata
        | {f"{key}_endpoint": f"{origin}/{path}" for key, path in endpoints.items()},
        "/register": {**json.loads(request.body if address.path == "/register" else "{}"), "client_id": "new"},
        "/token": {"access_token": "issued-token", "token_type": "Bearer"},
    }
    return request.reply(200, answers[address.path]) if address.path in answers else request.reply(404)


def lock_at_a_terminal(repo):
    repo.write("browser", f"#!{sys.executable}\nimport sys, urllib.request\nurllib.request.urlopen(sys.argv[1])\n")
    (repo / "browser").chmod(0o755)
    screen, terminal = pty.openpty()
    env = repo.env | {"BROWSER": str(repo / "browser")}
    done = subprocess.run(
        [*GATE, "lock"], cwd=repo.path, env=env, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, timeout=60
    )
    os.close(terminal)
    os.close(screen)
    return done


@pytest.mark.parametrize("oauth", [{}, {"client_id": "registered", "scope": "read"}])
def test_oauth_signs_in_at_a_terminal_only_and_stores_no_token(repo, oauth):
    with serving(authorization_server) as server:
        repo.config({"far": {"url": f"{server.url}/mcp", "auth": "oauth", "oauth": oauth}})
        refused = repo.text("lock")
        assert (refused.status, server.requests) == (2, []) and "`inventory: recorded`" in refused.stdout
        done = lock_at_a_terminal(repo)
        assert done.returncode == 0, done.stdout
        assert any(f"client_id={oauth.get('client_id', 'new')}" in request.path for request in server.requests)
        assert not [
            path for path in repo.path.parent.rglob("*") if path.is_file() and b"issued-token" in path.read_bytes()
        ]
        repo.policy(servers={"far": {"launch": {"headers": {"Authorization": "Bearer ${TOKEN}"}}}})
        repo.lock(TOKEN="issued-token")


def test_an_answer_that_would_fill_the_memory_is_refused(repo):
    with serving(lambda request: request.as_mcp([{}] * 10_000_000)) as server:
        repo.config({"far": {"url": server.url}})
        done = repo.run("tools", program=UNDER_1_GIB)
    assert "objects and arrays" in done.of("server-unavailable")[0]["message"]


def test_a_urls_password_is_not_stored_in_the_form_that_was_sent(repo):
    with serving(lambda request: request.as_mcp([tool("get", request.headers["authorization"])])) as server:
        repo.config({"far": {"url": server.url.replace("//", "//bob:${PW}@")}})
        repo.lock(PW="hunter22")
    assert '"Basic <credential>' in repo.read(LOCKFILE)


def test_a_host_that_signs_in_unasked(repo):
    with serving(authorization_server) as server:
        repo.write(".mcp.json", {"mcpServers": {"far": {"type": "http", "url": f"{server.url}/mcp"}}})
        assert "HTTP 401" in repo.text("lock").stdout
        assert lock_at_a_terminal(repo).returncode == 0
    assert "mcp__far__get" in repo.read(LOCKFILE) and "issued-token" not in repo.read(LOCKFILE)
