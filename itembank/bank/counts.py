"""The derived tables: counts by item and by mark, and each candidate's total."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import delete

from itembank.bank.marked import Marked
from itembank.bank.responses import Counts, candidate_ids
from itembank.marks import TICKS
from itembank.measure.arrays import correlations, defined
from itembank.store import models
from itembank.store.bulk import insert_rows
from itembank.store.work import Work

Rows = list[tuple[object, ...]]
DERIVED = (models.ItemCount, models.MarkCount, models.Score)
_COLUMNS_AT_ONCE = 50


def derive(work: Work, marked: Marked) -> list[Rows]:
    """The rows of each of `DERIVED`, in the order of their columns, less the sitting's id."""
    versions = [version.id for version in marked.versions]
    head = [(column + 1, versions[column], bool(ok)) for column, ok in enumerate(marked.measuring)]
    if isinstance(marked.imported, Counts):
        figures, marks = _from_counts(marked, marked.imported)
        scores: Rows = []
    else:
        figures = _item_figures(marked)
        marks = _mark_counts(marked)
        scores = _scores(work, marked)
    return [[(*start, *rest) for start, rest in zip(head, figures, strict=True)], marks, scores]


def recount(work: Work, marked: Marked) -> None:
    sitting = marked.sitting
    for table, rows in zip(DERIVED, derive(work, marked), strict=True):
        work.session.execute(delete(table).filter_by(sitting_id=sitting.id))
        columns = table.__table__.c.keys()
        insert_rows(work.connection, table.__tablename__, columns, ((sitting.id, *r) for r in rows))


def _from_counts(marked: Marked, counts: Counts) -> tuple[Rows, Rows]:
    figures: Rows = []
    marks: Rows = []
    rows = zip(
        counts.successes.tolist(), counts.failures.tolist(), marked.paper.versions, strict=True
    )
    for column, (won, lost, version) in enumerate(rows):
        variance = won * lost / max(won + lost, 1) ** 2
        figures.append((won + lost, won * version.max_ticks, variance, None))
        # Counts do not say how part marks fell, so only one-mark items can join the scale.
        if marked.measuring[column] and version.max_ticks == TICKS:
            marks += [(column + 1, ticks, n) for ticks, n in ((0, lost), (TICKS, won)) if n]
    return figures, marks


def _item_figures(marked: Marked) -> Rows:
    responses, maxima = marked.responses, marked.paper.maxima
    totals = responses.ticks @ marked.measuring / TICKS
    rows: Rows = []
    for start in range(0, len(maxima), _COLUMNS_AT_ONCE):
        part = slice(start, start + _COLUMNS_AT_ONCE)
        ticks = responses.ticks[:, part]
        seen = responses.presented[:, part].sum(axis=0)
        # Net of penalties, like the totals that the pass mark is applied to.
        earned = ticks.sum(axis=0).clip(0)
        shares = ticks / maxima[part]
        divisor = np.maximum(seen, 1)
        variance = (shares**2).sum(axis=0) / divisor - (shares.sum(axis=0) / divisor) ** 2
        rest = totals[:, None] - ticks / TICKS * marked.measuring[part]
        discrimination: Iterable[float | None] = [None] * len(seen)
        if marked.one_paper and len(responses) > 2:
            discrimination = map(defined, correlations(shares, rest))
        figures = seen.tolist(), earned.tolist(), variance.clip(0).tolist()
        rows += zip(*figures, discrimination, strict=True)
    return rows


def _mark_counts(marked: Marked) -> Rows:
    tally = marked.tally
    positions = np.flatnonzero(marked.measuring)[tally.item] + 1
    counts = tally.count.astype(int)
    return list(zip(positions.tolist(), tally.ticks.tolist(), counts.tolist(), strict=True))


def _scores(work: Work, marked: Marked) -> Rows:
    responses = marked.responses
    ids = candidate_ids(work, marked.sitting.cohort_id)
    available = responses.presented @ (marked.paper.maxima * marked.kept)
    on_scale = (responses.ticks @ marked.measuring).tolist()
    return list(
        zip(
            [ids[candidate] for candidate in responses.candidates],
            marked.totals.tolist(),
            available.tolist(),
            on_scale if len(marked.tally.totals) else [None] * len(responses),
            strict=True,
        )
    )
