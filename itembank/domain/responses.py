"""A sitting's marks as they were imported."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itembank.domain.arrays import Flags, Index, Ints
from itembank.domain.cells import Cells
from itembank.domain.examiner import ExaminerMark
from itembank.domain.item import Item


@dataclass(frozen=True)
class Responses:
    """Arrays of candidates by positions. `ticks` is 0 wherever there is no answer."""

    candidates: Sequence[str]
    ticks: Ints
    presented: Flags
    answered: Flags
    answers: Cells | None = None
    absent: Sequence[str] = ()
    marked_here: bool = False  # by the bank's keys, in this import
    examiner_marks: Sequence[ExaminerMark] = ()  # behind those that count

    def __len__(self) -> int:
        return len(self.candidates)

    def rows(self, rows: Index) -> "Responses":
        candidates = [self.candidates[row] for row in np.arange(len(self))[rows]]
        wanted = set(candidates)
        return replace(
            self,
            candidates=candidates,
            examiner_marks=[mark for mark in self.examiner_marks if mark.candidate in wanted],
            ticks=self.ticks[rows],
            presented=self.presented[rows],
            answered=self.answered[rows],
            answers=self.answers and self.answers.rows(rows),
        )

    def has_answers_to(self, column: int) -> bool:
        """Whether what everyone chose on this item is known, and not only what it earned."""
        known = self.answers.codes[:, column] > 0 if self.answers else np.zeros(len(self), bool)
        return bool(known[self.answered[:, column]].all())

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {candidate: row for row, candidate in enumerate(self.candidates)}


@dataclass(frozen=True)
class Counts:
    """Successes and failures by position, where no responses survive."""

    successes: Ints
    failures: Ints


def fingerprint(data: Responses | Counts) -> str:
    """The same whatever the order of rows and columns. It holds no id, so erasing leaves it."""
    if isinstance(data, Counts):
        sums = [data.successes, data.failures]
    else:
        sums = [data.ticks.sum(axis=0), data.ticks.sum(axis=1)]
    return hashlib.sha256(repr([sorted(totals.tolist()) for totals in sums]).encode()).hexdigest()


def mark_answers(answers: Cells, column: int, item: Item) -> Ints:
    """What a column of answers earns by an item's key."""
    worth = np.zeros(len(answers.texts), np.int64)
    for code in answers.distinct(column).keys() - {0}:
        worth[code] = item.earns(answers.texts[code])
    return worth[answers.codes[:, column]]
