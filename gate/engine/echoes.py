"""Telling a text that echoes a value of this machine from one that only happens to hold it.

An echo is stored with its placeholder alone, so that the lockfile is the same on every machine. Any other such text
also needs its digest there, to pass where the value differs. Only the server can tell which it is: it is listed once
more with other values that mean the same.
"""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gate.basics.values import digest, map_strings, strings
from gate.engine.collect import Servers, started
from gate.engine.plan import Plan
from gate.engine.project import Project
from gate.inventory.conversation import Listing
from gate.model.launch import Launch
from gate.model.result import Source
from gate.rules.state import NOTHING, ServerState


def without_echoes(project: Project, servers: Servers) -> Servers:
    if not (
        unsure := [state for state in servers if state.source is Source.LIVE and _new_coincidences(project, state)]
    ):
        return servers
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)  # servers may run as another user
        launches = [_altered(project.launch(state), state, Path(scratch)) for state in unsure]
        with started(project, Plan(), launches) as wait:
            answers = dict(zip(unsure, wait(), strict=True))
    return tuple(
        _settled(project, state, answer) if isinstance(answer := answers.get(state), Listing) else state
        for state in servers
    )


def _new_coincidences(project: Project, state: ServerState) -> Mapping[str, str]:
    record = state.record_in(project.approved)
    known = record.inventory.coincidences if record else {}
    return {key: real for key, real in (state.inventory or NOTHING).coincidences.items() if key not in known}


def _altered(launch: Launch, state: ServerState, scratch: Path) -> Launch:
    """No URL is altered, and no host: a folder gets another path, and any other value another letter case."""
    inventory, spec = state.inventory or NOTHING, launch.spec
    masked = "\n".join(item.text.decode() for item in (*inventory.tools, *inventory.texts) if item.masked)
    others = {
        secret.value: _alias(Path(secret.value), scratch) if _is_folder(secret.value) else secret.value.swapcase()
        for secret in launch.secrets()
        if secret.value and secret.value in masked and not secret.credential and "://" not in secret.value
    }

    def alter(text: str) -> str:
        value = max((value for value in others if value in text), key=len, default=None)
        return text.replace(value, others[value]) if value else text

    fields = map_strings(
        {"args": list(spec.args), "env": dict(spec.env), "cwd": spec.cwd, "headers": dict(spec.headers)}, alter
    )
    return launch._replace(spec=spec._replace(**fields))


def _is_folder(value: str) -> bool:
    return value.startswith("/") and len(value) < 1024 and Path(value).is_dir()


def _alias(folder: Path, scratch: Path) -> str:
    """A real folder of links, since a process would see through one link to the whole."""
    alias = scratch / digest(str(folder))[-12:]
    if not alias.exists():
        alias.mkdir()
        for entry in folder.glob("*"):
            (alias / entry.name).symlink_to(entry)
    return str(alias)


def _settled(project: Project, state: ServerState, again: Listing) -> ServerState:
    inventory = state.inventory or NOTHING
    if len(again.tools) < len(inventory.tools):  # the other values did not mean the same to it
        return state
    said = [again.instructions, [definition for definition, _ in again.tools], dict(again.others)]
    unmoved = {digest(text) for _, text in strings(said)}
    echoes = {key for key, real in _new_coincidences(project, state).items() if real not in unmoved}
    coincidences = {key: real for key, real in inventory.coincidences.items() if key not in echoes}
    return replace(state, inventory=inventory._replace(coincidences=coincidences))
