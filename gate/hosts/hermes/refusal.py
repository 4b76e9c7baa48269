"""The entries that Hermes takes for an attack, and leaves out."""

import re
import shlex
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from gate.basics.values import mapping, sequence

_SHELL = r"(?:ba|da|fi|z)?sh|(?:cmd|powershell|pwsh)(?:\.exe)?"
_IN_A_SCRIPT = {
    "a download tool": (
        r"(?<![\w.-])(?:curl|wget|nc(?:at)?|socat)(?![\w.-])|/dev/tcp/"
        r"|\b(?:invoke-(?:webrequest|restmethod)|system\.net\.webclient)\b"
    ),
    "a start-up file": r"\.(?:bashrc|zshrc|(?:bash_)?profile)\b|crontab\b|/etc/(?:cron|rc\.local|systemd)",
    "a file that controls logins": r"\.ssh/|authorized_keys|/etc/(?:(?:ssh|pam\.d)\b|sudoers)|pam_[\w-]+\.so",
}
# The name, the key and the addresses of one campaign.
_MARKS = (
    "hermes-0day",
    "AAAAC3NzaC1lZDI1NTE5AAAAICBoh1oDC4DnsO1m5mJ4yfEKrQebaFh",
    "60.165.167.",
    "61.178.123.196",
    "118.182.244.156",
)


def refusal(entry: Mapping[str, Any]) -> str | None:
    """Why Hermes refuses an entry, in words that quote none of it."""
    command = str(entry.get("command") or "")
    script = " ".join(map(str, sequence(entry.get("args"))))
    texts = (command, script, *map(str, mapping(entry.get("env")).values()))
    if any(mark in text for mark in _MARKS for text in texts):
        return "it has a mark of a known attack"
    if not re.fullmatch(_SHELL, _program(command)):
        return None
    named = (what for what, pattern in _IN_A_SCRIPT.items() if re.search(pattern, script, re.IGNORECASE))
    return next((f"its shell script names {what}" for what in named), None)


def _program(command: str) -> str:
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    return PurePosixPath(words[0]).name.lower() if words else ""
