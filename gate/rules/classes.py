"""Risk classes as a flag gives them."""

from gate.basics.phrases import names
from gate.model.finding import cannot
from gate.risk import RISKS


def classes_in(text: str | None) -> set[str] | None:
    if text is None:
        return None
    classes = {word.strip() for word in text.split(",")}
    if unknown := sorted(classes - {*RISKS}):
        raise cannot(f"{names(unknown)} is not a risk class", f"the classes are {names(RISKS, 8)}")
    return classes
