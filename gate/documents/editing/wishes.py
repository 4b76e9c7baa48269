"""What several changes to one document ask for together, as data."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gate.basics.values import canonical, mapping, sequence
from gate.model.document import Place, Route
from gate.model.edit import Edit, Substitution


class Obstacle(Exception):
    """Why the value at a route cannot be changed."""

    def __init__(self, route: Route, reason: str) -> None:
        super().__init__(reason)
        self.route = route


class Wishes(dict[str | int, Any]):
    """For each key or index that changes: its new value, None to remove it, or the wishes for what is below it."""

    def add(self, route: Route, value: Any) -> None:
        level = self
        for step in route[:-1]:
            level = level.setdefault(step, Wishes())
            if not isinstance(level, Wishes):
                raise _disagreement(route)
        if level.setdefault(route[-1], value) != value:
            raise _disagreement(route)

    def granted(self, data: Any = None) -> Any:
        """A copy of `data` as it is wished for."""
        is_list = isinstance(data, list)
        items: dict[Any, Any] = dict(enumerate(data)) if is_list else dict(mapping(data))
        for step, wish in self.items():
            if wish is None:
                items.pop(step, None)
            else:
                items[step] = wish.granted(items.get(step)) if isinstance(wish, Wishes) else wish
        return list(items.values()) if is_list else items


def wishes_of(changes: Iterable[Edit | Substitution]) -> Wishes:
    """What a document has already is left out."""
    by_route: dict[Route, list[tuple[Place, Any]]] = {}
    for change in changes:
        for place, value in assignments(change):
            by_route.setdefault(place.route, []).append((place, value))
    wishes = Wishes()
    for route, asked in by_route.items():
        place = asked[0][0]
        for value in _combined(place, [value for _, value in asked]):
            if _differs(place, value):
                wishes.add(route, value)
    return wishes


def assignments(change: Edit | Substitution) -> Iterator[tuple[Place, Any]]:
    if isinstance(change, Substitution):
        yield change.place, change
        return
    for key, value in change.values.items():
        if isinstance(value, Mapping):
            yield from assignments(Edit(change.place.at(key), value))
        else:
            yield change.place.at(key), value


def _combined(place: Place, values: list[Any]) -> list[Any]:
    """Versions of a list become one, and so do substitutions of different parts of a text."""
    if all(isinstance(value, list) for value in values):
        return [_joined(sequence(place.data), values)]
    if not any(isinstance(value, Substitution) for value in values):
        return values
    parts: dict[str, str] = {}
    if any(not isinstance(one, Substitution) or parts.setdefault(one.old, one.new) != one.new for one in values):
        raise _disagreement(place.route)
    return [re.sub("|".join(map(re.escape, parts)), lambda old: parts[old[0]], str(place.data))]


def _differs(place: Place, value: Any) -> bool:
    if value is None:
        return place.route[-1] in mapping(place.document.at(*place.route[:-1]).data)
    return canonical(place.data) != canonical(value)


def _joined(current: list[Any], versions: list[list[Any]]) -> list[Any]:
    """The items that no version drops, in their order, and then those that any version adds.

    Items are compared as text, since a tool called `404` may be written as a number.
    """
    present = set(map(str, current))
    texts = {item for item in current if isinstance(item, str)}
    kept = present
    added: dict[str, Any] = {}
    for version in versions:
        wanted = {str(item): item for item in version}
        new = {text: item for text, item in wanted.items() if text not in present}
        added |= new
        only_appends = new and texts <= wanted.keys()
        if not only_appends:
            kept = kept & wanted.keys()
    return [*(item for item in current if str(item) in kept), *added.values()]


def _disagreement(route: Route) -> Obstacle:
    return Obstacle(route, "two changes ask for different values in one place")
