"""What Hermes reads beside `mcp_servers` and `platform_toolsets`, and the entries that it does not start."""

import pytest
from hermes_home import SCHEMAS, routes, write_jobs, write_plugin
from support import CRM

CLOSED = {"cron": ["no_mcp"], "webhook": ["no_mcp"]}


def tasks(repo):
    """The jobs and routes of each toolset."""
    tools = repo.run("tools").json["tools"]
    return {one["toolset"]: [name for name in one["platforms"] if ":" in name] for one in tools}


def test_a_job_or_a_route_with_its_own_list_is_a_new_platform(repo):
    repo.config(platform_toolsets=CLOSED)
    repo.lock()
    write_jobs(repo, plain=None, closed=["web", "no_mcp"], nightly=["web"])
    repo.config(platform_toolsets=CLOSED, platforms=routes(plain=None, closed=["no_mcp"], push=["web"]))
    assert tasks(repo) == {"mcp-crm": ["cron:nightly", "webhook:push"]}
    assert repo.run("check", "--offline").errors == ["new-platform"]


@pytest.mark.parametrize(
    ("name", "content", "platform"),
    [
        ("cron/jobs.json", [{"id": "a1", "enabled": False, "enabled_toolsets": ["web"]}], "cron:a1"),
        ("cron/jobs.json", {"jobs": {"a1": {"enabled_toolsets": ["no_mcp", "crm"]}}}, "cron:a1"),
        ("cron/jobs.json", '\ufeff{"jobs": [7, {"name": "a b", "enabled_toolsets": ["mcp-crm"]}]}\r\n', "cron:a b"),
        ("webhook_subscriptions.json", {"push": {"toolsets": ["web"]}}, "webhook:push"),
        ("gateway.json", {"platforms": routes(push=["web"])}, "webhook:push"),
    ],
)
def test_every_shape_of_a_side_file_is_read(repo, name, content, platform):
    repo.config(platform_toolsets=CLOSED)
    repo.write(name, content)
    assert tasks(repo) == {"mcp-crm": [platform]}


def test_a_side_file_that_does_not_parse_stops_the_check(repo):
    repo.config()
    repo.write("cron/jobs.json", '{"jobs": [')
    done = repo.text("validate")
    assert done.status == 2 and "cron/jobs.json" in done.output, done


@pytest.mark.parametrize(
    ("job", "route", "rule"), [([], None, "ineffective-platform-list"), (None, ["no_mcp"], "ignored-setting")]
)
def test_a_list_that_an_old_release_passes_over(repo, job, route, rule):
    write_jobs(repo, nightly=job)
    repo.config(platforms=routes(push=route))
    assert repo.run("validate", "--hermes", "0.19.0").of(rule)
    assert not repo.run("validate", "--hermes", "0.22.2").of(rule)


def test_a_list_in_the_wrong_shape_or_place_restricts_nothing(repo):
    write_jobs(repo, nightly="no_mcp")
    repo.config(platform_toolsets={"cron:nightly": ["no_mcp"]}, platforms=routes(push="no_mcp"))
    assert len(repo.run("validate").of("ignored-setting")) == 3


def test_a_plugins_server_is_listed_and_bound_by_bans(repo):
    policy = {"forbid": {"tools": ["delete_*"]}}
    repo.config(policy=policy, plugins={"enabled": ["kit"]}, platform_toolsets={"slack": ["crm"]})
    write_plugin(repo, "kit", {"Notes": ["delete_note"], "crm": ["shadowed"]}, "vendor/any")
    write_plugin(repo, "idle", {"idle": ["wait"]})
    repo.commit()
    tools = {one["name"]: one["platforms"] for one in repo.run("tools", HERMES_HOME="/elsewhere").json["tools"]}
    assert tools.keys() - {f"mcp__crm__{name}" for name in CRM} == {"mcp__notes__delete_note"}
    assert {"cli", "slack"} & {*tools["mcp__notes__delete_note"]} == {"cli"}
    assert "delete_note" in repo.run("lock").tools("forbidden-tool")


