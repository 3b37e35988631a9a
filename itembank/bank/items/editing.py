"""Writing and changing items without a file."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

from itembank import store
from itembank.bank.items.adding import store_entries
from itembank.bank.items.catalogue import version_named
from itembank.bank.items.exporting import printed_item
from itembank.domain.item import Item, ItemStatus, Marking
from itembank.domain.keys import key_in_words
from itembank.domain.marks import write_marks
from itembank.domain.names import checked_name
from itembank.errors import BadOption, Conflict, Problems
from itembank.formats.files import opened
from itembank.formats.items import table
from itembank.formats.items.pictures import Pictures
from itembank.formats.records import ItemEntry, ItemsFile, as_html
from itembank.formats.table import Row
from itembank.options import File, ItemEdit, named_values
from itembank.phrases import phrase
from itembank.results.items import ItemsAdded, ItemSource, PrintedItem
from itembank.store.transaction import Transaction
from itembank.validation import check_range
from itembank.wording import fold

_SOURCE = "The change"
_TEXTS = ("stem", "lead_in", "explanation", "topic")
_WORDED = ("stem", *table.WORDED, *LETTERS)
# As in Na<K, which the HTML cleaner would take for a tag and drop with all that follows.
_BARE_SIGN = re.compile(r"""<(?!/?[a-zA-Z]\w*(\s+[\w:-]+=("[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>)""")
_AFTER_THE_STEM = re.compile(r'<p><img src="([^"]*)"></p>')
_CITED = re.compile(r"""(?i)\bsrc\s*=\s*["']?([^\s"'>]+)""")
_CELLS = (*_TEXTS, "key", "max_marks", "marking", "penalty", "tags")


def edit_items(tx: Transaction, names: Sequence[str], edit: ItemEdit) -> ItemsAdded:
    if not names or edit == ItemEdit():
        raise BadOption(phrase("Name at least one item, and a change such as {stem} or {topic}."))
    check_range("option", len(edit.option), 0, len(LETTERS))
    _check_field_names(tx, edit)
    problems, notes = Problems(_SOURCE), list[str]()
    entries = [
        _entry(name, item, edit, problems, notes) for name, item in _items(tx, names, edit).items()
    ]
    problems.raise_any()
    given = ItemsFile(_SOURCE, entries, notes)
    return store_entries(tx, given, "edit-item", None, edit.rewritten, edit.same_items)


def _check_field_names(tx: Transaction, edit: ItemEdit) -> None:
    """A file may have brought a field such as Type or Status, which can then be edited."""
    for name in named_values(edit.field):
        is_a_part = table.field_named(name) not in (None, "author")
        if is_a_part and fold(name) not in map(fold, store.filing.field_names(tx)):
            raise BadOption(f"{name} is a part of every item, and cannot be a named field.")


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
    given = Pictures()
    added = [given.add(file.name, file.data) for file in map(opened, edit.picture)]
    pictures = {**old.images, **given.files}
    is_html = old.html if edit.html is None else edit.html
    if is_html:
        cells |= {
            field: _BARE_SIGN.sub("&lt;", cells[field]) for field in _WORDED if field in cells
        }
    blank = [n for n, option in enumerate(edit.option) if not option.strip()]
    if any(edit.option) and any(old.options[n : n + 1] != ("",) for n in blank):
        problems.add("one of its options is blank.", f"item {name}")
    if added:
        cells = _showing(added, cells, old, is_html)
    if is_html or added:
        cells |= {"format": "html", "images": ";".join([*pictures, ""])}
    row = Row(0, {"item": name, **cells}, {}, called=f"item {name}")
    fields = named_values(edit.field)
    entry = table.entry_of(File(_SOURCE, b"", pictures), row, {}, problems, notes)
    taken_away: dict[str, Any] = {f: "" for f in (*_TEXTS, "key") if cells.get(f) == ""}
    if edit.option and not any(edit.option):
        taken_away["options"] = ()
    if edit.html is False and not added:
        taken_away["images"] = {}
    if cells.get("penalty") == "":
        taken_away["penalty_ticks"] = 0
    tags = old.tags if edit.tags is None else entry.tags or ()
    dropped = set(map(fold, edit.remove_tag))
    tags = tuple(
        sorted({tag for tag in (*tags, *edit.add_tag) if tag and fold(tag) not in dropped})
    )
    status = ItemStatus.DRAFT if edit.draft else None
    return replace(entry, **taken_away, tags=tags, fields=fields, status=status)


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
    cited = _CITED.findall(" ".join([stem, *texts.values()])) if is_html else []
    loose = [name for name in pictures if name not in cited]
    texts["stem"] = stem + "".join(f'<p><img src="{name}"></p>' for name in loose)
    return cells | texts


def _without_tags(item: Item) -> Item | None:
    """As it was typed, if it is HTML only for the sake of the pictures after its stem."""
    start = _AFTER_THE_STEM.search(item.stem or "") if item.html else None
    if not (item.stem and start) or _AFTER_THE_STEM.sub("", item.stem[start.start() :]):
        return None
    markup = [item.stem[: start.start()], item.lead_in or "", item.explanation or "", *item.options]
    texts = [html.unescape(each.replace("<br>", "\n")) for each in markup]
    if [as_html(text.strip()) for text in texts] != markup:
        return None
    stem, lead_in, explanation, *options = texts
    return replace(
        item,
        stem=stem,
        lead_in=lead_in,
        explanation=explanation,
        options=tuple(options),
        html=False,
    )


def item_source(tx: Transaction, name: str, exam: str | None) -> ItemSource:
    item = store.items.with_images(tx, [version_named(tx, name, exam)])[0].item
    printed, pictures = printed_item(item), []
    if plain := _without_tags(item):
        pictures = [
            File(name, item.images[name]) for name in _AFTER_THE_STEM.findall(item.stem or "")
        ]
        item = plain
    typed = ItemEdit(
        stem=item.stem,
        picture=pictures,
        lead_in=item.lead_in,
        option=item.options,
        key=item.key and key_in_words(item.key),
        explanation=item.explanation,
        html=item.html,
        max_marks=write_marks(item.max_ticks),
        marking="all" if item.marking is Marking.ALL else "per-option",
        penalty=write_marks(item.penalty_ticks) if item.penalty_ticks else None,
        topic=item.topic,
        tags=table.tags_text(item),
        field=[f"{field}={value}" for field, value in item.fields.items()],
    )
    return ItemSource(typed=typed, printed=printed)


def preview_item(tx: Transaction, name: str, edit: ItemEdit) -> PrintedItem:
    ((name, old),) = _items(tx, [name], edit).items()
    problems = Problems(_SOURCE)
    entry = _entry(name, old, edit, problems, [])
    problems.raise_any()
    return printed_item(entry.over(old))
