"""Tools that would share one registered name."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gate.basics.phrases import code
from gate.judge.view import View
from gate.model.finding import Finding
from gate.model.server import Outcome


def listed_twice(view: View) -> set[str]:
    """Names with more than one definition. Equal definitions were joined when the list was taken."""
    tools = view.inventory.tools if view.inventory else ()
    return {name for name, uses in Counter(tool.name for tool in tools).items() if uses > 1}


def collisions(views: Sequence[View]) -> Iterator[Finding]:
    """`views` are the servers of one config."""
    owners: dict[str, View] = {}
    for view in views:
        twice, server = listed_twice(view), code(view.server.name)
        lost = {one.name: one for one in view.outcomes if one.dropped and one.dropped.step == "collision"}
        for outcome in lost.values():
            yield _within(view, outcome, twice)
        for outcome in view.registered if view.config.names_known and len(views) > 1 else ():
            if (owner := owners.setdefault(outcome.name, view)) is not view:
                message = f"{code(outcome.name)} would come from both {code(owner.server.name)} and {server}"
                yield view.about(outcome, "name-collision", message, "rename one server, or filter one tool out")


def _within(view: View, outcome: Outcome, twice: set[str]) -> Finding:
    assert outcome.dropped
    server = code(view.server.name)
    if outcome.original in twice:
        message = f"{server} lists {code(outcome.original)} twice, with different definitions"
        return view.about(outcome, "name-collision", message, "filter it out until the server is fixed", binding=True)
    message = f"in {server}, {outcome.dropped.text}"
    return view.about(outcome, "name-collision", message, "filter one tool out, or turn the wrapper off")
