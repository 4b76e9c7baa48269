"""Files as people save them, and files that cannot be used."""

import codecs
import json
import textwrap

import pytest
from support import CRM, LOCKFILE, Repo, tool

CONFIG = """\
# Grüße
mcp_servers:
  büro:
    command: ${PYTHON}
    args: ["${SERVERS}/catalog_server.py", crm.catalog]
    tools:
      exclude: [delete_customer]
"""
SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "utf-16-le": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "no final newline": str.rstrip,
}


def config_map(text, name="hermes"):
    return (
        f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n "
        f" config.yaml: |\n{textwrap.indent(text, '    ')}"
    )


@pytest.fixture
def locked(tmp_path):
    repo = Repo(tmp_path / "my project")
    repo.serve()
    repo.write("hermes/config.yaml", CONFIG)
    repo.write("mcp-gate.yaml", "hermes: 0.20\nforbid:\n  tools: [run_*]\n")
    repo.lock()
    repo.serve(tools=[*CRM, "run_it", "more"])
    return repo


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_each_file_reads_the_same_however_it_is_saved(locked, save):
    clean = locked.run("check")
    for name in ("hermes/config.yaml", "mcp-gate.yaml", LOCKFILE):
        locked.write(name, save(locked.read(name)))
    assert locked.run("check").json == clean.json
    assert (clean.errors, clean.json["servers"][0]["host"]) == (["forbidden-tool", "new-tool"], "Hermes 0.20.0")


def test_markers_a_reformatted_lockfile_and_a_subfolder_change_nothing(locked):
    locked.write("hermes/config.yaml", f"%YAML 1.1\n---\n{CONFIG}...\n")
    locked.write(LOCKFILE, json.dumps(json.loads(locked.read(LOCKFILE)), sort_keys=True))
    done = locked.run("check", cwd="hermes")
    assert (done.errors, done.of("new-tool")[0]["file"], done.of("new-tool")[0]["line"]) == (
        ["forbidden-tool", "new-tool"],
        "config.yaml",
        5,
    )


def test_a_config_map_among_other_documents_keeps_true_lines(locked):
    escaped = "---\n" + CONFIG.replace("${", "$${")
    locked.write("hermes/config.yaml", "apiVersion: v1\nkind: Service\n---\n" + config_map(escaped) + "---\n")
    (finding,) = locked.run("check").of("new-tool")
    assert (finding["tool"], finding["line"], finding["column"]) == ("more", 12, 7)


def test_config_maps_that_are_quoted_or_several(repo):
    repo.serve()
    quoted = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: b}}\ndata:\n  config.yaml: {json.dumps(CONFIG)}\n"
    repo.write("config.yaml", config_map(CONFIG, "a") + "---\n" + quoted)
    repo.lock()
    assert [one["config"] for one in repo.run("check").json["servers"]] == [
        "config.yaml#a/config.yaml",
        "config.yaml#b/config.yaml",
    ]


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "mcp_servers:\n", "model: x\nprompt: '{{ name }}'\nwhen: 2027-13-45\n"]
)
def test_no_servers_is_fine(repo, text):
    repo.write("config.yaml", text)
    repo.lock()
    assert repo.run("check").status == 0


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("mcp_servers:\n{% for s in servers %}\n  a: 1\n", "unrendered"),
        ("mcp_servers:\n  a:\n    url: {{ .Values.url }}\n", "unrendered"),
        ('mcp_servers:\n  a:\n    url: "{{ url }}"\n', "unrendered"),
        ("mcp_servers:\n\ta: 1\n", "tab"),
        ("a: 1\n---\nb: 2\n", "2 YAML documents"),
        ("apiVersion: v1\nkind: Secret\n", "no ConfigMap"),
        ("<<<<<<< a\nx: 1\n=======\nx: 2\n>>>>>>> b\n", "merge conflict"),
        ("a: &a [*a]\n", "alias"),
        ("```yaml\nmcp_servers: {}\n```\n", "code fence"),
        ("mcp_servers:\n  a:\n    command:\xa0x\n    args: []\n", "no-break space"),
        pytest.param(f"a: &a {'x' * 100_000}\nb: [{'*a,' * 2000}]\n", "expands to over", id="long-alias"),
        (b"a: caf\xe9\n", "not UTF-8"),
        pytest.param(BOMB, "expands to over", id="aliases"),
        pytest.param("- " * 100_000, "nested more than 200", id="deep"),
        pytest.param("#" * 5_000_000, "over the limit", id="large"),
    ],
)
def test_an_unusable_config_names_its_cause(repo, content, cause):
    repo.write("config.yaml", content)
    done = repo.run("validate")
    assert done.status == 2 and cause in done.of("unusable-input")[0]["message"], done


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text[: len(text) // 2], "is cut short"),
        (lambda text: text.replace('"lockfileVersion": 2', '"lockfileVersion": 3'), "newer format"),
        (lambda text: "[]", "breaks its schema"),
        (lambda text: text.replace('"approved"', '"allowed"'), "breaks its schema"),
    ],
)
def test_an_unusable_lockfile_names_its_cause_and_is_not_overwritten(locked, damage, cause):
    locked.write(LOCKFILE, damaged := damage(locked.read(LOCKFILE)))
    for command in ("check", "lock"):
        done = locked.text(command)
        assert done.status == 2 and cause in done.stdout, done
    assert locked.read(LOCKFILE) == damaged


