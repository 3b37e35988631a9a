"""A sitting with its paper and its marks, after corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import ceil

import numpy as np

from itembank.domain.arrays import Flags, Ints
from itembank.domain.correction import Correction, CorrectionKind, NewKey, in_force
from itembank.domain.exam import Paper
from itembank.domain.examiner import ExaminerMark, by_response, leniency_in
from itembank.domain.item import Item
from itembank.domain.responses import Counts, Responses, mark_answers
from itembank.domain.sitting import Sitting
from itembank.errors import NoAnswer, NotFound
from itembank.phrases import phrase


@dataclass(frozen=True)
class MarkedSitting:
    sitting: Sitting
    paper: Paper
    imported: Responses | Counts
    corrections: Sequence[Correction] = ()

    @cached_property
    def _in_force(self) -> list[Correction]:
        return in_force(self.corrections)

    def _columns(self, kind: CorrectionKind) -> Flags:
        columns = {correction.column for correction in self._in_force if correction.kind is kind}
        return np.array([column in columns for column in range(len(self.paper))], bool)

    @cached_property
    def dropped(self) -> Flags:
        return self._columns(CorrectionKind.DROP)

    @cached_property
    def _in_use(self) -> Flags:
        if isinstance(self.imported, Counts):
            return ~self.dropped
        return ~self.dropped & self.imported.presented.any(axis=0)

    @cached_property
    def kept(self) -> Flags:
        """The items that count towards the total: no pilot, none dropped, none that nobody had."""
        return self._in_use & self.paper.counted

    @cached_property
    def marked_on_merit(self) -> Flags:
        """The items whose marks are the candidates' own, pilots among them."""
        return self._in_use & ~self._columns(CorrectionKind.CREDIT)

    @cached_property
    def measuring(self) -> Flags:
        """The items that count, and say something about ability."""
        return self.marked_on_merit & self.paper.counted

    @cached_property
    def in_history(self) -> Flags:
        return self.marked_on_merit & (not self.paper.kind.is_a_single_mark)

    @property
    def items_lost(self) -> int:
        """How many of the items that were meant to count do not."""
        return int((self.paper.counted & ~self.kept).sum())

    @cached_property
    def new_keys(self) -> dict[int, NewKey]:
        """Return the corrected keys that are in force, by column."""
        return {
            correction.column: correction.new_key
            for correction in self._in_force
            if correction.new_key and correction.column is not None
        }

    @cached_property
    def items(self) -> list[Item]:
        """Each item as it was marked."""
        items = self.paper.items
        for column, new_key in self.new_keys.items():
            items[column] = new_key.item
        return items

    @cached_property
    def version_ids(self) -> list[int | None]:
        """The version that each item's results count for; None for one that is not stored yet."""
        ids: list[int | None] = list(self.paper.version_ids)
        for column, new_key in self.new_keys.items():
            ids[column] = new_key.version_id
        return ids

    @property
    def examiner_effects(self) -> Mapping[str, float] | None:
        """Return the effects that have been taken off the marks."""
        return next(
            (correction.effects for correction in self._in_force if correction.effects), None
        )

    @property
    def unadjusted(self) -> "MarkedSitting":
        """Return the sitting with its marks as the examiners gave them."""
        others = [
            correction for correction in self.corrections if correction.target != (None, None)
        ]
        return replace(self, corrections=others) if self.examiner_effects else self

    def with_items_back(self, columns: Flags) -> "MarkedSitting":
        """Return it with some dropped or credited items marked again, each by its last key."""
        sitting = self
        while (out := columns & sitting.dropped_or_credited).any():
            undoing = (Correction(CorrectionKind.UNDO, n) for n in np.flatnonzero(out).tolist())
            sitting = replace(sitting, corrections=[*sitting.corrections, *undoing])
        return sitting

    @property
    def dropped_or_credited(self) -> Flags:
        return self.dropped | self._columns(CorrectionKind.CREDIT)

    @cached_property
    def examiner_marks(self) -> list[ExaminerMark]:
        """Return the marks that still stand: on items that measure, and not corrected by hand."""
        corrected = {(correction.candidate, correction.column) for correction in self._in_force}
        measuring = self.measuring.tolist()
        return [
            mark
            for mark in self.responses.examiner_marks
            if measuring[mark.column] and (mark.candidate, mark.column) not in corrected
        ]

    @property
    def set_aside(self) -> list[str]:
        return [
            correction.candidate
            for correction in self._in_force
            if correction.kind is CorrectionKind.SET_ASIDE and correction.candidate
        ]

    @property
    def total_ticks(self) -> int:
        return int(self.paper.maxima[self.kept].sum())

    @cached_property
    def responses(self) -> Responses:
        """The marks after corrections, without those set aside. Dropped items keep their column."""
        given = self.imported
        if isinstance(given, Counts):
            raise NotFound(f"Only counts survive of {self.sitting}: it has no candidates.")
        if not self._in_force:
            return given
        ticks = given.ticks.copy()
        answered = given.answered.copy()
        if given.answers:
            for column, new_key in self.new_keys.items():
                ticks[:, column] = mark_answers(given.answers, column, new_key.item)
        row_of = given.row_of
        if effects := self.examiner_effects:
            for (candidate, column), marks in by_response(given.examiner_marks).items():
                item, cell = self.items[column], (row_of[candidate], column)
                adjusted = ticks[cell] - leniency_in(marks, effects, item.max_ticks)
                ticks[cell] = min(max(adjusted, -item.penalty_ticks), item.max_ticks)
        for correction in self._in_force:
            if (
                correction.ticks is not None
                and correction.column is not None
                and correction.candidate in row_of
            ):
                ticks[row_of[correction.candidate], correction.column] = correction.ticks
                answered[row_of[correction.candidate], correction.column] = True
        credited = self._columns(CorrectionKind.CREDIT)
        ticks[:, credited] = (self.paper.maxima * given.presented)[:, credited]
        counted = ~np.isin(given.candidates, self.set_aside)
        return replace(given, ticks=ticks, answered=answered).rows(counted)

    @property
    def totals(self) -> Ints:
        return self.responses.ticks @ self.kept

    def passes(self, pass_mark: Fraction) -> Flags:
        return self.totals >= ceil(pass_mark * self.total_ticks)

    @cached_property
    def one_paper(self) -> bool:
        return bool(self.responses.presented[:, self.kept].all())

    def need_one_paper(self) -> None:
        if not self.one_paper:
            sizes = self.responses.presented[:, self.kept].sum(axis=1)
            raise NoAnswer(
                f"The candidates of {self.sitting} were given different items (as few as "
                f"{sizes.min()} of {self.kept.sum()}), so one pass mark cannot serve them all.",
                remedy=phrase(
                    "{add_cohort()} can store such a sitting as history. To classify, import each "
                    "paper as its own exam, or drop the items that not everyone was given."
                ),
            )
