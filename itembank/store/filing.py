"""Where items are filed, and finding them: topics, tags, named fields, words and comments."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import delete, func, select, update

from itembank.domain.item import ItemVersion, searchable
from itembank.domain.log import LoggedChange
from itembank.store import log, tables
from itembank.store.transaction import Transaction
from itembank.wording import fold

_ITEM, _TAG, _FIELD = tables.item, tables.item_tag, tables.item_field


def tags_of(tx: Transaction, item_ids: Iterable[int]) -> dict[int, list[str]]:
    query = select(_TAG.c.item_id, _TAG.c.tag).order_by(_TAG.c.item_id, _TAG.c.tag)
    tags = defaultdict(list)
    for item_id, name in tx.rows_for(query, _TAG.c.item_id, item_ids):
        tags[item_id].append(name)
    return tags


def fields_of(tx: Transaction, item_ids: Iterable[int]) -> dict[int, dict[str, str]]:
    query = select(_FIELD.c.item_id, _FIELD.c.name, _FIELD.c.value).order_by(
        _FIELD.c.item_id, _FIELD.c.folded
    )
    fields: dict[int, dict[str, str]] = defaultdict(dict)
    for item_id, name, value in tx.rows_for(query, _FIELD.c.item_id, item_ids):
        fields[item_id][name] = value
    return fields


def _distinct(tx: Transaction, column: Any, *conditions: Any, most: int | None = None) -> list[str]:
    """One step through the index for each value, however many items have it."""
    steps = select(func.min(column).label("value")).where(*conditions).cte(recursive=True)
    following = select(func.min(column)).where(column > steps.c.value, *conditions)
    steps = steps.union_all(select(following.scalar_subquery()).where(steps.c.value.is_not(None)))
    return sorted(filter(None, tx.values(select(steps.c.value).limit(most))))


def field_names(tx: Transaction) -> list[str]:
    query = select(_FIELD.c.name)
    return [tx.value(query.filter_by(folded=name)) for name in _distinct(tx, _FIELD.c.folded)]


def values_of(tx: Transaction, field: str | None, most: int | None = None) -> list[str]:
    """Return the values of a named field, or else the topics."""
    if field is None:
        return _distinct(tx, _ITEM.c.topic, most=most)
    return _distinct(tx, _FIELD.c.value, _FIELD.c.folded == fold(field), most=most)


def tag_names(tx: Transaction) -> list[str]:
    return sorted(tx.values(select(_TAG.c.tag).distinct()))


def value_column(field: str | None) -> Any:
    """Return, for a query of items, each one's value of a named field or else its topic."""
    if field is None:
        return _ITEM.c.topic
    value = select(_FIELD.c.value).where(
        _FIELD.c.item_id == _ITEM.c.id, _FIELD.c.folded == fold(field)
    )
    return value.correlate(_ITEM).scalar_subquery()


def add(tx: Transaction, stored: Sequence[ItemVersion]) -> None:
    tags = ((version.item_id, tag) for version in stored for tag in version.item.tags)
    tx.insert_rows(_TAG, ("item_id", "tag"), tags)
    fields = (
        (version.item_id, fold(name), name, value)
        for version in stored
        for name, value in version.item.fields.items()
    )
    tx.insert_rows(_FIELD, ("item_id", "folded", "name", "value"), fields)
    words = ((version.item_id, searchable(version.item)) for version in stored)
    tx.insert_rows(tables.item_words, ("item_id", "words"), words)


def refile(tx: Transaction, version: ItemVersion) -> None:
    tx.change(update(_ITEM).filter_by(id=version.item_id).values(topic=version.item.topic))
    for table in (_TAG, _FIELD, tables.item_words):
        tx.change(delete(table).filter_by(item_id=version.item_id))
    add(tx, [version])


def add_comment(tx: Transaction, item_id: int, logged: LoggedChange) -> None:
    tx.insert_rows(tables.item_comment, ("item_id", "log_id"), [(item_id, logged.id)])


def comments(tx: Transaction, item_id: int) -> list[LoggedChange]:
    about = select(tables.item_comment.c.log_id).filter_by(item_id=item_id)
    return list(log.by_ids(tx, tx.values(about.order_by(tables.item_comment.c.log_id))).values())
