"""Stored sittings as the statistics see them: pooled by item, or tallied for one Rasch scale."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from itembank import store
from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.exam import Paper, maxima_of
from itembank.domain.history import HistoryRule
from itembank.domain.item import ItemVersion
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, to_marks
from itembank.domain.sitting import Sitting
from itembank.measure.decisions import lowest_passing
from itembank.measure.linking import Scale, connected, link
from itembank.measure.merit import PastResults
from itembank.measure.tally import Attainable, Tally
from itembank.store.transaction import Transaction


def past_results(
    tx: Transaction, version_ids: Sequence[int | None], maxima: Ints, sittings: Sequence[Sitting]
) -> tuple[PastResults, Floats]:
    """The results of these versions in these sittings, and in how many of them each counted."""
    sums = store.counts.pooled(tx, version_ids, sittings)

    def per(total: Floats, responses: Floats) -> Floats:
        return total / np.where(responses > 0, responses, np.nan)

    results = PastResults(
        responses=sums.responses,
        facility=per(sums.earned_ticks, sums.responses) / maxima,
        variance=per(sums.variance, sums.responses),
        discrimination=per(sums.discrimination, sums.discrimination_responses),
        discrimination_responses=sums.discrimination_responses,
    )
    return results, sums.sittings


def history_of(
    tx: Transaction, version_ids: Sequence[int | None], rule: HistoryRule
) -> list[Sitting]:
    """The sittings that count as the history of these versions."""
    return rule.select(store.sittings.with_results_on(tx, version_ids))


def tally_of(marked: MarkedSitting, columns: Flags) -> Tally:
    """Return the tally of some items, which it numbers from 0."""
    return Tally.of(marked.responses.ticks[:, columns], marked.responses.presented[:, columns])


def recorded_marks(tx: Transaction, versions: Sequence[ItemVersion]) -> Tally:
    """Every mark that these versions have had, pooled."""
    column_of = {version.id: column for column, version in enumerate(versions)}
    counts = store.counts.marks_on(tx, list(column_of))
    items = np.array([column_of[version_id] for version_id in counts.version_id.tolist()], np.int64)
    return Tally.of_counts(items, counts.ticks, counts.responses.astype(float))


def attainable(versions: Sequence[ItemVersion], recorded: Tally) -> Attainable:
    """The marks that the items can give, going by what the bank has recorded."""
    declared = np.array([version.item.step_ticks or 0 for version in versions])
    return Attainable.of(maxima_of(versions), [recorded], declared)


class Exposure(NamedTuple):
    """A version of an item that had leaked to a cohort, as one of its exams showed."""

    exam: str
    cohort: str
    version_id: int


def exposures_in(sitting: Sitting, paper: Paper, item_ids: Collection[int]) -> list[Exposure]:
    suspects = [version for version in paper.versions if version.item_id in item_ids]
    return [Exposure(sitting.exam, sitting.cohort, suspect.id) for suspect in suspects]


@dataclass(frozen=True)
class Evidence:
    """Sittings and their tallies. An item's number is its place in `version_ids`."""

    sittings: Sequence[Sitting]
    tallies: Sequence[Tally]
    version_ids: Sequence[int | None]
    maxima: Ints
    exposures: Sequence[Exposure] = ()

    def numbers(self, version_ids: Iterable[int | None]) -> Ints:
        """The number of each version; -1 for one that is not here."""
        number = {version_id: n for n, version_id in enumerate(self.version_ids)}
        return np.array([number.get(version_id, -1) for version_id in version_ids], np.int64)

    def keep(self, which: Sequence[int]) -> "Evidence":
        sittings = [self.sittings[n] for n in which]
        return replace(self, sittings=sittings, tallies=[self.tallies[n] for n in which])

    def with_sitting(self, marked: MarkedSitting) -> "Evidence":
        """Add a sitting that is in memory, as the last. Its paper must have the first numbers.

        An item that it marked by another key than the one here is left out.
        """
        same = [a == b for a, b in zip(marked.version_ids, self.version_ids, strict=False)]
        columns = marked.measuring & same
        tally = tally_of(marked, columns).renumbered(np.flatnonzero(columns))
        return replace(
            self, sittings=[*self.sittings, marked.sitting], tallies=[*self.tallies, tally]
        )

    def without_pilots_of(self, marked: MarkedSitting) -> "Evidence":
        """A paper's own pilot items have no say in its pass mark."""
        numbers = self.numbers(marked.version_ids)[marked.measuring]
        tally = tally_of(marked, marked.measuring).renumbered(numbers)
        pairs = zip(self.sittings, self.tallies, strict=True)
        return replace(self, tallies=[tally if s == marked.sitting else t for s, t in pairs])

    def with_papers_as_one(self, papers: Sequence[MarkedSitting]) -> "Evidence":
        """The people who sat them all link them. The first one's sitting then stands for all."""
        people = sorted(set.intersection(*(set(paper.responses.candidates) for paper in papers)))
        if not people:
            return self
        ticks, numbers = [], []
        for paper in papers:
            rows = [paper.responses.row_of[code] for code in people]
            ticks.append(paper.responses.ticks[rows][:, paper.in_history])
            numbers.append(self.numbers(paper.version_ids)[paper.in_history])
        whole = Tally.of(np.hstack(ticks)).renumbered(np.concatenate(numbers))
        first, *others = (marked.sitting for marked in papers)
        kept = self.keep([n for n, sitting in enumerate(self.sittings) if sitting not in others])
        pairs = zip(kept.sittings, kept.tallies, strict=True)
        tallies = [whole if sitting == first else tally for sitting, tally in pairs]
        return replace(kept, tallies=tallies)

    def with_exposures(self, more: Iterable[Exposure]) -> "Evidence":
        return replace(self, exposures=[*self.exposures, *more])

    def without_exposures_of(self, exam: str) -> "Evidence":
        return replace(
            self, exposures=[exposure for exposure in self.exposures if exposure.exam != exam]
        )

    def leaked_to(self, sitting: Sitting) -> Ints:
        """What a cohort knew at one sitting, it knew at its resits."""
        known = [
            exposure.version_id for exposure in self.exposures if exposure.cohort == sitting.cohort
        ]
        numbers = self.numbers(known) if known else np.zeros(0, np.int64)
        return numbers[numbers >= 0]

    def groups(self) -> list["Evidence"]:
        """The groups of sittings that shared items connect."""
        return [self.keep(group) for group in connected(self.tallies)] if self.tallies else []

    def average(self, series: str | None) -> Floats:
        """Each sitting's share of a series' candidates: of those at first sits, if it has any."""
        sizes = np.array([tally.candidates for tally in self.tallies])
        sizes *= [sitting.series == series for sitting in self.sittings]
        first = sizes * [not sitting.resit for sitting in self.sittings]
        return first / first.sum() if first.any() else sizes / sizes.sum()

    def scale(self, *, plain: bool = False, first_reuse: bool = False) -> Scale:
        first_sits = np.array([not sitting.resit for sitting in self.sittings])
        occasions: dict[object, int] = {}
        numbers = [
            occasions.setdefault(_occasion(sitting), len(occasions)) for sitting in self.sittings
        ]
        exposed = [self.leaked_to(sitting) for sitting in self.sittings]
        return link(
            self.maxima,
            self.tallies,
            first_sits,
            np.array(numbers),
            plain=plain,
            first_reuse=first_reuse,
            exposed=exposed,
        )


