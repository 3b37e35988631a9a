"""Adding and updating items from a file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from itembank import store
from itembank.bank.items.advice import advice_on
from itembank.bank.items.planning import Intent, plan_revisions
from itembank.bank.items.revisions import Effect, Revision, store_revisions
from itembank.bank.items.rewording import Rewording, rewording
from itembank.domain.item import Item, ItemStatus, ItemVersion, is_case_tag
from itembank.errors import Problems
from itembank.formats.items.reading import read_items
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.options import File, Reading
from itembank.phrases import phrase
from itembank.results.common import ItemChange
from itembank.results.items import ItemsAdded
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing

_MOST_NOTES = 50


def add_items(
    tx: Transaction, file: File, reading: Reading, intent: Intent, fill_blanks: bool
) -> ItemsAdded:
    given = read_items(file, reading, partial(stored_items, tx))
    if fill_blanks:
        given = _only_what_is_blank(tx, given)
    return store_entries(tx, given, "add-items", file.name, intent)


def stored_items(tx: Transaction, names: Sequence[str]) -> dict[str, Item]:
    """Return the items that the bank has under these names, by the folded name."""
    versions = store.items.with_images(tx, list(store.items.by_name(tx, names).values()))
    return {fold(version.name): version.item for version in versions}


def _only_what_is_blank(tx: Transaction, given: ItemsFile) -> ItemsFile:
    stored = stored_items(tx, [entry.code for entry in given.items])
    entries = [_filling(e, stored[fold(e.code)]) for e in given.items if fold(e.code) in stored]
    notes = [
        *given.notes,
        "Only blanks are filled. No status or other value is taken from the file.",
    ]
    if unknown := [entry.code for entry in given.items if fold(entry.code) not in stored]:
        notes.append(f"Not in the bank, and not added: {listing(unknown)}.")
    return ItemsFile(given.source, entries, notes)


def _filling(entry: ItemEntry, old: Item) -> ItemEntry:
    """Return the part of an entry that gives the item what it lacks, and replaces nothing."""
    offered = entry.over(old)
    has_tags = not all(map(is_case_tag, old.tags))
    cases = () if old.case else filter(is_case_tag, offered.tags)
    tags = () if has_tags else (tag for tag in offered.tags if not is_case_tag(tag))
    filed = ItemEntry(
        entry.code,
        place=entry.place,
        topic=old.topic or offered.topic,
        tags=(*old.tags, *cases, *tags),
        fields={name: text for name, text in offered.fields.items() if not old.value_of(name)},
    )
    asked = (replace(item, options=(), lead_in=None) for item in (old, offered))
    if rewording(*asked) is Rewording.CHANGED or offered.html != old.html:
        return filed  # the rest may belong to a question that has since been rewritten
    options = [*old.options, *[""] * (len(offered.options) - len(old.options))]
    for place, text in enumerate(offered.options):
        options[place] = options[place] or (text if text not in old.options else "")
    while len(options) > len(old.options) and not options[-1]:
        options.pop()
    same_marking = offered.key == old.key and offered.options == tuple(options)
    return replace(
        filed,
        html=old.html,
        stem=old.stem or offered.stem,
        explanation=old.explanation or offered.explanation,
        options=tuple(options),
        images={**offered.images, **old.images},
        weights=(old.weights or offered.weights) if same_marking else None,
    )


def notes_on(revisions: Sequence[Revision]) -> list[str]:
    notes = [note for revision in revisions for note in revision.notes]
    more = f"There are {len(notes) - _MOST_NOTES:,} more notes of these kinds."
    return notes if len(notes) <= _MOST_NOTES else [*notes[:_MOST_NOTES], more]


def store_entries(
    tx: Transaction, given: ItemsFile, action: str, source: str | None, intent: Intent
) -> ItemsAdded:
    known = store.items.by_name(tx, [entry.code for entry in given.items])
    revisions = plan_revisions(tx, given.items, known, Problems(given.source), intent)

    def names(effect: Effect) -> tuple[str, ...]:
        return tuple(revision.name for revision in revisions if revision.effect is effect)

    notes = [*given.notes, *notes_on(revisions), *_namesakes(names(Effect.ADDED), known)]
    changes: tuple[ItemChange, ...] = ()
    if changing := [revision for revision in revisions if revision.effect is not Effect.UNCHANGED]:
        worded = [r.item for r in changing if not r.old or rewording(r.old.item, r.item)]
        notes += advice_on(tx, worded)
        revised = store_revisions(tx, changing, store.log.record(tx, action, source=source))
        changes = revised.changes
        notes += revised.notes
    return ItemsAdded(
        added=names(Effect.ADDED),
        updated=names(Effect.UPDATED),
        new_versions=names(Effect.NEW_VERSION),
        unchanged=names(Effect.UNCHANGED),
        drafts=tuple(r.name for r in revisions if not r.old and r.status is ItemStatus.DRAFT),
        marked_elsewhere=tuple(f"{each.code} ({each.kind})" for each in given.items if each.kind),
        changes=changes,
        notes=tuple(notes),
    )


def _namesakes(added: Sequence[str], known: Mapping[str, ItemVersion]) -> Iterator[str]:
    new = set(map(fold, added))
    numbered = sorted((v for v in known.values() if v.local_to), key=lambda v: v.item_id)
    if namesakes := [version.name for version in numbered if fold(version.code) in new]:
        yield phrase(
            "These are not the numbered questions {}, which are unchanged. To change those, "
            "give their ids in that form. If they are the same items, use {link_items()}.",
            listing(namesakes, 3),
        )
