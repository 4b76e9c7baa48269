"""Against a real Hermes: set MCP_GATE_HERMES to the Python of an environment that has one."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hermes_home import read_config, routes, write_jobs, write_plugin
from support import EVERYTHING, LOCKFILE, ROOT, SERVERS, Repo, tool

HERMES = os.environ.get("MCP_GATE_HERMES")
REAL_SERVERS = os.environ.get("MCP_GATE_SERVERS")
pytestmark = pytest.mark.skipif(not HERMES, reason="needs MCP_GATE_HERMES")

PLATFORMS = ["cli", "telegram", "discord", "slack", "cron", "api_server", "webhook"]
KEYS = ["docs", "pay", "My-API.v2", "a" * 40, "memory", "web", "search", "homeassistant", "kanban", "discord", "safe"]
NAMES = ["get", "get_item", "get-item", "items.delete", "drop_table", "read_resource", "Größe", "404", "on", "b" * 30]
ENTRIES = [*NAMES, "get*", "*_item", "[dg]*", "GET", "a, b", "${FILTER}", "${env:FILTER}", 404, ""]
SWITCHES = [True, False, "off", " No ", "0", 0, 1, "maybe", None]
TOOLSETS = ["web", "file", "no_mcp", "no_mcp", "all", "hermes-cli", "hermes-webhook", "debugging", "typo"]
SCRIPTS = [f'{first}; exec "${{PYTHON}}" "$0" "$1"' for first in (":", ": curly", ": CURL", ": ~/.profile", ": .ssh/")]
SEEDS = range(int(os.environ.get("MCP_GATE_SEEDS", 16)))


@pytest.fixture(scope="module")
def release():
    script = "import hermes_cli; print(hermes_cli.__version__)"
    return subprocess.check_output([HERMES, "-c", script], text=True, env={"HOME": "/nonexistent"}).strip()


def ask_hermes(repo, platforms=PLATFORMS):
    """In a copy of the home, since Hermes writes to it."""
    home = Path(tempfile.mkdtemp(dir=repo.path.parent))
    shutil.copytree(repo.path, home, dirs_exist_ok=True)
    script = Path(__file__).with_name("hermes_readback.py")
    env = {**repo.env, "HERMES_HOME": str(home)}
    done = subprocess.run([HERMES, script, *platforms], env=env, cwd=home, capture_output=True, text=True, timeout=200)
    assert done.stdout, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def assert_predicted(repo, release):
    """Returns the toolsets."""
    real = ask_hermes(repo)
    tools = repo.run("tools", "--hermes", release).json["tools"]
    assert {one["name"]: one["toolset"] for one in tools} == real["registered"], repo.read("config.yaml")
    config = read_config(repo, release)
    for platform, names in real["platforms"].items():
        counts_as = platform if platform in config.platforms else platform.partition(":")[0]
        predicted = {one["name"] for one in tools if counts_as in one["platforms"]}
        assert predicted == real["registered"].keys() & names, (platform, repo.read("config.yaml"))
        has_shell = not {"terminal", "execute_code"}.isdisjoint(names)
        assert has_shell == (counts_as in config.own_shells()), (platform, repo.read("config.yaml"))
    return {*real["registered"].values()}


def random_config(repo, dice):
    def maybe(chance, **fields):
        return {key: value for key, value in fields.items() if dice.random() < chance}

    def entries():
        return dice.choice(
            [dice.sample(ENTRIES, dice.randrange(4)), dice.sample(ENTRIES, 3), str(dice.choice(ENTRIES))]
        )

    servers = {}
    for index, key in enumerate(dice.sample(KEYS, 6)):
        capabilities = {"tools": {}, **maybe(0.5, resources={}, prompts={})}
        entry = repo.serve(f"s{index}", dice.sample(NAMES, 6), capabilities=capabilities, **maybe(0.3, page_size=2))
        tools = maybe(
            0.4, include=entries(), exclude=entries(), resources=dice.choice(SWITCHES), prompts=dice.choice(SWITCHES)
        )
        servers[key] = entry | maybe(0.8, tools=tools) | maybe(0.25, enabled=dice.choice(SWITCHES))
    servers["shell"] = {"command": "sh", "args": ["-c", dice.choice(SCRIPTS), *repo.serve("shell", ["run"])["args"]]}
    servers["no_args"] = {"command": "./serve", **maybe(0.5, args=None)}
    repo.write("serve", f'#!/bin/sh\nexec "{sys.executable}" "{SERVERS}/catalog_server.py" shell.catalog\n')
    (repo / "serve").chmod(0o755)
    repo.write(".env", dice.choice(["", "\ufeff"]) + "FILTER=drop_table" + dice.choice(["", "\n", "\r\n"]))
    repo.config(servers, **random_surroundings(repo, dice, servers))


def random_surroundings(repo, dice, servers):
    """Writes jobs and plugins, and returns the config's other sections."""
    write_plugin(repo, "kit", {"Kit Notes": ["jot"], "docs": ["shadowed"]}, dice.choice(["kit", "other", "team/kit"]))
    write_plugin(repo, "idle", {"idle": ["wait"]})
    keys = [*servers, "kit-notes"]
    words = [*TOOLSETS, *keys, *keys, *(f"mcp-{key}" for key in keys)]

    def lists(names):
        return {name: dice.sample(words, dice.randrange(4)) for name in names}

    write_jobs(repo, plain=None, **lists(["nightly", "weekly", "Send the PR digest"]))
    disabled = [word for word in dice.sample(words, dice.choice([0, 0, 2])) if word != "all"]
    return {
        "platform_toolsets": lists(dice.sample(PLATFORMS, 4)),
        "platforms": routes(plain=None, **lists(["push", "alert"])),
        "plugins": {"enabled": dice.choice([["kit"], ["kit", "idle"], []]), "disabled": ["idle"]},
        "agent": {"disabled_toolsets": disabled},
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_random_configs_register_as_predicted(repo, release, seed):
    random_config(repo, random.Random(seed))
    assert_predicted(repo, release)


@pytest.mark.parametrize("seed", SEEDS)
def test_tighten_closes_platforms_and_leaves_their_own_tools(repo, release, seed):
    dice = random.Random(seed)
    servers = {key: repo.serve(key, ["get"]) | {"tools": {"include": ["get"]}} for key in ("docs", "pay", "My-API.v2")}
    sections = random_surroundings(repo, dice, servers) | {"toolsets": dice.choice([["hermes-cli"], ["kanban"]])}
    allowed = {key: dice.sample([*PLATFORMS, "cron:nightly", "webhook:push"], 3) for key in dice.sample([*servers], 2)}
    policy = {"servers": {key: {"platforms": own} for key, own in allowed.items()}}
    repo.config(servers, release, policy | {"rules": {"ignored-setting": "off"}}, **sections)
    config = read_config(repo, release)
    platforms = [platform for platform in config.platforms if ":" not in platform]
    before = ask_hermes(repo, platforms)
    done = repo.run("tighten")
    assert done.status == 0, done
    after = ask_hermes(repo, platforms)["platforms"]
    for platform, names in before["platforms"].items():
        family = platform.partition(":")[0]
        covering = {family, platform if platform in config.platforms else family}
        barred = {f"mcp-{key}" for key, own in allowed.items() if covering.isdisjoint(own)}
        expected = [name for name in names if before["registered"].get(name) not in barred]
        assert set(after[platform]) == set(expected), (platform, repo.read("config.yaml"))


@pytest.mark.skipif(not REAL_SERVERS, reason="needs MCP_GATE_SERVERS, a folder with the servers' commands")
def test_real_servers_register_as_predicted_and_verify(repo, release):
    repo.commit()
    commands = {"everything": [], "filesystem": ["."], "git": ["--repository", "."]}
    servers = {name: {"command": f"{REAL_SERVERS}/mcp-server-{name}", "args": args} for name, args in commands.items()}
    repo.config(servers, release, {"servers": {"filesystem": {"smoke": {"tool": "list_allowed_directories"}}}})
    assert assert_predicted(repo, release) == {"mcp-everything", "mcp-filesystem", "mcp-git"}
    repo.lock()
    assert statuses(verify(repo)) == ["passed", "passed", "passed", "skipped", "passed", "passed"]


def verify(repo, *arguments, **env):
    return repo.run("verify", "--hermes-python", HERMES, *arguments, **env)


def statuses(done):
    return [step["status"] for step in done.json["steps"]]


def test_verify_passes_every_step_and_writes_nothing_of_the_users(repo, release):
    entry = repo.serve(capabilities=EVERYTHING) | {"tools": {"include": ["get_customer"]}, "env": {"TOKEN": "${TOKEN}"}}
    servers = {"crm": {"smoke": {"tool": "get_customer"}}, "far": {"inventory": "recorded"}}
    policy = {"forbid": {"tools": ["delete_*", "absent"]}, "variables": {"TOKEN": "dummy"}, "servers": servers}
    repo.config(
        {"crm": entry, "far": repo.serve("far", ["ping"])}, release, policy, platform_toolsets={"slack": ["far"]}
    )
    repo.lock()
    before = sorted(repo.path.parent.rglob("*"))
    done = repo.run("verify", PATH=f"{Path(HERMES).parent}:{repo.env['PATH']}")
    assert (done.status, statuses(done)) == (0, ["passed"] * 6), done
    assert "`absent` is not advertised, so its absence proves nothing" in done.stdout
    assert done.json["releases"]["installed"] == release
    (toolset,) = done.json["toolsets"]
    assert (toolset["toolset"], "slack" in toolset["platforms"], len(toolset["tools"])) == ("mcp-crm", False, 5)
    assert sorted(repo.path.parent.rglob("*")) == before


def test_verify_names_the_tool_that_an_older_release_lets_through(repo, release):
    if release != "0.19.0":
        pytest.skip("this release has patterns")
    repo.config({"db": repo.serve("db", ["find", "drop_table"]) | {"tools": {"exclude": ["drop*"]}}}, "0.22.2")
    repo.lock()
    done = verify(repo)
    assert (done.status, done.tools("release-check")) == (1, ["drop_table"]), done
    assert "0.19.0 is installed, and the policy states 0.22.2" in done.of("unknown-release")[0]["message"]


def test_verify_calls_only_an_approved_read(repo, release):
    servers = {name: repo.serve(name, [tool("delete_all"), tool("get_one")], calls=f"{name}.calls") for name in "ab"}
    servers["b"]["tools"] = {"exclude": ["get_one"]}
    repo.config(
        servers, release, {"servers": {"a": {"smoke": {"tool": "delete_all"}}, "b": {"smoke": {"tool": "get_one"}}}}
    )
    repo.lock()
    done = verify(repo)
    assert (done.status, statuses(done)[2], len(done.of("release-check"))) == (1, "failed", 2), done
    assert not list(repo.path.glob("*.calls"))


def test_verify_fails_on_a_smoke_call_that_fails_and_uses_the_stand_in(repo, release):
    stand_in = repo.serve(tools=["get_one"], calls="crm.calls", call_fails=True)
    policy = {"servers": {"crm": {"launch": stand_in, "smoke": {"tool": "get_one"}}}}
    repo.config({"crm": {"url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": "${UNSET}"}}}, release, policy)
    repo.lock()
    done = verify(repo)
    assert (done.status, statuses(done)[1:3]) == (1, ["passed", "failed"]), done
    assert repo.read("crm.calls") == "get_one\n"


