"""Replacing a part of one scalar."""

from gate.documents.editing.text import Splice
from gate.documents.editing.wishes import Obstacle
from gate.model.edit import Substitution
from gate.secrets.escapes import readings


def splice(substitution: Substitution) -> Splice:
    """Through an alias, it is the anchor's text that changes."""
    place, old, new = substitution
    nodes = place.nodes()
    if len(nodes) <= len(place.route) or not isinstance(place.data, str) or place.data.count(old) != 1:
        raise Obstacle(place.route, "the text to replace does not stand there exactly once")
    node = nodes[-1].target or nodes[-1]
    for reading in readings(place.document.text[node.start : node.end]):
        if (start := reading.text.rfind(old)) >= 0:  # from the right, since an anchor's name comes first
            kept = len(old) if new.startswith(old) else 0
            start, end = (node.start + reading.written_at(start + length) for length in (kept, len(old)))
            return Splice(start, end, new[kept:])
    raise Obstacle(place.route, "the text to replace is written over several lines")