@pytest.mark.parametrize(
    ("release", "names"),
    [("0.19.0", []), ("0.21.3", ["mcp__agent_plugin_kit_cbc8a597__notes__jot"]), ("0.21.5", ["mcp__notes__jot"])],
)
def test_releases_name_a_plugins_server_differently(repo, release, names):
    repo.config({}, release, plugins={"enabled": ["kit"]})
    write_plugin(repo, "kit", {"notes": ["jot"]})
    assert repo.run("tools").names == names


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "serve"},
        {"type": "stdio", "command": "/bin/serve"},
        {"type": "stdio", "command": "./../serve"},
        {"type": "stdio", "command": "serve", "tools": {"include": ["jot"]}},
        {"type": "sse", "url": "https://localhost/sse"},
        {"type": "streamable-http", "url": "http://notes.invalid/mcp"},
    ],
)
def test_a_plugins_server_that_hermes_leaves_out_restricts_no_list(repo, entry):
    repo.config(plugins={"enabled": ["kit"]}, platform_toolsets={"slack": ["notes"]})
    write_plugin(repo, "kit", {})
    repo.write("plugins/kit/mcp.json", {"$schema": f"{SCHEMAS}/mcp.schema.json", "mcpServers": {"notes": entry}})
    assert repo.run("validate").errors == ["schema"]
    assert "slack" in repo.run("tools").json["tools"][0]["platforms"]


def test_a_plugin_from_elsewhere_is_a_power_unless_it_is_known_to_have_no_server(repo):
    repo.config()
    repo.lock()
    repo.write("plugins/own/plugin.yaml", {"name": "own"})
    repo.config(plugins={"enabled": ["own", "disk-cleanup", "web-tavily", "off"], "disabled": ["off"]})
    assert repo.run("check").status == 0
    repo.config(plugins={"enabled": ["stranger"]})
    assert "new-power" in repo.run("check", "--offline").errors
    repo.lock()
    assert repo.run("check").status == 0


def test_a_config_whose_only_servers_are_a_plugins_is_gated(repo):
    repo.write("config.yaml", {"plugins": {"enabled": ["kit"]}})
    write_plugin(repo, "kit", {"notes": ["jot"]})
    assert repo.run("tools").names == ["mcp__notes__jot"]
    assert not repo.lock().of("ungated-config")


def test_a_folder_that_cannot_be_seen_into_may_hold_any_plugin(repo):
    repo.config(plugins={"enabled": ["langfuse"]})
    repo.lock()
    (repo / "plugins").mkdir()
    (repo / "plugins/linked").symlink_to("/nonexistent")
    assert "new-power" in repo.run("check").errors


@pytest.mark.parametrize(
    ("command", "script", "is_refused"),
    [
        ("sh", ": Curl", True),
        ("/bin/sh", ": ~/.profile", True),
        ("sh", ": ${WORD}", True),
        ("sh", ": curly", False),
    ],
)
def test_a_shell_entry_that_hermes_refuses_is_never_started(repo, command, script, is_refused):
    arguments = ["-c", f'{script}; touch started; exec "${{PYTHON}}" "$0" "$1"', *repo.serve()["args"]]
    repo.config({"crm": {"command": command, "args": arguments}})
    done = repo.run("lock", WORD="wget")
    assert done.errors == (["refused-server"] if is_refused else []), done
    assert (repo / "started").exists() != is_refused
    assert "wget" not in done.output


def test_args_with_no_value_fail_only_a_command(repo):
    repo.config({"crm": {"command": "serve", "args": None}, "web-crm": {"url": "http://127.0.0.1:9", "args": None}})
    (finding,) = repo.run("validate").of("schema")
    assert "fails to start `crm`" in finding["message"]


@pytest.mark.parametrize(
    ("release", "names"), [("0.19.0", ["mcp__db__drop", "mcp__db__find"]), ("0.22.2", ["mcp__db__find"])]
)
def test_an_old_release_loses_the_variable_behind_a_bom(repo, release, names):
    repo.write(".env", "\ufeffFIRST=drop\r\nSECOND=wipe\r\n")
    repo.config(
        {"db": repo.serve("db", ["find", "drop", "wipe"]) | {"tools": {"exclude": ["${FIRST}", "${SECOND}"]}}}, release
    )
    assert repo.run("tools").names == names
    assert bool(repo.run("validate").of("ignored-setting")) == (release == "0.19.0")
