"""Finding people in free text, however their names and ids are spelt."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from anyascii import anyascii

from itembank.domain.cohort import Candidate
from itembank.domain.examiner import Examiner

# In lower case, these names are more likely to be the words of an exams office.
_ALSO_WORDS = {"mark", "marks", "key", "will", "may", "long", "short", "page", "read", "the", "and"}
_MONTHS = ("Jan", "April", "May", "June", "July", "August")
_DAY = re.compile(r"(?<![\w.])(?:[12]?\d|3[01])(?:st|nd|rd|th)? (?:of )?$")
TITLES = {
    "dr",
    "mr",
    "mrs",
    "ms",
    "miss",
    "mx",
    "prof",
    "professor",
    "doctor",
    "examiner",
    "marker",
}
_LABEL = re.compile(r"(candidate|student|id|no|number)[\W_]{1,3}$", re.I)
# Thai, Japanese, Chinese and Korean put no space around a name, so each sign counts as a word.
_SIGNS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_ACCENTS = "\u0300-\u036f\u064b-\u0652\u0900-\u0dff"
_WORD = re.compile(rf"[{_SIGNS}]|(?:(?![{_SIGNS}])[^\W_]|[{_ACCENTS}])+")
SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
GONE = "[erased]"

_SHORT = 4  # characters

Span = tuple[int, int]


class _Piece(NamedTuple):
    """A word, or the part of one that a capital or a digit sets off, as in JoseGarcia2."""

    start: int
    end: int
    letters: str
    opens: bool  # a word
    closes: bool


def letters_of(text: str) -> str:
    """Return the text without case, accents, spacing or punctuation."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text))
    plain = (word if re.match(f"[{_SIGNS}]", word) else anyascii(word) for word in words)
    return re.sub(r"[\x00-/:-`{-\x7f]", "", "".join(plain).lower())


def _pieces(text: str) -> Iterator[_Piece]:
    for word in _WORD.finditer(text):
        first, last = word.span()
        breaks = [at for at in range(first + 1, last) if _breaks(text[at - 1], text[at])]
        for start, end in pairwise([first, *breaks, last]):
            yield _Piece(start, end, letters_of(text[start:end]), start == first, end == last)


def _breaks(before: str, after: str) -> bool:
    return before.isdigit() != after.isdigit() or (before.islower() and after.isupper())


def _is_in_a_date(text: str, start: int, end: int) -> bool:
    """Return whether a name such as May is a month, as it is straight after a day."""
    return text[start:end] in _MONTHS and bool(_DAY.search(text[:start][-12:]))


def _spellings(name: str) -> Iterator[str]:
    for spelt in (name, unicodedata.normalize("NFC", name.lower()).translate(SPELT_OUT)):
        parts = [letters_of(part) for part in re.split(r"[\s,]+", spelt)]
        halves = [letters_of(half) for half in re.split(r"[\s,\-\u2010-\u2015]+", spelt)]
        whole = "".join(parts), "".join(reversed(parts)), parts[0] + parts[-1]
        given = [parts[0][1:]] if re.fullmatch(f"[{_SIGNS}]{{3}}", parts[0]) else []
        yield from (word for word in (*whole, *given, *parts, *halves) if len(word) > 1)


def _in_full(name: str) -> set[str]:
    parts = [letters_of(part) for part in re.split(r"[\s,]+", name)]
    return {"".join(parts), parts[0] + parts[-1]} if parts[1:] else set()


@dataclass(frozen=True)
class Identifiers:
    names: frozenset[str]
    ids: frozenset[str]
    labelled: frozenset[str] = frozenset()  # ids that count only after a word such as candidate
    namesakes: frozenset[str] = frozenset()  # whole names of others, whose parts do not count

    @classmethod
    def of(cls, people: Iterable[Candidate]) -> "Identifiers":
        names: set[str] = set()
        ids: set[str] = set()
        for person in people:
            names.update(_spellings(person.name or ""))
            ids.update(
                letters_of(identifier) for identifier in (person.code, person.person) if identifier
            )
            if not re.search(r"[\d@]", person.code):  # a name that serves as the id
                names.update(_spellings(person.code))
        return cls(frozenset(names), frozenset(ids - {""}))

    @classmethod
    def of_examiners(cls, examiners: Iterable[Examiner]) -> "Identifiers":
        """One with a digit is a code, such as `EX-04-Red`, whose parts name nobody."""
        given = [examiner.name for examiner in examiners]
        codes = {name for name in given if re.search(r"[\d@]", name)}
        names = {spelling for name in given if name not in codes for spelling in _spellings(name)}
        return cls(frozenset(names - TITLES), frozenset(map(letters_of, codes)))

    def without(self, person: Candidate) -> "Identifiers":
        theirs = Identifiers.of([person])
        return replace(self, names=self.names - theirs.names, ids=self.ids - theirs.ids)

    def among(self, others: Iterable[Candidate]) -> "Identifiers":
        """Where Dev Patel is a classmate, his name in full is no mention of May Patel."""
        whole = {spelling for other in others for spelling in _in_full(other.name or "")}
        return replace(self, namesakes=frozenset(whole - self.names))

    def away_from_home(self, taken: Iterable[str]) -> "Identifiers":
        """In another cohort, whose own candidates have `taken` some of these exam numbers.

        There a short number is more likely a date, a page or a vote.
        """
        ids = self.ids - set(map(letters_of, taken))
        short = frozenset(
            identifier for identifier in ids if identifier.isdigit() and len(identifier) <= _SHORT
        )
        return replace(self, ids=ids - short, labelled=short)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.names | self.ids | self.labelled | self.namesakes), default=0)

    def spans(self, text: str) -> Iterator[Span]:
        pieces = list(_pieces(text))
        done = passed = 0
        for number, first in enumerate(pieces):
            letters, end = "", 0
            for last in pieces[number : number + self._longest]:
                letters += last.letters
                if len(letters) > self._longest:
                    break
                if self._is_someone(letters, text, first, last):
                    end = last.end
                elif letters in self.namesakes:
                    passed = max(passed, last.end)
            if end > max(done, passed):
                yield max(first.start, done), end
                done = end

    def _is_someone(self, letters: str, text: str, first: _Piece, last: _Piece) -> bool:
        written = text[first.start : last.end]
        if written in _ALSO_WORDS or _is_in_a_date(text, first.start, last.end):
            return False
        if letters in self.names:
            return True
        if len(letters) > _SHORT and letters in self.ids:  # even in script004417
            return True
        # A short id is easily part of something else, as 112 is of Q112 or 1.12.
        if not (first.opens and last.closes) or (letters.isdigit() and not written.isdigit()):
            return False
        if letters in self.labelled:
            return bool(_LABEL.search(text[: first.start][-15:]))
        return letters in self.ids

    def found_in(self, text: str) -> bool:
        return any(self.spans(text))

    def hidden_in(self, text: str, mask: str) -> str:
        for start, end in reversed(list(self.spans(text))):
            text = text[:start] + mask + text[end:]
        return text
