"""What an npm registry has of a package."""

import json
import re
import tarfile
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.phrases import code
from gate.basics.values import mapping, sequence
from gate.launch.runners import Flag, Invocation
from gate.model.origin import Newer, Origin
from gate.packages.client import Answer, Client

_NOT_PUBLISHED = ("E404", "ETARGET")


class Release(NamedTuple):
    version: str
    integrity: str
    is_installed: bool  # each of its files is in the folder that it was compared with


def published(client: Client, invocation: Invocation, wanted: str, folder: Path | None = None) -> Release | None:
    """The release that `wanted` stands for now, or None if the registry has none."""
    with client.scratch() as scratch:
        answer = _ask(client, invocation, scratch, "pack", f"--pack-destination={scratch}", "--ignore-scripts", wanted)
        found = _objects(answer)
        tarball = next(scratch.glob("*.tgz"), None)
        if found and mapping(found[0].get("error")).get("code") in _NOT_PUBLISHED:
            return None
        if answer.returncode or not (found and tarball):
            raise client.failure(f"which release {code(wanted)} is", answer)
        return Release(found[0]["version"], found[0]["integrity"], bool(folder and _holds(folder, tarball)))


def newer(client: Client, invocation: Invocation, origin: Origin, before: datetime | None) -> Newer:
    """A release above the tag `latest` is not yet meant for everyone, and a deprecated one is no longer."""
    current = origin.version.lstrip("=v")
    with client.scratch() as scratch:
        about = _view(client, invocation, scratch, origin.name, "name", "time", "dist-tags")[0]
        latest = _order(mapping(about.get("dist-tags")).get("latest", current))
        if latest <= _order(current):  # as in most weeks, and starting npm is nearly all that a question costs
            return Newer(None, None)
        releases = _view(client, invocation, scratch, f"{origin.name}@>={current}", "name", "version", "deprecated")
    versions = [release["version"] for release in releases if not release.get("deprecated")]
    stable = [one for one in versions if "-" not in one and _order(current) < _order(one) <= latest]
    old_enough = [one for one in stable if before is None or _is_older(mapping(about.get("time")).get(one), before)]
    return Newer(max(old_enough, key=_order, default=None), max(stable, key=_order, default=None))


def _ask(client: Client, invocation: Invocation, scratch: Path, *question: str) -> Answer:
    """With an empty cache, since npm answers from its own when the registry is down."""
    flags = invocation.flags(Flag.REGISTRY, Flag.OTHER_CODE)
    return client.run(["npm", *question, "--json", *flags, f"--cache={scratch / 'cache'}"])


def _view(client: Client, invocation: Invocation, scratch: Path, wanted: str, *fields: str) -> list[Mapping[str, Any]]:
    answer = _ask(client, invocation, scratch, "view", wanted, *fields)
    if answer.returncode or not (found := _objects(answer)):
        raise client.failure(f"which releases of {code(wanted)} there are", answer)
    return found


def _objects(answer: Answer) -> list[Mapping[str, Any]]:
    """npm prints a list only where there are several."""
    try:
        found = json.loads(answer.stdout)
    except ValueError:
        return []
    return [one for one in sequence(found) or [found] if mapping(one)]


def _order(version: str) -> tuple[list[int], bool]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]], "-" not in version


def _is_older(date: object, before: datetime) -> bool:
    """A release without a date cannot be shown to be old enough."""
    try:
        return datetime.fromisoformat(str(date)).astimezone() <= before
    except ValueError:
        return False


def _holds(folder: Path, tarball: Path) -> bool:
    with tarfile.open(tarball) as archive:
        for member in archive:
            path = folder / member.name.partition("/")[2]
            # Installing renames a `.gitignore`, and takes the CR off a program's first line.
            if member.isfile() and path.name != ".gitignore" and (packed := archive.extractfile(member)):
                content = packed.read()
                if not path.is_file() or path.read_bytes() not in (content, content.replace(b"\r\n", b"\n", 1)):
                    return False
    return True
