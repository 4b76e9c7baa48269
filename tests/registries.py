"""An npm registry and a Python index on loopback, whose packages are real MCP servers."""

import base64
import gzip
import hashlib
import io
import json
import shutil
import sys
import tarfile
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import unquote

import pytest
from support import SERVERS
from web import Request, serving

RUNNERS = [
    pytest.param(runner, marks=pytest.mark.skipif(not shutil.which(runner), reason=f"there is no {runner}"))
    for runner in ("npx", "uvx")
]
needs_npx, needs_uvx = (runner.marks[0] for runner in RUNNERS)


class Release(NamedTuple):
    date: str
    tarball: bytes
    wheels: dict[str, bytes]
    withdrawn: bool

    @property
    def integrity(self):
        return "sha512-" + base64.b64encode(hashlib.sha512(self.tarball).digest()).decode()


class FileRequest(Request):
    do_HEAD = Request.answer


class Registry:
    def __init__(self):
        self.releases, self.latest, self.claims = {}, {}, {}
        self.is_down = False

    def publish(self, name, version, tools=("get",), days_old=30, note="", latest=True, withdrawn=False, tags=None):
        """With no tools, the release does not start. `note` gives it other bytes."""
        files = {"server.py": _server(tools, note), "catalog.json": json.dumps({"tools": list(tools)})}
        date = (datetime.now(UTC) - timedelta(days=days_old)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        wheels = dict(_wheel(name, version, files, tag) for tag in tags or ["py3-none-any"])
        release = Release(date, _tarball(name, version, files), wheels, withdrawn)
        self.releases.setdefault(name, {})[version] = release
        if latest:
            self.latest[name] = version
        return release

    def respond(self, request):
        area, _, path = unquote(request.path).strip("/").partition("/")
        name, _, file = path.partition("/-/")
        if self.is_down:
            request.reply(503)
        elif name not in self.releases:
            request.reply(404)
        elif file:
            version, _, file = file.partition("/")
            release = self.releases[name][version]
            _send(request, release.wheels.get(file, release.tarball), "application/octet-stream")
        elif area == "npm":
            _send(request, json.dumps(self._packument(name)).encode(), "application/json")
        else:
            _send(request, json.dumps(self._project(name)).encode(), "application/vnd.pypi.simple.v1+json")

    def _listed(self, name):
        """`claims` has the releases whose hashes are given in place of the true ones."""
        return self.releases[name] | self.claims.get(name, {})

    def _packument(self, name):
        versions = {
            version: _manifest(name, version)
            | {"dist": {"tarball": f"{self.url}/npm/{name}/-/{version}/a.tgz", "integrity": release.integrity}}
            | ({"deprecated": "broken"} if release.withdrawn else {})
            for version, release in self._listed(name).items()
        }
        dates = {version: release.date for version, release in self.releases[name].items()}
        return {"name": name, "dist-tags": {"latest": self.latest[name]}, "versions": versions, "time": dates}

    def _project(self, name):
        files = [
            {
                "filename": file,
                "url": f"{self.url}/simple/{name}/-/{version}/{file}",
                "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
                "upload-time": release.date,
                "yanked": release.withdrawn,
            }
            for version, release in self._listed(name).items()
            for file, content in release.wheels.items()
        ]
        return {"meta": {"api-version": "1.1"}, "name": name, "files": files}


@contextmanager
def running(repo):
    """The repository's commands reach it as they would a company's: through the user's environment."""
    registry = Registry()
    with serving(registry.respond) as registry.server:
        registry.url, registry.server.RequestHandlerClass = registry.server.url, FileRequest
        repo.env |= {
            "npm_config_registry": f"{registry.url}/npm/",
            "npm_config_fetch_retries": "0",
            "UV_DEFAULT_INDEX": f"{registry.url}/simple",
            "UV_HTTP_RETRIES": "0",
            "UV_PYTHON": sys.executable,
        }
        yield registry


def entry(runner, package, **keys):
    return {"command": runner, "args": ["-y", package] if runner == "npx" else [package], **keys}


def _send(request, content, kind):
    """With the lifetime that the public registries give, so that the runners' caches matter."""
    request.send_response(200)
    request.send_header("content-type", kind)
    request.send_header("content-length", len(content))
    request.send_header("cache-control", "public, max-age=600")
    request.end_headers()
    if request.command == "GET":
        request.wfile.write(content)


def _server(tools, note):
    return (
        f"#!{sys.executable}\n# {note}\nimport os, runpy, sys\n"
        f"assert {bool(tools)}\n"
        "sys.argv[1:] = [os.path.join(os.path.dirname(os.path.realpath(__file__)), 'catalog.json')]\n"
        f"runpy.run_path({str(SERVERS / 'catalog_server.py')!r})\n"
    )


def _manifest(name, version):
    return {"name": name, "version": version, "bin": {name.rpartition("/")[2]: "server.py"}}


def _tarball(name, version, files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for path, text in (files | {"package.json": json.dumps(_manifest(name, version))}).items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(content.getvalue(), mtime=0)


def _wheel(name, version, files, tag):
    module = name.replace("-", "_")
    about = f"{module}-{version}.dist-info"
    members = {f"{module}/{path}": text for path, text in files.items()} | {
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{about}/entry_points.txt": f"[console_scripts]\n{name} = {module}.server:sys.exit\n",
    }
    members[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*members, f"{about}/RECORD"])
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in members.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return f"{module}-{version}-{tag}.whl", content.getvalue()
