"""Adding and updating items from a file."""

from itembank import store
from itembank.bank.items.revisions import Effect, plan_revisions, store_revisions
from itembank.errors import Problems
from itembank.formats.items import read_items
from itembank.options import File, Reading
from itembank.phrases import phrase
from itembank.results.items import ItemsAdded
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing


def add_items(
    tx: Transaction, file: File, reading: Reading, rewritten: bool, same_items: bool
) -> ItemsAdded:
    given = read_items(file, reading)
    known = store.items.by_name(tx, [entry.code for entry in given.items])
    revisions = plan_revisions(
        tx, given.items, known, Problems(file.name), rewritten=rewritten, same_items=same_items
    )

    def names(effect: Effect) -> tuple[str, ...]:
        return tuple(revision.name for revision in revisions if revision.effect is effect)

    notes = list(given.notes)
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
        logged = store.log.record(tx, "add-items", source=file.name)
        _, moved = store_revisions(tx, changes, logged)
        notes += moved
    return ItemsAdded(
        added=names(Effect.ADDED),
        updated=names(Effect.UPDATED),
        new_versions=names(Effect.NEW_VERSION),
        unchanged=names(Effect.UNCHANGED),
        marked_elsewhere=tuple(f"{each.code} ({each.kind})" for each in given.items if each.kind),
        notes=tuple(notes),
    )
