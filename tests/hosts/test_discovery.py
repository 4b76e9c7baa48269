"""Finding configs and their hosts, alike in a work tree and in a commit."""

import json

import pytest

from gate.hosts import discovery
from gate.model.finding import Stop
from gate.system import git
from gate.system.tree import CommitTree, WorkTree

JSON = json.dumps({"mcpServers": {"a": {"command": "x"}}})
YAML = "mcp_servers: {a: {command: x}}"
TOML = '[mcp_servers.a]\ncommand = "x"'
GOOSE = "extensions:\n  developer: {type: builtin}\n  a: {type: stdio, cmd: x}"


@pytest.fixture(params=["folder", "work tree", "commit"])
def tree_of(request, repo):
    def made(files, links=None, root="."):
        for name, content in files.items():
            repo.write(name, content)
        for name, target in (links or {}).items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).symlink_to(target)
        if request.param == "folder":
            return WorkTree(repo / root)
        commit = git.Commit(repo.path, repo.path, repo.commit(), "HEAD")
        if request.param == "work tree":
            return WorkTree(repo / root)
        repo.git("rm", "-r", "--quiet", ".")
        return CommitTree(repo / root, commit)

    return made


def found(tree):
    configs = discovery.configs_with_servers(tree)
    return {path.relative_to(tree.root).as_posix(): sorted(names) for path, names in configs.items()}


def defaults(tree):
    return sorted(path.relative_to(tree.root).as_posix() for path in discovery.default_configs(tree))


def test_servers_are_found_in_any_shape_and_spelling(tree_of):
    files = {
        ".mcp.json": '{"a": {"command": "x"}}',
        ".cursor/mcp.json": JSON.replace("mcpS", r"mcp\u0053"),
        ".vscode/mcp.json": '// ours\n{"servers": {"a": {"url": "x"}},}',
        "app/.codex/config.toml": '["mcp\\u005fservers".a]\nenabled = true',
        "desktop_config.json": JSON.encode("utf-16"),
        "mcp.json": '{"mcp": {"a": {"command": ["x"]}}}',
        "escaped.yaml": r'"\x6dcp\x5Fservers": {a: {command: x}}',
        "folded.yml": '? "mc\\\n  p_servers"\n: {a: {command: x}}',
        "goose.yaml": GOOSE,
        "chart/values.yaml": f"hermes: {{config: {{{YAML}}}}}",
        ".devcontainer/devcontainer.json": '{"customizations": {"vscode": {"mcp": {"servers": {"a": {"url": "x"}}}}}}',
        "app.code-workspace": '{"settings": {"mcp.servers": {"a": {"command": "x"}}}}',
        ".amp/settings.json": JSON.replace("mcpS", "amp.mcpS"),
        ".kiro/agents/helper.json": JSON,
        "deploy/codex/config.toml": TOML,
        "map.yaml": "{apiVersion: v1, kind: ConfigMap, data: {config.yaml: " + json.dumps(YAML) + "}}",
    }
    assert found(tree_of(files)) == {name: ["a"] for name in files}


def test_files_that_only_speak_of_servers_are_not_configs(tree_of):
    files = {
        ".mcp.json": '{"mcpServers": {}}',
        "config.yaml": "# mcp_servers: later\nmodel: x",
        "compose.yml": "services: {mcp: {command: x}}",
        "api.yaml": "servers: [{name: live, url: x}]\nextensions: [a]\ninfo: {mcp: true}",
        "chart.yaml": "{{ if .Values.mcp }}",
        "app_config.json": '{"mcp": true, "servers": {"web": {"url": "x"}}}',
        "mcp-manifest.json": '{"name": "a", "repository": {"type": "git", "url": "x"}}',
        "service.yaml": "mcp_server: {port: 80}",
        "values.yaml": "mcpServer: {image: {tag: 1}}\nmcp: {enabled: true, ingress: {url: x}}",
        "deployment.yaml": '{{ if .Values.mcpServers.enabled }}\nname: {{ include "mcp-server.name" . }}',
        "openapi.yaml": f"components: {{schemas: {{Config: {{example: {JSON}}}}}}}",
        "mcp-gate.lock.json": '{"servers": {"a": {"url": "x"}}}',
        "node_modules/p/.mcp.json": JSON,
    }
    assert found(tree_of(files)) == {}


def test_a_file_that_cannot_be_read_counts_if_it_plainly_has_servers(tree_of):
    files = {".mcp.json": JSON[:-1], "a.yaml": YAML[:-1], "large.yaml": YAML + "\n" * (5 << 20)}
    assert found(tree_of(files | {"b.yaml": "a: ["})) == {name: [] for name in files}


def test_linked_folders_are_followed_and_each_config_is_told_once(tree_of):
    files = {"app/own/settings.json": JSON, "app/editor/mcp.json": JSON, "shared/config.yaml": YAML}
    links = {"app/.gemini": "own", "app/.cursor": "editor", "app/.hermes/profiles/b": "../../../shared"}
    tree = tree_of(files, links | {"app/own/up": "..", "app/loop": "loop"}, root="app")
    expected = [".cursor/mcp.json", ".gemini/settings.json", ".hermes/profiles/b/config.yaml"]
    assert sorted(found(tree)) == defaults(tree) == expected


def test_only_a_hosts_own_places_are_gated_by_default(tree_of):
    own = {".mcp.json": JSON, "app/.codex/config.toml": TOML}
    own |= {f".hermes/profiles/{name}/config.yaml": YAML for name in ("test", "vendor")}
    others = {"config.yaml": "model: x", "deploy/a.yaml": YAML, "examples/a/.codex/config.toml": TOML}
    assert defaults(tree_of(own | others)) == sorted(own)


def test_with_no_servers_anywhere_the_usual_files_are_gated(tree_of):
    assert defaults(tree_of({"config.yaml": "model: x", "app/.codex/config.toml": ""})) == ["config.yaml"]


@pytest.mark.parametrize(
    ("name", "text", "host"),
    [
        ("a.yaml", "", "hermes"),
        ("a.yaml", "model: x", "hermes"),
        ("agent.conf", YAML, "hermes"),
        ("a.toml", TOML, "codex"),
        ("a.json", JSON, "mcp-json"),
        ("app/.mcp.json", "{", "claude-code"),
    ],
)
def test_a_host_recognises_its_own(repo, name, text, host):
    repo.write(name, text)
    assert discovery.host_of(repo / name, WorkTree(repo.path)).name == host


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("config.yaml", GOOSE, "as Goose has them"),
        ("config.yaml", "mcp: {a: {command: x}}", "servers under `mcp`"),
        ("config.yaml", "a: {command: x}", "at its top level"),
        ("values.yaml", f"hermes: {{{YAML}}}", "servers under `hermes.mcp_servers`"),
        ("compose.yaml", "services: {}", "not recognised"),
        ("package.json", '{"name": "a"}', "not recognised"),
        ("pyproject.toml", "[project]", "not recognised"),
    ],
)
def test_any_other_file_is_refused_by_name(repo, name, text, cause):
    repo.write(name, text)
    with pytest.raises(Stop, match=f"{name}.*{cause}"):
        discovery.host_of(repo / name, WorkTree(repo.path))
