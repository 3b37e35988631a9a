"""How each item has done."""

from collections.abc import Sequence
from math import isnan

import numpy as np
from sqlalchemy import func, select

from itembank.bank.evidence import Evidence, load_evidence, sharing_items
from itembank.bank.history.filters import chosen_sittings, chosen_topics
from itembank.bank.lookup import get_item
from itembank.bank.papers import full_name, versions
from itembank.bank.pooling import pooled
from itembank.marks import to_marks
from itembank.measure.arrays import Z95
from itembank.measure.bayesian import share_interval
from itembank.measure.linking import Scale
from itembank.options import Filters
from itembank.results.history import ItemHistory, ItemRecord, ItemsHistory, ItemSitting, ShiftedItem
from itembank.store import models
from itembank.store.work import Work

_OVERUSED_FROM = 3
_SOUND = 0.2  # the usual floor for an item's correlation with the rest


def items_history(work: Work, filters: Filters) -> ItemsHistory:
    chosen = chosen_sittings(work, filters)
    topics = chosen_topics(work, filters)
    item = models.Item
    version = models.ItemVersion
    count = models.ItemCount
    sitting = models.Sitting
    query = (
        select(
            item.id,
            item.code,
            models.Exam.code,
            item.topic,
            item.status,
            version.id,
            version.max_ticks,
        )
        .join_from(item, version, (version.item_id == item.id) & version.is_current)
        .outerjoin(models.Exam, models.Exam.id == item.local_exam_id)
        .where(*([item.topic.in_(topics)] if topics else []))
        .order_by(item.id)
    )
    last_days = (
        select(version.item_id, func.max(sitting.first_day))
        .join_from(count, version, version.id == count.version_id)
        .join(sitting, sitting.id == count.sitting_id)
        .where(sitting.id.in_([each.id for each in chosen]))
        .group_by(version.item_id)
    )
    dates = {each.period.first: str(each.period) for each in chosen}
    last_used = {item_id: dates[day] for item_id, day in work.connection.execute(last_days)}
    # A numbered question, or any item when sittings are singled out, is listed only if it was sat.
    narrowed = bool(filters.exam or filters.cohort)
    rows = [
        r
        for r in work.connection.execute(query).all()
        if r[0] in last_used or not (r[2] or narrowed)
    ]
    ids = [row[5] for row in rows]
    maxima = np.array([row[6] for row in rows], np.int64)
    history, uses = pooled(work, ids, maxima, [each for each in chosen if not each.resit])
    successes = np.round(np.nan_to_num(history.facility) * history.responses, 9)
    overused = uses >= max(_OVERUSED_FROM, 2 * np.median(uses[uses > 0]) if uses.any() else 0)
    poor = history.discrimination + Z95 / np.sqrt(history.discrimination_responses.clip(1)) < _SOUND
    columns = (
        uses.astype(int),
        successes,
        history.responses - successes,
        history.facility,
        history.discrimination,
        overused,
        poor,
    )
    records = []
    for row, (used, won, lost, facility, r, too_often, weak) in zip(
        rows, zip(*(c.tolist() for c in columns), strict=True), strict=True
    ):
        item_id, code, exam, topic, status, *_ = row
        flags = (
            ("unused",) * (item_id not in last_used) + ("overused",) * too_often + ("poor",) * weak
        )
        figures = (None if isnan(facility) else facility, None if isnan(r) else r)
        records.append(
            ItemRecord(
                full_name(code, exam),
                topic,
                status,
                used,
                won,
                lost,
                *figures,
                last_used.get(item_id),
                flags,
            )
        )
    return ItemsHistory(items=tuple(records))


def item_history(work: Work, name: str, filters: Filters) -> ItemHistory:
    item = get_item(work, name)
    own = {version.id: version for version in versions(work, models.ItemVersion.item_id == item.id)}
    counts = select(models.ItemCount).where(models.ItemCount.version_id.in_(own))
    by_sitting = {row.sitting_id: row for row in work.session.scalars(counts)}
    expected: dict[int, float] = {}
    shifted: list[ShiftedItem] = []
    for group in load_evidence(work, sharing_items(work, list(own))).groups():
        scale = group.scale()
        shifted += shifted_items(work, group, scale, list(own))
        for number in group.numbers(own):
            rows = np.flatnonzero(scale.item == number)
            # The first curve is the item as it was before any shift.
            for sitting in scale.sitting[rows] if len(rows) > 1 else []:
                cohort = np.eye(len(group.sittings))[sitting]
                marks = max(scale.expected(scale.curve[rows[:1]], cohort)[0, 0], 0)
                expected[group.sittings[sitting].id] = float(marks / to_marks(group.maxima[number]))
    records = []
    for sitting in chosen_sittings(work, filters):
        if row := by_sitting.get(sitting.id):
            won = row.earned_ticks / own[row.version_id].max_ticks
            records.append(
                ItemSitting(
                    **sitting.name,
                    version=own[row.version_id].number,
                    counted=row.in_history and not sitting.resit,
                    responses=row.responses,
                    facility=won / row.responses if row.responses else None,
                    interval=share_interval(won, row.responses) if row.responses else None,
                    expected_facility=expected.get(sitting.id),
                    discrimination=row.discrimination,
                )
            )
    name = next(iter(own.values())).name
    return ItemHistory(
        item=name, status=item.status, sittings=tuple(records), shifted=tuple(shifted)
    )


def shifted_items(
    work: Work, group: Evidence, scale: Scale, only: Sequence[int] | None = None
) -> list[ShiftedItem]:
    shifts = {int(group.version_ids[shift.item]): shift for shift in scale.shifts}
    wanted = [version_id for version_id in shifts if only is None or version_id in only]
    found = []
    for version in versions(work, models.ItemVersion.id.in_(wanted)):
        shift = shifts[version.id]
        sitting = group.sittings[shift.sitting]
        when = f"from {sitting} on" if shift.lasting else f"in {sitting} alone"
        why = "It may have leaked." if shift.logits > 0 else "Check its key and the teaching."
        finding = f"{version.name} was {'easier' if shift.logits > 0 else 'harder'} {when}. {why}"
        since = str(sitting.period)
        found.append(
            ShiftedItem(
                item=version.name,
                since=since,
                logits=shift.logits,
                lasting=shift.lasting,
                finding=finding,
            )
        )
    return found
