"""Everything that a server advertises registers, under a name that the config does not tell."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import digest, mapping
from gate.hosts import shapes
from gate.hosts.side_files import faults_of
from gate.hosts.table import Declaration, TableConfig
from gate.launch.variables import Personal, committed_in, editor_variables, env_file
from gate.model.document import Place
from gate.model.finding import Finding, Stop, cannot
from gate.model.launch import Spec
from gate.model.server import Server
from gate.secrets.credentials import shown_key
from gate.system.files import absolute


class UnfilteredConfig(TableConfig):
    schema_name = "mcp-json"
    syntax = r"\$\{(?:env:)?(?P<name>[^}$\s]+?)(?::-(?P<default>[^}$]*))?\}"
    launch_keys = (*TableConfig.launch_keys, "envFile")
    names_known = False
    filter_advice = "this file has no filter: restrict the server itself, or remove it"

    def prepare(self) -> None:
        self.provided |= editor_variables(self.workspace, self.setting.environ)

    def registered_name(self, server: Server, tool: str) -> str:
        return tool

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        spec = super().spec(name, keys)
        if spec.url or not (keys.get("envFile") and isinstance(keys["envFile"], str) and isinstance(spec.env, dict)):
            return spec
        place = self.declarations[name].at("envFile").value
        try:
            return self._with_env_file(spec, place)
        except Stop:  # its message has the path, and so whatever the path's variables hold
            remedy = "check that it is a text file of `NAME=value` lines"
            raise cannot(f"the `envFile` of {code(shown_key(name))} cannot be read", remedy, place) from None

    def _with_env_file(self, spec: Spec, place: Place) -> Spec:
        """The keys of a tracked file are as much a part of the launch as those of `env` are."""
        written, tree = place.data, self.setting.tree
        path = self.workspace / self.variables.expand(written)
        on_any_machine = absolute(self.workspace / self.variables._replace(environ={}, stand_ins={}).expand(written))
        committed = committed_in(on_any_machine, tree)
        if tree.is_file(on_any_machine) and tree.is_tracked(on_any_machine):
            self.side_files = [*self.side_files, on_any_machine]
        # It may be a link to secrets that this machine does not have.
        content = tree.read(path) if tree.is_file(path) else None
        env: dict[str, str] = {}
        for key, value in env_file(path, content or b"", self.setting.environ).items():
            variable = f"{digest(written)[7:11]}.{key}"
            self.from_files[variable] = self.provided[variable] = value
            env[key] = Personal(f"${{{variable}}}")
        absent = written if content is None else ""
        return spec._replace(env={**env, **committed, **spec.env}, choices={"envFile": written}, absent_file=absent)


class OtherConfig(UnfilteredConfig):
    """Its servers are read wherever they stand, since the host is not known."""

    title = "an unnamed host"

    def declared(self) -> Iterable[Declaration]:
        for table in shapes.tables(self.document):
            for name in table.names:
                if table.place.route == (self.section,) or _is_plain(table.place.at(name).data):
                    yield Declaration(name, (table.place.at(name),))

    def validate(self) -> Iterator[Finding]:
        """Some hosts do read a restriction here. The gate cannot tell which this is, and counts on none."""
        elsewhere = [entry for entry in self.declarations.values() if entry.at().route[:-1] != (self.section,)]
        yield from faults_of(elsewhere, self.schema_name)
        for finding in super().validate():
            if finding.rule == "ignored-setting" and finding.place and len(finding.place.route) > 1:
                key = code(shown_key(finding.place.route[-1]))
                message = f"the gate does not count on {key}, since the file's host is not known"
                remedy = "state its `host` in the policy, if it is one that the gate knows"
                yield Finding("unknown-key", message, remedy, finding.place)
            else:
                yield finding


def _is_plain(entry: Any) -> bool:
    return any(isinstance(mapping(entry).get(key), str) for key in ("command", "url"))
