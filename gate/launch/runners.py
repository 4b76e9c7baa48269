"""Reading the command line of a program that fetches a package and runs it: npx, uvx and their kin."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from gate.model.origin import Origin, OriginKind, python_name


class Flag(Enum):
    """What a runner's flag means for the code that runs. All but a switch take a value."""

    SWITCH = auto()
    SETTING = auto()  # changes nothing about where code comes from
    PACKAGE = auto()  # the operand is then a program, not a package
    EXTRA = auto()  # one more package
    REGISTRY = auto()
    PYTHON = auto()  # a version, or the path of any program
    OTHER_CODE = auto()  # brings in code or settings that the launch does not show


class Tool(Enum):
    NPM = auto()
    PNPM = auto()
    YARN = auto()
    BUN = auto()
    UV = auto()
    PIPX = auto()


def _flags(**names: str) -> dict[str, Flag]:
    return {name: Flag[meaning] for meaning, listed in names.items() for name in listed.split()}


_NPM = _flags(
    SWITCH="-y --yes -q --quiet -s --silent --prefer-online --prefer-offline --ignore-scripts --no-audit --no-fund"
    " --no-update-notifier --no-progress --legacy-peer-deps",
    SETTING="--loglevel",
    PACKAGE="--package",
    REGISTRY="--registry --reg",
    OTHER_CODE="--cache --userconfig --globalconfig --prefix --node-options",
)
_UV = _flags(
    SWITCH="-q -qq --quiet -v --verbose --isolated --no-progress --refresh --reinstall -U --upgrade --native-tls"
    " --system-certs --no-config --no-env-file --compile-bytecode --managed-python --no-managed-python"
    " --no-python-downloads --no-build --offline -n --no-cache",
    SETTING="--color --link-mode --prerelease --resolution --exclude-newer --refresh-package --reinstall-package"
    " -P --upgrade-package --python-preference --index-strategy",
    PACKAGE="--from",
    EXTRA="-w --with",
    REGISTRY="--index --default-index -i --index-url --extra-index-url -f --find-links",
    PYTHON="-p --python",
    OTHER_CODE="--with-editable --with-requirements -c --constraints --overrides --env-file --directory --project"
    " --config-file --cache-dir --allow-insecure-host",
)
_PIPX = _flags(
    SWITCH="-q --quiet -v --verbose --no-cache", PACKAGE="--spec", REGISTRY="-i --index-url", PYTHON="--python"
)
_PNPM = _flags(SWITCH="-s --silent", SETTING="--reporter", PACKAGE="--package", REGISTRY="--registry")
_YARN = _flags(SWITCH="-q --quiet", PACKAGE="-p --package")
_BUN = _flags(SWITCH="-y --yes --bun --silent --verbose", PACKAGE="-p --package")


class Runner(NamedTuple):
    tool: Tool
    flags: Mapping[str, Flag]
    reads_past_operand: bool = False  # it takes flags for itself until `--`

    @property
    def kind(self) -> OriginKind:
        return OriginKind.PYPI if self.tool in (Tool.UV, Tool.PIPX) else OriginKind.NPM


_RUNNERS = {
    ("npx",): Runner(Tool.NPM, _NPM | {"-p": Flag.PACKAGE}),
    ("npm", "exec"): Runner(Tool.NPM, _NPM, reads_past_operand=True),
    ("npm", "x"): Runner(Tool.NPM, _NPM, reads_past_operand=True),
    ("pnpx",): Runner(Tool.PNPM, _PNPM),
    ("pnpm", "dlx"): Runner(Tool.PNPM, _PNPM),
    ("yarn", "dlx"): Runner(Tool.YARN, _YARN),
    ("bunx",): Runner(Tool.BUN, _BUN),
    ("bun", "x"): Runner(Tool.BUN, _BUN),
    ("uvx",): Runner(Tool.UV, _UV),
    ("uv", "tool", "run"): Runner(Tool.UV, _UV),
    ("pipx", "run"): Runner(Tool.PIPX, _PIPX),
}

_VARIABLE = r"\$\{\w+\}"
_NPM_NAME = rf"(?:\w|{_VARIABLE})(?:[\w.-]|{_VARIABLE})*"
_NPM_PACKAGE = rf"(?a)(?P<name>(?:@{_NPM_NAME}/)?{_NPM_NAME})(?:@(?!\.)(?P<version>(?:[\w.+^~<>=*| -]|{_VARIABLE})*))?"
_PYPI_PACKAGE = (
    rf"(?a)(?P<project>(?P<name>{_NPM_NAME})(?:\[[\w, .-]*\])?)"
    rf"(?:(?P<sign>@| ?===? ?)(?P<version>latest|(?:v?\d|{_VARIABLE})(?:[\w.+!*-]|{_VARIABLE})*)"
    r"|(?P<range> ?[<>~!][\w.,<>~!=* ]+))?"
)
_FILE = r"(?i).*\.(?:tgz|tar|tar\.\w+|tbz|txz|tlz|zip|whl|py)"
# `uvx python` starts an interpreter, and npm takes these words for the value of the switch before them.
_NO_PACKAGE = {OriginKind.PYPI: r"(?i)(?:c?python|pypy|graalpy|pyodide)w?[\d.t]*", OriginKind.NPM: "true|false|null"}


