"""`tighten`, `tools` and `explain`."""

import codecs
import json

import pytest
import yaml
from hosts.test_hosts import codex, gemini
from support import CRM, EVERYTHING, GATE

HEAD = """\
# top
mcp_servers:
  crm:   # ours
    command: ${PYTHON}
    args: ['${SERVERS}/catalog_server.py', crm.catalog]
"""
OFFERS = {"prompts": [{"name": "greet"}], "resources": [{"name": "notes", "uri": "notes://all"}]}
OFF = "      resources: false\n      prompts: false\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '    tools:\n      include:\n        - get\n        - "on"\n' + OFF),
        ("    tools:  # none\n", '    tools:  # none\n      include:\n        - get\n        - "on"\n' + OFF),
        (
            "    tools: {exclude: [drop]}  # c\n",
            '    tools: {include: [get, "on"], resources: false, prompts: false}  # c\n',
        ),
        (
            "    tools:\n      exclude:\n        # why\n        - drop  # bad\n",
            '    tools:\n      # why\n      # bad\n      include:\n        - get\n        - "on"\n' + OFF,
        ),
        (
            "    tools:\n      include:\n      - 'get'  # mine\n      - 'o*'\n      resources: no\n",
            (
                "    tools:\n      include:\n      - 'get'  # mine\n      - \"on\"\n "
                "     resources: no\n      prompts: false\n"
            ),
        ),
        ("    tools:\n      include: [drop, get, x]\n" + OFF, "    tools:\n      include: [get]\n" + OFF),
        (
            "    tools:\n      include: [\n        get,\n        drop\n      ]\n" + OFF,
            "    tools:\n      include: [\n        get\n      ]\n" + OFF,
        ),
        ("    tools:\n      include: drop\n" + OFF, "    tools:\n      include: []\n" + OFF),
    ],
)
@pytest.mark.parametrize(
    "save", [str.encode, lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()], ids=["plain", "windows"]
)
def test_only_the_filter_changes(repo, before, after, save):
    repo.serve(tools=["get", "on", "drop"])
    repo.policy(forbid={"tools": ["drop"]})
    tail = "\n# tail\nmodel:   'x'"
    repo.write("config.yaml", save(HEAD + before + tail))
    assert "+" in repo.text("tighten", "--diff").stdout and (repo / "config.yaml").read_bytes() == save(
        HEAD + before + tail
    )
    assert repo.text("tighten").status == 0
    assert (repo / "config.yaml").read_bytes() == save(HEAD + after + tail)
    assert repo.run("tighten").json["changed"] == []


def filters(repo):
    return yaml.safe_load(repo.read("config.yaml"))["mcp_servers"]["crm"]["tools"]


def test_it_keeps_what_is_approved_or_of_the_given_classes(repo):
    repo.config({"crm": repo.serve(capabilities={"tools": {}, "prompts": {}}, **OFFERS)})
    repo.lock()
    repo.serve(tools=[*CRM, "get_more"], capabilities=EVERYTHING, **OFFERS)
    repo.run("tighten")
    assert filters(repo) == {"include": sorted(CRM), "resources": False, "prompts": True}
    repo.run("tighten", "--keep", "read")
    assert filters(repo)["include"] == ["get_customer", "list_customers"]
    assert repo.run("tighten", "--keep", "reed").status == 2


@pytest.mark.parametrize(("release", "nothing"), [("0.22.2", []), ("0.20.5", ["__none__"]), (None, ["__none__"])])
def test_it_never_writes_an_empty_list_that_means_everything(repo, release, nothing):
    repo.config(release=release)
    repo.run("tighten", "--keep", "admin")
    assert (filters(repo)["include"], repo.run("tools").names) == (nothing, [])


def test_it_keeps_the_intent_of_an_exclude_list_that_missed(repo):
    exclude = ["Delete_Customer", "refund_*", "read_resource"]
    repo.config({"crm": repo.serve(capabilities=EVERYTHING, **OFFERS) | {"tools": {"exclude": exclude}}}, "0.19.0")
    repo.run("tighten")
    assert filters(repo) == {"include": sorted(CRM[:3]), "resources": False, "prompts": True}


def test_a_name_with_a_star_stays_literal(repo):
    repo.config({"crm": repo.serve(tools=["a*", "abc"])}, policy={"forbid": {"tools": ["abc"]}})
    repo.run("tighten")
    assert [one["tool"] for one in repo.run("tools").json["tools"]] == ["a*"]


@pytest.mark.parametrize(
    "sharing", ["    tools: &t {exclude: [x]}\nother: *t\n", "    tools: *shared\n", "    <<: *entry\n"]
)
def test_it_refuses_to_edit_through_an_anchor(repo, sharing):
    repo.serve()
    repo.write("config.yaml", text := "x: &entry {tools: &shared {exclude: [x]}}\n" + HEAD + sharing)
    done = repo.text("tighten")
    assert (done.status, repo.read("config.yaml")) == (2, text) and "anchor" in done.stdout


