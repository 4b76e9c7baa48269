"""The third stage, and the only one that starts servers: each gets its inventory, or the reason why it has none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

from gate.basics.phrases import code
from gate.engine.plan import Plan
from gate.engine.project import Project
from gate.inventory import intake
from gate.inventory.channel import FailureKind, Unavailable
from gate.inventory.conversation import Listing
from gate.inventory.pool import listing, most_at_once
from gate.inventory.probe import ListingSettings, redacted
from gate.model.item import TEXT_KINDS, Inventory
from gate.model.launch import Launch
from gate.model.origin import Package
from gate.model.record import Record
from gate.model.result import Source
from gate.packages import identify
from gate.report import terminal
from gate.rules.drift import varying
from gate.rules.state import ServerState

Servers = tuple[ServerState, ...]


def collect(project: Project, plan: Plan) -> Servers:
    launches = [_launch(project, plan, state) for state in plan.start]
    with started(project, plan, launches) as wait:
        records = {state: state.record_in(project.approved) for state in project.servers}
        answers = dict(zip(plan.start, wait(), strict=True))
    packages = _packages(
        project,
        {
            state: launch
            for state, launch in zip(plan.start, launches, strict=True)
            if isinstance(answers[state], Listing)
        },
    )

    def collected(state: ServerState) -> ServerState:
        if not state.server.runs:
            return state
        if state.server.opaque:
            return replace(state, source=Source.UNSEEN, inventory=Inventory({}, (), seen=frozenset(TEXT_KINDS)))
        if state in answers:
            return _listed(project, replace(state, source=Source.LIVE), answers[state], packages.get(state, ()))
        if state.name in plan.saved:
            return _listed(project, replace(state, source=Source.FILE), plan.saved[state.name], ())
        return from_record(project, state, records[state])

    return tuple(map(collected, project.servers))


def list_again(project: Project, servers: Servers) -> Servers:
    """Lists once more each server that changed with no change to how it is started, to see if it does on every run."""

    def is_suspect(state: ServerState) -> bool:
        record = state.record_in(project.approved)
        if not (record and state.source is Source.LIVE and state.is_started_as(record)):
            return False
        if state.inventory == record.inventory:
            return False
        same_code = state.packages == record.packages and state.server.spec.oauth is None
        return same_code and any(varying.differences(state, record.inventory, project.levels.leaves))

    if not (suspects := list(filter(is_suspect, servers))):
        return servers
    launches = [project.launch(state) for state in suspects]
    with started(project, Plan(), launches) as wait:
        answers = wait()
    again = {}
    for state, launch, answer in zip(suspects, launches, answers, strict=True):
        with suppress(Unavailable):
            if isinstance(answer, Listing):
                again[state] = replace(state, second_inventory=intake.inventory_of(answer, launch, state.inventory))
    return tuple(again.get(state, state) for state in servers)


def from_record(project: Project, state: ServerState, record: Record | None) -> ServerState:
    if record is None:
        return state
    inventory = intake.restored(record.inventory, lambda: project.launch(state).secrets())
    return replace(state, source=Source.RECORD, inventory=inventory, packages=record.packages)


@contextmanager
def started(
    project: Project, plan: Plan, launches: Sequence[Launch]
) -> Iterator[Callable[[], list[Listing | Unavailable]]]:
    options = project.options
    watch_ms = project.policy.watch_ms if options.watch_ms is None else options.watch_ms
    with terminal.progress() as show:
        settings = ListingSettings(watch_ms / 1000, options.jobs, project.user, plan.resources, plan.may_sign_in, show)
        with listing(launches, settings) as wait:
            yield wait


def _packages(
    project: Project, answered: Mapping[ServerState, Launch]
) -> dict[ServerState, tuple[Package, ...] | Unavailable]:
    def of(state: ServerState) -> tuple[Package, ...] | Unavailable:
        try:
            return identify(answered[state], state.listed_origins, project.user)
        except Unavailable as failure:
            return failure

    asked = [state for state in answered if any(origin.is_package for origin in state.listed_origins)]
    with ThreadPoolExecutor(most_at_once(project.options.jobs)) as threads:
        return dict(zip(asked, threads.map(of, asked), strict=True))


def _launch(project: Project, plan: Plan, state: ServerState) -> Launch:
    launch = project.launch(state)
    if plan.patience and launch.spec.url and state.terms.recorded:
        return launch._replace(spec=launch.spec._replace(timeout=min(launch.spec.timeout, plan.patience)))
    return launch


def _listed(
    project: Project, state: ServerState, answer: Listing | Unavailable, packages: tuple[Package, ...] | Unavailable
) -> ServerState:
    if isinstance(answer, Unavailable):
        return _failed(project, state, answer)
    launch, record = project.launch(state), state.record_in(project.approved)
    if isinstance(packages, Unavailable):
        return _failed(project, state, redacted(packages, "\n".join(packages.log), launch.secrets()))
    take = intake.inventory_of if state.source is Source.LIVE else intake.saved_inventory_of
    try:
        inventory = take(answer, launch, record.inventory if record else None)
    except Unavailable as failure:
        return _failed(project, state, redacted(failure, answer.log, launch.secrets()))
    resources = answer.others.get("resources")
    return replace(
        state, inventory=inventory, packages=packages, resources=None if resources is None else len(resources)
    )


def _failed(project: Project, state: ServerState, failure: Unavailable) -> ServerState:
    remedy, is_approved = failure.remedy, state.is_started_as(state.record_in(project.reviewed))
    if state.terms.recorded and failure.kind is FailureKind.UNREACHABLE:
        remedy = (
            f"run {code(f'mcp-gate lock --server {state.name}')} at a terminal that can reach it, "
            f"or give its saved `tools/list` answer with {code(f'--inventory {state.name}=FILE')}"
        )
    elif project.options.command == "check" and failure.kind is FailureKind.CRASHED and not is_approved:
        remedy = "nobody has approved this launch, so read its entry and do not run it"
    message = f"{code(state.name)} could not be listed: {failure.cause}"
    finding = state.finding("server-unavailable", message, remedy, log=failure.log)
    return replace(state, source=Source.FAILED, failure=finding)
