"""What a package runner gets beyond its entry: the user's way to a registry, and less work to do."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from gate.launch.command_line import command_line
from gate.launch.runners import Invocation, Tool, invocation_of
from gate.launch.variables import Variables
from gate.model.launch import Spec
from gate.model.origin import OriginKind
from gate.secrets.redactor import Secret
from gate.secrets.shapes import names_credential
from gate.system import files

# Every launch is prepared here, so a file that a runner wrote in this run is newer than this.
RUN_BEGAN = time.time()

_NETWORK = r"(?i:(?:https?|all|no)_proxy)|SSL_CERT_(?:FILE|DIR)|SSL_CLIENT_CERT"
_USERS_SETTINGS = {
    # Under `npx` or `npm run`, npm also exports what it was asked to do.
    OriginKind.NPM: rf"{_NETWORK}|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|COREPACK_NPM_REGISTRY"
    r"|(?i:npm_config_(?!(?:call|package|workspaces?|global|yes)$).+)",
    OriginKind.PYPI: rf"{_NETWORK}|REQUESTS_CA_BUNDLE|UV_(?!PUBLISH_|GITHUB_TOKEN|ENV_FILE).+"
    r"|PIP_(?:(?:EXTRA_)?INDEX_URL|CERT|CLIENT_CERT|PROXY|CONFIG_FILE)",
}
_OWN_FOLDERS = r"(?i)npm_config_(?:cache|prefix|logs.dir|userconfig)|UV_\w+_DIR|XDG_(?:CACHE|DATA|STATE)_HOME"

_DEFAULTS = {
    Tool.NPM: {
        "npm_config_audit": "false",
        "npm_config_fund": "false",
        "npm_config_update_notifier": "false",
        # Otherwise it picks a release from a fresh list, and fails to find it in one that it cached minutes ago.
        "npm_config_prefer_online": "true",
        # By itself npm waits 70 seconds for a registry that is down, and the server's time runs out with no cause.
        "npm_config_fetch_retry_mintimeout": "500",
        "npm_config_fetch_retry_maxtimeout": "3000",
    },
    # It would go on running the release that it saw first, for a day.
    Tool.PNPM: {"npm_config_dlx_cache_max_age": "0", "pnpm_config_dlx_cache_max_age": "0"},
}


def for_runner(spec: Spec, variables: Variables) -> Spec:
    """`spec` is expanded. Any other program than a package runner gets nothing more."""
    invocation = invocation_of(command_line(spec).words)
    if not invocation:
        return spec
    kind = invocation.runner.kind
    # A repository's file of variables does not speak for the user.
    environ = {
        name: value
        for name, value in variables.environ.items()
        if value not in (variables.committed.get(name), variables.from_files.get(name))
    }
    wanted = {variable for _, variable in _named_in_npm_settings(environ)} if kind is OriginKind.NPM else set()
    users = {
        name: value
        for name, value in environ.items()
        if value and (name in wanted or re.fullmatch(_USERS_SETTINGS[kind], name))
    }
    env = _overlaid(_overlaid(_DEFAULTS.get(invocation.runner.tool, {}), users), spec.env)
    return _with_fresh_index(spec._replace(env=env), invocation)


def registry_secrets(given: Mapping[str, str], environ: Mapping[str, str]) -> Iterator[Secret]:
    """Among the variables that a runner was `given`. One that a token's setting names is a token, whatever its name."""
    for setting, variable in _named_in_npm_settings(environ) if given else ():
        if variable in given:
            yield Secret(given[variable], f"${{{variable}}}", names_credential(setting))


def as_other_user(environ: Mapping[str, str], name: str, home: str) -> dict[str, str]:
    """That user can neither write to this one's caches, nor find the settings in this one's home."""
    settings = _overlaid(_as_variables(_users_npmrc(environ)), environ)
    uv_toml = Path(environ.get("HOME", "/"), ".config/uv/uv.toml")
    if "XDG_CONFIG_HOME" not in environ and uv_toml.is_file():
        settings.setdefault("UV_CONFIG_FILE", str(uv_toml))
    kept = {variable: value for variable, value in settings.items() if not re.fullmatch(_OWN_FOLDERS, variable)}
    return kept | {"HOME": home, "USER": name}


def _overlaid(lower: Mapping[str, str], upper: Mapping[str, str]) -> dict[str, str]:
    """npm takes a variable in either case, so two spellings of one must not meet."""

    def plain(name: str) -> str:
        return name.lower().replace("-", "_")

    taken = set(map(plain, upper))
    return {name: value for name, value in lower.items() if plain(name) not in taken} | dict(upper)


def _users_npmrc(environ: Mapping[str, str]) -> str:
    named = environ.get("npm_config_userconfig") or environ.get("NPM_CONFIG_USERCONFIG")
    path = Path(named or Path(environ.get("HOME", "/"), ".npmrc"))
    return files.decode(path, files.read(path) or b"") if os.access(path, os.R_OK) else ""


def _as_variables(npmrc: str) -> dict[str, str]:
    lines = re.findall(r"(?m)^[ \t]*([^\s;#=]+)[ \t]*=[ \t]*(.*?)\s*$", npmrc)
    return {f"npm_config_{key}": value.strip("\"'") for key, value in lines}


def _named_in_npm_settings(environ: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each setting with a variable that it names, as in `_authToken=${NODE_AUTH_TOKEN}`.

    A repository's `.npmrc` cannot ask for a variable.
    """
    settings = _as_variables(_users_npmrc(environ)) | dict(environ)
    return [
        (setting, variable)
        for setting, value in settings.items()
        if setting.lower().startswith("npm_config_")
        for variable in re.findall(r"\$\{(\w+)\??\}", value)
    ]


def _with_fresh_index(spec: Spec, invocation: Invocation) -> Spec:
    """uv and pipx would answer from their caches without asking whether a package has moved."""
    last = invocation.start[-1].position
    is_offline = "--offline" in map(str, invocation.options) or "UV_OFFLINE" in spec.env
    if not invocation.operand or invocation.operand.position == last or is_offline:  # or within a shell's script
        return spec
    match invocation.runner.tool:
        case Tool.UV:
            flags = [f"--refresh-package={package.name}" for package in invocation.packages()]
        case Tool.PIPX:
            flags = ["--no-cache"]
        case _:
            flags = []
    return spec._replace(args=[*spec.args[:last], *flags, *spec.args[last:]])
