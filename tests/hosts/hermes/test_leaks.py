"""A message says what the file says, never what a variable expands to."""

import pytest
from hermes_home import routes, write_jobs
from support import LOCKFILE

TOKEN = "ghp_" + "Zq8xKv41Lm93Tt7w" * 2
SECTIONS = [
    {"platform_toolsets": {"slack": ["${VALUE}"]}},
    {"platform_toolsets": {"slack": ["mcp-${VALUE}", "web"]}},
    {"platform_toolsets": {"slack": "['${VALUE}']"}},
    {"agent": {"disabled_toolsets": ["${VALUE}"]}},
]


@pytest.mark.parametrize("sections", SECTIONS)
def test_a_list_of_toolsets_tells_nothing_of_a_value(repo, sections):
    """Not even that it is close to a server's key, which would let a pull request guess its way to a secret."""
    repo.config({"warehouse": repo.serve()}, **sections)
    near, far = (repo.text("validate", VALUE=value).output for value in ("warehouse7", "Zq8xKv41Lm93Tt7w"))
    assert near == far
    assert "warehouse7" not in near


def test_a_wrapper_in_a_filter_is_named_as_written(repo):
    repo.config({"crm": repo.serve() | {"tools": {"exclude": ["${VALUE}"]}}})
    (finding,) = repo.run("validate", VALUE="read_resource").of("wrapper-in-filter")
    assert finding["message"].startswith("`${VALUE}` is a wrapper")


@pytest.mark.parametrize("written", ["${VALUE}", TOKEN])
def test_nothing_beside_the_servers_lets_a_token_out(repo, written):
    write_jobs(repo, **{written: [written], "other": written})
    powers = {"trust": written, written: 1, "sampling": {"model": written, "allowed_models": [written]}}
    repo.config(
        {"crm": repo.serve() | powers},
        platform_toolsets={written: [written]},
        platforms=routes(**{written: [written]}),
        plugins={"enabled": [written]},
        approvals={"mode": written},
        command_allowlist=[f"mcp {written}"],
        policy={"rules": {"ignored-setting": "warning"}},
    )
    outputs = [
        repo.text(*command, VALUE=TOKEN).output for command in (["lock"], ["check"], ["explain", "get_customer"])
    ]
    assert TOKEN not in "".join([*outputs, repo.read(LOCKFILE)])
