"""Searching and sorting the bank's items, a page at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import false, func, select

from itembank.domain.item import ItemStatus
from itembank.store import tables
from itembank.store.transaction import Transaction
from itembank.wording import fold

_ITEM, _FIELD, _WORDS = tables.item, tables.item_field, tables.item_words


@dataclass(frozen=True)
class Search:
    """An item must have every word, and one of each list of spellings. None asks nothing."""

    words: Sequence[str]
    topics: Sequence[str] | None
    tags: Sequence[str] | None
    fields: Mapping[str, Sequence[str]]
    status: ItemStatus | None
    own_ids: Sequence[int] = ()  # of items that belong to one exam, and were asked for by id


def _conditions(search: Search) -> list[Any]:
    asked_for = _ITEM.c.id.in_(search.own_ids) if search.own_ids else false()
    conditions: list[Any] = [_ITEM.c.local_exam_id.is_(None) | asked_for, ~_ITEM.c.deleted]
    if search.words:
        has = (_WORDS.c.words.contains(word, autoescape=True) for word in search.words)
        conditions += [
            _WORDS.c.item_id == _ITEM.c.id,
            *has,
        ]  # a join, so that a page can stop early
    if search.topics is not None:
        conditions.append(_ITEM.c.topic.in_(search.topics))
    if search.tags is not None:
        tagged = select(tables.item_tag.c.item_id).where(tables.item_tag.c.tag.in_(search.tags))
        conditions.append(_ITEM.c.id.in_(tagged))
    for name, values in search.fields.items():
        filed = select(_FIELD.c.item_id).where(
            _FIELD.c.folded == fold(name), _FIELD.c.value.in_(values)
        )
        conditions.append(_ITEM.c.id.in_(filed))
    if search.status:
        conditions.append(_ITEM.c.status == search.status)
    return conditions


def count(tx: Transaction, search: Search) -> int:
    return tx.value(select(func.count()).where(*_conditions(search)))


def item_ids(
    tx: Transaction,
    search: Search,
    column: str = "id",
    descending: bool = False,
    rows: range | None = None,
) -> list[int]:
    """Return the ids that fit a search, in the order of a column of the table of items."""
    order = [_ITEM.c[name] for name in dict.fromkeys((column, "id"))]
    query = select(_ITEM.c.id).where(*_conditions(search))
    query = query.order_by(*(key.desc() if descending else key for key in order))
    return tx.values(query if rows is None else query.slice(rows.start, rows.stop))


def _with_results() -> Any:
    counted = tables.item_version.c.id.in_(select(tables.item_count.c.version_id))
    return select(tables.item_version.c.item_id).where(tables.item_version.c.is_current, counted)


def sat(tx: Transaction, search: Search) -> list[tuple[int, int, int]]:
    """The id, current version and maximum of those that have results."""
    version = tables.item_version
    query = _with_results().add_columns(version.c.id, version.c.max_ticks)
    query = query.join(_ITEM, _ITEM.c.id == version.c.item_id).where(*_conditions(search))
    return [tuple(row) for row in tx.rows(query.order_by(version.c.item_id))]


def never_sat(tx: Transaction, search: Search, rows: range) -> list[int]:
    query = select(_ITEM.c.id).where(*_conditions(search), _ITEM.c.id.not_in(_with_results()))
    return tx.values(query.order_by(_ITEM.c.id).slice(rows.start, rows.stop))
