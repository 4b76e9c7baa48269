"""A policy with all that it extends."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gate.basics.phrases import code
from gate.model.document import Place
from gate.model.finding import Stop, cannot
from gate.policy.model import Layer, Policy
from gate.system import files

# Gives no layer for a file that does not exist, and may give several readings of one that is broken.
LayerReader = Callable[[Path], Sequence[Layer]]


def stacked(own: Layer, given: Sequence[Path], read: LayerReader, lenient: bool = False) -> Policy:
    """`given` are the layers of `--extends`. With `lenient`, a cycle or a missing layer is passed over."""
    above: dict[Path, list[Layer]] = {}

    def refuse(stop: Stop) -> None:
        if not lenient:
            raise stop

    def add(path: Path, named_at: Place | None, below: tuple[Path, ...]) -> None:
        real, name = path.resolve(), code(files.shown(path))
        if real in below:
            refuse(cannot(f"the policy {name} extends itself", "take one `extends` out of the cycle", named_at))
        elif real not in above:
            if not (layers := read(path)):
                remedy = "check it out, or correct the path: one in `extends` starts from the file that has it"
                refuse(cannot(f"the layer {name} does not exist", remedy, named_at))
            for layer in layers:
                add_those_above(layer, (*below, real))
            above[real] = [layer._replace(is_above=True) for layer in layers]

    def add_those_above(layer: Layer, below: tuple[Path, ...]) -> None:
        for index, path in enumerate(layer.extends):
            add(files.absolute(layer.path.parent / path), layer.document.at("extends", index).value, below)

    for path in given:
        add(path, None, (own.path.resolve(),))
    add_those_above(own, (own.path.resolve(),))
    return Policy(own, tuple(layer for layers in above.values() for layer in layers))
