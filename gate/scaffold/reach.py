"""Whether a hosted CI runner could list a server, judged from its entry."""

import re
from pathlib import Path

from gate.basics.network import is_public
from gate.hosts.interface import Config
from gate.launch.prepare import prepare, settings
from gate.model.server import Server
from gate.secrets.shapes import names_credential

_IN_THE_IMAGE = r"(?:/usr)?(?:/local)?(?:/bin/)?(?:npx|npm|node|uvx?|python3?|git|sh|bash|env)"
_LOCAL_PATH = r"(?:--[\w-]+=)?(?:~|[A-Za-z]:[\\/]|\\\\|/(?!tmp/?$|$))"


def obstacle(config: Config, server: Server, root: Path) -> str | None:
    """Why it could not, to go in a comment."""
    spec, launch = server.spec, prepare(server.spec, config.variables, root)
    if spec.oauth is not None:
        return "it needs an OAuth sign-in"
    if spec.url:
        if not is_public(spec.url):
            return "its URL is private, or comes from a variable"
        needs_token = spec.client_cert or any("$" in text for _, text, _ in settings([spec.url, spec.headers]))
        return "it needs a real token, which a fork's pull request does not get" if needs_token else None
    if spec.absent_file or not all(map(names_credential, launch.missing)):
        return "it needs variables that are not set"
    if any(re.match(_LOCAL_PATH, word) for word in spec.args) or not Path(launch.spec.cwd).is_relative_to(root):
        return "it uses a path outside the repository"
    if any(re.match("https?://", word) and not is_public(word) for word in spec.args):
        return "it is given a private URL"
    if not (re.fullmatch(_IN_THE_IMAGE, spec.command) or "$" in spec.command or re.match(r"[\w.-]+/", spec.command)):
        return "its command is not in the action's image"
    return None


def tokens(config: Config, server: Server) -> list[str]:
    """The credentials that a local server asks for. A dummy is enough for listing tools."""
    used: dict[str, str | None] = {}
    for _, text, _ in settings([server.spec.args, server.spec.env]):
        config.variables.expand(text, used)
    return [name for name in used if names_credential(name)]
