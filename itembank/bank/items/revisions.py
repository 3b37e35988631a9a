"""Storing items. A version that has been sat is frozen: a change of scoring makes a new one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from itembank import store
from itembank.bank.items.rewording import Rewording, loses_wording, rewording
from itembank.domain.exam import Exam
from itembank.domain.item import Item, ItemStatus, ItemVersion, full_name
from itembank.domain.log import LoggedChange
from itembank.errors import BadOption, Problems
from itembank.formats.records import ItemEntry
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing

_NEED_A_CHOICE = (Rewording.MOVED, Rewording.CHANGED)
_PRINTED = phrase(
    "If it has been sat, load its marks first. If it is yet to be printed, add {same_items}."
)
_CHOOSE = phrase(
    "If its results so far should still count, use {add_items() same_items}. If it is another "
    "question now, use {rewritten}, or give it a new id."
)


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
    status: ItemStatus = ItemStatus.ACTIVE  # of a new item

    @classmethod
    def keeping(cls, version: ItemVersion) -> "Revision":
        return cls(Effect.UNCHANGED, version.item, version)

    @property
    def name(self) -> str:
        return self.old.name if self.old else full_name(self.item.code, self.local_to)


def check_item(item: Item, place: str, problems: Problems) -> None:
    for fault in item.faults():
        problems.add(f"item {item.code}: {fault}.", place)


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
    if rewritten and same_items:
        raise BadOption(phrase("Give {rewritten} or {same_items}, not both."))
    present = [known[fold(entry.code)] for entry in entries if fold(entry.code) in known]
    stored = {fold(version.name): version for version in store.items.with_images(tx, present)}
    sat = store.items.already_sat(tx, [version.id for version in present])
    decided = store.standards.exams_with_one(tx) | store.standards.exams_waiting(tx)
    fixed = {
        version_id: exam.code
        for exam, version_id in store.exams.unsat_with(tx, [version.id for version in present])
        if exam.id in decided
    }
    revisions = []
    for entry in entries:
        old = stored.get(fold(entry.code))
        new = entry.over(old.item if old else Item(entry.code))
        check_item(new, entry.place, problems)
        if old is None:
            status = ItemStatus.DRAFT if entry.lost else entry.status or ItemStatus.ACTIVE
            revisions.append(Revision(Effect.ADDED, new, status=status))
            continue
        if entry.lost and new != old.item and old.status is not ItemStatus.DRAFT:
            cause = f"item {entry.code} would lose its {listing(entry.lost)}, which cannot be read."
            problems.add(cause, entry.place, "Give it as a picture, or leave the item out.")
        change = None if new == old.item else rewording(old.item, new)
        if old.id in sat and change in _NEED_A_CHOICE and not (rewritten or same_items):
            problems.add(f"item {entry.code} has been sat, and {change}.", entry.place, _CHOOSE)
        elif old.id in fixed and new.displaced_from(old.item) and not (rewritten or same_items):
            cause = (
                f"item {entry.code} is on {fixed[old.id]}, which may have been printed, and its "
                "options are moved."
            )
            problems.add(cause, entry.place, _PRINTED)
        _check_key_can_follow(entry, old.item, new, problems)
        reworded = rewritten and change is not None
        if old.id in sat and (reworded or old.item.is_rescored_in(new)):
            effect = Effect.NEW_VERSION
        elif new == old.item:
            effect = Effect.UNCHANGED
        else:
            effect = Effect.UPDATED
        revisions.append(Revision(effect, new, old, reworded=reworded))
    problems.raise_any()
    return revisions


def _check_key_can_follow(entry: ItemEntry, old: Item, new: Item, problems: Problems) -> None:
    """It follows options that are only moved. If some are changed too, that would be a guess."""
    if not new.displaced_from(old) or new.moves_options_of(old):
        return
    stale_key = entry.key is None and _key_is_displaced(old, new)
    if stale_key or (entry.weights is None and old.weights):
        what = "key" if stale_key else "weights"
        cause = f"the options of item {entry.code} are moved and changed, so its {what} may be too."
        problems.add(
            cause, entry.place, f"Give the {what}, or move them first and then change them."
        )


def _key_is_displaced(old: Item, new: Item) -> bool:
    """Whether the right option has left its letter, or another has taken it."""
    return not (new.displaced_from(old) | old.displaced_from(new)).isdisjoint(old.key or "")


def store_revisions(
    tx: Transaction, revisions: Sequence[Revision], logged: LoggedChange, exam: Exam | None = None
) -> tuple[list[ItemVersion], list[str]]:
    """The stored versions, in the same order, and notes. Numbered questions belong to `exam`."""
    new = [(r.item, r.status, exam if r.local_to else None) for r in revisions if r.old is None]
    notes = list(_cautions(tx, revisions))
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
            version = _new_version(tx, old, revision, logged)
            # Exams that nobody has sat follow the item, or they would be marked with the old key.
            moved.update(store.exams.move_unsat(tx, old, version))
        elif revision.effect is Effect.KEYED:
            store.items.fill_in_key(tx, version)
        elif revision.effect is Effect.UPDATED:
            _overwrite(tx, old, revision.item, logged)
        stored.append(version)
    pairs = zip(stored, revisions, strict=True)
    changed = [version.item_id for version, each in pairs if each.effect is not Effect.UNCHANGED]
    store.log.point_at(tx, logged, items=changed)
    note = f"Not yet sat, and now using the new versions: {listing(sorted(moved))}."
    return stored, [*notes, note] if moved else notes


def _cautions(tx: Transaction, revisions: Sequence[Revision]) -> Iterator[str]:
    pairs = [(each.old, each.item) for each in revisions if each.old]
    for old, new in pairs:
        if new.moves_options_of(old.item):
            another_answer = new.key != old.item.in_order_of(new).key
        else:
            another_answer = new.key == old.item.key and _key_is_displaced(old.item, new)
        if another_answer:
            yield (
                f"The options of {old.name} are moved, and its key {new.key} is now another answer."
            )
    reworded = [old.id for old, new in pairs if old.item.question and rewording(old.item, new)]
    if exams := sorted({exam.code for exam, _ in store.exams.unsat_with(tx, reworded)}):
        yield f"This changes the paper of {listing(exams)}. A copy that was printed is out of date."


def _overwrite(tx: Transaction, old: ItemVersion, new: Item, logged: LoggedChange) -> ItemVersion:
    if loses_wording(old.item, new):
        store.wordings.keep(tx, old, logged)
    version = replace(old, item=new)
    store.items.rewrite(tx, version)
    return version


def _new_version(
    tx: Transaction, old: ItemVersion, revision: Revision, logged: LoggedChange
) -> ItemVersion:
    reused = None if revision.reworded else corrected_version(tx, old, revision.item)
    if reused:
        (pictured,) = store.items.with_images(tx, [reused])
        version = _overwrite(tx, pictured, revision.item, logged)
    else:
        version = store.items.add_version(tx, old, revision.item)
        store.filing.refile(tx, version)
    store.items.make_current(tx, old, version, logged)
    return version


def corrected_version(tx: Transaction, old: ItemVersion, wanted: Item) -> ItemVersion | None:
    """The version that re-marking a sitting with this key has already made, if any."""
    for version in store.items.corrected_versions_of(tx, old.item_id):
        alike = version.item.key == wanted.key and not version.item.is_rescored_in(wanted)
        if version.id != old.id and alike:
            return version
    return None


def version_like(tx: Transaction, old: ItemVersion, wanted: Item) -> ItemVersion:
    """A further version of the item. One that a correction made is reused, with its history."""
    return corrected_version(tx, old, wanted) or store.items.add_version(tx, old, wanted)
