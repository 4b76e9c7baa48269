"""A CODEOWNERS file's lines, read and matched as GitHub does."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_OWNER = r"@[A-Za-z0-9][\w-]*(?:/[\w.-]+)?|[^@\s]+@[^@\s]+\.\w+"
_LINE = r"(?m)^[ \t]*((?:\\.|[^\\#\s])(?:\\.|[^\\\s])*)([^#\r\n]*)"
_UNSUPPORTED = r"^!|^\\#|(?<!\\)[\[\]]"  # git has these, and GitHub does not


class Rule(NamedTuple):
    pattern: str
    owners: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join((self.pattern, *self.owners))

    def matches(self, name: str) -> bool:
        return bool(_expression(self.pattern).fullmatch(name))


def is_owner(text: str) -> bool:
    """A user, a team or an email address."""
    return bool(re.fullmatch(_OWNER, text, re.ASCII))


def parse(text: str) -> list[Rule]:
    """GitHub skips a line that it cannot read."""
    rules = [Rule(pattern, tuple(owners.split())) for pattern, owners in re.findall(_LINE, text)]
    return [rule for rule in rules if all(map(is_owner, rule.owners)) and not re.search(_UNSUPPORTED, rule.pattern)]


def deciding(rules: Sequence[Rule], name: str) -> Rule | None:
    return next((rule for rule in reversed(rules) if rule.matches(name)), None)


def owners_of(rules: Sequence[Rule], name: str) -> tuple[str, ...]:
    rule = deciding(rules, name)
    return rule.owners if rule else ()


def pattern_for(path: str) -> str:
    """For a path or a glob from the top of the repository. What GitHub has no spelling for becomes a `?`."""
    return "/" + re.sub(r"[\[\]#\\]|[^\S ]", "?", path).replace(" ", "\\ ")


@cache
def _expression(pattern: str) -> re.Pattern[str]:
    *folders, last = pattern.strip("/").split("/")
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    start += "".join("(?:.*/)?" if folder == "**" else _part(folder) + "/" for folder in folders)
    if pattern.endswith("/"):
        below = "/.*"
    elif pattern.endswith("/*"):  # unlike git, which would take in the files of folders there
        below = ""
    else:
        below = "(?:/.*)?"
    return re.compile(start + _part(last) + below, re.DOTALL)


def _part(name: str) -> str:
    wildcards = {"*": "[^/]*", "?": "[^/]"}
    tokens = re.findall(r"\\?.", re.sub(r"\*+", "*", name))
    return "".join(wildcards.get(token) or re.escape(token[-1]) for token in tokens)
