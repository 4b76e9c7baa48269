"""The action's entry point, and what the gate writes on a runner."""

import json

import pytest
import yaml
from support import CRM, LOCKFILE, ROOT, Repo
from web import serving
from workflow_run import ACTION, on_runner, outputs


@pytest.mark.parametrize("event", ["pull_request", "merge_group"])
def test_the_action_fetches_the_base_of_a_shallow_checkout_and_leaves_git_alone(repo, base, tmp_path, event):
    repo.serve(tools=[*CRM, "drop_table"])
    repo.policy()
    repo.lock()
    repo.commit()
    clone = Repo(tmp_path / "clone")
    clone.git("clone", "--quiet", "--depth=1", f"file://{repo.path}", ".")
    before = sorted((clone / ".git").rglob("*"))
    on_runner(clone, event, {event: {"base": {"sha": base}, "base_sha": base}})
    done = clone.text(program=ACTION, INPUT_TOKEN="t", INPUT_CONFIG="", INPUT_STRICT="false")
    assert (done.status, outputs(clone)["forbidden-tools"]) == (1, "1"), done
    assert sorted((clone / ".git").rglob("*")) == before


def test_the_actions_inputs_and_outputs(tmp_path):
    top, repo = Repo(tmp_path / "repo"), Repo(tmp_path / "repo/agent")
    repo.config()
    on_runner(top)
    top.env["INPUT_WORKING-DIRECTORY"] = "agent"
    assert top.text(program=ACTION, INPUT_COMMAND="lock").status == 0
    assert (outputs(top)["lockfile"], outputs(top)["lockfile-changed"]) == (f"agent/{LOCKFILE}", "true")
    repo.serve(tools=[*CRM, "more"])
    assert top.text(program=ACTION, INPUT_OFFLINE="True").status == 0
    done = top.text(program=ACTION, INPUT_SARIF="gate.sarif")
    assert "::error file=agent/config.yaml,line=2,col=3,title=mcp-gate%3A new-tool::`more`" in done.stdout
    assert {"verdict": "fail", "errors": "1", "new-tools": "1"}.items() <= outputs(top).items()
    assert top.read(outputs(top)["report"]).startswith("## ❌ mcp-gate check failed: 1 new tool")
    assert '"uri": "agent/config.yaml"' in repo.read("gate.sarif")
    for name, value in (
        ("INPUT_COMMAND", "tighten"),
        ("INPUT_STRICT", "yes please"),
        ("INPUT_WORKING-DIRECTORY", "no"),
    ):
        assert (top.text(program=ACTION, **{name: value}).status, outputs(top)["verdict"]) == (2, "error")


def test_the_plain_command_writes_the_same_within_githubs_limits(repo, base):
    repo.serve(
        tools=[
            *CRM,
            *({"name": f"get_{n}_{'x' * 30}", "description": "Gets. " * 99} for n in range(16_000)),
            "rotate_api_key",
        ]
    )
    on_runner(repo)
    done = repo.run("check")
    annotations = [line for line in done.stderr.splitlines() if line.startswith("::error")]
    assert (done.json["verdict"], len(annotations)) == ("fail", 10) and "rotate_api_key" in annotations[0]
    for name, limit in (("../runner/summary", 1 << 20), (outputs(repo)["report"], 65_536)):
        assert limit / 4 < len(repo.read(name).encode()) < limit and "rotate_api_key" in repo.read(name)
        assert repo.read(name).endswith("mcp-gate lock\n```\n")


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_no_server_starts_where_there_are_secrets(repo, base, event):
    repo.serve(starts="starts")
    on_runner(repo, event, {"pull_request": {"base": {"sha": base}, "head": {"sha": repo.commit()}}})
    assert "No server was started" in repo.text("check").stdout and not (repo / "starts").exists()
    assert repo.text("check", "--start-servers").status == 0 and (repo / "starts").exists()


class Comments:
    """GitHub's issue comments, as its REST documentation has them."""

    def __init__(self, read_only=False):
        self.read_only, self.all = (
            read_only,
            [{"id": n, "body": "Hello", "user": {"type": "User"}} for n in range(1, 151)],
        )

    def __call__(self, request):
        path, _, query = request.path.partition("?")
        if (
            request.headers["authorization"] != "Bearer t0ken"
            or path == "/user"
            or (self.read_only and request.command != "GET")
        ):
            return request.reply(403, {"message": "Resource not accessible by integration"})
        if (request.command, path) == ("GET", "/repos/o/r/issues/7/comments"):
            more = (
                {} if "page=2" in query else {"link": f'<{request.server.url}{path}?per_page=100&page=2>; rel="next"'}
            )
            return request.reply(200, self.all[:100] if more else self.all[100:], **more)
        if (request.command, path) == ("POST", "/repos/o/r/issues/7/comments"):
            self.all.append({"id": len(self.all) + 1, "user": {"type": "Bot"}})
        comment = self.all[
            -1 if request.command == "POST" else int(path.removeprefix("/repos/o/r/issues/comments/")) - 1
        ]
        comment |= json.loads(request.body)
        return request.reply(200, comment)


def test_one_comment_is_updated_in_place_and_never_anothers(repo, base):
    on_runner(repo, "pull_request", {"pull_request": {"number": 7, "base": {"sha": base}}})
    with serving(comments := Comments()) as api:
        inputs = {"GITHUB_API_URL": api.url, "INPUT_COMMENT": "true", "INPUT_TOKEN": "t0ken"}
        repo.text(program=ACTION, **inputs)
        copied = comments.all[0]["body"] = comments.all[-1]["body"]
        repo.serve(tools=[*CRM, "more"])
        repo.text(program=ACTION, **inputs)
    assert (len(comments.all), comments.all[0]["body"]) == (151, copied)
    assert "passed" in copied and "failed" in comments.all[-1]["body"]


def test_a_read_only_token_gives_a_notice(repo, base):
    on_runner(repo, "pull_request", {"pull_request": {"number": 7, "base": {"sha": base}}})
    with serving(Comments(read_only=True)) as api:
        done = repo.text("check", "--comment", GITHUB_API_URL=api.url, MCP_GATE_TOKEN="t0ken")
    assert done.status == 0 and "::notice title=mcp-gate::No comment was posted: GitHub answered 403" in done.stdout


def test_a_report_that_cannot_be_saved_still_reaches_the_summary(repo, base):
    on_runner(repo)
    assert repo.text("check", "--sarif", "config.yaml/x.sarif").status == 2
    assert outputs(repo)["verdict"] == "error" and "cannot write" in repo.read("../runner/summary")


def test_the_required_workflow_binds_a_pull_request_to_the_organisations_policy(repo, base):
    steps = yaml.safe_load((ROOT / "examples/ci/github-required.yml").read_text())["jobs"]["check"]["steps"]
    organisation = Repo(repo / steps[1]["with"]["path"])
    organisation.write("mcp-gate.yaml", {"forbid": {"risks": ["payment"]}})
    organisation.commit()
    on_runner(repo, "pull_request", {"pull_request": {"base": {"sha": base}, "head": {"sha": repo.commit()}}})
    done = repo.text(program=ACTION, INPUT_EXTENDS=steps[2]["with"]["extends"])
    assert (done.status, outputs(repo)["forbidden-tools"]) == (1, "1"), done
    assert "::error file=config.yaml," in done.stdout and "policy-loosened" not in done.stdout
