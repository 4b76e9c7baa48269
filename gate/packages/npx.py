"""Which copy of a package npx ran: the one in its cache, or one that a project or the machine has installed."""

import os
from pathlib import Path

from gate.basics.phrases import code
from gate.launch.runners import Flag, Invocation, Word
from gate.model.origin import LOCAL, Origin, Package
from gate.packages import npm
from gate.packages.client import Client
from gate.packages.npm_cache import Cache, Installed, read_json

# As npx's shell, this says what npx would run, and runs nothing.
_WHICH = '#!/bin/sh\neval "command -v $2" && echo "$PATH"\n'


def identify(client: Client, invocation: Invocation) -> list[Package]:
    cache, origins = _usual_cache(client), invocation.packages()
    used = cache.used_for(word.text for word in invocation.requested())
    folders = [used / "node_modules" / origin.name for origin in origins] if used else []
    if not (folders and all(folder.is_dir() for folder in folders)):
        folders = _ask_where(client, invocation)
    stale: set[Path] = set()
    found = [_identified(client, invocation, *pair, stale) for pair in zip(origins, folders, strict=True)]
    for folder in stale:
        # The version was published again. npx would keep the old bytes for good, though no new machine gets them.
        client.run(["rm", "-rf", str(folder)])
    return found


def _usual_cache(client: Client) -> Cache:
    """Not one that an `.npmrc` names, which could be a folder of the repository."""
    env = client.line.env
    named = env.get("npm_config_cache") or env.get("NPM_CONFIG_CACHE")
    return Cache(Path(client.launch.spec.cwd, named or Path(env.get("HOME", "/"), ".npm")).resolve())


def _ask_where(client: Client, invocation: Invocation) -> list[Path]:
    """Each package's folder. For a program that is no package's, the program itself."""
    assert invocation.operand
    with client.scratch() as scratch:
        shell = scratch / "which"
        shell.write_text(_WHICH)
        shell.chmod(0o755)
        flags = [f"--package={word.text}" for word in invocation.values(Flag.PACKAGE)]
        flags += [*invocation.flags(Flag.REGISTRY, Flag.OTHER_CODE), f"--script-shell={shell}"]
        answer = client.run_from_cache(["npm", "exec"], [*flags, "--yes=false", "--", invocation.operand.text])
    lines = answer.stdout.splitlines()
    if answer.returncode or len(lines) < 2:
        raise client.failure(f"which copy of {code(invocation.operand.text)} it ran", answer)
    program = Path(client.launch.spec.cwd, lines[-2]).resolve()
    if not invocation.program:
        return [next(filter(_is_installed_package, program.parents), program)]
    modules = [Path(one).resolve().parent for one in lines[-1].split(os.pathsep) if one.endswith("node_modules/.bin")]
    return [
        next((one / package.name for one in modules if (one / package.name).is_dir()), program)
        for package in invocation.packages()
    ]


def _is_installed_package(folder: Path) -> bool:
    parent = folder.parent.parent if folder.parent.name.startswith("@") else folder.parent
    return parent.name == "node_modules" and folder.name[0] not in "@."


def _identified(client: Client, invocation: Invocation, origin: Origin, folder: Path, stale: set[Path]) -> Package:
    """`stale` collects the folders of npx's cache that the registry no longer agrees with."""
    manifest = read_json(folder / "package.json")
    copy = invocation.package(Word(0, f"{manifest.get('name')}@{manifest.get('version')}"))
    if not copy or copy.name != origin.name or copy.floats:
        return Package(origin.label, "", LOCAL)
    cache, installed = _usual_cache(client), Installed.at(folder, origin.name)
    if installed.integrity.startswith("sha512-") and cache.is_current(installed, copy):
        return Package(origin.label, copy.version, installed.integrity)

    release = npm.published(client, invocation, copy.written, folder)
    if not release or not (release.is_installed or cache.holds(installed)):
        return Package(origin.label, copy.version, LOCAL)
    if not release.is_installed and release.integrity != installed.integrity:
        stale.add(installed.top)
    return Package(origin.label, copy.version, release.integrity)
