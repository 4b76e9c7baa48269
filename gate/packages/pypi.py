"""Which release of a Python package ran, and what its index has, as uv tells."""

import re
from datetime import datetime
from typing import NamedTuple

from gate.basics.phrases import code
from gate.basics.values import digest
from gate.launch.runners import Flag, Invocation, Tool
from gate.model.origin import Newer, Origin, Package
from gate.packages.client import Answer, Client

# It runs without `site`, so that no code of the packages runs with it.
_PRINT_VERSIONS = """
import glob, importlib.metadata, os, sys
sys.path += glob.glob(glob.escape(os.path.dirname(sys.executable)) + "/../lib/*/site-packages")
print(*map(importlib.metadata.version, sys.argv[1:]))
"""
_ASKS_AGAIN = ("--refresh", "--reinstall", "--upgrade", "-U", "-P")  # uv refuses these with `--offline`
_REACHES_INDEX = ("--native-tls", "--system-certs", "--no-config", "--config-file", "--allow-insecure-host")
_PIP_INDEXES = {"PIP_INDEX_URL": "--index-url", "PIP_EXTRA_INDEX_URL": "--extra-index-url"}
_STABLE = "--prerelease=disallow"
_NO_SOLUTION = 1  # uv's exit status. It is 2 where the index did not answer


class Release(NamedTuple):
    version: str
    integrity: str


def identify(client: Client, invocation: Invocation) -> list[Package]:
    packages = invocation.packages()
    is_uv = invocation.runner.tool is Tool.UV
    versions = _installed(client, invocation) if is_uv else [package.version for package in packages]
    return [
        Package(package.label, *_release(client, invocation, _requirement(package._replace(version=version))))
        for package, version in zip(packages, versions, strict=True)
    ]


def newer(client: Client, invocation: Invocation, origin: Origin, before: datetime | None) -> Newer:
    def resolved(operator: str, *flags: str, may_be_none: bool = True) -> str | None:
        answer = client.run([*_compile(client, invocation), *flags], origin.name + operator + origin.version)
        if answer.returncode and not (may_be_none and answer.returncode == _NO_SOLUTION):
            raise client.failure(f"which releases of {code(origin.name)} there are", answer)
        return None if answer.returncode else _version_in(answer)

    newest = resolved(">", _STABLE, "--refresh")
    if newest is None:  # uv says the same where the index has no such package, or refuses to tell
        resolved("==", "--refresh", may_be_none=False)
    elif before:
        return Newer(resolved(">", _STABLE, f"--exclude-newer={before.isoformat()}"), newest)
    return Newer(newest, newest)


def _installed(client: Client, invocation: Invocation) -> list[str]:
    """The same request gives the same environment, be it one in uv's cache or a tool that was installed."""
    assert invocation.operand
    names = [package.name for package in invocation.packages()]
    flags = [str(option) for option in invocation.options if not option.name.startswith((*_ASKS_AGAIN, "--offline"))]
    source = [] if invocation.program else [f"--from={invocation.operand.text}"]
    start = [word.text for word in invocation.start]
    answer = client.run_from_cache(start, [*flags, *source, "python", "-I", "-S", "-c", _PRINT_VERSIONS, *names])
    if answer.returncode or len(answer.stdout.split()) != len(names):
        raise client.failure(f"which release of {code(names[0])} it ran", answer)
    return answer.stdout.split()


def _requirement(package: Origin) -> str:
    if package.version[:1] in ("", "<", ">", "~", "!"):
        return package.name + package.version
    return f"{package.name}=={package.version}"


def _release(client: Client, invocation: Invocation, requirement: str) -> Release:
    """Its integrity covers all of its files, so that it is the same whichever wheel a platform takes."""
    question = _compile(client, invocation)
    if invocation.runner.tool is Tool.UV:
        answer = client.run_from_cache(question, ["--generate-hashes"], requirement)
    else:
        answer = client.run([*question, "--generate-hashes", "--refresh"], requirement)
    hashes = sorted(set(re.findall(r"--hash=(sha256:\w+)", answer.stdout)))
    if answer.returncode or not hashes:
        raise client.failure(f"the hashes of {code(requirement)}", answer)
    return Release(_version_in(answer), digest("\n".join(hashes)))


def _compile(client: Client, invocation: Invocation) -> list[str]:
    flags = invocation.flags(Flag.REGISTRY, Flag.PYTHON)
    flags += [str(option) for option in invocation.options if option.name in _REACHES_INDEX]
    if invocation.runner.tool is Tool.PIPX and not invocation.values(Flag.REGISTRY):
        flags += [f"{flag}={client.line.env[name]}" for name, flag in _PIP_INDEXES.items() if name in client.line.env]
    # `uvx` reads no project's settings, and this must ask the index that it asks.
    return ["uv", "pip", "compile", "-", "--no-deps", "--no-header", "--no-annotate", "--project=/", *flags]


def _version_in(answer: Answer) -> str:
    return answer.stdout.partition("==")[2].split()[0]
