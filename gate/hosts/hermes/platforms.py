"""Which servers each platform picks from the shared registry."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gate.basics.values import mapping
from gate.hosts.hermes.releases import Behaviour, Behaviours
from gate.model.document import Document, Place


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_KNOWN = (
    "cli telegram discord slack whatsapp whatsapp_cloud signal bluebubbles email homeassistant mattermost matrix "
    "dingtalk feishu wecom wecom_callback weixin qqbot yuanbao webhook api_server cron acp"
)
KNOWN = tuple(_KNOWN.split())
MESSAGING = frozenset(KNOWN) - {"cli", "homeassistant", "webhook", "api_server", "cron", "acp"}
WILDCARDS = ("all", "*")

# The built-in toolsets of a platform with no list, and of most `hermes-*` bundles.
_USUAL = _set(
    "browser clarify code_execution computer_use connections cronjob delegation file image_gen memory session_search "
    "skills terminal todo tts vision web"
)
_BUNDLES = {
    "hermes-webhook": _set("clarify vision web"),
    "hermes-api-server": _USUAL - _set("clarify computer_use tts"),
    "hermes-acp": _USUAL - _set("clarify computer_use cronjob image_gen tts"),
    "hermes-yuanbao": _USUAL | {"yuanbao"},
    "hermes-gateway": _USUAL | {"yuanbao"},
    "coding": _USUAL - _set("computer_use cronjob image_gen tts"),
    "debugging": _set("file terminal web"),
    "safe": _set("image_gen vision web"),
}
_INCLUDES = {"debugging": _set("file web"), "safe": _BUNDLES["safe"]}
# Hermes takes these names off a list before it looks for servers on it.
_SELECTABLE = _USUAL - {"connections"} | _set(
    "context_engine discord discord_admin stt video video_gen x_search yuanbao"
)
_OTHER_BUILT_IN = _set("coding debugging feishu_doc feishu_drive kanban project safe search")
_DISCORD = _set("discord discord_admin")


class Standing(NamedTuple):
    enabled: bool
    numeric: bool  # no list can name it


class Platforms:
    def __init__(
        self, document: Document, value: Callable[[Any], Any], rules: Behaviours, servers: Mapping[str, Standing]
    ) -> None:
        self._rules, self._servers = rules, servers
        self.selectable = _SELECTABLE
        if Behaviour.MORE_TOOLSETS in rules:
            self.selectable |= {"connections", "kanban"}
        if Behaviour.FEWER_TOOLSETS not in rules:
            self.selectable |= {"homeassistant", "spotify"}
        written = mapping(document.at("platform_toolsets").data)
        known = [platform for platform in KNOWN if platform != "acp" or Behaviour.ACP in rules]
        self.names = (*known, *sorted(written.keys() - set(KNOWN)))  # plugins add platforms
        lists = {platform: _names(value(items), Behaviour.LIST_AS_TEXT in rules) for platform, items in written.items()}
        self.lists = {platform: items for platform, items in lists.items() if items is not None}
        self.disabled_at: Place = document.at("agent", "disabled_toolsets")
        disabled = value(self.disabled_at.data)
        if isinstance(disabled, str) and Behaviour.DISABLED_AS_TEXT in rules:
            disabled = _names(disabled, True) or [disabled]
        disabled = _names(disabled, False) or []
        self.disabled = self._members(
            {name for name in disabled if name != "coding" and not name.startswith("hermes-")}
        )
        self._reached = {
            name: self._members(self._toolsets(name) - set(disabled)) - self.disabled for name in self.names
        }

    def of(self, server: str) -> tuple[str, ...]:
        return tuple(platform for platform in self.names if server in self._reached[platform])

    def is_built_in(self, name: str) -> bool:
        return (name in self.selectable and name != "stt") or name in _OTHER_BUILT_IN or _is_bundle(name)

    def named_servers(self, listed: list[str]) -> set[str]:
        """The entries that turn a platform's list into an allowlist of servers."""
        bare = {
            name for name in listed if name in self._servers and name not in self.selectable and not _is_bundle(name)
        }
        if Behaviour.STRICT_LISTS in self._rules:
            return bare | {name for name in listed if name.startswith("mcp-") and name[4:] in self._servers}
        return {name for name in bare if self._servers[name].enabled}

    def _toolsets(self, platform: str) -> set[str]:
        listed = self.lists.get(platform)
        chosen = {name for name in listed or () if platform == "discord" or name not in _DISCORD}
        for name in [f"hermes-{platform.replace('_', '-')}"] if listed is None else listed:
            chosen |= _BUNDLES.get(name, _USUAL if _is_bundle(name) or name == "hermes" else frozenset())
        if platform == "feishu":
            chosen |= {"feishu_doc", "feishu_drive"}
        if platform == "discord" and "hermes-discord" in (listed or ()):
            chosen |= _DISCORD
        if Behaviour.MORE_TOOLSETS not in self._rules and (listed is None or "connections" not in listed):
            chosen.discard("connections")
        enabled = {name for name, standing in self._servers.items() if standing.enabled}
        strict = Behaviour.STRICT_LISTS in self._rules
        if "no_mcp" in chosen:
            chosen -= enabled - self.selectable
            return {name for name in chosen if not (strict and name.startswith("mcp-"))}
        return chosen if self.named_servers(listed or []) or (strict and listed == []) else chosen | enabled

    def _members(self, toolsets: set[str]) -> set[str]:
        """The servers whose tools these toolset names stand for."""
        if not toolsets.isdisjoint(WILDCARDS):
            return set(self._servers)
        merges = Behaviour.MERGES_BUILT_IN in self._rules
        bare = toolsets.union(*(_INCLUDES[name] for name in toolsets & _INCLUDES.keys())) & self._servers.keys()
        found = {name for name in bare if not self._servers[name].numeric and (merges or not self.is_built_in(name))}
        return found | ({name[4:] for name in toolsets if name.startswith("mcp-")} & self._servers.keys())


def _is_bundle(name: str) -> bool:
    return name.startswith("hermes-") and name[7:].replace("-", "_") in (*KNOWN, "gateway", "sms")


def _names(value: Any, from_text: bool) -> list[str] | None:
    if from_text and isinstance(value, str) and value.strip().startswith("["):
        from ast import literal_eval

        try:
            value = literal_eval(value.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return None
    return [str(item) for item in value] if isinstance(value, list) else None
