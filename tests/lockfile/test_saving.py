"""Locks that run at once, and merges that conflict."""

import subprocess

from support import GATE, LOCKFILE, tool


def test_two_locks_at_once_lose_no_approval(repo):
    waits = 'touch "$0.up"; until [ -e a.up ] && [ -e b.up ]; do sleep 0.02; done; exec "$@"'
    entries = {name: repo.serve(name, ["get"]) for name in "ab"}
    repo.config(
        {
            name: {"command": "sh", "args": ["-c", waits, name, one["command"], *one["args"]]}
            for name, one in entries.items()
        }
    )
    repo.lock()
    for name in "ab":
        (repo / f"{name}.up").unlink()
        repo.serve(name, ["get", "more"])
    runs = [
        subprocess.Popen([*GATE, "lock", "--server", name], cwd=repo.path, env=repo.env, stdout=subprocess.DEVNULL)
        for name in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert repo.run("check").status == 0


def test_after_a_conflict_only_what_neither_side_approved_is_shown(repo):
    names = [f"get_{letter}" for letter in "abcdef"]
    repo.config({"crm": repo.serve(tools=names)})
    repo.lock()
    base = repo.commit()
    for branch in ("get_left", "get_right"):
        repo.git("checkout", "--quiet", "-b", branch, base)
        repo.serve(tools=[*names, branch])
        repo.lock()
        repo.commit()
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "merge", "get_left"],
        cwd=repo.path,
        env=repo.env,
        capture_output=True,
    )
    assert "<<<<<<<" in repo.read(LOCKFILE)
    repo.serve(tools=[*names, "get_left", tool("get_right", force={}), "get_new"])
    approved = [(one["rule"], one["tool"]) for one in repo.lock().json["approves"]]
    assert sorted(approved) == [("changed-tool", "get_right"), ("new-tool", "get_new")]
