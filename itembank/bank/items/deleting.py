"""Deleting items that were never used."""

from collections.abc import Iterator, Sequence

from itembank import store
from itembank.bank.items.catalogue import items_named
from itembank.bank.items.revisions import record_edits
from itembank.domain.edit import FieldChange
from itembank.domain.item import ItemVersion
from itembank.errors import Conflict, Problem
from itembank.phrases import phrase
from itembank.results.items import ItemsChanged
from itembank.store.item_edits import Edit
from itembank.store.transaction import Transaction
from itembank.wording import listing


def delete_items(tx: Transaction, names: Sequence[str]) -> ItemsChanged:
    versions = items_named(tx, names)
    if problems := list(uses_of(tx, versions)):
        raise Conflict("Only an item that no exam uses can be deleted.", problems)
    logged = store.log.record(tx, "delete-item")
    return ItemsChanged(
        summary=f"Deleted {listing(version.name for version in versions)}.",
        changes=record_edits(tx, logged, [deleted(tx, version) for version in versions]),
    )


def uses_of(tx: Transaction, versions: Sequence[ItemVersion]) -> Iterator[Problem]:
    exams = store.items.exams_using(tx, [version.item_id for version in versions])
    for version in versions:
        if exam := exams.get(version.item_id):
            remedy = phrase("To keep it out of future exams, use {retire_items()}.")
            yield Problem(f"item {version.name} is used by {exam}.", remedy=remedy)


def deleted(tx: Transaction, version: ItemVersion) -> Edit:
    """Delete an item, and return the edit for the log."""
    store.items.set_deleted(tx, version, deleted=True)
    return Edit(version, None, [FieldChange("Status", str(version.status), "deleted")])
