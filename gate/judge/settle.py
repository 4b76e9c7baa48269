"""From raw findings to those of a report: severities, the policy's `rules` and waivers, and order."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from fnmatch import fnmatchcase

from gate.basics.phrases import closest, code
from gate.judge.definitions import weight
from gate.model.finding import Finding
from gate.policy.parsing import Policy, Waiver
from gate.risk import RISKS
from gate.rules.catalog import rules

SEVERITIES = ("error", "warning", "info")


def unknown_rules(policy: Policy) -> Iterator[Finding]:
    named = [(rule, policy.document.at("rules", rule)) for rule in policy.rules]
    for rule, place in (*named, *((waiver.rule, waiver.place.at("rule").value) for waiver in policy.waivers)):
        if rule not in rules():
            meant = closest(rule, rules(), 0.6)
            remedy = f"did you mean {code(meant)}?" if meant else "`mcp-gate explain rules` lists them"
            yield Finding("schema", f"{code(rule)} is not a rule", remedy, place)


class Waivers:
    def __init__(self, policy: Policy, today: date) -> None:
        self._policy = policy
        self._expired = [waiver for waiver in policy.waivers if waiver.until and waiver.until < today]
        self._current: dict[str, list[Waiver]] = {}
        for waiver in policy.waivers:
            if waiver not in self._expired:
                self._current.setdefault(waiver.rule, []).append(waiver)
        self.used: set[Waiver] = set()

    def apply(self, finding: Finding) -> Finding | None:
        """What is left of a finding."""
        if finding.binding or rules()[finding.rule].fixed:
            return finding
        for waiver in self._current.get(finding.rule, ()):
            if not _covers(waiver, finding):
                continue
            left = tuple(
                change for change in finding.changes if waiver.field and not _in_field(change.field, waiver.field)
            )
            if waiver.field is None or left != finding.changes:
                self.used.add(waiver)
                if not left:
                    return None
                finding = finding._replace(changes=left)
        return finding

    def leftovers(self, was_tried: Callable[[Waiver], bool]) -> Iterator[Finding]:
        for waiver in self._expired:
            message = f"the waiver for {code(waiver.rule)} ended on {waiver.until}"
            yield Finding(
                "expired-waiver", message, "remove it, or decide anew", waiver.place.at("until"), waiver.server
            )
        for rule, waivers in self._current.items():
            for waiver in waivers:
                if rules()[rule].fixed or (waiver not in self.used and was_tried(waiver)):
                    why = "cannot lift it" if rules()[rule].fixed else "matches no finding"
                    message = f"the waiver for {code(rule)} {why}"
                    yield Finding("unused-waiver", message, "remove it", waiver.place.at("rule"), waiver.server)
        for rule, level in self._policy.rules.items():
            if rules()[rule].fixed and level != rules()[rule].severity:
                place = self._policy.document.at("rules", rule)
                yield Finding("unused-waiver", f"`rules` cannot change {code(rule)}", "remove the entry", place)


def _covers(waiver: Waiver, finding: Finding) -> bool:
    tools = (finding.subject.name, finding.subject.original) if finding.subject else (finding.tool,)
    return (
        waiver.server in (None, finding.server)
        and waiver.config in (None, finding.config)
        and (
            waiver.tool is None
            or any(name and (name == waiver.tool or fnmatchcase(name, waiver.tool)) for name in tools)
        )
    )


def _in_field(field: str, waived: str) -> bool:
    return fnmatchcase(field, waived) or fnmatchcase(field, waived + ".*")


def settle(findings: Iterable[Finding], policy: Policy | None = None, waivers: Waivers | None = None) -> list[Finding]:
    settled = []
    for raw in findings:
        if (finding := waivers.apply(raw) if waivers else raw) is None:
            continue
        rule = rules()[finding.rule]
        level = policy.rules.get(rule.id) if policy and not (rule.fixed or finding.binding) else None
        if level != "off":
            settled.append(finding._replace(severity=level or finding.severity or rule.severity))
    return in_order(settled)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[object, ...]:
        rule = rules()[finding.rule]
        return (
            rule.rank > 0,  # a loosened policy heads the report, whatever else is in it
            SEVERITIES.index(finding.severity or "info"),
            rule.rank,
            weight(finding.changes[0]) if finding.changes else (),
            RISKS.index(finding.subject.risk) if finding.subject else 0,
            not finding.pressing,
            (finding.config or "", finding.place.locate() if finding.place and rule.stage == "validation" else ()),
        )

    return sorted(findings, key=rank)
