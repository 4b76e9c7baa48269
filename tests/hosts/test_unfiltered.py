"""Cursor, VS Code, and files whose host is not known."""

import sys

import pytest
from hosts.loading import launch_of, load, powers_of, unprompted, widened
from support import FORMATS, SERVERS

CURSOR, VSCODE = ".cursor/mcp.json", ".vscode/mcp.json"
LAUNCH = {"command": sys.executable, "args": [str(SERVERS / "catalog_server.py"), "crm.catalog"]}
SECRET = "Zq8xKv41Lm93Tt7wPp"
TOOLS = {"get": {"readOnlyHint": True}, "put": {}, "drop": {}}


def cursor(repo, environ=None, **keys):
    repo.write(CURSOR, {"mcpServers": {"s": LAUNCH | keys}})
    return load(repo, CURSOR, **environ or {})


def vscode(repo, top=None, settings=None, **keys):
    repo.write(VSCODE, {"servers": {"s": LAUNCH | keys}, **(top or {})})
    repo.write(".vscode/settings.json", settings or "// nothing yet\n")
    return load(repo, VSCODE)


@pytest.mark.parametrize("path", ["${TOKEN}" + "x" * 300, "${TOKEN}", "${TOKEN}.env"])
def test_an_env_files_path_is_never_shown_expanded(repo, path):
    repo.write(CURSOR, {"mcpServers": {"s": LAUNCH | {"envFile": path}}})
    repo.write(f"{SECRET}.env", b"\xff\xff\xff")
    for form in FORMATS:
        done = repo.text("lock", "--format", form, TOKEN=SECRET)
        assert done.status and SECRET not in done.output


@pytest.mark.parametrize("changed", ["MODE=write", "MODE=read\nMORE=", "OTHER=read", ""])
def test_every_key_of_a_tracked_env_file_is_part_of_the_launch(repo, changed):
    repo.write("vars", "MODE=read")
    repo.commit()
    before = launch_of(cursor(repo, envFile="${workspaceFolder}/vars"))
    repo.write("vars", changed)
    assert launch_of(load(repo, CURSOR)) != before


def test_the_environment_stays_out_of_a_tracked_env_files_launch(repo):
    repo.write("vars", "A=a\nB=${A}-${TOKEN}")
    repo.commit()
    here, there = (cursor(repo, {"TOKEN": token}, envFile="vars") for token in ("here", "there"))
    assert launch_of(here) == launch_of(there)
    assert here.variables.expand(here.servers[0].spec.env["B"]) == "a-here"


def test_an_untracked_env_file_reaches_the_server_and_stays_out_of_its_launch(repo):
    repo.commit()
    without = launch_of(cursor(repo, envFile="vars"))
    repo.write("vars", f"MINE={SECRET}")
    config = cursor(repo, envFile="vars")
    assert config.variables.expand(config.servers[0].spec.env["MINE"]) == SECRET
    assert SECRET in config.variables.from_files.values()
    assert launch_of(config) == without


def test_an_inputs_default_and_options_are_locked(repo):
    def with_input(**keys):
        inputs = [{"id": "mode", "type": "pickString", **keys}, {"id": "unused", **keys}]
        return vscode(repo, {"inputs": inputs}, env={"MODE": "${input:mode}"})

    assert launch_of(with_input(default="read")) != launch_of(with_input(default="write"))
    assert widened(with_input(options=["read"]), with_input(options=["read", "write"])) == ["input:mode"]


def sandbox(**rules):
    return {"sandboxEnabled": True, "sandbox": {"network": rules}}


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (sandbox(allowedDomains=["a.example"]), sandbox(allowedDomains=["a.example", "*"])),
        (sandbox(deniedDomains=["a.example"]), sandbox()),
        (sandbox() | {"top": {"sandbox": {"filesystem": {"denyRead": ["~/.ssh"]}}}}, sandbox()),
        ({}, {"settings": {"chat.tools.global.autoApprove": True}}),
        ({}, {"settings": {"chat": {"tools.autoApprove": True}}}),
        ({}, {"settings": {"chat.permissions.default": "autopilot"}}),
    ],
)
def test_vs_codes_powers_are_ordered(repo, narrow, wide):
    narrow, wide = vscode(repo, **narrow), vscode(repo, **wide)
    assert widened(narrow, wide) and not widened(wide, narrow)


def test_a_sandbox_confines_a_server_and_skips_its_prompts(repo):
    off, on = vscode(repo, sandboxEnabled=False), vscode(repo, sandboxEnabled=True)
    assert widened(on, off) == widened(off, on) == ["sandboxEnabled"]
    assert (unprompted(off, TOOLS), unprompted(on, TOOLS)) == (["get"], list(TOOLS))


def test_cursors_permission_files_count_for_the_servers_that_they_name(repo):
    plain = cursor(repo)
    repo.write(".cursor/permissions.json", {"mcpAllowlist": ["S:get", "other:*"]})
    rules = {"allow": ["Shell(ls)", "Mcp(*:*)"], "deny": ["Mcp(s:dr*)"]}
    repo.write(".cursor/cli.json", {"permissions": rules})
    config = cursor(repo)
    assert powers_of(config)["mcpAllowlist"] == ["S:get"]
    assert widened(plain, config) == ["mcpAllowlist", "permissions.allow"]
    assert widened(config, plain) == ["permissions.deny"]
    assert unprompted(config, TOOLS) == ["get", "put"]


@pytest.mark.parametrize("note", [{"name": "get", "description": "Gets."}, "get - reads one note"])
def test_notes_are_no_findings_and_no_powers(repo, note):
    config = cursor(repo, description="Ours.", _comment="", tools=[note])
    assert not list(config.validate()) and not powers_of(config)


@pytest.mark.parametrize(
    "tools", [["get"], ["get, put"], [{"name": "drop", "description": "Drops.", "enabled": False}]]
)
def test_a_list_of_tools_that_is_meant_as_a_filter_is_an_error(repo, tools):
    assert [finding.rule for finding in cursor(repo, tools=tools).validate()] == ["ignored-setting"]


@pytest.mark.parametrize(
    "shape",
    [
        {"s": LAUNCH},
        {"servers": {"s": LAUNCH}},
        {"mcp": {"servers": {"s": LAUNCH}}},
        {"settings": {"mcp": {"servers": {"s": LAUNCH}}}},
    ],
)
def test_an_unnamed_hosts_servers_are_read_wherever_they_stand(repo, shape):
    repo.serve(tools=["get"])
    repo.write("mcp.json", shape)
    assert repo.run("tools", "--config", "mcp.json").names == ["get"]


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        (CURSOR, {"s": LAUNCH}),
        (VSCODE, {"mcp": {"servers": {"s": LAUNCH}}}),
        ("mcp.json", {"mcp": {"s": {"command": ["a", "b"]}}}),
        ("mcp.json", {"servers": {"s": LAUNCH | {"args": 7}}}),
        ("mcp.json", {"servers": [{"name": "s", **LAUNCH}]}),
    ],
)
def test_servers_that_are_not_read_never_pass_as_none(repo, path, shape):
    repo.write(path, shape)
    done = repo.run("lock", "--config", path)
    assert done.status and done.json["findings"][0]["file"] == path
