"""The sums that are kept of each sitting, and their totals over sittings."""

import datetime as dt
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Double, Table, case, cast, delete, false, func, or_, select

from itembank.domain.arrays import Floats, Ints
from itembank.domain.counts import ItemCount, MarkCount, Score, SittingCounts
from itembank.domain.sitting import Sitting, SittingStatus
from itembank.store import exposure, filing, tables
from itembank.store.transaction import Query, Transaction, remembered

_COUNT, _MARKS, _SCORE = tables.item_count, tables.mark_count, tables.score
_VERSION = tables.item_version
_SUM_ALL_FROM = 1000  # versions; for more, summing every item is quicker than the list


class ItemResult(NamedTuple):
    """One item in one sitting."""

    sitting_id: int
    item_id: int
    version_id: int
    in_history: bool
    responses: int
    earned_ticks: int
    discrimination: float | None
    leaked: bool


class PooledSums(NamedTuple):
    """For each version. Variance and discrimination are weighted by responses."""

    sittings: Floats
    responses: Floats
    earned_ticks: Floats
    variance: Floats
    discrimination: Floats
    discrimination_responses: Floats


class MarkCounts(NamedTuple):
    """How often each mark was given, with an entry for each sitting, version and mark."""

    sitting_id: Ints
    version_id: Ints
    max_ticks: Ints
    ticks: Ints
    responses: Ints


class TopicResult(NamedTuple):
    """One topic in one sitting."""

    topic: str | None
    sitting_id: int
    items: int
    responses: int
    successes: float


def _ids(sittings: Iterable[Sitting]) -> list[int]:
    return [sitting.id for sitting in sittings]


def _of(table: Table, columns: Sequence[str], sitting: Sitting) -> Query:
    every = table.c
    query = select(*(every[name] for name in columns)).where(every.sitting_id == sitting.id)
    return query.order_by(*table.primary_key)


def items_of(tx: Transaction, sitting: Sitting) -> list[ItemCount]:
    return [ItemCount(*row) for row in tx.rows(_of(_COUNT, ItemCount._fields, sitting))]


def scores_of(tx: Transaction, sitting: Sitting) -> list[Score]:
    return [Score(*row) for row in tx.rows(_of(_SCORE, Score._fields, sitting))]


def of_sitting(tx: Transaction, sitting: Sitting) -> SittingCounts:
    marks = [MarkCount(*row) for row in tx.rows(_of(_MARKS, MarkCount._fields, sitting))]
    return SittingCounts(items_of(tx, sitting), marks, scores_of(tx, sitting))


def put(tx: Transaction, sitting: Sitting, counts: SittingCounts) -> None:
    for table, columns, rows in (
        (_COUNT, ItemCount._fields, counts.items),
        (_MARKS, MarkCount._fields, counts.marks),
        (_SCORE, Score._fields, counts.scores),
    ):
        tx.change(delete(table).filter_by(sitting_id=sitting.id))
        tx.insert_rows(table, ("sitting_id", *columns), ((sitting.id, *row) for row in rows))


def _leaked(tx: Transaction) -> ColumnElement[bool]:
    """Whether a count is of an item that its cohort had seen."""
    conditions = (
        _COUNT.c.sitting_id.in_(select(tables.sitting.c.id).filter_by(cohort_id=cohort_id))
        & _COUNT.c.version_id.in_(sorted(version_ids))
        for cohort_id, version_ids in exposure.versions_by_cohort(tx).items()
    )
    return or_(false(), *conditions)


def results_on(tx: Transaction, item_ids: Sequence[int]) -> list[ItemResult]:
    """Return the results of every version of these items, in every sitting on record."""
    query = (
        select(
            _COUNT.c.sitting_id,
            _VERSION.c.item_id,
            _COUNT.c.version_id,
            _COUNT.c.in_history,
            _COUNT.c.responses,
            _COUNT.c.earned_ticks,
            _COUNT.c.discrimination,
            _leaked(tx),
        )
        .join(_VERSION, _VERSION.c.id == _COUNT.c.version_id)
        .order_by(_COUNT.c.sitting_id, _COUNT.c.position)
    )
    return [ItemResult(*row) for row in tx.rows_for(query, _VERSION.c.item_id, item_ids)]


