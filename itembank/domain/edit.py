"""What one change did to one item."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from itembank.domain.item import ItemStatus


@dataclass(frozen=True)
class FieldChange:
    """One part of an item before and after, as a person would read it. None is a blank."""

    field: str
    before: str | None
    after: str | None
    forced: bool = False  # by another change, without having been named


@dataclass(frozen=True, kw_only=True)
class RecordedEdit:
    """An edit as the bank keeps it, with all that it takes to undo it."""

    log_id: int
    item_id: int
    version_before_id: int | None  # None if it added the item
    version_after_id: int | None  # None if it deleted the item
    status_before: ItemStatus | None  # None unless it changed the status
    changes: tuple[FieldChange, ...]
    earlier: Mapping[str, Any]  # the values that it replaced, by the item's attribute
    goes_back: bool  # true of an undoing, and false again of the undoing of that
    seal: str | None  # of the item as the edit left it
