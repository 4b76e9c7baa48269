"""The released formats. `golden/format-1.json` was written by release 0.1.0, and `format-2.json` by 0.2.0."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest
from support import LOCKFILE, SERVERS

from gate.documents import schema
from gate.lockfile import layout, reading

GOLDEN = Path(__file__).with_name("golden")


def project(repo, version):
    shutil.copytree(GOLDEN, repo.path, dirs_exist_ok=True)
    shutil.copy(SERVERS / "catalog_server.py", repo / "server.py")
    shutil.copy(GOLDEN / f"format-{version}.json", repo / LOCKFILE)


def entries(repo):
    configs = json.loads(repo.read(LOCKFILE))["configs"]
    return {name: entry for servers in configs.values() for name, entry in servers.items()}


@pytest.mark.parametrize("version", [1, 2])
def test_every_record_of_a_golden_file_matches_its_digest(version):
    path = GOLDEN / f"format-{version}.json"
    records = [one for own in reading.parse(path, path.read_bytes()).records.values() for one in own.values()]
    assert [record.intact for record in records] == [True] * 8


def test_format_2_is_written_as_the_golden_file_has_it():
    path = GOLDEN / "format-2.json"
    assert layout.render(reading.parse(path, path.read_bytes()).records) == path.read_bytes()
    jsonschema.validate(json.loads(path.read_bytes()), schema.load("lockfile"))


@pytest.mark.parametrize("mode", [[], ["--offline"]])
def test_a_check_that_passed_with_format_1_still_does(repo, mode):
    project(repo, 1)
    done = repo.run("check", *mode)
    assert (done.status, len(done.of("outdated-lockfile"))) == (0, 1), done
    repo.edit("config.yaml", "[server.py, crm.catalog]", "[server.py, crm.catalog, --allow-write]")
    assert repo.run("check", *mode).errors == ["launch-changed"]


@pytest.mark.parametrize("mode", [[], ["--offline"]])
def test_lock_migrates_with_nothing_lost_and_shows_what_is_approved_for_the_first_time(repo, mode):
    project(repo, 1)
    before = entries(repo)
    approved = {one["rule"] for one in repo.lock(*mode).json["approves"]}
    assert approved == ({"new-power"} if mode else {"new-power", "changed-instructions", "changed-prompt"})
    for name, entry in entries(repo).items():
        tools = [*entry["tools"], *(line["notApproved"] for line in entry.get("filteredOut", ()))]
        assert sorted(tools, key=lambda tool: tool["name"]) == before[name]["tools"]
        assert (entry["approved"], entry["platforms"]) == (before[name]["approved"], before[name]["platforms"])
    done = repo.run("check", *mode)
    assert done.status == 0 and not done.of("outdated-lockfile")


def test_a_lock_of_one_server_approves_nothing_of_the_others(repo):
    project(repo, 1)
    repo.lock("--server", "crm")
    assert [name for name, entry in entries(repo).items() if not entry.get("outdated")] == ["crm"]
    done = repo.run("check")
    assert done.status == 0 and "`crm`" not in done.of("outdated-lockfile")[0]["message"]


def test_a_change_may_migrate_and_may_not_go_back(repo):
    project(repo, 1)
    old = repo.commit()
    assert repo.run("check", "--offline", "--base", old).status == 0
    repo.lock()
    done = repo.run("check", "--offline", "--base", old)
    assert done.status == 0 and "launch-changed" not in {one["rule"] for one in done.json["approves"]}
    new = repo.commit()
    shutil.copy(GOLDEN / "format-1.json", repo / LOCKFILE)
    repo.write("mcp-gate.yaml", repo.read("mcp-gate.yaml") + "rules: {outdated-lockfile: off}\n")
    assert repo.run("check", "--offline", "--base", new).errors == ["outdated-lockfile"]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"configs"', '"surprise": 1, "configs"'),
        ('"toolset"', '"surprise": 1, "toolset"'),
        ('"approved": {', '"approved": {"a": 7,'),
        ('"tools": [', '"tools": [{"name": 7},'),
        ('"tools": [', '"tools": [[],'),
    ],
)
def test_the_schema_holds_whatever_the_digests_say(repo, version, old, new):
    project(repo, version)
    repo.edit(LOCKFILE, old, new)
    assert "breaks its schema" in repo.run("check", "--offline").of("unusable-input")[0]["message"]


def test_a_plugin_that_cannot_be_seen_is_a_power_which_format_1_does_not_cover(repo):
    project(repo, 1)
    repo.edit(".claude/settings.json", '{"env"', '{"enabledPlugins": {"notes@market": true}, "env"')
    assert repo.run("check", "--offline").status == 0
    assert "notes@market" in repo.text("lock", "--offline").stdout
    repo.edit(".claude/settings.json", "notes@", "other@")
    done = repo.run("check", "--offline")
    assert "new-power" in done.errors and not done.of("empty-server")
