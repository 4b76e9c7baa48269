"""Where a launch's code comes from, told from what the repository says alone.

Whatever may run more than its packages also has a `command:` origin, so that no list of packages allows it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from gate.basics.network import is_public
from gate.launch.command_line import CommandLine, command_line
from gate.launch.containers import container_of
from gate.launch.runners import Flag, Invocation, Word, invocation_of, program_name
from gate.launch.variables import BRACES, Portable, Variables
from gate.model.launch import Spec
from gate.model.origin import UNREADABLE, Origin, OriginKind
from gate.secrets.credentials import credentials_in

_INSTALLED = r"(?:(?:/usr|/usr/local|/opt/homebrew|~/\.local|~/\.cargo|~/\.bun)?/bin/)?[\w.-]+"
# With `--package` or `--from`, a runner starts any program of the machine.
_RUNS_ANYTHING = (
    r"(?s).*[^\w.@-].*|(?:(?:ba|da|z|k|c|tc|fi)?sh|node(?:js)?|deno|bunx?|p?np[mx]|yarn|corepack|uvx?|pipx?|python|pypy"
    r"|perl|ruby|php|lua|java|go|[gmn]?awk|sed|find|xargs|env|exec|eval|command|nohup|nice|time(?:out)?|setsid|stdbuf"
    r"|flock|sudo|su|busybox|make|git|ssh|curl|wget|nc|socat|tar|docker|podman|cmd|pwsh|powershell)[\d.]*(?:\.exe)?"
)
_REGISTRY_VARIABLE = {
    OriginKind.NPM: r"(?i)(?:p?npm|bun)_config_(?:@.+:)?registry|yarn_(?:npm_)?registry(?:_server)?",
    OriginKind.PYPI: r"(?i)(?:uv|pip)_(?:(?:default_|extra_)?index(?:_url)?|find_links)",
}
_LOADS_CODE = (
    r"(?i)PATH|HOME|ENV|BASH_ENV|BASH_FUNC_.*|ZDOTDIR|PREFIX|XDG_(?:CONFIG|CACHE|DATA)_\w+|(?:LD|DYLD)_\w+|NODE_PATH"
    r"|NODE_OPTIONS|PYTHON(?:PATH|HOME|USERBASE|WARNINGS)|(?:p?npm_config|yarn|bun|corepack|uv|pipx?)_.+"
    r"|DOCKER_(?:HOST|CONTEXT|CONFIG)|CONTAINERS?_(?:HOST|CONNECTION|\w*CONF\w*)"
)
_HARMLESS = (
    r"(?i)npm_config_(?:yes|loglevel|audit|fund|update_notifier|progress|ignore_scripts|prefer_o(?:n|ff)line)=.*"
    r"|uv_(?:no_progress|native_tls|system_certs|http_timeout|link_mode|compile_bytecode|index_\w+_(?:username|password))=.*"
    r"|UV_PYTHON=[\d.]+|NODE_OPTIONS=(?: *--(?:max-[\w-]+=\d+|no-[\w-]+|experimental-(?:vm-modules|fetch)|use-\w+-ca))*"
)
_TRUST = ("NODE_EXTRA_CA_CERTS", "NODE_TLS_REJECT_UNAUTHORIZED", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")

_FETCHES_NOTHING = {"--no-install", "--no", "--offline"}
_FIXED = r"(?s)(?:[./~$]|file:).*|.+[@#](?:[0-9a-f]{7,40}|v?\d+\.\d+\.\d+[\w.+-]*)(?:#.*)?"

# Programs that pass on the tools of a server elsewhere. All but the first can also start one.
_BRIDGES = ("mcp-remote", "mcp-proxy", "supergateway", "fastmcp")
_BRIDGE_WORD = r"run|--(?:transport(?:=.*)?|sse|streamableHttp|debug)|sse|streamablehttp|stdio"
_HEADER_FLAGS = ("--header", "--headers", "-H", "--oauth2Bearer")
_URL = r"(?is)\s*(?:--?[\w-]+=)?((?:(?:https?|wss?):|\$).*)"


def origins_of(spec: Spec, variables: Variables) -> tuple[Origin, ...]:
    """The same on every machine, and free of secrets."""
    if spec.url:
        return (_url(_as_committed(spec.url, variables)),)
    if not spec.command:
        return ()
    committed = spec._replace(
        command=_as_committed(spec.command, variables),
        args=[_as_committed(text, variables) for text in spec.args],
        env={name: _as_committed(text, variables) for name, text in spec.env.items()},
    )
    line = command_line(committed)
    return tuple(dict.fromkeys([*map(_command, line.wrappers), *_origins(line)]))


def may_run_repository_code(spec: Spec, origins: Sequence[Origin]) -> bool:
    """Whether a change to another file of the repository could change what the server offers."""
    if not origins or any(one.kind is OriginKind.COMMAND or not one.is_certain for one in origins):
        return True
    if any(one.kind is OriginKind.URL and not is_public(f"//{one.name}") for one in origins):
        return True  # an earlier step may have started it
    if spec.url:
        return False
    line = command_line(spec)
    if container := container_of(line.words):
        is_built_here = "/" not in container.image.name or container.image.name.startswith("localhost")
        sees_files = any(flag.startswith(("-v", "--volume", "--mount", "--env-file")) for flag in container.flags)
        return is_built_here or container.image.floats or sees_files
    invocation = invocation_of(line.words)
    given = [*(word.text for word in invocation.arguments), *line.env.values()] if invocation else []
    return bool(spec.cwd) or not invocation or any(map(_may_name_file, given))


def fetches_unknown_code(spec: Spec) -> bool:
    """Whether a runner is asked for something that is no registry's package, and neither a commit nor a file here."""
    invocation = None if spec.url else invocation_of(command_line(spec).words)
    if invocation is None or not _FETCHES_NOTHING.isdisjoint(spec.args):
        return False
    others = [word.text for word in invocation.requested() if not invocation.package(word)]
    return not invocation.operand or any(re.search("[:/]", text) and not re.fullmatch(_FIXED, text) for text in others)


