"""From a project, its servers and their findings to the `Result` that is reported."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gate.basics.phrases import code, names
from gate.basics.values import strings
from gate.engine.next_step import with_next_step
from gate.engine.plan import Plan
from gate.engine.project import Project
from gate.engine.stray_keys import config_files, keys_in
from gate.model.finding import Finding
from gate.model.item import TEXT_KINDS, Kind
from gate.model.record import Lock, Record
from gate.model.result import Coverage, Result, Source
from gate.policy.levels import with_default_severity
from gate.rules.order import in_order
from gate.rules.packages import forbidden_origins
from gate.rules.state import NOTHING, ServerState
from gate.secrets.redactor import Secret
from gate.secrets.shapes import is_issued_token, names_credential

_BYTES_PER_TOKEN = 4


def conclude(
    project: Project,
    servers: Sequence[ServerState],
    findings: Sequence[Finding],
    notes: Sequence[str] = (),
    lock: Lock | None = None,
    **more: Any,
) -> Result:
    """`lock` is the lockfile as the command leaves it, if that has changed."""
    options = project.options
    looked = [state for state in servers if state.inventory]
    lock, reviewed = (lock or project.approved, project.reviewed) if looked else ({}, {})
    result = Result(
        options.command,
        findings,
        [_coverage(state, state.record_in(lock), state.record_in(reviewed)) for state in servers],
        notes=[*_not_seen(looked, lock), *notes],
        strict=options.strict,
        secrets=_secrets(project, servers, findings),
        **more,
    )
    return with_next_step(result, options, project.base.commit.reference if project.base else None)


def selected(plan: Plan, servers: Iterable[ServerState]) -> list[ServerState]:
    return [state for state in servers if plan.selects(state.name)]


def gaps(project: Project, servers: Iterable[ServerState]) -> list[Finding]:
    """For the commands that show or edit, and judge nothing: why a server has no inventory that fits it."""
    found = list(project.problems)
    for state in servers:
        if state.failure:
            found.append(state.failure)
        elif state.server.runs and not state.is_fresh and not state.is_shown_by(state.record_in(project.approved)):
            message = f"{code(state.name)} was not started, and its record is missing or stale"
            stale = state.finding("server-unavailable", message, "leave out `--offline`, or run `mcp-gate lock`")
            found += list(forbidden_origins(state)) or [stale]
    return in_order(map(with_default_severity, found))


def _coverage(state: ServerState, record: Record | None, before: Record | None) -> Coverage:
    return Coverage(
        state.key,
        state.name,
        state.config.title,
        state.source,
        advertised=len((state.inventory or NOTHING).tools),
        registered=len(state.registered),
        origins=tuple(map(str, state.origins)) if state.server.runs else (),
        packages=tuple(f"{package.origin}@{package.version}" for package in state.packages),
        tokens=_tokens(state, state.snapshot) if state.inventory else 0,
        tokens_before=_tokens(state, before) if before else None,
        listed=record.listed if record else None,
    )


def _tokens(state: ServerState, record: Record) -> int:
    definitions = record.approved_definitions()
    items = [definitions[name] for name in record.approved.values() if name in definitions]
    if state.config.passes_on(state.server, Kind.INSTRUCTIONS):
        items += [item for item in record.inventory.texts if item.kind is Kind.INSTRUCTIONS]
    return sum(len(item.text) for item in items) // _BYTES_PER_TOKEN


def _not_seen(servers: Sequence[ServerState], lock: Lock) -> Iterator[str]:
    lacking: dict[str, list[str]] = {}
    for state in servers:
        record = state.record_in(lock)
        missing = [kind for kind in TEXT_KINDS if kind not in (state.inventory or NOTHING).seen]
        if state.source is Source.UNSEEN:
            yield f"The tools of {code(state.name)} are not seen: {state.server.opaque}."
        elif missing and not (record and record.outdated):
            kinds = " or ".join(kind if kind is Kind.INSTRUCTIONS else f"{kind}s" for kind in missing)
            lacking.setdefault(kinds, []).append(state.name)
    for kinds, own in lacking.items():
        yield f"The record or saved answer of {names(own, 20)} does not carry {kinds}, so those are not locked."


def _secrets(project: Project, servers: Sequence[ServerState], findings: Sequence[Finding]) -> list[Secret]:
    """The value of each variable that a config names anywhere or a file of variables holds, and each credential."""
    found = [one for state in servers for one in project.launch(state).secrets() if one.credential]
    for config in project.configs.values():
        variables = config.variables
        used: dict[str, str | None] = {}
        for _, text in strings(config.document.data):
            variables.expand(text, used)
        values = {name: variables.environ.get(name) for name in used} | dict(variables.from_files)
        found += [Secret(value, f"${{{name}}}", names_credential(name)) for name, value in values.items() if value]
    quoted = {finding.place.document for finding in findings if finding.place}
    found += keys_in([*config_files(project), *(layer.document for layer in project.policy.layers), *quoted])
    if not (found := [secret for secret in found if not secret.public]):
        return []
    # Names are stored as they are, and a config must not be able to hide one by giving it as a value.
    public = "\n".join(
        text
        for state in servers
        for text in (
            state.key,
            state.name,
            *state.server.platforms,
            *map(str, state.origins),
            *(name for one in state.outcomes for name in (one.name, one.original)),
        )
    )
    return [secret for secret in dict.fromkeys(found) if secret.value not in public or is_issued_token(secret.value)]
