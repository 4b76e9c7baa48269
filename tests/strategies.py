"""What the property tests draw from. Those through the command take few examples; the pure ones take many."""

import os
import re

import yaml
from hypothesis import settings
from hypothesis import strategies as st

SCALE = int(os.environ.get("MCP_GATE_FUZZ", 1))
few, many = settings(max_examples=8 * SCALE), settings(max_examples=250 * SCALE)

names = st.text("abc_", min_size=1, max_size=4) | st.sampled_from(["on", "404", "x y", "é", "#", "k: v", "'"])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('ab \n"\\é{}')
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3), max_leaves=6
)
catalogs = st.lists(
    st.fixed_dictionaries({"name": names, "inputSchema": values, "description": scalars}),
    max_size=6,
    unique_by=lambda tool: re.sub(r"\W", "_", tool["name"], flags=re.ASCII),
)
filters = st.fixed_dictionaries(
    {},
    optional={
        "include": st.lists(names | st.just("a*"), min_size=1),
        "exclude": st.lists(names),
        "prompts": st.booleans(),
    },
)


def config_text(entry, flow, indent, comments, eol):
    data = {"mcp_servers": {"crm": entry}, "z": [1]}
    width = 999 if comments and re.search("x y|k: v", str(entry)) else 30  # no comment inside a wrapped text
    text = yaml.dump(data, default_flow_style=flow, indent=indent, width=width, sort_keys=False, allow_unicode=True)
    if comments:
        text = "".join(f"{line}  # c{number}\n" for number, line in enumerate(text.splitlines()))
    return text.replace("\n", eol)


layouts = st.tuples(
    st.sampled_from([True, False, None]), st.sampled_from([2, 4]), st.booleans(), st.sampled_from(["\n", "\r\n"])
)


def assert_only_tools_changed(before, after):
    assert after.startswith(before[: before.index("tools:")])
    assert after.endswith(before[before.index("timeout") :])
    assert sorted(re.findall(r"# c\d+", after)) == sorted(re.findall(r"# c\d+", before))
    assert ("\r\n" in before) == (after.count("\r\n") == after.count("\n"))
