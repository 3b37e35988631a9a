"""Writing and changing items without a file."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

from itembank import store
from itembank.bank.items.adding import store_entries
from itembank.domain.item import Item, ItemStatus
from itembank.domain.names import checked_name
from itembank.errors import BadOption, Conflict, Problems
from itembank.formats.files import opened
from itembank.formats.items import table
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.formats.table import Row
from itembank.options import File, ItemEdit, named_values
from itembank.phrases import phrase
from itembank.results.items import ItemsAdded
from itembank.store.transaction import Transaction
from itembank.validation import check_range
from itembank.wording import fold

_SOURCE = "The change"
_TEXTS = ("stem", "lead_in", "explanation", "topic")
_CELLS = (*_TEXTS, "key", "max_marks", "marking", "penalty", "tags")


def edit_items(tx: Transaction, names: Sequence[str], edit: ItemEdit) -> ItemsAdded:
    if not names or edit == ItemEdit():
        raise BadOption(phrase("Name at least one item, and a change such as {stem} or {topic}."))
    check_range("option", len(edit.option), 0, len(LETTERS))
    problems, notes = Problems(_SOURCE), list[str]()
    entries = [
        _entry(name, item, edit, problems, notes) for name, item in _items(tx, names, edit).items()
    ]
    problems.raise_any()
    given = ItemsFile(_SOURCE, entries, notes)
    return store_entries(tx, given, "edit-item", None, edit.rewritten, edit.same_items)


def _items(tx: Transaction, names: Sequence[str], edit: ItemEdit) -> dict[str, Item]:
    known = store.items.by_name(tx, names)
    if not edit.new:
        found = [known.get(fold(name)) or store.items.get(tx, name) for name in names]
        return {each.name: each.item for each in store.items.with_images(tx, found)}
    if len(names) > 1:
        raise BadOption(phrase("{new} takes one item at a time."))
    if fold(name := checked_name(names[0], "item")) in known:
        raise Conflict(f"The bank already has an item {name}.", remedy="Give it another id.")
    return {name: Item(name)}


def _entry(name: str, old: Item, edit: ItemEdit, problems: Problems, notes: list[str]) -> ItemEntry:
    """By way of a table's row, so that what is typed means the same in both."""
    cells = {field: str(v).strip() for field in _CELLS if (v := getattr(edit, field)) is not None}
    cells |= dict(zip(LETTERS, (option.strip() for option in edit.option), strict=False))
    pictures = dict(old.images)
    if old.html if edit.html is None else edit.html:
        pictures |= {file.name: file.data for file in map(opened, edit.picture)}
        cells |= {"format": "html", "images": ";".join([*pictures, ""])}
    elif edit.picture:
        raise BadOption(phrase("{picture} goes with {html}, and an <img> that shows it."))
    row = Row(0, {"item": name, **cells}, {}, called=f"item {name}")
    fields = named_values(edit.field)
    if taken := [field for field in fields if table.field_named(field) not in (None, "author")]:
        raise BadOption(f"{taken[0]} is a part of every item, and cannot be a named field.")
    entry = table.entry_of(File(_SOURCE, b"", pictures), row, {}, problems, notes)
    taken_away: dict[str, Any] = {f: "" for f in (*_TEXTS, "key") if cells.get(f) == ""}
    if cells.get("penalty") == "":
        taken_away["penalty_ticks"] = 0
    tags = old.tags if edit.tags is None else entry.tags or ()
    dropped = set(map(fold, edit.remove_tag))
    tags = tuple(
        sorted({tag for tag in (*tags, *edit.add_tag) if tag and fold(tag) not in dropped})
    )
    status = ItemStatus.DRAFT if edit.draft else None
    return replace(entry, **taken_away, tags=tags, fields=fields, status=status)
