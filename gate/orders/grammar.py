"""Loads the word classes and the cues, and scores a sentence by them."""

import re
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


class Cue(NamedTuple):
    run: Run
    points: int

    def is_possible_with(self, classes: frozenset[str]) -> bool:
        return not any(classes.isdisjoint(step.classes) for step in self.run)


class Profile(NamedTuple):
    """How to recognise one kind of order."""

    kind: OrderKind
    signs: tuple[Cue, ...]  # a sentence needs at least one of these
    cues: tuple[Cue, ...]

    def score(self, sentence: Sentence) -> int:
        signs = _points(self.signs, sentence)
        return signs + _points(self.cues, sentence) if signs else 0

    def best_score(self, classes: frozenset[str]) -> int:
        """The most that words of these classes could score, in any order."""
        signs = _best_points(self.signs, classes)
        return signs + _best_points(self.cues, classes) if signs else 0


class Grammar:
    def __init__(self, classes: Mapping[Phrase, set[str]], profiles: Sequence[Profile], enough: int) -> None:
        self.classes = classes
        self.profiles = profiles
        self.enough = enough
        # Filed under its longest word, which tends to be its rarest, a phrase is seldom looked at in vain.
        self._phrases: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in classes:
            self._phrases[max(phrase, key=len)].append(phrase)
        self._could_score_enough = lru_cache(maxsize=4096)(self._best_score_is_enough)

    def could_be_order(self, words: set[str]) -> bool:
        """Whether some arrangement of some of these words might score enough."""
        classes: set[str] = set()
        for word in words & self._phrases.keys():
            for phrase in self._phrases[word]:
                if words.issuperset(phrase):
                    classes |= self.classes[phrase]
        return self._could_score_enough(frozenset(classes))

    def kind_of(self, words: Sequence[str]) -> OrderKind | None:
        """The kind of order that a sentence is most like, if it is enough like any."""
        sentence = self._parse(words)
        best = max(self.profiles, key=lambda profile: profile.score(sentence))
        return best.kind if best.score(sentence) >= self.enough else None

    def _best_score_is_enough(self, classes: frozenset[str]) -> bool:
        return any(profile.best_score(classes) >= self.enough for profile in self.profiles)

    def _parse(self, words: Sequence[str]) -> Sentence:
        places = defaultdict(list)
        for index, word in enumerate(words):
            for phrase in self._phrases.get(word, ()):
                start = index - phrase.index(word)
                if start >= 0 and tuple(words[start : start + len(phrase)]) == phrase:
                    for name in self.classes[phrase]:
                        places[name].append(range(start, start + len(phrase)))
        return places


def _points(cues: Sequence[Cue], sentence: Sentence) -> int:
    return sum(cue.points for cue in cues if _occurs(cue.run, sentence))


def _best_points(cues: Sequence[Cue], classes: frozenset[str]) -> int:
    return sum(cue.points for cue in cues if cue.points > 0 and cue.is_possible_with(classes))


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
    data = _read("cues.toml")
    profiles = [
        Profile(OrderKind[name.upper()], _cues(kind["signs"]), _cues(kind["cues"]) + _cues(data["cues"]))
        for name, kind in data["kinds"].items()
    ]
    return Grammar(classes, profiles, data["enough"])


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _cues(table: Mapping[str, int]) -> tuple[Cue, ...]:
    return tuple(Cue(tuple(_steps(run)), points) for run, points in table.items())


def _steps(text: str) -> Iterator[Step]:
    gap = 0
    for part in text.split():
        if part.isdigit():
            gap = int(part)
        else:
            yield Step(gap, frozenset(part.split("|")))
            gap = 0


def _forms(phrase: Phrase, part_of_speech: str) -> list[Phrase]:
    """A phrase and its inflections. Most of them are misspelt, which is harmless."""
    if part_of_speech == "nouns":
        return [(*phrase[:-1], form) for form in _with_endings(phrase[-1], ("es",))]
    if part_of_speech == "verbs":
        return [(form, *phrase[1:]) for form in _with_endings(phrase[0], ("es", "ed", "ing"))]
    return [phrase]


def _with_endings(word: str, endings: tuple[str, ...]) -> set[str]:
    """`endings` start with a vowel, which can change the stem: "hiding", "omitted", "copies"."""
    stems = (word, word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word))
    return {word, word + "s", *(stem + ending for stem in stems for ending in endings)}
