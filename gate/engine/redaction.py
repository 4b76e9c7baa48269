"""Taking secrets out of a whole result. Messages are built so as to hold none; this is for the one that does."""

from enum import Enum
from typing import Any

from gate.model.document import Place
from gate.model.result import Result
from gate.secrets.redactor import Redactor

# These hold the gate's own words or the user's, which programs go by. A value that is equal to one is no leak.
_FIXED_FIELDS = frozenset(("command", "rule", "risk", "next_command"))


def redacted(result: Result) -> Result:
    if not result.secrets:
        return result
    redactor = Redactor(tuple(result.secrets), keep_words=True)

    def clean(value: Any) -> Any:
        if isinstance(value, Enum | Place):  # an excerpt masks whatever is not known to be safe
            return value
        if isinstance(value, str):
            return cleaned.get(value) or cleaned.setdefault(value, redactor.text(value))
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            fields = zip(value._fields, value, strict=True)
            return type(value)(*(item if name in _FIXED_FIELDS else clean(item) for name, item in fields))
        if isinstance(value, list | tuple):
            return type(value)(map(clean, value))
        return {key: clean(item) for key, item in value.items()} if isinstance(value, dict) else value

    cleaned: dict[str, str] = {}
    safe: Result = clean(result._replace(secrets=()))
    return safe
