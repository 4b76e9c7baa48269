"""Judging a survey against a lockfile: what `validate`, `check` and `lock` have in common."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from gate.basics.phrases import code
from gate.commands.next_step import with_next_step
from gate.commands.survey import Survey
from gate.judge import drift, forbid, review
from gate.judge.settle import Waivers, in_order, settle
from gate.judge.view import View
from gate.lockfile.format1 import Lock
from gate.model.finding import Finding
from gate.model.result import Coverage, Result
from gate.policy.parsing import Waiver
from gate.rules.catalog import rules

if TYPE_CHECKING:
    from gate.commands.base import Base


class Judge:
    def __init__(self, survey: Survey, base: "Base | None" = None) -> None:
        """Does at once what needs no inventory."""
        self.survey, self.project, self.base = survey, survey.project, base
        self.waivers = Waivers(self.project.policy, datetime.now(UTC).date())
        self.lifted = 0  # differences from the lockfile that a waiver or `rules` hides
        self._reviewed: dict[View, list[Finding]] = {}
        self.validation = self.settle(review.validate(self.project.configs))

    def settle(self, findings: Iterable[Finding]) -> list[Finding]:
        return settle(findings, self.project.policy, self.waivers)

    def forbidden(self, view: View) -> list[Finding]:
        bans = forbid.bans_of(self.project.policy, view.server.name) + (self.base.bans(view) if self.base else [])
        return list(forbid.forbidden(view, bans))

    def reviewed(self, view: View, known: Lock) -> list[Finding]:
        if view not in self._reviewed:
            record = known.get(view.key, {}).get(view.server.name)
            self._reviewed[view] = [*self.forbidden(view), *review.of_server(view, self.project.policy, record)]
        return self._reviewed[view]

    def rehearse(self, known: Lock) -> None:
        """Most servers are unchanged, so judging their records while they start leaves little to do afterwards."""
        views = [self.survey.from_record(target) for target in self.survey.targets if target.server.runs]
        for view in views:
            self.reviewed(view, known)
        rules()
        for view in views[:1]:  # loads the host's own rules
            list(review.of_configs({view.key: view.config}, [view]))

    def findings(self, lock: Lock | None, known: Lock) -> list[Finding]:
        """With no `lock`, nothing is compared. `known` has the wording that reviewers have already seen."""
        views, options = self.survey.views, self.project.options
        found = [*self.survey.findings, *review.of_configs(self.project.configs, views)]
        for view in views:
            found += (own := self.reviewed(view, known))
            if lock is not None and view.server.runs:
                names = {
                    finding.subject.name for finding in own if finding.subject and finding.rule == "forbidden-tool"
                }
                drifted = drift.drift(view, lock.get(view.key, {}).get(view.server.name))
                found += [one for one in drifted if not (one.subject and one.subject.name in names)]
        found += self.gone(lock or {})
        whole = not self.project.problems and (
            not options.config or self.project.paths.issuperset(self.project.gated())
        )
        if whole:
            found += [*review.strays(self.project.policy, views), *self._ungated()]
        settled = self.settle(found)
        self.lifted = sum(map(_is_drift, found)) - sum(map(_is_drift, settled))

        def was_tried(waiver: Waiver) -> bool:
            asked = [view for view in views if waiver.server in (None, view.server.name) and view.server.runs]
            seen = ("live",) if rules()[waiver.rule].stage == "drift" else ("live", "file", "record")
            return whole and lock is not None and all(view.source in seen for view in asked)

        return in_order([*self.validation, *settled, *self.settle(self.waivers.leftovers(was_tried))])

    def _ungated(self) -> Iterator[Finding]:
        for path in self.project.unlisted():
            key, new = self.project.key(path), self.base is not None and self.base.is_new(path)
            message = f"{code(key)} has servers, and the policy does not list it"
            place = self.project.policy.document.at("configs")
            yield Finding("ungated-config", message, "add it to `configs`", place, severity="error" * new, config=key)

    def gone(self, lock: Lock) -> Iterator[Finding]:
        """Servers that `lock` has, and that no longer run."""
        project = self.project
        present = {(view.key, view.server.name) for view in self.survey.views if not view.server.off}
        for key, records in lock.items():
            config = project.configs.get(key)
            if config or not (
                project.problems or (project.options.config and project.path_of(key) not in project.paths)
            ):
                for name, record in records.items():
                    if (key, name) not in present:
                        yield drift.gone(key, name, record)._replace(place=config.document.at() if config else None)

    def approvals(self, before: Lock, after: Lock) -> list[Finding]:
        found = [one for one in self.gone(before) if one.server not in after.get(one.config or "", {})]
        for view in self.survey.views:
            old, new = (lock.get(view.key, {}).get(view.server.name) for lock in (before, after))
            if new and new is not old:
                found += drift.approved_since(view, old, new)
        return in_order(finding._replace(severity="info", remedy="") for finding in found)

    def unstable(self, findings: Sequence[Finding]) -> list[Finding]:
        """Lists once more the servers whose definitions changed with no change to how they are started."""
        servers = {
            rule: {(f.config, f.server) for f in findings if f.rule == rule}
            for rule in ("changed-tool", "launch-changed")
        }
        suspects = servers["changed-tool"] - servers["launch-changed"]
        views = [view for view in self.survey.listings if (view.key, view.server.name) in suspects]
        views = [view for view in views if view.source == "live" and view.server.spec.oauth is None]
        found = (
            one
            for view, again in self.survey.list_again(views)
            for one in drift.unstable(view, again.tools, self.waivers.apply)
        )
        return self.settle(found)

    def result(self, findings: Sequence[Finding], **more: Any) -> Result:
        options = self.project.options
        result = Result(
            options.command, findings, coverage(self.survey), strict=options.strict, lifted=self.lifted, **more
        )
        return with_next_step(result, options)


def _is_drift(finding: Finding) -> bool:
    return rules()[finding.rule].stage == "drift"


def coverage(survey: Survey) -> list[Coverage]:
    return [
        Coverage(
            view.key,
            view.server.name,
            view.config.title,
            view.source,
            len(view.snapshot.inventory.tools),
            len(view.registered),
        )
        for view in survey.views
        if survey.selects(view.server.name) or survey.options.command == "lock"
    ]
