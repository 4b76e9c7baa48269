"""What holds of `lock`, `check` and `tighten` for any catalog and any filter."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from strategies import assert_only_tools_changed, catalogs, config_text, few, filters, layouts
from support import LOCKFILE, Repo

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
