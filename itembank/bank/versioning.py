"""Storing items. A version that has been sat is frozen: a change of scoring makes a new one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import SequenceMatcher
from typing import Any, Literal

from sqlalchemy import delete, func, select, update

from itembank.bank.papers import Version, versions, with_images, words
from itembank.errors import Problems
from itembank.keys import options_needed
from itembank.marks import MOST_MARKS, TICKS
from itembank.records import Item
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import fold, listing

Kind = Literal["added", "updated", "new_version", "unchanged"]
_DEFAULTS = Item("", TICKS, marking="all", penalty_ticks=0, html=False)
_DESCRIBED = [field.name for field in fields(Item) if field.name not in ("code", "place")]


@dataclass(frozen=True)
class Revision:
    """What an item will be, and what that does to the version that the bank has."""

    kind: Kind
    version: Version
    reworded: bool = False  # another question now, whatever its key


def merged(old: Item, given: Item) -> Item:
    """What is not given stays as it was."""
    changes = {name: value for name in _DESCRIBED if (value := getattr(given, name)) is not None}
    if given.options and old.options and not any(given.options):
        # A bare count of options says nothing against their known text.
        changes["options"] = (*old.options, *given.options)[: len(given.options)]
    item = replace(old, **changes, place=given.place)
    if given.kind:
        return replace(item, key=None)
    return replace(item, kind=None) if given.key else item


def new_item(given: Item) -> Item:
    return merged(replace(_DEFAULTS, code=given.code), given)


def check(item: Item, problems: Problems) -> None:
    maximum = item.max_ticks or 0
    shares = [len(key) for key in (item.key or "A").split("|")]
    causes = {
        f"its maximum must be above 0 and at most {MOST_MARKS} marks": not 0
        < maximum
        <= MOST_MARKS * TICKS,
        "its step must be above 0 and divide its maximum": item.step_ticks is not None
        and (item.step_ticks <= 0 or maximum % item.step_ticks),
        "its penalty is above its maximum": (item.penalty_ticks or 0) > maximum > 0,
        "its id is over 200 characters long": len(item.code) > 200,
        f"its key {item.key} names an option that it does not have": item.key
        and item.options
        and options_needed(item.key) > len(item.options),
        "its marks cannot be shared equally among its right options": item.marking == "per-option"
        and any(maximum % share for share in shares),
    }
    for cause, applies in causes.items():
        if applies:
            problems.add(f"item {item.code}: {cause}.", item.place)


def scores_differently(old: Item, new: Item) -> bool:
    """Filling in what was unknown, such as the key of an item loaded as marks, changes nothing."""
    rule = (new.key, new.marking, new.penalty_ticks) != (old.key, old.marking, old.penalty_ticks)
    options = old.options and len(old.options) != len(new.options or ())
    return new.max_ticks != old.max_ticks or bool(old.key and rule) or bool(options)


def _another_question(old: Item, new: Item) -> bool:
    """Systems name questions alike, such as Question 1, so an id alone can mislead."""
    texts = [
        [words(t, item)[:500] for t in (item.stem, " ".join(item.options or ()).strip())]
        for item in (old, new)
    ]
    return all(
        a and b and SequenceMatcher(None, a.split(), b.split()).ratio() < 0.5
        for a, b in zip(*texts, strict=True)
    )


def plan(
    work: Work,
    given: Sequence[Item],
    known: Mapping[str, Version],
    problems: Problems,
    *,
    rewritten: bool = False,
    same_items: bool = False,
) -> list[Revision]:
    """Decide what each item of a file does. With `rewritten`, new wording is a new version."""
    sat = set(work.session.scalars(_sat_versions()))
    present = [known[fold(item.code)] for item in given if fold(item.code) in known]
    stored = {fold(version.name): version for version in with_images(work, present)}
    revisions = []
    for item in given:
        old = stored.get(fold(item.code))
        new = merged(old.item, item) if old else new_item(item)
        check(new, problems)
        if old is None:
            revisions.append(Revision("added", Version(new)))
            continue
        if old.id in sat and not (rewritten or same_items) and _another_question(old.item, new):
            remedy = "If it is, give it a new id or add --rewritten. If not, add --same-items."
            problems.add(
                f"item {item.code} has been sat, and this reads like another question.",
                item.place,
                remedy,
            )
        reworded = rewritten and (new.stem, new.options) != (old.item.stem, old.item.options)
        changed = old.id in sat and (reworded or scores_differently(old.item, new))
        kind: Kind = "new_version" if changed else "unchanged" if new == old.item else "updated"
        revisions.append(Revision(kind, replace(old, item=new), reworded))
    problems.raise_any()
    return revisions


def _sat_versions() -> Any:
    place, sitting = models.ExamItem, models.Sitting
    on_papers = select(place.version_id).where(place.exam_id.in_(select(sitting.exam_id)))
    return on_papers.union(select(models.Correction.version_id))


def store(
    work: Work, revisions: Sequence[Revision], local_exam_id: int | None = None
) -> tuple[list[Version], list[str]]:
    """The stored versions, in the same order, and notes. Call `Work.log` first."""
    added = iter(_add(work, [r.version for r in revisions if r.kind == "added"], local_exam_id))
    stored = []
    moved = set()
    for revision in revisions:
        version = revision.version
        if revision.kind == "added":
            version = next(added)
        elif revision.kind == "new_version":
            version = (_further_version if revision.reworded else version_like)(work, version)
            moved |= _make_current(work, revision.version.id, version)
        if revision.kind in ("updated", "new_version"):
            _rewrite(work, version)
        stored.append(version)
    notes = [f"Not yet sat, and now using the new versions: {listing(sorted(moved))}."]
    return stored, notes if moved else []


def _columns(item: Item) -> dict[str, Any]:
    names = ("max_ticks", "step_ticks", "key", "marking", "penalty_ticks", "kind", "stem", "html")
    return {name: getattr(item, name) for name in names} | {"options": list(item.options or ())}


def _attachments(version: Version) -> Iterable[models.Base]:
    yield from (models.ItemTag(item_id=version.item_id, tag=t) for t in version.item.tags or ())
    yield from _images(version)


def _images(version: Version) -> Iterable[models.Base]:
    for name, data in (version.item.images or {}).items():
        yield models.ItemImage(version_id=version.id, name=name, data=data)


def _add(work: Work, new: Sequence[Version], local_exam_id: int | None) -> list[Version]:
    items = [
        models.Item(
            code=version.code,
            folded=fold(version.code),
            topic=version.item.topic,
            local_exam_id=local_exam_id if version.local_to else None,
        )
        for version in new
    ]
    work.add(*items)
    rows = [
        models.ItemVersion(item_id=item.id, number=1, is_current=True, **_columns(version.item))
        for item, version in zip(items, new, strict=True)
    ]
    work.add(*rows)
    stored = [replace(v, id=row.id, item_id=row.item_id) for v, row in zip(new, rows, strict=True)]
    work.add(*(row for version in stored for row in _attachments(version)))
    return stored


def _rewrite(work: Work, version: Version) -> None:
    for statement in (
        update(models.ItemVersion).filter_by(id=version.id).values(_columns(version.item)),
        update(models.Item).filter_by(id=version.item_id).values(topic=version.item.topic),
        delete(models.ItemTag).filter_by(item_id=version.item_id),
        delete(models.ItemImage).filter_by(version_id=version.id),
    ):
        work.session.execute(statement)
    work.add(*_attachments(version))


def corrected_version(work: Work, wanted: Version) -> Version | None:
    """The version that re-marking a sitting with this key has already made, if any."""
    remarked = models.ItemVersion.id.in_(select(models.Correction.version_id))
    for version in versions(work, models.ItemVersion.item_id == wanted.item_id, remarked):
        if version.id != wanted.id and not scores_differently(version.item, wanted.item):
            return replace(version, item=wanted.item)
    return None


def version_like(work: Work, wanted: Version) -> Version:
    """A further version of the item. One that a correction made is reused, with its history."""
    return corrected_version(work, wanted) or _further_version(work, wanted)


def _further_version(work: Work, wanted: Version) -> Version:
    table = models.ItemVersion
    last = work.session.scalar(select(func.max(table.number)).filter_by(item_id=wanted.item_id))
    number = (last or 0) + 1
    row = table(item_id=wanted.item_id, number=number, is_current=False, **_columns(wanted.item))
    work.add(row)
    version = replace(wanted, id=row.id, number=number)
    work.add(*_images(version))
    return version


def _make_current(work: Work, old_id: int, new: Version) -> set[str]:
    """Exams that nobody has sat follow the item, or they would be marked with the old key."""
    for version_id, is_current in ((old_id, False), (new.id, True)):
        change = update(models.ItemVersion).filter_by(id=version_id).values(is_current=is_current)
        work.session.execute(change)
    place = models.ExamItem
    unsat = (place.version_id == old_id, place.exam_id.not_in(select(models.Sitting.exam_id)))
    exams = select(models.Exam.code).where(models.Exam.id.in_(select(place.exam_id).where(*unsat)))
    moved = set(work.session.scalars(exams))
    work.session.execute(update(place).where(*unsat).values(version_id=new.id))
    return moved
