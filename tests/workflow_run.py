"""What GitHub gives a step, and what it reads back."""

import json
import sys

ACTION = [sys.executable, "-m", "gate.action"]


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
