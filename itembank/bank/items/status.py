"""Which items may be used in future exams."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.items.catalogue import items_named
from itembank.bank.items.holds import is_held_as_exposed
from itembank.bank.items.readiness import lacks_a_key, obstacles
from itembank.bank.items.revisions import Effect, Revision, store_revisions
from itembank.domain.exam import Paper
from itembank.domain.item import ItemStatus, ItemVersion
from itembank.domain.log import LoggedChange
from itembank.errors import BadOption, Conflict, need_reason
from itembank.phrases import Call, phrase
from itembank.results.common import Done, ItemChange
from itembank.results.items import ItemsChanged
from itembank.store.transaction import Transaction
from itembank.wording import listing

_WHY_NOT = {
    ItemStatus.DRAFT: "Still a draft",
    ItemStatus.HELD: "Held for review after a correction",
    ItemStatus.RETIRED: "Retired",
}


def retire_items(tx: Transaction, names: Sequence[str], reason: str) -> ItemsChanged:
    reason = need_reason(reason, Call("retire_items"))
    return _change(tx, items_named(tx, names), ItemStatus.RETIRED, "retire", reason)


def release_items(tx: Transaction, names: Sequence[str], reason: str) -> ItemsChanged:
    reason = need_reason(reason, Call("release_items"))
    versions = items_named(tx, names)
    if drafts := [version.code for version in versions if version.status is ItemStatus.DRAFT]:
        raise Conflict(
            f"Item {listing(drafts)} is a draft.", remedy=phrase("Use {approve_items()}.")
        )
    unapproved = [
        version.code
        for version in versions
        if version.status is ItemStatus.RETIRED
        and store.item_edits.previous_status(tx, version.item_id) is ItemStatus.DRAFT
    ]
    if not unapproved:
        return _change(tx, versions, ItemStatus.ACTIVE, "release", reason)
    if len(unapproved) < len(versions):
        raise Conflict(
            f"Retired while still a draft: {listing(unapproved)}.",
            remedy="Release those apart from the others, and they will be drafts again.",
        )
    released = _change(tx, versions, ItemStatus.DRAFT, "release", reason)
    return replace(released, notes=(f"Never approved, and a draft again: {listing(unapproved)}.",))


def approve_items(tx: Transaction, names: Sequence[str], comment: str | None) -> ItemsChanged:
    versions = items_named(tx, names)
    if others := [version.code for version in versions if version.status is not ItemStatus.DRAFT]:
        raise Conflict(f"Only a draft can be approved, and not {listing(others)}.")
    return _change(tx, versions, ItemStatus.ACTIVE, "approve", comment)


def comment_on_item(tx: Transaction, name: str, comment: str) -> Done:
    version = store.items.get(tx, name)
    if not comment.strip():
        raise BadOption("The comment is empty.")
    logged = store.log.record(
        tx, "comment-item", reason=comment.strip(), for_the_board=True, items=[version.item_id]
    )
    store.filing.add_comment(tx, version.item_id, logged)
    return Done(summary=f"Added a comment to {version.name}.")


def _change(
    tx: Transaction, versions: Sequence[ItemVersion], status: ItemStatus, verb: str, why: str | None
) -> ItemsChanged:
    if already := [version.code for version in versions if version.status is status]:
        raise Conflict(f"Already {status}: {listing(already)}.")
    if problems := [
        p for version in versions for p in obstacles(tx, version, version.item, status)
    ]:
        raise Conflict(f"Nothing was {verb}d.", problems)
    logged = store.log.record(tx, f"{verb}-item", reason=why, for_the_board=True)
    return ItemsChanged(
        summary=f"{verb.capitalize()}d {listing(version.code for version in versions)}.",
        changes=set_status(tx, versions, status, logged),
    )


def set_status(
    tx: Transaction, versions: Sequence[ItemVersion], status: ItemStatus, logged: LoggedChange
) -> tuple[ItemChange, ...]:
    """The versions must be the current ones, with their pictures."""
    revisions = [
        Revision(Effect.UPDATED, version.item, version, status=status) for version in versions
    ]
    return store_revisions(tx, revisions, logged).changes


def unusable_notes(tx: Transaction, paper: Paper) -> list[str]:
    """The items that are on an exam although they should not be used."""
    unusable = defaultdict(list)
    for status, why in _WHY_NOT.items():
        for version in (version for version in paper.versions if version.status is status):
            cause = "Held after a leak" if is_held_as_exposed(tx, version) else why
            unusable[cause].append(version.code)
    notes = [f"{why}, but on this exam: {listing(codes)}." for why, codes in unusable.items()]
    if keyless := [version.code for version in paper.versions if lacks_a_key(version.item)]:
        notes.append(f"Without a key, but on this exam: {listing(keyless)}.")
    return notes
