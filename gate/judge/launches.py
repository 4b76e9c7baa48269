"""Ways of starting a server that put it, or its credentials, at risk."""

import re
from collections.abc import Iterator, Sequence

from gate.basics.phrases import code
from gate.judge.view import View
from gate.launch.prepare import settings
from gate.model.finding import Finding
from gate.secrets.credentials import credentials_in

# The flags that take a value, other than those whose value is the package. Container engines have too many, so
# theirs are told by the flags that take none.
_NODE = r"-c|--(?:registry|cache|userconfig|prefix|call|node-options|loglevel)"
_PYTHON = (
    r"-[pwic]|--(?:python|with(?:-requirements|-editable)?|(?:extra-|default-)?index(?:-url)?|constraints|directory"
    r"|project|env-file|exclude-newer|prerelease|refresh-package|cache-dir)"
)
_ENGINE = r"(?!(?:-[itdPq]+|--(?:rm|init|interactive|tty|detach|privileged|read-only|quiet|no-healthcheck))$)[^=]+"
_RUNNERS = {
    **dict.fromkeys(("npx", "bunx", "pnpx", "npm exec", "pnpm dlx", "yarn dlx", "bun x"), _NODE),
    **dict.fromkeys(("uvx", "uv tool run", "pipx run"), _PYTHON),
}
_ENGINES = ("docker", "podman", "nerdctl")
_PINNED = r"(?s).+(?:@v?\d+\.\d+\.\d+[\w.+-]*|===?\d[\w.+!-]*|[@#][0-9a-f]{7,40}(?:#.*)?|[@#]v?\d+\.\d+\.\d+#.*)"


def review(view: View) -> Iterator[Finding]:
    server = view.server
    name, spec = code(server.name), server.spec
    if not spec.url and (package := _unpinned([spec.command, *spec.args])):
        what, remedy = package
        yield view.finding("unpinned-server", f"{name} runs {what}", remedy, place=server.place.at("args"))
    for route, text, key in settings(server.place.data):
        place = server.place.at(*route).value
        # `bearer_token_env_var` and the like hold a variable's name, and a path leads to a credential kept elsewhere.
        literal = [value for value in credentials_in(text, key) if len(value) > 3 and value[0] not in "/~."]
        if literal and not re.match("env_|.*_env_var", str(route[0])):
            message = (
                f"{name} has a credential written out in {code('.'.join(map(str, route[:2])).rstrip('.0123456789'))}"
            )
            yield view.finding("literal-credential", message, "revoke it, and use a variable", place=place)
        if text[:7].lower() == "http://" and route[0] != "env" and _is_public(text):
            yield view.finding("plain-http", f"{name} reaches a public host with no TLS", "use https", place=place)
        if (key, text) == ("NODE_TLS_REJECT_UNAUTHORIZED", "0"):
            yield view.finding("tls-off", f"{name} checks no certificate", "use `NODE_EXTRA_CA_CERTS`", place=place)
    if spec.url and spec.ssl_verify is False:
        place = server.place.at("ssl_verify")
        yield view.finding("tls-off", f"{name} checks no certificate", "give the path of its CA bundle", place=place)


def _is_public(url: str) -> bool:
    from gate.basics.network import is_public

    return is_public(url)


def _unpinned(words: Sequence[str]) -> tuple[str, str] | None:
    """What floats, and how to pin it."""
    if len(words) > 2 and words[1] in ("-c", "/c", "-lc"):  # through a shell
        words = " ".join(words[2:]).split() or [""]
    words = [re.sub(r"^.*[/\\]|\.(?:cmd|exe)$", "", words[0]), *words[1:]]
    if words[0] in _ENGINES and "run" in words:
        image = _operand(words[words.index("run") + 1 :], _ENGINE)
        tag = image.rpartition("/")[2].partition(":")[2]
        return (
            ("an image with no fixed tag", "add a version tag or a digest")
            if image and tag in ("", "latest") and "$" not in image
            else None
        )
    for length in (1, 2, 3):
        if flags := _RUNNERS.get(" ".join(words[:length])):
            rest = [part for word in words[length:] for part in (word.split("=", 1) if word[:2] == "--" else [word])]
            package = _operand(rest, flags)
            local = (
                not package
                or package[0] in "./~$"
                or package.startswith("file:")
                or {"--no-install", "--offline"} & {*rest}
            )
            exact = re.fullmatch(_PINNED, package) or (flags is _PYTHON and re.fullmatch(r".+@\d[\w.]*", package))
            if not (local or exact):
                shown = code(package) if re.fullmatch(r"[@\w./^~<>=\[\]-]+", package) else "a package"
                return f"{shown} with no exact version", "add `@VERSION`"
    return None


def _operand(words: Sequence[str], valued_flags: str) -> str:
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):
            return word
        if re.fullmatch(valued_flags, word):
            next(remaining, None)
    return ""
