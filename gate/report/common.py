"""What the renderers share: positions, groups, the verdict's line and word-level diffs."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code, count, names, shorten
from gate.model.finding import ABSENT, Change, Finding
from gate.model.result import Result
from gate.system import files

# The rules whose findings are shown as a table of tools: what one is called, and its mark.
TOOL_RULES = {
    "forbidden-tool": ("forbidden tool", "!"),
    "new-tool": ("new tool", "+"),
    "changed-tool": ("changed tool", "~"),
    "removed-tool": ("removed tool", "-"),
    "filtered-tool": ("filtered-out new tool", "?"),
}
NEVER_FOLDED = (
    "policy-loosened",
    "forbidden-tool",
    "new-tool",
    "unusable-input",
    "server-unavailable",
    "schema",
    "ignored-setting",
)


class Location(NamedTuple):
    file: str
    line: int
    column: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@cache
def _relative(path: Path, to_repository: bool) -> str:
    workspace = os.environ.get("GITHUB_WORKSPACE")
    top = Path(workspace) if workspace else files.repository_of(Path.cwd())
    return os.path.relpath(path, top if to_repository and top else None)


def locate(finding: Finding, in_repository: bool = False) -> Location | None:
    if finding.place is None:
        return None
    document = finding.place.document
    (line, column), (last, end) = map(document.position, finding.place.locate())
    return Location(_relative(document.path, in_repository), line, column, max(end if last == line else 0, column + 1))


def grouped(findings: Iterable[Finding], by_server: bool) -> Iterable[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        server = (finding.config, finding.server) if by_server and finding.rule in TOOL_RULES else None
        groups.setdefault((finding.rule, finding.severity, server), []).append(finding)
    return groups.values()


def namesakes(result: Result) -> set[str]:
    return {name for name, configs in Counter(one.server for one in result.servers).items() if configs > 1}


def server_of(finding: Finding, ambiguous: Collection[str]) -> str:
    return code(finding.server) + f" in {code(finding.config)}" * (finding.server in ambiguous)


def tally(findings: Iterable[Finding], other: str) -> list[str]:
    uses = Counter(finding.rule if finding.rule in TOOL_RULES else "" for finding in findings)
    parts = [count(uses[rule], noun) for rule, (noun, _) in TOOL_RULES.items() if uses[rule]]
    return parts + [count(uses[""], f"other {other}" if parts else other)] * bool(uses[""])


def headline(result: Result) -> tuple[str, str]:
    """The verdict, and its grounds."""
    verdict = result.verdict
    parts = tally((finding for finding in result.findings if finding.severity == "error"), "error")
    if verdict == "pass" and result.command != "validate":
        running = [one for one in result.servers if one.source != "off"]
        parts = [f"{count(sum(one.registered for one in running), 'tool')} from {count(len(running), 'server')}"]
        if not (
            result.lifted or any(one.rule in TOOL_RULES and one.rule != "filtered-tool" for one in result.findings)
        ):
            parts.append("all as approved")
    elif verdict == "pass":
        parts = [f"{count(len(result.servers), 'server')}, no errors"]
    if result.lifted:
        parts.append(f"{count(result.lifted, 'difference')} waived")
    if warnings := result.count("warning"):
        parts.append(count(warnings, "warning") + " (strict)" * (result.strict and verdict == "fail"))
    return {"pass": "passed", "fail": "failed", "error": "could not decide"}[verdict], ", ".join(parts)


def judges(result: Result) -> bool:
    return result.command in ("validate", "check", "lock", "verify") or result.verdict != "pass"


def notes(result: Result, most: int) -> list[str]:
    recorded = list(dict.fromkeys(one.server for one in result.servers if one.source == "record"))
    return [f"Judged from the record, not live: {names(recorded, most)}."] * bool(recorded) + list(result.notes)


def word_diff(change: Change, most: int) -> Iterator[tuple[str, str]]:
    """Runs of words, each marked `-`, `+`, or empty where it stayed. Long unchanged runs are cut."""
    from difflib import SequenceMatcher

    old, new = _words(change.before), _words(change.after)
    if not (isinstance(change.before, str) and isinstance(change.after, str)):
        steps = [("replace", 0, len(old), 0, len(new))]
    else:
        head = _shared_start(old, new)
        tail = _shared_start(old[head:][::-1], new[head:][::-1])
        a, b = old[head : len(old) - tail], new[head : len(new) - tail]
        # Matching is quadratic, so a long rewrite is shown as one replacement.
        matcher = SequenceMatcher(None, a, b, autojunk=False) if len(a) * len(b) < 40_000 else None
        middle = matcher.get_opcodes() if matcher and matcher.ratio() > 0.4 else [("replace", 0, len(a), 0, len(b))]
        steps = [
            ("equal", 0, head, 0, head),
            *((op, i + head, j + head, k + head, m + head) for op, i, j, k, m in middle),
        ]
        steps.append(("equal", len(old) - tail, len(old), 0, 0))
    for operation, i, j, k, m in steps:
        if operation == "equal":
            runs = [("", old[i:j] if j - i <= 13 else [*old[i : i + 6], "…", *old[j - 6 : j]])]
        else:
            runs = [("-", old[i:j]), ("+", new[k:m])]
        yield from ((mark, shorten(" ".join(words), most)) for mark, words in runs if words)


def _shared_start(old: list[str], new: list[str]) -> int:
    return next((index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _words(value: Any) -> list[str]:
    if isinstance(value, str):
        return re.findall(r"[^ \t\r\n]+", value) or ['""']
    return [] if value is ABSENT else [json.dumps(value, ensure_ascii=False, sort_keys=True)]
