"""One listing out of the two that a server gives in the two eras of the protocol."""

from typing import Any

from gate.basics.values import canonical, mapping
from gate.inventory.conversation import Listing, Paged
from gate.model.item import STATELESS_FIELDS

_GONE_FROM_THE_PROTOCOL = ("execution",)


def union(initialized: Listing, stateless: Listing) -> Listing:
    capabilities = {**stateless.capabilities}
    for name, declared in initialized.capabilities.items():
        if declared is not None:
            capabilities[name] = mapping(capabilities.get(name)) | mapping(declared)
    others = {
        key: [entry for entry, _ in _merged(_on_one_page(entries), _on_one_page(stateless.others[key]))]
        for key, entries in initialized.others.items()
    }
    texts = dict.fromkeys(text for text in (initialized.instructions, stateless.instructions) if text)
    return Listing(capabilities, _merged(initialized.tools, stateless.tools), others, instructions="\n\n".join(texts))


def _on_one_page(entries: list[Any]) -> Paged:
    return [(entry, 1) for entry in entries]


def _merged(initialized: Paged, stateless: Paged) -> Paged:
    """Entries of one name are paired in order, so that a name collides only if it does so within an era."""
    merged = list(initialized)
    unpaired: dict[str, list[int]] = {}
    for index, (entry, _) in enumerate(initialized):
        unpaired.setdefault(_identity(entry), []).append(index)
    for entry, page in stateless:
        if indexes := unpaired.get(_identity(entry)):
            index = indexes.pop(0)
            twin, twins_page = merged[index]
            differing = _differing(mapping(twin), mapping(entry))
            merged[index] = ({**twin, STATELESS_FIELDS: differing} if differing else twin), min(page, twins_page)
        else:
            merged.append((entry, page))
    return merged


def _identity(entry: Any) -> str:
    return canonical([mapping(entry).get(field) for field in ("name", "uri", "uriTemplate")])


def _differing(initialized: dict[str, Any], stateless: dict[str, Any]) -> dict[str, Any]:
    fields = {*stateless, *(field for field in initialized if field not in _GONE_FROM_THE_PROTOCOL)}
    return {field: stateless.get(field) for field in sorted(fields) if stateless.get(field) != initialized.get(field)}
