"""Reading the command line of a container engine."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gate.launch.runners import Word, program_name
from gate.model.origin import Origin, OriginKind, split_image

ENGINES = ("docker", "podman", "nerdctl")

_SWITCH = (
    r"-[itdPq]+|--(?:rm|init|interactive|tty|detach|privileged|read-only|quiet|no-healthcheck|publish-all|sig-proxy"
    r"|oom-kill-disable|replace)"
)
_TAKES_VALUE = (
    r"-[aehlmpuvw]|--(?:add-host|attach|cap-(?:add|drop)|cidfile|cpus|cpu-shares|device|dns|entrypoint|env|env-file"
    r"|expose|gpus|group-add|hostname|ipc|label|link|log-(?:driver|opt)|memory|memory-swap|mount|name|net|network|pid"
    r"|pids-limit|platform|publish|pull|restart|runtime|security-opt|shm-size|stop-(?:signal|timeout)|sysctl|tmpfs"
    r"|ulimit|user|userns|volume|volumes-from|workdir)"
)
_WITH_VALUE = r"(?s)--(?!rootfs)[\w-]+=.*|-[aehlmpuvw].+"
_PART = r"(?:[A-Za-z0-9]|\$\{\w+\})(?:[\w.-]|\$\{\w+\})*"
_IMAGE = rf"(?a)(?:{_PART}(?::\d+)?/)?{_PART}(?:/{_PART})*(?::{_PART})?(?:@sha256:[0-9a-f]+)?"
# Podman reads these from a file or a folder.
_LOCAL = ("dir:", "oci:", "oci-archive:", "docker-archive:", "docker-daemon:", "containers-storage:")


class Container(NamedTuple):
    image: Origin
    flags: tuple[str, ...]  # with their values
    arguments: tuple[Word, ...]

    @property
    def replaces_entrypoint(self) -> bool:
        return any(flag.startswith("--entrypoint") for flag in self.flags)


def container_of(words: Sequence[Word]) -> Container | None:
    """None unless it is certain which image these words run."""
    verbs = [word.text for word in words[1:3]]
    if program_name(words[0].text) not in ENGINES or not (verbs[:1] == ["run"] or verbs == ["container", "run"]):
        return None
    remaining = iter(words[verbs.index("run") + 2 :])
    flags: list[str] = []
    for word in remaining:
        if re.fullmatch(_TAKES_VALUE, word.text):
            flags += [word.text, next(remaining, word).text]
        elif re.fullmatch(_SWITCH, word.text) or re.fullmatch(_WITH_VALUE, word.text):
            flags.append(word.text)
        elif re.fullmatch(_IMAGE, word.text) and not word.text.startswith(_LOCAL):
            name, version = split_image(word.text)
            stem = word.text.partition("@")[0] + "@"
            image = Origin(OriginKind.IMAGE, name, version, word=word.position, written=word.text, stem=stem)
            return Container(image, tuple(flags), tuple(remaining))
        else:
            break
    return None
