"""The catalog of rules, from `rules.toml`."""

import tomllib
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gate.model.finding import Fix, Severity


class Stage(StrEnum):
    INPUT = "input"  # the gate could not look
    VALIDATION = "validation"  # a file as it is written
    DRIFT = "drift"  # a difference from what is approved
    REVIEW = "review"


class Rule(NamedTuple):
    id: str
    rank: int  # its place in a report
    severity: Severity
    stage: Stage
    fix: Fix
    title: str
    what: str
    why: str
    before: str
    after: str
    fixed: bool = False  # no waiver or `rules` entry changes it
    fails_strict: bool = True  # as a warning

    @property
    def default(self) -> str:
        if self.stage is Stage.INPUT:
            return "exit 2"
        return f"{self.severity}, and nothing lifts it" if self.fixed else self.severity

    def page(self) -> str:
        before, after = (f"```yaml\n{example.strip()}\n```" for example in (self.before, self.after))
        parts = (f"## {self.id}", f"{self.title} ({self.default}).", f"**What.** {self.what}", f"**Why.** {self.why}")
        return "\n\n".join((*parts, "**Before**", before, "**After**", after)) + "\n"


@cache
def rules() -> Mapping[str, Rule]:
    entries = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
    return {name: _rule(name, rank, **entry) for rank, (name, entry) in enumerate(entries.items())}


def _rule(name: str, rank: int, severity: str, stage: str = "review", fix: str = "edit", **texts: Any) -> Rule:
    return Rule(name, rank, Severity(severity), Stage(stage), Fix(fix), **texts)
