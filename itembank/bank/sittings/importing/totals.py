"""Checking the marks against a file's own totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.marks import TICKS, decimals, places_shown
from itembank.errors import Problems, sampled
from itembank.formats.records import ResultsFile
from itembank.formats.summaries import figure
from itembank.phrases import Field, phrase
from itembank.wording import marks


def _whole_in(heading: str) -> list[float]:
    """Return what a total is said to be out of."""
    stated = re.search(r"(?:/|of|max\.?) ?(\d+)\D*$", heading, re.I)
    return [float(stated[1])] if stated else []


def report_misfits(
    file: ResultsFile,
    rows: Sequence[int],
    sums: Floats,
    stated: Floats,
    problems: Problems,
    called: str,
    remedy: str,
) -> None:
    """Hold marks to a figure that was made from their sum by some unknown rule."""
    for at, times in sampled(np.flatnonzero(_misfits(sums.round(6), stated)).tolist()):
        cause = f"the marks add up to {marks(sums[at])}, but {called} is {marks(stated[at])}."
        problems.add(cause, f"row {file.scripts[rows[at]].line}", remedy, times=times)


def _misfits(sums: Floats, stated: Floats) -> Flags:
    """Whatever the rule, it only rises or falls with the sum. The furthest out are to blame."""
    wrong = min((_out_of_order(sums, signed) for signed in (stated, -stated)), key=np.count_nonzero)
    if not wrong.any() or np.ptp(sums) == 0:
        return wrong
    distances = np.abs(stated - np.polyval(np.polyfit(sums, stated, 1), sums)) * wrong
    return wrong & (distances >= distances.max() / 2)


def _out_of_order(sums: Floats, stated: Floats) -> Flags:
    """Return those that differ from another's with the same sum, or fall as the sum rises."""
    levels, which = np.unique(sums, return_inverse=True)
    lowest, highest = np.full(len(levels), np.inf), np.full(len(levels), -np.inf)
    np.minimum.at(lowest, which, stated)
    np.maximum.at(highest, which, stated)
    before, after = np.maximum.accumulate(highest), np.minimum.accumulate(lowest[::-1])[::-1]
    return (stated < before[which]) | (stated > after[which])


@dataclass(frozen=True)
class Totals:
    file: ResultsFile
    ticks: Ints
    maxima: Ints
    scale: Fraction  # the file's marks for one of the bank's

    @cached_property
    def stated(self) -> dict[int, Decimal]:
        """Return the totals that the file gives, by row."""
        totals = (figure(script.total) for script in self.file.scripts)
        return {row: total for row, total in enumerate(totals) if total is not None}

    def with_or_without(self, pilots: Flags) -> "Totals":
        """Return those that the file's totals are of. Some systems count pilot items, some not."""
        without, problems = (
            replace(self, ticks=self.ticks[:, ~pilots], maxima=self.maxima[~pilots]),
            Problems(""),
        )
        without.check(problems, new_exam=False)
        return self if problems.count else without

    def check(self, problems: Problems, *, new_exam: bool) -> bool:
        """Whether they agree, and are exact enough that a lost mark would have shown."""
        if not self.stated:
            return False
        ticks = self.ticks[list(self.stated)]
        stated = np.array(list(self.stated.values()), float)
        sums = ticks.sum(axis=1) / TICKS
        # A total may have been rounded itself, or have been added up from rounded thirds.
        shown = places_shown if self.file.grade else decimals
        places = max(map(shown, self.stated.values()))
        slack = 0.5 / 10 ** min(places, 6) + 0.01 * (ticks % (TICKS // 100) > 0).sum(axis=1) + 1e-9

        def wrong(scale: float) -> Flags:
            return (np.abs(sums * scale - stated) > slack) & ~((stated == 0) & (sums < 0))

        rows, remedy = list(self.stated), self._remedy(new_exam)
        if self.file.total_is_scaled:
            report_misfits(self.file, rows, sums, stated, problems, "the file's mark", remedy)
            return False
        wholes = [] if self.file.export else [100, *_whole_in(self.file.total_heading)]
        scales = [float(self.scale), *(whole * TICKS / self.maxima.sum() for whole in wholes)]
        scale = min(scales, key=lambda expected: wrong(expected).sum())
        if not wrong(scale).any():
            return bool(stated.any()) and slack.max() < scale * self.maxima.min() / TICKS
        for at, times in sampled(np.flatnonzero(wrong(scale)).tolist()):
            scaled = "" if scale == scales[0] else f", which makes {marks(sums[at] * scale)}"
            cause = (
                f"the marks add up to {marks(sums[at] * self.scale)}{scaled}, but the file's "
                f"total is {marks(stated[at])}."
            )
            problems.add(cause, f"row {self.file.scripts[rows[at]].line}", remedy, times=times)
        return False

    def _remedy(self, new_exam: bool) -> str:
        if self.file.export:
            return "If a total was changed by hand, put that change on a question and export again."
        heading = self.file.total_heading
        remedy = phrase(
            "Check that no item or mark is missing. If the total is only out of date, leave it out "
            "with {}.",
            Field("ignore", heading),
        )
        if new_exam:
            return phrase("{} If {} is an item, add {}.", remedy, heading, Field("keep", heading))
        return remedy
