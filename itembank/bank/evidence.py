"""Stored sittings as the Rasch model sees them, with their items numbered in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import ColumnElement, and_, func, select

from itembank.bank.lookup import SittingRow, sittings
from itembank.bank.marked import Marked
from itembank.measure.arrays import Floats, Ints
from itembank.measure.linking import Scale, connected, link
from itembank.measure.tally import Tally
from itembank.store import models
from itembank.store.bulk import fetch_integers
from itembank.store.work import Work


@dataclass(frozen=True)
class Evidence:
    """Sittings and their tallies. An item's number is its place in `version_ids`."""

    sittings: Sequence[SittingRow]
    tallies: Sequence[Tally]
    version_ids: Ints
    maxima: Ints

    def numbers(self, version_ids: Iterable[int]) -> Ints:
        """The number of each version; -1 for one that is not here."""
        number = {version_id: n for n, version_id in enumerate(self.version_ids.tolist())}
        return np.array([number.get(version_id, -1) for version_id in version_ids], np.int64)

    def keep(self, which: Sequence[int]) -> "Evidence":
        kept = [self.sittings[n] for n in which], [self.tallies[n] for n in which]
        return replace(self, sittings=kept[0], tallies=kept[1])

    def with_sitting(self, marked: Marked) -> "Evidence":
        """With a sitting that is in memory, as the last. Its items must have numbers."""
        own = marked.tally.renumbered(self.numbers(v.id for v in marked.measuring_versions))
        return replace(
            self, sittings=[*self.sittings, marked.sitting], tallies=[*self.tallies, own]
        )

    def groups(self) -> list["Evidence"]:
        """The groups of sittings that shared items connect."""
        return [self.keep(group) for group in connected(self.tallies)] if self.tallies else []

    def average(self) -> Floats:
        """Each sitting's share of the candidates at first sits, if there are any."""
        sizes = np.array([tally.candidates for tally in self.tallies])
        first = sizes * [not sitting.resit for sitting in self.sittings]
        return first / first.sum() if first.any() else sizes / sizes.sum()

    def scale(self, *, find_shifts: bool = True) -> Scale:
        return link(self.maxima, self.tallies, find_shifts=find_shifts)


def sharing_items(work: Work, version_ids: Sequence[int]) -> list[SittingRow]:
    """The sittings with results that count on any of these versions."""
    table = models.ItemCount
    shared = select(table.sitting_id).where(table.version_id.in_(version_ids), table.in_history)
    return sittings(work, models.Sitting.id.in_(shared))


def _mark_counts(work: Work, *conditions: ColumnElement[bool]) -> Ints:
    marks, item, version = models.MarkCount, models.ItemCount, models.ItemVersion
    return fetch_integers(
        work.connection,
        select(marks.sitting_id, item.version_id, version.max_ticks, marks.ticks, marks.responses)
        .join(item, and_(item.sitting_id == marks.sitting_id, item.position == marks.position))
        .join(version, version.id == item.version_id)
        .where(*conditions)
        .order_by(marks.sitting_id, marks.position, marks.ticks),
    )


def load_evidence(
    work: Work, wanted: Sequence[SittingRow], first: Sequence[tuple[int, int]] = ()
) -> Evidence:
    """`first` gives versions, as id and maximum, that get the first numbers, sat or not."""
    ids = [sitting.id for sitting in wanted]
    sitting, version, maximum, ticks, count = _mark_counts(
        work, models.MarkCount.sitting_id.in_(ids)
    )
    maxima = dict(first) | dict(zip(version.tolist(), maximum.tolist(), strict=True))
    evidence = Evidence(
        [], [], np.array([*maxima], np.int64), np.array([*maxima.values()], np.int64)
    )
    item = evidence.numbers(version.tolist())
    score = models.Score
    whose, totals, repeats = fetch_integers(
        work.connection,
        select(score.sitting_id, score.scale_ticks, func.count())
        .where(score.sitting_id.in_(ids), score.scale_ticks.is_not(None))
        .group_by(score.sitting_id, score.scale_ticks)
        .order_by(score.sitting_id, score.scale_ticks),
    )
    kept, tallies = [], []
    for row in wanted:
        own, scored = sitting == row.id, whose == row.id
        if own.any():
            kept.append(row)
            figures = count[own].astype(float), totals[scored], repeats[scored].astype(float)
            tallies.append(Tally(item[own], ticks[own], *figures))
    return replace(evidence, sittings=kept, tallies=tallies)


def recorded_marks(work: Work, version_ids: Sequence[int]) -> Tally:
    """Every mark that these versions have had, pooled."""
    current = select(models.Sitting.id).filter_by(status="current")
    _, version, _, ticks, count = _mark_counts(
        work, models.ItemCount.version_id.in_(version_ids), models.MarkCount.sitting_id.in_(current)
    )
    column = {version_id: column for column, version_id in enumerate(version_ids)}
    items = np.array([column[version_id] for version_id in version.tolist()], np.int64)
    return Tally.of_counts(items, ticks, count.astype(float))


def fullest_sittings(work: Work, version_ids: Sequence[int]) -> list[SittingRow]:
    """The sittings with candidates' marks on these versions, those with the most first."""
    table = models.ItemCount
    query = (
        select(table.sitting_id)
        .where(table.version_id.in_(version_ids), table.in_history, table.responses > 0)
        .group_by(table.sitting_id)
        .order_by(func.sum(table.responses).desc(), table.sitting_id)
    )
    rows = {sitting.id: sitting for sitting in sittings(work, ~models.Sitting.counts_only)}
    return [rows[sitting_id] for sitting_id in work.session.scalars(query) if sitting_id in rows]
