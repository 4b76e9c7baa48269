"""The catalog of rules, from `catalog.toml`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Rule(NamedTuple):
    id: str
    rank: int  # its place in a report
    severity: str
    title: str
    what: str
    why: str
    before: str
    after: str
    stage: str = "review"  # input, validation, drift or review
    fixed: bool = False  # no waiver or `rules` entry changes it

    @property
    def undecided(self) -> bool:
        """It says that the gate could not look."""
        return self.stage == "input"

    @property
    def default(self) -> str:
        return "exit 2" if self.undecided else self.severity + (", and nothing lifts it" if self.fixed else "")

    def page(self) -> str:
        before, after = (f"```yaml\n{example.strip()}\n```" for example in (self.before, self.after))
        parts = (f"## {self.id}", f"{self.title} ({self.default}).", f"**What.** {self.what}", f"**Why.** {self.why}")
        return "\n\n".join((*parts, "**Before**", before, "**After**", after)) + "\n"


@cache
def rules() -> Mapping[str, Rule]:
    import tomllib

    entries = tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))
    return {name: Rule(name, rank, **entry) for rank, (name, entry) in enumerate(entries.items())}
