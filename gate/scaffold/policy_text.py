"""A first policy, with comments that say what else it can hold."""

import json
import re
from collections.abc import Mapping, Sequence

from gate.basics.phrases import one_line


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_.][\w./-]+", text, re.ASCII) and not re.fullmatch(
        r"(?i)yes|no|on|off|true|false|null", text
    )
    return text if plain else json.dumps(text, ensure_ascii=False)


def render(
    releases: Mapping[str, str | None],
    configs: Sequence[str],
    skipped: Sequence[str],
    recorded: Mapping[str, str],
    tokens: Sequence[str],
) -> str:
    lines = ["# What mcp-gate holds this repository to. `mcp-gate explain rules` lists the rules.", ""]
    for host, release in releases.items():
        lines.append("# The release that runs in production. Filters mean different things in different releases.")
        lines += [f'{host}: "{release}"' if release else f'# {host}: "X.Y.Z"', ""]
    lines += ["configs:", *(f"  - {_scalar(path)}" for path in configs)]
    lines += [f"  # - {_scalar(one_line(path, 200))}  # cannot be read as it is" for path in skipped]
    lines += ["", "# What must never register, whatever the lockfile says.", "forbid:"]
    lines += [
        '  tools: []  # names or patterns, such as "delete_*"',
        "  risks: []  # delete, payment, admin, credential, execute",
        "",
    ]
    lines.append(
        "# Stand-ins for variables that are unset where the gate runs. Most servers list their tools for any token."
    )
    lines += (
        ["variables:", *(f"  {_scalar(name)}: mcp-gate-dummy" for name in tokens)]
        if tokens
        else ["# variables: {API_TOKEN: dummy}"]
    )
    lines += ["", "# A `recorded` server is judged from the lockfile. `mcp-gate lock --server NAME` lists it anew."]
    lines.append("servers:" if recorded else "# servers: {billing: {inventory: recorded}}")
    for name, why in recorded.items():
        lines += [f"  {_scalar(name)}:", f"    inventory: recorded  # {why}"]
    lines += [
        "",
        "# rules: {no-allowlist: error}",
        "# waivers:",
        "#   - {rule: changed-tool, server: clock, tool: now, reason: names the time zone}",
    ]
    return "\n".join(lines) + "\n"
