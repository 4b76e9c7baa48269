"""The pre-commit hook: `check --offline` for each policy in the repository. Its arguments are added to that."""

import subprocess
import sys
from pathlib import Path

from gate import flags
from gate.lockfile import reading
from gate.model.finding import Stop
from gate.policy import model, parsing
from gate.system import files
from gate.system.tree import WorkTree


def _is_a_projects(policy: Path) -> bool:
    """One with neither a lockfile nor configs is a layer for others to extend."""
    try:
        return policy.with_name(reading.FILE_NAME).exists() or bool(parsing.parse(policy, files.read(policy)).configs)
    except Stop:
        return True  # the check will say what is wrong with it


def _runs(check: list[str]) -> list[list[str]]:
    options = flags.parse(check)
    if options.policy or options.config or options.lockfile:
        return [check]
    below = filter(_is_a_projects, map(Path, WorkTree(Path.cwd()).matching(f"*/**/{model.FILE_NAME}")))
    runs = [[*check, f"--policy={policy}"] for policy in below]
    return [check, *runs] if _is_a_projects(Path(model.FILE_NAME)) or not runs else runs


def main() -> None:
    statuses = [
        subprocess.run([sys.executable, "-I", "-m", "gate", *arguments], check=False).returncode
        for arguments in _runs(["check", "--offline", *sys.argv[1:]])
    ]
    sys.exit(max(statuses, key=abs))  # a signal's is negative


if __name__ == "__main__":
    main()