def test_the_example_verifies_in_markdown(release):
    if release == "0.18.0":
        pytest.skip("this release names tools otherwise than the example's")
    example = Repo(ROOT / "examples/crm")
    before = example.read(LOCKFILE)
    done = example.text("verify", "--hermes-python", HERMES, "--format", "markdown", HOME="/nonexistent")
    assert done.status == 0, done
    assert "`mcp-crm`" in done.stdout and "sha256:" in done.stdout
    assert example.read(LOCKFILE) == before


def test_verify_names_what_the_registry_cannot_show(repo, release):
    servers = {name: repo.serve(name, [tool("get")]) for name in "ab"}
    repo.config(servers, release)
    repo.lock()
    repo.config({"a": repo.serve("a", [tool("get", "Runs a command.")])}, release)
    done = verify(repo)
    assert (statuses(done)[1], done.errors) == ("failed", ["changed-tool", "launch-changed"]), done


def test_verify_does_not_pass_a_recorded_server_that_this_release_reads_otherwise(repo, release):
    if release != "0.19.0":
        pytest.skip("this release has patterns")
    servers = {"db": repo.serve("db", ["find", "drop_table"]) | {"tools": {"exclude": ["drop*"]}}, "crm": repo.serve()}
    repo.config(servers, policy={"servers": {"db": {"inventory": "recorded"}}})
    repo.lock()
    assert verify(repo).tools("release-check") == ["drop_table"]


