"""The ways in which a policy asks less than the base's did. Each key of the schema has its function in a table."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from typing import Any, TypeVar

from gate.basics.phrases import code, names
from gate.model.catalog import rules
from gate.model.document import Place
from gate.model.finding import Finding
from gate.policy.model import DEFAULT_WATCH_MS, ConfigEntry, Exemption, Forbid, Layer, Policy, Scope, Waiver
from gate.policy.parsing import empty_scope
from gate.system import files

_STRICTNESS = ("off", "info", "warning", "error")
_Exception = TypeVar("_Exception", Waiver, Exemption)
_Loosenings = Iterator[tuple[str, Place]]


def loosened(message: str, place: Place | None, server: str | None = None) -> Finding:
    return Finding("policy-loosened", message, "have a code owner review it", place, server)


def compare(base: Policy, head: Policy) -> Iterator[Finding]:
    kept = {layer.path.resolve(): layer for layer in head.above}
    # One that is checked out beside the repository may have gone along with the line that named it.
    named = [files.absolute(layer.path.parent / path) for layer in base.layers for path in layer.extends]
    once_above = {path.resolve(): path for path in (*named, *(layer.path for layer in base.above))}
    for real, path in once_above.items():
        if real not in kept:
            yield loosened(f"the layer {code(files.shown(path))} is dropped", head.own.document.at("extends"))
    pairs = [(base.own, head.own)]
    pairs += [(layer, kept[layer.path.resolve()]) for layer in base.above if layer.path.resolve() in kept]
    for old, new in pairs:
        for find in LAYER_KEYS.values():
            yield from (loosened(message, place, _server_at(place)) for message, place in find(old, new))


def _server_at(place: Place) -> str | None:
    route = place.route[2:] if place.route[:1] == ("configs",) else place.route
    return str(route[1]) if route[:1] == ("servers",) and len(route) > 1 else None


def _never(*_: Any) -> _Loosenings:
    return iter(())


def _releases(base: Layer, head: Layer) -> _Loosenings:
    for host in sorted({*base.releases, *head.releases}):
        if (old := base.releases.get(host, "none")) != (new := head.releases.get(host, "none")):
            yield f"the {code(host)} release goes from {code(old)} to {code(new)}", head.document.at(host)


def _origins(base: Layer, head: Layer) -> _Loosenings:
    if more := _widened(base.origins, head.origins, "any origin"):
        yield f"servers may now come from {more}", head.document.at("allow", "origins")


def _widened(old: tuple[str, ...] | None, new: tuple[str, ...] | None, anything: str) -> str:
    if old is None:
        return ""
    return anything if new is None else names(sorted({*new} - {*old}), 20)


def _rules(base: Layer, head: Layer) -> _Loosenings:
    for rule in sorted({*base.rules, *head.rules}):
        unstated = "off" if head.is_above else rules()[rule].severity
        old, new = base.rules.get(rule, unstated), head.rules.get(rule, unstated)
        # Setting a rule to `warning` also lowers the cases in which it is an error by default.
        if _STRICTNESS.index(new) < _STRICTNESS.index(old) or (new == "warning" == old and rule not in base.rules):
            yield f"the rule {code(rule)} is lowered to {code(new)}", head.document.at("rules", rule)


def _waivers(base: Layer, head: Layer) -> _Loosenings:
    def reach(waiver: Waiver) -> tuple[str | None, ...]:
        return waiver.rule, waiver.config, waiver.server, waiver.tool, waiver.field

    for waiver in _new_or_longer(base.waivers, head.waivers, reach):
        parts = [part for part in reach(waiver)[1:] if part]
        where = f"for {names(parts)}" if parts else "everywhere"
        yield f"a new or longer waiver lifts {code(waiver.rule)} {where}: {code(waiver.reason)}", waiver.place


def _new_or_longer(
    old: Iterable[_Exception], new: Iterable[_Exception], reach: Callable[[_Exception], object]
) -> list[_Exception]:
    last_days = {reach(one): one.until or date.max for one in sorted(old, key=lambda one: one.until or date.max)}
    return [one for one in new if last_days.get(reach(one), date.min) < (one.until or date.max)]


def _variables(base: Layer, head: Layer) -> _Loosenings:
    for name, value in head.variables.items():
        if base.variables.get(name) != value:
            yield f"the variable {code(name)} has a new stand-in", head.document.at("variables", name)


def _watch(base: Layer, head: Layer) -> _Loosenings:
    old, new = (DEFAULT_WATCH_MS if layer.watch_ms is None else layer.watch_ms for layer in (base, head))
    if new < old:
        yield f"the watch for late tools is cut to {new:g} ms", head.document.at("watch_ms")


def _general(base: Layer, head: Layer) -> _Loosenings:
    return _forbid(base.general, head.general)


def _named(base: Layer, head: Layer) -> _Loosenings:
    return _servers(base.servers, head.servers, head.document.at())


def _configs(base: Layer, head: Layer) -> _Loosenings:
    """A config that is no longer listed is found from the files, not here."""
    top = head.document.at("configs")
    for path in sorted({entry.path for entry in (*base.configs, *head.configs)}):
        old, new = ([entry for entry in layer.configs if entry.path == path] for layer in (base, head))
        if {entry.host for entry in old} - {None} != {entry.host for entry in new} - {None}:
            yield f"the stated host of {code(path)} changes", top
        nothing = ConfigEntry(path, None, empty_scope(top), {})
        for index in range(max(len(old), len(new))):
            before, after = (entries[index] if index < len(entries) else nothing for entries in (old, new))
            yield from _scope(before.general, after.general, code(path))
            yield from _servers(before.servers, after.servers, after.general.place, f" in {code(path)}")


def _servers(base: Mapping[str, Scope], head: Mapping[str, Scope], parent: Place, where: str = "") -> _Loosenings:
    for name in sorted({*base, *head}):
        nothing = empty_scope(parent.at("servers", name))
        yield from _scope(base.get(name, nothing), head.get(name, nothing), code(name) + where)


def _scope(base: Scope, head: Scope, who: str) -> _Loosenings:
    for find in SCOPE_KEYS.values():
        yield from find(base, head, who)


def _platforms(base: Scope, head: Scope, who: str) -> _Loosenings:
    if more := _widened(base.platforms, head.platforms, "any platform"):
        yield f"{who} may now be on {more}", head.place.at("platforms")


def _risks(base: Scope, head: Scope, who: str) -> _Loosenings:
    for tool in sorted({*base.risks, *head.risks}):
        if base.risks.get(tool) != (risk := head.risks.get(tool)):
            now = f"is set to {code(risk)}" if risk else "is no longer corrected"
            yield f"the class of {code(tool)} on {who} {now}", head.place.at("risks", tool)


def _smoke(base: Scope, head: Scope, who: str) -> _Loosenings:
    if base.smoke and not head.smoke:
        yield f"{who} no longer has a smoke call", head.place


def _inventory(base: Scope, head: Scope, who: str) -> _Loosenings:
    overruled_before = base.recorded is False and head.recorded is None and head.place.route[0] == "configs"
    if head.recorded and not base.recorded:
        yield f"{who} is now `recorded`: checks will not start it", head.place.at("inventory")
    elif overruled_before:
        yield f"{who} is no longer held to be `live`", head.place


def _stand_in(base: Scope, head: Scope, who: str) -> _Loosenings:
    if head.stand_in and head.stand_in != base.stand_in:
        yield f"{who} has a new stand-in to take its inventory from", head.place.at("launch")


def _upgrade(base: Scope, head: Scope, who: str) -> _Loosenings:
    if base.upgrade is False and head.upgrade is not False:
        yield f"`upgrade` may now move the pin of {who}", head.place.at("upgrade")


def _forbid(base: Scope, head: Scope, who: str = "") -> _Loosenings:
    for key, find in FORBID_KEYS.items():
        label = f"`forbid.{key}` for {who}" if who else f"`forbid.{key}`"
        yield from ((f"{label} {what}", head.forbid.place.at(key)) for what in find(base.forbid, head.forbid))


def _lost(old: Iterable[str], new: Iterable[str]) -> Iterator[str]:
    if lifted := sorted({*old} - {*new}):
        yield f"loses {names(lifted, 20)}"


def _exemptions(base: Forbid, head: Forbid) -> Iterator[str]:
    for one in _new_or_longer(base.exemptions, head.exemptions, lambda one: (one.server, one.tool)):
        of = f" of {code(one.server)}" if one.server else ""
        yield f"gains or extends {code(one.tool)}{of}, which counts once it is merged: {code(one.reason)}"


def _combinations(base: Forbid, head: Forbid) -> Iterator[str]:
    for old in base.together:
        still_held = any(
            all(any({*wider} >= {*narrower} for narrower in old.sets) for wider in new.sets) for new in head.together
        )
        if not still_held:
            yield f"loses or narrows the entry for {' with '.join(names(one, 3) for one in old.sets)}"


LAYER_KEYS: Mapping[str, Callable[[Layer, Layer], _Loosenings]] = {
    "extends": _never,  # `compare` finds the layers that are dropped, however they were reached
    "forbid": _general,
    "allow": _origins,
    "hermes": _releases,
    "rules": _rules,
    "waivers": _waivers,
    "variables": _variables,
    "watch_ms": _watch,
    "configs": _configs,
    "servers": _named,
}
SCOPE_KEYS: Mapping[str, Callable[[Scope, Scope, str], _Loosenings]] = {
    "forbid": _forbid,
    "inventory": _inventory,
    "launch": _stand_in,
    "platforms": _platforms,
    "smoke": _smoke,
    "risks": _risks,
    "upgrade": _upgrade,
}
FORBID_KEYS: Mapping[str, Callable[[Forbid, Forbid], Iterator[str]]] = {
    "tools": lambda base, head: _lost(base.tools, head.tools),
    "risks": lambda base, head: _lost(base.risks, head.risks),
    "except": _exemptions,
    "together": _combinations,
}
