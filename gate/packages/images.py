"""The digest of an image, as the server's own container engine tells."""

import re

from gate.model.origin import Origin
from gate.packages.client import Client


def digest_of(client: Client, image: Origin) -> str | None:
    """That of the copy on this machine, which is the one that gets listed here. Without one, the registry's."""
    engine = client.line.words[0].text
    local = client.run([engine, "image", "inspect", "--format={{json .RepoDigests}}", image.written])
    if local.returncode == 0:  # one that was built here has none, and the registry's is another image
        found = re.search(rf"(?<![\w.-]){re.escape(_short(image.name))}@(sha256:[0-9a-f]{{64}})", local.stdout)
    else:
        remote = client.run([engine, "buildx", "imagetools", "inspect", image.written])
        found = re.search(r"(sha256:[0-9a-f]{64})", remote.stdout)  # the first is that of all platforms
    return found[1] if found else None


def _short(name: str) -> str:
    return name.removeprefix("docker.io/").removeprefix("library/")
