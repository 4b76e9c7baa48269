"""Servers that are broken or odd, and what becomes of their processes."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import CRM, FORMATS, GATE, LOCKFILE, SERVERS, UNDER_1_GIB, tool


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("hang", "timed out after 3 s, waiting for the answer to `initialize`"),
        ("hang-on-list", "waiting for the answer to `tools/list`"),
        ("endless-noise", ""),
        ("exit", "exited with status 1"),
        ("exit-between-pages", "exited with status 4"),
        ("error", "JSON-RPC error -32000: no database"),
        ("exit-leaving-a-child", "exited with status 3"),
        ("empty-cursor-fails", "JSON-RPC error -32603"),
        ("repeating-cursor", "repeats a cursor"),
        ("endless-cursor", "1,000 pages"),
        ("endless-changes", "keeps sending `list_changed`"),
        ("endless-line", "over 64 MiB"),
        ("nested", "nested more than 200 deep"),
        ("nested-a-little", "nested more than 200 deep"),
        ("containers", "objects and arrays"),
        ("too-many", "over 50,000 tools"),
        ("not-json", "not valid JSON"),
        ("no-name", "has no name"),
        ("no-list", "no list of tools"),
    ],
)
def test_a_broken_server_cannot_be_decided_and_hides_no_other(repo, behaviour, cause):
    repo.config()
    repo.lock()
    before, patience = repo.read(LOCKFILE), 3 if "hang" in behaviour or "noise" in behaviour else 60
    repo.config({"bad": repo.broken(behaviour, connect_timeout=patience), "crm": repo.serve(tools=[*CRM, "more"])})
    done = repo.run("lock", program=UNDER_1_GIB)
    (finding,) = done.of("server-unavailable")
    assert (done.status, finding["server"], done.tools("new-tool")) == (2, "bad", ["more"])
    assert cause in finding["message"] and finding["stderr"][0] == f"starting as {behaviour}"
    assert repo.read(LOCKFILE) == before


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "no-such-command"}, "`no-such-command` was not found"),
        ({"command": "./config.yaml"}, "Permission denied"),
        ({"command": "sh", "cwd": "nowhere"}, "working folder"),
        ({"command": "sh", "env": {"A": "${UNSET}", "B": "${EMPTY}"}}, "`UNSET`, `EMPTY` are unset or empty"),
    ],
)
def test_a_server_that_cannot_start(repo, entry, cause):
    repo.config({"bad": entry})
    done = repo.text("tools", EMPTY="")
    assert done.status == 2 and cause in done.stdout


@pytest.mark.parametrize(
    "behaviour",
    [
        *("banner", "stderr-flood", "huge-line", "crlf", "odd-fields", "no-schema", "changed-before-reply"),
        *("asks", "stateless", "empty-cursor-ends", "empty-cursor-goes-on", "empty-cursor-refused"),
    ],
)
def test_an_odd_server_gets_the_right_verdict(repo, behaviour):
    repo.config({"odd": repo.broken(behaviour)})
    for form in FORMATS:
        (repo / LOCKFILE).unlink(missing_ok=True)
        assert repo.text("lock", "--format", form).status == 0
    assert (repo.run("check").status, repo.run("tools", "--offline").names) == (0, ["mcp__odd__get"])


def test_a_stateless_server_is_out_of_an_old_releases_reach(repo):
    repo.config({"odd": repo.broken("stateless")}, "0.19.0")
    assert "stateless" in repo.run("tools").of("server-unavailable")[0]["remedy"]


@pytest.mark.parametrize("protocol", ["auto", "stateless"])
def test_a_server_built_with_the_sdk(repo, protocol):
    repo.config({"sdk": {"command": "${PYTHON}", "args": [f"{SERVERS}/sdk_server.py", "stdio"], "protocol": protocol}})
    assert {"mcp__sdk__add", "mcp__sdk__large"} <= {*repo.run("tools").names}


def test_the_watch_is_adjustable(repo):
    repo.config(
        {"crm": repo.serve(tools=[], capabilities={"tools": {"listChanged": True}}, late_tools=["late"], late_ms=700)}
    )
    assert repo.run("tools", "--watch-ms", "1500").names == ["mcp__crm__late"]


def test_servers_start_together_but_within_the_bound(repo):
    waits = 'touch "$0.up"; until [ -e a.up ] && [ -e b.up ]; do sleep 0.02; done; exec "$@"'
    entry = repo.serve()
    repo.config(
        {
            n: {"command": "sh", "args": ["-c", waits, n, entry["command"], *entry["args"]], "connect_timeout": 3}
            for n in "ab"
        }
    )
    assert [one["server"] for one in repo.run("tools", "--jobs", "1").of("server-unavailable")] == ["a"]
    for name in "ab":
        (repo / f"{name}.up").unlink()
    assert repo.run("tools").status == 0


def test_definitions_that_vary_are_named_and_one_field_can_be_waived(repo):
    repo.write("title", "One")
    repo.config({"clock": repo.broken("varies")})
    repo.lock()
    (finding,) = repo.run("check").of("unstable-definition")
    repo.write("mcp-gate.yaml", finding["remedy"].split("`")[1])
    assert repo.run("check").status == 0 and not repo.lock().json["written"]
    repo.write("title", "Two")
    done = repo.run("check")
    assert [change["field"] for change in done.of("changed-tool")[0]["changes"]] == ["title"]
    assert not done.of("unstable-definition")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt a daemon")
@pytest.mark.parametrize(
    ("ending", "status"),
    [("success", 0), ("failure", 2), (signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGQUIT, 131)],
)
def test_no_process_outlives_the_run(repo, ending, status):
    behaviour = "family" if ending == "success" else "family-hangs"
    repo.config({"bad": repo.broken(behaviour, connect_timeout=3 if ending == "failure" else 60)})
    with subprocess.Popen(
        [*GATE, "lock"], cwd=repo.path, env=repo.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as gate:
        while not (repo / "pids").exists() and gate.poll() is None:
            time.sleep(0.02)
        if not isinstance(ending, str):
            gate.send_signal(ending)
        assert b"Traceback" not in gate.communicate(timeout=30)[1]
    assert (gate.returncode, (repo / LOCKFILE).exists()) == (status, status == 0)
    for pid in repo.read("pids").split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def test_a_write_that_fails_loses_nothing(repo):
    repo.config()
    repo.lock()
    repo.serve(tools=[tool("big", "x" * 50_000)])
    before = {path: path.read_bytes() for path in repo.path.iterdir()}
    done = repo.text("lock", program=["sh", "-c", 'ulimit -f 20; exec "$@"', "sh", *GATE], PYTHONDONTWRITEBYTECODE="1")
    assert done.status == 2 and "cannot write `mcp-gate.lock.json`" in done.stdout
    assert {path: path.read_bytes() for path in repo.path.iterdir()} == before


def test_many_servers_fit_under_a_memory_cap(repo):
    repo.config({f"s{n}": repo.serve(f"s{n}", startup_ms=300) for n in range(32)})
    assert len(repo.run("tools", program=UNDER_1_GIB).names) == 32 * len(CRM)


def test_servers_take_turns_under_a_low_limit_on_open_files(repo):
    repo.config({f"s{n}": repo.serve(f"s{n}", startup_ms=200) for n in range(12)})
    done = repo.run("tools", program=["sh", "-c", 'ulimit -n 32; exec "$@"', "sh", *GATE])
    assert (done.status, len(done.names)) == (0, 12 * len(CRM))
