"""Each item version's results, summed over sittings inside the database."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Double, case, cast, func, select

from itembank.bank.lookup import SittingRow
from itembank.measure.arrays import Floats, Ints
from itembank.measure.merit import History
from itembank.store import models
from itembank.store.bulk import fetch
from itembank.store.work import Work


def pooled(
    work: Work, version_ids: Sequence[int], maxima: Ints, sittings: Sequence[SittingRow]
) -> tuple[History, Floats]:
    """The history of these versions in these sittings, and in how many of them each counted."""
    table = models.ItemCount
    measured = case((table.discrimination.is_not(None), table.responses), else_=0)
    query = (
        select(
            table.version_id,
            func.count(),
            func.sum(table.responses),
            cast(func.sum(table.earned_ticks), Double),
            func.sum(table.variance * table.responses),
            func.coalesce(func.sum(table.discrimination * table.responses), 0),
            func.sum(measured),
        )
        .where(
            table.in_history, table.responses > 0, table.sitting_id.in_([s.id for s in sittings])
        )
        .group_by(table.version_id)
    )
    if len(version_ids) <= 1000:  # for more, summing every item is quicker than the list
        query = query.where(table.version_id.in_(version_ids))
    sums = {row[0]: row[1:] for batch in fetch(work.connection, query) for row in batch}
    rows = np.array([sums.get(version_id, (0,) * 6) for version_id in version_ids], float)
    uses, responses, earned, variance, discrimination, measured_responses = rows.reshape(-1, 6).T

    def per(total: Floats, count: Floats) -> Floats:
        return total / np.where(count > 0, count, np.nan)

    history = History(
        responses,
        per(earned, responses) / maxima,
        per(variance, responses),
        per(discrimination, measured_responses),
        measured_responses,
    )
    return history, uses
