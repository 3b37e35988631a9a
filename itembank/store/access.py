"""The access log: sign-ins, refusals, and who opened what. It has no secret and no candidate."""

import datetime as dt
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import func, select, update

from itembank.domain.staff import Access
from itembank.store import tables
from itembank.store.log import now
from itembank.store.staff_tables import access_entry as _ENTRY
from itembank.store.staff_tables import staff as _STAFF
from itembank.store.transaction import Transaction


def add(tx: Transaction, event: Access, **facts: object) -> int:
    return tx.insert(_ENTRY, at=now(), event=event, **facts)


def amend(tx: Transaction, entry_id: int, event: Access) -> None:
    tx.change(update(_ENTRY).filter_by(id=entry_id).values(event=event))


def count(
    tx: Transaction, events: Collection[Access], within: dt.timedelta, **facts: object
) -> int:
    query = select(func.count(_ENTRY.c.id)).filter_by(**facts)
    return tx.value(query.where(_ENTRY.c.event.in_(events), _ENTRY.c.at > now() - within))


def entries(
    tx: Transaction, exam_id: int | None, item_ids: Collection[int], most: int | None
) -> Sequence[Any]:
    """Return the latest first. For an exam, also those of anything that has one of its items."""
    exam, item = tables.exam.c.code.label("exam"), tables.item.c.code.label("item")
    query = (
        select(_ENTRY, _STAFF.c.email, exam, item)
        .outerjoin(_STAFF, _STAFF.c.id == _ENTRY.c.staff_id)
        .outerjoin(tables.exam, tables.exam.c.id == _ENTRY.c.exam_id)
        .outerjoin(tables.item, tables.item.c.id == _ENTRY.c.item_id)
    )
    if exam_id is not None:
        unnamed = _ENTRY.c.exam_id.is_(None) & _ENTRY.c.item_id.is_(None)
        of_the_bank = unnamed & (_ENTRY.c.event == Access.DOWNLOADED)
        of_the_exam = (_ENTRY.c.exam_id == exam_id) | _ENTRY.c.item_id.in_(item_ids)
        place, version = tables.exam_item, tables.item_version
        sharing = select(place.c.exam_id).join(version, version.c.id == place.c.version_id)
        of_another = _ENTRY.c.exam_id.in_(sharing.where(version.c.item_id.in_(item_ids)))
        query = query.where(of_the_exam | of_another | of_the_bank)
    return tx.rows(query.order_by(_ENTRY.c.id.desc()).limit(most))
