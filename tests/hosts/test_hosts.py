"""Several hosts side by side, through the real command."""

import json
import sys

import pytest
import yaml
from inventory.test_http import authorization_server, lock_at_a_terminal
from support import SERVERS, tool
from web import free_port, serving

TOOLS = ["get", "put.it", "drop"]
LAUNCH = {"command": sys.executable, "args": [str(SERVERS / "catalog_server.py"), "crm.catalog"]}
SETTINGS = ".claude/settings.json"


def claude(repo, key="my-db", **settings):
    repo.write(".mcp.json", {"mcpServers": {key: LAUNCH}})
    repo.write(SETTINGS, settings)


def codex(repo, key="my-db", **keys):
    pairs = "".join(f"{name} = {json.dumps(value)}\n" for name, value in (LAUNCH | keys).items())
    repo.write(".codex/config.toml", f'model = "é"\n\n[mcp_servers."{key}"]\n{pairs}')


def gemini(repo, key="my-db", top=None, **keys):
    repo.write(
        ".gemini/settings.json", "// ours\n" + json.dumps({"mcpServers": {key: LAUNCH | keys}, **(top or {})}, indent=2)
    )


def deny(*rules):
    return {"permissions": {"deny": list(rules), "allow": ["mcp__my-db__get", "mcp__my-db__drop"]}}


@pytest.fixture(autouse=True)
def catalog(repo):
    repo.serve(tools=TOOLS, starts="starts")


@pytest.mark.parametrize(
    ("host", "keys", "expected"),
    [
        (codex, {"enabled_tools": ["get", "drop"], "disabled_tools": ["drop"]}, ["get"]),
        (codex, {"enabled_tools": []}, []),
        (codex, {"disabled_tools": ["dr*"]}, TOOLS),
        (codex, {"enabled": False}, []),
    ],
)
def test_precedence_and_empty_lists(repo, host, keys, expected):
    host(repo, **keys)
    assert sorted(one["tool"] for one in repo.run("tools").json["tools"]) == sorted(expected)


@pytest.mark.parametrize(
    ("host", "key", "tools", "expected"),
    [
        (claude, "my.db-1", ["put.it", "x" * 120], ["mcp__my_db-1__put_it"]),
        (codex, "my-db", ["put.it"], ["mcp__my_db__put_it"]),
        (
            gemini,
            "mcp_db",
            ["put.it é", "a" * 30 + "b" * 40],
            ["mcp_db_" + "a" * 23 + "..." + "b" * 30, "mcp_db_put.it__"],
        ),
    ],
)
def test_naming(repo, host, key, tools, expected):
    repo.serve(tools=tools)
    host(repo, key)
    assert repo.run("tools").names == expected


def test_codex_tells_colliding_and_long_names_apart_and_hides_app_tools(repo):
    repo.serve(tools=["a-b", "a.b", "x" * 200, tool("app") | {"_meta": {"ui": {"visibility": ["app"]}}}])
    codex(repo, "s")
    assert [len(name) for name in repo.run("tools").names] == [24, 24, 128]
    repo.lock()


@pytest.mark.parametrize(
    ("path", "section"),
    [(".cursor/mcp.json", "mcpServers"), (".vscode/mcp.json", "servers"), ("any.json", "mcpServers")],
)
def test_hosts_with_no_filter_show_the_original_name(repo, path, section):
    entry = {
        "command": "${env:PYTHON}",
        "args": [LAUNCH["args"][0], "${workspaceFolder}/crm.catalog"],
        "envFile": "vars",
    }
    repo.write(path, f'{{\n  /* é */\n  "{section}": {{\n    "db": {json.dumps(entry)},\n  }},\n}}')
    assert "`vars`, does not exist" in repo.text("tools", "--config", path).stdout
    repo.write("vars", "A=b")
    assert repo.run("tools", "--config", path).names == sorted(TOOLS)
    assert "not established" in repo.text("tools", "--config", path).stdout
    assert {one["line"] for one in repo.lock("--config", path).json["approves"]} == {4}


@pytest.mark.parametrize(
    ("host", "keys", "rule", "line"),
    [
        (codex, {"disabledTools": ["drop"]}, "ignored-setting", 6),
        (codex, {"disabled_tools": ["dr*"]}, "wrong-filter-name", 6),
        (codex, {"url": "http://127.0.0.1:9"}, "schema", 3),
    ],
)
def test_mistakes_land_on_true_lines(repo, host, keys, rule, line):
    host(repo, **keys)
    assert [(one["line"], one["severity"]) for one in repo.run("lock").of(rule)] == [(line, "error")]


def test_each_host_has_its_own_variable_syntax(repo):
    echo = {"command": sys.executable, "args": [str(SERVERS / "broken_server.py"), "echo-in-name", "$A", "${B:-b}"]}
    repo.write(".mcp.json", {"mcpServers": {"s": echo}})
    gemini(repo, **echo)
    codex(repo, **echo, env_vars=["MY_C"])
    found = {one["config"]: one["tool"] for one in repo.run("tools", A="a", MY_C="c").json["tools"]}
    assert found == {
        ".mcp.json": "get_$A b",
        ".gemini/settings.json": "get_a b",
        ".codex/config.toml": "get_$A ${B:-b} c",
    }


