"""`mcp-gate verify`: read the list back from the real host, and write the release record."""

from collections.abc import Iterator, Sequence
from typing import Any

from gate import __version__
from gate.basics.phrases import code, names
from gate.basics.values import digest
from gate.commands.survey import Survey, open_project
from gate.commands.verdict import Judge, coverage
from gate.commands.verify_steps import TITLES, Remark, Trial
from gate.hosts.interface import Installation
from gate.judge import drift
from gate.judge.settle import in_order
from gate.judge.view import View
from gate.model.finding import Finding, Stop, cannot
from gate.model.options import Options
from gate.model.result import Result, Section
from gate.report import terminal
from gate.system import files
from gate.system.tree import WorkTree


def run(options: Options) -> Result:
    if options.offline:
        raise cannot(
            "`verify` starts servers, and this event runs with secrets",
            "pass `--start-servers` if the files are trusted",
        )
    project = open_project(options)
    hosts = {key: project.host_of(config.document.path) for key, config in project.configs.items()}
    left_out = [key for key, host in hosts.items() if not host.installed]
    project.configs = {key: config for key, config in project.configs.items() if key not in left_out}
    host = next((host for host in hosts.values() if host.installed), None)
    if host is None or host.installed is None:
        raise (
            Stop(*project.problems)
            if project.problems
            else cannot("no config is for a host that can be read back", "use `check`")
        )
    if project.lock_content is None:
        raise cannot(f"there is no lockfile at {code(files.shown(project.lock_path))}", "run `mcp-gate lock`")
    installation = host.installed(options.hermes_python)
    survey = Survey(project, options.server)
    with survey.taking(refresh=bool(options.server), everything=True):
        judge = Judge(survey)
    trials = list(_trials(survey, installation))
    with terminal.progress() as show:
        show(f"Reading back from {host.name} {installation.release}")
        remarks = [remark for trial in trials for remark in trial.run()]
    remarks += _unlike_the_lockfile(judge)
    findings = [*survey.findings, *(remark.finding for remark in remarks if remark.finding)]
    if not survey.listings and not findings:
        remedy = "name a `recorded` server with `--server` where it can be reached, or give it a `launch:` instead"
        findings += cannot("no server could be started, so nothing was read back", remedy).findings
    stated = project.release_of(host)
    findings += [finding for trial in trials[:1] for finding in _other_release(trial, stated)]
    record = {
        "releases": {"mcp-gate": __version__, "installed": installation.release, "stated": stated},
        "lockfile": digest(files.decode(project.lock_path, project.lock_content).replace("\r\n", "\n")),
        "steps": [_step(number, remarks) for number in range(1, len(TITLES) + 1)],
        "toolsets": [toolset for trial in trials for toolset in trial.toolsets()],
    }
    unverified = {
        "their hosts cannot be read back": left_out,
        "they are `recorded`": [one.server for one in coverage(survey) if one.source in ("record", "none")],
    }
    result = Result(
        "verify",
        in_order([*judge.validation, *judge.settle(findings)]),
        [one for one in coverage(survey) if one.source == "live"],
        sections=list(_sections(record, host.name)),
        data=record,
        notes=[f"Not verified, since {why}: {names(which, 20)}." for why, which in unverified.items() if which],
        strict=options.strict,
    )
    if result.verdict == "fail":
        return result._replace(next_command=options._replace(hermes=installation.release).again("check"))
    return result if result.verdict == "pass" else result.to_retry(options.retry())


def _trials(survey: Survey, installation: Installation) -> Iterator[Trial]:
    project = survey.project
    for key, config in project.configs.items():
        predicting = project.load(config.document.path, WorkTree(project.root), installation.release)[key]
        servers = {server.name: server for server in predicting.servers}
        views = [view for view in survey.views if view.key == key and survey.selects(view.server.name)]
        predicted = {
            view: View(
                key, predicting, servers[view.server.name], view.policy, view.launch, view.inventory, view.source
            )
            for view in views
        }
        yield Trial(survey, installation, config, predicting, predicted)


def _unlike_the_lockfile(judge: Judge) -> Iterator[Remark]:
    """What the host's registry cannot show: a definition or a launch that changed, and a server that is gone."""
    survey, project = judge.survey, judge.project
    found = list(judge.gone({key: records for key, records in project.lock.items() if key in project.configs}))
    for view in survey.listings:
        found += drift.drift(view, survey.record(view.key, view.server))
    for finding in judge.settle(one for one in found if one.rule in ("changed-tool", "launch-changed")):
        if survey.selects(finding.server):
            yield Remark(
                2, "failed" if finding.severity == "error" else "passed", finding.server, finding.message, finding
            )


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
