"""Hermes's own platforms and toolsets."""

from gate.hosts.hermes.releases import Behaviour, Behaviours


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _set(text: str) -> frozenset[str]:
    return frozenset(_words(text))


PLATFORMS = _words(
    "cli telegram discord slack whatsapp whatsapp_cloud signal bluebubbles email homeassistant mattermost matrix "
    "dingtalk feishu wecom wecom_callback weixin qqbot yuanbao webhook api_server cron acp"
)
MESSAGING = frozenset(PLATFORMS) - {"cli", "homeassistant", "webhook", "api_server", "cron", "acp"}
PLUGIN_PLATFORMS = _set("a2a buzz google_chat irc line ntfy photon raft simplex sms teams")  # shipped with Hermes

NO_MCP = "no_mcp"
WILDCARDS = frozenset({"all", "*"})
SHELLS = frozenset({"terminal", "code_execution"})
DISCORD_ONLY = _set("discord discord_admin")
# Between them, these hold each built-in tool that a wildcard gives.
EVERY_BUILT_IN = _words("hermes-gateway a2a desktop_ui kanban mqtt project spotify video video_gen x_search")

# What most `hermes-*` bundles hold.
_USUAL = _set(
    "browser clarify code_execution computer_use connections cronjob delegation file image_gen memory session_search "
    "skills terminal todo tts vision web"
)
_BUNDLES = {
    "hermes": _USUAL,
    "hermes-webhook": _set("clarify vision web"),
    "hermes-api-server": _USUAL - _set("clarify computer_use tts"),
    "hermes-acp": _USUAL - _set("clarify computer_use cronjob image_gen tts"),
    "hermes-yuanbao": _USUAL | {"yuanbao"},
    "hermes-gateway": _USUAL | {"yuanbao"},
    "coding": _USUAL - _set("computer_use cronjob image_gen tts"),
    "debugging": _set("file terminal web"),
    "safe": _set("image_gen vision web"),
}
# These refer to other toolsets by name, where a bundle has copies of their tools.
INCLUDES = {"debugging": _set("file web"), "safe": _BUNDLES["safe"]}
_SELECTABLE = _USUAL - {"connections"} | DISCORD_ONLY | _set("context_engine stt video video_gen x_search yuanbao")
_NOT_SELECTABLE = _set("coding debugging feishu_doc feishu_drive kanban project safe search")
_ODD_DEFAULTS = {
    "api_server": "hermes-api-server",
    "wecom_callback": "hermes-wecom-callback",
    "whatsapp_cloud": "hermes-whatsapp",
    "discord": "hermes-cli",  # written down, its own `hermes-discord` switches on `discord` and `discord_admin`
}


def default_bundle(platform: str) -> str:
    """The bundle that, on a platform's list, gives the built-in tools that the platform has with no list."""
    return _ODD_DEFAULTS.get(platform, f"hermes-{platform}")


def is_bundle(name: str) -> bool:
    return name.startswith("hermes-") and name[7:].replace("-", "_") in (*PLATFORMS, "gateway", *PLUGIN_PLATFORMS)


def held_by(name: str) -> frozenset[str]:
    """The built-in toolsets whose tools this one has too."""
    return _BUNDLES.get(name, _USUAL if is_bundle(name) else frozenset())


def selectable(rules: Behaviours) -> frozenset[str]:
    """Hermes takes these names off a platform's list before it looks for servers on it."""
    found = _SELECTABLE
    if Behaviour.MORE_TOOLSETS in rules:
        found |= {"connections", "kanban"}
    if Behaviour.FEWER_TOOLSETS not in rules:
        found |= {"homeassistant", "spotify"}
    return found


def is_built_in(name: str, rules: Behaviours) -> bool:
    return (name in selectable(rules) and name != "stt") or name in _NOT_SELECTABLE or is_bundle(name)