def test_it_edits_toml_and_json_in_place(repo):
    repo.serve(tools=["get", "drop"])
    codex(repo, disabled_tools=["drop"])
    repo.write(".codex/config.toml", repo.read(".codex/config.toml") + '\n[mcp_servers."my-db".env]\nA = "b" # c\n')
    gemini(repo, excludeTools=["drop"])
    toml, settings = repo.read(".codex/config.toml"), repo.read(".gemini/settings.json")
    assert repo.text("tighten").status == 0
    assert repo.read(".codex/config.toml") == toml.replace('disabled_tools = ["drop"]', 'enabled_tools = ["get"]')
    assert repo.read(".gemini/settings.json") == settings.replace(
        '"excludeTools": [\n        "drop"\n      ]', '"includeTools": ["get"]'
    )


def test_tools_shows_classes_what_is_filtered_and_the_grid(repo):
    servers = {"crm": repo.serve() | {"tools": {"exclude": ["refund_payment"]}}, "docs": repo.serve("docs", ["search"])}
    repo.config(servers, policy={"forbid": {"tools": ["*"]}}, platform_toolsets={"slack": ["docs"]})
    done = repo.text("tools", "--format", "markdown")
    assert done.status == 0
    assert "| `delete_customer` | delete | `mcp__crm__delete_customer` |" in done.stdout
    assert "| `refund_payment` | payment | no: `refund_payment` excludes it |" in done.stdout
    assert "| `crm` | yes | no |\n| `docs` | yes | yes |" in done.stdout


def test_explain_traces_either_name_and_shows_a_rules_page(repo):
    repo.config({"crm": repo.serve() | {"tools": {"exclude": ["refund_*"]}}}, platform_toolsets={"slack": ["no_mcp"]})
    repo.lock()
    (trace,) = repo.run("explain", "mcp__crm__refund_payment").json["traces"]
    assert not trace["registers"] and (trace["steps"][1]["step"], trace["steps"][1]["line"]) == ("filter", 9)
    steps = repo.run("explain", "get_customer").json["traces"][0]["steps"]
    assert list(dict.fromkeys(step["step"] for step in steps)) == [
        "server",
        "filter",
        "capability",
        "naming",
        "platforms",
        "class",
        "policy",
        "lockfile",
    ]
    assert "not on `slack`" in json.dumps(steps) and steps[-1]["text"] == "approved"
    assert "**Why.**" in repo.text("explain", "new-tool").stdout
    assert repo.text("explain", "get_custmer").status == 2


def test_it_stops_where_it_would_lose_what_the_writer_meant(repo):
    repo.config({"crm": repo.serve() | {"allowed_tools": ["get_customer"]}})
    assert repo.run("tighten").errors == ["ignored-setting"]
    repo.config({"crm": repo.serve(tools=[]) | {"tools": {"include": ["get_customer"]}}})
    before = repo.read("config.yaml")
    assert (repo.run("tighten").status, repo.read("config.yaml")) == (2, before)


def test_an_approval_outlasts_a_release_that_spells_names_otherwise(repo):
    repo.config({"crm": repo.serve(capabilities=EVERYTHING, **OFFERS)}, "0.18.0")
    repo.lock()
    repo.policy("0.22.2")
    assert repo.run("tighten").status == 0 and len(repo.run("tools").names) == len(CRM) + 4


def test_wrappers_stay_off_where_a_server_has_nothing_behind_them(repo):
    repo.config({"crm": repo.serve(capabilities=EVERYTHING, prompts=OFFERS["prompts"])})
    repo.run("tighten")
    assert (filters(repo)["resources"], filters(repo)["prompts"]) == (False, True)


def test_all_files_change_or_none(repo):
    for name in "ab":
        repo.write(
            f"{name}/config.yaml", {"mcp_servers": {"crm": repo.serve()}, "notes": name * (name == "b") * 20_000}
        )
    repo.policy(configs=["*/config.yaml"])
    repo.commit()
    done = repo.text(
        "tighten", program=["sh", "-c", 'ulimit -f 10; exec "$@"', "sh", *GATE], PYTHONDONTWRITEBYTECODE="1"
    )
    assert (done.status, repo.git("status", "--porcelain")) == (2, "") and "b/config.yaml" in done.stdout


def test_tools_can_be_narrowed_to_classes(repo):
    repo.config()
    assert repo.run("tools", "--risk", "delete,payment").names == [
        "mcp__crm__delete_customer",
        "mcp__crm__refund_payment",
    ]
    assert repo.run("tools", "--risk", "deleting").status == 2


def test_explain_names_the_commit_that_approved_a_tool(repo):
    def approved_in(name):
        return repo.run("explain", name).json["traces"][0]["approved_in"]

    repo.config({"crm": repo.serve(tools=["get_a", "get_b"])})
    repo.lock()
    assert approved_in("get_a") is None
    first = repo.commit()
    repo.git("switch", "--quiet", "--create", "branch")
    repo.serve(tools=["get_a", {"name": "get_b", "description": "Reworded."}, "get_c"])
    repo.lock()
    second = repo.commit()
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "branch")
    assert [approved_in(f"get_{name}")["commit"] for name in "abc"] == [first, second, second]
    assert f"approved in `{first[:12]}` by `test` on 20" in repo.text("explain", "get_a").stdout
