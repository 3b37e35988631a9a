"""Which items may be used in future exams."""

from collections.abc import Sequence

from itembank import store
from itembank.domain.correction import in_force
from itembank.domain.exam import Paper
from itembank.domain.item import ItemStatus, ItemVersion
from itembank.domain.keys import key_in_words
from itembank.errors import BadOption, Conflict, need_reason
from itembank.phrases import Call, phrase
from itembank.results.common import Done
from itembank.store.transaction import Transaction
from itembank.wording import listing

_WHY_NOT = {
    ItemStatus.DRAFT: "Still a draft",
    ItemStatus.HELD: "Held for review after a correction",
    ItemStatus.RETIRED: "Retired",
}


def retire_items(tx: Transaction, names: Sequence[str], reason: str) -> Done:
    reason = need_reason(reason, Call("retire_items"))
    codes = _set_status(tx, names, ItemStatus.RETIRED, "retire-item", reason)
    return Done(summary=f"Retired {listing(codes)}.")


def release_items(tx: Transaction, names: Sequence[str], reason: str) -> Done:
    reason = need_reason(reason, Call("release_items"))
    for name in names:
        version = store.items.get(tx, name)
        if version.status is ItemStatus.DRAFT:
            raise Conflict(
                f"Item {version.code} is a draft.", remedy=phrase("Use {approve_items()}.")
            )
        _check_key_was_mended(tx, version)
    codes = _set_status(tx, names, ItemStatus.ACTIVE, "release-item", reason)
    return Done(summary=f"Released {listing(codes)}.")


def approve_items(tx: Transaction, names: Sequence[str], comment: str | None) -> Done:
    versions = [store.items.get(tx, name) for name in names]
    if others := [each.code for each in versions if each.status is not ItemStatus.DRAFT]:
        raise Conflict(f"Only a draft can be approved, and not {listing(others)}.")
    for version in versions:
        _check_key_was_mended(tx, version)
    codes = _set_status(tx, names, ItemStatus.ACTIVE, "approve-item", comment)
    return Done(summary=f"Approved {listing(codes)}.")


def comment_on_item(tx: Transaction, name: str, comment: str) -> Done:
    version = store.items.get(tx, name)
    if not comment.strip():
        raise BadOption("The comment is empty.")
    logged = store.log.record(
        tx, "comment-item", reason=comment.strip(), for_the_board=True, items=[version.item_id]
    )
    store.filing.add_comment(tx, version.item_id, logged)
    return Done(summary=f"Added a comment to {version.name}.")


def _check_key_was_mended(tx: Transaction, version: ItemVersion) -> None:
    for sitting in store.sittings.with_item(tx, version.item_id):
        for correction in in_force(store.corrections.of_sitting(tx, sitting)):
            if correction.new_key is None or correction.column is None:
                continue
            sat = store.exams.paper(tx, sitting.keys.exam_id).versions[correction.column]
            # A question that was rewritten to fit its key is mended too.
            if sat.id == version.id:
                key = key_in_words(correction.new_key.item.key)
                raise Conflict(
                    f"Item {version.code} still has the key {version.item.key}, which {sitting} "
                    f"corrected to {key}.",
                    remedy=phrase(
                        "Give it the right key with {add_items()}, or new wording with "
                        "{add_items() rewritten}. If the correction was wrong, {adjust() undo}."
                    ),
                )


def _set_status(
    tx: Transaction, names: Sequence[str], status: ItemStatus, action: str, reason: str | None
) -> list[str]:
    if not names:
        raise BadOption("Name at least one item.")
    versions = [store.items.get(tx, name) for name in names]
    if already := [version.code for version in versions if version.status is status]:
        raise Conflict(f"Already {status}: {listing(already)}.")
    item_ids = [version.item_id for version in versions]
    store.log.record(tx, action, reason=reason, for_the_board=True, items=item_ids)
    store.items.set_status(tx, item_ids, status)
    return [version.code for version in versions]


def unusable_notes(paper: Paper) -> list[str]:
    """The items that are on an exam although they should not be used."""
    notes = []
    for status, why in _WHY_NOT.items():
        if codes := [version.code for version in paper.versions if version.status is status]:
            notes.append(f"{why}, but on this exam: {listing(codes)}.")
    return notes
