import pytest
from registries import RUNNERS, entry, needs_npx, needs_uvx
from support import LOCKFILE, tool

each_runner = pytest.mark.parametrize("runner", RUNNERS)


def pinned(repo, registry, runner, names, policy=None, **keys):
    for name in names:
        registry.publish(name, "1.0.0", ["get"], days_old=100)
    repo.config({name: entry(runner, f"{name}@1.0.0", **keys) for name in names}, policy=policy)
    repo.lock()
    return files(repo)


def files(repo):
    return repo.read("config.yaml"), repo.read(LOCKFILE)


@each_runner
def test_a_pin_moves_to_the_newest_stable_release_that_is_old_enough(repo, registry, runner):
    config, _ = pinned(repo, registry, runner, ["demo"], tools={"include": ["get", "list_*"]})
    registry.publish("demo", "1.9.0")
    registry.publish("demo", "1.10.0", [tool("get", "Gets more."), "list_all", "drop_all"])
    registry.publish("demo", "1.11.0", withdrawn=True)
    registry.publish("demo", "2.0.0", days_old=2)
    registry.publish("demo", "3.0.0-rc.1" if runner == "npx" else "3.0.0rc1", latest=False)

    done = repo.run("upgrade", "--report=report.md")
    assert (done.status, done.json["written"], done.json["changed"]) == (0, True, ["config.yaml"]), done
    assert repo.read("config.yaml") == config.replace("1.0.0", "1.10.0")
    approved = {(one["rule"], one["tool"]) for one in done.json["approves"]}
    assert approved == {("launch-changed", None), ("new-tool", "list_all"), ("changed-tool", "get")}
    assert [one["tool"] for one in done.json["held_back"]] == ["drop_all"]
    assert "1.0.0 → 1.10.0" in repo.read("report.md") and "7 days old" in repo.read("report.md")
    assert repo.run("check").status == 0

    assert not repo.run("upgrade").json["written"]
    assert repo.run("upgrade", "--min-age=1").json["written"] and "demo@2.0.0" in repo.read("config.yaml")


@each_runner
def test_a_server_that_cannot_move_stays_and_the_others_go_on(repo, registry, runner):
    config, _ = pinned(repo, registry, runner, ["banned", "broken", "fine"], {"forbid": {"tools": ["drop_*"]}})
    registry.publish("banned", "2.0.0", ["get", "drop_all"])
    registry.publish("broken", "2.0.0", [])
    registry.publish("fine", "2.0.0")
    done = repo.run("upgrade")
    held = {one["server"]: one["message"] for one in done.of("upgrade-held")}
    assert done.status == 0 and "`drop_all`" in held.pop("banned") and "exited" in held.pop("broken") and not held
    assert repo.read("config.yaml") == config.replace("fine@1.0.0", "fine@2.0.0")
    assert "drop_all" not in repo.read(LOCKFILE) and repo.run("check").status == 0
    assert "stderr: AssertionError" in repo.text("upgrade", "--server=broken").stdout


@each_runner
def test_no_file_changes_if_a_registry_cannot_say(repo, registry, runner):
    before = pinned(repo, registry, runner, ["fine", "gone"])
    registry.publish("fine", "2.0.0")
    del registry.releases["gone"]
    for registry.is_down in (False, True):
        done = repo.run("upgrade")
        assert (done.status, done.json["written"], files(repo)) == (2, False, before), done


@needs_uvx
def test_what_is_left_alone_is_not_fetched(repo, registry):
    servers = {"frozen": {"upgrade": False}, "far": {"inventory": "recorded"}}
    origins = ["pypi:frozen", "pypi:far", "pypi:capped@1.*"]
    before = pinned(repo, registry, "uvx", [*servers, "capped"], {"servers": servers, "allow": {"origins": origins}})
    for name in registry.releases:
        registry.publish(name, "2.0.0")
    registry.server.requests.clear()
    done = repo.run("upgrade", "--strict")
    assert (done.status, files(repo)) == (1, before) and "does not allow" in done.of("upgrade-held")[0]["message"]
    assert {request.path for request in registry.server.requests} == {"/simple/capped/"}
    assert repo.run("upgrade", "--server=far").json["written"] and "far@2.0.0" in repo.read("config.yaml")


