"""Adding, finding and retiring items."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from itembank.bank import versioning
from itembank.bank.lookup import get_item
from itembank.bank.papers import bank_items, current_versions, every_item, view
from itembank.errors import ItembankError, Problems
from itembank.formats.items import read_items
from itembank.options import need_reason
from itembank.results.common import Done
from itembank.results.items import ItemList, ItemsAdded, ItemView
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import fold, listing


def add_items(
    work: Work, path: Path, sheet: str | None, rewritten: bool, same_items: bool
) -> ItemsAdded:
    file = read_items(path, sheet)
    problems = Problems(file.source)
    known = every_item(work)
    revisions = versioning.plan(
        work, file.items, known, problems, rewritten=rewritten, same_items=same_items
    )
    new = {fold(revision.version.code) for revision in revisions if revision.kind == "added"}
    notes = list(file.notes)
    if namesakes := [v.name for v in known.values() if v.local_to and fold(v.code) in new]:
        notes.append(
            f"These are not the numbered questions {listing(namesakes, 3)}, which are unchanged. "
            "To change those, give their ids in that form. If they are the same items, use "
            "link-items."
        )
    if changes := [revision for revision in revisions if revision.kind != "unchanged"]:
        entry = work.log("add-items", source=file.source)
        stored, moved = versioning.store(work, changes)
        work.about(entry, items=(version.item_id for version in stored))
        notes += moved

    def codes(kind: versioning.Kind) -> tuple[str, ...]:
        return tuple(revision.version.name for revision in revisions if revision.kind == kind)

    return ItemsAdded(
        added=codes("added"),
        updated=codes("updated"),
        new_versions=codes("new_version"),
        unchanged=codes("unchanged"),
        marked_elsewhere=tuple(f"{item.code} ({item.kind})" for item in file.items if item.kind),
        notes=tuple(notes),
    )


def list_items(
    work: Work, search: str | None, topic: str | None, tag: str | None, status: str | None
) -> ItemList:
    def wanted(item: ItemView) -> bool:
        text = " ".join([item.item, item.topic or "", *item.tags, item.stem or "", *item.options])
        return (
            all(word in text.casefold() for word in (search or "").casefold().split())
            and (topic is None or fold(topic) == fold(item.topic or ""))
            and (tag is None or fold(tag) in map(fold, item.tags))
            and status in (None, item.status)
        )

    return ItemList(items=tuple(filter(wanted, map(view, bank_items(work).values()))))


def show_item(work: Work, name: str) -> ItemView:
    version = current_versions(work, models.Item.id == get_item(work, name).id)[0]
    held = "It is held after a correction. When it is mended, use release-item."
    return replace(view(version), notes=(held,) if version.status == "held" else ())


def set_status(work: Work, names: Sequence[str], status: str, reason: str) -> Done:
    """Retire items, or release retired and held ones for use."""
    action, done = (
        ("retire-item", "Retired") if status == "retired" else ("release-item", "Released")
    )
    reason = need_reason(reason, action)
    items = [get_item(work, name) for name in names]
    if already := [item.code for item in items if item.status == status]:
        raise ItembankError(f"Already {status}: {listing(already)}.")
    work.log(action, reason=reason, items=(item.id for item in items))
    for item in items:
        item.status = status
    return Done(summary=f"{done} {listing(item.code for item in items)}.")
