"""Expanding a config's variables."""

import io
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from gate.basics.values import EMPTY
from gate.system import files
from gate.system.tree import Tree

# A syntax is a regular expression with the groups `name` and, if it has defaults, `default`.
BRACES = r"\$\{\s*(?:env:\s*)?(?P<name>[^}$\s]+)\s*\}"
WITH_DEFAULTS = r"\$\{(?P<name>[^}$:\s]+)(?::-(?P<default>[^}$]*))?\}"

# What a CI system hands to its own steps. A pull request's config must not be able to ask for it.
_WITHHELD = (
    r"ACTIONS_\w+|INPUT_[\w-]*TOKEN|MCP_GATE_TOKEN|CI_JOB_(?:TOKEN|JWT\w*)|CI_\w+_PASSWORD|CI_REPOSITORY_URL"
    r"|CI_DEPENDENCY_PROXY_\w+"
)


class Portable(str):
    """Text whose `${NAME}` is the gate's own spelling, expanded whatever the host's syntax is."""


class Personal(Portable):
    """The value of a key that comes from an untracked file. A server gets it, and no digest has it or its key."""


class Variables(NamedTuple):
    syntax: str
    environ: Mapping[str, str]
    stand_ins: Mapping[str, str]
    provided: Mapping[str, str] = EMPTY  # by the host itself
    committed: Mapping[str, str] = EMPTY  # as a tracked file writes them, whether or not another value wins here
    from_files: Mapping[str, str] = EMPTY  # every value of the files of variables that were read: all may be secrets

    def value(self, name: str) -> str | None:
        """An empty variable counts as unset: that is how a missing secret arrives in CI."""
        return self.environ.get(name) or self.stand_ins.get(name) or self.provided.get(name)

    def expand(self, text: str, used: dict[str, str | None] | None = None) -> str:
        """An unset variable stays as written. `used` collects each name with its value."""

        def substitute(reference: re.Match[str]) -> str:
            groups = reference.groupdict()
            name = groups["name"] or groups["bare"]
            value = self.value(name)
            if value is None and (default := groups.get("default")) is not None:
                if used is not None and name in self.committed:
                    used.setdefault(name, default)
                return default
            if used is not None:
                used[name] = value
            return reference[0] if value is None else value

        return re.sub(BRACES if isinstance(text, Portable) else self.syntax, substitute, text) if "$" in text else text


def without_ci_tokens(environ: Mapping[str, str]) -> dict[str, str]:
    suspects = ("ACTIONS_", "INPUT_", "MCP_GATE_", "CI_")
    return {k: v for k, v in environ.items() if not (k.startswith(suspects) and re.fullmatch(_WITHHELD, k))}


def editor_variables(workspace: Path, environ: Mapping[str, str]) -> dict[str, str]:
    return {
        "userHome": environ.get("HOME", ""),
        "workspaceFolder": str(workspace),
        "workspaceFolderBasename": workspace.name,
        "pathSeparator": "/",
        "/": "/",
    }


def env_file(path: Path, content: bytes, environ: Mapping[str, str]) -> dict[str, str]:
    """The values of a `.env` file, expanded. An empty one counts as unset."""
    return {name: value for name, value in _values(path, content, environ.get).items() if value} if content else {}


def committed_in(path: Path, tree: Tree) -> dict[str, str]:
    """The values of a `.env` file, if git tracks it. A variable that the file itself does not set stays as it is."""
    if not (tree.is_file(path) and tree.is_tracked(path)):
        return {}
    return _values(path, tree.read(path) or b"", None)


def _values(path: Path, content: bytes, lookup: Callable[[str], str | None] | None) -> dict[str, str]:
    from dotenv import dotenv_values

    found: dict[str, str] = {}

    def substitute(reference: re.Match[str]) -> str:
        name = reference["name"]
        if name in found:
            return found[name]
        return (lookup(name) or reference["default"] or "") if lookup else reference[0]

    # The library would expand from the process's environment, which has the withheld tokens.
    for name, value in dotenv_values(stream=io.StringIO(files.decode(path, content)), interpolate=False).items():
        if value is not None:
            found[name] = re.sub(WITH_DEFAULTS, substitute, value)
    return found
