"""The runner action's own steps, which install from this machine's package registry."""

import os
import shutil
import sys

import composite
import pytest
from support import ROOT, Repo
from workflow_run import on_runner, outputs

pytestmark = pytest.mark.skipif(not os.environ.get("MCP_GATE_REGISTRY"), reason="needs a registry: run .ci/run")


def test_it_installs_the_gate_and_checks_whatever_the_workspace_holds(tmp_path):
    top = Repo(tmp_path / "repo")
    shutil.copytree(ROOT / "examples/upgrade", top / "examples/upgrade")
    shutil.copytree(ROOT / "examples/crm", top / "examples/crm")
    for shadow in ("gate/__init__.py", "pip/__init__.py", "compileall.py"):
        top.write(shadow, "raise SystemExit('the workspace shadowed a module')")
    top.write("uv.toml", "not TOML")
    top.write(".python-version", "2.7")
    top.env = {**os.environ, **top.env, "PATH": f"{sys.base_prefix}/bin:{os.defpath}"}
    on_runner(top)

    def job(inputs):
        install, gate = composite.commands(ROOT / "runner", inputs)
        installed = top.text(program=install)
        assert installed.status == 0, installed
        return top.text(program=gate).status, outputs(top)["verdict"]

    assert job({"working-directory": "examples/crm"}) == (0, "pass")
    assert job({"working-directory": "examples/upgrade"}) == (1, "fail")
    assert outputs(top)["new-tools"] == "2"
