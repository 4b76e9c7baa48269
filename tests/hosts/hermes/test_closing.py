"""Taking servers off platforms. tests/real/test_hermes.py holds the same edits against a real Hermes."""

import json
import random

import pytest
import yaml
from hermes_home import read_config, routes, write_jobs

from gate.documents.edit import edited

ENTRY = {"command": "serve"}
TOOLSETS = ["web", "terminal", "no_mcp", "all", "hermes-cli", "hermes-webhook", "debugging", "typo"]


def close(repo, allowed, release="0.22.2"):
    for path, text in edited(read_config(repo, release).closing_platforms(allowed)).items():
        path.write_text(text)
    return yaml.safe_load(repo.read("config.yaml")).get("platform_toolsets")


def platforms(repo, release="0.22.2"):
    return {server.name: set(server.platforms) for server in read_config(repo, release).servers}


def test_each_platform_keeps_its_own_tools_in_one_line(repo):
    repo.config({"crm": ENTRY})
    length = repo.read("config.yaml").count("\n")
    lists = close(repo, {"crm": ["cli"]})
    assert platforms(repo) == {"crm": {"cli"}}
    assert "cli" not in lists
    assert repo.read("config.yaml").count("\n") == length + 1 + len(lists)
    assert lists["slack"] == ["hermes-slack", "no_mcp"]
    assert lists["whatsapp_cloud"] == ["hermes-whatsapp", "no_mcp"]
    assert lists["api_server"] == ["hermes-api-server", "no_mcp"]
    assert "hermes-discord" not in lists["discord"]


def test_other_servers_and_written_toolsets_stay(repo):
    repo.env["EXTRA"] = "vision"
    servers = {"crm": ENTRY, "docs": ENTRY, "later": ENTRY | {"enabled": False}}
    repo.config(servers, platform_toolsets={"slack": ["web", "${EXTRA}"], "cli": ["later", "crm", "file"]})
    lists = close(repo, {"crm": []})
    assert (lists["slack"], lists["cli"]) == (["web", "${EXTRA}", "docs"], ["later", "file", "no_mcp"])


def test_a_platform_covers_its_jobs_and_routes(repo):
    write_jobs(repo, nightly=["web"], weekly=["web"])
    repo.config({"crm": ENTRY, "docs": ENTRY}, platforms=routes(push=["web"]))
    close(repo, {"crm": ["cron"], "docs": ["cron:weekly", "webhook"]})
    assert platforms(repo) == {
        "crm": {"cron", "cron:nightly", "cron:weekly"},
        "docs": {"cron:weekly", "webhook", "webhook:push"},
    }
    jobs = json.loads(repo.read("cron/jobs.json"))["jobs"]
    assert [job["enabled_toolsets"] for job in jobs] == [["web", "crm"], ["web"]]


def test_a_built_in_toolset_is_not_taken_away_for_a_server_of_its_name(repo):
    repo.config({"memory": repo.serve()}, policy={"servers": {"memory": {"platforms": ["cli"]}}})
    before = repo.read("config.yaml")
    (finding,) = repo.run("tighten").of("unusable-input")
    assert ("rename it" in finding["remedy"], repo.read("config.yaml")) == (True, before)


def test_a_plugin_from_elsewhere_follows_the_lists_and_cannot_come_back_unseen(repo):
    policy = {"servers": {"crm": {"platforms": ["cli"]}}}
    repo.config(policy=policy, plugins={"enabled": ["far"]})
    assert repo.run("tighten").status == 0
    repo.lock()
    config = yaml.safe_load(repo.read("config.yaml"))
    del config["platform_toolsets"]["slack"]
    repo.write("config.yaml", config)
    assert [one["server"] for one in repo.run("check", "--offline").of("new-power")] == ["plugin:far"]


@pytest.mark.parametrize("release", ["0.19.0", "0.22.2", "0.23.5"])
@pytest.mark.parametrize("seed", range(25))
def test_only_the_barred_servers_move_and_no_shell_comes_or_goes(repo, seed, release):
    dice = random.Random(seed)
    servers = {"crm": ENTRY, "docs": ENTRY, "pay": ENTRY}
    words = [*TOOLSETS, *servers, *servers, "mcp-crm", "mcp-docs"]

    def lists(*names):
        return {name: dice.sample(words, dice.randrange(4)) for name in names}

    write_jobs(repo, **lists("nightly"))
    repo.config(servers, platform_toolsets=lists("cli", "slack", "discord"), platforms=routes(**lists("push")))
    allowed = {name: dice.sample(["cli", "slack", "discord", "cron", "webhook:push"], 2) for name in ("crm", "pay")}
    expected = platforms(repo, release)
    for name, own in allowed.items():
        expected[name] = {one for one in expected[name] if one in own or one.partition(":")[0] in own}
    shells = set(read_config(repo, release).own_shells())
    close(repo, allowed, release)
    after = read_config(repo, release)
    assert (platforms(repo, release), set(after.own_shells())) == (expected, shells)
    assert not after.closing_platforms(allowed)


def test_a_platform_has_a_shell_until_both_toolsets_are_gone(repo):
    lists = {"slack": ["web"], "email": ["code_execution"], "matrix": ["debugging"]}
    repo.config({"crm": ENTRY}, platform_toolsets=lists)
    assert {"slack", "email", "matrix", "webhook", "cli"} & {*read_config(repo).own_shells()} == {
        "email",
        "matrix",
        "cli",
    }
    repo.config({"crm": ENTRY}, agent={"disabled_toolsets": ["terminal"]})
    assert "cli" in read_config(repo).own_shells()
    repo.config({"crm": ENTRY}, agent={"disabled_toolsets": ["terminal", "code_execution"]})
    assert not read_config(repo).own_shells()
