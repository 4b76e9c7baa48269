"""Giving findings their severity, by the layers' `rules` and waivers. The strictest layer decides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from gate.basics.phrases import code
from gate.model.catalog import rules
from gate.model.finding import Finding, Severity
from gate.policy.model import Layer, Waiver, has_ended
from gate.policy.waivers import Waivers


class Graded(NamedTuple):
    findings: list[Finding]
    used: set[Waiver]


class Levels:
    def __init__(self, own: Layer, above: Sequence[Layer], today: date) -> None:
        self._own, self._today = own, today
        self._layers = [
            (layer, Waivers(waiver for waiver in layer.waivers if not has_ended(waiver, today)))
            for layer in (own, *above)
        ]

    def grade(self, findings: Iterable[Finding]) -> Graded:
        graded = Graded([], set())
        for finding in findings:
            if finding.binding or rules()[finding.rule].fixed:
                graded.findings.append(with_default_severity(finding))
                continue
            demands = []
            for layer, waivers in self._layers:
                left, used = waivers.apply(finding)
                graded.used.update(used)
                if left and (demand := _demand(layer, left)):
                    demands.append(demand)
            if demands:
                graded.findings.append(min(demands, key=lambda one: one.severity is not Severity.ERROR))
        return graded

    def leaves(self, finding: Finding) -> Finding | None:
        """What a report would show of it."""
        return next(iter(self.grade([finding]).findings), None)

    def idle_entries(self, used: set[Waiver], was_tried: Callable[[Waiver], bool]) -> Iterator[Finding]:
        """Of the repository's own policy. A layer serves many repositories, so its entries need not match here."""
        for waiver in self._own.waivers:
            rule, place = code(waiver.rule), waiver.place.at("rule")
            if has_ended(waiver, self._today):
                message = f"the waiver for {rule} ended on {waiver.until}"
                remedy = "remove it, or decide anew"
                yield Finding("expired-waiver", message, remedy, waiver.place.at("until"), waiver.server)
            elif rules()[waiver.rule].fixed:
                yield Finding(
                    "unused-waiver", f"the waiver for {rule} cannot lift it", "remove it", place, waiver.server
                )
            elif waiver not in used and was_tried(waiver):
                message = f"the waiver for {rule} matches no finding"
                yield Finding("unused-waiver", message, "remove it", place, waiver.server)
        for rule, level in self._own.rules.items():
            if rules()[rule].fixed and level != rules()[rule].severity:
                place = self._own.document.at("rules", rule)
                yield Finding("unused-waiver", f"`rules` cannot change {code(rule)}", "remove the entry", place)


def with_default_severity(finding: Finding) -> Finding:
    return finding._replace(severity=Severity(finding.severity or rules()[finding.rule].severity))


def _demand(layer: Layer, finding: Finding) -> Finding | None:
    """A layer above asks only for the levels that it states."""
    level = layer.rules.get(finding.rule)
    if level is None:
        return None if layer.is_above else with_default_severity(finding)
    if level == "off":
        return None
    if layer.is_above:
        who = layer.cite(layer.document.at("rules", finding.rule))
        finding = finding._replace(message=f"{finding.message}; {who} sets this rule to {code(level)}")
    return finding._replace(severity=Severity(level))
