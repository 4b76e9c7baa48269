"""Every difference between Hermes releases, in one table."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from gate.basics.phrases import code
from gate.model.finding import cannot

Version = tuple[int, int, int]

OLDEST: Version = (0, 18, 0)
NEWEST: Version = (0, 23, 5)


class Row(NamedTuple):
    since: Version  # the first release seen with the rule
    last_without: Version | None  # where the releases between the two are not known
    before: str  # what older releases do
    portable: str = ""  # the spelling that means the same on both sides


_STATE = "state the release that you run, with `hermes:` in the policy"
_BOOLEANS = "write `true` or `false`"


class Behaviour(Enum):
    DOUBLE_UNDERSCORE = Row((0, 18, 1), None, "names are `mcp_server_tool`")
    ENV_PREFIX = Row((0, 18, 1), None, "`${env:NAME}` is not expanded", "write `${NAME}`")
    PAGES = Row((0, 19, 0), None, "only the first page of tools is read")
    PATTERNS = Row((0, 19, 1), None, "a pattern in a filter is a literal name", "list each tool by its name")
    COLLISIONS_DROPPED = Row((0, 19, 1), None, "the last of two tools with one name wins", "filter one of them out")
    CWD = Row((0, 20, 1), None, "`cwd` and the editor variables are not read")
    TOOL_BEATS_WRAPPER = Row(
        (0, 20, 2), None, "a tool named like a wrapper does not replace it", "turn the wrapper off"
    )
    STATELESS = Row((0, 20, 3), None, "only the `initialize` handshake is tried")
    DISABLED_AS_TEXT = Row((0, 20, 5), (0, 20, 0), "`disabled_toolsets` as text is not read", "write a YAML list")
    TRUST = Row((0, 20, 5), (0, 19, 0), "`trust` is not read", "leave out the tools that would need a prompt")
    STRICT_REDIRECTS = Row((0, 20, 5), (0, 19, 0), "`strict_redirect_headers` is not read")
    ROUTE_TOOLSETS = Row((0, 20, 5), (0, 19, 0), "a webhook route's `toolsets` is not read")
    PLUGIN_SERVERS = Row((0, 20, 5), (0, 19, 0), "a plugin adds no server")
    ENV_BOM = Row((0, 20, 5), (0, 19, 0), "a BOM hides the first line of `.env`", "save `.env` without a BOM")
    EMPTY_INCLUDE = Row((0, 20, 6), None, "`include: []` registers every tool", "write `include: [__none__]`")
    MERGES_BUILT_IN = Row((0, 21, 1), None, "a server named like a built-in toolset is hidden", "rename the server")
    SHORT_NAMES = Row(
        (0, 21, 3), (0, 21, 0), "a name over 64 characters is kept whole", "shorten the server's key until names fit"
    )
    SSE_FALLBACK = Row((0, 21, 3), (0, 21, 0), "SSE is used only with `transport: sse`")
    MORE_TOOLSETS = Row((0, 21, 3), (0, 21, 0), "`kanban` and `connections` are not selectable", "rename the server")
    ZERO_IS_OFF = Row((0, 21, 5), (0, 21, 3), "an unquoted `0` leaves a switch on", _BOOLEANS)
    LIST_AS_TEXT = Row((0, 21, 5), (0, 21, 3), "a platform's list inside a string is not read", "write a YAML list")
    PLUGIN_SLUGS = Row((0, 21, 5), (0, 21, 3), "the name of a plugin's server starts with the plugin's")
    ACP = Row((0, 21, 5), None, "there is no `acp` platform")
    LETTERS = Row((0, 22, 2), (0, 21, 5), "a bare `y` or `n` is text", f"{_BOOLEANS}, or quote a name")
    REJECTS_REPEATED_KEYS = Row((0, 22, 2), (0, 21, 5), "the last of two equal keys wins", "write each key once")
    FEWER_TOOLSETS = Row((0, 22, 2), (0, 21, 5), "`homeassistant` and `spotify` are built in", "rename the server")
    PLUGIN_TRUST = Row((0, 22, 2), (0, 21, 5), "a plugin's `trust` is not read")
    EMPTY_JOB_LIST = Row((0, 22, 2), (0, 21, 5), "a cron job's empty list is not read", 'write `["no_mcp"]`')
    SAMPLING_TOOLS_OPT_IN = Row((0, 22, 2), (0, 21, 5), "sampling is always declared with `tools`")
    EVENTS = Row((0, 23, 0), (0, 22, 2), "`events` is not read", "remove `events`")
    SPEND_LIMIT = Row((0, 23, 5), (0, 22, 2), "`spend_limit` is not read")
    STRICT_LISTS = Row(
        (0, 23, 5),
        (0, 22, 2),
        "a platform's list restricts only by the bare key of an enabled server, and `no_mcp` yields to `mcp-NAME`",
        "list the bare keys of enabled servers, or `no_mcp` alone",
    )


Behaviours = frozenset[Behaviour]


def spell(version: Version) -> str:
    return ".".join(map(str, version))


def parse(text: str) -> Version:
    found = re.fullmatch(r"v?(\d{1,3})\.(\d{1,4})(?:\.(\d{1,4}))?(?:[.+-]?[a-z][\w.]*)?", text.strip())
    if not found:
        raise cannot(
            f"{code(text)} is not a Hermes release", f"write one such as {spell(NEWEST)}; `hermes --version` tells"
        )
    version = int(found[1]), int(found[2]), int(found[3] or 0)
    if version < OLDEST:
        raise cannot(f"Hermes {spell(version)} is older than the gate knows", f"upgrade to {spell(OLDEST)} or later")
    return version


class Release(NamedTuple):
    stated: Version | None

    @property
    def rules(self) -> Behaviours:
        return frozenset(rule for rule in Behaviour if rule.value.since <= (self.stated or NEWEST))

    def doubts(self) -> Iterator[tuple[Behaviour, Behaviours]]:
        """Each rule that may be otherwise where the agent runs, with all the rules as they would then be."""
        rules = self.rules
        for rule in reversed(Behaviour):
            row = rule.value
            if self.stated is None:
                rules -= {rule}
                yield rule, rules
            elif row.last_without and row.last_without < self.stated < row.since:
                yield rule, rules | {rule}

    def surely_has(self, rule: Behaviour) -> bool:
        return self.stated is not None and rule in self.rules

    def surely_lacks(self, rule: Behaviour) -> bool:
        return rule not in self.rules and all(doubted is not rule for doubted, _ in self.doubts())

    @property
    def title(self) -> str:
        return f"Hermes {spell(self.stated)}" if self.stated else "Hermes"

    def remedy(self, rule: Behaviour) -> str:
        portable = rule.value.portable
        return portable if self.stated else f"{portable}, or {_STATE}" if portable else _STATE
