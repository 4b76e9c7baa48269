"""A Hermes config, and the files beside it."""

from gate.hosts.hermes import HOST
from gate.hosts.interface import Setting
from gate.system.tree import WorkTree

SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"


def read_config(repo, release="0.22.2"):
    setting = Setting(repo.path, WorkTree(repo.path), release, repo.env, {})
    return HOST.load(repo / "config.yaml", repo.read("config.yaml"), setting)[""]


def write_jobs(repo, **lists):
    jobs = [
        {"id": f"{index:012}", "name": name, "enabled_toolsets": own} for index, (name, own) in enumerate(lists.items())
    ]
    repo.write("cron/jobs.json", {"jobs": jobs})


def routes(**lists):
    """The config's `platforms` section."""
    found = {name: {"secret": "dummy", "toolsets": own} for name, own in lists.items()}
    return {"webhook": {"enabled": True, "extra": {"routes": found}}}


def write_plugin(repo, name, servers, folder=None, **manifest):
    """`servers` has the tools of each. They start only if the plugin's folder and variables are as in Hermes."""
    folder = f"plugins/{folder or name}"
    repo.write(f"{folder}/plugin.json", {"$schema": f"{SCHEMAS}/plugin.schema.json", "name": name, **manifest})
    repo.write(f"{folder}/start", f'#!/bin/sh\ncd "$PLUGIN_ROOT" && exec "{repo.env["PYTHON"]}" "$@"\n')
    (repo / folder / "start").chmod(0o755)
    entries = {}
    for index, (key, tools) in enumerate(servers.items()):
        repo.serve(f"{folder}/{index}", tools)
        arguments = [f"{repo.env['SERVERS']}/catalog_server.py", f"${{PLUGIN_ROOT}}/{index}.catalog"]
        entries[key] = {"type": "stdio", "command": "./start", "args": arguments}
    repo.write(f"{folder}/mcp.json", {"$schema": f"{SCHEMAS}/mcp.schema.json", "mcpServers": entries})