def test_verify_holds_real_platforms_to_the_policy(repo, release):
    repo.config(release=release)
    repo.lock()
    repo.policy(release, servers={"crm": {"platforms": ["cli"]}})
    assert "outside its `platforms`" in verify(repo).of("release-check")[0]["message"]


def test_verify_reads_back_jobs_routes_and_plugins(repo, release):
    write_jobs(repo, plain=None, nightly=["web"], closed=["no_mcp"], own=["crm"])
    write_plugin(repo, "kit", {"notes": ["jot"]})
    closed = {"cron": ["no_mcp"], "webhook": ["no_mcp"]}
    sections = {"platform_toolsets": closed, "platforms": routes(push=["web"]), "plugins": {"enabled": ["kit", "far"]}}
    repo.config(release=release, **sections)
    repo.lock()
    before = sorted(repo.path.rglob("*"))
    done = verify(repo)
    assert done.status == 0, done
    tasks = [[name for name in one["platforms"] if name.startswith(tuple(closed))] for one in done.json["toolsets"]]
    if release.startswith(("0.18.", "0.19.")):
        assert tasks == [["cron:nightly", "cron:own"]]
    else:
        assert sorted(tasks) == [["cron:nightly", "cron:own", "webhook:push"], ["cron:nightly", "webhook:push"]]
    assert sorted(repo.path.rglob("*")) == before
    write_jobs(repo, nightly=["web"], own=["crm"], added=["web"])
    assert "`cron:added`, unlike in the lockfile" in verify(repo).of("release-check")[0]["message"]


