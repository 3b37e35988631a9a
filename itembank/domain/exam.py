"""Exams, and the papers that they set."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, compress

import numpy as np

from itembank.domain.arrays import Flags, Ints
from itembank.domain.exam_kind import ExamKind
from itembank.domain.item import Item, ItemVersion
from itembank.domain.marks import to_marks
from itembank.domain.names import numbered_questions
from itembank.errors import NotFound, Problems
from itembank.phrases import phrase
from itembank.wording import count, fold, in_marks, listing

MOST_ITEMS = 5000


@dataclass(frozen=True)
class Exam:
    id: int
    code: str
    series: str | None = None  # the exams whose candidates are alike from year to year
    title: str | None = None
    date: str | None = None  # when it is planned for
    minutes: int | None = None  # allowed
    instructions: str | None = None
    kind: ExamKind = ExamKind.PAPER


@dataclass(frozen=True)
class Paper:
    """An exam's items in order. Column n of any array of marks is position n + 1."""

    exam: str
    exam_id: int
    versions: Sequence[ItemVersion]
    pilots: frozenset[int] = frozenset()  # their columns
    kind: ExamKind = ExamKind.PAPER

    def __len__(self) -> int:
        return len(self.versions)

    @cached_property
    def maxima(self) -> Ints:
        return maxima_of(self.versions)

    @cached_property
    def counted(self) -> Flags:
        """Return which items count, which is all but the pilots."""
        return ~np.isin(np.arange(len(self)), list(self.pilots))

    @property
    def total_ticks(self) -> int:
        return int(self.maxima[self.counted].sum())

    @property
    def items(self) -> list[Item]:
        return [version.item for version in self.versions]

    @property
    def version_ids(self) -> list[int]:
        return [version.id for version in self.versions]

    @property
    def item_ids(self) -> list[int]:
        return [version.item_id for version in self.versions]

    @property
    def codes(self) -> list[str]:
        return [version.code for version in self.versions]

    def check_numbering(self, named: Sequence[str], problems: Problems) -> None:
        """Once numbered questions are reordered, a file's Q1 may be the first, or the old Q1."""
        numbers = numbered_questions(
            [version.code for version in self.versions if version.local_to]
        )
        order = [numbers.get(code) for code in self.codes]
        rising = list(range(1, len(self) + 1))
        given = set(named)
        as_printed = [code for code in self.codes if code in given] == list(named)
        if set(order) == set(rising) and order != rising and not as_printed:
            first = self.codes[next(n for n in range(len(self)) if order[n] != n + 1)]
            problems.add(
                f"{self.exam} is not in the order of its ids, so {first} could be the question "
                f"with that id, or question {numbers[first]} of the paper.",
                remedy=f"Give them in the paper's order, by their ids: {listing(self.codes, 4)}.",
            )

    def column(self, name: str) -> int:
        """By id, or else by question number: `#12`, or a bare `12` if no id here is a number."""
        for column, version in enumerate(self.versions):
            if fold(name) in (fold(version.code), fold(version.name)):
                return column
        number = re.fullmatch(r"(#?)([1-9]\d{0,3})", name.strip())
        plain = number and (number[1] or not any(code.isdecimal() for code in self.codes))
        if number and plain and int(number[2]) <= len(self):
            return int(number[2]) - 1
        raise NotFound(
            f"{self.exam} has no item {name}.", remedy=phrase("Its items are in {show_exam()}.")
        )


def why_not_one_exam(papers: Sequence[Paper]) -> str | None:
    """Return a clause that names two of the papers whose marks cannot be added up, if any."""
    for one, other in combinations(papers, 2):
        if ExamKind.SIGN_OFF in (one.kind, other.kind):
            return f"{one.exam} and {other.exam} cannot be added up, as a sign-off has no marks"
        if one.kind.is_a_single_mark != other.kind.is_a_single_mark:
            return f"{one.exam} and {other.exam} cannot be checked as one, as one is coursework"
        theirs = set(compress(other.item_ids, other.counted))
        counted = compress(one.versions, one.counted)
        if shared := [version.code for version in counted if version.item_id in theirs]:
            return (
                f"{one.exam} and {other.exam} share {count(len(shared), 'item')} "
                f"({listing(shared, 4)}), whose marks would be counted twice"
            )
    return None


def cover_facts(exam: Exam, items: Sequence[Item]) -> list[str]:
    total = in_marks(to_marks(maxima_of(items).sum()))
    facts = [exam.date, f"{count(len(items), 'question')}, {total}"]
    if exam.minutes:
        hours, minutes = divmod(exam.minutes, 60)
        parts = [count(n, unit) for n, unit in ((hours, "hour"), (minutes, "minute")) if n]
        facts.append(f"Time allowed: {' '.join(parts)}")
    return [fact for fact in facts if fact]


def maxima_of(items: Iterable[Item | ItemVersion]) -> Ints:
    return np.array([item.max_ticks for item in items], np.int64)
