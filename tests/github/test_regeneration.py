"""The regeneration workflow's scripts, with a stand-in for `gh` and an origin on disk."""

import shutil

import pytest
import yaml
from support import CRM, LOCKFILE, Repo

pytestmark = pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
BRANCH = "mcp-gate-regenerate-main"
GH = """#!/bin/sh
echo "$1 $2" >> ../calls
case "$*" in
  *"--state merged"*) cat ../merged ;;
  *"--state open"*) ! grep -q create ../calls || echo 5 ;;
esac
"""


class Workflow:
    """The policy is in `agent/`, and gates a config outside that folder too."""

    def __init__(self, origin):
        self.origin, self.scratch = origin, origin.path.parent
        agent = Repo(origin / "agent")
        agent.config(policy={"configs": ["config.yaml", "../other team/.mcp.json"]})
        origin.write("other team/.mcp.json", {"mcpServers": {"crm": agent.serve()}})
        origin.write("other team/crm.catalog", agent.read("crm.catalog"))
        origin.write("deploy.sh", "true\n")
        origin.commit()
        assert agent.text("init", "--github").status == 0
        origin.commit()
        origin.write("../merged", "")
        origin.write("../bin/gh", GH)
        (self.scratch / "bin/gh").chmod(0o755)
        self._file = yaml.safe_load(origin.read(".github/workflows/mcp-gate-regenerate.yml"))

    def run(self, tools, edits=()):
        """The servers now have these tools, and something in the first job adds a line to these files."""
        shutil.rmtree(self.scratch / "temp", ignore_errors=True)
        first = self._checkout()
        Repo(first / "agent").serve(tools=tools)
        first.lock("--report", "mcp-gate-lock.md", cwd="agent")
        first.write("agent/mcp-gate-upgrade.md", "Nothing to upgrade.\n")
        for name in edits:
            first.write(name, first.read(name) + "\n")
        self._script("inventory", first)
        return self._script("propose", self._checkout())

    def proposed(self):
        return self.origin.git("diff", "--name-only", "main", BRANCH).splitlines()

    def tip(self):
        return self.origin.git("rev-parse", BRANCH)

    def _checkout(self):
        shutil.rmtree(self.scratch / "checkout", ignore_errors=True)
        checkout = Repo(self.scratch / "checkout")
        checkout.git("clone", "--quiet", "--depth=1", "--branch=main", f"file://{self.origin.path}", ".")
        return checkout

    def _script(self, job, checkout):
        (script,) = [step["run"] for step in self._file["jobs"][job]["steps"] if "run" in step]
        done = checkout.text(
            program=["bash", "-ec", script],
            PATH=f"{self.scratch}/bin:{checkout.env['PATH']}",
            RUNNER_TEMP=f"{self.scratch}/temp",
            GITHUB_REF_NAME="main",
            **self._file["env"],
        )
        assert done.status == 0, done
        return done


@pytest.fixture
def workflow(repo):
    return Workflow(repo)


def test_one_pull_request_is_opened_beside_a_branch_named_mcp_gate_and_then_updated(repo, workflow):
    repo.git("branch", "mcp-gate")
    workflow.run([*CRM, "get_more"])
    first = workflow.tip()
    body = repo.read("../temp/mcp-gate/mcp-gate-report.md")
    assert "get_more" in body and body.endswith("Nothing to upgrade.\n")
    repo.commit()
    workflow.run([*CRM, "get_more"])
    assert workflow.tip() == first
    workflow.run([*CRM, "get_other"])
    assert "get_other" in repo.git("show", f"{BRANCH}:agent/{LOCKFILE}")
    calls = [call for call in repo.read("../calls").splitlines() if call in ("pr create", "pr edit")]
    assert calls == ["pr create", "pr edit", "pr edit"]


def test_only_the_gated_files_are_taken(workflow):
    edits = ["agent/config.yaml", "other team/.mcp.json", "agent/mcp-gate.yaml", "deploy.sh"]
    workflow.run([*CRM, "get_more"], edits)
    assert workflow.proposed() == ["agent/config.yaml", f"agent/{LOCKFILE}", "other team/.mcp.json"]


def test_a_persons_commit_stays_until_it_is_merged(repo, workflow):
    workflow.run([*CRM, "get_more"])
    repo.git("switch", "--quiet", BRANCH)
    repo.git("commit", "--quiet", "--amend", "--message=Regenerate, with a word of mine")
    repo.git("switch", "--quiet", "main")
    theirs = workflow.tip()
    assert "::warning::" in workflow.run([*CRM, "get_other"]).stdout
    assert workflow.tip() == theirs
    repo.write("../merged", theirs)
    workflow.run([*CRM, "get_other"])
    assert workflow.tip() != theirs
