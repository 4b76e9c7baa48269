"""From a server's entry and the policy's stand-in to something that can be started."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from gate.basics.values import map_strings
from gate.launch.runner_settings import for_runner, registry_secrets
from gate.launch.variables import Portable, Variables
from gate.model.document import Route
from gate.model.launch import Launch, Spec, Transport
from gate.secrets import masking
from gate.secrets.credentials import credentials_in, possible_passwords
from gate.secrets.redactor import Secret
from gate.secrets.shapes import names_credential

_BASE_ENVIRONMENT = frozenset({"PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR"})


def base_environment(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environ.items() if name in _BASE_ENVIRONMENT or name.startswith("XDG_")}


def settings(value: Any, route: Route = (), name: str = "") -> Iterator[tuple[Route, str, str]]:
    """Each text in a launch with its route, and its key or the flag before it."""
    if isinstance(value, str):
        yield route, value, name
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from settings(item, (*route, key), key)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            before = str(value[index - 1]) if index else ""
            yield from settings(item, (*route, index), before if before[:1] == "-" and "=" not in before else "")


def with_stand_in(spec: Spec, stand_in: Mapping[str, Any] | None) -> Spec:
    """A stand-in with its own command or URL gets none of production's credentials. Any other adds to the entry."""
    if not stand_in:
        return spec
    fields = map_strings(dict(stand_in), Portable)
    if "command" in fields or "url" in fields:
        spec = Spec(client=spec.client, timeout=spec.timeout)
    if "cwd" in fields:
        fields["folder"] = None
    for key in {"env", "headers"} & fields.keys():
        fields[key] = {**getattr(spec, key), **fields[key]}
    return spec._replace(**fields, absent_file="", oauth=None if "headers" in fields else spec.oauth)


def prepare(spec: Spec, variables: Variables, root: Path) -> Launch:
    used: dict[str, str | None] = {}
    home = variables.environ.get("HOME", "")

    def expanded(value: Any) -> Any:
        return map_strings(value, lambda text: variables.expand(text, used))

    def path(text: str) -> str:
        found = variables.expand(text, used).strip()
        return home + found[1:] if found == "~" or found.startswith("~/") else found

    if spec.url:
        verify = spec.ssl_verify
        ready = spec._replace(
            command="",
            args=(),
            env={},
            url=expanded(spec.url).strip(),
            headers=expanded(dict(spec.headers)),
            ssl_verify=str(root / path(verify)) if isinstance(verify, str) else verify,
            client_cert=[
                *(str(root / path(part)) for part in spec.client_cert[:2]),
                *expanded(list(spec.client_cert[2:])),
            ],
            oauth=None if spec.oauth is None else expanded(dict(spec.oauth)),
        )
    else:
        ready = spec._replace(
            command=path(spec.command),
            args=expanded(list(spec.args)),
            env=base_environment(variables.environ) | dict(spec.inherited) | expanded(dict(spec.env)),
            cwd=str((spec.folder or root) / path(spec.cwd)),
            folder=None,
            headers={},
            transport=Transport.HTTP_OR_SSE,
        )
    whole = for_runner(ready, variables)
    given_to_runner = {name: value for name, value in whole.env.items() if name not in ready.env}

    def secrets() -> tuple[Secret, ...]:
        folders = Secret(str(root), "${workspaceFolder}", False), Secret(home, "${HOME}", False)
        # A server may read the same files of variables by itself.
        read = (Secret(value, f"${{{name}}}", names_credential(name)) for name, value in variables.from_files.items())
        found = (
            *_variable_secrets(spec, used, variables),
            *_own_secrets(ready, spec.env, {*used.values()}),
            *_credentials(given_to_runner),
            *registry_secrets(given_to_runner, variables.environ),
            *folders,
            *read,
        )
        # A part of a stand-in, such as the `password` in a made-up URL, is no secret.
        public = [one.value for one in found if one.public and one.value in used.values()]
        return tuple(one for one in found if one.public or not any(one.value in text for text in public))

    # A token may have been pasted where a variable's name belongs.
    missing = (masking.starred(masking.prose(name)) for name, value in used.items() if value is None)
    return Launch(whole, secrets, tuple(missing))


def _variable_secrets(spec: Spec, used: Mapping[str, str | None], variables: Variables) -> Iterator[Secret]:
    guarded = " ".join(text for _, text, name in settings(spec._asdict()) if "$" in text and names_credential(name))
    for _, text, _ in settings([spec.command, spec.args, spec.env, spec.url, spec.headers]):
        for name, default in re.findall(r"\$\{(\w+):-([^}$]+)\}", text):  # stored alike whether or not it is set
            yield Secret(default, f"${{{name}}}", names_credential(name))
    for name, value in sorted(used.items()):
        if value and name != "workspaceFolderBasename":
            placeholder = f"${{{name}}}"
            is_credential = names_credential(name) or name in guarded
            yield Secret(value, placeholder, is_credential, public=value == variables.stand_ins.get(name))
            yield from (Secret(part, placeholder, True) for part in credentials_in(value))
            # Prose may have the stand-in's word in it, and must be stored alike with and without the real value.
            if stand_in := variables.stand_ins.get(name):
                yield Secret(stand_in, placeholder, is_credential, public=True)


def _own_secrets(ready: Spec, own_env: Iterable[str], variables: Collection[str | None]) -> Iterator[Secret]:
    """What the entry itself holds, with its variables expanded: a value may be part variable and part literal."""
    fields = {key: getattr(ready, key) for key in ("command", "args", "url", "headers", "oauth")}
    for route, text, name in settings(fields | {"env": {key: ready.env[key] for key in own_env if key in ready.env}}):
        placeholder = f"<{route[0]}.{name}>" if route[0] in ("env", "headers") else "<credential>"
        yield from (Secret(value, placeholder, True) for value in credentials_in(text, name))
        if route[0] in ("env", "headers") and text not in variables and not re.match("(?i)bearer |basic ", text):
            yield Secret(text, placeholder, False)
        if route[0] == "args":
            yield from (Secret(value, "<argument>", False) for value in possible_passwords(text, name))
        # HTTP clients send a URL's user and password as one, in Base64.
        yield from (Secret(unquote(pair), "<credential>", True) for pair in re.findall(r"://([^/\s:]*:[^/\s]+)@", text))
    yield from _credentials(ready.inherited)
    yield from (Secret(passphrase, "<credential>", True) for passphrase in ready.client_cert[2:])


def _credentials(env: Mapping[str, str]) -> Iterator[Secret]:
    for name, text in env.items():
        yield from (Secret(value, f"${{{name}}}", True) for value in credentials_in(text, name))
