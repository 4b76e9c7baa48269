"""A home for the real Hermes, with only what decides its MCP tools, and with only the servers that may start."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gate.basics.values import EMPTY, map_strings, mapping
from gate.documents.yaml_file import Letter, TypedKey
from gate.hosts.hermes.home import FOLDER
from gate.hosts.hermes.reading import Reading
from gate.hosts.interface import StandIns
from gate.model.item import WRAPPED
from gate.model.server import NO_TOOL

_LAUNCH = {"command", "args", "env", "cwd", "url", "headers", "transport", "ssl_verify", "identity_header"}
_SIGN_IN = {"auth", "oauth"}
_CERTIFICATE = {"client_cert", "client_key"}
_REAL_FOLDERS = rf"\$\{{(?:env:)?(?:HERMES_HOME|HOME|userHome|{FOLDER})\}}"


class _Dumper(yaml.SafeDumper):
    """Text is quoted and what was bare stays bare, so that Hermes's parser reads each value as in the real file."""

    def quoted(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"')

    def bare(self, text: str) -> yaml.Node:
        return self.represent_scalar(self.resolve(yaml.ScalarNode, text, (True, False)), str(text))


_Dumper.add_representer(str, _Dumper.quoted)
_Dumper.add_representer(Letter, _Dumper.bare)
_Dumper.add_representer(TypedKey, _Dumper.bare)


class Scratch(NamedTuple):
    config: str = ""
    variables: Mapping[str, str] = EMPTY  # they go by the environment, so that no secret is written to disk
    plugins: Mapping[Path, Path] = EMPTY  # from a place in the home to the real folder
    withheld: Sequence[str] = ()  # servers that are on in the real config, and off in this one

    def write(self, home: Path) -> None:
        (home / "config.yaml").write_text(self.config, encoding="utf-8")
        for place, folder in self.plugins.items():
            (home / place).parent.mkdir(parents=True, exist_ok=True)
            (home / place).symlink_to(folder)


def as_configured(reading: Reading, started: StandIns) -> Scratch:
    servers, withheld, folders = {}, [], set()
    for name, written in reading.written.items():
        if name in started and not started[name] and reading.is_from_plugin(reading.servers[name]):
            folders.add(written.place.document.path.parent)
        elif name in started:
            servers[name] = _entry(reading, written.entry, started[name])
        elif reading.is_turned_off(written.entry):
            servers[name] = written.entry
        else:
            servers[name] = {"enabled": False}  # this replaces a plugin's server too
            if name in reading.platforms.enabled:
                withheld.append(name)
    document = reading.document
    sections = {
        "mcp_servers": servers,
        "platform_toolsets": document.at("platform_toolsets").data or {},
        "agent": {"disabled_toolsets": document.at("agent", "disabled_toolsets").data or []},
        "plugins": {key: document.at("plugins", key).data or [] for key in ("enabled", "disabled") if folders},
    }
    plugins = {folder.relative_to(reading.home.folder): folder for folder in folders}
    return _scratch(reading, sections)._replace(plugins=plugins, withheld=withheld)


def with_only(reading: Reading, started: StandIns, families: Sequence[str]) -> Scratch:
    """Every tool is filtered out, and just these families of wrappers are on."""
    exposure = {"events": False, "tools": {"include": [NO_TOOL], **{one: one in families for one in WRAPPED}}}
    entries = {name: _entry(reading, reading.written[name].entry, stand_in) for name, stand_in in started.items()}
    return _scratch(reading, {"mcp_servers": {name: entry | exposure for name, entry in entries.items()}})


def _entry(reading: Reading, written: Mapping[str, Any], stand_in: Mapping[str, Any] | None) -> dict[str, Any]:
    stand_in = stand_in or {}
    dropped = {"trust"}  # nobody could answer its prompt for the smoke call
    if "command" in stand_in or "url" in stand_in:
        dropped |= _LAUNCH | _SIGN_IN | _CERTIFICATE
    elif "headers" in stand_in:
        dropped |= _SIGN_IN
    entry = {key: value for key, value in written.items() if key not in dropped}
    for key, value in stand_in.items():
        entry[key] = mapping(entry.get(key)) | value if isinstance(value, dict) else value
    if "url" not in entry:  # the scratch home is for Hermes; a server gets the one that it has in a check
        environ = reading.variables.environ
        homes = {name: value for name, value in environ.items() if name == "HOME" or name.startswith("XDG_")}
        entry["env"] = homes | mapping(entry.get("env"))
        entry["command"] = re.sub(r"^~(?=/)", lambda _: environ.get("HOME", "~"), entry["command"])
    return entry


def _scratch(reading: Reading, sections: dict[str, Any]) -> Scratch:
    variables = reading.variables
    used: dict[str, str | None] = {}

    def with_real_folders(text: str) -> str:
        variables.expand(text, used)
        return re.sub(_REAL_FOLDERS, lambda found: variables.expand(found[0]), text) if "${" in text else text

    config = yaml.dump(map_strings(sections, with_real_folders), Dumper=_Dumper, sort_keys=False)
    map_strings([written.entry for _, written in reading.plugins.servers], with_real_folders)
    from_outside = variables.environ.keys() | variables.stand_ins.keys()
    return Scratch(config, {name: value for name, value in used.items() if value and name in from_outside})
