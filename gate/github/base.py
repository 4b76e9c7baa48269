"""The commit that a workflow run's change is held to."""

from pathlib import Path

from gate import github
from gate.model.finding import cannot
from gate.system import git

_PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target")


def event_has_one() -> bool:
    return github.event_name() in (*_PULL_REQUEST_EVENTS, "merge_group")


def is_named() -> bool:
    return bool(github.event("pull_request", "base") or github.event("merge_group"))


def of_event(folder: Path) -> str | None:
    """None off a runner, and for an event that names no base."""
    if not (event_has_one() and is_named()):
        return None
    if github.event_name() in _PULL_REQUEST_EVENTS:
        return _of_pull_request(folder)
    return _named_base("merge_group", "base_sha")


def _of_pull_request(folder: Path) -> str:
    checked_out = git.text(folder, "rev-parse", "HEAD")
    parents = _parents_of_checkout(folder)
    proposed = github.event("pull_request", "head", "sha")
    # The event's base can be older than the commit that GitHub merged the pull request into.
    # Any other merge is the author's, who could choose its first parent.
    if len(parents) == 2 and parents[1] == proposed:
        return parents[0]
    base = _named_base("pull_request", "base", "sha")
    has_the_change = checked_out == proposed if proposed else checked_out != base
    if github.event_name() == "pull_request_target" and not has_the_change:
        raise cannot(
            "the checkout does not have the pull request's change: under pull_request_target it is the base by default",
            "run on `pull_request`, or give the checkout `ref: refs/pull/${{ github.event.number }}/merge`",
        )
    return base


def _parents_of_checkout(folder: Path) -> list[str]:
    """From the raw commit, since git hides the parents of a shallow checkout everywhere else."""
    header = git.text(folder, "cat-file", "commit", "HEAD").partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]


def _named_base(*route: str) -> str:
    base = github.event(*route)
    if not (base and isinstance(base, str)):
        raise cannot(f"the {github.event_name()} event names no base commit", "give `--base`, or the input `base`")
    return base
