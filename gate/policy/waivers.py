"""Finding the waivers that cover a finding, in a time that does not grow with their number."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from gate.basics.patterns import Patterns, matches_path
from gate.model.finding import Change, ChangeKind, Finding
from gate.policy.model import Waiver

_ENDS_IN_WORDING = r"(?<!properties\.)(?:description|title)\*?$"


class Waivers:
    def __init__(self, waivers: Iterable[Waiver]) -> None:
        self._filed: dict[tuple[str, str | None, str | None], list[Waiver]] = {}
        for waiver in waivers:
            self._filed.setdefault((waiver.rule, waiver.server, waiver.tool), []).append(waiver)
        self._tools = Patterns.of(tool for _, _, tool in self._filed if tool is not None)

    def apply(self, finding: Finding) -> tuple[Finding | None, list[Waiver]]:
        """What is left of a finding, and the waivers that lifted the rest."""
        used = []
        for waiver in self._matching(finding):
            left = tuple(change for change in finding.changes if not _covers(waiver, change))
            if waiver.field is None or len(left) < len(finding.changes):
                used.append(waiver)
                if not left:
                    return None, used
                finding = finding._replace(changes=left)
        return finding, used

    def _matching(self, finding: Finding) -> list[Waiver]:
        if not self._filed:
            return []
        names = (finding.subject.name, finding.subject.original) if finding.subject else (finding.tool,)
        tools = [pattern for name in names if name for pattern in self._tools.matching(name)]
        return [
            waiver
            for server in dict.fromkeys((finding.server, None))
            for tool in dict.fromkeys((*tools, None))
            for waiver in self._filed.get((finding.rule, server, tool), ())
            if waiver.config is None or matches_path(waiver.config, finding.config or "")
        ]


def _covers(waiver: Waiver, change: Change) -> bool:
    if waiver.field is None:
        return True
    # `*.description` is meant for descriptions, and not for a parameter that is called so.
    if change.kind is not ChangeKind.WORDING and "*" in waiver.field and re.search(_ENDS_IN_WORDING, waiver.field):
        return False
    return fnmatchcase(change.field, waiver.field) or fnmatchcase(change.field, waiver.field + ".*")