@needs_uvx
def test_a_release_that_completes_a_forbidden_combination_is_held(repo, registry):
    together = [{"sets": [["mcp__data__*"], ["fetch"]], "reason": "data must not meet the web"}]
    before = pinned(repo, registry, "uvx", ["data", "web"], {"forbid": {"together": together}})
    registry.publish("web", "2.0.0", ["fetch"])
    assert [one["server"] for one in repo.run("upgrade").of("upgrade-held")] == ["web"] and files(repo) == before


@needs_uvx
def test_servers_that_share_an_anchor_move_together_or_not_at_all(repo, registry):
    registry.publish("demo", "1.0.0")
    config = "mcp_servers:\n  a: {command: uvx, args: &same [demo@1.0.0]}\n  b: {command: uvx, args: *same}\n"
    repo.write("config.yaml", config)
    repo.policy(servers={"b": {"forbid": {"tools": ["put"]}}})
    repo.lock()
    registry.publish("demo", "2.0.0", ["get", "put"])
    assert len(repo.run("upgrade").of("upgrade-held")) == 2 and repo.read("config.yaml") == config
    repo.policy()
    assert repo.run("upgrade").json["written"] and repo.run("check").status == 0


@needs_uvx
def test_a_pin_that_no_longer_starts_moves_with_no_lockfile(repo, registry):
    registry.publish("demo", "1.0.0", [])
    registry.publish("demo", "2.0.0")
    repo.config({"demo": entry("uvx", "demo==1.0.0")})
    assert repo.run("upgrade").json["written"] and "demo==2.0.0" in repo.read("config.yaml")
    assert repo.run("check").status == 0


@needs_uvx
def test_what_another_server_did_by_itself_is_not_approved(repo, registry):
    registry.publish("demo", "1.0.0")
    repo.config({"demo": entry("uvx", "demo@1.0.0"), "crm": repo.serve(tools=["get"])})
    repo.lock()
    repo.serve(tools=["get", "put"])
    registry.publish("demo", "2.0.0")
    assert repo.run("upgrade").json["written"] and repo.run("check").tools("new-tool") == ["put"]


@needs_uvx
def test_the_report_is_about_what_moved(repo, registry):
    pinned(repo, registry, "uvx", ["broken", "fine", "same", "still"])
    assert "upgrade passed: no pin moved" in repo.text("upgrade").stdout
    registry.publish("broken", "2.0.0", [])
    registry.publish("fine", "2.0.0")
    done, report = repo.run("upgrade", "--report=report.md"), repo.read("report.md")
    assert done.json["upgraded"] == [
        {"config": "config.yaml", "server": "fine", "package": "pypi:fine", "from": "1.0.0", "to": "2.0.0"}
    ]
    assert "upgrade passed: 1 pin moved, 1 held back" in report.splitlines()[0]
    assert "no newer release than `same@1.0.0`, `still@1.0.0`" in report
    assert done.of("no-allowlist") and "has no allowlist" not in report and "from before the upgrade" in report


@needs_npx
def test_a_pin_moves_on_from_a_release_that_was_unpublished(repo, registry):
    pinned(repo, registry, "npx", ["demo"])
    registry.publish("demo", "1.0.1")
    del registry.releases["demo"]["1.0.0"]
    assert repo.run("upgrade").json["written"] and "demo@1.0.1" in repo.read("config.yaml")


@needs_uvx
def test_a_token_in_a_name_is_not_stored(repo, registry):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    pinned(repo, registry, "uvx", ["demo"])
    registry.publish("demo", "2.0.0")
    repo.edit("config.yaml", "demo:", f"{token}:")
    before = files(repo)
    done = repo.run("upgrade")
    assert (done.status, files(repo)) == (2, before) and token not in done.output
