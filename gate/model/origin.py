"""Where a server's code comes from, and which package answered."""

import re
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

UNREADABLE = "?"  # in place of a name that cannot be told, or that may be a secret
LOCAL = "local"  # in place of the integrity of a copy that is not a registry's release


class OriginKind(StrEnum):
    NPM = "npm"
    PYPI = "pypi"
    IMAGE = "image"
    URL = "url"
    COMMAND = "command"


_EXACT = {
    OriginKind.NPM: r"[=v]?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?",
    OriginKind.PYPI: r"v?\d[\w.+!-]*",
    OriginKind.IMAGE: r"(?!latest$).+",
}


class Origin(NamedTuple):
    kind: OriginKind
    name: str
    version: str = ""  # as written. An image's is its tag, its digest, or both
    registry: str = ""  # the host, where the launch names a package registry of its own
    word: int = 0  # which word of the launch has it; the command is 0
    written: str = ""  # the package or image as that word spells it
    stem: str = ""  # what comes before the version once it is pinned

    @property
    def is_package(self) -> bool:
        return self.kind in (OriginKind.NPM, OriginKind.PYPI)

    @property
    def is_certain(self) -> bool:
        """A variable can turn a name, or even a version, into any other origin."""
        return not {"$", UNREADABLE} & {*self.registry, *self.name, *self.version}

    @property
    def floats(self) -> bool:
        return self.kind in _EXACT and self.is_certain and not re.fullmatch(_EXACT[self.kind], self.version)

    @property
    def label(self) -> str:
        return f"{self.kind}://{self.registry}/{self.name}" if self.registry else f"{self.kind}:{self.name}"

    def __str__(self) -> str:
        if not self.version:
            return self.label
        is_tag = self.kind is OriginKind.IMAGE and not self.version.startswith("sha256:")
        return f"{self.label}{':' if is_tag else '@'}{self.version}"

    def matches(self, pattern: str) -> bool:
        """Host, name and version are matched apart, so that a `*` in one cannot reach into another."""
        if pattern in ("*", str(self)):
            return True
        kind, _, rest = pattern.partition(":")
        if kind != self.kind:
            return False
        if rest == "*":
            return not self.registry
        if not self.is_certain:
            return False
        if self.kind is OriginKind.URL:
            return fnmatchcase(self.name, rest.lower())
        if self.kind is OriginKind.COMMAND:
            return fnmatchcase(self.name, rest) and ".." not in self.name.split("/")
        return self._matches_image(rest) if self.kind is OriginKind.IMAGE else self._matches_package(rest)

    def _matches_package(self, pattern: str) -> bool:
        registry = ""
        if pattern.startswith("//"):
            registry, _, pattern = pattern[2:].partition("/")
        name, *version = re.split(r"(?<=.)(?:@|==)", pattern, maxsplit=1)
        return (
            bool(registry) == bool(self.registry)
            and fnmatchcase(self.registry, registry.lower())
            and fnmatchcase(self.name, python_name(name) if self.kind is OriginKind.PYPI else name)
            and all(fnmatchcase(self.version, one) for one in version)
        )

    def _matches_image(self, pattern: str) -> bool:
        name, version = split_image(pattern)
        (host, path), (own_host, own_path) = _host_and_path(name), _host_and_path(self.name)
        versions = (self.version, *self.version.split("@"))
        return (
            fnmatchcase(own_host, host)
            and fnmatchcase(own_path, path)
            and any(fnmatchcase(one, version or "*") for one in versions)
        )


class Package(NamedTuple):
    """The release that really answered."""

    origin: str  # its label
    version: str
    integrity: str


class Newer(NamedTuple):
    """The stable releases above a pinned version."""

    old_enough: str | None  # the newest that is
    newest: str | None


def python_name(name: str) -> str:
    """The one spelling of a project's name, by PEP 503."""
    return re.sub(r"[-_.]+", "-", name).lower()


def split_image(reference: str) -> tuple[str, str]:
    """Its name and its version. A colon before the last slash is a port's."""
    tagged, _, digest = reference.partition("@")
    folder, slash, last = tagged.rpartition("/")
    name, _, tag = last.partition(":")
    return folder + slash + name, "@".join(filter(None, (tag, digest)))


def _host_and_path(image: str) -> tuple[str, str]:
    """As container engines complete a name."""
    host, slash, path = image.partition("/")
    if not (slash and ("." in host or ":" in host or host == "localhost" or host != host.lower())):
        host, path = "docker.io", image
    return host, path if host != "docker.io" or "/" in path else f"library/{path}"
