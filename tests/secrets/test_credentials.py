"""What counts as a credential, and what may be quoted."""

import pytest

from gate.secrets.credentials import credentials_in, is_placeholder, shown_key, shown_words

KEY = "q7Rm2Xv9Lp4Tz8Kd1Wn6Bs3H"
SHA = "3f786850e387550fdab836ed7e6dc881de23001b"


@pytest.mark.parametrize(
    "line",
    [
        "npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /srv/Shared ~/notes ./data src/Main.java",
        "uvx --python 3.12 mcp-server-time==0.6.2 --local-timezone=utc --port 8080 --no-auth --verbose",
        "uvx --from mcp-atlassian[cli] awslabs.s3-tables-mcp-server@latest",
        f"uvx --from git+https://github.com/acme/tools@{SHA} tools",
        f"docker run -i --rm -e GITHUB_TOKEN ghcr.io/github/github-mcp-server:v1.2@sha256:{SHA}{SHA[:24]} stdio",
        "${PYTHON} ${SERVERS}/catalog_server.py --token ${TOKEN} --key=${env:KEY} https://mcp.example.com:8443/v1/mcp",
        "npx -p mcp-remote@0.1.38 java -jar server.jar python3 -m my_server",
    ],
)
def test_an_ordinary_command_line_is_shown_whole(line):
    assert shown_words(line.split()) == line.split()


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["--token", "plain", "next"], "--token *** next"),
        (["--pin-code", "12345678"], "--pin-code ***"),
        (["--password", "1234"], "--password ***"),
        (["--password=two words"], "--password=***"),
        (["-p", "plain", "-pplain"], "-p *** ***"),
        (["start", KEY, "hunter2", "Tr0ub4dor&3", "user:pass"], "start *** *** *** ***"),
        (["-e", "REGION=plain"], "-e REGION=***"),
        (["--header", "X-Team: two words"], "--header X-Team: ***"),
        (["--header", "Authorization: Bearer ${TOKEN}"], "--header Authorization: Bearer ${TOKEN}"),
        (["-c", "server --api-key 'two words' && true"], "-c server --api-key ***"),
        (["postgres://me:p/w@d@db:5432/app"], "postgres://***@db:5432/***"),
        (["https://hooks.example.com/mcp/plain?code=plain"], "https://hooks.example.com/mcp/***"),
        ([f"https://{KEY}.example.com"], "https://***.example.com"),
        (["${TOKEN:-plain}"], "${TOKEN:-***}"),
        ([f"/run/{KEY}/socket.sock", f"--{KEY}"], "/run/***/socket.sock ***"),
        (["/k7MDENG/bPxRfiCYzQ3mPLw9/x"], "***"),
    ],
)
def test_the_rest_of_a_command_line_is_masked(words, shown):
    assert " ".join(shown_words(words)) == shown


@pytest.mark.parametrize("key", ["mcpServers", "büro", "AWS Docs", "X-Api-Key", "$schema", "listObjectsV2", "<<", ""])
def test_an_ordinary_key_is_shown_whole(key):
    assert shown_key(key) == key


@pytest.mark.parametrize(
    ("key", "shown"),
    [("a:hunter2", "a:***"), ("A=b c", "A=***"), ("password plain", "password ***"), (KEY, "***"), ("p!w%d", "***")],
)
def test_a_value_in_a_key_is_masked(key, shown):
    assert shown_key(key) == shown


@pytest.mark.parametrize(
    "value",
    [
        *("YOUR_API_KEY", "<token>", "<YOUR KEY>", "xxx", "changeme", "CHANGE_ME", "your-api-key-here", "yourToken"),
        *("sk-xxxxxxxxxxxxxxxxxxxxxxxx", "ghp_your_token_goes_here_0", "sk-...", "****", "API_KEY", "{{token}}"),
        *("REPLACE_WITH_S3_KEY", "[api key]", "dummy"),
    ],
)
def test_a_placeholder(value):
    assert is_placeholder(value)


@pytest.mark.parametrize("value", [KEY, f"your-{KEY}", f"<{KEY}>", "hunter2", "password", "somewhere", "xxx7Rm2"])
def test_no_placeholder(value):
    assert not is_placeholder(value)


@pytest.mark.parametrize(("text", "flag"), [(KEY, ""), (KEY, "-y"), (f"napi_{SHA}", ""), (SHA, "")])
def test_a_long_key_as_a_bare_argument_is_a_credential(text, flag):
    assert text in credentials_in(text, flag)


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        (f"github:acme/tools#{SHA}", ""),
        (f"acme/tools@sha256:{SHA}{SHA[:24]}", ""),
        (f"/srv/{KEY}", ""),
        ("mcp-server-kubernetes-k8s-v2", ""),
        ("describeEc2InstanceTypeOfferingsV2", ""),
        (SHA, "--from"),
        (KEY, "--project-id"),
    ],
)
def test_other_long_arguments_are_not(text, flag):
    assert list(credentials_in(text, flag)) == []


@pytest.mark.parametrize("reference", ["${API_KEY}", "${env:API_KEY}", "{env:API_KEY}", "{file:~/.secrets/token}"])
@pytest.mark.parametrize(
    ("text", "name"),
    [("%s", "API_KEY"), ("Bearer %s", "Authorization"), ("--token=%s", ""), ("https://%s@example.com/?key=%s", "url")],
)
def test_a_reference_is_no_credential(reference, text, name):
    assert list(credentials_in(text.replace("%s", reference), name)) == []
