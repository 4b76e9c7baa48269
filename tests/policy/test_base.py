"""What the base's policy still binds when a change renames, moves or drops things, and what it leaves alone."""

import re
import shutil

import pytest
from support import CRM, LOCKFILE, Repo, tool

NO_DELETING = {"forbid": {"risks": ["delete"]}}
HOSTS = {
    "config.yaml": "mcp_servers",
    ".mcp.json": "mcpServers",
    ".gemini/settings.json": "mcpServers",
    ".cursor/mcp.json": "mcpServers",
}


def merged(repo):
    repo.lock()
    return repo.commit()


def proposed(repo, base):
    repo.run("lock")
    return repo.run("check", "--base", base)


@pytest.mark.parametrize(
    ("config", "pattern"),
    [*((config, "mcp__crm__delete_*") for config in HOSTS), (".gemini/settings.json", "mcp_crm_delete_*")],
)
def test_a_ban_on_a_registered_name_survives_a_renaming(repo, config, pattern):
    repo.write(config, {HOSTS[config]: {"crm": repo.serve(tools=["get"])}})
    repo.policy(forbid={"tools": [pattern]})
    base = merged(repo)
    repo.write(config, {HOSTS[config]: {"sales": repo.serve("sales", ["delete_all"])}})
    assert proposed(repo, base).tools("forbidden-tool") == ["delete_all"]


@pytest.mark.parametrize(("name", "catalog", "errors"), [("dwh", "db", ["forbidden-combination"]), (None, None, [])])
def test_a_combination_follows_a_renamed_server_and_not_a_removed_one(repo, name, catalog, errors):
    together = {"forbid": {"together": [{"sets": [["mcp__db__*"], ["fetch"]]}]}}
    repo.config({"db": repo.serve("db", ["find"])}, policy=together)
    base = merged(repo)
    renamed = {name: repo.serve(catalog, ["find"])} if name else {}
    repo.config(renamed | {"net": repo.serve("net", ["fetch"])}, policy=together)
    assert proposed(repo, base).errors == errors


def test_an_exception_follows_its_server_to_another_name(repo):
    def name_it(name):
        exception = {"server": name, "tool": "delete_customer", "reason": "its role cannot"}
        repo.config({name: repo.serve()}, policy={"forbid": {"risks": ["delete"], "except": [exception]}})

    name_it("crm")
    base = merged(repo)
    name_it("sales")
    assert proposed(repo, base).status == 0


@pytest.mark.parametrize("why", ["disabled", "broken lockfile"])
def test_a_ban_follows_a_server_that_had_no_record(repo, why):
    entry = repo.serve(tools=["get"]) | {"enabled": why != "disabled"}
    repo.config({"crm": entry}, policy={"servers": {"crm": NO_DELETING}})
    repo.lock()
    if why == "broken lockfile":
        repo.write(LOCKFILE, "{")
    base = repo.commit()
    (repo / LOCKFILE).unlink()
    repo.config({"sales": repo.serve("sales")})
    assert proposed(repo, base).tools("forbidden-tool") == ["delete_customer"]


def test_a_server_that_stays_disabled_passes_its_bans_to_no_other(repo):
    servers, policy = {"old": repo.serve("old", ["get"]) | {"enabled": False}}, {"servers": {"old": NO_DELETING}}
    repo.config(servers, policy=policy)
    base = merged(repo)
    repo.config(servers | {"crm": repo.serve()}, policy=policy)
    assert proposed(repo, base).status == 0


def test_moving_configs_mixes_up_no_bans(repo):
    def keep_in(folder):
        reading = repo.serve() | {"tools": {"include": ["get_customer"]}}
        repo.write(f"{folder}/support/config.yaml", {"mcp_servers": {"crm": reading}})
        servers = {"crm": repo.serve(), "docs": repo.serve("docs", ["get"])}
        repo.write(f"{folder}/coder/config.yaml", {"mcp_servers": servers})
        support = {"path": f"{folder}/support/config.yaml", **NO_DELETING, "servers": {"crm": NO_DELETING}}
        repo.policy(configs=[f"{folder}/*/config.yaml", support], servers={"docs": NO_DELETING})

    keep_in("profiles")
    base = merged(repo)
    shutil.rmtree(repo / "profiles")
    keep_in("agents")
    assert proposed(repo, base).status == 0


@pytest.mark.parametrize("keeps_its_server", [True, False])
def test_the_bans_of_a_config_follow_it_to_another_path(repo, keeps_its_server):
    old = {"docs": repo.serve("docs", ["get"])}
    repo.write("support/config.yaml", {"mcp_servers": old})
    repo.policy(configs=[{"path": "support/config.yaml", **NO_DELETING}])
    base = merged(repo)
    shutil.rmtree(repo / "support")
    repo.write("help/config.yaml", {"mcp_servers": {"crm": repo.serve(), **(old if keeps_its_server else {})}})
    repo.policy(configs=["help/config.yaml"])
    assert proposed(repo, base).tools("forbidden-tool") == ["delete_customer"]


