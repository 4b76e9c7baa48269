"""The hosts. Everything else sees them through `gate.hosts.interface`, and finds them with `gate.hosts.discovery`."""

from gate.hosts import claude_code, codex, gemini, hermes, opencode, unfiltered
from gate.hosts.interface import Host

# The first that claims a file, or else recognises it, gets it.
HOSTS: tuple[Host, ...] = (claude_code.HOST, codex.HOST, gemini.HOST, opencode.HOST, *unfiltered.HOSTS, hermes.HOST)
