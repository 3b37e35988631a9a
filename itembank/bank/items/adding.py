"""Adding and updating items from a file."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.items.advice import advice_on
from itembank.bank.items.revisions import Effect, plan_revisions, store_revisions
from itembank.bank.items.rewording import rewording
from itembank.domain.item import ItemStatus
from itembank.errors import Problems
from itembank.formats.items.reading import read_items
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.options import File, Reading
from itembank.phrases import phrase
from itembank.results.items import ItemsAdded
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing


def add_items(
    tx: Transaction, file: File, reading: Reading, rewritten: bool, same_items: bool, draft: bool
) -> ItemsAdded:
    given = read_items(file, reading)
    if draft:
        given = replace(given, items=[replace(e, status=ItemStatus.DRAFT) for e in given.items])
    return store_entries(tx, given, "add-items", file.name, rewritten, same_items)


def lost_content_notes(entries: Sequence[ItemEntry], known: Collection[str]) -> list[str]:
    new = (entry for entry in entries if fold(entry.code) not in known)
    lost = [f"{entry.code} ({listing(entry.lost)})" for entry in new if entry.lost]
    note = phrase(
        "These lost what could not be read, so they are drafts until they are mended and given to "
        "{approve_items()}: {}.",
        listing(lost, 50),
    )
    return [note] if lost else []


def store_entries(
    tx: Transaction,
    given: ItemsFile,
    action: str,
    source: str | None,
    rewritten: bool,
    same_items: bool,
) -> ItemsAdded:
    known = store.items.by_name(tx, [entry.code for entry in given.items])
    revisions = plan_revisions(
        tx, given.items, known, Problems(given.source), rewritten=rewritten, same_items=same_items
    )

    def names(effect: Effect) -> tuple[str, ...]:
        return tuple(revision.name for revision in revisions if revision.effect is effect)

    notes = [*given.notes, *lost_content_notes(given.items, known)]
    new = set(map(fold, names(Effect.ADDED)))
    numbered = sorted((v for v in known.values() if v.local_to), key=lambda v: v.item_id)
    if namesakes := [version.name for version in numbered if fold(version.code) in new]:
        notes.append(
            phrase(
                "These are not the numbered questions {}, which are unchanged. To change those, "
                "give their ids in that form. If they are the same items, use {link_items()}.",
                listing(namesakes, 3),
            )
        )
    if changes := [each for each in revisions if each.effect is not Effect.UNCHANGED]:
        worded = [r.item for r in changes if not r.old or rewording(r.old.item, r.item)]
        notes += advice_on(tx, worded)
        logged = store.log.record(tx, action, source=source)
        _, moved = store_revisions(tx, changes, logged)
        notes += moved
    return ItemsAdded(
        added=names(Effect.ADDED),
        updated=names(Effect.UPDATED),
        new_versions=names(Effect.NEW_VERSION),
        unchanged=names(Effect.UNCHANGED),
        drafts=tuple(each.name for each in revisions if each.status is ItemStatus.DRAFT),
        marked_elsewhere=tuple(f"{each.code} ({each.kind})" for each in given.items if each.kind),
        notes=tuple(notes),
    )
