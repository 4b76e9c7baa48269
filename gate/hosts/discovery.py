"""Finding a repository's configs, and the host of each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from gate.basics import limits
from gate.basics.phrases import code, names
from gate.documents import yaml_file
from gate.hosts import HOSTS, shapes
from gate.hosts.interface import Host
from gate.model.document import Document
from gate.model.finding import Stop, cannot
from gate.system import files
from gate.system.tree import Tree, globs

# No agent is started in these, so their configs are gated only if the policy lists them.
_SAMPLES = r"(?i)(?:^|/)_*(?:examples?|samples?|fixtures?|templates?|tests?|test[-_]?data)_*/"

_OUR_OWN = ("**/mcp-gate.*", "**/*.lock.json")

# These are looked for in text that is unescaped and in lower case, and only decide which files are worth parsing.
_SECTION = rb"""(?<!values\.)(?:mcp[-_.]?servers|context_servers)["']?\s*[:=.\]]"""
_HINT = rb"""mcp(?:[-_.]?server|\\?["']?\s*[:#/])|context_servers|extensions(?<![a-z]extensions)["']?\s*[:#]"""
_LAUNCH = rb'"(?:command|url|httpurl|serverurl)"\s*(?:/|:\s*["\[/])'
_ESCAPE = rb"\\{1,2}(?:(?:x|u00|u000000)([2-7][0-9a-f])|[\r\n]\s*)"


def host_of(path: Path, tree: Tree) -> Host:
    if (content := tree.read(path)) is None:
        raise cannot(f"the config {code(files.shown(path))} does not exist", "check the path")
    if host := _claimant(path):
        return host
    text = files.decode(path, content)
    for host in _candidates(path):
        if host.server_names(path, text, tree) is not None:
            return host
    raise _unrecognised(path, text)


def default_configs(tree: Tree) -> list[Path]:
    """What is gated with no policy and no flags."""
    own = [path for host in HOSTS for path in host.configs(tree) if not _is_sample(_name(path, tree), host)]
    with_servers = _with_servers(tree, [_name(path, tree) for path in own])
    if with_servers:
        return [path for path in own if path in with_servers]
    places = {tree.root / place for host in HOSTS for place in host.usual_places}
    usual = [path for path in own if path in places]
    # A `config.yaml` may be any program's, so it gives way to a file that is meant for servers.
    return [path for path in usual if re.search(_SECTION, _unescaped(tree.read(path) or b""))] or usual


def has_usual_config(folder: Path) -> bool:
    return any((folder / place).is_file() for host in HOSTS for place in host.usual_places)


def configs_with_servers(tree: Tree) -> Mapping[Path, frozenset[str]]:
    """Every config anywhere, with the names of its servers as far as they can be told."""
    found = _with_servers(tree, tree.matching(*(place for host in HOSTS for place in (*host.claims, *host.may_own))))
    aliases = defaultdict(list)
    for path in sorted(found):
        aliases[tree.real(path)].append(path)
    return {path: found[path] for real, paths in aliases.items() for path in _meant(paths, real, tree)}


def _meant(aliases: list[Path], real: Path, tree: Tree) -> list[Path]:
    """Of the paths that lead to one file, those by which a host reads it, or else the plainest."""
    if len(aliases) == 1:
        return aliases
    own = {path for host in HOSTS for path in host.configs(tree)}
    return [path for path in aliases if path in own or _claimant(path)] or [real if real in aliases else aliases[0]]


def _is_sample(name: str, host: Host) -> bool:
    """Inside a host's own folder, `test` is only the name of a profile or an agent."""
    own_folders = "|".join(re.escape(place.partition("/")[0]) for place in host.usual_places)
    return bool(re.search(_SAMPLES, re.split(rf"(?<![^/])(?:\.|(?:{own_folders})/)", name)[0]))


def _name(path: Path, tree: Tree) -> str:
    return path.relative_to(tree.root).as_posix()


def _claimant(path: Path | str) -> Host | None:
    return next((host for host in HOSTS if globs(*host.claims).fullmatch(str(path))), None)


def _candidates(path: Path) -> list[Host]:
    """The hosts that read files with this ending, or else those that read any."""
    return [host for host in HOSTS if path.suffix in host.suffixes] or [host for host in HOSTS if "" in host.suffixes]


def _with_servers(tree: Tree, candidates: Iterable[str]) -> dict[Path, frozenset[str]]:
    found = {}
    for name, content in tree.read_many([name for name in candidates if not globs(*_OUR_OWN).fullmatch(name)]):
        plain, is_claimed = _unescaped(content), bool(_claimant(name))
        # In a file with a name such as `mcp.json`, servers may be under any key or none.
        launches = (is_claimed or "mcp" in name.rpartition("/")[2].lower()) and re.search(_LAUNCH, plain)
        if not (is_claimed or launches or re.search(_HINT, plain)):
            continue
        path = tree.root / name
        try:
            if servers := _server_names(path, content, tree):
                found[path] = servers
        except Stop:
            if launches or re.search(_SECTION, plain) or (is_claimed and b"mcp" in plain):
                found[path] = frozenset()
    return found


def _unescaped(content: bytes) -> bytes:
    """Enough of a parser's work that a key's letters can be looked for, however they are encoded or escaped."""
    plain = content.replace(b"\0", b"").lower()
    for _ in ("the file", "a config inside one of its strings"):
        if b"\\" in plain:
            plain = re.sub(_ESCAPE, lambda escape: bytes.fromhex((escape[1] or b"").decode()).lower(), plain)
    return plain


def _server_names(path: Path, content: bytes, tree: Tree) -> frozenset[str]:
    if len(content) > limits.FILE_BYTES:
        raise cannot(f"{code(files.shown(path))} is too large", "split it into smaller files")
    text, claimant = files.decode(path, content), _claimant(path)
    for host in [claimant] if claimant else _candidates(path):
        if (found := host.server_names(path, text, tree)) is not None:
            return found
    return frozenset(name for table in _unread_tables(path, text, only_certain=True) for name in table.names)


def _unread_tables(path: Path, text: str, only_certain: bool) -> list[shapes.Table]:
    """Only YAML is left: a JSON or TOML file with servers has a host, which says what it cannot read."""
    document = Document(path, text)
    with suppress(Stop):
        document = yaml_file.parse(path, text)
    return shapes.tables(document, only_certain=only_certain)


def _unrecognised(path: Path, text: str) -> Stop:
    shown, hosts = code(files.shown(path)), names((host.name for host in HOSTS), len(HOSTS))
    if unread := _unread_tables(path, text, only_certain=False):
        remedy = f"gate a file of one of the hosts {hosts}, with the same servers"
        return cannot(f"{shown} has {unread[0]}, a shape that the gate does not read", remedy, unread[0].place)
    remedy = f"check the path, or state the file's `host` under `configs` in the policy: one of {hosts}"
    return cannot(f"{shown} is not recognised as any host's config", remedy)
