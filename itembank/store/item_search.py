"""Searching and sorting the bank's items, a page at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from itembank.domain.item import ItemStatus
from itembank.store import tables
from itembank.store.transaction import Transaction
from itembank.wording import fold

_Item, _Field, _Words = tables.Item, tables.ItemField, tables.ItemWords


@dataclass(frozen=True)
class Search:
    """An item must have every word, and one of each list of spellings. None asks nothing."""

    words: Sequence[str]
    topics: Sequence[str] | None
    tags: Sequence[str] | None
    fields: Mapping[str, Sequence[str]]
    status: ItemStatus | None


def _conditions(search: Search) -> list[Any]:
    found: list[Any] = [_Item.local_exam_id.is_(None)]
    if search.words:
        has = (_Words.words.contains(word, autoescape=True) for word in search.words)
        found.append(_Item.id.in_(select(_Words.item_id).where(*has)))
    if search.topics is not None:
        found.append(_Item.topic.in_(search.topics))
    if search.tags is not None:
        tagged = select(tables.ItemTag.item_id).where(tables.ItemTag.tag.in_(search.tags))
        found.append(_Item.id.in_(tagged))
    for name, values in search.fields.items():
        filed = select(_Field.item_id).where(_Field.folded == fold(name), _Field.value.in_(values))
        found.append(_Item.id.in_(filed))
    if search.status:
        found.append(_Item.status == search.status)
    return found


def count(tx: Transaction, search: Search) -> int:
    return tx.value(select(func.count()).where(*_conditions(search)))


def item_ids(
    tx: Transaction,
    search: Search,
    column: str = "id",
    descending: bool = False,
    rows: range | None = None,
) -> list[int]:
    """In the order of a column of the table of items."""
    order = [getattr(_Item, name) for name in dict.fromkeys((column, "id"))]
    query = select(_Item.id).where(*_conditions(search))
    query = query.order_by(*(each.desc() if descending else each for each in order))
    return tx.values(query if rows is None else query.slice(rows.start, rows.stop))


def _with_results() -> Any:
    counted = tables.ItemVersion.id.in_(select(tables.ItemCount.version_id))
    return select(tables.ItemVersion.item_id).where(tables.ItemVersion.is_current, counted)


def sat(tx: Transaction, search: Search) -> list[tuple[int, int, int]]:
    """The id, current version and maximum of those that have results."""
    version = tables.ItemVersion
    query = _with_results().add_columns(version.id, version.max_ticks)
    query = query.join(_Item, _Item.id == version.item_id).where(*_conditions(search))
    return [tuple(row) for row in tx.rows(query.order_by(version.item_id))]


def never_sat(tx: Transaction, search: Search, rows: range) -> list[int]:
    query = select(_Item.id).where(*_conditions(search), _Item.id.not_in(_with_results()))
    return tx.values(query.order_by(_Item.id).slice(rows.start, rows.stop))
