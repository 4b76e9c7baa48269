"""Against the real Claude Code, Codex, Gemini CLI and OpenCode. `.ci/hosts` installs them and sets MCP_GATE_HOSTS.

MCP_GATE_SEEDS is how many random projects each host gets, and MCP_GATE_FIRST_SEED where they begin.
"""

import os

import pytest
from real.host_programs import INSTALLED, real_tools
from real.random_projects import PROJECTS, ClaudeCode

from gate.documents import schema

pytestmark = pytest.mark.skipif(not INSTALLED, reason="needs MCP_GATE_HOSTS")

FIRST_SEED = int(os.environ.get("MCP_GATE_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("MCP_GATE_SEEDS", "10")))
TYPED_SETTINGS = schema.load("claude-code-loadable")["properties"]


@pytest.mark.parametrize("host", PROJECTS)
def test_a_plain_project_gives_the_same_names(repo, host):
    PROJECTS[host](repo, seed=0).write_plain(["get", "put.it"])
    real = real_tools(host, repo.path)
    assert len(real) == 2
    assert repo.run("tools").names == sorted(real)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("host", PROJECTS)
def test_we_never_list_less(repo, host, seed):
    start = PROJECTS[host](repo, seed).write()
    repo.commit()
    listed = repo.run("tools").names  # first, since a host may write into the project
    assert real_tools(host, repo.path, start) - set(listed) == set()


def test_each_typed_setting_voids_claude_codes_file(repo):
    ClaudeCode(repo, seed=0).write_plain(["get"])

    def is_void(settings):
        repo.write(".claude/settings.json", {"disabledMcpjsonServers": ["s"], **settings})
        return bool(real_tools("claude-code", repo.path))

    assert not is_void({"someNewKey": [[7]]})
    wrong = {key: [[7]] for key in TYPED_SETTINGS} | {"hooks": {"PreToolUse": "lint"}}
    wrong |= {
        key: {"m": {"source": {"source": "typo"}}} for key in ("extraKnownMarketplaces", "additionalMarketplaces")
    }
    assert [key for key, value in wrong.items() if not is_void({key: value})] == []
