"""Which release of a package answered, and which releases there are."""

from collections.abc import Sequence
from datetime import datetime

from gate.basics.phrases import code
from gate.inventory.channel import Unavailable
from gate.launch.runners import Invocation, Tool, invocation_of
from gate.model.launch import Launch
from gate.model.origin import Newer, Origin, OriginKind, Package
from gate.packages import images, npm, npx, pypi
from gate.packages.client import Client
from gate.system.processes import User


def identify(launch: Launch, origins: Sequence[Origin], user: User | None) -> tuple[Package, ...]:
    """The packages that a server, which has just answered, was started from."""
    client = Client(launch, user)
    invocation = invocation_of(client.line.words)
    if not invocation or not invocation.packages():  # a variable has turned out to hold a path
        return ()
    if invocation.runner.kind is OriginKind.PYPI:
        found = pypi.identify(client, invocation)
    elif invocation.runner.tool is Tool.NPM:
        found = npx.identify(client, invocation)
    else:
        found = [_as_resolved_now(client, invocation, package) for package in invocation.packages()]
    # As the repository writes them: what a variable holds is never stored.
    labels = [origin.label for origin in origins if origin.is_package]
    return tuple(package._replace(origin=label) for package, label in zip(found, labels, strict=False))


def newer(launch: Launch, origin: Origin, before: datetime | None, user: User | None) -> Newer:
    """`origin` is a pinned package of the launch. With no `before`, every release is old enough."""
    client = Client(launch, user)
    invocation = invocation_of(client.line.words)
    if not invocation or not invocation.operand:
        raise Unavailable("its launch cannot be read once its variables are expanded", "check their values")
    return (npm.newer if origin.kind is OriginKind.NPM else pypi.newer)(client, invocation, origin, before)


def image_digest(launch: Launch, image: Origin, user: User | None) -> str | None:
    try:
        return images.digest_of(Client(launch, user), image)
    except Unavailable:  # there is no container engine here
        return None


def _as_resolved_now(client: Client, invocation: Invocation, package: Origin) -> Package:
    """For a runner that leaves nothing to read."""
    if not (release := npm.published(client, invocation, package.written)):
        raise Unavailable(f"npm's registry has no {code(package.name)}", "give npm the registry that its runner uses")
    return Package(package.label, release.version, release.integrity)
