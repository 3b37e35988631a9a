"""Storing items. A version that has been sat is frozen: a change of scoring makes a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum

from itembank import store
from itembank.domain.exam import Exam
from itembank.domain.item import Item, ItemVersion, full_name
from itembank.domain.log import LoggedChange
from itembank.errors import Problems
from itembank.formats.items.markup import words
from itembank.formats.records import ItemEntry
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing

_COMPARED_CHARACTERS = 500


class Effect(StrEnum):
    ADDED = "added"
    KEYED = "keyed"  # a results file has filled in a key that was not known
    UPDATED = "updated"
    NEW_VERSION = "new version"
    UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Revision:
    """What an item will be, and what that does to the version that the bank has."""

    effect: Effect
    item: Item
    old: ItemVersion | None = None
    local_to: str | None = None  # for a new item, the exam that only numbers it
    reworded: bool = False  # another question now, whatever its key

    @classmethod
    def keeping(cls, version: ItemVersion) -> "Revision":
        return cls(Effect.UNCHANGED, version.item, version)

    @property
    def name(self) -> str:
        return self.old.name if self.old else full_name(self.item.code, self.local_to)


def check_item(item: Item, place: str, problems: Problems) -> None:
    for fault in item.faults():
        problems.add(f"item {item.code}: {fault}.", place)


def _reads_like_another(old: Item, new: Item) -> bool:
    """Systems name questions alike, such as Question 1, so an id alone can mislead."""

    def differ(before: str | None, after: str | None) -> bool:
        was = words(before, old)[:_COMPARED_CHARACTERS].split()
        now = words(after, new)[:_COMPARED_CHARACTERS].split()
        return bool(was and now) and SequenceMatcher(None, was, now).ratio() < 0.5

    return differ(old.stem, new.stem) and differ(" ".join(old.options), " ".join(new.options))


def plan_revisions(
    tx: Transaction,
    entries: Sequence[ItemEntry],
    known: Mapping[str, ItemVersion],
    problems: Problems,
    *,
    rewritten: bool = False,
    same_items: bool = False,
) -> list[Revision]:
    """Decide what each item of a file does. With `rewritten`, new wording is a new version."""
    present = [known[fold(entry.code)] for entry in entries if fold(entry.code) in known]
    stored = {fold(version.name): version for version in store.items.with_images(tx, present)}
    sat = store.items.already_sat(tx, [version.id for version in present])
    revisions = []
    for entry in entries:
        old = stored.get(fold(entry.code))
        new = entry.over(old.item if old else Item(entry.code))
        check_item(new, entry.place, problems)
        if old is None:
            revisions.append(Revision(Effect.ADDED, new))
            continue
        if old.id in sat and not (rewritten or same_items) and _reads_like_another(old.item, new):
            problems.add(
                f"item {entry.code} has been sat, and this reads like another question.",
                entry.place,
                phrase("If it is, give it a new id or add {rewritten}. If not, add {same_items}."),
            )
        reworded = rewritten and (new.stem, new.options) != (old.item.stem, old.item.options)
        if old.id in sat and (reworded or old.item.is_rescored_in(new)):
            effect = Effect.NEW_VERSION
        elif new == old.item:
            effect = Effect.UNCHANGED
        else:
            effect = Effect.UPDATED
        revisions.append(Revision(effect, new, old, reworded=reworded))
    problems.raise_any()
    return revisions


def store_revisions(
    tx: Transaction, revisions: Sequence[Revision], logged: LoggedChange, exam: Exam | None = None
) -> tuple[list[ItemVersion], list[str]]:
    """The stored versions, in the same order, and notes. Numbered questions belong to `exam`."""
    new = [(each.item, exam if each.local_to else None) for each in revisions if each.old is None]
    added = iter(store.items.add(tx, new))
    stored = []
    moved: set[str] = set()
    for revision in revisions:
        old = revision.old
        if old is None:
            stored.append(next(added))
            continue
        version = replace(old, item=revision.item)
        if revision.effect is Effect.NEW_VERSION:
            make = store.items.add_version if revision.reworded else version_like
            version = make(tx, old, revision.item)
            store.items.make_current(tx, old, version, logged)
            # Exams that nobody has sat follow the item, or they would be marked with the old key.
            moved.update(store.exams.move_unsat(tx, old, version))
        if revision.effect is Effect.KEYED:
            store.items.update_version(tx, version)
        elif revision.effect is not Effect.UNCHANGED:
            store.items.rewrite(tx, version)
        stored.append(version)
    pairs = zip(stored, revisions, strict=True)
    changed = [version.item_id for version, each in pairs if each.effect is not Effect.UNCHANGED]
    store.log.point_at(tx, logged, items=changed)
    note = f"Not yet sat, and now using the new versions: {listing(sorted(moved))}."
    return stored, [note] if moved else []


def corrected_version(tx: Transaction, old: ItemVersion, wanted: Item) -> ItemVersion | None:
    """The version that re-marking a sitting with this key has already made, if any."""
    for version in store.items.corrected_versions_of(tx, old.item_id):
        if version.id != old.id and not version.item.is_rescored_in(wanted):
            return replace(version, item=wanted)
    return None


def version_like(tx: Transaction, old: ItemVersion, wanted: Item) -> ItemVersion:
    """A further version of the item. One that a correction made is reused, with its history."""
    return corrected_version(tx, old, wanted) or store.items.add_version(tx, old, wanted)