def _as_committed(text: str, variables: Variables) -> str:
    """A variable that the repository does not settle stays, without its default, which may be a secret."""

    def substitute(reference: re.Match[str]) -> str:
        name = reference["name"] or reference["bare"]
        value = variables.committed.get(name)
        return value if value and "$" not in value and name not in variables.stand_ins else f"${{{name}}}"

    return re.sub(BRACES if isinstance(text, Portable) else variables.syntax, substitute, text) if "$" in text else text


def _origins(line: CommandLine) -> Iterator[Origin]:
    first = line.words[0]
    is_installed = bool(re.fullmatch(_INSTALLED, first.text))
    is_plain = is_installed and not _loads_code(line.env)
    in_repository = not is_installed and not re.match(r"[/~]|\$\{(?:HOME|userHome)\}|[A-Za-z]:\\", first.text)
    if not in_repository and (invocation := invocation_of(line.words)):
        yield from _of_runner(invocation, first, line.env, is_plain)
    elif not in_repository and (container := container_of(line.words)):
        if not is_plain or container.replaces_entrypoint:
            yield _command(first)
        yield container.image
        yield from _bridged(container.image.name, container.arguments)
    else:
        yield _command(first)
        yield from _bridged(first.text, line.words[1:])


def _loads_code(env: Mapping[str, str]) -> bool:
    """Registries aside, which an origin names."""
    names = [name for name in env if not any(re.fullmatch(one, name) for one in _REGISTRY_VARIABLE.values())]
    is_intercepted = any(name.upper().endswith("_PROXY") for name in env) and any(name in env for name in _TRUST)
    return is_intercepted or any(
        re.fullmatch(_LOADS_CODE, name) and not re.fullmatch(_HARMLESS, f"{name}={env[name]}") for name in names
    )


