"""What a pass mark is computed from. `Inputs` is stored, so a change to it needs a migration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itembank.bank.lookup import SittingRow, get_cohort, sittings_of
from itembank.bank.marked import Marked, load_marked
from itembank.bank.papers import Paper
from itembank.dates import Period, parse_period
from itembank.errors import ItembankError, Problem
from itembank.measure.arrays import Ints
from itembank.measure.methods import NoAnswer
from itembank.results.standards import Settings, Source
from itembank.store.work import Work
from itembank.wording import fold


@dataclass(frozen=True)
class ItemInput:
    version_id: int
    max_ticks: int
    responses: int = 0
    earned_ticks: int = 0
    expected: float | None = None  # the item's part of the pass mark; for Cohen, from guessing
    se: float | None = None
    panel_id: int | None = None
    judged: tuple[float, ...] = ()  # each judge's expected marks


@dataclass(frozen=True)
class Inputs:
    items: tuple[ItemInput, ...]
    icc: float | None = None
    se: float | None = None
    sitting_id: int | None = None  # whose marks were used, as they stood at the log row `as_of`
    as_of: int | None = None
    judges: tuple[tuple[float, ...], ...] = ()

    @property
    def maxima(self) -> Ints:
        return np.array([item.max_ticks for item in self.items], np.int64)


@dataclass(frozen=True)
class Gathered:
    inputs: Inputs
    basis: str
    used: Sequence[Source] = ()
    left_out: Sequence[Source] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Context:
    """The exam that a pass mark is wanted for, and the first sit to use if one has been chosen."""

    work: Work
    paper: Paper
    settings: Settings
    marked: Marked | None = None
    replaying: bool = False  # use only what was known before that sitting
    known_sittings: Sequence[SittingRow] | None = None

    @cached_property
    def own(self) -> Sequence[SittingRow]:
        if self.known_sittings is not None:
            return self.known_sittings
        return sittings_of(self.work, self.paper.exam_id)

    @cached_property
    def _cohorts(self) -> set[str]:
        return {get_cohort(self.work, name).folded for name in self.settings.cohorts}

    @cached_property
    def _since(self) -> Period | None:
        return parse_period(self.settings.since) if self.settings.since else None

    def blank_items(self) -> tuple[ItemInput, ...]:
        return tuple(ItemInput(version.id, version.max_ticks) for version in self.paper.versions)

    def why_not_history(self, sitting: SittingRow) -> str | None:
        first = min((own.period for own in self.own), default=None, key=lambda period: period.last)
        reasons = {
            "it is a sitting of this exam": sitting.exam_id == self.paper.exam_id,
            "it is a resit": sitting.resit,
            "it is after this exam's first sitting": first and sitting.period.is_after(first),
            "it was not yet known": self.replaying and first and not first.is_after(sitting.period),
            "it is before --since": self._since and self._since.is_after(sitting.period),
            "it is not among --cohorts": self._cohorts
            and fold(sitting.cohort) not in self._cohorts,
        }
        return next((reason for reason, applies in reasons.items() if applies), None)

    def first_sit(self) -> Marked:
        """The sitting whose marks a method that depends on the cohort uses."""
        if self.marked:
            return self.marked
        own = [s for s in self.own if not self._cohorts or fold(s.cohort) in self._cohorts]
        found = [sitting for sitting in own if not sitting.resit and not sitting.counts_only]
        if len(found) > 1:
            headline = "Several cohorts have sat this exam, and this method uses the marks of one:"
            raise ItembankError(
                headline, [Problem(str(s)) for s in found], "Choose with --cohorts."
            )
        if found:
            return load_marked(self.work, found[0])
        if any(sitting.resit for sitting in own):
            raise NoAnswer(
                "This method needs a whole cohort's marks, and there is only a resit, whose "
                "candidates would pull the pass mark down."
            )
        raise NoAnswer("This method needs the cohort's marks: import them with add-cohort first.")
