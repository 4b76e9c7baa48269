"""Seeded projects for each host. A `write` method lays one out, and returns the folder to start the host in."""

import json
import random
import sys

import yaml
from support import SERVERS

NAMES = ["db", "my-srv", "a.b", "UP", "x_y", "mcp_z"]
TOOLS = ["get", "put.it", "drop", "drop_all", "a-b", "Größe", "x😀y", "long" * 16]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def toml_file(data):
    return "".join(f"{key} = {toml(value)}\n" for key, value in data.items())


def markdown(**front_matter):
    return f"---\n{yaml.safe_dump(front_matter)}---\nHelp.\n"


class Project:
    def __init__(self, repo, seed):
        self.repo, self.dice, self.catalogs = repo, random.Random(seed), 0

    def chance(self, share):
        return self.dice.random() < share

    def maybe(self, share, **fields):
        return {key: value for key, value in fields.items() if self.chance(share)}

    def some(self, choices, most=3):
        return self.dice.sample(choices, self.dice.randint(0, most))

    def launch(self, tools=None):
        """Each has a catalog of its own, since a host may join entries that have one command."""
        self.catalogs += 1
        catalog = f"catalogs/{self.catalogs}"
        self.repo.write(catalog, json.dumps({"tools": tools or self.dice.sample(TOOLS, 5)}))
        return {"command": sys.executable, "args": [str(SERVERS / "catalog_server.py"), str(self.repo / catalog)]}

    def servers(self, number):
        return {name: self.entry() for name in self.dice.sample(NAMES, number)}

    def entry(self):
        return self.launch()


class ClaudeCode(Project):
    ODD_VALUES = (7, "false", None, True, [], ["x"], {}, {"type": "command"})
    ODD_KEYS = ("model", "verbose", "effortLevel", "statusLine", "sandbox", "hooks", "env", "PreToolUse", "newKey")

    def write_plain(self, tools):
        self.repo.write(".mcp.json", {"mcpServers": {"s": self.launch(tools)}})

    def write(self):
        self.repo.write(".mcp.json", {"mcpServers": self.servers(3)})
        settings = self.settings()
        if self.chance(0.5):
            self.plugin(".claude/skills/p", "p")
            settings |= self.maybe(0.3, enabledPlugins={"p@skills-dir": self.chance(0.5)})
        if self.chance(0.4):
            entry = {"name": "q", "source": "./q", **self.maybe(0.3, mcpServers=self.servers(1))}
            self.repo.write(
                "m/.claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "x"}, "plugins": [entry]}
            )
            self.plugin("m/q", self.dice.choice(["q", "other.name"]))
            settings["extraKnownMarketplaces"] = {"m": {"source": {"source": "directory", "path": "./m"}}}
            settings.setdefault("enabledPlugins", {})["q@m"] = True
        if self.chance(0.4):
            inline = [{name: entry} for name, entry in self.servers(2).items()]
            self.repo.write(".claude/agents/team/h.md", markdown(name="h", description="Helps.", mcpServers=inline))
            settings["agent"] = "h"
        self.repo.write(".claude/settings.json", settings)
        if self.chance(0.4):
            self.repo.write(".claude/settings.local.json", self.settings())
        if self.chance(0.8):
            return "."
        self.repo.write("sub/.mcp.json", {"mcpServers": self.servers(1)})
        self.repo.write("sub/.claude/settings.json", self.settings() | self.maybe(0.5, agent="h"))
        return "sub"

    def plugin(self, folder, name):
        self.repo.write(f"{folder}/.mcp.json", self.dice.choice([self.servers(1), {"mcpServers": self.servers(1)}]))
        self.repo.write(f"{folder}/more.json", {"mcpServers": self.servers(1)})
        declared = self.dice.choice([self.servers(1), "./more.json", ["./more.json", self.servers(1)]])
        self.repo.write(f"{folder}/.claude-plugin/plugin.json", {"name": name, **self.maybe(0.7, mcpServers=declared)})

    def rule(self):
        server = self.dice.choice([*NAMES, "a_b", "plugin_p_db", "plugin_*", "*"])
        tool = self.dice.choice([*TOOLS, "put_it", "x__y", "x_y", "drop*", "*", "get(id:1)", "g?t"])
        return self.dice.choice([f"mcp__{server}__{tool}"] * 4 + [f"mcp__{server}", f"*{tool}"])

    def settings(self):
        listed = [{"serverName": name} for name in self.some([*NAMES, "plugin:p:db"], 5)]
        return {
            "permissions": {"deny": [self.rule() for _ in range(4)], **self.maybe(0.3, allow=[self.rule()])},
            **self.maybe(0.15, allowedMcpServers=listed, deniedMcpServers=listed[:1]),
            **self.maybe(0.2, disabledMcpjsonServers=self.some(NAMES)),
            **{key: self.dice.choice(self.ODD_VALUES) for key in self.ODD_KEYS if self.chance(0.05)},
        }


