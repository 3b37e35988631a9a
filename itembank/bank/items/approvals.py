"""What a change to an author's item does to its review, by whatever way the change is made."""

from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.items.rewording import rewording
from itembank.domain.item import Item, ItemStatus, ItemVersion
from itembank.domain.staff import Authorship, Writing
from itembank.errors import Conflict
from itembank.store.transaction import Transaction

Change = tuple[ItemVersion, Item, ItemStatus | None]  # as it is, and what it will be
WRITE_ITEM = "write-item"  # in the log, for an edit that is made as its author


def writers_of(tx: Transaction, authorship: Authorship) -> set[str]:
    """Return the emails of its author, and of any who wrote it before it was handed on."""
    earlier = store.item_edits.made_by(tx, authorship.item_id, WRITE_ITEM)
    return {store.users.by_id(tx, authorship.user_id).email, *earlier}


def follow_reviews(tx: Transaction, changes: Sequence[Change]) -> None:
    """An approval is of a wording and a key, and is never the author's own."""
    by_item = {old.item_id: (old, new, status) for old, new, status in changes}
    for authorship in store.commissions.authorships(tx, by_item).values():
        old, new, status = by_item[authorship.item_id]
        if authorship.stage is Writing.FINISHED:
            if status is ItemStatus.DRAFT and old.status is not ItemStatus.DRAFT:
                need_it_on_no_exam(tx, old)
                store.commissions.set_authorship(tx, replace(authorship, stage=Writing.RETURNED))
        elif status is ItemStatus.ACTIVE:
            if (tx.actor or "").lower() in writers_of(tx, authorship):
                raise Conflict(f"{old.name} is your own, so someone else must approve it.")
            store.commissions.set_authorship(tx, replace(authorship, stage=Writing.FINISHED))
        elif authorship.stage is Writing.IN_REVIEW and (
            rewording(old.item, new) or old.item.is_rescored_in(new)
        ):
            store.commissions.ask_again(tx, authorship)


def need_it_on_no_exam(tx: Transaction, version: ItemVersion) -> None:
    if store.items.exams_using(tx, [version.item_id]):
        raise Conflict(f"{version.name} is on an exam, so it cannot go back to its author.")
