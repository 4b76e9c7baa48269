"""A quoted line keeps what a reader needs, and nothing that could be a secret."""

from pathlib import Path

import pytest

from gate.documents import yaml_file
from gate.documents.excerpt import excerpt, without_secrets
from gate.documents.json_file import parse_json
from gate.documents.toml_file import parse_toml
from gate.model.finding import Stop

PATH = Path("config")
PARSERS = {"yaml": yaml_file.parse, "json": lambda path, text: parse_json(path, text, True), "toml": parse_toml}


def shown(syntax, text):
    return "\n".join(without_secrets([PARSERS[syntax](PATH, text)]))


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        ("yaml", "mcp_servers:\n  auth:\n    tools: {include: [get_token, 'list_*'], prompts: false}\n    timeout: 30"),
        ("yaml", "platform_toolsets:\n  telegram:\n  - hermes-telegram\n  - no_mcp"),
        ("yaml", "x-read: &read [get_a]\nmcp_servers: {a: {tools: {include: *read}}}"),
        ("json", '{"mcp": {"AWS Docs": {"type": "local"}}, "permission": {"crm_get_*": "ask"}}'),
        ("json", '{"mcp": {"a": {"headers": {"A": "{env:B}", "C": "{file:~/d}"}}}, "permission": {"a_token": "deny"}}'),
        ("yaml", "waivers:\n- {rule: new-tool, reason: its role is read-only, until: 2027-06-30}"),
        ("json", '{"mcpServers": {"a": {"args": ["-y", "@a/b@1.2.3"], "env": {"A": "${B}"}, "excludeTools": ["x"]}}}'),
        ("json", '{"permissions": {"deny": ["mcp__crm__delete_\\u00e9", "Bash(git push:*)"]}}'),
        ("toml", '[mcp_servers.a]\ncommand = "npx"\n[mcp_servers."b-c"]\nenabled_tools = ["get"]'),
    ],
)
def test_what_is_known_to_be_safe_stays(syntax, text):
    assert shown(syntax, text) == text


@pytest.mark.parametrize(
    ("syntax", "text", "expected"),
    [
        ("yaml", "anything: {name: plain} # plain", "anything: {name: ***}"),
        ("yaml", "servers: {PIN: plain, args: [--key, plain]}", "servers: {PIN: ***, args: [--key, ***]}"),
        ("yaml", "mcp_servers: {tools: {extra: plain}}", "mcp_servers: {tools: {extra: ***}}"),
        ("yaml", "mcp_servers: {a: {env: {pin: 12, b: &plain}}}", "mcp_servers: {a: {env: {pin: ***, b: ***}}}"),
        ("yaml", "x: &v plain\nservers: {a: {args: [--key, *v]}}", "x: &v ***\nservers: {a: {args: [--key, *v]}}"),
        ("yaml", "note: | # plain\n  one\n  two\ntools: [a]", "note: *** *** ***\n  ***\n  ***\ntools: [a]"),
        ("yaml", "tools: [q7Rm2Xv9Lp4Tz8Kd1, '${A:-plain}']", "tools: [***, '${A:-***}']"),
        ("json", '{"\\u0065nv": {"A": "pl\\u0061in"} /* plain */}', '{"\\u0065nv": {"A": "***"}            }'),
        ("json", '{"allow": ["Bash(mysql -pplain)"]}', '{"allow": ["Bash(mysql ***)"]}'),
        ("toml", 'a.b = """plain"""', 'a.b = """***"""'),
    ],
)
def test_all_else_is_masked(syntax, text, expected):
    assert shown(syntax, text) == expected


@pytest.mark.parametrize(
    ("syntax", "text", "expected"),
    [
        ("json", """{"command": 7, "env": {"A": 'plain'}}""", """{"command": ***, "***": {"***": '***'}}"""),
        ("yaml", "a:\n  - b: plain: text\n", "  - b: ***: ***"),
        ("yaml", "a: [\n  plain:text {\n", "  ***:*** {"),
        ("toml", "token = plain\n", "token = ***"),
        ("toml", '["A=plain"]\n["A=plain"]\n', '["***=***"]'),
    ],
)
def test_a_line_that_did_not_parse_shows_only_keys(syntax, text, expected):
    with pytest.raises(Stop) as stop:
        PARSERS[syntax](PATH, text)
    (finding,) = stop.value.findings
    assert "".join(excerpt(finding.place)) == expected and "plain" not in finding.message


def test_a_long_line_is_cut_around_the_place():
    document = yaml_file.parse(PATH, f"{{a: {'plain ' * 99}, tools: [get_a], b: {'plain ' * 99}}}")
    assert excerpt(document.at("tools", 0)) == ("*** , tools: [", "get_a", "], b: ***")
