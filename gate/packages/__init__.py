"""Which release of a package answered, and which releases there are."""

from collections.abc import Sequence

from gate.model.launch import Launch
from gate.model.origin import Origin, Package
from gate.system.processes import User


def identify(launch: Launch, origins: Sequence[Origin], user: User | None) -> tuple[Package, ...]:
    """The packages that a server, which has just answered, was started from."""
    return ()