def _of_runner(invocation: Invocation, runner: Word, env: Mapping[str, str], is_plain: bool) -> Iterator[Origin]:
    requested = {word: invocation.package(word) for word in invocation.requested()}
    registries = _registries(invocation, env)
    names_interpreter = not all(re.fullmatch(r"[a-z]*[\d.<>=,@]+", one.text) for one in invocation.values(Flag.PYTHON))
    is_readable = bool(requested) and all(requested.values()) and len(registries) < 2
    if not (is_plain and is_readable) or names_interpreter or invocation.values(Flag.OTHER_CODE):
        yield _command(runner)
    for word, package in requested.items():
        if package:
            yield package._replace(registry=registries[0]) if registries else package
        elif link := re.search(r"[a-z]+://.*", word.text):
            yield _url(link[0])
    yield from (Origin(OriginKind.URL, host) for host in registries[1:])
    if invocation.program and re.fullmatch(_RUNS_ANYTHING, invocation.program.text):
        yield _command(invocation.program)
    for package in filter(None, requested.values()):
        yield from _bridged(package.name, invocation.arguments)


def _registries(invocation: Invocation, env: Mapping[str, str]) -> list[str]:
    """The hosts of those that the launch names."""
    texts = [word.text for word in invocation.values(Flag.REGISTRY)]
    texts += [text for name, text in env.items() if re.fullmatch(_REGISTRY_VARIABLE[invocation.runner.kind], name)]
    links = [link for text in texts for link in re.split(r"[\s,]+", text) if link]
    return sorted({_url(re.sub(r"^[\w-]+=", "", link)).name for link in links})


def _bridged(program: str, arguments: Sequence[Word]) -> Iterator[Origin]:
    bridge = program_name(program)
    if bridge not in _BRIDGES:
        return
    remaining = iter(arguments)
    for word in remaining:
        if word.text in _HEADER_FLAGS:
            header = next(remaining, word)
            if bridge == "mcp-proxy" and ":" not in header.text:  # its name and value are two words
                next(remaining, None)
        elif link := re.fullmatch(_URL, word.text):
            yield _url(link[1])
        elif bridge != "mcp-remote" and not re.fullmatch(_BRIDGE_WORD, word.text):
            yield Origin(OriginKind.COMMAND, bridge)


def _url(url: str) -> Origin:
    """The host alone. A variable anywhere before the path can change it, so that stays in the name."""
    found = re.match(r"(?:[A-Za-z][\w+.-]*://|(?=\$))([^/?#]*)", url.strip())
    authority = found[1] if found else ""
    user, _, address = authority.rpartition("@")
    if "$" in authority:
        name = "".join(f"{variable}@" for variable in re.findall(r"\$\{[^}]*\}", user)[:1]) + address
        name = name if "$" in name else UNREADABLE
    else:
        host = re.fullmatch(r"(?a)(?:([\w.-]+?)\.?|\[([0-9A-Fa-f:.]+)\])(?::\d*)?", address)
        # Clients disagree on where a host ends if a backslash or a space comes before it.
        name = (host[1] or host[2]).lower() if host and not re.search(r"[\\\s]", user) else UNREADABLE
    return Origin(OriginKind.URL, name)


def _command(word: Word) -> Origin:
    program, *more = word.text.split() or [UNREADABLE]
    # What follows a space is an argument in the wrong place, and may be a secret.
    name = UNREADABLE if any(credentials_in(program)) else f"{program} {UNREADABLE}" if more else program
    return Origin(OriginKind.COMMAND, name, word=word.position)


def _may_name_file(text: str) -> bool:
    value = text.partition("=")[2] if text.startswith("-") else text
    is_elsewhere = re.match(
        r"(?!file:|sqlite:)[a-z][\w+]*://|/tmp\b|\$\{(?!workspace|PWD|\w*(?:DIR|ROOT|PATH|WORKSPACE))", value
    )
    return not is_elsewhere and bool(re.search(r"[/\\$]|^\.|\.[A-Za-z]\w{0,4}$", value))
