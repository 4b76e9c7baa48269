"""`mcp-gate verify`: read the list back from the real host, and write the release record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gate import __version__
from gate.basics.phrases import code, names
from gate.basics.values import digest
from gate.engine.collect import collect
from gate.engine.conclude import conclude, selected
from gate.engine.configs import host_of, release_of
from gate.engine.evaluate import gone, validation
from gate.engine.load import load
from gate.engine.plan import Plan, plan
from gate.engine.project import Project
from gate.engine.readback import TITLES, Remark, Trial
from gate.hosts.interface import Installation
from gate.model.finding import Finding, Severity, Stop, cannot
from gate.model.options import Options
from gate.model.result import Result, Section, Source, Verdict
from gate.report import terminal
from gate.rules import drift
from gate.rules.order import in_order
from gate.rules.state import ServerState
from gate.system import files


def run(options: Options) -> Result:
    if options.offline:
        raise cannot(
            "`verify` starts servers, and this event runs with secrets",
            "pass `--start-servers` if the files are trusted",
        )
    project = load(options)
    hosts = {
        key: host_of(config.document.path, project.tree, project.policy.own) for key, config in project.configs.items()
    }
    left_out = [key for key, host in hosts.items() if not host.installed]
    host = next((host for host in hosts.values() if host.installed), None)
    if host is None or host.installed is None:
        raise (
            Stop(*project.problems)
            if project.problems
            else cannot("no config is for a host that can be read back", "use `check`")
        )
    if project.lock_content is None:
        raise cannot(f"there is no lockfile at {code(files.shown(project.lock_path))}", "run `mcp-gate lock`")
    project = replace(
        project,
        configs={key: config for key, config in project.configs.items() if key not in left_out},
        servers=tuple(state for state in project.servers if state.key not in left_out),
    )
    installation = host.installed(options.hermes_python)
    planned = plan(project, refresh=bool(options.server))._replace(resources=True)
    servers = selected(planned, collect(project, planned))
    live = [state for state in servers if state.source is Source.LIVE]
    trials = list(_trials(project, servers, installation))
    with terminal.progress() as show:
        show(f"Reading back from {host.name} {installation.release}")
        remarks = [remark for trial in trials for remark in trial.run()]
    remarks += _unlike_the_lockfile(project, planned, live)
    findings = [*project.problems, *filter(None, (state.failure for state in servers))]
    findings += [remark.finding for remark in remarks if remark.finding]
    if not live and not findings:
        remedy = "name a `recorded` server with `--server` where it can be reached, or give it a `launch:` instead"
        findings += cannot("no server could be started, so nothing was read back", remedy).findings
    stated = release_of(host, project.policy, options)
    findings += [finding for trial in trials[:1] for finding in _other_release(trial, stated)]
    record = {
        "releases": {"mcp-gate": __version__, "installed": installation.release, "stated": stated},
        "lockfile": digest(files.decode(project.lock_path, project.lock_content or b"").replace("\r\n", "\n")),
        "steps": [_step(number, remarks) for number in range(1, len(TITLES) + 1)],
        "toolsets": [toolset for trial in trials for toolset in trial.toolsets()],
    }
    unverified = {
        "their hosts cannot be read back": left_out,
        "they were not started": [state.name for state in servers if state.source in (Source.RECORD, Source.NONE)],
    }
    result = conclude(
        project,
        live,
        in_order([*validation(project), *project.levels.grade(findings).findings]),
        notes=[f"Not verified, since {why}: {names(which, 20)}." for why, which in unverified.items() if which],
        sections=list(_sections(record, host.name)),
        data=record,
    )
    if result.verdict is Verdict.FAIL:
        return result._replace(next_command=options._replace(hermes=installation.release).again("check"), retries=False)
    return result


def _trials(project: Project, servers: Sequence[ServerState], installation: Installation) -> Iterator[Trial]:
    installed = load(project.options._replace(hermes=installation.release))
    predicting = {(state.key, state.name): state for state in installed.servers}
    for key, config in project.configs.items():
        predicted = {
            state: replace(predicting[key, state.name], inventory=state.inventory, source=state.source)
            for state in servers
            if state.key == key
        }
        yield Trial(project, installation, config, installed.configs[key], predicted)


def _unlike_the_lockfile(project: Project, planned: Plan, live: Sequence[ServerState]) -> Iterator[Remark]:
    """What the host's registry cannot show: a definition or a launch that changed, and a server that is gone."""
    found = list(gone(project, {key: records for key, records in project.lock.items() if key in project.configs}))
    for state in live:
        found += drift.from_record(state, state.record_in(project.lock))
    for finding in project.levels.grade(
        one for one in found if one.rule in ("changed-tool", "launch-changed")
    ).findings:
        if planned.selects(finding.server):
            status = "failed" if finding.severity is Severity.ERROR else "passed"
            yield Remark(2, status, finding.server, finding.message, finding)


def _other_release(trial: Trial, stated: str | None) -> Iterator[Finding]:
    if trial.config.title != trial.predicting.title:
        message = f"{trial.predicting.title} is installed, and the policy states {stated or 'no release'}"
        yield Finding("unknown-release", message, "state the release that runs in production, and verify on that one")


def _step(number: int, remarks: Sequence[Remark]) -> dict[str, Any]:
    own = [remark for remark in remarks if remark.step == number]
    status = next((status for status in ("failed", "passed") if any(one.status == status for one in own)), "skipped")
    details = [{"status": remark.status, "server": remark.server, "text": remark.text} for remark in own]
    return {"step": number, "title": TITLES[number - 1], "status": status, "details": details}


def _sections(record: dict[str, Any], host: str) -> Iterator[Section]:
    releases = record["releases"]
    yield Section(
        "Release record",
        [
            (
                f"Installed {host}: {code(releases['installed'])}; stated: "
                f"{code(releases['stated'] or 'none')}; mcp-gate: {code(__version__)}"
            ),
            f"Lockfile: {code(record['lockfile'])}",
        ],
    )
    for step in record["steps"]:
        rows = [[detail["status"], code(detail["server"] or "all"), detail["text"]] for detail in step["details"]]
        yield Section(
            f"Step {step['step']}, {step['title']}: {step['status']}", (), ["Result", "Server", "Detail"], rows
        )
    for one in record["toolsets"]:
        lines = [f"Tools: {names(one['tools'], 1000)}", f"Platforms: {names(one['platforms'], 100) or 'none'}"]
        yield Section(f"The toolset {code(one['toolset'])}, as read back", lines)
