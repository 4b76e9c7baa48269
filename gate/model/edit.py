"""Changes to a file that people write."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gate.model.document import Place, Syntax


class Edit(NamedTuple):
    """Keys to set in the mapping at `place`. None removes one, and a mapping is merged into what is there.

    A list keeps the layout of the one that is there, and a tuple is a list that is written on one line.
    """

    place: Place
    values: Mapping[str, Any]
    syntax: Syntax = Syntax.YAML


class Substitution(NamedTuple):
    """A part of the text at `place` to replace, within the quotes that it has."""

    place: Place
    old: str
    new: str
