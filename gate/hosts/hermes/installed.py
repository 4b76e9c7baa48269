"""A real Hermes, run in a child process with a scratch home."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate.basics.phrases import code, names, one_line
from gate.hosts.hermes import lists, scratch
from gate.hosts.hermes.config import HermesConfig
from gate.hosts.hermes.reading import Reading
from gate.hosts.hermes.registry import WRAPPERS
from gate.hosts.hermes.scratch import Scratch
from gate.hosts.interface import Config, StandIns
from gate.launch.prepare import base_environment
from gate.model.finding import cannot
from gate.model.item import WRAPPED, Inventory
from gate.model.readback import Cause, Readback, Remark, Status
from gate.system.processes import Processes

_CHILD = Path(__file__).with_name("readback_child.py")
_NETWORK = r"(?i)(?:https?|all|no)_proxy|ssl_cert_(?:file|dir)"
_INSTALL = "install `hermes-agent[mcp]`, and name its Python with `--hermes-python`"
_SHAPES = "confirm the resource-only and prompt-only shapes"
_NOTHING_ON = "confirm that nothing on means no toolset"
_START_SECONDS = 120  # for Hermes to load, and for the smoke calls
_SECONDS_PER_SERVER = 5  # on top of the longest `connect_timeout`: it connects to only a few at once
_SETTLE_SECONDS = 0.5
_LOG_LINES = 5
_TIME_OUTS = ("CancelledError", "TimeoutError")  # all that Hermes says of one


class InstalledHermes:
    own_steps: Sequence[str] = (_SHAPES, _NOTHING_ON)

    def __init__(self, python: str | None) -> None:
        found = shutil.which(python) if python else _python_on_path()
        if found is None:
            problem = f"there is no Python at {code(python)}" if python else "no `hermes` was found on PATH"
            raise cannot(problem, _INSTALL)
        self._python = str(Path(found).absolute())  # not resolved: a virtual environment's Python is a link
        self.release = str(self._ask({}, Scratch(), Path.cwd())["release"])

    def read_back(self, config: Config, started: StandIns, calls: Mapping[str, Any]) -> Readback:
        reading = _reading(config)
        request = {"calls": dict(calls), "settle": _SETTLE_SECONDS, **_lists(reading)}
        answer = self._load(config, started, scratch.as_configured(reading, started), request)
        return Readback(answer["toolsets"], answer["platforms"], _unconnected(answer), answer["calls"])

    def take_own_steps(
        self, config: Config, started: StandIns, inventories: Mapping[str, Inventory]
    ) -> Iterator[Remark]:
        for family in WRAPPED:
            offering = {name: stand_in for name, stand_in in started.items() if inventories[name].offers(family)}
            for name in started:
                if name not in offering:
                    yield Remark(_SHAPES, Status.SKIPPED, name, f"it does not offer {family}")
            yield from self._shape(_SHAPES, config, offering, [family])
        yield from self._shape(_NOTHING_ON, config, started, [])

    def _shape(self, step: str, config: Config, started: StandIns, families: Sequence[str]) -> Iterator[Remark]:
        if not started:
            return
        home = scratch.with_only(_reading(config), started, families)
        answer = self._load(config, started, home, {"calls": {}, "settle": 0, "platforms": []})
        setting = f"with only {families[0]} on" if families else "with everything off"
        wrappers = [wrapper for family in families for wrapper in WRAPPERS[family]]
        for server in (server for server in config.servers if server.name in started):
            found = sorted(name for name, toolset in answer["toolsets"].items() if toolset == server.toolset)
            expected = sorted(config.registered_name(server, wrapper) for wrapper in wrappers)
            if unconnected := _unconnected(answer).get(server.name):
                text = f"{setting}, Hermes did not connect to it"
                yield Remark(step, Status.FAILED, server.name, text, "run `verify` again", cause=unconnected)
            elif found != expected or (server.toolset in answer["toolset_names"]) != bool(families):
                text = f"{setting}, the toolset has {names(found, 20) or 'nothing'}"
                yield Remark(step, Status.FAILED, server.name, text, "upgrade mcp-gate, or report this")
            else:
                yield Remark(step, Status.PASSED, server.name, f"{setting}: {names(wrappers) or 'no toolset'}")

    def _load(self, config: Config, started: StandIns, home: Scratch, request: Mapping[str, Any]) -> Any:
        longest = max(server.spec.timeout for server in config.servers if server.name in started)
        patience = longest + _SECONDS_PER_SERVER * len(started)
        whole = {"started": list(started), "withheld": home.withheld, "patience": patience, **request}
        return self._ask(whole, home, config.setting.root)

    def _ask(self, request: Mapping[str, Any], scratch_home: Scratch, cwd: Path) -> Any:
        seconds = _START_SECONDS + request.get("patience", 0)
        with tempfile.TemporaryDirectory(prefix="mcp-gate-") as home:
            scratch_home.write(Path(home))
            answer, processes = Path(home, "answer.json"), Processes()
            env = {**_inherited(), **scratch_home.variables, "HOME": home, "HERMES_HOME": home}
            try:
                child = processes.start([self._python, "-I", "-B", str(_CHILD), str(answer)], env, str(cwd))
                _, log = child.communicate(json.dumps(request, default=str).encode(), seconds)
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


def _reading(config: Config) -> Reading:
    assert isinstance(config, HermesConfig)
    return config.reading


def _lists(reading: Reading) -> dict[str, Any]:
    """Whether it reads a route's list is left to Hermes."""
    own = reading.platforms.lists
    return {
        "platforms": [one.platform for one in own if one.owner is lists.Owner.PLATFORM],
        "jobs": [(one.platform, one.place.data) for one in own if one.owner is lists.Owner.JOB],
        "routes": [(one.platform, one.names) for one in lists.route_lists(reading.home, reading.value)],
    }


def _unconnected(answer: Mapping[str, Any]) -> dict[str, Cause]:
    return {
        name: Cause("no answer within its connect_timeout" if why in _TIME_OUTS else why, log[-_LOG_LINES:])
        for name, (why, log) in answer["unconnected"].items()
    }


def _inherited() -> dict[str, str]:
    """Nothing that would lead Hermes to the user's own folders."""
    base = {name: value for name, value in base_environment(os.environ).items() if not name.startswith("XDG_")}
    return base | {name: value for name, value in os.environ.items() if re.fullmatch(_NETWORK, name)}


def _python_on_path() -> str | None:
    """The interpreter behind `hermes`, which may be a link to a script, or a shell wrapper around one."""
    if not (command := shutil.which("hermes")):
        return None
    script = Path(command).resolve()
    with script.open("rb") as file:
        head = os.fsdecode(file.read(2048))
    named = [Path(path) for path in re.findall(r"""(?:#!|["'])(/[^"'\n]*/(?:python[\d.]*|hermes))(?![\w/.-])""", head)]
    candidates = [path.with_name("python") if path.name == "hermes" else path for path in named]
    found = (str(path) for path in (*candidates, script.with_name("python")) if path.is_file())
    return next(found, None) or shutil.which("python3")
