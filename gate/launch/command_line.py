"""Looking through the shell, `cmd` or `env` that only starts a package runner or a container engine."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from gate.launch.containers import container_of
from gate.launch.runners import Word, invocation_of, program_name
from gate.model.launch import Spec

_SHELLS = ("sh", "bash", "zsh", "dash")


class CommandLine(NamedTuple):
    wrappers: tuple[Word, ...]
    words: tuple[Word, ...]
    env: Mapping[str, str]


def command_line(spec: Spec) -> CommandLine:
    words = [Word(position, text) for position, text in enumerate([spec.command.strip(), *spec.args])]
    env = {**spec.inherited, **spec.env}
    wrappers = []
    while inner := _wrapped(words):
        wrappers.append(words[0])
        while len(inner) > 1 and (assigned := re.fullmatch(r"(?s)([^-=][^=]*)=(.*)", inner[0].text)):
            env[assigned[1]] = assigned[2]
            inner = inner[1:]
        words = inner
    if wrappers and not (invocation_of(words) or container_of(words)):
        return CommandLine((), (wrappers[0],), env)
    return CommandLine(tuple(wrappers), tuple(words), env)


def _wrapped(words: list[Word]) -> list[Word]:
    program, texts = program_name(words[0].text), [word.text for word in words[1:]]
    if program == "env":
        return words[1:]
    if program == "cmd" and texts[:1] in (["/c"], ["/C"]) and len(texts) > 2:
        return words[2:]
    takes_script = program in (*_SHELLS, "cmd") and len(texts) == 2 and texts[0] in ("-c", "-lc", "/c")
    if takes_script and re.fullmatch(r"[\w@%+=:,./ -]+", texts[1]):
        return [Word(words[2].position, text) for text in shlex.split(texts[1].removeprefix("exec "))]
    return []
