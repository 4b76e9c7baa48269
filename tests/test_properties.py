"""Seeded properties and fuzzing. Those through the command take few examples; the pure ones take many."""

import json
import os
import re
import tempfile
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import LOCKFILE, Repo

from gate.basics.patterns import Patterns
from gate.documents import yaml_file
from gate.documents.edit import Editor, spliced
from gate.inventory.channel import Unavailable
from gate.inventory.framing import Lines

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
ADVICE_OFF = {"rules": {"wrong-filter-name": "off", "overridden-exclude": "off"}}


def reordered(value):
    return {key: reordered(item) for key, item in reversed(value.items())} if isinstance(value, dict) else value


@few
@given(catalogs, filters)
def test_lock_passes_reordering_changes_nothing_and_an_addition_fails(catalog, tools):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder, "repo"))
        tools = tools | {"include": [*tools["include"], "added"]} if "include" in tools else tools
        repo.config({"crm": repo.serve(tools=catalog) | {"tools": tools}}, policy=ADVICE_OFF)
        repo.lock()
        first = repo.read(LOCKFILE)
        repo.serve(tools=[reordered(tool) for tool in reversed(catalog)], page_size=2)
        assert repo.run("check").status == 0
        (repo / LOCKFILE).unlink()
        repo.lock()
        assert repo.read(LOCKFILE) == first
        repo.serve(tools=[*catalog, "added"])
        done = repo.run("check")
        assert (done.status, done.tools("new-tool")) == (1, ["added"])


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


@few
@given(catalogs.filter(bool), filters, layouts, st.sampled_from(["0.19.0", "0.22.2"]))
def test_tighten_never_widens_and_leaves_the_rest_alone(catalog, tools, layout, release):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder, "repo"))
        entry = repo.serve(tools=catalog, capabilities={"tools": {}, "prompts": {}})
        repo.write("config.yaml", before := config_text(entry | {"tools": tools, "timeout": 5}, *layout))
        repo.policy(release, forbid={"tools": ["b*"]})
        registered = repo.run("tools").names
        assert repo.run("tighten").status == 0
        assert {*repo.run("tools").names} <= {*registered}
        assert_only_tools_changed(before, repo.read("config.yaml"))


@many
@given(filters | st.none(), st.lists(names | st.text(min_size=1, max_size=3), unique=True), layouts)
def test_the_editor_writes_what_it_is_asked_to(tools, include, layout):
    before = config_text({"command": "x", "tools": json.loads(json.dumps(tools)), "timeout": 5}, *layout)
    document = yaml_file.parse(Path("config.yaml"), before)
    editor = Editor(document, "yaml")
    editor.update(document.at("mcp_servers", "crm"), {"tools": {"include": include, "exclude": None, "prompts": False}})
    after = spliced(before, editor.splices)
    written = yaml.safe_load(after)["mcp_servers"]["crm"]["tools"]
    assert (sorted(written.pop("include")), written) == (sorted(include), {"prompts": False}), after
    assert_only_tools_changed(before, after)


def read_all(stream, cuts):
    lines, found = Lines(), []
    bounds = [0, *sorted(cut % (len(stream) + 1) for cut in cuts), len(stream)]
    for chunk in (*filter(None, (stream[a:b] for a, b in pairwise(bounds))), b""):
        lines.feed(chunk)
        found += iter(lines.next_message, None)
    return found


@many
@given(st.lists(st.tuples(st.binary(max_size=20), values, st.sampled_from([b"\n", b"\r\n"]))), st.lists(st.integers(0)))
def test_messages_survive_any_noise_and_any_chunking(parts, cuts):
    messages = [{"jsonrpc": "2.0", "result": value} for _, value, _ in parts]
    lines = (
        noise + eol + json.dumps(message, ensure_ascii=False).encode() + eol
        for (noise, _, eol), message in zip(parts, messages, strict=True)
    )
    assert read_all(b"".join(lines).removesuffix(b"\n"), cuts) == messages


@many
@given(
    st.lists(st.binary(max_size=4) | st.sampled_from([b'{"jsonrpc"', b":", b"1", b"}", b"\n", b"[", b'"', b"\\ud800"])),
    st.lists(st.integers(0)),
)
def test_any_bytes_give_messages_or_a_named_failure(pieces, cuts):
    try:
        assert all("jsonrpc" in message for message in read_all(b"".join(pieces), cuts))
    except Unavailable as failure:
        assert "not valid JSON" in failure.cause


@many
@given(st.lists(st.text("ab*?[]!", max_size=8), min_size=9), st.text("ab[]", max_size=8))
def test_indexed_patterns_match_as_fnmatch_does(patterns, name):
    assert {*Patterns.of(patterns).matching(name)} == {one for one in patterns if one == name or fnmatchcase(name, one)}
