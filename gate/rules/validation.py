"""What is wrong with a config as it is written."""

from collections.abc import Iterator

from gate.basics.phrases import code
from gate.hosts.interface import Config
from gate.model.document import Place
from gate.model.finding import Finding
from gate.secrets.credentials import shown_key


def validate(key: str, config: Config) -> Iterator[Finding]:
    entries = {(server.place.document, server.place.route): server.name for server in config.servers}

    def owner(place: Place | None) -> str | None:
        outer = ((place.document, place.route[:length]) for length in range(len(place.route) + 1)) if place else ()
        return next((entries[one] for one in outer if one in entries), None)

    found = [_masked(one)._replace(config=key, server=one.server or owner(one.place)) for one in config.validate()]
    yield from found
    # A server that the host fails on is not listed, so it must never go unreported.
    explained = {finding.server for finding in found if finding.rule in ("schema", "refused-server")}
    for server in config.servers:
        if server.broken and server.name not in explained and not any(config.document.repeated_keys()):
            message = f"{config.title} cannot start {code(server.name)} from this entry"
            yield Finding("schema", message, "check its keys and their types", server.place, server.name, config=key)


def _masked(finding: Finding) -> Finding:
    """Where a space is missing, as in `{TOKEN:abc}`, a value becomes a part of its key."""
    key = str(finding.place.route[-1]) if finding.place and finding.place.route else ""
    return finding._replace(message=finding.message.replace(code(key), code(shown_key(key))))