def test_comments_in_strict_json_and_broken_toml_name_their_cause(repo):
    claude(repo)
    repo.write(SETTINGS, '{\n// no\n"permissions": {}}')
    repo.write(".codex/config.toml", "a = 1\n[mcp_servers\n")
    assert [(one["file"], one["line"]) for one in repo.run("validate").of("unusable-input")] == [
        (SETTINGS, 2),
        (".codex/config.toml", 2),
    ]


def test_variables_that_a_hosts_own_files_set(repo):
    def entry(variable):
        return LAUNCH | {"args": [LAUNCH["args"][0], variable]}

    gemini(repo, **entry("$B"))
    repo.write(".env", "B=crm.catalog")
    inputs = [{"id": "c", "type": "promptString", "default": "${workspaceFolder}/crm.catalog"}]
    repo.write(".vscode/mcp.json", {"inputs": inputs, "servers": {"s": entry("${input:c}")}})
    assert len(repo.run("tools").names) == 2 * len(TOOLS)


def test_claude_code_hands_its_settings_and_its_folder_to_a_server(repo):
    script = 'exec "$0" "$1" "$CLAUDE_PROJECT_DIR/$CATALOG"'
    repo.write(
        ".mcp.json", {"mcpServers": {"s": {"command": "sh", "args": ["-c", script, sys.executable, LAUNCH["args"][0]]}}}
    )
    repo.write(SETTINGS, {"env": {"CATALOG": "crm.catalog"}})
    assert len(repo.run("tools").names) == len(TOOLS)


def test_entries_that_the_host_accepts_are_no_errors(repo):
    repo.write(".mcp.json", {"mcpServers": {"later": {"type": "http", "url": ""}}})
    codex(repo, scopes=["read"])
    assert repo.run("validate").errors == []


def test_codex_prefers_a_token_to_signing_in(repo):
    with serving(authorization_server) as server:
        keys = f'url = "{server.url}/mcp"\nbearer_token_env_var = "TOKEN"\noauth.client_id = "ours"'
        repo.write(".codex/config.toml", f"[mcp_servers.s]\n{keys}\n")
        assert repo.run("tools", TOKEN="issued-token").names == ["mcp__s__get"]


@pytest.mark.parametrize(
    ("path", "section", "scopes"),
    [
        (".mcp.json", "mcpServers", "read"),
        (".gemini/settings.json", "mcpServers", ["read"]),
        (".vscode/mcp.json", "servers", None),
    ],
)
def test_signing_in_uses_the_registered_client(repo, path, section, scopes):
    port = free_port()
    oauth = {"clientId": "ours", "scopes": scopes, "callbackPort": port, "redirectUri": f"http://localhost:{port}/back"}
    with serving(authorization_server) as server:
        repo.write(path, {section: {"s": {"type": "http", "url": f"{server.url}/mcp", "oauth": oauth}}})
        done = lock_at_a_terminal(repo)
    assert done.returncode == 0, done.stdout
    asked = next(request.path for request in server.requests if request.path.startswith("/authorize"))
    assert "client_id=ours" in asked
    assert not scopes or ("scope=read" in asked and f"localhost%3A{port}" in asked)


def test_the_policy_can_state_the_host(repo):
    repo.write("agents/x.json", {"mcpServers": {"db": LAUNCH | {"cwd": "..", "includeTools": ["get"]}}})
    repo.policy(configs=[{"path": "agents/x.json", "host": "gemini"}])
    assert repo.run("tools").names == ["mcp_db_get"]


def test_four_hosts_under_one_check(repo):
    claude(repo, **deny("mcp__my-db__drop"))
    codex(repo, disabled_tools=["drop"])
    gemini(repo, includeTools=["get"])
    repo.write("hermes/config.yaml", {"mcp_servers": {"my-db": LAUNCH}})
    assert repo.run("init", "--offline").status == 0
    repo.policy(configs=yaml.safe_load(repo.read("mcp-gate.yaml"))["configs"])
    assert len(repo.lock().json["servers"]) == 4
    assert repo.read("starts").count("\n") == 4  # each host declares other capabilities
    base = repo.commit()
    claude(repo, **deny())
    done = repo.run("check", "--offline")
    assert [(one["config"], one["tool"]) for one in done.of("new-tool")] == [(".mcp.json", "drop")]
    assert "mcp__my-db__drop" in repo.text("tighten", "--offline", "--diff", "--config", ".mcp.json").stdout
    assert repo.run("explain", "drop", "--offline").stdout.count('"registers": true') == 2
    repo.lock("--offline")
    done = repo.run("check", "--offline", "--base", base)
    assert done.status == 0 and "`mcp__my-db__drop` is gone" in done.of("policy-loosened")[0]["message"]
    assert [one["tool"] for one in done.json["approves"]] == ["drop"]
