"""The copy of a definition that is stored and quoted, with placeholders where it holds a value that the server got.

A server may echo such a value, or its text may only happen to hold it. The copy has to be the same on every machine
either way, so each text is first looked for among those of the record.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from gate.basics.phrases import code
from gate.basics.values import digest, strings
from gate.inventory.channel import Unavailable
from gate.model.item import Inventory, Item
from gate.secrets.redactor import Redactor, Secret

_LONG = 8  # a shorter number is more likely a limit than a token, and a shorter credential may be any word of a name
# A config must not be able to take these out of a definition by naming them as values.
_SCHEMA_WORDS = frozenset(
    (
        "name",
        "title",
        "description",
        "inputSchema",
        "annotations",
        "type",
        "object",
        "string",
        "array",
        "properties",
        "required",
        "default",
    )
)


class Masker:
    def __init__(self, secrets: tuple[Secret, ...], recorded: Inventory) -> None:
        public = {secret.value for secret in secrets if secret.public}
        self._credentials = tuple(one for one in secrets if one.credential and one.value not in public)
        self._of_credentials = Redactor(self._credentials, keep_words=True)
        self.redactor = Redactor(secrets, keep_words=True)
        self._restore = restorer(secrets)
        self._recorded = {(item.kind, item.name): item for item in (*recorded.tools, *recorded.texts)}
        self._recorded_coincidences = recorded.coincidences
        self.coincidences: dict[str, str] = {}

    def masked(self, item: Item) -> Item:
        for secret in self._credentials:
            if len(secret.value) >= _LONG and secret.value in item.name:
                value = f"the value of {code(secret.placeholder)}"
                cause = f"a {item.kind}'s name has {value} in it, and names are stored as they are"
                raise Unavailable(cause, "give the server a dummy value where the gate runs")
        old = self._recorded.get((item.kind, item.name))
        if not (self.redactor.may_be_in(item.text.decode()) or (old and self._recorded_coincidences)):
            return item
        old_texts = {text for _, text in strings(old.stored)} if old else set()
        stored = {**_mapped(item.definition, self._masking_like(old_texts)), "name": item.name}
        return item if stored == item.definition else item._replace(masked=stored)

    def _masking_like(self, old_texts: set[str]) -> Callable[[str], str]:
        by_value = {self._restore(text): text for text in old_texts} | {text: text for text in old_texts}
        by_digest = {self._recorded_coincidences.get(digest(text)): text for text in old_texts}

        def mask(text: str) -> str:
            if text in _SCHEMA_WORDS:
                return text
            stored = by_value.get(text) or by_digest.get(digest(text)) or self.redactor.text(text)
            if stored in old_texts:
                if real := self._recorded_coincidences.get(digest(stored)):
                    self.coincidences[digest(stored)] = real
            elif stored != text and self._of_credentials.text(text) == text:
                self.coincidences[digest(stored)] = digest(text)
            return stored

        return mask


def restorer(secrets: tuple[Secret, ...]) -> Callable[[str], str]:
    """A function that puts values in place of placeholders."""
    values = {secret.placeholder: secret.value for secret in reversed(secrets)}
    placeholders = re.compile("|".join(map(re.escape, values)) or "(?!)")
    return lambda text: placeholders.sub(lambda found: values[found[0]], text)


def _mapped(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {mask(key): _mapped(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [_mapped(item, mask) for item in value]
    if isinstance(value, str):
        return mask(value)
    if len(digits := str(value)) >= _LONG and (masked := mask(digits)) != digits:
        return masked
    return value
