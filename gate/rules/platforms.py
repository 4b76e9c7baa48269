"""The rules for a platform, which look at all that one agent gets there."""

from collections.abc import Iterator, Mapping, Sequence

from gate.basics.phrases import code, names
from gate.model.finding import Finding, Fix, Severity
from gate.policy.levels import Levels
from gate.policy.model import Combination
from gate.policy.terms import Ban, Limit, covers
from gate.rules.bans import Bans
from gate.rules.state import ServerState
from gate.rules.tool_names import Former

_CLOSE = "`mcp-gate tighten` closes them, and keeps each platform's built-in tools"
_WHOLE_AGENT = ""  # the one platform of a host that has none


def not_allowed(servers: Sequence[ServerState], levels: Levels) -> Iterator[Finding]:
    """By server or by platform, whichever takes fewer findings: an upgrade of the host opens one for all servers."""
    outside = {}
    for state in servers:
        found = _outside(state)
        own = list(_of_server(state, found))
        if any(map(levels.leaves, own)):
            outside[state] = found
        else:  # a waiver for one server would not match a finding about several
            yield from own
    platforms = dict.fromkeys(platform for found in outside.values() for platform in found)
    if len(platforms) >= len(outside):
        for state, found in outside.items():
            yield from _of_server(state, found)
        return
    for platform in platforms:
        limits = {state: found[platform] for state, found in outside.items() if platform in found}
        first, limit = min(limits.items(), key=lambda pair: not pair[1].layer.is_above)
        reached = names((state.name for state in limits), 20)
        yield first.finding(
            "platform-not-allowed",
            f"{code(platform)} is open to {reached}, which {limit.layer.cite(limit.place)} does not allow",
            _CLOSE,
            server=first.name if len(limits) == 1 else None,
            binding=limit.layer.is_above,
        )


def opened_unseen(state: ServerState, earlier: ServerState, levels: Levels) -> Iterator[Finding]:
    """The lockfile has no platform that the policy does not allow. Where that passes, only the base shows a new one."""
    gained = {one: limit for one, limit in _outside(state).items() if one not in earlier.server.platforms}
    graded = levels.grade(_of_server(state, gained)).findings
    if gained and not any(one.severity is Severity.ERROR for one in graded):
        message = f"{code(state.name)} now reaches {names(gained, 8)}"
        remedy = "close that, or allow it under the policy's `platforms` and run `mcp-gate lock`"
        yield state.finding("new-platform", message, remedy, fix=Fix.TIGHTEN)


def escaped_by_renaming(state: ServerState, formers: Sequence[Former]) -> Iterator[Finding]:
    """A layer knows a server by its name, and what it allowed under the old one binds the change that renames it."""
    limits = [limit for former in formers if former.state for limit in former.state.terms.platforms]
    unreported = list(filter(state.terms.allows_platform, state.server.platforms))
    for limit in limits:
        if limit.layer.is_above and (reached := [one for one in unreported if not covers(limit.allowed, one)]):
            remedy = "close them, and have the layer name the server as it is now called"
            yield _reaches(state, reached, limit)._replace(remedy=remedy, fix=Fix.EDIT)


def _outside(state: ServerState) -> dict[str, Limit]:
    """Each platform that it should not be on, with the topmost list that says so."""
    return {
        platform: limit
        for limit in sorted(state.terms.platforms, key=lambda limit: limit.layer.is_above)
        for platform in state.server.platforms
        if not covers(limit.allowed, platform)
    }


def _of_server(state: ServerState, outside: Mapping[str, Limit]) -> Iterator[Finding]:
    for limit in state.terms.platforms:
        if reached := [platform for platform, cause in outside.items() if cause is limit]:
            yield _reaches(state, reached, limit)


def _reaches(state: ServerState, platforms: Sequence[str], limit: Limit) -> Finding:
    message = (
        f"{code(state.name)} reaches {names(platforms, 30)}, and {limit.layer.cite(limit.place)} "
        f"means it for {names(limit.allowed) or 'no platform'}"
    )
    return state.finding("platform-not-allowed", message, _CLOSE, binding=limit.layer.is_above)


def combinations(servers: Sequence[ServerState], bans: Mapping[ServerState, Bans]) -> Iterator[Finding]:
    """An entry that several layers have is reported once. The base's copy may find more, after a renaming."""
    entries = {one: ban for state in servers for ban in bans[state].all for one in ban.forbid.together}
    broken = set()
    for combination, ban in entries.items():
        if combination.sets not in broken and (found := list(_combination(servers, bans, ban, combination))):
            broken.add(combination.sets)
            yield from found


def _combination(
    servers: Sequence[ServerState], bans: Mapping[ServerState, Bans], ban: Ban, combination: Combination
) -> Iterator[Finding]:
    def tools_in(patterns: tuple[str, ...], state: ServerState) -> list[str]:
        known_as = bans[state].names_under(ban.layer)
        return [one.name for one in state.registered if known_as.matching(patterns, one)]

    members = [{state: tools_in(patterns, state) for state in servers} for patterns in combination.sets]
    config = servers[0].config
    platforms_with: dict[tuple[tuple[str, ...], ...], list[str]] = {}
    for platform in config.platforms or (_WHOLE_AGENT,):
        there = [state for state in servers if platform in (_WHOLE_AGENT, *state.server.platforms)]
        tools = tuple(tuple(name for state in there for name in found[state]) for found in members)
        if all(tools):
            platforms_with.setdefault(tools, []).append(platform)
    for tools, platforms in platforms_with.items():
        where = f"on {names(platforms, 30)}, the agent" if config.platforms else "the agent"
        message = (
            f"{where} of {code(servers[0].key)} has {' together with '.join(map(names, tools))}, "
            f"which {ban.layer.cite(combination.place)} forbids"
        )
        yield Finding(
            "forbidden-combination",
            f"{message}: {code(combination.reason)}" if combination.reason else message,
            "filter out the tools of one set, or keep their servers on different platforms",
            next(state.server.place for state, found in members[-1].items() if tools[-1][0] in found),
            config=servers[0].key,
        )


def built_in_shell(servers: Sequence[ServerState]) -> Iterator[Finding]:
    banned = [(state, ban) for state in servers for ban in state.terms.bans if "execute" in ban.forbid.risks]
    if not banned:
        return
    (first, ban), shells = banned[0], servers[0].config.own_shells()
    open_to = [
        platform
        for platform in shells
        if any(one.server is None or platform in state.server.platforms for state, one in banned)
    ]
    if open_to:
        message = (
            f"{ban.layer.cite(ban.forbid.place.at('risks'))} forbids `execute`, "
            f"and the host's own shell is still on {names(open_to, 30)}"
        )
        remedy = "take it off those platforms, or waive this where the agent is meant to have one"
        yield Finding("built-in-shell", message, remedy, shells[open_to[0]], config=first.key)
