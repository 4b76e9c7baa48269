"""The runner action's steps, as GitHub would start them."""

import re
from pathlib import Path

import yaml

_BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


def commands(folder: Path, inputs: dict[str, str]) -> list[list[str]]:
    """A command line for each step of the action in this folder. An input that is not given is empty."""

    def expanded(text):
        return re.sub(r"\$\{\{ inputs\.([\w-]+) \}\}", lambda found: inputs.get(found[1], ""), text)

    lines = []
    for step in yaml.safe_load((folder / "action.yml").read_text())["runs"]["steps"]:
        variables = [f"{name}={expanded(value)}" for name, value in step.get("env", {}).items()]
        lines.append(["env", f"GITHUB_ACTION_PATH={folder}", *variables, *_BASH, step["run"]])
    return lines
