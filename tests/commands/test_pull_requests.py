"""`--base`, the action's entry point, and what the gate writes on a runner."""

import json
import sys

import pytest
from support import CRM, LOCKFILE, Repo
from web import serving

ACTION = [sys.executable, "-m", "gate.action"]
BAN = {"forbid": {"tools": ["drop_*"], "risks": ["execute"]}}


@pytest.fixture
def base(repo):
    repo.config(policy=BAN)
    repo.lock()
    return repo.commit()


def on_runner(repo, event="push", payload=None):
    temp = repo.path.parent / "runner"
    temp.mkdir(exist_ok=True)
    (temp / "event.json").write_text(json.dumps(payload or {}))
    files = {
        "GITHUB_OUTPUT": "output",
        "GITHUB_STEP_SUMMARY": "summary",
        "GITHUB_EVENT_PATH": "event.json",
        "RUNNER_TEMP": "",
    }
    repo.env |= {name: str(temp / file) for name, file in files.items()}
    repo.env |= {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_WORKSPACE": str(repo.path),
        "GITHUB_REPOSITORY": "o/r",
    }


def outputs(repo):
    return dict(line.split("=", 1) for line in repo.read("../runner/output").splitlines())


def test_lifting_a_ban_and_using_it_takes_two_pull_requests(repo, base):
    repo.serve(tools=[*CRM, "drop_table", "run_shell_command"])
    repo.policy(forbid={"risks": ["execute"]}, servers={"crm": {"risks": {"run_shell_command": "read"}}})
    repo.lock()
    done = repo.run("check", "--base", base)
    assert (done.status, done.tools("forbidden-tool")) == (1, ["drop_table", "run_shell_command"])
    assert [one["rule"] for one in done.json["findings"][:2]] == ["policy-loosened"] * 2
    assert repo.run("check", "--base", repo.commit()).status == 0


def test_neither_a_new_name_nor_a_deleted_policy_lifts_a_ban(repo):
    repo.config(
        {"crm": repo.serve() | {"tools": {"exclude": ["create_note"]}}},
        policy={"servers": {"crm": {"forbid": {"tools": ["create_*"]}}}},
    )
    repo.lock()
    base = repo.commit()
    repo.config({"renamed": repo.serve()})
    (repo / "mcp-gate.yaml").unlink()
    repo.lock()
    assert repo.run("check", "--base", base).tools("forbidden-tool") == ["create_note"]


def test_a_config_that_still_exists_stays_gated(repo, base):
    repo.write("other.yaml", "mcp_servers: {}")
    repo.policy(configs=["other.yaml"], **BAN)
    repo.lock()
    done = repo.run("check", "--base", base)
    assert done.status == 0 and "gated for the last time" in done.of("policy-loosened")[0]["message"]
    repo.serve(tools=[*CRM, "get_more"])
    assert repo.run("check", "--base", base).tools("new-tool") == ["get_more"]
    assert repo.run("check", "--base", base, "--config", "other.yaml").status == 1
    (repo / "config.yaml").rename(repo / "unlisted.yaml")
    done = repo.run("check", "--base", base)
    assert done.status == 0 and "has taken over `crm`" in done.of("policy-loosened")[0]["message"]


@pytest.mark.parametrize("folder", [".", "v2", "linked"])
def test_moving_the_policy_lifts_no_ban(repo, folder):
    old = Repo(repo / "agent")
    old.config(policy=BAN)
    old.lock()
    base = repo.commit()
    new = Repo(repo / folder)
    for path in old.path.iterdir():
        path.rename(new / path.name)
    old.path.rmdir()
    if folder == "linked":
        old.path.symlink_to("linked")
    new.config({"crm": new.serve(tools=[*CRM, "drop_table"])})
    new.lock()
    done = new.run("check", "--base", base)
    assert (done.tools("forbidden-tool"), len(done.json["approves"])) == (["drop_table"], 1)
    assert done.json["next"] == "mcp-gate explain forbidden-tool"


def test_a_config_outside_the_policys_folder_stays_gated(repo):
    entry = repo.serve() | {"cwd": ".."}
    repo.write("config.yaml", {"mcp_servers": {"crm": entry}})
    repo.write("ci/mcp-gate.yaml", {"configs": ["../config.yaml"], **BAN})
    repo.lock(cwd="ci")
    base = repo.commit()
    repo.serve(tools=[*CRM, "drop_table"])
    repo.write("ci/none.yaml", "")
    repo.write("ci/mcp-gate.yaml", {"configs": ["none.yaml"]})
    repo.lock("--lockfile", "new.json", cwd="ci")
    assert repo.run("check", "--base", base, "--lockfile", "new.json", cwd="ci").tools("forbidden-tool") == [
        "drop_table"
    ]


