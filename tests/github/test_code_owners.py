"""CODEOWNERS, as GitHub reads it, and the lines that `init` adds."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Repo

from gate.scaffold import code_owners, owner_rules

FILES = [
    ".github/workflows/ci.yml",
    ".github/labels.yml",
    "profiles/coder/config.yaml",
    "profiles/support/config.yaml",
    "profiles/support/notes.md",
    "src/workflows/build.yml",
    "mcp-gate.yaml",
]
PATTERNS = [
    *("*", "/*", "*.yml", "*.yaml", "config.yaml", "**/workflows/", "workflows/", "/src/", "support/", "/profiles/*"),
    *("/.github/", ".github/*", "/.github/workflows/", "/.github/**/*.yml", "/profiles/**", "/profiles/*/config.yaml"),
]


@pytest.mark.parametrize(
    ("line", "name", "owned"),
    [
        ("docs/* @a", "docs/one.md", True),
        ("docs/* @a", "docs/deep/one.md", False),
        ("docs/* @a", "site/docs/one.md", False),
        ("/*.yaml @a", "deploy/config.yaml", False),
        ("apps/ @a", "x/apps/y/z", True),
        ("apps/ @a", "x/apps", False),
        ("**/logs @a", "logs/x", True),
        ("/a/**/c @a", "a/c", True),
        ("/a/** @a", "a/b/c", True),
        ("/Docs/ @a", "docs/x", False),
        (r"/my\ agent/* @a", "my agent/a b.yaml", True),
        ("  *.js\t@a #ask @b", "x/y.js", True),
        ("# * @a", "x", False),
        ("[ab].md @a", "a.md", False),
        ("!a.md @a", "!a.md", False),
        ("* @a team", "x", False),
    ],
)
def test_lines_match_as_on_github(line, name, owned):
    assert owner_rules.owners_of(owner_rules.parse(line), name) == (("@a",) if owned else ())


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("owned") / "repo")
    for name in FILES:
        repo.write(name, "")
    return repo.path


@settings(max_examples=200)
@given(
    lines=st.lists(st.tuples(st.sampled_from(PATTERNS), st.sampled_from(["@a", "@b", "@o/c", ""])), max_size=6),
    owners=st.sampled_from([(), ("@gate",)]),
)
def test_no_file_changes_hands_and_a_second_run_adds_nothing(top, lines, owners):
    text = "".join(f"{pattern} {owner}\n" for pattern, owner in lines)
    (top / "CODEOWNERS").write_text(text)
    guarded = [top / "mcp-gate.yaml", top / "profiles/*/config.yaml", top / ".github/workflows/ci.yml"]
    content = code_owners.extended(top, guarded, owners).content
    before, after = owner_rules.parse(text), owner_rules.parse(content.decode())
    for name in FILES:
        old, new = owner_rules.owners_of(before, name), owner_rules.owners_of(after, name)
        assert not old or new in (old, (*old, *owners))
        if owners and name.endswith((".yaml", "ci.yml")):
            assert new
        if name.startswith("src/") or name.endswith(".md"):
            assert new == old
    (top / "CODEOWNERS").write_bytes(content)
    assert code_owners.extended(top, guarded, owners).content == content
