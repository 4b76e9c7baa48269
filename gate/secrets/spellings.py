"""The ways to spell a secret other than with escapes, and a search for many spellings at once."""

import re
from base64 import b64encode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

SHORT = 8  # a shorter text could be a part of any word
_LONG = 12  # from here on a text is itself in any letter case, and also when it is cut short
_ENCODED_FROM = 6  # the Base64 of a shorter value turns up by chance
_HEAD = 6  # the least of a value that counts before an ellipsis
_PIECE = 4
_FEW = 30  # to look for each of so few spellings is quicker than to cut the text into pieces
_ELLIPSIS = re.compile(r"(?:%\w?|\\(?:u\w{0,3})?)?…")  # the cut may go through an escape
_BASE64_END = re.compile(r"[\w+/-]?={0,2}", re.ASCII)


class Spelling(NamedTuple):
    text: str
    placeholder: str
    whole_word: bool = False
    may_be_cut: bool = False
    # Base64 mixes the first and the last bits of a value with those of its neighbours, in one character each.
    mixed_start: bool = False
    mixed_end: bool = False


class Occurrence(NamedTuple):
    start: int
    end: int
    placeholder: str


def plain_spellings(value: str, placeholder: str, may_be_cut: bool) -> Iterator[Spelling]:
    lines = [line.strip() for line in value.splitlines() if len(line.strip()) >= SHORT]
    for text in (value, value.strip(), " ".join(value.split()), unquote(value), *lines):
        is_path = text.startswith("/")  # `/root` is not in `/rooted`
        yield Spelling(text, placeholder, len(text) < SHORT or is_path, may_be_cut)


def encoded_spellings(value: str, placeholder: str) -> Iterator[Spelling]:
    raw = value.strip().encode("utf-8", "replace")
    if len(raw) < _ENCODED_FROM:
        return
    yield Spelling(raw.hex(), placeholder)
    for offset in range(3):
        first, start_bits = divmod(offset * 8, 6)
        last, end_bits = divmod((offset + len(raw)) * 8, 6)
        for encode in (b64encode, urlsafe_b64encode):
            own = encode(bytes(offset) + raw).decode()[first + bool(start_bits) : last]
            yield Spelling(own, placeholder, mixed_start=bool(start_bits), mixed_end=bool(end_bits))


class Search:
    """Takes time by the length of the text, and hardly by the number of spellings.

    A text is cut into pieces of four characters. Wherever a spelling stands, one of its last four pieces is among them,
    so only the spellings that share a piece with the text are looked for.
    """

    def __init__(self, spellings: Iterable[Spelling]) -> None:
        """Of two spellings with the same text, the first counts."""
        self._by_fold: dict[str, dict[str, Spelling]] = defaultdict(dict)
        for spelling in spellings:
            self._by_fold[_folded(spelling.text)].setdefault(spelling.text, spelling)
        self._too_short: list[str] = []
        self._by_piece: dict[str, list[str]] = defaultdict(list)
        self._cuttable: list[tuple[str, str]] = []
        for fold, same in self._by_fold.items():
            if len(fold) < 2 * _PIECE - 1:
                self._too_short.append(fold)
                continue
            for end in range(len(fold), len(fold) - _PIECE, -1):
                self._by_piece[fold[end - _PIECE : end]].append(fold)
            self._cuttable += [
                (fold, one.placeholder) for one in same.values() if one.may_be_cut and len(fold) >= _LONG
            ]

    def may_find(self, text: str) -> bool:
        folded = _folded(text)
        return bool(self._present(folded)) or any(self._cut_short(folded))

    def find(self, text: str) -> Iterator[Occurrence]:
        folded = _folded(text)
        for fold in self._present(folded):
            for start in _starts(fold, folded, 0, len(folded)):
                written = text[start : start + len(fold)]
                same = self._by_fold[fold]
                spelling = same.get(written) or same.get(written.replace("+", " "))
                if spelling is None and len(fold) >= _LONG:
                    spelling = next(iter(same.values()))
                if spelling and (occurrence := _occurrence(spelling, text, start)):
                    yield occurrence
        yield from self._cut_short(folded)

    def _present(self, folded: str) -> list[str]:
        if len(self._by_fold) <= _FEW:
            return [fold for fold in self._by_fold if fold in folded]
        pieces = {folded[start : start + _PIECE] for start in range(0, len(folded), _PIECE)}
        likely = {fold for piece in self._by_piece.keys() & pieces for fold in self._by_piece[piece]}
        return sorted(fold for fold in (*self._too_short, *likely) if fold in folded)

    def _cut_short(self, folded: str) -> Iterator[Occurrence]:
        if "…" not in folded:
            return
        cuts = [(cut.start(), cut.end()) for cut in _ELLIPSIS.finditer(folded)]
        for fold, placeholder in self._cuttable:
            for cut, end in cuts if fold[:_HEAD] in folded else ():
                for start in _starts(fold[:_HEAD], folded, max(cut - len(fold), 0), cut):
                    if fold.startswith(folded[start:cut]):
                        yield Occurrence(start, end - len("…"), placeholder)
                        break


def _folded(text: str) -> str:
    """In lower case at the same length, and with the `+` of a form read as a space."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}").replace("+", " ")


def _starts(part: str, text: str, start: int, end: int) -> Iterator[int]:
    while (start := text.find(part, start, end)) >= 0:
        yield start
        start += 1


def _occurrence(spelling: Spelling, text: str, start: int) -> Occurrence | None:
    end = start + len(spelling.text)
    before, after = text[max(start - 1, 0) : start], text[end : end + 1]
    if spelling.whole_word and (before.isalnum() or after.isalnum()):
        return None
    if spelling.mixed_start and _BASE64_END.fullmatch(before):
        start -= len(before)
    if spelling.mixed_end and (rest := _BASE64_END.match(text, end)):
        end = rest.end()
    return Occurrence(start, end, spelling.placeholder)
