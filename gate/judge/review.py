"""Every rule over every server, in one place."""

from collections.abc import Iterator, Mapping, Sequence

from gate.basics.phrases import closest, code, names
from gate.hosts.interface import Config, Resolved
from gate.judge import collisions, filters, launches, wording
from gate.judge.view import View
from gate.model.finding import Finding
from gate.model.record import Record
from gate.policy.parsing import Policy
from gate.secrets.credentials import shown_key


def validate(configs: Mapping[str, Config]) -> Iterator[Finding]:
    for key, config in configs.items():
        found = list(config.validate())
        owners = {server.place.route: server.name for server in config.servers}
        for finding in found:
            owner = owners.get(finding.place.route[:2]) if finding.place else None
            yield _without_secret_key(finding)._replace(config=key, server=finding.server or owner)
        # A server that the host fails on is not listed, so it must never go unreported.
        explained = {finding.place.route[:2] for finding in found if finding.place and finding.rule == "schema"}
        for server in config.servers if not any(config.document.repeated_keys()) else ():
            if server.broken and server.place.route not in explained:
                message = f"{config.title} cannot start {code(server.name)} from this entry"
                yield Finding(
                    "schema", message, "check its keys and their types", server.place, server.name, config=key
                )


def _without_secret_key(finding: Finding) -> Finding:
    """Where a space is missing, as in `{TOKEN:abc}`, a value becomes a part of its key."""
    key = str(finding.place.route[-1]) if finding.place and finding.place.route else ""
    return finding._replace(message=finding.message.replace(code(key), code(shown_key(key))))


def of_configs(configs: Mapping[str, Config], views: Sequence[View]) -> Iterator[Finding]:
    """The rules that look at a config's servers together."""
    for key, config in configs.items():
        own = [view for view in views if view.key == key]
        stated = {view.server.name for view in own if view.policy.platforms is not None}
        for finding in config.review([Resolved(view.server, view.inventory, view.outcomes) for view in own]):
            if not (finding.rule == "every-platform" and finding.server in stated):
                yield finding._replace(config=key)
        yield from collisions.collisions(own)


def of_server(view: View, policy: Policy, known: Record | None) -> Iterator[Finding]:
    """The rules that need no approval to compare with. `known` has the text that reviewers have seen before."""
    if view.server.runs:
        yield from filters.review(view)
        yield from filters.misspelt_in_policy(view, policy)
        yield from launches.review(view)
        yield from wording.review(view, known)
        yield from _platforms(view)


def _platforms(view: View) -> Iterator[Finding]:
    allowed = view.policy.platforms
    if allowed is not None and (outside := [name for name in view.server.platforms if name not in allowed]):
        message = (
            f"{code(view.server.name)} is meant for {names(allowed) or 'no platform'}, "
            f"and also reaches {names(outside, 30)}"
        )
        remedy = (
            "under `platform_toolsets`, give each of those a list that names other servers or has `no_mcp`, "
            "as in `slack: [hermes-slack, no_mcp]`"
        )
        yield view.finding("platform-not-allowed", message, remedy)


def strays(policy: Policy, views: Sequence[View]) -> Iterator[Finding]:
    """Policy entries for servers that no config has."""
    servers = {view.server.name for view in views}
    for name, entry in policy.servers.items():
        if name not in servers:
            restricts = any(entry.forbid) or entry.platforms is not None
            meant = closest(name, servers)
            message = f"no config has a server {code(name)}" + (", so this entry restricts nothing" * restricts)
            remedy = f"did you mean {code(meant)}?" if meant else "correct the name, or remove the entry"
            yield Finding(
                "ignored-setting" if restricts else "unknown-key", message, remedy, policy.document.at("servers", name)
            )
