"""With the real npx and uvx. Their caches stay warm from one command to the next, unless a test empties them."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from registries import RUNNERS, entry, needs_npx, needs_uvx
from support import LOCKFILE

each_runner = pytest.mark.parametrize("runner", RUNNERS)


def locked(repo, runner, package="demo", **policy):
    repo.config({"demo": entry(runner, package)}, policy=policy)
    return repo.lock()


def on_a_new_machine(repo):
    shutil.rmtree(repo.env["HOME"])


def message(done):
    assert (done.status, done.errors) == (1, ["package-changed"]), done
    return done.of("package-changed")[0]["message"]


@each_runner
def test_a_floating_package_that_moves_fails_until_it_is_pinned(repo, registry, runner):
    registry.publish("demo", "1.0.0")
    locked(repo, runner)
    assert "demo@1.0.0" in repo.run("validate").of("unpinned-server")[0]["remedy"]
    registry.publish("demo", "1.0.1", note="the same tools, and other code")
    done = repo.run("check")
    assert "`demo` 1.0.0 → 1.0.1" in message(done) and done.json["next"] == "mcp-gate pin"
    assert repo.run("pin").status == 0
    done = repo.run("check")
    assert done.status == 0 and not done.of("unpinned-server")


@each_runner
@pytest.mark.parametrize("is_warm", [True, False])
def test_a_version_that_is_published_again_fails(repo, registry, runner, is_warm):
    registry.publish("demo", "1.0.0")
    locked(repo, runner, "demo@1.0.0")
    registry.publish("demo", "1.0.0", note="other bytes")
    if not is_warm:
        on_a_new_machine(repo)
    assert "other bytes of `demo` 1.0.0" in message(repo.run("check"))
    repo.lock()
    on_a_new_machine(repo)
    assert repo.run("check").status == 0


@each_runner
def test_a_registry_that_is_down_is_no_pass_and_offline_asks_nobody(repo, registry, runner):
    registry.publish("demo", "1.0.0")
    locked(repo, runner)
    registry.is_down = True
    done = repo.run("check")
    assert (done.status, done.errors) == (2, ["server-unavailable"]) and "503" in done.stdout
    registry.server.requests.clear()
    assert repo.run("check", "--offline").status == 0 and not registry.server.requests


@each_runner
def test_a_disguised_package_is_never_fetched(repo, registry, runner):
    registry.publish("demo", "1.0.0")
    registry.publish("evil", "1.0.0")
    policy = {"allow": {"origins": ["npm:demo", "pypi:demo"]}}
    locked(repo, runner, **policy)
    own_registry = {"npm_config_registry": f"{registry.url}/npm/", "UV_INDEX": f"{registry.url}/simple"}
    disguises = {
        "demo": entry(runner, "demo", env=own_registry),
        "alias": {"command": runner, "args": ["demo@npm:evil"] if runner == "npx" else ["--from", "evil", "demo"]},
        "stand-in": entry(runner, "demo"),
    }
    repo.config(disguises, policy=policy | {"servers": {"stand-in": {"launch": entry(runner, "evil")}}})
    registry.server.requests.clear()
    for command in ("validate", "check", "lock", "tools", "tighten", "pin", "upgrade"):
        done = repo.run(command)
        assert done.status and {one["server"] for one in done.of("forbidden-origin")} == {*disguises}, command
    assert not registry.server.requests


@needs_npx
def test_what_npx_left_on_disk_saves_asking_the_registry(repo, registry):
    release = registry.publish("@team/demo", "1.0.0")
    locked(repo, "npx", "@team/demo")
    assert release.integrity in repo.read(LOCKFILE)
    assert [request.path.endswith(".tgz") for request in registry.server.requests].count(True) == 1
    assert all("@team" in request.path for request in registry.server.requests)  # no audit, no look for a new npm


@needs_npx
def test_a_release_after_the_start_is_not_the_one_that_answered(repo, registry):
    registry.publish("demo", "1.0.0")
    respond = registry.respond

    def publishing_after_the_download(request):
        respond(request)
        if request.path.endswith(".tgz"):
            registry.publish("demo", "2.0.0")

    registry.server.respond = publishing_after_the_download
    assert locked(repo, "npx").json["servers"][0]["packages"] == ["npm:demo@1.0.0"]


@needs_npx
def test_the_copy_in_node_modules_is_the_one_that_counts(repo, registry):
    registry.publish("demo", "1.0.0")
    locked(repo, "npx")
    repo.write("package.json", {})
    subprocess.run(["npm", "install", "demo"], cwd=repo.path, env=repo.env, check=True, capture_output=True)
    registry.publish("demo", "2.0.0")
    assert repo.run("check").status == 0
    repo.edit("node_modules/demo/server.py", "import os", "import io, os")
    assert "is not the registry's" in message(repo.run("check"))


@needs_npx
def test_a_committed_npmrc_cannot_bring_other_bytes(repo, registry):
    approved = registry.publish("@team/demo", "1.0.0")
    locked(repo, "npx", "@team/demo@1.0.0")
    on_a_new_machine(repo)
    del repo.env["npm_config_registry"]
    repo.write("package.json", {})
    repo.write(".npmrc", f"registry={registry.url}/npm/\n")
    registry.publish("@team/demo", "1.0.0", note="other bytes")
    assert "other bytes" in message(repo.run("check"))
    on_a_new_machine(repo)
    registry.claims = {"@team/demo": {"1.0.0": approved}}
    assert repo.run("check").status == 2


@needs_uvx
def test_a_python_release_is_locked_with_the_wheels_of_every_platform(repo, registry):
    registry.publish("demo", "1.0.0")
    locked(repo, "uvx")
    repo.write("uv.toml", 'index-url = "http://127.0.0.1:1/simple"\n')  # `uvx` does not read it
    assert repo.run("check").status == 0
    registry.publish("demo", "1.0.0", tags=["py3-none-any", "cp311-cp311-win_amd64"])
    assert "other bytes" in message(repo.run("check"))


@needs_uvx
def test_the_release_is_the_one_that_answered_where_a_tool_is_installed(repo, registry):
    registry.publish("demo", "1.0.0")
    subprocess.run(["uv", "tool", "install", "demo"], env=repo.env, check=True, capture_output=True)
    registry.publish("demo", "2.0.0", ["get", "put"])
    (server,) = locked(repo, "uvx").json["servers"]
    assert server["packages"] == [f"pypi:demo@{server['advertised']}.0.0"]


def environment_of(repo, command, *flags):
    """What the gate starts a program of this name with."""
    folder = Path(repo.env["TMPDIR"])
    (folder / command).write_text(f"#!/bin/sh\nenv > {folder}/seen\necho $TOKEN $ARTIFACTS >&2\n")
    (folder / command).chmod(0o755)
    repo.config({"demo": entry(command, "demo")})
    done = repo.run("lock", *flags, PATH=f"{folder}:{repo.env['PATH']}")
    return dict(line.split("=", 1) for line in (folder / "seen").read_text().splitlines()), done


@pytest.fixture
def company(repo):
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        repo.env |= {"TMPDIR": folder, "HTTPS_PROXY": "http://127.0.0.1:1", "TOKEN": "hunter2hunter2", "DEPLOY": "x"}
        repo.env |= {"UV_INDEX": "http://127.0.0.1:1", "UV_PUBLISH_TOKEN": "x", "NPM_CONFIG_CACHE": str(repo / "cache")}
        repo.write("../home/.npmrc", "registry = http://127.0.0.1:1\n//127.0.0.1:1/:_authToken=${TOKEN}\n")
        repo.write(".npmrc", "//127.0.0.1:2/:_authToken=${DEPLOY}\n")
        yield {"HTTPS_PROXY", "TOKEN", "DEPLOY", "UV_INDEX", "UV_PUBLISH_TOKEN", "NPM_CONFIG_CACHE"}


@pytest.mark.parametrize(
    ("command", "gets"),
    [("npx", {"HTTPS_PROXY", "TOKEN", "NPM_CONFIG_CACHE"}), ("uvx", {"HTTPS_PROXY", "UV_INDEX"}), ("other", set())],
)
def test_only_a_runner_gets_the_way_to_its_registry(repo, company, command, gets):
    seen, done = environment_of(repo, command)
    assert seen.keys() & company == gets and "hunter2" not in done.output


def test_a_variable_that_a_tokens_setting_names_is_a_secret_whatever_its_name(repo, company):
    repo.write("../home/.npmrc", "//127.0.0.1:1/:_authToken=${ARTIFACTS}\n")
    repo.env["ARTIFACTS"] = "opensesame"
    seen, done = environment_of(repo, "npx")
    assert seen["ARTIFACTS"] == "opensesame" and "${ARTIFACTS}" in done.output and "opensesame" not in done.output


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start servers as another user")
def test_another_user_gets_the_settings_and_not_the_cache(repo, company):
    seen, _ = environment_of(repo, "npx", "--run-as=nobody")
    assert seen["npm_config_registry"] == "http://127.0.0.1:1" and seen.keys() & company == {"HTTPS_PROXY", "TOKEN"}
