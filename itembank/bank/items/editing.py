"""Writing and changing items without a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

from itembank import store
from itembank.bank.items.adding import store_entries
from itembank.bank.items.catalogue import items_named, version_named
from itembank.bank.items.exporting import printed_item
from itembank.bank.items.planning import Intent
from itembank.domain.item import Item, Marking, is_case_tag
from itembank.domain.keys import key_in_words
from itembank.domain.marks import write_marks
from itembank.domain.names import checked_name
from itembank.errors import BadOption, Conflict, Problems
from itembank.formats.files import opened
from itembank.formats.items import table
from itembank.formats.items.pictures import Pictures, with_pictures_checked
from itembank.formats.records import ItemEntry, ItemsFile, as_html, pictures_shown
from itembank.formats.table import Row
from itembank.options import File, ItemEdit, named_values
from itembank.phrases import phrase
from itembank.results.items import ItemsAdded, ItemSource, PrintedItem
from itembank.store.transaction import Transaction
from itembank.validation import check_range
from itembank.wording import fold, listing

_SOURCE, _REFUSED = "The change", "was not made"
_TEXTS = ("stem", "lead_in", "explanation", "topic")
_WORDED = ("stem", *table.WORDED, *LETTERS)
# As in Na<K, which the HTML cleaner would take for a tag and drop with all that follows.
_BARE_SIGN = re.compile(r"""<(?!/?[a-zA-Z]\w*(\s+[\w:-]+=("[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>)""")
_CELLS = (*_TEXTS, "key", "max_marks", "marking", "penalty", "weights", "tags", "case")


def edit_items(
    tx: Transaction,
    names: Sequence[str],
    edit: ItemEdit,
    with_advice: bool = True,
    action: str = "edit-item",
) -> ItemsAdded:
    if not names or edit == ItemEdit():
        raise BadOption(phrase("Name at least one item, and a change such as {stem} or {topic}."))
    check_range("option", len(edit.option), 0, len(LETTERS))
    check_field_names(tx, edit)
    problems, notes = Problems(_SOURCE, _REFUSED), list[str]()
    entries = [
        _entry(name, item, edit, problems, notes) for name, item in _items(tx, names, edit).items()
    ]
    problems.raise_any()
    given = ItemsFile(_SOURCE, entries, notes)
    intent = Intent(rewritten=edit.rewritten, same_items=edit.same_items, draft=edit.draft)
    return store_entries(tx, given, problems, action, None, intent, with_advice)


def check_field_names(tx: Transaction, edit: ItemEdit) -> None:
    """A file may have brought a field such as Type or Status, which can then be edited."""
    for name in named_values(edit.field):
        is_a_part = table.field_named(name) not in (None, "author")
        if is_a_part and fold(name) not in map(fold, store.filing.field_names(tx)):
            raise BadOption(f"{name} is a part of every item, and cannot be a named field.")


def _items(tx: Transaction, names: Sequence[str], edit: ItemEdit) -> dict[str, Item]:
    if not edit.new:
        return {version.name: version.item for version in items_named(tx, names)}
    if len(names) > 1:
        raise BadOption(phrase("{new} takes one item at a time."))
    if fold(name := checked_name(names[0], "item")) in store.items.by_name(tx, names):
        raise Conflict(f"The bank already has an item {name}.", remedy="Give it another id.")
    return {name: Item(name)}


def _entry(name: str, old: Item, edit: ItemEdit, problems: Problems, notes: list[str]) -> ItemEntry:
    """By way of a table's row, so that what is typed means the same in both."""
    cells = {field: str(v).strip() for field in _CELLS if (v := getattr(edit, field)) is not None}
    cells |= dict(zip(LETTERS, (option.strip() for option in edit.option), strict=False))
    is_html = old.html if edit.html is None else edit.html
    if is_html:
        typed = (field for field in _WORDED if field in cells)
        cells |= {field: _BARE_SIGN.sub("&lt;", cells[field]) for field in typed}
    blank = [n for n, option in enumerate(edit.option) if not option.strip()]
    if any(edit.option) and any(old.options[n : n + 1] != ("",) for n in blank):
        problems.add("one of its options is blank.", f"item {name}")
    pictures = Pictures()
    if added := [pictures.add(file.name, file.data) for file in map(opened, edit.picture)]:
        cells = _showing(added, cells, old, is_html) | {"images": ";".join([*added, ""])}
    cells["format"] = "html" if is_html or added else "plain"
    row = Row(0, {"item": name, **cells}, {}, called=f"item {name}")
    entry = table.entry_of(File(_SOURCE, b"", pictures.files), row, old, {}, problems, notes)
    entry = with_pictures_checked(entry, old.images)
    if damaged := [file_name for file_name in added if f"picture {file_name}" in entry.lost]:
        cause = f"{listing(damaged)} is damaged, or is no picture."
        problems.add(cause, f"item {name}", "Give it as a PNG or a JPEG.")
    return replace(
        entry,
        **_taken_away(edit, cells),
        **_tags(old, entry, edit),
        fields=named_values(edit.field),
    )


def _taken_away(edit: ItemEdit, cells: Mapping[str, str]) -> dict[str, Any]:
    """Return what is given as empty text, which in a table would say nothing."""
    nothing = dict.fromkeys((*_TEXTS, "key"), "") | {"weights": ()}
    taken: dict[str, Any] = {f: value for f, value in nothing.items() if cells.get(f) == ""}
    if edit.option and not any(edit.option):
        taken["options"] = ()
    if cells.get("penalty") == "":
        taken["penalty_ticks"] = 0
    return taken


def _tags(old: Item, entry: ItemEntry, edit: ItemEdit) -> dict[str, Any]:
    """Return the entry's tags and case. The case goes only if it is named."""
    dropped = set(map(fold, edit.remove_tag))
    start = old.tags if edit.tags is None else entry.tags or ()
    tags = {tag.strip() for tag in (*start, *edit.add_tag) if fold(tag) not in {*dropped, ""}}
    case_goes = edit.case == "" or (old.case in dropped and not any(map(is_case_tag, tags)))
    return {"tags": tuple(sorted(tags)), "case": entry.case or ("" if case_goes else None)}


def _showing(
    pictures: Iterable[str], cells: dict[str, str], old: Item, is_html: bool
) -> dict[str, str]:
    """The texts as HTML, with any picture that none of them names at the end of the stem."""
    texts = {
        field: text if is_html else as_html(text)
        for field, text in cells.items()
        if field in _WORDED
    }
    stem = texts.get("stem", (old.stem or "") if old.html else as_html(old.stem or ""))
    staying = [getattr(old, field) or "" for field in table.WORDED if field not in cells]
    staying += () if "A" in cells else old.options
    cited = pictures_shown(" ".join([stem, *texts.values(), *(staying if old.html else ())]))
    loose = [name for name in pictures if name not in cited]
    texts["stem"] = stem + "".join(f'<p><img src="{name}"></p>' for name in loose)
    return cells | texts


def item_source(tx: Transaction, name: str, exam: str | None) -> ItemSource:
    item = store.items.with_images(tx, [version_named(tx, name, exam)])[0].item
    typed = ItemEdit(
        stem=item.stem,
        picture=[File(*item) for item in item.images.items()],
        lead_in=item.lead_in,
        option=item.options,
        key=item.key and key_in_words(item.key),
        explanation=item.explanation,
        html=item.html,
        max_marks=write_marks(item.max_ticks),
        marking="all" if item.marking is Marking.ALL else "per-option",
        penalty=write_marks(item.penalty_ticks) if item.penalty_ticks else None,
        topic=item.topic,
        weights=table.weights_text(item) or None,
        tags=table.tags_text([tag for tag in item.tags if not is_case_tag(tag)]),
        case=next((tag.partition(":")[2] for tag in item.tags if is_case_tag(tag)), None),
        field=[f"{field}={value}" for field, value in item.fields.items()],
    )
    return ItemSource(typed=typed, printed=printed_item(item))


def preview_item(tx: Transaction, name: str, edit: ItemEdit) -> PrintedItem:
    ((name, old),) = _items(tx, [name], edit).items()
    problems = Problems(_SOURCE, _REFUSED)
    entry = _entry(name, old, edit, problems, [])
    problems.raise_any()
    return printed_item(entry.over(old))