def pooled(
    tx: Transaction, version_ids: Sequence[int | None], sittings: Sequence[Sitting]
) -> PooledSums:
    """A version that is not stored yet has no history."""
    measured = case((_COUNT.c.discrimination.is_not(None), _COUNT.c.responses), else_=0)
    query = (
        select(
            _COUNT.c.version_id,
            func.count(),
            func.sum(_COUNT.c.responses),
            cast(func.sum(_COUNT.c.earned_ticks), Double),
            func.sum(_COUNT.c.variance * _COUNT.c.responses),
            func.coalesce(func.sum(_COUNT.c.discrimination * _COUNT.c.responses), 0),
            func.sum(measured),
        )
        .where(_COUNT.c.in_history, _COUNT.c.responses > 0, _COUNT.c.sitting_id.in_(_ids(sittings)))
        .where(~_leaked(tx))
        .group_by(_COUNT.c.version_id)
        .order_by(_COUNT.c.version_id)
    )
    if len(version_ids) <= _SUM_ALL_FROM:
        query = query.where(
            _COUNT.c.version_id.in_([version_id for version_id in version_ids if version_id])
        )
    sums = {row[0]: row[1:] for batch in tx.batches(query) for row in batch}
    nothing = (0,) * len(PooledSums._fields)
    rows = np.array([sums.get(version_id, nothing) for version_id in version_ids], float)
    return PooledSums(*rows.reshape(-1, len(nothing)).T)


def _mark_counts(tx: Transaction, *conditions: ColumnElement[bool]) -> MarkCounts:
    same_item = (_COUNT.c.sitting_id == _MARKS.c.sitting_id) & (
        _COUNT.c.position == _MARKS.c.position
    )
    query = (
        select(
            _MARKS.c.sitting_id,
            _COUNT.c.version_id,
            _VERSION.c.max_ticks,
            _MARKS.c.ticks,
            _MARKS.c.responses,
        )
        .join(_COUNT, same_item)
        .join(_VERSION, _VERSION.c.id == _COUNT.c.version_id)
        .where(*conditions)
        .order_by(_MARKS.c.sitting_id, _MARKS.c.position, _MARKS.c.ticks)
    )
    return MarkCounts(*tx.integers(query))


def marks_in(tx: Transaction, sittings: Sequence[Sitting]) -> MarkCounts:
    """Each sitting is read once, since one resit's history is most of the next one's."""
    known, wanted = _marks_read(tx), sorted(set(_ids(sittings)))
    if unread := [sitting_id for sitting_id in wanted if sitting_id not in known]:
        counts = np.array(_mark_counts(tx, _MARKS.c.sitting_id.in_(unread)))
        parts = np.split(counts, np.searchsorted(counts[0], unread[1:]), axis=1)
        known.update(zip(unread, parts, strict=True))
    nothing = np.zeros((len(MarkCounts._fields), 0), np.int64)
    return MarkCounts(
        *np.concatenate([nothing, *(known[sitting_id] for sitting_id in wanted)], axis=1)
    )


@remembered
def _marks_read(tx: Transaction) -> dict[int, Ints]:
    """Return a store of marks by sitting. `marks_in` fills it, and a write empties it."""
    return {}


def marks_on(tx: Transaction, version_ids: Sequence[int]) -> MarkCounts:
    """Return the counts of marks on these versions, in current sittings."""
    current = select(tables.sitting.c.id).filter_by(status=SittingStatus.CURRENT)
    return _mark_counts(tx, _COUNT.c.version_id.in_(version_ids), _MARKS.c.sitting_id.in_(current))