def _occasion(sitting: Sitting) -> object:
    """Return one value for all who sit on a day, as they cannot have passed items to each other."""
    period = sitting.period
    return (
        period
        if period.first == period.last
        else (period, sitting.exam, sitting.cohort, sitting.resit)
    )


def load_evidence(
    tx: Transaction,
    sittings: Sequence[Sitting],
    first_ids: Sequence[int | None] = (),
    first_maxima: Iterable[int] = (),
) -> Evidence:
    """The versions in `first_ids` get the first numbers, whether or not they have been sat."""
    marks = store.counts.marks_in(tx, sittings)
    others = dict(zip(marks.version_id.tolist(), marks.max_ticks.tolist(), strict=True))
    for version_id in first_ids:
        others.pop(version_id, None)
    maxima = np.array([*first_maxima, *others.values()], np.int64)
    evidence = Evidence([], [], [*first_ids, *others], maxima)
    item = evidence.numbers(marks.version_id.tolist())
    whose, totals, repeats = store.counts.totals_in(tx, sittings)
    kept, tallies = [], []
    for sitting in sittings:
        in_sitting = marks.sitting_id == sitting.id
        scored = whose == sitting.id
        if in_sitting.any():
            kept.append(sitting)
            tallies.append(
                Tally(
                    item=item[in_sitting],
                    ticks=marks.ticks[in_sitting],
                    count=marks.responses[in_sitting].astype(float),
                    totals=totals[scored],
                    total_count=repeats[scored].astype(float),
                )
            )
    exposures = [
        Exposure(sitting.exam, sitting.cohort, exposed.version_id)
        for exposed in store.exposure.versions(tx)
        for sitting in store.sittings.by_ids(tx, [exposed.origin_id])
    ]
    return replace(evidence, sittings=kept, tallies=tallies, exposures=exposures)


def attainable_totals(tx: Transaction, paper: Paper, kept: Flags | None = None) -> Ints:
    possible = attainable(paper.versions, recorded_marks(tx, paper.versions))
    return possible.take(np.flatnonzero(paper.counted if kept is None else kept)).totals()


def marks_to_pass(
    tx: Transaction, paper: Paper, pass_mark: Fraction, kept: Flags | None = None
) -> float:
    """Return the lowest total that can be had and passes. A single mark may be anything."""
    if paper.kind.is_a_single_mark:
        return float(pass_mark * paper.total_ticks / TICKS)
    return to_marks(lowest_passing(attainable_totals(tx, paper, kept), pass_mark))
