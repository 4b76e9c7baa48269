"""Reading settings as powers, and telling whether a change to one provably narrows it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from math import inf, isfinite
from typing import Any, NamedTuple

from gate.basics.values import canonical, digest, mapping
from gate.model.document import Place
from gate.model.server import Power
from gate.secrets.credentials import credentials_in, shown_key
from gate.secrets.shapes import names_credential


class Scale(NamedTuple):
    """What is known of a setting's values. None stands for a setting that is absent."""

    at_most: Callable[[Any, Any], bool]  # whether the first value gives no more than the second
    readable: Callable[[Any], bool]  # whether a value is known to be no secret


Scales = Mapping[str, Scale]  # by a power's name, or by a pattern over it

UNORDERED = Scale(lambda new, old: False, lambda value: False)
GRANT = Scale(lambda new, old: new is None, lambda value: True)  # such as an allow rule: to remove it narrows
RESTRICTION = Scale(lambda new, old: old is None, lambda value: True)  # such as an ask rule: to add it narrows


def _is_plain_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and not any(credentials_in(item)) for item in value)


def _is_within(few: Any, many: Any) -> bool:
    few, many = ([] if value is None else value for value in (few, many))
    return _is_plain_list(few) and _is_plain_list(many) and set(few) <= set(many)


ALLOW_LIST = Scale(_is_within, _is_plain_list)
DENY_LIST = Scale(lambda new, old: _is_within(old, new), _is_plain_list)


def ranked(*values: Any, default: Any) -> Scale:
    """`values` go from the one that gives least to the one that gives most. A `default` of None may be any."""

    def at_most(new: Any, old: Any) -> bool:
        if default is None:
            new, old = values[-1] if new is None else new, values[0] if old is None else old
        new, old = (default if value is None else value for value in (new, old))
        return new in values and old in values and values.index(new) <= values.index(old)

    return Scale(at_most, lambda value: value in values)


SWITCH = ranked(False, True, default=False)


def ceiling(default: float = inf) -> Scale:
    """A limit. One of zero or less is not ordered, since hosts often take that for no limit."""

    def at_most(new: Any, old: Any) -> bool:
        new, old = (default if value is None else value for value in (new, old))
        return type(new) in (int, float) and type(old) in (int, float) and 0 < new <= old

    return Scale(at_most, lambda value: False)


def scale_of(name: str, scales: Scales) -> Scale:
    return scales.get(name) or next((scales[known] for known in scales if fnmatchcase(name, known)), UNORDERED)


def power(name: str, place: Place, scales: Scales) -> Power:
    return power_of(name, place.data, place, scales)


def power_of(name: str, value: Any, place: Place, scales: Scales) -> Power:
    """For a value that is not all that stands at `place`."""
    plain_number = isinstance(value, int | float) and isfinite(value) and not names_credential(name)
    readable = isinstance(value, bool) or plain_number or scale_of(name, scales).readable(value)
    return Power(name, value if readable else digest(canonical([name, value])), place)


def powers_in(place: Place, harmless: Collection[str], scales: Scales, prefix: str = "") -> Iterator[Power]:
    """Each key below `place`, by its dotted name, unless it is `harmless` or is locked elsewhere."""
    for key, value in mapping(place.data).items():
        name = prefix + _safe(key)
        if value is None or any(fnmatchcase(name, known) for known in harmless):
            continue
        # Below an unknown key, the keys too might be secrets.
        if isinstance(value, dict) and any(_leads_to(name, known) for known in (*harmless, *scales)):
            yield from powers_in(place.at(key), harmless, scales, f"{name}.")
        else:
            yield power(name, place.at(key), scales)


def _safe(key: str) -> str:
    """A name goes into the lockfile. One that may hold a secret is masked, and told from its like by a digest."""
    shown = shown_key(key)
    return key if shown == key else f"{shown} ({digest(key)[7:15]})"


def _leads_to(name: str, pattern: str) -> bool:
    return pattern.startswith(f"{name}.") or fnmatchcase(name, pattern.rpartition(".")[0])
