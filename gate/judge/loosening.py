"""The ways in which a policy asks less than the base's did."""

from collections.abc import Iterator
from datetime import date

from gate.basics.phrases import code, names
from gate.model.document import Place
from gate.model.finding import Finding
from gate.policy.parsing import Forbid, Policy, ServerPolicy, Waiver
from gate.rules.catalog import rules

_STRICTNESS = ("off", "info", "warning", "error")


def loosened(message: str, place: Place | None, server: str | None = None) -> Finding:
    return Finding("policy-loosened", message, "have a code owner review it", place, server)


def compare(base: Policy, head: Policy) -> Iterator[Finding]:
    top = head.document.at()
    yield from _bans(base.forbid, head.forbid, top.at("forbid"), None)
    for host in sorted({*base.releases, *head.releases}):
        if (old := base.releases.get(host)) != (new := head.releases.get(host)):
            yield loosened(
                f"the {code(host)} release goes from {code(old or 'none')} to {code(new or 'none')}", top.at(host)
            )
    for rule in sorted({*base.rules, *head.rules} & rules().keys()):
        old, new = (policy.rules.get(rule, rules()[rule].severity) for policy in (base, head))
        # Setting a rule to `warning` also lowers the cases in which it is an error by default.
        if _STRICTNESS.index(new) < _STRICTNESS.index(old) or (new == "warning" == old and rule not in base.rules):
            yield loosened(f"the rule {code(rule)} is lowered to {code(new)}", top.at("rules", rule))
    for waiver in head.waivers:
        if not any(
            _scope(old) == _scope(waiver) and (old.until or date.max) >= (waiver.until or date.max)
            for old in base.waivers
        ):
            scope = f" for {names(parts)}" if (parts := list(filter(None, _scope(waiver)[1:]))) else " everywhere"
            yield loosened(
                f"a new or longer waiver lifts {code(waiver.rule)}{scope}: {code(waiver.reason)}", waiver.place
            )
    for name, value in head.variables.items():
        if base.variables.get(name) != value:
            yield loosened(f"the variable {code(name)} has a new stand-in", top.at("variables", name))
    if head.watch_ms < base.watch_ms:
        yield loosened(f"the watch for late tools is cut to {head.watch_ms:g} ms", top.at("watch_ms"))
    for source in sorted({*base.configs, *head.configs}, key=str):
        if source.host and (source in base.configs) != (source in head.configs):
            yield loosened(f"the stated host of {code(source.path)} changes", top.at("configs"))
    for name in sorted({*base.servers, *head.servers}):
        yield from _server(name, base.server(name), head.server(name), top.at("servers", name))


def _scope(waiver: Waiver) -> tuple[str | None, ...]:
    return waiver.rule, waiver.config, waiver.server, waiver.tool, waiver.field


def _bans(base: Forbid, head: Forbid, place: Place, server: str | None) -> Iterator[Finding]:
    where = f" for {code(server)}" if server else ""
    for kind, old, new in zip(Forbid._fields, base, head, strict=True):
        if lifted := sorted(set(old) - set(new)):
            yield loosened(f"`forbid.{kind}`{where} loses {names(lifted, 20)}", place.at(kind), server)


def _server(name: str, base: ServerPolicy, head: ServerPolicy, place: Place) -> Iterator[Finding]:
    server = code(name)
    yield from _bans(base.forbid, head.forbid, place.at("forbid"), name)
    if head.recorded and not base.recorded:
        yield loosened(f"{server} is now `recorded`: checks will not start it", place.at("inventory"), name)
    if head.launch and head.launch != base.launch:
        yield loosened(f"{server} has a new stand-in to take its inventory from", place.at("launch"), name)
    if base.platforms is not None and (head.platforms is None or {*head.platforms} - {*base.platforms}):
        more = "any platform" if head.platforms is None else names(sorted({*head.platforms} - {*base.platforms}))
        yield loosened(f"{server} may now be on {more}", place.at("platforms"), name)
    if base.smoke and not head.smoke:
        yield loosened(f"{server} no longer has a smoke call", place, name)
    for tool in sorted({*base.risks, *head.risks}):
        if base.risks.get(tool) != (risk := head.risks.get(tool)):
            now = f"is set to {code(risk)}" if risk else "is no longer corrected"
            yield loosened(f"the class of {code(tool)} on {server} {now}", place.at("risks", tool), name)
