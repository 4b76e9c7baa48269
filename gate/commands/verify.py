"""`mcp-gate verify`: read the list back from the real host, and write the release record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gate.basics.phrases import code, names
from gate.basics.values import digest
from gate.engine import readback
from gate.engine.collect import collect
from gate.engine.conclude import conclude, selected
from gate.engine.configs import host_of, release_of
from gate.engine.evaluate import validation
from gate.engine.load import load
from gate.engine.plan import plan
from gate.engine.project import Project
from gate.engine.release_record import ReleaseRecord
from gate.hosts.interface import Host
from gate.model.finding import Finding, Stop, cannot
from gate.model.options import Options
from gate.model.result import Result, Source, Verdict
from gate.report import terminal
from gate.rules.order import in_order
from gate.rules.packages import forbidden_origins
from gate.rules.state import ServerState
from gate.system import files


def run(options: Options) -> Result:
    if options.offline:
        message = "`verify` starts servers, and this event runs with secrets"
        raise cannot(message, "pass `--start-servers` if the files are trusted")
    whole = load(options)
    host, project = _verifiable(whole)
    lockfile = _lockfile_digest(project)
    assert host.installed
    installation = host.installed(options.hermes_python)
    as_installed = options._replace(hermes=installation.release)

    planned = plan(project, refresh=bool(options.server))._replace(resources=True)
    servers = selected(planned, collect(project, planned))
    with terminal.progress() as show:
        show(f"Reading back from {host.name} {installation.release}")
        trials = list(readback.trials(project, load(as_installed), planned, servers, installation))

    stated = release_of(host, project.policy, options)
    record = ReleaseRecord(host.name, installation.release, stated, lockfile, readback.titles(installation), trials)
    result = conclude(
        project,
        [state for state in servers if state.source is Source.LIVE],
        in_order([*validation(project), *project.levels.grade(_findings(project, servers, record)).findings]),
        notes=list(_not_verified(whole, project, servers)),
        sections=list(record.sections()),
        data=record.data(),
    )
    if any(trial.real.unconnected for trial in trials):  # `check` would show nothing of that
        return result._replace(next_command=options.retry(), retries=True)
    if result.verdict is Verdict.FAIL:
        return result._replace(next_command=as_installed.again("check"), retries=False)
    return result


def _verifiable(project: Project) -> tuple[Host, Project]:
    """The host that can be read back, and the project with only its configs."""
    own = project.policy.own
    hosts = {key: host_of(config.document.path, project.tree, own) for key, config in project.configs.items()}
    host = next((host for host in hosts.values() if host.installed), None)
    if host is None and project.problems:
        raise Stop(*project.problems)
    if host is None:
        raise cannot("no config is for a host that can be read back", "use `check`")
    configs = {key: config for key, config in project.configs.items() if hosts[key] is host}
    return host, replace(project, configs=configs, servers=tuple(one for one in project.servers if one.key in configs))


def _lockfile_digest(project: Project) -> str:
    if project.lock_content is None:
        raise cannot(f"there is no lockfile at {code(files.shown(project.lock_path))}", "run `mcp-gate lock`")
    return digest(files.decode(project.lock_path, project.lock_content).replace("\r\n", "\n"))


def _findings(project: Project, servers: Sequence[ServerState], record: ReleaseRecord) -> list[Finding]:
    found = [*project.problems, *(one.finding for trial in record.trials for one in trial.remarks if one.finding)]
    found += [finding for state in servers if state.server.runs for finding in forbidden_origins(state)]
    if not found and not any(state.source is Source.LIVE for state in servers):
        remedy = "name a `recorded` server with `--server` where it can be reached, or give it a `launch:` instead"
        found += cannot("no server could be started, so nothing was read back", remedy).findings
    as_stated, as_installed = next(iter(project.configs.values())).title, record.trials[0].config.title
    if as_stated != as_installed:
        message = f"{as_installed} is installed, and the policy states {record.stated or 'no release'}"
        remedy = "state the release that runs in production, and verify on that one"
        found.append(Finding("unknown-release", message, remedy))
    return found


def _not_verified(whole: Project, project: Project, servers: Sequence[ServerState]) -> Iterator[str]:
    if others := [key for key in whole.configs if key not in project.configs]:
        yield f"Not verified, since their hosts cannot be read back: {names(others, 20)}."
    if idle := [state.name for state in servers if state.source in (Source.RECORD, Source.NONE, Source.UNSEEN)]:
        yield f"Not verified, since they were not started: {names(idle, 20)}."
