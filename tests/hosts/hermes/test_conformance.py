"""The gate against what real Hermes builds registered for each recorded config."""

import json
from pathlib import Path

import pytest
from support import SERVERS

CASES = json.loads((Path(__file__).parent / "recordings.json").read_bytes())
PLATFORMS = ["cli", "telegram", "discord", "slack", "cron", "api_server", "webhook"]
TRIALS = [
    pytest.param(case, release, result["tools"], id=f"{case['id']}-{release}")
    for case in CASES
    for result in case["recorded"]
    for release in sorted({result["releases"][0], result["releases"][-1]})
]


@pytest.mark.parametrize(("case", "release", "expected"), TRIALS)
def test_recorded(repo, case, release, expected):
    repo.write("config.yaml", case["config"])
    for name, catalog in case["catalogs"].items():
        repo.write(f"{name}.json", catalog)
    repo.env |= {"CATALOG_SERVER": str(SERVERS / "catalog_server.py"), "CASE_DIR": str(repo.path), **case["env"]}
    if case["mistake"]:
        done = repo.run("validate", "--hermes", release)
        assert done.status == 1 and {"schema", "ignored-setting"} & {*done.errors}, done
        return
    predicted = {
        one["name"]: {
            "toolset": one["toolset"],
            "tool": one["tool"],
            "platforms": [p for p in PLATFORMS if p in one["platforms"]],
        }
        for one in repo.run("tools", "--hermes", release).json["tools"]
    }
    assert predicted == expected