def test_a_servers_bans_and_corrections_follow_it_to_another_name(repo):
    crm, docs = repo.serve(), repo.serve("docs", ["find"])
    own = {"forbid": {"tools": ["create_*"]}, "risks": {"get_customer": "credential"}}
    policy = {"forbid": {"risks": ["credential"]}}
    hidden = {"tools": {"exclude": ["create_note", "get_customer"]}}
    repo.config({"a": crm | hidden, "b": docs, "twin": repo.serve("twin")}, policy=policy | {"servers": {"a": own}})
    repo.lock()
    base = repo.commit()
    repo.config({"a": docs, "b": crm, "twin": repo.serve("twin") | {"env": {"A": "b"}}}, policy=policy)
    repo.lock()
    found = repo.run("check", "--base", base).of("forbidden-tool")
    assert sorted((one["server"], one["tool"]) for one in found) == [("b", "create_note"), ("b", "get_customer")]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rules": {"new-tool": "warning"}}, "lowered"),
        ({"waivers": [{"rule": "every-platform", "reason": "fine"}]}, "waiver"),
        ({"variables": {"A": "b"}}, "stand-in"),
        ({"servers": {"crm": {"launch": {"env": {"A": "b"}}}}}, "stand-in"),
        ({"servers": {"crm": {"inventory": "recorded"}}}, "`recorded`"),
        ({"release": "0.23.5"}, "release"),
        ({"watch_ms": 0}, "watch"),
        ({"rules": {"unpinned-server": "error"}, "forbid": {"tools": ["drop_*", "x"], "risks": ["execute"]}}, None),
    ],
)
def test_each_loosening_heads_the_report(repo, base, change, words):
    repo.policy(**BAN | change)
    repo.lock()
    done = repo.text("check", "--base", base)
    first = done.stdout.splitlines()[0]
    assert done.status == 0 and (
        first.startswith("warning[policy-loosened]") and words in first if words else "loosened" not in done.stdout
    )


def test_a_pass_says_what_the_change_approves(repo, base):
    repo.serve(tools=[*CRM[1:], "get_more"])
    repo.lock()
    done = repo.text("check", "--base", base, "--format", "markdown")
    assert done.status == 0 and "approves 1 new tool, 1 removed tool" in done.stdout and "`get_more`" in done.stdout


def test_the_first_pull_request_works_and_an_unknown_base_does_not(repo):
    empty = repo.commit()
    repo.config()
    repo.lock()
    done = repo.run("check", "--base", empty)
    assert (done.status, len(done.json["approves"])) == (0, 6)
    assert repo.run("check", "--base", "nowhere").status == repo.run("check", "--base", "1" * 40).status == 2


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
    on_runner(repo, event)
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
    on_runner(repo, "pull_request", {"pull_request": {"number": 7}})
    with serving(Comments(read_only=True)) as api:
        done = repo.text("check", "--comment", GITHUB_API_URL=api.url, MCP_GATE_TOKEN="t0ken")
    assert done.status == 0 and "::notice title=mcp-gate::No comment was posted: GitHub answered 403" in done.stdout


def test_a_report_that_cannot_be_saved_still_reaches_the_summary(repo, base):
    on_runner(repo)
    assert repo.text("check", "--sarif", "config.yaml/x.sarif").status == 2
    assert outputs(repo)["verdict"] == "error" and "cannot write" in repo.read("../runner/summary")


def test_an_unlisted_config_is_judged_offline_from_the_bases_record(repo):
    repo.config({"crm": repo.serve(tools=["get", "drop_table"]) | {"tools": {"include": ["get"]}}}, policy=BAN)
    repo.lock()
    base = repo.commit()
    repo.write("other.yaml", "")
    repo.config({"crm": repo.serve(tools=["get", "drop_table"])}, policy={"configs": ["other.yaml"]})
    repo.lock()
    assert repo.run("check", "--base", base, "--offline").tools("forbidden-tool") == ["drop_table"]


def test_a_nearer_policy_lifts_no_ban_whatever_else_is_deleted(repo):
    agent = Repo(repo / "agent")
    repo.write("a/mcp-gate.yaml", "")
    repo.policy(**BAN)
    base = repo.commit()
    (repo / "a/mcp-gate.yaml").unlink()
    agent.config({"crm": agent.serve(tools=["drop_table"])})
    agent.lock()
    assert agent.run("check", "--base", base).tools("forbidden-tool") == ["drop_table"]


def test_a_policy_that_moves_away_from_its_config_keeps_its_approvals(repo):
    agent = Repo(repo / "agent")
    agent.config({"crm": agent.serve() | {"cwd": str(agent.path)}})
    agent.lock()
    base = repo.commit()
    for name in ("mcp-gate.yaml", LOCKFILE):
        (agent / name).unlink()
    repo.policy(configs=["agent/config.yaml"])
    repo.lock()
    done = repo.run("check", "--base", base)
    assert (done.status, done.json["approves"]) == (0, [])


def test_a_server_that_catches_up_with_its_twin_does_not_take_its_bans(repo):
    new, policy = repo.serve("v2"), {"servers": {"ro": {"forbid": {"tools": ["delete_*"]}}}}
    read_only = new | {"tools": {"include": ["get_customer"]}}
    repo.config({"ro": read_only, "rw": repo.serve("v1")}, policy=policy)
    repo.lock()
    base = repo.commit()
    repo.config({"ro": read_only, "rw": new}, policy=policy)
    repo.lock()
    assert repo.run("check", "--base", base).status == 0


def test_a_config_that_the_policy_does_not_list(repo):
    repo.config(policy={"configs": ["config.yaml"]})
    assert not repo.lock().of("ungated-config")
    base = repo.commit()
    repo.write(".mcp.json", {"mcpServers": {"crm": repo.serve()}})
    assert repo.run("check", "--base", base).errors == ["ungated-config"]
    done = repo.run("check", "--base", repo.commit())
    assert done.status == 0 and done.of("ungated-config")[0]["config"] == ".mcp.json"


def test_the_plain_command_says_when_a_pull_request_is_not_held_to_its_base(repo, base):
    on_runner(repo, "pull_request", {"pull_request": {"number": 1}})
    assert "Without `--base`" in repo.text("check").stdout
    assert "Without `--base`" not in repo.text("check", "--base", base).stdout