@pytest.mark.parametrize(
    ("old", "new"),
    [('"approved": {', '"approved": {"mcp__b_ro__more": "more",'), ("The get_", "A get_"), ('"cli", ', "")],
)
def test_a_hand_edit_fails_until_lock_has_shown_everything(locked, old, new):
    locked.serve()
    locked.edit(LOCKFILE, old, new)
    for arguments in (["check"], ["check", "--offline"], ["lock", "--offline"], ["check"]):
        assert "lockfile-inconsistent" in locked.run(*arguments).errors
    assert len([one for one in locked.lock().json["approves"] if one["rule"] == "new-tool"]) == 4


def test_lock_repairs_a_conflict_and_shows_what_neither_side_approved(repo):
    repo.config(
        {"crm": repo.serve(), "far": repo.serve("far", ["get"])}, policy={"servers": {"far": {"inventory": "recorded"}}}
    )
    repo.lock()
    (repo / "far.catalog").unlink()
    repo.edit(
        LOCKFILE,
        '        "toolset": "mcp-crm",\n',
        '<<<<<<< HEAD\n"toolset": "mcp-crm",\n=======\n"toolset": "x",\n>>>>>>> b\n',
    )
    done = repo.run("check")
    assert (done.status, done.json["next"]) == (2, "mcp-gate lock") and "merge conflict" in done.stdout
    assert repo.run("lock", "--server", "crm").status == 2
    repo.serve(tools=[*CRM, "more"])
    assert [one["tool"] for one in repo.lock().json["approves"]] == ["more"]
    assert repo.run("check").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--server", "buro"], "did you mean `büro`"),
        (["--config", "no/*.yaml"], "matches no file"),
        (["--config", "no.yaml"], "does not exist"),
        (["--config", "hermes"], "Is a directory"),
        (["--policy", "no.yaml"], "does not exist"),
        (["--lockfile", "no.json"], "there is no lockfile"),
        (["--hermes", "latest"], "not a Hermes release"),
        (["--hermes", "0.17"], "older than"),
    ],
)
def test_an_argument_that_leads_nowhere(locked, arguments, cause):
    done = locked.text("check", *arguments)
    assert done.status == 2 and cause in done.stdout, done


def test_with_no_config_nothing_passes(repo):
    assert repo.run("check").status == repo.run("validate").status == repo.run("lock").status == 2


def test_verify_without_a_hermes_cannot_decide(locked):
    for arguments in ([], ["--hermes-python", locked.env["PYTHON"]]):
        done = locked.text("verify", *arguments, PATH="/nowhere")
        assert done.status == 2 and "hermes-agent[mcp]" in done.stdout