def totals_in(tx: Transaction, sittings: Sequence[Sitting]) -> Ints:
    """Three arrays: a sitting's id, a total on the items in history, and how many had it."""
    return tx.integers(
        select(_SCORE.c.sitting_id, _SCORE.c.scale_ticks, func.count())
        .where(_SCORE.c.sitting_id.in_(_ids(sittings)), _SCORE.c.scale_ticks.is_not(None))
        .group_by(_SCORE.c.sitting_id, _SCORE.c.scale_ticks)
        .order_by(_SCORE.c.sitting_id, _SCORE.c.scale_ticks)
    )


def score_spreads(tx: Transaction, sittings: Sequence[Sitting]) -> Floats:
    """Return each sitting's candidates, mean score, mean square, and ticks on offer."""
    share = cast(_SCORE.c.ticks, Double) / _SCORE.c.available_ticks
    offered = func.avg(cast(_SCORE.c.available_ticks, Double))
    query = select(func.count(), func.avg(share), func.avg(share * share), offered).where(
        _SCORE.c.sitting_id.in_(_ids(sittings)), _SCORE.c.available_ticks > 0
    )
    rows = tx.rows(query.group_by(_SCORE.c.sitting_id).order_by(_SCORE.c.sitting_id))
    return np.array(rows, float).reshape(-1, 4)


def responses_by_item(tx: Transaction) -> Ints:
    """Three arrays: a sitting's id, a version's id, and the responses that count for it."""
    query = select(_COUNT.c.sitting_id, _COUNT.c.version_id, _COUNT.c.responses)
    return tx.integers(query.where(_COUNT.c.in_history))


def responses_by_sitting(tx: Transaction, version_ids: Sequence[int]) -> dict[int, int]:
    query = (
        select(_COUNT.c.sitting_id, func.sum(_COUNT.c.responses))
        .where(_COUNT.c.version_id.in_(version_ids), _COUNT.c.in_history, _COUNT.c.responses > 0)
        .group_by(_COUNT.c.sitting_id)
        .order_by(_COUNT.c.sitting_id)
    )
    return dict(tx.rows(query))


def last_used(tx: Transaction, sittings: Sequence[Sitting]) -> dict[int, dt.date]:
    """Return, for each item that these sittings had, the first day of the latest."""
    query = (
        select(_VERSION.c.item_id, func.max(tables.sitting.c.first_day))
        .join_from(_COUNT, _VERSION, _VERSION.c.id == _COUNT.c.version_id)
        .join(tables.sitting, tables.sitting.c.id == _COUNT.c.sitting_id)
        .where(tables.sitting.c.id.in_(_ids(sittings)))
        .group_by(_VERSION.c.item_id)
    )
    return dict(tx.rows(query))


def _with_items(*columns: Any) -> Query:
    return (
        select(*columns)
        .join_from(_COUNT, _VERSION, _VERSION.c.id == _COUNT.c.version_id)
        .join(tables.item, tables.item.c.id == _VERSION.c.item_id)
        .where(_COUNT.c.in_history)
    )


def share_earned(
    tx: Transaction, sitting: Sitting, topics: Sequence[str] = (), by: str | None = None
) -> float | None:
    """Return the share earned in a sitting, of all its marks or those on some topics or values."""
    query = _with_items(
        func.sum(_COUNT.c.earned_ticks), func.sum(_COUNT.c.responses * _VERSION.c.max_ticks)
    ).where(_COUNT.c.sitting_id == sitting.id)
    if topics:
        query = query.where(filing.value_column(by).in_(topics))
    ((earned, available),) = tx.rows(query)
    return float(earned / available) if available else None


def by_topic(tx: Transaction, sittings: Sequence[Sitting], by: str | None) -> list[TopicResult]:
    successes = func.sum(cast(_COUNT.c.earned_ticks, Double) / _VERSION.c.max_ticks)
    query = (
        _with_items(
            filing.value_column(by).label("filed_under"),
            _COUNT.c.sitting_id,
            func.count(),
            func.sum(_COUNT.c.responses),
            successes,
        )
        .where(_COUNT.c.responses > 0, _COUNT.c.sitting_id.in_(_ids(sittings)))
        .group_by("filed_under", _COUNT.c.sitting_id)
    )
    return [TopicResult(*row) for row in tx.rows(query)]
