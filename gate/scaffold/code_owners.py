"""CODEOWNERS lines for the gate's files. The last matching line wins, so no new one may take a file from its owners."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gate.basics.phrases import code
from gate.model.finding import cannot
from gate.scaffold import owner_rules
from gate.scaffold.owner_rules import Rule, owners_of
from gate.system import files
from gate.system.tree import WorkTree

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # GitHub reads the first that exists
_GITHUB_FOLDER = ".github/"
_ANY_NAME = "\0"  # stands for a file that is yet to be added: only a wildcard matches it


class Extended(NamedTuple):
    path: Path
    content: bytes  # with our lines at the end
    added: Sequence[Rule]
    unowned: Sequence[str]  # for which no owner is known, and so no line is written


def checked_owners(given: str | None) -> tuple[str, ...]:
    owners = tuple((given or "").split())
    for owner in owners:
        if not owner_rules.is_owner(owner):
            raise cannot(f"GitHub takes no owner like {code(owner)}", "write `@ORG/TEAM`, `@USER` or an email address")
    return owners


def extended(top: Path, guarded: Sequence[Path], given: tuple[str, ...]) -> Extended:
    """`guarded` has files and globs. The `given` owners join those that a file has."""
    path = next((top / place for place in _PLACES if (top / place).exists()), top / _PLACES[0])
    old = files.read(path) or b""
    text = files.decode(path, old)
    rules = owner_rules.parse(text)
    fallback = owners_of(rules, _GITHUB_FOLDER + _ANY_NAME)
    existing = WorkTree(top).names
    names = [one.relative_to(top).as_posix() for one in (path, *guarded) if one.is_relative_to(top)]
    added: list[Rule] = []
    unowned = []
    for name in dict.fromkeys((_GITHUB_FOLDER, *names)):
        so_far = [*rules, *added]
        present = owners_of(so_far, _sample(name))
        if present and name != _GITHUB_FOLDER and name.startswith(_GITHUB_FOLDER):
            continue  # the folder's line has seen to it
        line = Rule(owner_rules.pattern_for(name), _joined(present, given) or fallback)
        if not line.owners:
            unowned.append(name)
        elif line.owners != present or line not in so_far:
            added += _with_exceptions(line, name, so_far, existing, given)
    return Extended(path, old + _block(text, added).encode(), added, unowned)


def _sample(name: str) -> str:
    """A file of a folder or a glob that no line is written for in particular."""
    return name + _ANY_NAME if name.endswith("/") else name.replace("*", _ANY_NAME)


def _joined(present: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*present, *given)))


def _with_exceptions(
    line: Rule, name: str, rules: Sequence[Rule], existing: Sequence[str], given: tuple[str, ...]
) -> list[Rule]:
    """A line for a folder or a glob, and after it the lines that give parts of that back to their owners."""
    if _sample(name) == name:
        return [line]
    covered = sorted(filter(line.matches, existing))
    general = owner_rules.deciding(rules, _sample(name))
    later = rules[len(rules) - rules[::-1].index(general) :] if general else rules
    # A line can be said again if it reaches nothing else, or if no other line has overruled it.
    inside = [rule for rule in later if name.endswith("/") and rule.pattern.lstrip("/").startswith(name)]
    last = [rule for rule in later[-1:] if rule not in inside and any(map(rule.matches, covered))]
    lines = [line, *(rule for rule in (*inside, *last) if rule.owners)]
    for file in covered:
        before = owners_of(rules, file)
        if before and owners_of(lines, file) not in (before, _joined(before, given)):
            lines.append(Rule(owner_rules.pattern_for(file), _joined(before, given)))
    return lines


def _block(text: str, rules: Sequence[Rule]) -> str:
    """What goes after the text, in its line endings."""
    if not rules:
        return ""
    lines = ["# What the agent may call changes only with their review.", *map(str, rules), ""]
    if text:
        lines = ["", *lines] if text.endswith("\n") else ["", "", *lines]
    return ("\r\n" if "\r\n" in text else "\n").join(lines)
