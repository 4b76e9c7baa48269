"""Where a server's code comes from: origins that are forbidden or that float, and packages that changed."""

import re
from collections.abc import Iterator

from gate.basics.phrases import code
from gate.launch.origins import fetches_unknown_code
from gate.model.document import Place
from gate.model.finding import Finding, Fix, Severity
from gate.model.origin import LOCAL, Origin, OriginKind, Package
from gate.model.record import Record
from gate.rules.state import ServerState


def forbidden_origins(state: ServerState) -> Iterator[Finding]:
    """Those of a stand-in too."""
    for origin in dict.fromkeys((*state.origins, *state.listed_origins)):
        limit = next((one for one in state.terms.origins if not any(map(origin.matches, one.allowed))), None)
        if limit:
            who = code(state.name) if origin in state.origins else f"the stand-in of {code(state.name)}"
            message = f"{who} comes from {code(origin)}, which {limit.layer.cite(limit.place)} does not allow"
            remedy = "take it from an allowed origin, or add this one to `allow.origins`"
            yield state.finding(
                "forbidden-origin",
                message,
                remedy + (" first, in a pull request of its own" if limit.layer.of_base else ""),
            )


def place_of(state: ServerState, origin: Origin) -> Place:
    return next(iter(state.config.command_places(state.server)[origin.word :]), state.server.place)


def unpinned(state: ServerState, record: Record | None) -> Iterator[Finding]:
    known = record.packages if record and state.is_started_as(record) else state.packages
    versions = {package.origin: package.version for package in known if package.integrity != LOCAL}
    for origin in state.origins:
        if origin.floats:
            version = versions.get(origin.label)
            what = code(origin.stem + version) if version else "the version that `mcp-gate lock` approves"
            what = "its digest" if origin.kind is OriginKind.IMAGE else what
            yield floating(state, origin, f"`mcp-gate pin` writes {what}", version)
    if not state.server.opaque and fetches_unknown_code(state.server.spec):
        message = f"{code(state.name)} fetches code whose version the gate can neither tell nor lock"
        remedy = "name a registry's package with its version, or a repository with a commit"
        yield state.finding("unpinned-server", message, remedy, place=state.server.place.at("args"), fix=Fix.EDIT)


def floating(state: ServerState, origin: Origin, remedy: str, version: str | None = None) -> Finding:
    lacks = "no fixed tag" if origin.kind is OriginKind.IMAGE else "no exact version"
    message = f"{code(state.name)} runs {code(origin.name)} with {lacks}"
    message += f", and was listed at {code(version)}" if version else ""
    return state.finding("unpinned-server", message, remedy, place=place_of(state, origin))


def compare(state: ServerState, before: Record | None, after: Record) -> Iterator[Finding]:
    """A launch that changed has a finding of its own, which names the versions that it writes."""
    if before is None:
        return
    is_same_launch = state.is_started_as(before)
    approved = {package.origin: package for package in before.packages}
    origins = {origin.label: origin for origin in state.listed_origins}
    for package in after.packages:
        old, origin = approved.get(package.origin), origins.get(package.origin)
        if origin is None or old == package:
            continue
        if old is None:
            if is_same_launch:
                yield _unrecorded(state, origin, package)
        elif is_same_launch or origin.floats or old.version == package.version:
            yield _changed(state, origin, old, package)


def _unrecorded(state: ServerState, origin: Origin, package: Package) -> Finding:
    message = f"{code(state.name)} runs {code(origin.name)} {_release(package)}, and the lockfile has no version of it"
    severity = None if origin.floats else Severity.WARNING
    return state.finding("package-changed", message, "run `mcp-gate lock`", severity=severity)


def _changed(state: ServerState, origin: Origin, old: Package, new: Package) -> Finding:
    who, name, fix = code(state.name), code(origin.name), None
    message = f"{who} runs another version: {name} {_release(old)} → {_release(new)}"
    remedy = "`mcp-gate lock` approves the new one"
    if new.integrity == LOCAL:
        message = f"{who} runs a copy of {name} that is not the registry's: {_release(old)} → {_release(new)}"
        remedy = "look at `node_modules` and `package.json` in its folder and above before you run `mcp-gate lock`"
    elif old.version == new.version and old.integrity != LOCAL:
        message = f"{who} runs other bytes of {name} {_release(new)} than were approved"
        remedy, fix = "find out who published them, and to which registry, before you run `mcp-gate lock`", Fix.EDIT
    elif origin.floats and origin in state.origins and old.integrity != LOCAL:
        remedy, fix = f"`mcp-gate pin` keeps {_release(old)}, and {remedy}", Fix.PIN
    place = place_of(state, origin) if origin in state.origins else state.server.place
    return state.finding("package-changed", message, remedy, fix=fix, place=place)


def _release(package: Package) -> str:
    version = package.version if re.fullmatch(r"(?a)[\w.+!-]{0,40}", package.version) else code(package.version)
    return f"{version} (local)".strip() if package.integrity == LOCAL else version
