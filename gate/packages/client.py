"""Putting questions to npm, uv or a container engine, with the settings that the server itself is started with."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gate.basics.phrases import code
from gate.inventory.channel import Unavailable
from gate.inventory.probe import redacted
from gate.launch.command_line import CommandLine, command_line
from gate.model.launch import Launch
from gate.system.processes import User

Answer = subprocess.CompletedProcess[str]


class Client(NamedTuple):
    launch: Launch
    user: User | None

    @property
    def line(self) -> CommandLine:
        return command_line(self.launch.spec)

    def run(self, command: Sequence[str], given: str = "") -> Answer:
        spec, user, line = self.launch.spec, self.user, self.line
        runner = Path(line.words[0].text)
        search = line.env.get("PATH", os.defpath)
        if runner.is_absolute():  # its npm or uv is beside it
            search = f"{runner.parent}{os.pathsep}{search}"
        if not (program := shutil.which(command[0], path=search)):
            remedy = f"install {code(command[0])}, or give the server `inventory: recorded` in the policy"
            raise Unavailable(f"{code(command[0])}, which tells the release of its package, was not found", remedy)
        try:
            return subprocess.run(
                [program, *command[1:]],
                input=given,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env={**line.env, "PATH": search},
                cwd=spec.cwd,
                timeout=spec.timeout,
                user=user and user.uid,
                group=user and user.gid,
                extra_groups=[] if user else None,
            )
        except (subprocess.TimeoutExpired, OSError) as error:
            why = error.strerror if isinstance(error, OSError) else "it did not answer in time"
            return Answer(command, -1, "", f"{command[0]}: {why}")

    def run_from_cache(self, start: Sequence[str], rest: Sequence[str], given: str = "") -> Answer:
        """The cache has what the runner has just seen, and the registry may have moved on. Some runners keep none."""
        answer = self.run([*start, "--offline", *rest], given)
        return self.run([*start, *rest], given) if answer.returncode else answer

    def failure(self, question: str, answer: Answer) -> Unavailable:
        cause = f"{code(Path(answer.args[0]).name)} could not tell {question}"
        remedy = "check that its registry can be reached from here, and try again"
        return redacted(Unavailable(cause, remedy), answer.stderr, self.launch.secrets())

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder that the questions can write to."""
        with TemporaryDirectory(prefix="mcp-gate-") as folder:
            if self.user:
                os.chown(folder, *self.user)
            yield Path(folder)
