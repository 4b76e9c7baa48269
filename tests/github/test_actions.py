"""What the two actions declare and install."""

import json
import re
import subprocess
import sys
from importlib.metadata import packages_distributions

import composite
import pytest
import yaml
from support import ROOT

from gate import action, flags

CONTAINER, RUNNER = (yaml.safe_load((ROOT / name).read_text()) for name in ("action.yml", "runner/action.yml"))
IMPORT_EVERYTHING = """
import importlib, json, pkgutil, sys
sys.modules.update(dict.fromkeys(json.loads(sys.argv[1])))  # a None makes an import fail
import gate, deepdiff, dotenv, jsonschema, rich.console, rich.status
for module in pkgutil.walk_packages(gate.__path__, "gate."):
    if not module.name.endswith(("__main__", "_child")):
        importlib.import_module(module.name)
"""


def options(**inputs):
    environ = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
    return flags.parse(action.arguments(action.Inputs(environ)))


def test_both_actions_have_the_same_inputs_and_outputs():
    def defaults(declared):
        return {name: one.get("default") for name, one in declared["inputs"].items()}

    assert defaults(RUNNER) == defaults(CONTAINER)
    assert {name: one["value"] for name, one in RUNNER["outputs"].items()} == {
        name: f"${{{{ steps.gate.outputs.{name} }}}}" for name in CONTAINER["outputs"]
    }


def test_each_input_of_the_runner_action_reaches_the_entry_point_as_text():
    given = {name: f"$(echo {name}) 'x\"" for name in CONTAINER["inputs"]}
    variables = [word.split("=", 1) for word in composite.commands(ROOT / "runner", given)[-1] if word[:6] == "INPUT_"]
    assert action.Inputs(dict(variables)).given == given
    assert not any("${{" in step["run"] for step in RUNNER["runs"]["steps"])


def test_the_pinned_requirements_have_all_that_the_gate_imports():
    def normal(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    pinned = {"mcp-gate", *re.findall(r"(?m)^([\w-]+)==", (ROOT / "requirements.txt").read_text())}
    absent = [
        module
        for module, distributions in packages_distributions().items()
        if module != "gate" and not pinned.intersection(map(normal, distributions))
    ]
    done = subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING, json.dumps(absent)], capture_output=True, text=True)
    assert "pytest" in absent and done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("event", "base", "expected"),
    [("pull_request", "", True), ("merge_group", "", True), ("push", "", False), ("push", "main", True)],
)
def test_changed_applies_only_where_there_is_a_base(monkeypatch, tmp_path, event, base, expected):
    (tmp_path / "event.json").write_text(json.dumps({event: {"base": {"sha": "1" * 40}, "base_sha": "1" * 40}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_EVENT_NAME", event)
    assert options(changed="true", base=base).changed is expected


@pytest.mark.parametrize("command", ["check", "lock", "upgrade", "validate"])
def test_every_command_takes_layers_and_ignores_the_inputs_of_others(command):
    found = options(command=command, extends="a.yaml\n\n  b c.yaml\n", min_age="3", changed="true", base="main")
    assert (found.command, list(found.extends)) == (command, ["a.yaml", "b c.yaml"])
    assert (found.min_age == 3) is (command == "upgrade")
