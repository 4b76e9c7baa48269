"""The files that Hermes reads from its home: the config, and what lies beside it."""

import codecs
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gate.basics.values import mapping
from gate.documents.json_file import parse_json
from gate.hosts.hermes.releases import Behaviour, Behaviours, Release
from gate.hosts.interface import Setting
from gate.launch.variables import BRACES, Variables, committed_in, editor_variables, env_file
from gate.model.document import Document, Place
from gate.system import files

FOLDER = "configFolder"  # the gate's own variable for the home, since this machine may set HERMES_HOME to another

_PLAIN_BRACES = r"\$\{(?P<name>[^}$]+)\}"
_WEBHOOK_SECTIONS = (
    ("platforms", "webhook"),
    ("gateway", "platforms", "webhook"),
    ("gateway", "webhook"),
    ("webhook",),
)


class Written(NamedTuple):
    """A server as the config or a plugin declares it."""

    place: Place
    entry: Any  # in the shape of `mcp_servers`
    settings: Place  # where its `trust` and the like are


class Task(NamedTuple):
    """A cron job or a webhook route."""

    name: str
    toolsets: Place  # where its own list is, if it has one


class Home:
    def __init__(self, document: Document, setting: Setting, release: Release) -> None:
        self.document, self.setting, self.release = document, setting, release
        self.folder = document.path.parent
        self.env_path = self.folder / ".env"
        self._jobs = self.read_json(self.folder / "cron/jobs.json")
        self._subscriptions = self.read_json(self.folder / "webhook_subscriptions.json")
        self._gateway = self.read_json(self.folder / "gateway.json")

    def read_json(self, path: Path) -> Document | None:
        if (content := self.setting.tree.read(path)) is None:
            return None
        return parse_json(path, files.decode(path, content), comments=False)

    @property
    def side_files(self) -> list[Path]:
        found = [document.path for document in (self._jobs, self._subscriptions, self._gateway) if document]
        return [*found, self.env_path] if self._committed else found

    @cached_property
    def repeats_keys(self) -> bool:
        return any(self.document.repeated_keys())

    @cached_property
    def jobs(self) -> list[Task]:
        """Paused ones too: a command in a chat resumes them."""
        if not self._jobs:
            return []
        section = self._jobs.at("jobs") if isinstance(self._jobs.data, dict) else self._jobs.at()
        return [
            Task(str(job.get("name") or job.get("id") or key), section.at(key, "enabled_toolsets"))
            for key, job in _mappings_in(section.data)
        ]

    @cached_property
    def routes(self) -> list[Task]:
        """From each place that some release reads. Where one overrides another, both count."""
        webhooks = [self.document.at(*route) for route in _WEBHOOK_SECTIONS]
        if self._gateway:
            webhooks.append(self._gateway.at("platforms", "webhook"))
        sections = [place for webhook in webhooks for place in (webhook.at("extra", "routes"), webhook.at("routes"))]
        if self._subscriptions:
            sections.append(self._subscriptions.at())
        return [Task(name, section.at(name, "toolsets")) for section in sections for name in mapping(section.data)]

    def variables(self, rules: Behaviours) -> Variables:
        environ = {**self.setting.environ, **self._values_read(rules)}
        provided = editor_variables(self.setting.root, environ) if Behaviour.CWD in rules else {}
        return Variables(
            BRACES if Behaviour.ENV_PREFIX in rules else _PLAIN_BRACES,
            environ,
            self.setting.stand_ins,
            provided | dict.fromkeys(("HERMES_HOME", FOLDER), str(self.folder)),
            self._committed,
            self._all_values,
        )

    def hides_first_variable(self, rules: Behaviours) -> bool:
        return self._values_read(rules) != self._all_values

    def _values_read(self, rules: Behaviours) -> dict[str, str]:
        # Hermes first rewrites a file that has no last newline, and leaves the BOM out.
        if Behaviour.ENV_BOM not in rules and self._env.startswith(codecs.BOM_UTF8) and self._env.endswith(b"\n"):
            return self._values(self._env.partition(b"\n")[2])
        return self._all_values

    @cached_property
    def _env(self) -> bytes:
        """It may be a virtual environment, or a link to secrets that this machine does not have."""
        tree = self.setting.tree
        return (tree.is_file(self.env_path) and tree.read(self.env_path)) or b""

    def _values(self, content: bytes) -> dict[str, str]:
        return env_file(self.env_path, content, self.setting.environ)

    @cached_property
    def _all_values(self) -> dict[str, str]:
        return self._values(self._env)

    @cached_property
    def _committed(self) -> dict[str, str]:
        return committed_in(self.env_path, self.setting.tree)


def _mappings_in(collection: Any) -> Iterator[tuple[str | int, dict[str, Any]]]:
    """Jobs are a list, or a mapping by their ids."""
    pairs = enumerate(collection) if isinstance(collection, list) else mapping(collection).items()
    return ((key, item) for key, item in pairs if isinstance(item, dict))
