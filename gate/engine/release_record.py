"""The release record that `verify` prints: as fields of the JSON report, and as sections for a reader."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gate import __version__
from gate.basics.phrases import code, count, names
from gate.engine.readback import Trial
from gate.model.readback import Remark, Status
from gate.model.result import Section

_ALL = 1000


class ReleaseRecord(NamedTuple):
    host: str
    installed: str
    stated: str | None
    lockfile: str  # its digest
    steps: Sequence[str]  # their titles
    trials: Sequence[Trial]

    def data(self) -> dict[str, Any]:
        return {
            "releases": {"mcp-gate": __version__, "installed": self.installed, "stated": self.stated},
            "lockfile": self.lockfile,
            "steps": [self._step(number, title) for number, title in enumerate(self.steps, 1)],
            "toolsets": [
                {"toolset": toolset, "tools": real.tools_of(toolset), "platforms": real.platforms_of(toolset)}
                for _, real, _ in self.trials
                for toolset in sorted({*real.toolsets.values()})
            ],
        }

    def sections(self) -> Iterator[Section]:
        releases = f"Installed {self.host}: {code(self.installed)}; stated: {code(self.stated or 'none')}"
        heading = [f"{releases}; mcp-gate: {code(__version__)}", f"Lockfile: {code(self.lockfile)}"]
        rows = [row for number, title in enumerate(self.steps, 1) for row in self._rows(number, title)]
        yield Section("Release record", heading, ["Step", "Result", "Detail"], rows)
        if toolsets := [line for trial in self.trials for line in _toolsets(trial)]:
            yield Section("Toolsets, as read back", toolsets)

    def _remarks(self, step: str) -> list[Remark]:
        return [remark for trial in self.trials for remark in trial.remarks if remark.step == step]

    def _step(self, number: int, title: str) -> dict[str, Any]:
        remarks = self._remarks(title)
        details = [{"status": one.status, "server": one.server, "text": one.text} for one in remarks]
        return {"step": number, "title": title, "status": _status(remarks), "details": details}

    def _rows(self, number: int, title: str) -> Iterator[list[str]]:
        """What is true of several servers is said once. A failure is told by its finding."""
        servers: dict[tuple[Status, str], list[str | None]] = {}
        for remark in sorted(self._remarks(title), key=lambda one: list(Status).index(one.status)):
            text = "see below" if remark.status is Status.FAILED else remark.text
            servers.setdefault((remark.status, text), []).append(remark.server)
        results = [[status, f"{_some(own)}: {text}"] for (status, text), own in servers.items()]
        first, *others = results or [[Status.SKIPPED, "no server was read back"]]
        yield [f"{number}. {title}", *first]
        yield from (["", *result] for result in others)


def _status(remarks: Sequence[Remark]) -> Status:
    return next((status for status in Status if any(one.status is status for one in remarks)), Status.SKIPPED)


def _some(servers: Sequence[str | None]) -> str:
    return names(dict.fromkeys(filter(None, servers)), 20) or "the host"


def _toolsets(trial: Trial) -> Iterator[str]:
    for toolset in sorted({*trial.real.toolsets.values()}):
        tools = trial.real.tools_of(toolset)
        where = _platforms(trial.real.platforms_of(toolset), trial.config.platforms)
        yield f"{code(toolset)} has {count(len(tools), 'tool')} on {where}: {names(tools, _ALL)}"


def _platforms(on: Sequence[str], every: Sequence[str]) -> str:
    off = [platform for platform in every if platform not in on]
    if len(off) >= len(on):
        return names(on, _ALL) or "no platform"
    return f"every platform but {names(off, _ALL)}" if off else "every platform"