class Gemini(Project):
    def write_plain(self, tools):
        self.repo.write(".gemini/settings.json", {"mcpServers": {"s": self.launch(tools)}})

    def entry(self):
        filters = {"includeTools": self.some([*TOOLS, "get(id)"], 6), "excludeTools": self.some([*TOOLS, "$HIDE"])}
        return self.launch() | self.maybe(0.3, trust=True, **filters)

    def spelling(self):
        server, tool = self.dice.choice(NAMES), self.dice.choice(TOOLS)
        return self.dice.choice([f"mcp_{server}_{tool}", f"mcp_{server}_*", f"mcp_{server}_*", tool, "mcp_*"])

    def policy(self):
        server, tool = self.dice.choice([*NAMES, "*"]), self.dice.choice([*TOOLS[:3], "*", "*"])
        subject = self.dice.choice([{"mcpName": server, "toolName": tool}, {"toolName": self.spelling()}])
        decision = self.dice.choice(["allow", "allow", "ask_user", "deny"])
        return subject | {"decision": decision, "priority": self.dice.choice([100, 240, 300, 400, 900, 999])}

    def write(self):
        lists = {key: [self.spelling() for _ in range(2)] for key in ("exclude", "core", "allowed")}
        self.repo.write("policies/p.toml", toml_file({"rule": [self.policy() for _ in range(5)]}))
        self.repo.write(self.dice.choice([".env", ".gemini/.env"]), f"HIDE={self.dice.choice(TOOLS[:4])}\n")
        settings = {
            "mcpServers": self.servers(4),
            "tools": self.maybe(0.45, **lists),
            "mcp": self.maybe(0.2, allowed=self.some(NAMES, 5), excluded=self.some([*NAMES, "*", "*"], 2)),
            **self.maybe(0.35, policyPaths=["policies"], adminPolicyPaths=["policies/p.toml"]),
        }
        self.repo.write(".gemini/settings.json", settings)
        return "."


class Codex(Project):
    def write_plain(self, tools):
        self.repo.write(".codex/config.toml", toml_file({"mcp_servers": {"s": self.launch(tools)}}))

    def filters(self):
        lists = self.maybe(0.35, enabled_tools=self.some([*TOOLS, "*"], 6), disabled_tools=self.some([*TOOLS, "dr*"]))
        return lists | self.maybe(0.3, enabled=self.chance(0.5))

    def entry(self):
        return self.launch() | self.filters()

    def write(self):
        servers = self.servers(4)
        self.repo.write(".codex/config.toml", toml_file({"mcp_servers": servers}))
        if self.chance(0.6):
            return "."
        changed = {name: self.filters() for name in self.some(list(servers))}
        self.repo.write("sub/.codex/config.toml", toml_file({"mcp_servers": changed | self.servers(1)}))
        return "sub"


class OpenCode(Project):
    def write_plain(self, tools):
        self.repo.write("opencode.json", {"mcp": {"s": self.entry(tools)}})

    def entry(self, tools=None):
        launch = self.launch(tools)
        switch = {} if tools else self.maybe(0.2, enabled=self.chance(0.5))
        return {"type": "local", "command": [launch["command"], *launch["args"]], **switch}

    def rules(self, *values):
        servers = [name.replace(".", "_") for name in NAMES]
        patterns = [f"{server}_{tool}" for server in (*servers, "*") for tool in ("*", "drop*", "get", "put?it")]
        return {pattern: self.dice.choice(values) for pattern in self.some(patterns, 5)}

    def filters(self):
        return self.maybe(
            0.6, tools=self.rules(False, False, True), permission=self.rules("deny", "deny", "ask", "allow")
        )

    def write(self):
        agents = self.maybe(0.3, agent={"build": self.filters()})
        self.repo.write("opencode.json", {"mcp": self.servers(3), **self.filters(), **agents})
        if self.chance(0.3):
            other = self.dice.choice(["opencode.jsonc", ".opencode/opencode.json"])
            self.repo.write(other, json.dumps({"mcp": self.servers(1), **self.filters()}))
        if self.chance(0.3):
            self.repo.write(".opencode/agents/build.md", markdown(description="Builds.", **self.filters()))
        if self.chance(0.75):
            return "."
        self.repo.write("sub/opencode.json", {**self.maybe(0.5, mcp=self.servers(1)), **self.filters()})
        return "sub"


PROJECTS = {"claude-code": ClaudeCode, "codex": Codex, "gemini": Gemini, "opencode": OpenCode}
