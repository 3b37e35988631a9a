"""The log. Writing to it is what takes the write lock, so no change goes unrecorded."""

import datetime as dt
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import aliased

from itembank.domain.log import LoggedChange
from itembank.store import tables
from itembank.store.transaction import Query, Transaction


class Subject(NamedTuple):
    """The names of what one change was about."""

    log_id: int
    exam: str | None
    cohort: str | None
    item: str | None


def now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(tzinfo=None, microsecond=0)


def record(
    tx: Transaction,
    action: str,
    *,
    reason: str | None = None,
    source: str | None = None,
    exams: Iterable[int] = (),
    cohort: int | None = None,
    items: Iterable[int] = (),
) -> LoggedChange:
    tx.lock()
    at = now()
    author = tx.actor or ""
    log_id = tx.insert(
        tables.Log, at=at, author=author, action=action, source=source, reason=reason
    )
    tx.logged.append(log_id)
    logged = LoggedChange(log_id, at, author, action, source, reason)
    point_at(tx, logged, exams=exams, cohort=cohort, items=items)
    return logged


def point_at(
    tx: Transaction,
    logged: LoggedChange,
    *,
    exams: Iterable[int] = (),
    cohort: int | None = None,
    items: Iterable[int] = (),
) -> None:
    """Add to what a change was about, such as rows that it has only now made."""
    rows: list[tuple[int | None, ...]] = [(logged.id, exam, cohort, None) for exam in exams]
    if cohort and not rows:
        rows.append((logged.id, None, cohort, None))
    rows += [(logged.id, None, None, item) for item in items]
    tx.insert_rows(tables.LogSubject, ("log_id", "exam_id", "cohort_id", "item_id"), rows)


def _changes() -> Query:
    return select(tables.Log).order_by(tables.Log.id)


def by_ids(tx: Transaction, ids: Iterable[int]) -> dict[int, LoggedChange]:
    return {row.id: LoggedChange(*row) for row in tx.rows_for(_changes(), tables.Log.id, ids)}


def by_id(tx: Transaction, log_id: int) -> LoggedChange:
    return by_ids(tx, [log_id])[log_id]


def changes(
    tx: Transaction, *, exam_id: int | None = None, item_id: int | None = None
) -> list[LoggedChange]:
    query = _changes()
    about = select(tables.LogSubject.log_id)
    if exam_id is not None:
        query = query.where(tables.Log.id.in_(about.filter_by(exam_id=exam_id)))
    if item_id is not None:
        query = query.where(tables.Log.id.in_(about.filter_by(item_id=item_id)))
    return [LoggedChange(*row) for row in tx.rows(query)]


def subjects(tx: Transaction) -> list[Subject]:
    subject = tables.LogSubject
    query = (
        select(subject.log_id, tables.Exam.code, tables.Cohort.code, tables.Item.code)
        .outerjoin_from(subject, tables.Exam, tables.Exam.id == subject.exam_id)
        .outerjoin(tables.Cohort, tables.Cohort.id == subject.cohort_id)
        .outerjoin(tables.Item, tables.Item.id == subject.item_id)
        .order_by(subject.id)
    )
    return [Subject(*row) for row in tx.rows(query)]


def cohorts_concerned(tx: Transaction) -> dict[int, int]:
    """The cohort of each change that was about one."""
    subject = tables.LogSubject
    query = select(subject.log_id, subject.cohort_id).where(subject.cohort_id.is_not(None))
    return dict(tx.rows(query.order_by(subject.id)))


def redact(tx: Transaction, log_id: int, *, reason: str | None, source: str | None) -> None:
    tx.change(update(tables.Log).filter_by(id=log_id).values(reason=reason, source=source))


def overtaking(tx: Transaction, seen: int) -> list[LoggedChange]:
    """Others' changes after the moment `seen`, to anything that this transaction has changed."""
    if not tx.logged:
        return []
    own, other = aliased(tables.LogSubject), aliased(tables.LogSubject)
    whole_cohort = own.exam_id.is_(None) | other.exam_id.is_(None)
    same = (
        own.exam_id == other.exam_id,
        own.item_id == other.item_id,
        (own.cohort_id == other.cohort_id) & whole_cohort,
    )
    between = own.log_id.in_(tx.logged), other.log_id > seen, other.log_id < min(tx.logged)
    ids = {
        n for each in same for n in tx.values(select(other.log_id).where(each, *between).distinct())
    }
    return list(by_ids(tx, sorted(ids)).values())
