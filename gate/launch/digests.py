"""A digest for each field of a launch, by which a check tells that a server is started differently."""

from collections.abc import Mapping
from typing import Any

from gate.basics.values import canonical, digest
from gate.launch.prepare import settings, with_stand_in
from gate.launch.variables import Personal, Variables
from gate.model.launch import Spec, Transport


def digests(spec: Spec, stand_in: Mapping[str, Any] | None, variables: Variables) -> dict[str, str]:
    return {field: field_digest(field, value) for field, value in fields(spec, stand_in, variables).items()}


def field_digest(field: str, value: Any) -> str:
    return digest(canonical([field, value]))


def fields(spec: Spec, stand_in: Mapping[str, Any] | None, variables: Variables) -> dict[str, Any]:
    """As the repository has them: no value of this machine is among them."""
    found = _own_fields(spec)
    used: dict[str, str | None] = {}
    for _, text, _ in settings([found, _own_fields(with_stand_in(spec, stand_in))]):
        variables.expand(text, used)
    found |= _committed(list(used), variables)
    return found | ({"stand-in": stand_in} if stand_in else {})


def _own_fields(spec: Spec) -> dict[str, Any]:
    """Only those that are used: an entry may have both a command and a URL."""
    if spec.url:
        found: dict[str, Any] = {"url": spec.url, **_each("headers", spec.headers), **_each("oauth", spec.oauth or {})}
        found |= {"auth": "oauth"} if spec.oauth is not None else {}
        found |= {"transport": "sse"} if spec.transport == Transport.SSE else {}
        found |= {"client_cert": list(spec.client_cert)} if spec.client_cert else {}
    else:
        found = {"command": spec.command, "args": list(spec.args), "cwd": spec.cwd, **_each("env", spec.env)}
        found = {field: value for field, value in found.items() if value or field.startswith("env.")}
    return found | _each("inherited", spec.inherited) | dict(spec.choices)


def _each(field: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{field}.{name}": value for name, value in values.items() if not isinstance(value, Personal | None)}


def _committed(names: list[str], variables: Variables) -> dict[str, str]:
    """The committed values of these variables, and of those that such a value refers to."""
    found: dict[str, str] = {}
    while names:
        name = names.pop()
        if name in variables.committed and (field := f"${{{name}}}") not in found:
            found[field] = value = variables.committed[name]
            names += [other for other in variables.committed if "$" in value and other in value]
    return found