def test_a_layers_platforms_follow_a_server_to_another_name(repo):
    repo.write("org.yaml", {"servers": {"crm": {"platforms": ["cli"]}}})
    repo.config(policy={"extends": "org.yaml"})
    repo.run("tighten")
    base, closed = merged(repo), repo.read("config.yaml")
    repo.config({"sales": repo.serve()}, policy={"extends": "org.yaml"})
    assert proposed(repo, base).errors == ["platform-not-allowed"]
    repo.write("config.yaml", re.sub(r"crm(?!\.catalog)", "sales", closed))
    assert proposed(repo, base).status == 0


def test_a_class_that_the_base_gave_still_counts_for_its_layers_ban(repo):
    repo.write("org.yaml", NO_DELETING)
    corrected = {"crm": {"risks": {"get_once": "delete"}}}
    entry = repo.serve(tools=["get_customer", "get_once"])
    repo.config(
        {"crm": entry | {"tools": {"exclude": ["get_once"]}}}, policy={"extends": "org.yaml", "servers": corrected}
    )
    base = merged(repo)
    repo.config({"crm": entry}, policy={"extends": "org.yaml"})
    assert proposed(repo, base).tools("forbidden-tool") == ["get_once"]


def test_a_layer_that_is_dropped_along_with_its_checkout_is_a_loosening(repo):
    repo.write("../org.yaml", {"forbid": {"tools": ["drop_*"]}})
    repo.config(policy={"extends": ["../org.yaml"]})
    base = merged(repo)
    (repo / "../org.yaml").unlink()
    repo.policy()
    assert ["is dropped" in one["message"] for one in proposed(repo, base).of("policy-loosened")] == [True]


def test_a_layer_in_a_submodule_binds_as_the_base_had_it(repo):
    shared = Repo(repo / "org")
    shared.write("policy.yaml", NO_DELETING)
    shared.commit()
    repo.config({"crm": repo.serve(tools=["get_customer"])}, policy={"extends": ["org/policy.yaml"]})
    base = merged(repo)
    shared.write("policy.yaml", {})
    shared.commit()
    repo.serve(tools=CRM)
    done = proposed(repo, base)
    assert done.tools("forbidden-tool") == ["delete_customer"] and done.of("policy-loosened")


def test_a_layer_that_is_named_twice_is_loosened_once(repo):
    repo.write("org.yaml", {"forbid": {"tools": ["drop_*"]}})
    repo.config(policy={"extends": ["org.yaml"]})
    base = merged(repo)
    repo.write("org.yaml", {})
    assert len(repo.run("check", "--base", base, "--extends", "org.yaml").of("policy-loosened")) == 1


def test_a_warning_that_a_passed_in_layer_caused_in_the_base_is_put_down_to_it(repo):
    repo.write("../org.yaml", {"forbid": {"risks": ["execute"]}})
    repo.config()
    (finding,) = repo.run("check", "--base", merged(repo), "--extends", "../org.yaml").of("built-in-shell")
    assert finding["cause"] == "base"


def test_a_base_policy_with_the_wrong_suffix_still_binds(repo):
    repo.config({"crm": repo.serve(tools=["get"])}, policy=NO_DELETING)
    repo.lock()
    misnamed = (repo / "mcp-gate.yaml").rename(repo / "mcp-gate.yml")
    base = repo.commit()
    misnamed.unlink()
    repo.config()
    assert proposed(repo, base).tools("forbidden-tool") == ["delete_customer"]


def test_a_ban_that_starts_to_bite_is_not_put_down_to_the_server(repo):
    repo.config()
    repo.lock()
    repo.policy(**NO_DELETING)
    repo.serve(tools=[*CRM, "delete_more"])
    base = repo.commit()
    causes = {one["tool"]: one.get("cause") for one in repo.run("check", "--base", base).of("forbidden-tool")}
    assert causes == {"delete_customer": None, "delete_more": "server"}


def test_text_that_a_record_never_saw_is_not_put_down_to_the_server(repo):
    repo.write(".mcp.json", {"mcpServers": {"crm": repo.serve(tools=[tool("get")], instructions="Look first.")}})
    repo.write("saved.json", {"tools": [tool("get")], "capabilities": {"tools": {}}})
    repo.lock("--inventory", "crm=saved.json")
    (finding,) = repo.run("check", "--base", repo.commit()).of("changed-instructions")
    assert "cause" not in finding


def test_lifting_platform_not_allowed_lets_no_platform_open_unseen(repo):
    def open_on(*platforms):
        repo.config(policy={"servers": {"crm": {"platforms": list(platforms)}}})
        repo.run("tighten")
        repo.policy(servers={"crm": {"platforms": ["cli"]}}, rules={"platform-not-allowed": "off"})

    open_on("cli", "slack")
    base = merged(repo)
    assert proposed(repo, base).status == 0
    open_on("cli", "slack", "email")
    assert ["`email`" in one["message"] for one in proposed(repo, base).of("new-platform")] == [True]
