"""Whole CI jobs, from an empty machine to the verdict: jobs.py MACHINE_PATH [ROUNDS]

Each job gets a new home, and so empty pip, uv and npm caches. It installs from the registries that this machine uses.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import composite
from harness import GATE, HERE, medians, print_row, run

# The interpreter itself comes first, since a version manager's shim would add to every job.
PATH = f"{Path(sys.executable).resolve().parent}{os.pathsep}{sys.argv[1]}"
ROUNDS = int(sys.argv[2]) if sys.argv[2:] else 5
# No argument names a path in the repository, which would make `changed` start that server.
PACKAGES = {
    "filesystem": ["@modelcontextprotocol/server-filesystem@2026.8.31", "/tmp"],
    "everything": ["@modelcontextprotocol/server-everything@2026.8.31"],
    "memory": ["@modelcontextprotocol/server-memory@2026.8.31"],
    "thinking": ["@modelcontextprotocol/server-sequential-thinking@2026.8.31"],
}
SERVERS = {name: {"command": "npx", "args": ["-y", *arguments]} for name, arguments in PACKAGES.items()}
GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
# How this machine reaches its registries.
NETWORK = {
    name: os.environ[name]
    for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "PIP_INDEX_URL", "UV_DEFAULT_INDEX")
    if name in os.environ
}


def job(repository, commands, statuses=(0,), **env):
    with tempfile.TemporaryDirectory() as machine:
        # Not every gate passes variables on to a server, and npm reads this file whoever starts it.
        if certificates := NETWORK.get("NODE_EXTRA_CA_CERTS"):
            Path(machine, ".npmrc").write_text(f"cafile={NETWORK.get('SSL_CERT_FILE', certificates)}\n")
        lines = commands(Path(machine))
        return run(lines, repository, statuses, **NETWORK, **env, PATH=PATH, HOME=machine, RUNNER_TEMP=machine)


def action(inputs, machine):
    """GitHub downloads an action before the job's steps, and it comes with no bytecode."""
    source = machine / "action"
    for folder in ("gate", "runner"):
        shutil.copytree(HERE.parent / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(HERE.parent / "requirements.txt", source)
    return composite.commands(source / "runner", inputs | {"report": str(machine / "report.md")})


def mcpdrift(command, flag, machine):
    programs = machine / "env/bin"
    each = [programs / "mcpdrift", command, "--config", ".mcp.json", "--timeout", "120"]
    return [
        ["python3", "-m", "venv", machine / "env"],
        [programs / "pip", "install", "--quiet", "mcpdrift==0.1.0"],
        *([*each, "--server", name, flag, f"{name}.drift"] for name in SERVERS),
    ]


def pull_request(repository):
    """Locks the servers with both gates, and merges a change to the README. Returns the runner's variables."""
    (repository / ".mcp.json").write_text(json.dumps({"mcpServers": SERVERS}))
    (repository / "config.yaml").write_text(json.dumps({"mcp_servers": SERVERS}))
    (repository / "mcp-gate.yaml").write_text('hermes: "0.22.2"\nconfigs: [config.yaml]\n')
    job(repository, lambda _: [[GATE, "lock"]])
    job(repository, partial(mcpdrift, "snapshot", "--out"))

    def git(*arguments):
        return subprocess.check_output([*GIT, *arguments], cwd=repository, text=True).strip()

    (repository / ".gitignore").write_text("output\n")
    git("init", "--quiet", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--quiet", "--message=Lock the servers")
    git("switch", "--quiet", "--create", "docs")
    (repository / "README.md").write_text("An agent.\n")
    git("add", "README.md")
    git("commit", "--quiet", "--message=Add a README")
    git("switch", "--quiet", "--detach", "main")
    git("merge", "--quiet", "--no-ff", "--no-edit", "docs")
    event = repository.with_name("event.json")
    commits = {"base": {"sha": git("rev-parse", "main")}, "head": {"sha": git("rev-parse", "docs")}}
    event.write_text(json.dumps({"pull_request": commits}))
    return {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(event)}


with tempfile.TemporaryDirectory() as scratch:
    checkout = Path(scratch, "repository")
    checkout.mkdir()
    timed = partial(job, checkout, **pull_request(checkout))
    jobs = {
        "mcpdrift: a venv, pip, and a check of each server": partial(timed, partial(mcpdrift, "check", "--lock")),
        "The `runner/` action, every server live": partial(timed, partial(action, {})),
        "The same with `changed`, where no server is touched": partial(timed, partial(action, {"changed": "true"})),
        "The servers alone": partial(timed, lambda _: [["python3", HERE / "floor.py", ".mcp.json"]]),
    }
    seconds = {name: measured[0] for name, measured in medians(jobs, ROUNDS).items()}

peer = next(iter(seconds.values()))
print_row("Job", "Seconds", "Times as fast as mcpdrift")
print_row("---", "---", "---")
for name, own in seconds.items():
    print_row(name, f"{own:.1f}", f"{peer / own:.2f}")
