"""No value that a server is given reaches anything that the gate writes."""

import json

import pytest
from support import FORMATS, LOCKFILE, Repo, tool

SECRETS = [
    "fromTheShell9",
    "literal/env+value",
    "hunter2",
    "p4ssw0rd",
    "queryKey77",
    "sk-abcdefghij0123456789",
    "dotenvValue3",
]


def leaky(repo, behaviour):
    entry = repo.broken(
        behaviour, env={"MY_A": "${FROM_SHELL}", "MY_B": SECRETS[1], "MY_C": "${FROM_FILE}"}, workdir="x"
    )
    entry["args"] += ["--token", SECRETS[2], f"db://me:{SECRETS[3]}@db/x?api_key={SECRETS[4]}", SECRETS[5]]
    repo.env["FROM_SHELL"] = SECRETS[0]
    repo.write(".env", f"FROM_FILE='{SECRETS[6]}'\n")
    return entry


@pytest.mark.parametrize("behaviour", ["echo", "exit", "error"])
@pytest.mark.parametrize("form", FORMATS)
def test_an_echo_is_redacted_everywhere(repo, behaviour, form):
    # All on one line, so that every excerpt has every value.
    repo.write(
        "config.yaml",
        json.dumps({"api_key": "unrelated-secret", "mcp_servers": {"s": leaky(repo, behaviour)}})
        + " # was oldSecret\n",
    )
    written = "".join(
        repo.text(*command, "--format", form).output
        for command in (["lock"], ["tools"], ["explain", "get"], ["tighten", "--diff"])
    )
    assert (repo / LOCKFILE).exists() == (behaviour == "echo")
    written += repo.read(LOCKFILE) if behaviour == "echo" else ""
    assert "${FROM_SHELL}" in written or form == "sarif"
    assert [secret for secret in (*SECRETS, "unrelated-secret", "oldSecret") if secret in written] == []


@pytest.mark.parametrize(
    "text",
    [
        "mcp_servers:\n  s:\n    env: {KEY: hunter2\n",
        "mcp_servers:\n  s:\n    env:\n      KEY: !hunter2\n",
        "mcp_servers:\n  s:\n    env:\n      KEY: *hunter2\n",
        "mcp_servers:\n  s:\n    command: x\n    env: [A=hunter2]\n",
        "mcp_servers:\n  s:\n    command: x\n    args: --password hunter2\n",
        "mcp_servers:\n  s: {command: x, enviroment: {a: hunter2}}\n",
        "mcp_servers:\n  s: {url: 'https://hunter2@example.com', headers: {A: b}, extra: 1}\n",
        """mcp_servers:\n  s:\n    command: x\n    args: '["-y", "--api-key","hunter2"]'\n""",
        "mcp_servers:\n  s: {command: x, env: {API_TOKEN:hunter2}}\n",
        'mcp_servers:\n  s: {command: x, env: {"API_TOKEN=hunter2"}}\n',
        "x: &v hunter2\nx: 1\nmcp_servers:\n  s: {command: x, env: {A: *v}}\n",
    ],
)
def test_a_problem_is_shown_without_the_secret_beside_it(repo, text):
    repo.write("config.yaml", text)
    done = repo.text("validate")
    assert "config.yaml:" in done.stdout and "hunter2" not in done.output, done


def test_a_credential_in_a_tools_name_is_refused(repo):
    repo.config({"s": repo.broken("echo-in-name", env={"MY_TOKEN": "${TOKEN}"})})
    done = repo.text("lock", TOKEN="fromTheShell9")
    assert done.status == 2 and "fromTheShell9" not in done.output


def test_two_machines_write_the_same_lockfile(tmp_path):
    written = []
    for folder, env in (("one", {"TOKEN": "real-token-1", "TZ": "Asia/Tokyo"}), ("with space/two", {"TOKEN": ""})):
        repo = Repo(tmp_path / folder)
        repo.config(
            {"s": repo.broken("echo", env={"MY_TOKEN": "${TOKEN}", "MY_HOME": "${HERMES_HOME}/x"})},
            policy={"variables": {"TOKEN": "dummy"}},
        )
        repo.lock(**env)
        written.append(repo.read(LOCKFILE))
    assert written[0] == written[1]


def test_a_server_gets_only_the_base_environment_and_its_own(repo):
    repo.config({"s": repo.broken("environment", env={"OWN": "1"})})
    got = {one["tool"] for one in repo.run("tools", XDG_DATA_HOME="/x", OTHER="1", LANG="C.UTF-8").json["tools"]}
    assert got - {"LC_CTYPE", "__CF_USER_TEXT_ENCODING"} == {"PATH", "HOME", "LANG", "XDG_DATA_HOME", "OWN"}


