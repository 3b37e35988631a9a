"""Which items may be used in future exams."""

from collections.abc import Sequence

from itembank import store
from itembank.domain.exam import Paper
from itembank.domain.item import ItemStatus
from itembank.errors import BadOption, Conflict, need_reason
from itembank.phrases import Call
from itembank.results.common import Done
from itembank.store.transaction import Transaction
from itembank.wording import listing

_WHY_NOT = {ItemStatus.HELD: "Held for review after a correction", ItemStatus.RETIRED: "Retired"}


def retire_items(tx: Transaction, names: Sequence[str], reason: str) -> Done:
    reason = need_reason(reason, Call("retire_items"))
    codes = _set_status(tx, names, ItemStatus.RETIRED, "retire-item", reason)
    return Done(summary=f"Retired {listing(codes)}.")


def release_items(tx: Transaction, names: Sequence[str], reason: str) -> Done:
    reason = need_reason(reason, Call("release_items"))
    codes = _set_status(tx, names, ItemStatus.ACTIVE, "release-item", reason)
    return Done(summary=f"Released {listing(codes)}.")


def _set_status(
    tx: Transaction, names: Sequence[str], status: ItemStatus, action: str, reason: str
) -> list[str]:
    if not names:
        raise BadOption("Name at least one item.")
    versions = [store.items.get(tx, name) for name in names]
    if already := [version.code for version in versions if version.status is status]:
        raise Conflict(f"Already {status}: {listing(already)}.")
    item_ids = [version.item_id for version in versions]
    store.log.record(tx, action, reason=reason, items=item_ids)
    store.items.set_status(tx, item_ids, status)
    return [version.code for version in versions]


def unusable_notes(paper: Paper) -> list[str]:
    """The items that are on an exam although they should not be used."""
    notes = []
    for status, why in _WHY_NOT.items():
        if codes := [version.code for version in paper.versions if version.status is status]:
            notes.append(f"{why}, but on this exam: {listing(codes)}.")
    return notes
