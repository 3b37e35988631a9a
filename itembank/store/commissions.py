"""Requests for items, who wrote each item, and its reviews."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Select, Table, delete, func, select, update

from itembank.domain.log import LoggedChange
from itembank.domain.staff import Authorship, Commission, ItemReview, Writing
from itembank.store import tables
from itembank.store.staff_tables import authorship as _AUTHORSHIP
from itembank.store.staff_tables import commission as _COMMISSION
from itembank.store.staff_tables import item_review as _REVIEW
from itembank.store.transaction import Transaction

_AUTHORSHIPS = (
    select(_AUTHORSHIP).join(tables.item).where(~tables.item.c.deleted).order_by(tables.item.c.id)
)


def _with_its_words(table: Table) -> Select[Any]:
    """Return its rows with their words from the log, unless an erasure has made those private."""
    log = tables.log
    is_its_entry = (log.c.id == table.c.log_id) & log.c.for_the_board
    columns = (column for column in table.c if column is not table.c.log_id)
    return select(*columns, log.c.reason).outerjoin_from(table, log, is_its_entry)


_COMMISSIONS = _with_its_words(_COMMISSION).order_by(_COMMISSION.c.due, _COMMISSION.c.id)
_REVIEWS = _with_its_words(_REVIEW).order_by(_REVIEW.c.id)


def commissions(tx: Transaction, **wanted: object) -> list[Commission]:
    rows = tx.rows(_COMMISSIONS.where(*(_COMMISSION.c[name] == wanted[name] for name in wanted)))
    return [replace(Commission(*row), cell=tuple(map(tuple, row.cell))) for row in rows]


def add_commission(
    tx: Transaction,
    user_id: int,
    cell: Sequence[tuple[str, str]],
    items: int,
    due: dt.date,
    brief: LoggedChange | None,
) -> None:
    terms = {"cell": cell, "items": items, "due": due, "log_id": brief and brief.id}
    tx.insert(_COMMISSION, staff_id=user_id, is_open=True, **terms)


def close_commission(tx: Transaction, commission_id: int) -> None:
    tx.change(update(_COMMISSION).filter_by(id=commission_id).values(is_open=False))


def authorships(tx: Transaction, item_ids: Iterable[int]) -> dict[int, Authorship]:
    rows = tx.rows_for(_AUTHORSHIPS, _AUTHORSHIP.c.item_id, item_ids)
    return {row.item_id: Authorship(*row) for row in rows}


def written_by(tx: Transaction, user_id: int | None) -> list[Authorship]:
    """Return one author's items, or else everyone's."""
    whose = [] if user_id is None else [_AUTHORSHIP.c.staff_id == user_id]
    return [Authorship(*row) for row in tx.rows(_AUTHORSHIPS.where(*whose))]


def unfinished(tx: Transaction, item_ids: Iterable[int]) -> list[Authorship]:
    stored = authorships(tx, item_ids).values()
    return [authorship for authorship in stored if authorship.stage is not Writing.FINISHED]


def how_many_written(tx: Transaction) -> int:
    return tx.value(select(func.count(_AUTHORSHIP.c.item_id)))


def set_authorship(tx: Transaction, authorship: Authorship) -> None:
    facts = {"staff_id": authorship.user_id, "commission_id": authorship.commission_id}
    facts |= {"turn": authorship.turn}
    changed = (
        update(_AUTHORSHIP)
        .filter_by(item_id=authorship.item_id)
        .values(**facts, stage=authorship.stage)
    )
    if not tx.change(changed).rowcount:
        tx.insert(_AUTHORSHIP, item_id=authorship.item_id, stage=authorship.stage, **facts)


def reviews_of(tx: Transaction, item_ids: Iterable[int]) -> list[ItemReview]:
    return [ItemReview(*row) for row in tx.rows_for(_REVIEWS, _REVIEW.c.item_id, item_ids)]


def reviews_by(tx: Transaction, user_id: int) -> list[ItemReview]:
    return [ItemReview(*row) for row in tx.rows(_REVIEWS.where(_REVIEW.c.staff_id == user_id))]


def ask_for_review(tx: Transaction, authorship: Authorship, user_id: int, due: dt.date) -> None:
    tx.insert(_REVIEW, item_id=authorship.item_id, staff_id=user_id, turn=authorship.turn, due=due)


def drop_reviews_not_given(tx: Transaction, item_id: int) -> None:
    tx.change(delete(_REVIEW).filter_by(item_id=item_id, approves=None))


def ask_again(tx: Transaction, authorship: Authorship) -> None:
    """Take back the approvals of this turn. Their comments stay in the log."""
    given = update(_REVIEW).filter_by(
        item_id=authorship.item_id, turn=authorship.turn, approves=True
    )
    tx.change(given.values(approves=None, log_id=None))


def give_review(tx: Transaction, review_id: int, approves: bool, logged: LoggedChange) -> None:
    tx.change(update(_REVIEW).filter_by(id=review_id).values(approves=approves, log_id=logged.id))
