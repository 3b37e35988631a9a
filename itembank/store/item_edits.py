"""The record of what each change did to each item."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, ScalarSelect, func, insert, select

from itembank.domain.edit import FieldChange, RecordedEdit
from itembank.domain.item import Item, ItemStatus, ItemVersion
from itembank.domain.log import LoggedChange
from itembank.store import tables
from itembank.store.seals import item_seal
from itembank.store.snapshots import EditSnapshot, decode, encode
from itembank.store.transaction import Transaction

_EDIT = tables.item_edit
_FILED = ("topic", "tags", "fields")


class Edit(NamedTuple):
    """An item before and after, with its pictures. None is an item that the bank does not have."""

    before: ItemVersion | None
    after: ItemVersion | None
    changes: Sequence[FieldChange] = ()
    goes_back: bool = False


def add(tx: Transaction, logged: LoggedChange, edits: Iterable[Edit]) -> None:
    rows = []
    for before, after, changes, goes_back in edits:
        (item_id,) = {version.item_id for version in (before, after) if version}
        snapshot = None
        if before:
            snapshot = EditSnapshot(
                tuple(map(astuple, changes)), _replaced(before, after), goes_back
            )
        status_changed = before and after and before.status is not after.status
        rows.append(
            {
                "log_id": logged.id,
                "item_id": item_id,
                "version_before_id": before and before.id,
                "version_after_id": after and after.id,
                "status_before": before.status if before and status_changed else None,
                "snapshot": snapshot and encode(snapshot),
                "seal": after and item_seal(after),
            }
        )
    tx.change(insert(_EDIT), rows)


def _replaced(before: ItemVersion, after: ItemVersion | None) -> dict[str, Any]:
    """A version that gives way to another still holds all but its filing."""
    if after is None or after.id != before.id:
        return {name: getattr(before.item, name) for name in _FILED}
    replaced = {
        name: was for name, was in vars(before.item).items() if was != getattr(after.item, name)
    }
    if "images" in replaced:
        replaced["images"] = {}  # any that there were are kept with their wording
    return replaced


def with_earlier_values(item: Item, edit: RecordedEdit) -> Item:
    """Return the item with the values that the edit replaced. Replaced pictures are left out."""
    typed = decode({"code": item.code, **edit.earlier}, Item)
    return replace(item, **{name: getattr(typed, name) for name in edit.earlier})


def _load(tx: Transaction, *conditions: ColumnElement[bool]) -> list[RecordedEdit]:
    edits = []
    for row in tx.rows(select(_EDIT).where(*conditions).order_by(*_EDIT.primary_key)):
        columns = row._asdict()
        document = columns.pop("snapshot")
        snapshot = decode(document, EditSnapshot) if document else EditSnapshot()
        edits.append(
            RecordedEdit(
                **columns,
                changes=tuple(FieldChange(*change) for change in snapshot.changes),
                earlier=snapshot.earlier,
                goes_back=snapshot.goes_back,
            )
        )
    return edits


def of_entry(tx: Transaction, log_id: int) -> list[RecordedEdit]:
    return _load(tx, _EDIT.c.log_id == log_id)


def with_changes(
    tx: Transaction, *, log_id: int | None = None, item_id: int | None = None
) -> list[RecordedEdit]:
    """Return the edits of items that the bank already had, in one entry or of one item if given."""
    wanted = {_EDIT.c.log_id: log_id, _EDIT.c.item_id: item_id}
    conditions = (column == value for column, value in wanted.items() if value is not None)
    return _load(tx, _EDIT.c.version_before_id.is_not(None), *conditions)


def made_by(tx: Transaction, item_id: int, action: str) -> list[str]:
    """Return who made each of an item's edits of one kind."""
    log = tables.log
    query = select(log.c.author).join(_EDIT, _EDIT.c.log_id == log.c.id).order_by(log.c.id)
    return tx.values(query.where(_EDIT.c.item_id == item_id, log.c.action == action))


def additions(tx: Transaction) -> dict[int, int]:
    """Return how many items each entry of the log added."""
    query = select(_EDIT.c.log_id, func.count()).where(_EDIT.c.version_before_id.is_(None))
    return dict(tx.rows(query.group_by(_EDIT.c.log_id).order_by(_EDIT.c.log_id)))


def latest_entries(tx: Transaction, item_ids: Sequence[int]) -> dict[int, int]:
    """Return the entry of the log that last changed each item."""
    query = select(_EDIT.c.item_id, func.max(_EDIT.c.log_id)).group_by(_EDIT.c.item_id)
    return dict(tx.rows_for(query.order_by(_EDIT.c.item_id), _EDIT.c.item_id, item_ids))


def _last_change_of_status(item_id: int) -> ScalarSelect[int]:
    changes = select(func.max(_EDIT.c.log_id)).filter_by(item_id=item_id).correlate(None)
    return changes.where(_EDIT.c.status_before.is_not(None)).scalar_subquery()


def previous_status(tx: Transaction, item_id: int) -> ItemStatus | None:
    last = {"item_id": item_id, "log_id": _last_change_of_status(item_id)}
    return tx.value(select(_EDIT.c.status_before).filter_by(**last))


def status_is_from_a_correction(tx: Transaction, item_id: int) -> bool:
    made = select(tables.correction.c.id).filter_by(log_id=_last_change_of_status(item_id))
    return tx.value(made) is not None


def status_is_from(tx: Transaction, item_id: int, action: str) -> bool:
    entry = select(tables.log.c.action).filter_by(id=_last_change_of_status(item_id))
    return bool(tx.value(entry) == action)
