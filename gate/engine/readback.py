"""The six steps of `verify`, for one config. Each verdict rests on what the real host or server did."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gate.basics.patterns import Patterns
from gate.basics.phrases import code, count, names, one_line
from gate.engine.project import Project
from gate.hosts.interface import Config, Experiment, Installation, Readback
from gate.model.finding import Finding
from gate.model.item import WRAPPED, Kind
from gate.model.result import Source
from gate.model.server import Outcome
from gate.rules import definitions
from gate.rules.bans import Bans
from gate.rules.state import ServerState
from gate.secrets.redactor import Redactor

TITLES = (
    "capture what the servers advertise",
    "read back names, toolsets and platforms",
    "call each smoke tool",
    "confirm that forbidden tools are absent",
    "confirm the resource-only and prompt-only shapes",
    "confirm that nothing on means no toolset",
)
_FOR_THE_RELEASE = "filter or lock for the release that really runs"


class Remark(NamedTuple):
    step: int
    status: str  # passed, failed or skipped
    server: str | None
    text: str
    finding: Finding | None = None


def _failed(step: int, state: ServerState, text: str, remedy: str, tool: str | None = None) -> Remark:
    finding = state.finding("release-check", f"step {step}, {code(state.name)}: {text}", remedy, tool=tool)
    return Remark(step, "failed", state.name, text, finding)


class Trial:
    def __init__(
        self,
        project: Project,
        host: Installation,
        config: Config,
        predicting: Config,
        predicted: Mapping[ServerState, ServerState],
    ) -> None:
        """`predicting` and `predicted` are the config and its servers under the rules of the installed release."""
        self.config, self.predicting = config, predicting
        self._project, self._host, self._predicted = project, host, predicted
        self._live = [state for state in predicted if state.source is Source.LIVE]
        self._real = Readback({}, {}, (), {}, {})

    def run(self) -> Iterator[Remark]:
        for state in self._predicted:
            yield from self._capture(state)
        if not self._live:
            yield from (Remark(step, "skipped", None, "no server was started") for step in range(2, 7))
            return
        smoke = {state: self._smoke_tool(state) for state in self._live if state.terms.smoke}
        calls = {name: (state.terms.smoke or {}).get("arguments") or {} for state, (name, _) in smoke.items() if name}
        self._real = self._load(self._live, platforms=self.predicting.platforms, calls=calls)
        for state in self._live:
            yield from self._compare(state)
            yield (
                self._smoke(state, *smoke[state])
                if state in smoke
                else Remark(3, "skipped", state.name, "the policy has no `smoke` for it")
            )
            yield from self._forbidden(state)
        yield from self._unexpected()
        for family in WRAPPED:
            yield from self._shape(5, [family])
        yield from self._shape(6, [])

    def toolsets(self) -> list[dict[str, Any]]:
        tools: dict[str, list[str]] = {}
        for name, toolset in sorted(self._real.toolsets.items()):
            tools.setdefault(toolset, []).append(name)
        return [{"toolset": toolset, "tools": own, "platforms": self._platforms(own)} for toolset, own in tools.items()]

    def _load(self, states: Sequence[ServerState], **more: Any) -> Readback:
        return self._host.read_back(
            self.config, Experiment({state.name: state.terms.stand_in for state in states}, **more)
        )

    def _platforms(self, tools: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(platform for name in tools for platform in self._real.platforms[name]))

    def _safe(self, state: ServerState, text: str) -> str:
        return code(one_line(Redactor(self._project.launch(state).secrets(), keep_words=False).text(text), 200))

    def _capture(self, state: ServerState) -> Iterator[Remark]:
        name = state.name
        if state.source is Source.LIVE:
            inventory = state.snapshot.inventory
            found = [count(len(inventory.tools), "tool"), count(state.resources or 0, "resource")]
            found += [
                count(sum(item.kind is kind for item in inventory.texts), kind) for kind in (Kind.TEMPLATE, Kind.PROMPT)
            ]
            yield Remark(1, "passed", name, ", ".join(found))
        elif state.source is Source.FAILED:
            yield Remark(1, "failed", name, "it could not be listed")
        elif state.source is not Source.OFF:
            yield Remark(1, "skipped", name, "it is `recorded`, so it is not read back; `--server` starts it anyway")
            approved = {*state.snapshot.approved.values()}
            for outcome in self._predicted[state].registered:
                if outcome.tool and outcome.original not in approved:
                    text = f"by its record, the installed release would also register {code(outcome.original)}"
                    yield _failed(2, state, text, _FOR_THE_RELEASE, outcome.original)

    def _compare(self, state: ServerState) -> Iterator[Remark]:
        if (why := self._real.unconnected.get(state.name)) is not None:
            yield _failed(
                2,
                state,
                f"the host did not connect to it: {self._safe(state, why)}",
                "start the host by hand, and read its log",
            )
            return
        predicted, record = self._predicted[state], state.record_in(self._project.lock)
        real = [name for name, toolset in self._real.toolsets.items() if toolset == state.server.toolset]
        approved = record.approved if record and record.intact else {}
        originals = {**approved, **{one.name: one.tool and one.original for one in predicted.outcomes}}
        on = self._platforms(real)
        differences = []
        for whose, expected, platforms, remedy in (
            (
                "the lockfile",
                approved,
                record.platforms if record else (),
                _FOR_THE_RELEASE,
            ),
            (
                "the gate's prediction",
                predicted.snapshot.approved,
                predicted.server.platforms,
                "upgrade mcp-gate, or report this",
            ),
        ):
            for name in sorted({*real} ^ {*expected}):
                text = (
                    f"{code(name)} registers, and is not in {whose}"
                    if name not in expected
                    else f"{code(name)} is in {whose}, and does not register"
                )
                differences.append(_failed(2, state, text, remedy, originals.get(name)))
            if more := [platform for platform in on if platform not in platforms]:
                differences.append(_failed(2, state, f"it is on {names(more, 30)}, unlike in {whose}", remedy))
            # An approval may be wider than its use; a prediction may not.
            if real and expected is not approved and (fewer := [one for one in platforms if one not in on]):
                differences.append(_failed(2, state, f"it is not on {names(fewer, 30)}, unlike in {whose}", remedy))
        if outside := [one for one in on if not state.terms.allows_platform(one)]:
            text = f"it is on {names(outside, 30)}, outside its `platforms` in the policy"
            differences.append(_failed(2, state, text, "`mcp-gate validate` shows the remedy"))
        yield from differences
        if not differences:
            unused = [one for one in record.platforms if one not in on] if record and real else []
            text = f"{count(len(real), 'tool')} on {count(len(on), 'platform')}, "
            text += (
                f"as predicted; the lockfile also approves {names(unused, 30)}"
                if unused
                else "as approved and as predicted"
            )
            yield Remark(2, "passed", state.name, text)

    def _unexpected(self) -> Iterator[Remark]:
        for toolset in sorted({*self._real.toolsets.values()} - {state.server.toolset for state in self._live}):
            text = f"the host made the toolset {code(toolset)}, which the gate did not expect"
            yield Remark(
                2, "failed", None, text, Finding("release-check", f"step 2: {text}", "look at the host's plugins")
            )

    def _smoke_tool(self, state: ServerState) -> tuple[str | None, str]:
        """The registered name to call, or why nothing may be called."""
        wanted, predicted = (state.terms.smoke or {})["tool"], self._predicted[state]
        record = state.record_in(self._project.lock)
        outcome = next((one for one in predicted.outcomes if one.tool and wanted in (one.original, one.name)), None)
        if not (outcome and outcome.tool and record and record.intact and outcome.original in record.approved.values()):
            return None, "it is not an approved tool"
        if definitions.changes(record.approved_definitions()[outcome.original], outcome.tool):
            return None, "it has changed since it was approved"
        if (risk := state.assess(outcome.original, outcome.tool).risk) != "read":
            return None, f"its class is {code(risk)}, not `read`"
        if Bans(state, self._project.today).covering(outcome):
            return None, "it is forbidden"
        if sum(one.name == outcome.name for other in self._predicted.values() for one in other.outcomes) > 1:
            return None, "another tool has the same registered name"
        return outcome.name, ""

    def _smoke(self, state: ServerState, name: str | None, refusal: str) -> Remark:
        tool = (state.terms.smoke or {})["tool"]
        if name is None:
            return _failed(
                3, state, f"{code(tool)} was not called: {refusal}", "choose an approved tool of class `read`", tool
            )
        if name not in self._real.calls:
            return _failed(
                3, state, f"{code(tool)} was not called: the host did not register it", "check the filter", tool
            )
        if (error := self._real.calls[name]) is not None:
            return _failed(
                3,
                state,
                f"{code(tool)} failed: {self._safe(state, error)}",
                "check its arguments and credentials",
                tool,
            )
        return Remark(3, "passed", state.name, f"{code(name)} succeeded")

    def _forbidden(self, state: ServerState) -> Iterator[Remark]:
        name, predicted = state.name, self._predicted[state]
        bans = Bans(predicted, self._project.today)
        if not bans or name in self._real.unconnected:
            yield Remark(4, "skipped", name, "the host did not connect to it" if bans else "the policy forbids nothing")
            return
        known = {outcome.name for outcome in predicted.outcomes}
        strangers = [
            Outcome(one, one, None)
            for one, toolset in self._real.toolsets.items()
            if toolset == state.server.toolset and one not in known
        ]
        offered = [one for one in predicted.outcomes if one.tool or not one.dropped or one.name in self._real.toolsets]
        banned = [outcome for outcome in (*offered, *strangers) if bans.covering(outcome)]
        for outcome in banned:
            if outcome.name in self._real.toolsets:
                yield _failed(
                    4,
                    state,
                    f"{code(outcome.original)} is forbidden, and registers",
                    "filter it out by its name",
                    outcome.original,
                )
            else:
                yield Remark(4, "passed", name, f"{code(outcome.original)} is advertised, and absent from the registry")
        patterns = [pattern.casefold() for ban in bans.all for pattern in ban.forbid.tools]
        matcher = Patterns.of(patterns)
        hit = {
            pattern
            for outcome in banned
            for spelling in outcome[:2]
            for pattern in matcher.matching(str(spelling).casefold())
        }
        if (idle := [pattern for pattern in patterns if pattern not in hit]) or not banned:
            yield Remark(
                4,
                "skipped",
                name,
                f"{names(idle, 20) or 'what is forbidden'} is not advertised, so its absence proves nothing",
            )

    def _shape(self, step: int, families: Sequence[str]) -> Iterator[Remark]:
        states = [state for state in self._live if all(map(state.snapshot.inventory.offers, families))]
        for state in (state for state in self._live if state not in states):
            yield Remark(step, "skipped", state.name, f"it does not offer {families[0]}")
        real = self._load(states, only_wrappers=families) if states else self._real
        wrappers = [wrapper for family in families for wrapper in self.config.wrappers[family]]
        for state in states:
            server = state.server
            found = sorted(name for name, toolset in real.toolsets.items() if toolset == server.toolset)
            setting = f"with only {families[0]} on" if families else "with everything off"
            expected = sorted(self.predicting.registered_name(server, wrapper) for wrapper in wrappers)
            if server.name in real.unconnected:
                yield _failed(
                    step, state, f"{setting}, the host did not connect, so nothing is shown", "read the host's log"
                )
            elif found != expected or (server.toolset in real.toolset_names) != bool(families):
                yield _failed(
                    step,
                    state,
                    f"{setting}, the toolset has {names(found, 20) or 'nothing'}",
                    "upgrade mcp-gate, or report this",
                )
            else:
                yield Remark(step, "passed", server.name, f"{setting}: {names(found) or 'no toolset'}")