class Word(NamedTuple):
    position: int  # in the launch
    text: str


class Option(NamedTuple):
    flag: Flag
    name: str
    value: Word | None = None

    def __str__(self) -> str:
        return f"{self.name}={self.value.text}" if self.value else self.name


class Invocation(NamedTuple):
    runner: Runner
    start: tuple[Word, ...]  # the command, with `exec`, `dlx` or the like
    options: tuple[Option, ...] = ()
    operand: Word | None = None  # None if the line cannot be read for certain
    arguments: tuple[Word, ...] = ()  # for the server

    def values(self, flag: Flag) -> list[Word]:
        return [option.value for option in self.options if option.flag is flag and option.value]

    def flags(self, *kinds: Flag) -> list[str]:
        return [str(option) for option in self.options if option.flag in kinds]

    def packages(self) -> list[Origin]:
        return [package for word in dict.fromkeys(self.requested()) if (package := self.package(word))]

    @property
    def program(self) -> Word | None:
        """What it runs, where that is named apart from the packages."""
        return self.operand if self.values(Flag.PACKAGE) else None

    def requested(self) -> list[Word]:
        """Each thing to install, the server's own first. It need not be a package of a registry."""
        if not self.operand:
            return []
        extras = [
            Word(word.position, part.strip())
            for word in self.values(Flag.EXTRA)
            for part in re.split(r",(?= *[A-Za-z])(?![^\[]*\])", word.text)
        ]
        return [*(self.values(Flag.PACKAGE) or [self.operand]), *extras]

    def package(self, word: Word) -> Origin | None:
        """None for an alias, a file, a URL or a repository."""
        kind = self.runner.kind
        found = re.fullmatch(_NPM_PACKAGE if kind is OriginKind.NPM else _PYPI_PACKAGE, word.text)
        if not found or re.fullmatch(_FILE, word.text) or re.fullmatch(_NO_PACKAGE[kind], found["name"]):
            return None
        name, version = found["name"], found["version"] or ""
        if kind is OriginKind.NPM:
            return Origin(kind, name, version, word=word.position, written=word.text, stem=f"{name}@")
        takes_at_sign = self.runner.tool is Tool.UV and word == self.operand and name == found["project"]
        stem = found["project"] + (found["sign"] or ("@" if takes_at_sign else "=="))
        version = version or (found["range"] or "").strip()
        name = name if "$" in name else python_name(name)
        return Origin(kind, name, version, word=word.position, written=word.text, stem=stem)


def program_name(command: str) -> str:
    return re.sub(r"(?s)^.*[/\\]|\.(?:cmd|exe)$", "", command)


def invocation_of(words: Sequence[Word]) -> Invocation | None:
    """None if the command is no package runner."""
    start = (program_name(words[0].text), *(word.text for word in words[1:3]))
    for length in (1, 2, 3):
        if runner := _RUNNERS.get(start[:length]):
            return _read(Invocation(runner, tuple(words[:length])), iter(words[length:]))
    return None


def _read(unread: Invocation, words: Iterator[Word]) -> Invocation:
    runner = unread.runner
    options: list[Option] = []
    operands: list[Word] = []
    for word in words:
        if word.text == "--":
            break
        if not word.text.startswith("-"):
            operands.append(word)
            if runner.reads_past_operand:
                continue
            break
        if not (option := _option(runner, word, words)):
            return unread
        options.append(option)
    operands += words
    if not operands:
        return unread
    return unread._replace(options=tuple(options), operand=operands[0], arguments=tuple(operands[1:]))


def _option(runner: Runner, word: Word, following: Iterator[Word]) -> Option | None:
    name, has_value, text = word.text.partition("=")
    flag = Flag.REGISTRY if re.fullmatch(r"--@[\w.-]+:registry", name) else runner.flags.get(name)
    if flag is None:
        return None
    if flag is Flag.SWITCH:
        return Option(flag, name) if not has_value or text == "true" else None
    value = Word(word.position, text) if has_value else next(following, None)
    return Option(flag, name, value) if value and value.text[:1] not in ("", "-") else None
