"""The committed settings of a session, and the servers that they turn off."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import EMPTY, canonical, digest, map_strings, mapping, sequence
from gate.hosts.claude_code import layout
from gate.hosts.claude_code.rules import stars_only
from gate.hosts.claude_code.voiding import voiding_faults
from gate.hosts.side_files import is_shared
from gate.launch.variables import WITH_DEFAULTS, Variables
from gate.model.document import Document, Place
from gate.model.launch import Spec
from gate.model.server import Reason, Step
from gate.system import files
from gate.system.tree import Tree

_with_defaults = Variables(WITH_DEFAULTS, EMPTY, EMPTY).expand


def items(documents: Iterable[Document], *route: str | int) -> Iterator[Place]:
    """Of a list, which the files add to."""
    for place in (document.at(*route) for document in documents):
        yield from (place.at(index).value for index in range(len(sequence(place.data))))


def texts(documents: Iterable[Document], *route: str) -> dict[str, Place]:
    return {place.data: place for place in items(documents, *route) if isinstance(place.data, str)}


def values(documents: Iterable[Document], *route: str) -> dict[str, Place]:
    """Of a mapping, in which a later file wins."""
    return {key: one.at(*route, key) for one in documents for key in mapping(one.at(*route).data)}


class Settings:
    """A restriction counts only if its file is `loaded`. A grant counts in any of the `documents`."""

    def __init__(self, folder: Path, tree: Tree) -> None:
        # In a subfolder the root's `settings.json` is not read, but its `settings.local.json` is.
        local = dict.fromkeys(one / layout.LOCAL_SETTINGS for one in (files.repository_of(folder) or folder, folder))
        self.main = layout.read(folder / layout.SETTINGS, tree)
        self.documents = [self.main, *(layout.read(path, tree) for path in local if is_shared(path, tree))]
        self.faults = {one: voiding_faults(one, tree.read(one.path) or b"") for one in self.documents}
        self.loaded = [one for one in self.documents if not self.faults[one]]
        self.env = {
            name: _as_text(place.data) for name, place in values(self.loaded, "env").items() if place.data != ""
        }

    def names_in(self, key: str, documents: Iterable[Document]) -> dict[str, Place]:
        """One name can stand for a list of one."""
        alone = {one.at(key).data: one.at(key) for one in documents if isinstance(one.at(key).data, str)}
        return alone | texts(documents, key)

    def why_disabled(self, name: str) -> Reason | None:
        place = self.names_in("disabledMcpjsonServers", self.loaded).get(name)
        return place and Reason(Step.SERVER, "it is in `disabledMcpjsonServers`", place)

    def why_not_allowed(self, name: str, spec: Spec) -> Reason | None:
        for place in items(self.loaded, "deniedMcpServers"):
            if _names(_entry(place.data), name, spec):
                return Reason(Step.SERVER, "it is in `deniedMcpServers`", place)
        if (allowlist := self._allowlist()) is None:
            return None
        allowed = [_entry(place.data) for place in items(self.documents, "allowedMcpServers")]
        # A name is not enough once the list says which commands, or which URLs, are allowed.
        stricter = [entry for entry in allowed if ("serverUrl" if spec.url else "serverCommand") in entry]
        if stricter and "${" in canonical([spec.url, spec.command, spec.args, stricter]):
            return None  # where the agent runs, the variable may have a value that is allowed
        if any(_names(entry, name, spec) for entry in stricter or allowed):
            return None
        return Reason(Step.SERVER, "it is not in `allowedMcpServers`", allowlist)

    def _allowlist(self) -> Place | None:
        places = (document.at("allowedMcpServers") for document in self.loaded)
        return next((place for place in places if isinstance(place.data, list)), None)

    def restrictions(self) -> Iterator[str]:
        for rule in texts(self.loaded, "permissions", "deny"):
            if rule.startswith(("mcp", "*")) and "(" not in rule:
                yield f"the deny rule {code(rule)}"
        for name in self.names_in("disabledMcpjsonServers", self.loaded):
            yield f"an entry of `disabledMcpjsonServers`, {code(name)},"
        for place in items(self.loaded, "deniedMcpServers"):
            # A command or a URL may hold a credential, so it is told by its digest.
            name = mapping(place.data).get("serverName") or digest(canonical(place.data))[:15]
            yield f"an entry of `deniedMcpServers`, {code(name)},"
        if self._allowlist():
            yield "the list `allowedMcpServers`"


def _as_text(value: Any) -> str:
    """As JavaScript makes text of it."""
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _entry(written: Any) -> Mapping[str, Any]:
    """An entry of a list of servers. Claude Code skips one that is malformed, which is then empty."""
    match [(key, value) for key, value in mapping(written).items() if re.fullmatch("server(Name|Command|Url)", key)]:
        case [("serverName" | "serverUrl" as key, str() as value)]:
            return {key: value}
        case [("serverCommand", [_, *_] as words)] if all(isinstance(word, str) for word in words):
            return {"serverCommand": words}
    return EMPTY


def _names(entry: Mapping[str, Any], name: str, spec: Spec) -> bool:
    """Variables take their defaults, so that the answer is the same on every machine."""
    keys = map_strings(dict(entry), _with_defaults)
    if not spec.url:
        command = [_with_defaults(word) for word in (spec.command, *spec.args)]
        return bool(entry.get("serverName") == name or keys.get("serverCommand") == command)
    if "serverUrl" not in keys:
        return entry.get("serverName") == name
    origin, path = _split_url(_with_defaults(spec.url))
    wanted_origin, wanted_path = _split_url(stars_only(keys["serverUrl"]))
    return fnmatchcase(origin, wanted_origin) and fnmatchcase(path or "/", wanted_path or "*")


def _split_url(url: str) -> tuple[str, str]:
    scheme, mark, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return (scheme + mark + host).lower().rstrip("."), slash + path
