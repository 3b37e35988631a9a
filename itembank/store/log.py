"""The log. Writing to it is what takes the write lock, so no change goes unrecorded.

Only `in_full` gives a private reason. Every other way to read an entry puts a pointer in its place.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import select, update

from itembank.domain.log import LoggedChange
from itembank.store import cohorts, tables
from itembank.store.transaction import Query, Transaction, remembered

_TIE = tables.log_candidate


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
    for_the_board: bool = False,
    source: str | None = None,
    exams: Iterable[int] = (),
    cohort: int | None = None,
    items: Iterable[int] = (),
) -> LoggedChange:
    """Add an entry. Unless its reason is `for_the_board`, go on to `tie` it to its candidates."""
    tx.lock()
    entry: dict[str, Any] = {"at": now(), "author": tx.actor or "", "action": action}
    entry |= {"source": source, "reason": reason, "for_the_board": for_the_board}
    log_id = tx.insert(tables.log, **entry)
    tx.logged.append(log_id)
    logged = LoggedChange(log_id, **entry).without_private_words()
    point_at(tx, logged, exams=exams, cohort=cohort, items=items)
    return logged


def tie(tx: Transaction, logged: LoggedChange, cohort_id: int, candidates: Iterable[str]) -> None:
    """Record which candidates an entry's reason concerns, if it has a private one."""
    if logged.reason and not logged.for_the_board:
        ids = cohorts.candidate_ids(tx, cohort_id)
        rows = sorted({(logged.id, ids[code]) for code in candidates})
        tx.insert_rows(_TIE, ("log_id", "candidate_id"), rows)


def share_ties(tx: Transaction, others: Mapping[int, int]) -> None:
    """Tie each reason that concerns one of these candidates to another as well, by their ids."""
    query = select(_TIE.c.log_id, _TIE.c.candidate_id).order_by(*_TIE.c)
    rows = tx.rows_for(query, _TIE.c.candidate_id, {*others, *others.values()})
    tied = {tuple(row) for row in rows}
    shared = {(log_id, others[whom]) for log_id, whom in tied if whom in others}
    tx.insert_rows(_TIE, ("log_id", "candidate_id"), sorted(shared - tied))


def ties(tx: Transaction, cohort_id: int) -> dict[int, set[int]]:
    """Return the ids of a cohort's candidates whom each private reason concerns, by its entry."""
    query = select(_TIE.c.log_id, _TIE.c.candidate_id).join(tables.candidate)
    concerned = defaultdict(set)
    for log_id, candidate_id in tx.rows(query.filter_by(cohort_id=cohort_id).order_by(*_TIE.c)):
        concerned[log_id].add(candidate_id)
    return dict(concerned)


def concerned_since(tx: Transaction, cohort_id: int, moment: int) -> set[str]:
    """Return the candidates whom a private reason has concerned since a moment."""
    query = select(tables.candidate.c.code).filter_by(cohort_id=cohort_id).join(_TIE)
    return set(tx.values(query.where(_TIE.c.log_id > moment).order_by(tables.candidate.c.code)))


def make_private(tx: Transaction, log_id: int) -> None:
    """Take from the board a reason that has proved to name a candidate."""
    tx.change(update(tables.log).filter_by(id=log_id).values(for_the_board=False))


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
    tx.insert_rows(tables.log_subject, ("log_id", "exam_id", "cohort_id", "item_id"), rows)


def _changes() -> Query:
    return select(tables.log).order_by(tables.log.c.id)


def by_ids(tx: Transaction, ids: Iterable[int]) -> dict[int, LoggedChange]:
    rows = tx.rows_for(_changes(), tables.log.c.id, ids)
    return {row.id: LoggedChange(*row).without_private_words() for row in rows}


@remembered
def by_id(tx: Transaction, log_id: int) -> LoggedChange:
    return by_ids(tx, [log_id])[log_id]


def in_full(
    tx: Transaction,
    *,
    exam_id: int | None = None,
    item_id: int | None = None,
    ids: Iterable[int] | None = None,
) -> list[LoggedChange]:
    """Return the officer's log, with its private reasons unless this is for a meeting."""
    query = _changes() if ids is None else _changes().where(tables.log.c.id.in_(ids))
    about = select(tables.log_subject.c.log_id)
    if exam_id is not None:
        query = query.where(tables.log.c.id.in_(about.filter_by(exam_id=exam_id)))
    if item_id is not None:
        query = query.where(tables.log.c.id.in_(about.filter_by(item_id=item_id)))
    entries = [LoggedChange(*row) for row in tx.rows(query)]
    return [entry.without_private_words() for entry in entries] if tx.in_a_meeting else entries


def subjects(tx: Transaction) -> list[Subject]:
    subject = tables.log_subject
    query = (
        select(subject.c.log_id, tables.exam.c.code, tables.cohort.c.code, tables.item.c.code)
        .outerjoin_from(subject, tables.exam, tables.exam.c.id == subject.c.exam_id)
        .outerjoin(tables.cohort, tables.cohort.c.id == subject.c.cohort_id)
        .outerjoin(tables.item, tables.item.c.id == subject.c.item_id)
        .order_by(subject.c.id)
    )
    return [Subject(*row) for row in tx.rows(query)]


def cohorts_concerned(tx: Transaction) -> dict[int, int]:
    """The cohort of each change that was about one."""
    subject = tables.log_subject
    query = select(subject.c.log_id, subject.c.cohort_id).where(subject.c.cohort_id.is_not(None))
    return dict(tx.rows(query.order_by(subject.c.id)))


def redact(tx: Transaction, log_id: int, *, reason: str | None, source: str | None) -> None:
    tx.change(update(tables.log).filter_by(id=log_id).values(reason=reason, source=source))


def overtaking(tx: Transaction, seen: int) -> list[LoggedChange]:
    """Others' changes after the moment `seen`, to anything that this transaction has changed."""
    if not tx.logged:
        return []
    own, other = tables.log_subject.alias(), tables.log_subject.alias()
    whole_cohort = own.c.exam_id.is_(None) | other.c.exam_id.is_(None)
    edit = tables.item_edit
    edited = select(edit).where(edit.c.log_id == other.c.log_id, edit.c.item_id == other.c.item_id)
    same = (
        own.c.exam_id == other.c.exam_id,
        (own.c.item_id == other.c.item_id) & edited.exists(),  # and not only commented on
        (own.c.cohort_id == other.c.cohort_id) & whole_cohort,
    )
    between = own.c.log_id.in_(tx.logged), other.c.log_id > seen, other.c.log_id < min(tx.logged)
    ids = {
        n
        for column in same
        for n in tx.values(select(other.c.log_id).where(column, *between).distinct())
    }
    return list(by_ids(tx, sorted(ids)).values())
