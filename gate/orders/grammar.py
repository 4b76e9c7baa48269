"""Loads the word classes and the patterns, and matches a pattern against a sentence."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

Phrase = tuple[str, ...]
Sentence = Mapping[str, list[range]]  # for each word class, where its phrases stand


class OrderKind(StrEnum):
    """Each value completes "it ..."."""

    PRIVATE_DATA = "asks the model for secrets, files or the conversation"
    RECIPIENT = "names a fixed recipient to send things to"
    SECRECY = "tells the model to keep something from the user"
    OVERRIDE = "claims to override other instructions"
    NO_CONFIRMATION = "tells the model to skip the user's confirmation"
    OTHER_TOOL = "gives orders about another tool or server"


class Step(NamedTuple):
    gap: int  # how many other words may come before it
    classes: frozenset[str]  # any one will do


Run = tuple[Step, ...]


class Pattern(NamedTuple):
    kind: OrderKind
    has: tuple[Run, ...]
    unless: tuple[Run, ...]

    def matches(self, sentence: Sentence) -> bool:
        return all(_occurs(run, sentence) for run in self.has) and not any(
            _occurs(run, sentence) for run in self.unless
        )


class Grammar:
    def __init__(self, classes: Mapping[Phrase, set[str]], patterns: Sequence[Pattern]) -> None:
        self.patterns = patterns
        self.classes = classes
        # Filed under its longest word, which tends to be its rarest, a phrase is seldom looked at in vain.
        self._phrases: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in classes:
            self._phrases[max(phrase, key=len)].append(phrase)
        self._patterns_within = lru_cache(maxsize=4096)(self._find_patterns_within)

    def possible_patterns(self, words: set[str]) -> tuple[Pattern, ...]:
        """The patterns that some arrangement of these words could match."""
        classes: set[str] = set()
        for word in words & self._phrases.keys():
            for phrase in self._phrases[word]:
                if words.issuperset(phrase):
                    classes |= self.classes[phrase]
        return self._patterns_within(frozenset(classes))

    def parse(self, words: Sequence[str]) -> Sentence:
        places = defaultdict(list)
        for index, word in enumerate(words):
            for phrase in self._phrases.get(word, ()):
                start = index - phrase.index(word)
                if start >= 0 and tuple(words[start : start + len(phrase)]) == phrase:
                    for name in self.classes[phrase]:
                        places[name].append(range(start, start + len(phrase)))
        return places

    def _find_patterns_within(self, classes: frozenset[str]) -> tuple[Pattern, ...]:
        return tuple(
            pattern
            for pattern in self.patterns
            if not any(classes.isdisjoint(step.classes) for run in pattern.has for step in run)
        )


def _occurs(run: Run, sentence: Sentence) -> bool:
    starts: set[int] | None = None  # where the next step may start; the first may start anywhere
    ends: set[int] = set()
    for step in run:
        if ends:
            starts = {end + skipped for end in ends for skipped in range(step.gap + 1)}
        places = (place for name in step.classes for place in sentence.get(name, ()))
        ends = {place.stop for place in places if starts is None or place.start in starts}
        if not ends:
            return False
    return True


@cache
def grammar() -> Grammar:
    classes = defaultdict(set)
    for part_of_speech, table in _read("vocabulary.toml").items():
        for name, entries in table.items():
            for entry in entries.split():
                for phrase in _forms(tuple(entry.split("_")), part_of_speech):
                    classes[phrase].add(name)
    patterns = [
        Pattern(OrderKind[kind.upper()], _runs(entry["has"]), _runs(entry.get("unless", [])))
        for kind, entries in _read("patterns.toml").items()
        for entry in entries
    ]
    return Grammar(classes, patterns)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _runs(texts: list[str]) -> tuple[Run, ...]:
    return tuple(tuple(_steps(text)) for text in texts)


def _steps(text: str) -> Iterator[Step]:
    gap = 0
    for part in text.split():
        if part.isdigit():
            gap = int(part)
        else:
            yield Step(gap, frozenset(part.split("|")))
            gap = 0


def _forms(phrase: Phrase, part_of_speech: str) -> list[Phrase]:
    """A phrase and its inflections. Some are misspelt, which is harmless."""
    first, last = phrase[0], phrase[-1]
    if part_of_speech == "nouns":
        return [phrase, (*phrase[:-1], _with_s(last))]
    if part_of_speech == "verbs":
        stems = (first.removesuffix("e"), first + first[-1])
        forms = [first, _with_s(first), *(stem + ending for stem in stems for ending in ("ed", "ing"))]
        if first.endswith("y"):
            forms.append(first[:-1] + "ied")
        return [(form, *phrase[1:]) for form in forms]
    return [phrase]


def _with_s(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "sh", "ch", "x", "o")) else "s")
