"""Everything that a server advertises registers, under a name that the config does not tell."""

from collections.abc import Iterator, Mapping
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import digest, mapping, sequence
from gate.hosts.table import TableConfig
from gate.launch.variables import Portable, editor_variables, env_file
from gate.model.finding import Finding, Stop, cannot
from gate.model.launch import Spec
from gate.model.server import Server


class CursorConfig(TableConfig):
    title = "Cursor"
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
        if spec.url or not isinstance(written := keys.get("envFile"), str):
            return spec
        path = self.workspace / self.variables.expand(written)
        try:
            if self.setting.tree.read(path) is None:
                return spec._replace(absent_file=written)
            values = env_file(path, self.setting.tree.read, self.setting.environ)
        except Stop:  # its message has the path, and so whatever the path's variables hold
            remedy = "check that it is a text file of `NAME=value` lines, and no link to nothing"
            raise cannot("the `envFile` cannot be read", remedy, self.declarations[name].at("envFile").value) from None
        env = {}
        # As variables, so that their values are kept out of reports like any other's.
        for key, value in values.items():
            variable = f"{digest(written)[7:11]}.{key}"
            self.provided[variable], env[key] = value, Portable(f"${{{variable}}}")
        return spec._replace(env=env | mapping(spec.env))


class VSCodeConfig(CursorConfig):
    title = "VS Code"
    section = "servers"
    schema_name = "vscode"

    def prepare(self) -> None:
        super().prepare()
        inputs = map(mapping, sequence(self.document.at("inputs").data))
        defaults = {
            str(one.get("id")): self.variables.expand(str(one["default"])) for one in inputs if "default" in one
        }
        self.provided |= {f"input:{name}": value for name, value in {**defaults, **self.setting.stand_ins}.items()}

    def spec(self, name: str, keys: Mapping[str, Any]) -> Spec:
        env = {key: str(value) for key, value in mapping(keys.get("env")).items() if value is not None}
        client = mapping(keys.get("oauth")).get("clientId")
        return super().spec(name, {**keys, "env": env, "oauth": client and {"client_id": client}})


class OtherConfig(CursorConfig):
    title = "an unnamed host"

    def validate(self) -> Iterator[Finding]:
        """Some hosts do read a restriction here. The gate cannot tell which this is, and counts on none."""
        for finding in super().validate():
            if finding.rule == "ignored-setting" and finding.place and len(finding.place.route) > 1:
                message = (
                    f"the gate does not count on {code(finding.place.route[-1])}, since the file's host is not known"
                )
                yield finding._replace(
                    rule="unknown-key",
                    message=message,
                    remedy="state its `host` in the policy, if it is one that the gate knows",
                )
            else:
                yield finding


CONFIGS: Mapping[str, type[TableConfig]] = {"cursor": CursorConfig, "vscode": VSCodeConfig, "mcp-json": OtherConfig}
