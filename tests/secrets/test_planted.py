"""A secret that is planted in any text of any file that a host reads, key or value, comes out nowhere.

Each file in `projects` maps the names of a project's files to what they hold.
"""

import json
import os
import socket
import sys
from itertools import cycle
from pathlib import Path

import pytest
import yaml
from registries import entry, needs_uvx
from strategies import SCALE
from support import CRM, LOCKFILE, SERVERS

from gate import cli, flags

PROJECTS = sorted((Path(__file__).parent / "projects").glob("*.yaml"))
HERMES = os.environ.get("MCP_GATE_HERMES")
TOKEN = "ghp_q7Rm2Xv9Lp4Tz8Kd1Wn6Bs3HyC5fJ0aE"  # it may stand anywhere, and is told by its shape
VARIABLE = "plain-value-of-a-variable"  # only its name stands in a file
PRIVATE = "hunter22"  # it has no telling shape, and stands only where a secret belongs
SECRETS = (TOKEN[4:16], VARIABLE, PRIVATE)
INIT = "init --policy fresh.yaml --lockfile fresh.lock.json --verbose"
COMMANDS = (
    "check --base HEAD --verbose --report ../out/report.md --sarif ../out/report.sarif",
    "lock --format json",
    "tighten --diff",
    INIT,
)


def plantings(value, secret):
    """Each copy of `value` that has `secret` in place of one text, with the route to it."""
    if isinstance(value, str):
        yield (), secret
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for route, planted in plantings(item, secret):
                yield (index, *route), [*value[:index], planted, *value[index + 1 :]]
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (f"the key {key}",), {secret if own == key else own: inner for own, inner in value.items()}
            for route, planted in plantings(item, secret):
                yield (key, *route), value | {key: planted}


def inline_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {inline_toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(inline_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def written(name, data):
    """On as few lines as may be, so that an excerpt has many values in it."""
    if name.endswith(".toml"):
        return "".join(f"{json.dumps(key)} = {inline_toml(item)}\n" for key, item in data.items())
    if name.endswith(".env"):
        return "".join(f"{key}={item}\n" for key, item in data.items())
    return f"---\n{json.dumps(data)}\n---\nText.\n" if name.endswith(".md") else json.dumps(data)


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp?key={PRIVATE}"


class Project:
    """A locked and committed project, in which the command runs in this process, as on a runner."""

    def __init__(self, sample, repo, url, monkeypatch, capsys):
        self.repo, self._capsys, self._out = repo, capsys, repo.path.parent / "out"
        repo.serve()
        repo.write("saved.catalog", json.dumps({"tools": [{"name": name, "inputSchema": {}} for name in CRM]}))
        start = f'exec "{sys.executable}" -S "{SERVERS}/catalog_server.py" "{repo / "crm.catalog"}"'
        repo.write("bin/server", f"#!/bin/sh\n{start}\n")  # it answers whatever becomes of its arguments
        (repo / "bin/server").chmod(0o755)
        repo.env["PATH"] = f"{repo / 'bin'}:{repo.env['PATH']}"
        text = sample.read_text().replace("PRIVATE", PRIVATE).replace("URL", f'"{url}"')
        self.files = yaml.safe_load(text)
        has_far = "far:" in text  # its URL leads nowhere, so its tools come from a file
        self._saved = ["--inventory", "far=saved.catalog"] if has_far else []
        repo.policy(servers={"far": {"inventory": "recorded"}} if has_far else {})
        for name, data in self.files.items():
            repo.write(name, written(name, data))
        runner = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": f"{self._out}/summary"}
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in (repo.env | runner | {"GITHUB_OUTPUT": f"{self._out}/outputs", "PLANTED": VARIABLE}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(repo.path)
        self._out.mkdir()
        output = self.output("lock")
        assert (repo / LOCKFILE).exists(), output
        self._locked = repo.read(LOCKFILE)
        repo.commit()

    def output(self, command):
        """All that a command prints and writes."""
        saved = self._saved if command.startswith("lock") else []
        watch = [] if command == INIT else ["--watch-ms", "0"]
        cli.run(flags.parse([*command.split(), *watch, *saved]))
        texts = [*self._capsys.readouterr()]
        for path in [*self._out.iterdir(), *self.repo.path.glob("fresh.*")]:
            texts.append(path.read_text())
            path.unlink()
        return "\n".join(texts) + (self.repo.read(LOCKFILE) if (self.repo / LOCKFILE).exists() else "")

    def leaks(self, name, data, commands):
        self.repo.write(name, written(name, data))
        lines = [line for command in commands for line in self.output(command).splitlines()]
        self.repo.write(name, written(name, self.files[name]))
        self.repo.write(LOCKFILE, self._locked)
        return with_secrets(lines)


def with_secrets(lines):
    return [line for line in lines if any(secret.lower() in line.lower() for secret in SECRETS)]


@pytest.mark.parametrize("sample", PROJECTS, ids=lambda path: path.stem)
def test_a_planted_secret_comes_out_nowhere(sample, repo, closed_url, monkeypatch, capsys):
    """The commands take turns. With MCP_GATE_FUZZ above 1, each runs for each text, and for each secret alone too."""
    project = Project(sample, repo, closed_url, monkeypatch, capsys)
    variable = "{env:PLANTED}" if sample.stem == "opencode" else "${PLANTED}"
    both = f"{TOKEN}/{variable}"
    turns = cycle([COMMANDS] if SCALE > 1 else [[command] for command in COMMANDS])
    leaks = [
        f"{name} {route}: {lines[0].strip()[:200]}"
        for secret in ([both, TOKEN, variable] if SCALE > 1 else [both])
        for name, data in project.files.items()
        for route, planted in plantings(data, secret)
        if (lines := project.leaks(name, planted, next(turns)))
    ]
    assert not leaks, "\n".join(leaks)


def with_secrets_beside(repo, **servers):
    """Each server has every secret, on the one line of the config."""
    repo.env["PLANTED"] = VARIABLE
    for server in servers.values():
        server["args"] += ["--token", PRIVATE, TOKEN, "${PLANTED}"]
        server["env"] = {"MY_A": PRIVATE, "MY_B": "${PLANTED}"}
    repo.write("config.yaml", json.dumps({"api_key": PRIVATE, "mcp_servers": servers}) + f" # was {PRIVATE}")
    repo.policy()
    repo.lock()


@needs_uvx
def test_no_secret_comes_out_of_pin_or_upgrade(repo, registry):
    registry.publish("demo", "1.0.0")
    with_secrets_beside(repo, demo=entry("uvx", "demo"))
    output = repo.text("pin", "--diff").output + repo.text("pin", "--format=json").output
    registry.publish("demo", "2.0.0")
    output += repo.text("upgrade", "--verbose", "--report=report.md").output + repo.read("report.md")
    assert "2.0.0" in repo.read("config.yaml") and "--token ***" in output
    assert not with_secrets((output + repo.read(LOCKFILE)).splitlines())


@pytest.mark.skipif(not HERMES, reason="needs MCP_GATE_HERMES")
def test_no_secret_comes_out_of_verify(repo):
    with_secrets_beside(repo, echo=repo.broken("echo"))
    done = repo.text("verify", "--hermes-python", HERMES, "--verbose", "--report=report.md")
    assert done.output.startswith("Release record") and done.status != 2, done
    assert not with_secrets((done.output + repo.read("report.md")).splitlines())
