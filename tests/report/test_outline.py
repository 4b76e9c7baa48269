"""What a report shows and what it folds, alike in text and in Markdown."""

import re
from datetime import date

import pytest
from support import CRM, tool

from gate.model.result import Coverage, Result, Source
from gate.report import markdown, text

pytestmark = pytest.mark.parametrize("form", ["text", "markdown"])


def report(repo, form, *arguments):
    return repo.text(*arguments, "--format", form).stdout


def unfolded(page):
    return re.sub(r"(?s)<details>.*?</details>", "", page)


@pytest.fixture
def base(repo):
    repo.config()
    repo.lock()
    return repo.commit()


def test_an_unrelated_change_gets_a_few_lines(repo, base, form):
    repo.write("README.md", "Hello\n")
    quiet = report(repo, form, "check", "--base", base)
    assert len(quiet.splitlines()) <= 6 and "2 warnings that the base had too" in quiet
    assert "has no allowlist" not in quiet
    for flag in ("--strict", "--verbose"):
        assert "has no allowlist" in report(repo, form, "check", "--base", base, flag)


def test_a_warning_that_the_change_brings_is_not_folded(repo, base, form):
    repo.config({"crm": repo.serve(), "notes": repo.serve("notes", tools=["delete_note"])})
    repo.lock()
    page = report(repo, form, "check", "--base", base)
    assert "`notes` has no allowlist" in page and "`crm` has no allowlist" not in page


def test_a_failure_that_the_change_did_not_cause_says_so(repo, form):
    repo.write(".gitignore", "*.catalog\n")
    repo.config()
    repo.lock()
    base = repo.commit()
    repo.serve(tools=[*CRM, "get_more"])
    assert "did not cause this failure: `crm` changed by itself" in report(repo, form, "check", "--base", base)
    assert "did not cause" not in report(repo, form, "check")


def test_what_is_filtered_out_does_not_stand_under_approves(repo, form):
    repo.config({"crm": repo.serve() | {"tools": {"exclude": ["run_code"]}}})
    repo.lock()
    base = repo.commit()
    repo.serve(tools=[*CRM, "get_more", "run_code"])
    written = repo.lock().json
    assert [[one["tool"] for one in written[key]] for key in ("approves", "held_back")] == [["get_more"], ["run_code"]]
    approved, held_back = re.split(r"\n### Held back|\nrecorded\[", report(repo, form, "check", "--base", base))
    assert "get_more" in approved and "run_code" not in approved and "run_code" in held_back


def test_a_large_upgrade_says_shared_changes_once_and_folds_no_new_parameter(repo, form):
    def tools(draft, has_new_parameters):
        for index in range(20):
            own = {f"path_{index}": {"description": "Writes here."}} if has_new_parameters else {}
            one = tool(f"get_{index}", f"Gets {draft} of {index}.", limit={"maximum": draft + index}, **own)
            yield one | {"inputSchema": one["inputSchema"] | {"$schema": f"draft-{draft}"}}

    repo.config({"crm": repo.serve(tools=list(tools(7, False)))})
    repo.lock()
    repo.serve(tools=list(tools(2020, True)))
    page = report(repo, form, "check")
    assert len(page.splitlines()) <= 80 and page.count("$schema") == 1
    assert all(f"new parameter `path_{index}`: Writes here." in unfolded(page) for index in range(20))
    assert len(re.findall(r"about [\d,]+ → [\d,]+ tokens \(\+", page)) == 1
    assert unfolded(page).count("limit.maximum") == 5
    assert unfolded(report(repo, form, "check", "--verbose")).count("limit.maximum") == 20


def test_a_rename_comes_with_the_edit_that_the_filter_needs(repo, form):
    entry = repo.serve(tools=[tool("get_customer", "Gets one customer by its id."), "list"])
    repo.config({"crm": entry | {"tools": {"include": ["get_customer", "list"]}}})
    repo.lock()
    repo.serve(tools=[tool("fetch_customer", "Gets one customer by its id."), "list"])
    page = report(repo, form, "check")
    assert "renamed to `fetch_customer`" in page and "write `fetch_customer` in place of `get_customer`" in page
    assert r"\x60" not in page


def test_new_tools_that_run_without_a_prompt_are_named(repo, form):
    repo.write(".mcp.json", {"mcpServers": {"crm": repo.serve()}})
    repo.write(".claude/settings.json", {"permissions": {"allow": ["mcp__crm__get_more"]}})
    repo.lock()
    repo.serve(tools=[*CRM, "get_more", "get_other"])
    assert re.search(r"(?i)without a prompt:\W+`get_more`(?!,)", report(repo, form, "check"))


def test_changed_instructions_are_shown_word_by_word(repo, form):
    middle = " ".join(f"word{index}" for index in range(900))
    repo.config({"crm": repo.serve(instructions=f"Read first. {middle} Always ask.")})
    repo.lock()
    repo.serve(instructions=f"Write first. {middle} Never ask.")
    page = unfolded(report(repo, form, "check"))
    assert re.findall(r"(?:\{\+|<ins>)(\w+)", page) == ["Write", "Never"] and "word400" not in page


def test_origins_and_the_dates_of_records_are_given(form):
    floating = {"origins": ("npm:@a/b@latest", "url:b.example"), "packages": ("npm:@a/b@1.2.3",)}
    servers = [
        Coverage("config.yaml", "live", "Hermes", Source.LIVE, 1, 1, **floating),
        Coverage("config.yaml", "old", "Hermes", Source.RECORD, 1, 1, ("command:sh",), listed=date(2026, 3, 1)),
    ]
    page = {"text": text, "markdown": markdown}[form].render(Result("check", servers=servers))
    assert "Origins: `live` from `npm:@a/b@1.2.3`, `url:b.example`." in page and "`old` (listed 2026-03-01)" in page
