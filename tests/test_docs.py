"""The docs' commands run, and their examples are valid. Run as a script, this writes docs/rules.md."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT

from gate import flags
from gate.basics import limits
from gate.documents import schema
from gate.model.catalog import rules

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RULES_PAGE = ROOT / "docs/rules.md"
RULES_INTRODUCTION = """# Rules

An error is for a config that exposes more than it says, or that cannot work. Advice is a warning. The
[policy](policy.md#rules-and-waivers) can change or waive most rules, and `mcp-gate explain RULE` prints a rule's entry.
"""


def rules_page():
    rows = [f"| [`{one.id}`](#{one.id}) | {one.default} | {one.title} |" for one in rules().values()]
    table = "\n".join(("| Rule | Default | Meaning |", "|---|---|---|", *rows, ""))
    return "\n".join((RULES_INTRODUCTION, table, *(one.page() for one in rules().values())))


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language) and page != RULES_PAGE]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("console")
def test_transcripts_are_what_the_commands_print(repo, page):
    shutil.copytree(ROOT / "examples", repo / "examples")
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))
    identity = {
        f"GIT_{who}_{what}": "test@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in steps)
    path = f"{Path(sys.executable).parent}:{repo.env['PATH']}"
    printed = repo.text(program=["bash", "-c", f"exec 2>&1\n{script}"], PATH=path, **identity).stdout.split("\0")
    for (command, shown), output in zip(steps, printed[:-1], strict=True):
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
        assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}"


def test_the_readmes_example_passes_and_its_lockfile_is_what_lock_writes(repo):
    shutil.copytree(ROOT / "examples", repo / "examples")
    (line,) = re.findall(r"(?m)^mcp-gate (check [^#]*)", PAGES[0].read_text())
    assert repo.text(*line.split()).stdout == "mcp-gate check passed: 3 tools from 1 server, all as approved\n"
    assert not repo.lock(cwd="examples/crm").json["written"]


@pages_with("sh")
def test_other_commands_are_valid(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        assert subprocess.run(["bash", "-n", "-c", line]).returncode == 0
        if line.startswith("mcp-gate "):
            flags.parse(shlex.split(line.partition(" > ")[0], comments=True)[1:])


@pages_with("yaml")
def test_examples_are_valid(repo, page):
    for block in blocks(page, "yaml"):
        keys = yaml.safe_load(block).keys()
        if "jobs" in keys:
            steps = [step for job in yaml.safe_load(block)["jobs"].values() for step in job["steps"]]
            given = {name for step in steps if "mcp-gate@" in step.get("uses", "") for name in step.get("with", {})}
            assert given <= action()["inputs"].keys()
            if shutil.which("actionlint"):
                assert subprocess.run(["actionlint", "-"], input=block, text=True).returncode == 0
        elif "repos" not in keys:
            repo.config()
            repo.write("config.yaml" if keys & {"mcp_servers", "platform_toolsets"} else "mcp-gate.yaml", block)
            for source in yaml.safe_load(block).get("configs", ()):
                repo.write((source if isinstance(source, str) else source["path"]).replace("*", "x"), "{}")
            done = repo.run("validate")
            assert done.status != 2 and not done.of("schema"), done


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def action():
    return yaml.safe_load((ROOT / "action.yml").read_text())


def undocumented(page, words):
    text = (ROOT / page).read_text()
    return [word for word in words if not re.search(rf"[`(/]{re.escape(word)}[` ).]", text)]


def keys_in(node):
    if isinstance(node, dict):
        yield from node.get("properties", ())
        yield from (key for inner in node.values() for key in keys_in(inner))


def test_every_name_that_users_write_is_documented(repo):
    keys = set(keys_in(schema.load("policy")))
    assert not undocumented("docs/policy.md", keys)
    assert not undocumented("docs/action.md", [*action()["inputs"], *action()["outputs"]])
    assert not undocumented("README.md", [page.name for page in PAGES[1:]])
    commands = re.findall(r"(?m)^    (\w+)  ", repo.text("--help").stdout)
    known = {flag for command in commands for flag in re.findall(r"(?m)^  (--\S+)", repo.text(command, "-h").stdout)}
    manual = "".join(page.read_text() for page in PAGES)
    assert len(known) > 20 and not [flag for flag in known if flag not in manual]


def test_every_limit_is_stated():
    stated = re.findall(r"(?m)\| ([\d,]+)( MiB)? \|$", (ROOT / "docs/security.md").read_text())
    values = [value for name, value in vars(limits).items() if name.isupper() and name != "MIB"]
    assert sorted(int(number.replace(",", "")) * (limits.MIB if unit else 1) for number, unit in stated) == sorted(
        values
    )


def test_the_rules_page_is_in_step_with_the_catalog():
    assert RULES_PAGE.read_text() == rules_page(), "run `python tests/test_docs.py`"


if __name__ == "__main__":
    RULES_PAGE.write_text(rules_page())
