"""Tools that would share one registered name."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gate.basics.phrases import code
from gate.model.finding import Finding
from gate.model.server import Outcome, Step
from gate.rules.state import ServerState


def listed_twice(state: ServerState) -> set[str]:
    """Names with more than one definition. Equal definitions were joined when the list was taken."""
    tools = state.inventory.tools if state.inventory else ()
    return {name for name, uses in Counter(tool.name for tool in tools).items() if uses > 1}


def collisions(servers: Sequence[ServerState]) -> Iterator[Finding]:
    """`servers` are those of one config."""
    owners: dict[str, ServerState] = {}
    for state in servers:
        twice, server = listed_twice(state), code(state.name)
        lost = {one.name: one for one in state.outcomes if one.dropped and one.dropped.step == Step.COLLISION}
        for outcome in lost.values():
            yield _within(state, outcome, twice)
        for outcome in state.registered if state.config.names_known and len(servers) > 1 else ():
            if (owner := owners.setdefault(outcome.name, state)) is not state:
                message = f"{code(outcome.name)} would come from both {code(owner.server.name)} and {server}"
                yield state.about(outcome, "name-collision", message, "rename one server, or filter one tool out")


def _within(state: ServerState, outcome: Outcome, twice: set[str]) -> Finding:
    assert outcome.dropped
    server = code(state.name)
    if outcome.original in twice:
        message = f"{server} lists {code(outcome.original)} twice, with different definitions"
        return state.about(outcome, "name-collision", message, "filter it out until the server is fixed", binding=True)
    message = f"in {server}, {outcome.dropped.text}"
    return state.about(outcome, "name-collision", message, "filter one tool out, or turn the wrapper off")
