"""A first policy, with comments that say what else it can hold."""

import json
import re
from collections.abc import Iterator

from gate.basics.phrases import one_line
from gate.scaffold.draft import Draft

_FORBID = """\
# What must never register, whatever the lockfile says. An item of `configs` can have a `forbid` of its own.
forbid:
  tools: []  # names or patterns, such as "delete_*"
  risks: []  # delete, payment, admin, credential, execute
  # except: [{server: warehouse, tool: run_query, reason: its role is read-only}]
  # together: [{sets: [["mcp__warehouse__*"], ["fetch"]], reason: private data must not meet the open web}]"""

_MORE = """\
# extends: [../org/mcp-gate.yaml]  # a shared policy, which this one can only tighten
# allow: {origins: ["npm:@modelcontextprotocol/*", "url:mcp.example.com"]}  # no server may come from elsewhere
# rules: {no-allowlist: error}
# waivers:
#   - {rule: changed-tool, server: clock, tool: now, reason: names the time zone}"""


def render(draft: Draft) -> str:
    paragraphs = [
        "# What mcp-gate holds this repository to. `mcp-gate explain rules` lists the rules.",
        *(_release(host, release) for host, release in draft.releases.items()),
        "\n".join(_configs(draft)),
        _FORBID,
        "\n".join(_variables(draft)),
        "\n".join(_servers(draft)),
        _MORE,
    ]
    return "\n\n".join(paragraphs) + "\n"


def _release(host: str, release: str | None) -> str:
    line = f'{host}: "{release}"' if release else f'# {host}: "X.Y.Z"'
    return f"# The release that runs in production. Filters mean different things in different releases.\n{line}"


def _configs(draft: Draft) -> Iterator[str]:
    yield "configs:"
    yield from (f"  - {_scalar(path)}" for path in draft.configs)
    yield from (f"  # - {_scalar(one_line(path, 200))}  # cannot be read as it is" for path in draft.skipped)


def _variables(draft: Draft) -> Iterator[str]:
    yield "# Stand-ins for variables that are unset where the gate runs. Most servers list their tools for any token."
    yield "variables:" if draft.tokens else "# variables: {API_TOKEN: dummy}"
    yield from (f"  {_scalar(name)}: mcp-gate-dummy" for name in draft.tokens)


def _servers(draft: Draft) -> Iterator[str]:
    yield "# A `recorded` server is judged from the lockfile. `mcp-gate lock --server NAME` lists it anew."
    yield "# A server can also have `platforms: [cli]`, which `mcp-gate tighten` enforces, and `upgrade: false`."
    yield "servers:" if draft.recorded else "# servers: {billing: {inventory: recorded}}"
    for name, why in draft.recorded.items():
        yield f"  {_scalar(name)}:"
        yield f"    inventory: recorded  # {why}"


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_.][\w./*-]+", text, re.ASCII)
    is_keyword = re.fullmatch(r"(?i)yes|no|on|off|true|false|null", text)
    return text if is_plain and not is_keyword else json.dumps(text, ensure_ascii=False)
