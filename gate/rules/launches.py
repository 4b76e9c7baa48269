"""Ways of starting a server that put it, or its credentials, at risk."""

import re
from collections.abc import Iterator

from gate.basics.network import is_public
from gate.basics.phrases import code
from gate.launch.prepare import settings
from gate.model.finding import Finding
from gate.rules.state import ServerState
from gate.secrets.credentials import credentials_in, is_placeholder, shown_key


def review(state: ServerState) -> Iterator[Finding]:
    server = state.server
    name, spec = code(server.name), server.spec
    for route, text, key in settings(server.place.data):
        place = server.place.at(*route).value
        # `bearer_token_env_var` and the like hold a variable's name, and a path leads to a credential kept elsewhere.
        literal = any(map(_is_literal, credentials_in(text, key)))
        if literal and not re.match("env_|.*_env_var", str(route[0])):
            field = ".".join(shown_key(step) for step in route[:2] if isinstance(step, str))
            message = f"{name} has a credential written out in {code(field)}"
            yield state.finding("literal-credential", message, "revoke it, and use a variable", place=place)
        if text[:7].lower() == "http://" and route[0] != "env" and is_public(text):
            yield state.finding("plain-http", f"{name} reaches a public host with no TLS", "use https", place=place)
        if (key, text) == ("NODE_TLS_REJECT_UNAUTHORIZED", "0"):
            yield state.finding("tls-off", f"{name} checks no certificate", "use `NODE_EXTRA_CA_CERTS`", place=place)
    if spec.url and spec.ssl_verify is False:
        place = server.place.at("ssl_verify")
        yield state.finding("tls-off", f"{name} checks no certificate", "give the path of its CA bundle", place=place)


def _is_literal(value: str) -> bool:
    return len(value) > 3 and value[0] not in "/~." and not is_placeholder(value)
