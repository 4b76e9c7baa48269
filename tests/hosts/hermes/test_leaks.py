"""A message says what the file says, never what a variable expands to."""

import pytest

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
