"""Every command, on an input and on ten times that input: scale.py [HERMES_PYTHON]"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import GATE, HERE, catalog, medians, print_row, replayed, run

ANY = (0, 1)


def write(folder, servers, policy=None, configs=("config.yaml",)):
    for config in configs:
        (folder / config).write_text(json.dumps({"mcp_servers": servers}, indent=1))
    (folder / "mcp-gate.yaml").write_text(json.dumps({"hermes": "0.19.0", "configs": configs, **(policy or {})}))


def lock_and_commit(folder):
    identity = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    run([[GATE, "lock"], ["git", "init"], ["git", "add", "."], [*identity, "commit", "--message=base"]], folder, ANY)


def tools(folder, size):
    write(folder, {"s": replayed(folder, "s", tools=catalog(size))})
    lock_and_commit(folder)
    return [
        "check",
        "check --offline",
        "check --base HEAD",
        "lock",
        "tools",
        "tools --risk delete",
        "tools --format json",
        "tools --format markdown",
        "explain get_record_0",
        "tighten --diff",
        "action",
    ]


def changed_tools(folder, size):
    tools(folder, size)
    replayed(folder, "s", tools=catalog(size, seed=1))
    return [f"check --format {form}" for form in ("text", "json", "markdown", "sarif")] + ["action"]


def new_tools(folder, size):
    tools(folder, 1)
    replayed(folder, "s", tools=catalog(size))
    return [f"check --format {form}" for form in ("text", "markdown")] + ["action"]


def allowlisted_tools(folder, size):
    tools(folder, size)
    run([[GATE, "tighten"]], folder)
    return ["validate", "check --offline", "tighten --offline --diff --keep read"]


def servers(folder, size):
    write(folder, {f"s{n}": replayed(folder, f"s{n}", tools=catalog(20)) for n in range(size)}, {"hermes": None})
    lock_and_commit(folder)
    return ["validate", "check", "check --offline", "tighten --offline --diff"]


def configs(folder, size):
    entries = {f"s{n}": replayed(folder, f"s{n}", tools=catalog(20)) for n in range(4)}
    write(folder, entries, configs=[f"c{n}.yaml" for n in range(size)])
    lock_and_commit(folder)
    return ["validate", "check", "check --offline --base HEAD"]


def forbid_patterns(folder, size):
    forbid = {"tools": [f"*_thing_{n}_*" for n in range(size)], "risks": ["payment"]}
    write(folder, {"s": replayed(folder, "s", tools=catalog(10 * size))}, {"forbid": forbid})
    lock_and_commit(folder)
    return ["check --offline"]


def changed_prompts(folder, size):
    def serve(seed):
        texts = catalog(size, seed)
        prompts = [{"name": one["name"], "description": one["description"]} for one in texts]
        instructions = " ".join(one["description"] for one in texts)
        offers = {"tools": {}, "prompts": {}}
        return replayed(folder, "s", tools=[], capabilities=offers, prompts=prompts, instructions=instructions)

    write(folder, {"s": serve(0)})
    lock_and_commit(folder)
    serve(1)
    return ["check"]


def renamed_tools(folder, size):
    tools(folder, size)
    replayed(folder, "s", tools=[one | {"name": one["name"] + "_v2"} for one in catalog(size)])
    return ["check"]


def waivers(folder, size):
    entries = [{"rule": "changed-tool", "tool": one["name"], "reason": "it varies"} for one in catalog(size)]
    write(folder, {"s": replayed(folder, "s", tools=catalog(size))}, {"waivers": entries})
    lock_and_commit(folder)
    replayed(folder, "s", tools=catalog(size, seed=1))
    return ["check --base HEAD"]


def exceptions(folder, size):
    entries = [{"tool": one["name"], "reason": "it is needed"} for one in catalog(size)]
    write(folder, {"s": replayed(folder, "s", tools=catalog(size))}, {"forbid": {"tools": ["*"], "except": entries}})
    lock_and_commit(folder)
    return ["check --base HEAD"]


def layers(folder, size):
    """Each has a ban, a list of origins, a combination and a rule."""
    for n in range(size):
        forbid = {"tools": [f"thing_{n}"], "risks": ["payment"], "together": [{"sets": [["get_*"], [f"put_{n}"]]}]}
        layer = {"forbid": forbid, "allow": {"origins": ["command:*"]}, "rules": {"new-tool": "error"}}
        (folder / f"layer{n}.yaml").write_text(json.dumps(layer))
    entries = {f"s{n}": replayed(folder, f"s{n}", tools=catalog(50)) for n in range(4)}
    write(folder, entries, {"extends": [f"layer{n}.yaml" for n in range(size)]})
    lock_and_commit(folder)
    return ["check --offline --base HEAD"]


def servers_with_new_powers(folder, size):
    entries = {f"s{n}": replayed(folder, f"s{n}", tools=catalog(20)) for n in range(size)}
    write(folder, entries)
    lock_and_commit(folder)
    policy = {"servers": {name: {"platforms": ["cli"]} for name in entries}}
    write(folder, {name: entry | {"lazy": True} for name, entry in entries.items()}, policy)
    return ["check --offline --base HEAD", "tighten --offline --diff"]


def other_files(folder, size):
    for n in range(size):
        path = folder / f"src/{n // 100}/{n}.{('py', 'md', 'json', 'yaml')[n % 4]}"
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text(json.dumps({"number": n}))
    tools(folder, 20)
    return ["check --offline", "check --base HEAD --changed"]


def http_servers(folder, size):
    write(folder, {f"s{n}": {"url": f"http://127.0.0.1:{port}/mcp?{n}"} for n in range(size)})
    lock_and_commit(folder)
    return ["check"]


def verified_servers(folder, size):
    write(folder, {f"s{n}": replayed(folder, f"s{n}", tools=catalog(20)) for n in range(size)})
    lock_and_commit(folder)
    return [f"verify --hermes-python {sys.argv[1]}"]


def nothing(folder, size):
    return ["--help"]


def measure(build, size):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        runner = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "/dev/null", "GITHUB_OUTPUT": "/dev/null"}
        action = partial(run, [[sys.executable, "-m", "gate.action"]], folder, ANY, **runner)
        return medians(
            {
                line: action if line == "action" else partial(run, [[GATE, *line.split()]], folder, ANY)
                for line in build(folder, size)
            },
            3,
        )


SIZES = {
    nothing: 0,
    tools: 1000,
    changed_tools: 1000,
    new_tools: 1000,
    allowlisted_tools: 1000,
    servers: 20,
    configs: 5,
    forbid_patterns: 100,
    changed_prompts: 100,
    renamed_tools: 1000,
    waivers: 100,
    exceptions: 100,
    layers: 3,
    servers_with_new_powers: 10,
    other_files: 10_000,
    http_servers: 1,
}
SIZES |= {verified_servers: 1} if sys.argv[1:] else {}

with subprocess.Popen(
    [sys.executable, HERE.parent / "tests/servers/sdk_server.py", "small"], stdout=subprocess.PIPE, text=True
) as web:
    try:
        port = web.stdout.readline().strip()
        print_row("Input", "Command", "Seconds", "At ten times", "Time ratio", "Memory ratio")
        print_row(*["---"] * 6)
        for build, size in SIZES.items():
            small, large = measure(build, size), measure(build, 10 * size)
            for line, (seconds, memory) in small.items():
                name = f"{size or ''} {build.__name__.replace('_', ' ')}".strip()
                figures = (
                    f"{seconds:.2f}",
                    f"{large[line][0]:.2f}",
                    f"{large[line][0] / seconds:.1f}",
                    f"{large[line][1] / memory:.1f}",
                )
                print_row(name, f"`{line.partition(' --hermes')[0]}`", *figures)
    finally:
        web.kill()
