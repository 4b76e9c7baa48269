"""A real Hermes, run in a child process with a scratch home."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gate.basics.phrases import code, one_line
from gate.basics.values import map_strings, mapping
from gate.documents.yaml_file import Letter, TypedKey
from gate.hosts.interface import Config, Experiment, Readback
from gate.launch.prepare import base_environment
from gate.model.finding import cannot
from gate.model.server import NO_TOOL
from gate.system.processes import Processes

_CHILD = Path(__file__).with_name("readback_child.py")
_NETWORK = r"(?i)(?:https?|all|no)_proxy|ssl_cert_(?:file|dir)"
_REPLACED_BY_STAND_IN = {"command", "args", "env", "cwd", "url", "headers", "transport", "auth", "oauth", "ssl_verify"}
_REPLACED_BY_STAND_IN |= {"client_cert", "client_key", "identity_header"}
_INSTALL = "install `hermes-agent[mcp]`, and name its Python with `--hermes-python`"


class _Dumper(yaml.SafeDumper):
    """Text is quoted and what was bare stays bare, so that Hermes's parser reads each value as in the real file."""


_Dumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"'))
for _bare in (Letter, TypedKey):
    _Dumper.add_representer(
        _bare,
        lambda dumper, text: dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, text, (True, False)), str(text)),
    )


class InstalledHermes:
    def __init__(self, python: str | None) -> None:
        found = shutil.which(python) if python else _python_on_path()
        if found is None:
            raise cannot(
                f"there is no Python at {code(python)}" if python else "no `hermes` was found on PATH", _INSTALL
            )
        self._python = str(Path(found).absolute())  # not resolved: a virtual environment's Python is a link
        self.release = str(self._ask({}, "", {}, Path.cwd(), 60)["release"])

    def read_back(self, config: Config, experiment: Experiment) -> Readback:
        environ, started = config.variables.environ, experiment.stand_ins
        not_started = [server.name for server in config.servers if server.runs and server.name not in started]
        written = mapping(config.document.at("mcp_servers").data)
        servers = {
            name: _entry(entry, started[name], experiment, environ) if name in started else entry
            for name, entry in written.items()
        }
        servers |= {name: {"enabled": False} for name in not_started}
        if experiment.only_wrappers is not None:
            servers = {name: entry for name, entry in servers.items() if name in started}
        sections = {
            "mcp_servers": servers,
            "platform_toolsets": config.document.at("platform_toolsets").data or {},
            "agent": {"disabled_toolsets": config.document.at("agent", "disabled_toolsets").data or []},
        }
        used: dict[str, str | None] = {}

        def with_real_homes(text: str) -> str:
            config.variables.expand(text, used)
            homes = r"\$\{(?:env:)?(?:HERMES_HOME|HOME|userHome)\}"
            return re.sub(homes, lambda found: config.variables.expand(found[0]), text) if "${" in text else text

        text = yaml.dump(map_strings(sections, with_real_homes), Dumper=_Dumper, sort_keys=False)
        # Values go by the environment, so that no secret is written to disk.
        values = {
            name: value
            for name, value in used.items()
            if value and (name in environ or name in config.variables.stand_ins)
        }
        request = {
            "started": list(started),
            "not_started": not_started,
            "platforms": experiment.platforms,
            "calls": dict(experiment.calls),
            "settle": 0.5 if experiment.only_wrappers is None else 0,
        }
        patience = 120 + 4 * max(server.spec.timeout for server in config.servers)
        return Readback(**self._ask(request, text, values, config.setting.root, patience))

    def _ask(
        self, request: Mapping[str, Any], config: str, values: Mapping[str, str], cwd: Path, seconds: float
    ) -> Any:
        inherited = {name: value for name, value in os.environ.items() if re.fullmatch(_NETWORK, name)}
        inherited |= {
            name: value for name, value in base_environment(os.environ).items() if not name.startswith("XDG_")
        }
        with tempfile.TemporaryDirectory(prefix="mcp-gate-") as home:
            Path(home, "config.yaml").write_text(config, encoding="utf-8")
            answer, processes = Path(home, "answer.json"), Processes()
            env = {**inherited, **values, "HOME": home, "HERMES_HOME": home}
            try:
                child = processes.start([self._python, "-I", "-B", str(_CHILD), str(answer)], env, str(cwd))
                _, log = child.communicate(json.dumps(request).encode(), seconds)
            except subprocess.TimeoutExpired:
                raise cannot(f"Hermes did not finish within {seconds:g} s", "check that it starts by hand") from None
            except OSError as error:
                raise cannot(f"{code(self._python)} cannot be run: {error.strerror}", _INSTALL) from None
            finally:
                processes.close()
            if answer.exists():
                return json.loads(answer.read_bytes())
        # Only an import's or an attribute's message is shown: any other could quote the config.
        kind, _, detail = (log.decode("utf-8", "replace").strip().splitlines() or ["no answer"])[-1].partition(": ")
        why = one_line(detail if re.fullmatch(r"(?:ModuleNotFound|Import|Attribute)Error", kind) else kind, 160)
        if not request or detail == "No module named 'mcp'":
            raise cannot(f"{code(self._python)} has no Hermes with MCP support: {why}", _INSTALL)
        raise cannot(f"the internals of Hermes {self.release} cannot be read: {why}", "upgrade mcp-gate")


def _entry(entry: Any, stand_in: Mapping[str, Any] | None, experiment: Experiment, environ: Mapping[str, str]) -> Any:
    entry = dict(entry)
    if stand_in:
        whole = "command" in stand_in or "url" in stand_in
        dropped = _REPLACED_BY_STAND_IN if whole else {"auth", "oauth"} if "headers" in stand_in else set()
        entry = {key: value for key, value in entry.items() if key not in dropped}
        entry |= {
            key: {**mapping(entry.get(key)), **value} if isinstance(value, dict) else value
            for key, value in stand_in.items()
        }
    if "url" not in entry:  # the scratch home is for Hermes; a server gets the one that it has in a check
        homes = {name: value for name, value in environ.items() if name == "HOME" or name.startswith("XDG_")}
        entry["env"] = homes | mapping(entry.get("env"))
        entry["command"] = re.sub(r"^~(?=/)", lambda _: environ.get("HOME", "~"), entry["command"])
    if (families := experiment.only_wrappers) is not None:
        entry |= {
            "events": False,
            "tools": {"include": [NO_TOOL], **{one: one in families for one in ("resources", "prompts")}},
        }
    return entry


def _python_on_path() -> str | None:
    """The interpreter behind `hermes`, which may be a link to a script, or a shell wrapper around one."""
    if not (command := shutil.which("hermes")):
        return None
    script = Path(command).resolve()
    with script.open("rb") as file:
        head = os.fsdecode(file.read(2048))
    named = [Path(path) for path in re.findall(r"""(?:#!|["'])(/[^"'\n]*/(?:python[\d.]*|hermes))(?![\w/.-])""", head)]
    candidates = [
        *(path if path.name != "hermes" else path.with_name("python") for path in named),
        script.with_name("python"),
    ]
    return next((str(path) for path in candidates if path.is_file()), None) or shutil.which("python3")
