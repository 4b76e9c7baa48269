"""Text from a server stays text in every format."""

import json
import os
import re
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt
from support import FORMATS, tool

from gate.model.finding import Finding, Severity, Subject
from gate.model.result import Result
from gate.report import markdown

HOSTILE = [
    "::error::x",
    "a\n::stop-commands::t",
    "a\r::warning::x",
    "b ##[error]x",
    "###[group]",
    "\x1b[2Jc",
    "a[/bold]b",
    "%0A::notice::",
    "@octocat",
    "x @org/team",
    "#1 GH-2 o/r#3 deadbeef1",
    "[x](http://127.0.0.1/)",
    "![x](y)",
    "<img src=x>",
    "</details><h1>",
    "www.example.com me@example.com https://example.com",
    "`` ` <b>",
    "`a`<i>`",
    "a | b \\| c",
    "\\` <u>",
    "```\n# h",
    "&lt;b&gt; $x$ :tada:",
    "`@a`` @b`",
    "` `@c",
    "(`x`)(y) **z**",
    "\u2028::error::y",
    "\ud800",
]
OURS = {"details", "summary", "del", "ins", "br"}


@pytest.fixture
def hostile(repo):
    changing = [f"c{index}" for index in range(len(HOSTILE))]
    repo.config({"crm": repo.serve(tools=[*changing, *(f"old {text}" for text in HOSTILE)])})
    repo.run("lock")
    changed = [tool(name, text, **{text: {"default": text}}) for name, text in zip(changing, HOSTILE, strict=True)]
    prints = {"command": "sh", "args": ["-c", "cat noise >&2"]}
    repo.write("noise", "\n".join(HOSTILE[:-1][::4]))
    repo.config(
        {"crm": repo.serve(tools=[*changed, *(tool(text, text) for text in HOSTILE)]), "::error::<b>@x": prints}
    )
    return repo


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("command", [["check", "--verbose"], ["tools"], ["tighten", "--diff", "--server", "crm"]])
def test_nothing_runs_a_workflow_command_or_moves_the_cursor(hostile, form, command):
    done = hostile.text(*command, "--format", form, GITHUB_ACTIONS="true")
    commands = [line for line in done.output.splitlines() if line.lstrip().startswith("::")]
    assert all(re.match(r"::\w+ file=config.yaml,line=\d+,col=\d+,title=mcp-gate[\w% -]*::", line) for line in commands)
    assert done.stdout and "##[" not in done.output and not re.search(r"[\x00-\x09\x0b-\x1f\u2028]", done.output)
    if form == "json" and command[0] == "check":
        assert done.tools("new-tool") == sorted(text.replace("\ud800", "\ufffd") for text in HOSTILE)


def test_a_wrapped_line_fits_and_starts_no_workflow_command(repo):
    repo.config({"crm": repo.serve(tools=["get"])})
    repo.lock()
    repo.serve(tools=[tool("get", "::error::x " * 20 + "y" * 90), tool("get_more", "::error::x " * 6)])
    *lines, _ = repo.text("check", COLUMNS="50").stdout.splitlines()
    assert max(map(len, lines)) <= 50 and not any(line.lstrip().startswith("::") for line in lines)
    assert "".join(lines).count("error::x") == 26


@pytest.mark.parametrize("command", ["check", "tools"])
def test_markdown_has_no_link_mention_or_html_of_a_servers(hostile, command):
    tokens = MarkdownIt("gfm-like").parse(hostile.text(command, "--format", "markdown").stdout)
    flat = [*tokens, *(child for token in tokens for child in token.children or ())]
    assert not {token.type for token in flat} & {"link_open", "image", "em_open"}
    html = "".join(token.content for token in flat if token.type.startswith("html"))
    assert set(re.findall(r"</?(\w+)", html)) <= OURS and html.count("<details") == html.count("</details>")
    text = " ".join(token.content for token in flat if token.type == "text")
    assert not re.search(r"[@#<$]|GH-|deadbeef|:tada", text)
    assert sum(token.type == "code_inline" and token.content == "@octocat" for token in flat) >= 1


def test_sarif_has_what_code_scanning_needs(hostile):
    log = hostile.text("check", "--format", "sarif").json
    (run,) = log["runs"]
    assert {one["ruleId"] for one in run["results"]} == {
        rule["id"] for rule in run["tool"]["driver"]["rules"] if rule["help"]
    }
    fingerprints = {one["partialFingerprints"]["primaryLocationLineHash"] for one in run["results"]}
    assert len(fingerprints) == len(run["results"]) > len(HOSTILE)
    assert not run["invocations"][0]["executionSuccessful"]


def test_a_sarif_alert_keeps_its_fingerprint_when_its_line_moves_and_others_come(repo):
    def fingerprint():
        results = repo.text("check", "--format", "sarif").json["runs"][0]["results"]
        return next(one["partialFingerprints"] for one in results if one["message"]["text"].startswith("`get_b`"))

    repo.config({"crm": repo.serve(tools=["get"])})
    repo.lock()
    repo.serve(tools=["get", "get_b"])
    first = fingerprint()
    repo.serve(tools=["get", "get_a", "get_b"])
    repo.edit("config.yaml", "mcp_servers", "# Servers\nmcp_servers")
    assert fingerprint() == first


@pytest.mark.skipif("MCP_GATE_SARIF_SCHEMA" not in os.environ, reason="needs the path of the SARIF 2.1.0 schema")
@pytest.mark.parametrize("arguments", [[], ["--config", "absent.yaml"]])
def test_sarif_validates(hostile, arguments):
    schema = json.loads(Path(os.environ["MCP_GATE_SARIF_SCHEMA"]).read_bytes())
    jsonschema.validate(hostile.text("check", "--format", "sarif", *arguments).json, schema)


def test_colour_is_for_terminals(repo):
    repo.config()
    assert "\x1b[" in repo.text("validate", FORCE_COLOR="1").stdout
    assert "\x1b[" not in repo.text("validate").stdout + repo.text("validate", FORCE_COLOR="1", NO_COLOR="1").stdout


@pytest.mark.parametrize("limit", [-1, 300, 5_000, 65_000])
def test_markdown_of_many_servers_keeps_to_its_limit_and_to_the_first_tools(limit):
    def new_tool(index):
        subject = Subject(f"get_{index}", f"get_{index}", "read", "Gets. " * 50, ("cli",))
        return Finding("new-tool", "", server=f"s{index // 3}", severity=Severity.ERROR, subject=subject)

    page = markdown.render(Result("check", list(map(new_tool, range(3000)))), limit)
    assert len(page.encode()) <= max(limit, 100) and "failed: 3,000 new tools" in page
    assert limit < 0 or ("`get_0`" in page and "There is no room for" in page)