@pytest.mark.parametrize(
    "name", ["INPUT_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "CI_JOB_TOKEN"]
)
def test_a_config_cannot_ask_for_the_runners_tokens(repo, name):
    repo.write(".env", f"INDIRECT=${{{name}}}\n")
    repo.config({"s": repo.broken("echo", env={"A": f"${{env:{name}}}", "B": "${INDIRECT}"})})
    assert f"`{name}`, `INDIRECT` are unset" in repo.text("tools", **{name: "runner-secret"}).stdout


@pytest.mark.parametrize("behaviour", ["echo", "exit"])
def test_credentials_of_awkward_shapes(repo, behaviour):
    entry = repo.broken(behaviour, env={"MY_MIX": "leak1-${PART}", "MY_TOKEN": "leak2'\"x"})
    entry["args"] += ["--password", "leak3$WORD", "--password=x&leak4", "db://u:leak5/x@db", "--token", "-leak6"]
    entry["args"] += ["https://127.0.0.1/api?code=leak7"]
    repo.config({"s": entry, **({"t": {"command": "absent --token leak8"}} if behaviour == "exit" else {})})
    written = repo.text("lock", PART="part").output + (repo.read(LOCKFILE) if behaviour == "echo" else "")
    assert "<credential>" in written and "leak" not in written


def test_a_token_that_is_echoed_as_a_number_or_a_key(repo):
    repo.config({"s": repo.broken("echo-as-data", env={"MY_TOKEN": "${TOKEN}"})})
    repo.lock(TOKEN="918273645512")
    assert repo.read(LOCKFILE).count('"${TOKEN}"') == 2 and "918273645512" not in repo.read(LOCKFILE)


def test_a_stand_in_that_is_a_word_of_a_description(repo):
    entry = repo.serve(tools=[tool("get", "Gets a test item.")]) | {"env": {"TOKEN": "${TOKEN}"}}
    repo.config({"s": entry}, policy={"variables": {"TOKEN": "test"}})
    repo.lock()
    assert not repo.lock(TOKEN="real-token-1").json["written"]


def test_words_that_are_no_secret_stay_in_a_description(repo):
    words = "Resets the git password of the repo."
    entry = repo.serve(tools=[tool("reset_password", words)])
    entry["args"].append("git+ssh://git@127.0.0.1/x")
    env = {"DB": "${DB}", "PROJECT": "${workspaceFolderBasename}"}
    repo.config({"s": entry | {"env": env}}, policy={"variables": {"DB": "postgres://user:password@localhost/db"}})
    repo.lock()
    assert words in repo.read(LOCKFILE) and not repo.lock(DB="postgres://me:real-one-1@db/db").json["written"]


def test_a_variable_with_a_default_is_stored_alike_whether_or_not_it_is_set(repo):
    repo.write(".mcp.json", {"mcpServers": {"s": repo.broken("echo", env={"MY_URL": "${API:-http://127.0.0.1:1}"})}})
    repo.lock()
    assert not repo.lock(API="http://127.0.0.1:2").json["written"]


def test_a_credential_written_as_a_default_is_still_a_secret(repo):
    entry = repo.broken("echo-in-name", env={"MY_TOKEN": "${TOKEN:-writtenOut99}"})
    repo.write(".mcp.json", {"mcpServers": {"s": entry}})
    done = repo.text("lock")
    assert done.status == 2 and "writtenOut99" not in done.output


def test_a_token_in_place_of_a_name_is_neither_stored_nor_shown(repo):
    repo.write(".cursor/mcp.json", {"mcpServers": {"s": repo.serve() | {"envFile": "own.env"}}})
    repo.write("own.env", "ghp_q7Rm2Xv9Lp4Tz8Kd1Wn6=1\n")
    repo.commit()
    done = repo.text("lock")
    assert done.status == 2 and "own.env:1:1" in done.stdout and "q7Rm" not in done.output, done
    assert not (repo / LOCKFILE).exists()


@pytest.mark.parametrize(
    "args",
    [
        ["-p", "hunter22"],
        ["-phunter22"],
        ["--user", "me:hunter22"],
        ["--header", "Cookie: theme=dark; sid=hunter22"],
        ["root:hunter22@tcp(localhost:3306)/db"],
        ["jdbc:oracle:thin:scott/hunter22@localhost:1521/db"],
    ],
)
def test_a_password_among_the_arguments_is_not_in_a_usage_message(repo, args):
    usage = "import sys; sys.exit(f'unrecognized arguments: {sys.argv}')"
    repo.config({"s": {"command": "${PYTHON}", "args": ["-c", usage, *args]}})
    done = repo.text("lock")
    assert "unrecognized arguments: [" in done.output and "hunter22" not in done.output, done


def test_a_token_in_place_of_a_variables_name_is_not_reported_as_unset(repo):
    token = "q7Rm2Xv9Lp4Tz8Kd1Wn6Bs3H"
    repo.write(".codex/config.toml", f'[mcp_servers.s]\nurl = "http://127.0.0.1:1"\nbearer_token_env_var = "{token}"\n')
    done = repo.text("lock")
    assert "is unset" in done.output and token not in done.output, done
