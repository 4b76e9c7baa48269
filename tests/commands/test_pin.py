import json

import pytest
from registries import entry, needs_npx, needs_uvx
from support import LOCKFILE, SERVERS

DIGEST = "sha256:" + "ab" * 32

CONFIGS = {
    "config.yaml": "# ours\r\nmcp_servers:\r\n  a: {command: uvx, args: &same ['PACKAGE']}  # why\r\n"
    "  b: {command: uvx, args: *same}\r\n",
    ".mcp.json": '\ufeff{"mcpServers":{"a":{"command":"uvx",\t"args":["PACKAGE"]}}}',
    ".vscode/mcp.json": '{\n  // ours\n  "servers": {"a": {"command": "uvx", "args": ["PACKAGE",],},},\n}\n',
    ".cursor/mcp.json": '{"mcpServers": {"a": {"command": "sh", "args": ["-c", "uvx PACKAGE demo"]}}}',
    ".codex/config.toml": "[mcp_servers.a]\ncommand = 'uvx'\nargs = [\n  'PACKAGE', # why\n]\n",
    ".gemini/settings.json": '{"mcpServers": {"a": {"command": "uvx", "args": ["PACKAGE"]}}}',
    "opencode.json": '{"mcp": {"a": {"type": "local", "command": ["uvx", "PACKAGE"]}}}',
}


@needs_uvx
def test_every_host_gets_the_approved_version_and_no_other_byte_changes(repo, registry):
    registry.publish("demo", "1.0.0")
    for name, text in CONFIGS.items():
        repo.write(name, text.replace("PACKAGE", "demo"))
    repo.policy(configs=list(CONFIGS))
    repo.lock()
    registry.publish("demo", "2.0.0")
    registry.server.requests.clear()

    lockfile = repo.read(LOCKFILE)
    assert "demo@1.0.0" in repo.run("pin", "--diff").json["diff"]
    assert repo.read(LOCKFILE) == lockfile and "1.0.0" not in repo.read("config.yaml")
    assert sorted(repo.run("pin").json["changed"]) == sorted(CONFIGS) and not registry.server.requests
    assert {name: repo.read(name) for name in CONFIGS} == {
        name: text.replace("PACKAGE", "demo@1.0.0") for name, text in CONFIGS.items()
    }
    assert repo.run("check").status == 0
    assert not repo.lock().json["written"] and not repo.run("pin").json["written"]


@pytest.mark.parametrize(
    ("command", "before", "after"),
    [
        pytest.param("npx", "--package=a@^1 -p b@latest a", "--package=a@1.0.0 -p b@2.0.0 a", marks=needs_npx),
        pytest.param(
            "uvx", "--with=b,c>=1 --from a[x] a", "--with=b==2.0.0,c==3.0.0 --from a[x]==1.0.0 a", marks=needs_uvx
        ),
    ],
)
def test_each_package_of_a_launch_is_pinned_in_its_own_spelling(repo, registry, command, before, after):
    for name, version in {"a": "1.0.0", "b": "2.0.0", "c": "3.0.0"}.items():
        registry.publish(name, version)
    repo.write(".mcp.json", {"mcpServers": {"a": {"command": command, "args": before.split()}}})
    repo.lock()
    repo.run("pin")
    assert json.loads(repo.read(".mcp.json"))["mcpServers"]["a"]["args"] == after.split()
    assert repo.run("check").status == 0


@needs_uvx
def test_pin_approves_nothing_else(repo, registry):
    registry.publish("demo", "1.0.0", ["get", "put"])
    servers = {"edited": entry("uvx", "demo"), "widened": entry("uvx", "demo", tools={"include": ["get"]})}
    repo.config(servers)
    repo.lock()
    repo.config({"edited": entry("uvx", "demo", env={"MODE": "write"}), "widened": entry("uvx", "demo")})
    done = repo.run("pin")
    assert [(one["server"], "`mcp-gate lock` first" in one["remedy"]) for one in done.json["findings"]] == [
        ("edited", True)
    ]
    assert repo.read("config.yaml").count("demo@1.0.0") == 1
    assert repo.run("check", "--offline").errors == ["launch-changed", "new-tool"]


@needs_uvx
def test_an_anchor_does_not_carry_a_pin_to_a_server_that_was_not_asked_for(repo, registry):
    registry.publish("demo", "1.0.0")
    config = CONFIGS["config.yaml"].replace("PACKAGE", "demo")
    repo.write("config.yaml", config)
    repo.lock()
    (finding,) = repo.run("pin", "--server=a").json["findings"]
    assert "write `demo@1.0.0` by hand" in finding["remedy"] and repo.read("config.yaml") == config


@pytest.mark.parametrize("digests", [[f"other/a@sha256:{'0' * 64}", f"team/a@{DIGEST}"], []])
def test_an_image_is_pinned_by_digest_where_the_engine_can_say_which(repo, digests):
    server = f"{repo.env['PYTHON']} {SERVERS}/catalog_server.py {repo.serve()['args'][1]}"
    repo.write("../bin/docker", f"#!/bin/sh\n[ $1 = run ] && exec {server}\necho '{json.dumps(digests)}'\n")
    (repo / "../bin/docker").chmod(0o755)
    repo.env["PATH"] = f"{repo / '../bin'}:{repo.env['PATH']}"
    repo.config({"a": {"command": "docker", "args": ["run", "-i", "team/a:latest"]}})
    repo.lock()
    assert not repo.run("pin", "--offline").json["written"]
    done = repo.run("pin")
    assert (f"team/a:latest@{DIGEST}" in repo.read("config.yaml")) == bool(digests)
    assert ("imagetools inspect team/a:latest" in done.stdout) != bool(digests)
    assert done.status == repo.run("check").status == 0


def test_without_a_lockfile_no_version_is_approved(repo):
    repo.config({"demo": entry("npx", "demo")})
    done = repo.run("pin")
    assert done.status == 2 and "mcp-gate lock" in done.stdout
