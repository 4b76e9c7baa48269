"""Turns names and sentences into words of the vocabulary."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

MAX_NAME = 256

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_PROSE = re.compile(r"[a-z0-9]+|[,/]")
_ENDING = re.compile(r"(e?d|e?rs?|ors?|ings?|ments?|ions?|ations?|ables?|als?|e?s|ees?|y|ies)$")

Words = tuple[str, ...]


class Vocabulary(NamedTuple):
    verbs: dict[str, str]  # verb -> class
    firm: frozenset[str]  # the verbs that are rarely nouns
    sets: dict[str, frozenset[str]]  # every other list, by its key
    domains: dict[str, dict[str, frozenset[str]]]
    signs: dict[str, list[str]]  # word -> the domains that it points to
    forms: dict[str, str]  # an entry or its -s form -> the entry
    phrases: frozenset[str]  # the words that begin a phrase
    admissions: frozenset[str]  # "deletes", "executes": how a description owns up to a danger


@cache
def vocabulary() -> Vocabulary:
    data = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
    firm, weak = (
        {verb: risk for risk, verbs in _word_lists(data[key]).items() for verb in verbs}
        for key in ("verbs", "weak_verbs")
    )
    sets = _word_lists(data["verb_kinds"] | data["nouns"] | data["parameters"] | data["grammar"])
    sets["code"] |= sets["program"]
    sets["content"] |= sets["paperwork"]
    sets["generic"] |= sets["content"]
    domains = {name: _word_lists(table) for name, table in data["domains"].items()}
    lists = [words for table in domains.values() for key, words in table.items() if key != "exposed"]
    entries = {*firm, *weak}.union(*sets.values(), *lists)
    forms = {_plural(entry): entry for entry in sorted(entries) if len(entry) > 2} | {e: e for e in entries}
    signs: dict[str, list[str]] = {}
    for name, table in domains.items():
        for sign in table.pop("signs"):
            for form in (sign, _plural(sign)):
                signs.setdefault(form, []).append(name)
    phrases = frozenset(entry.partition("_")[0] for entry in entries if "_" in entry)
    secrets = sets["plain_secret"] | {secret.rpartition("_")[2] for secret in sets["plain_secret"]}
    admissions = secrets.union(map(_plural, sets["grave"] | secrets), ["will", "permanently"])
    return Vocabulary(weak | firm, frozenset(firm), sets, domains, signs, forms, phrases, admissions)


def _word_lists(table: dict[str, str]) -> dict[str, frozenset[str]]:
    return {key: frozenset(words.split()) for key, words in table.items()}


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "sh", "ch", "x", "o")) else "s")


@lru_cache(maxsize=4096)
def name_words(name: str) -> Words:
    """The words of an identifier in any style, as they are spelled."""
    return _join([part for word in _WORD.findall(name) for part in _unglue(word.lower())])


def prose_words(text: str) -> Words:
    """The words of a sentence, with its commas and slashes."""
    return _join(_PROSE.findall(text.lower()))


def _join(words: list[str]) -> Words:
    known = vocabulary()
    if known.phrases.isdisjoint(words):
        return tuple(words)
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in known.phrases and f"{joined[-1]}_{word}" in known.forms:
            joined[-1] += f"_{word}"
        else:
            joined.append(word)
    return tuple(joined)


@lru_cache(maxsize=4096)
def _unglue(word: str) -> Words:
    """Splits "deleteuser" and "flushall", and leaves "deleted", "settings" and "address" whole."""
    known = vocabulary()
    if word in known.forms or not 5 <= len(word) <= 40:
        return (word,)
    for cut in range(len(word) - 2, 2, -1):
        head, tail = word[:cut], word[cut:]
        if head in known.verbs:
            rest = _unglue(tail)
            clear = head in known.firm and len(head) > 4 and not _ENDING.match(tail)
            if clear or (len(rest[0]) > 2 and rest[0] in known.forms) or rest[0] in known.sets["common"]:
                return (head, *rest)
        if len(tail) > 4 and (tail in known.firm or tail in known.sets["information"]):
            return (*_unglue(head), tail)
    return (word,)