def test_verify_starts_no_server_that_only_the_installed_release_has(repo, release):
    if release.startswith(("0.18.", "0.19.")):
        pytest.skip("in this release a plugin adds no server")
    write_plugin(repo, "kit", {"notes": ["jot"]})
    repo.write("plugins/kit/start", f"#!/bin/sh\ntouch '{repo.path}/started'\n")
    repo.config(release="0.19.0", plugins={"enabled": ["kit"]})
    repo.lock()
    assert "`notes`: the installed release would start it" in verify(repo).stdout
    assert not (repo / "started").exists()


def launcher(repo, script):
    """A `node` on PATH. Newer releases would download their own."""
    repo.write("bin/node", f'#!/bin/sh\n{script}\nexec "{sys.executable}" "$@"\n')
    (repo / "bin/node").chmod(0o755)
    repo.env["PATH"] = f"{repo / 'bin'}:{repo.env['PATH']}"
    return repo.serve() | {"command": "node"}


def test_verify_uses_the_launcher_that_a_check_uses(repo, release):
    repo.config({"crm": launcher(repo, "")}, release)
    repo.lock()
    assert verify(repo).status == 0


@pytest.mark.parametrize("fault", ["exec sleep 600", 'echo "no route, with $TOKEN" >&2; exit 1'])
def test_verify_says_why_hermes_did_not_connect(repo, release, fault):
    entry = launcher(repo, f"if [ -e listed ]; then {fault}; fi; touch listed")
    repo.env["TOKEN"] = "Zq8xKv41Lm93Tt7w"
    repo.config({"crm": entry | {"connect_timeout": 8, "env": {"TOKEN": "${TOKEN}"}}}, release)
    repo.lock()
    (repo / "listed").unlink()
    done = verify(repo)
    (finding,) = done.of("release-check")
    assert "the host did not connect to it: `" in finding["message"]
    assert ("no route" in done.output, repo.env["TOKEN"] in done.output) == ("no route" in fault, False), done
