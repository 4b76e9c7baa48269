"""Where a server's code comes from: origins that are forbidden or that float, and packages that changed."""

from collections.abc import Iterator

from gate.basics.phrases import code
from gate.model.finding import Finding, Fix, Severity
from gate.model.origin import OriginKind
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


def unpinned(state: ServerState) -> Iterator[Finding]:
    versions = {package.origin: package.version for package in state.packages}
    for origin in state.origins:
        if origin.floats:
            lacks = "no fixed tag" if origin.kind is OriginKind.IMAGE else "no exact version"
            now = f", now {code(versions[origin.label])}" if origin.label in versions else ""
            message = f"{code(state.name)} runs {code(origin.name)} with {lacks}{now}"
            place = state.server.place.at("args")
            yield state.finding("unpinned-server", message, "`mcp-gate pin` writes the approved one", place=place)


def compare(state: ServerState, before: Record | None, after: Record) -> Iterator[Finding]:
    """A launch that changed has a finding of its own, which names the versions."""
    if before is None or not state.is_started_as(before):
        return
    approved = {package.origin: package for package in before.packages}
    floating = {origin.label for origin in state.listed_origins if origin.floats}
    for package in after.packages:
        old, name = approved.get(package.origin), code(package.origin.partition(":")[2])
        if old is None:
            message = f"{code(state.name)} runs {name} {package.version}, and the lockfile has no version of it"
            severity = None if package.origin in floating else Severity.WARNING
            yield state.finding("package-changed", message, "run `mcp-gate lock`", severity=severity)
        elif old.version != package.version:
            message = f"{code(state.name)} runs another version: {name} {old.version} → {package.version}"
            remedy = "`mcp-gate pin` keeps the approved one, and `mcp-gate lock` approves the new"
            yield state.finding("package-changed", message, remedy, fix=Fix.PIN)
        elif old.integrity != package.integrity:
            message = f"{code(state.name)} runs other bytes of {name} {package.version} than were approved"
            yield state.finding(
                "package-changed", message, "find out who published them before you run `mcp-gate lock`"
            )