def test_a_config_map_in_a_list_is_read_too(repo):
    repo.serve()
    listed = "apiVersion: v1\nkind: List\nitems:\n-\n" + textwrap.indent(config_map(CONFIG, "b"), "  ")
    repo.write("config.yaml", config_map(CONFIG, "a") + "---\n" + listed)
    assert [one["config"][12:] for one in repo.lock().json["servers"]] == ["a/config.yaml", "b/config.yaml"]


def test_servers_under_another_key_do_not_pass_for_none(repo):
    repo.write("config.yaml", "hermes:\n" + textwrap.indent(CONFIG, "  "))
    assert [one["line"] for one in repo.run("lock").of("ignored-setting")] == [3]


def test_a_link_to_nothing_is_not_an_absent_policy(locked):
    (locked / "hermes/.env").symlink_to("elsewhere")
    assert locked.run("check").status == 1
    (locked / "mcp-gate.yaml").unlink()
    (locked / "mcp-gate.yaml").symlink_to("submodule/policy.yaml")
    assert "a link to nothing" in locked.run("lock").of("unusable-input")[0]["message"]


@pytest.mark.parametrize("flag", ["--base", "--policy", "--hermes"])
def test_an_empty_argument_is_not_an_absent_one(locked, flag):
    done = locked.text("check", flag, "")
    assert done.status == 2 and "is empty" in done.stderr


@pytest.mark.parametrize("name", [LOCKFILE, "mcp-gate.yaml", "hermes/config.yaml"])
def test_a_report_overwrites_no_input(locked, name):
    before = locked.read(name)
    assert (locked.text("check", "--report", name).status, locked.read(name)) == (2, before)


def test_a_report_can_go_to_a_stream(locked):
    assert json.loads(locked.text("check", "--sarif", "/dev/stderr").stderr)["version"] == "2.1.0"


def test_a_conflict_is_not_repaired_from_its_own_record(locked):
    line = '        "toolset": "mcp-büro",\n'
    locked.edit(LOCKFILE, line, f"<<<<<<< a\n{line}=======\n{line.replace('ü', 'u')}>>>>>>> b\n")
    before = locked.read(LOCKFILE)
    done = locked.run("lock", "--offline")
    assert (done.status, done.json["next"], locked.read(LOCKFILE)) == (2, "mcp-gate lock", before)


def test_a_launch_that_is_not_ascii_starts_in_any_locale(repo):
    repo.config({"crm": repo.serve() | {"env": {"NAME": "Zoë"}}})
    assert repo.run("tools", LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0").status == 0


def test_tools_says_why_a_broken_entry_has_none(repo):
    repo.config({"crm": {"command": "x", "args": "not a list"}})
    done = repo.run("tools")
    assert (done.status, done.names, done.of("schema")[0]["server"]) == (0, [], "crm")


def test_a_harmless_no_break_space_is_not_blamed(repo):
    repo.write("config.yaml", "# a:\xa0b\nnote: 'a:\xa0b'\n\nmcp_servers:\n  a: 1\n b: 2\n")
    assert [one["line"] for one in repo.run("validate").of("unusable-input")] == [6]


def test_another_programs_config_is_left_alone(repo):
    repo.write(".mcp.json", {"mcpServers": {}})
    repo.write("config.yaml", "# for the dev servers\nexclude: [node_modules]\n")
    assert repo.run("validate").status == 0


def test_a_repair_shows_a_definition_that_changed_beside_the_conflict(repo):
    repo.config({"a": repo.serve("a", [tool("get")]), "b": repo.serve("b")})
    repo.lock()
    line = '        "toolset": "mcp-b",\n'
    repo.edit(LOCKFILE, line, f"<<<<<<< a\n{line}=======\n{line.replace('-b', '-c')}>>>>>>> b\n")
    repo.serve("a", [tool("get", force={})])
    assert "new parameter `force`" in repo.text("lock").stdout
