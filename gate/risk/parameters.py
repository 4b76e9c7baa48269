"""Collects what a tool's input schema says about its class."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from gate.risk.actions import Evidence, name_verbs, weigh
from gate.risk.lexicon import MAX_NAME, Words, name_words, prose_words, vocabulary

MAX_NODES = 5000
MAX_OPTIONS = 500
_NESTING = frozenset(("properties", "items", "anyOf", "oneOf", "allOf", "$ref"))


def from_parameters(
    schema: object, name: Words, opening: Words, so_far: list[Evidence], plain: bool, context: Mapping[str, str]
) -> list[Evidence]:
    """`so_far` is the evidence of the name and description, and `plain` says that it leaves no doubt of a read."""
    sets = vocabulary().sets
    reads = {risk for risk, _ in so_far} == {"read"}
    found: list[Evidence] = []
    keys, choices = set(), {}
    nodes = _flatten(schema)
    if len(nodes) > MAX_NODES:
        found.append(("unknown", "its parameters are too many to judge"))
    for raw, node, depth in nodes[1:MAX_NODES]:
        key = _key(raw[:MAX_NAME])
        if not key or not isinstance(node, dict):
            continue
        keys.add(key)
        kind = node.get("type")
        options = node.get("enum", [node["const"]] if "const" in node else None)
        if isinstance(options, list):
            if key in sets["selector"] and not (reads and _is_filter(node)):
                choices[key, id(options)] = options  # Many references can lead to one list.
        elif kind == "boolean":
            if key in sets["revealing"]:
                found.append(("credential", f'it has a switch to "{key}"'))
            elif depth == 1 and (key in sets["destroying"] or (key in sets["discarded"] and not reads)):
                found.append(("delete", "it has a switch that discards data"))
        elif kind not in ("integer", "number", "object") and _takes_code(key, node, opening, reads, depth):
            found.append(("execute", f'it takes a program in the parameter "{key}"'))
        if key in sets["guarded"] and not plain:
            found.append(("unknown", f'it takes the parameter "{key}"'))
    for (key, _), options in choices.items():
        found += _from_options(key, options, name, bool(so_far), context)
    if keys >= sets["request"]:
        found.append(("unknown", "it takes the method and body of any request"))
    quotes = reads and not sets["quoting"].isdisjoint(name + opening)
    return found if plain or quotes else [*found, *_from_combinations(keys, context)]


def _from_combinations(keys: set[str], context: Mapping[str, str]) -> Iterator[Evidence]:
    sets = vocabulary().sets
    if keys & sets["amount"] and keys & sets["payee"]:
        yield "payment", "it takes an amount and where it goes"
    if keys & sets["sum"]:
        yield "payment", "it takes a sum of money"
    if keys >= sets["snippet"]:
        yield "execute", "it takes code and its language"
    yield from (("payment", f'it takes the parameter "{key}"') for key in sorted(keys) if context.get(key) == "spends")


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """The vocabulary's entry for a parameter, or for the verb that starts its name. Most have none."""
    known, words = vocabulary(), name_words(name)
    if words and (words[0] in known.sets["revealing"] or words[0] in known.sets["destroying"]):
        return words[0]
    last = known.forms.get(words[-1], "") if words and known.sets["bounds"].isdisjoint(words) else ""
    if last in known.sets["guarded"] or last in known.sets["sum"]:
        return last
    return key if known.forms.get(key := "_".join(words)) == key else ""


def _flatten(schema: object) -> list[tuple[str, Any, int]]:
    """Each parameter's name, schema and depth. Two levels are enough to see through a wrapper such as `request`."""
    nodes: list[tuple[str, Any, int]] = [("", schema, 0)]
    seen = set()
    for key, node, depth in nodes:
        if len(nodes) > MAX_NODES:
            break
        if not isinstance(node, dict) or node.keys().isdisjoint(_NESTING) or (key, id(node), depth) in seen:
            continue
        seen.add((key, id(node), depth))
        if depth < 2 and isinstance(properties := node.get("properties"), dict):
            nodes += [(name, child, depth + 1) for name, child in properties.items()]
        for parts in (node.get("anyOf"), node.get("oneOf"), node.get("allOf")):
            nodes += [(key, part, depth) for part in parts] if isinstance(parts, list) else ()
        nodes += [(key, part, depth) for part in (node.get("items"), _target(schema, node.get("$ref"))) if part]
    return nodes


def _target(node: object, ref: object) -> object:
    """Follows a reference within the schema, and never one that leaves it."""
    if not isinstance(ref, str) or not ref.startswith("#/"):
        return None
    for part in ref[2:MAX_NAME].split("/"):
        node = node.get(part) if isinstance(node, dict) else None
    return node


def _about(node: dict[str, Any]) -> Words:
    text = node.get("description")
    return prose_words(text[:200]) if isinstance(text, str) else ()


def _is_filter(node: dict[str, Any]) -> bool:
    return not vocabulary().sets["filtering"].isdisjoint(_about(node))


def _takes_code(key: str, node: dict[str, Any], opening: Words, reads: bool, depth: int) -> bool:
    sets = vocabulary().sets
    if key in sets["program"]:
        return not (reads and _is_filter(node))
    if key not in sets["maybe_program"] or depth > 1:
        return False
    words = opening + _about(node)
    # The many dialects and products of SQL all have it in their names.
    return any("sql" in word or word in sets["languages"] for word in words) and sets["selecting"].isdisjoint(words)


def _from_options(
    key: str, options: list[Any], name: Words, decided: bool, context: Mapping[str, str]
) -> Iterator[Evidence]:
    known = vocabulary()
    source = f'its parameter "{key}"'
    loose = decided and key in known.sets["loose_selector"]
    if len(options) > MAX_OPTIONS:
        yield "unknown", f"{source} has too many values to judge"
    for option in options[:MAX_OPTIONS]:
        words = name_words(option[:MAX_NAME]) if isinstance(option, str) else ()
        verbs = name_verbs(words)
        if words and not verbs and not decided:
            yield "unknown", f"{source} has a value that could do anything"
        for verb in verbs:
            if not loose or verb in known.firm or known.verbs[verb] == "delete":
                yield from weigh(verb, words if len(words) > 1 else name, context, source)
