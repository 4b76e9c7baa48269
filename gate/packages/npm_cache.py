"""Reading what npm has left on disk in this run, which saves starting npm again.

Nothing here is a promise of npm's. Where a file is not as expected, the caller asks npm instead.
"""

import json
import os
from base64 import b64decode
from collections.abc import Iterable
from hashlib import sha256, sha512
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.values import mapping
from gate.launch.runner_settings import RUN_BEGAN
from gate.model.origin import Origin

_INSTALL_RECORD = "node_modules/.package-lock.json"


class Installed(NamedTuple):
    """A package's folder, and what npm noted when it put it there."""

    folder: Path
    top: Path  # the folder that has `node_modules`
    integrity: str
    tarball_url: str

    @classmethod
    def at(cls, folder: Path, name: str) -> "Installed":
        top = folder.parents[name.count("/") + 1]
        noted = mapping(mapping(read_json(top / _INSTALL_RECORD).get("packages")).get(f"node_modules/{name}"))
        return cls(folder, top, str(noted.get("integrity")), str(noted.get("resolved")))


class Cache(NamedTuple):
    folder: Path

    def used_for(self, wanted: Iterable[str]) -> Path | None:
        """npx takes a lock in a folder when it uses it. Older ones change it only when they install."""
        folder = self.folder / "_npx" / sha512("\n".join(sorted(wanted)).encode()).hexdigest()[:16]
        return folder if _is_from_this_run(folder) else None

    def holds(self, installed: Installed) -> bool:
        return installed.top.parent == self.folder / "_npx"

    def is_current(self, installed: Installed, package: Origin) -> bool:
        """Whether the registry has answered in this run, and with these bytes for this version."""
        registry = installed.tarball_url.rpartition(f"/{package.name}/-/")[0]
        try:
            is_fresh, body = self._response(f"{registry}/{package.name.replace('/', '%2f')}")
            advertised = body["versions"][package.version]["dist"]["integrity"]
        except (OSError, ValueError, LookupError, TypeError):
            return installed.top.parent.name == "_npx" and _is_from_this_run(installed.top / _INSTALL_RECORD)
        return self.holds(installed) and is_fresh and advertised == installed.integrity

    def _response(self, url: str) -> tuple[bool, dict[str, Any]]:
        key = sha256(f"make-fetch-happen:request-cache:{url}".encode()).hexdigest()
        latest = json.loads(self._file("index-v5", key).read_text().rpartition("\t")[2])
        algorithm, _, digest = str(latest["integrity"]).partition("-")
        body = read_json(self._file(f"content-v2/{algorithm}", b64decode(digest).hex()))
        # After a server's error, npm goes on with the body that it had, and notes the status.
        return latest["metadata"]["time"] / 1000 >= RUN_BEGAN and "status" not in latest["metadata"], body

    def _file(self, area: str, digest: str) -> Path:
        return self.folder / "_cacache" / area / digest[:2] / digest[2:4] / digest[4:]


def read_json(path: Path) -> dict[str, Any]:
    try:
        return mapping(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError):
        return {}


def _is_from_this_run(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.stat().st_mtime >= RUN_BEGAN
