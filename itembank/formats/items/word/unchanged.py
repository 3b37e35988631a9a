"""Word cannot hold LaTeX, markup or the names of pictures, so it gives a text back in another form.

An item that comes back just as an export would give it has not been reworded.
"""

from dataclasses import replace

from itembank.domain.item import Item
from itembank.errors import Problems
from itembank.formats.items.word.reading import read
from itembank.formats.items.word.writing import write_items
from itembank.formats.records import ItemEntry, ItemsFile, StoredItems
from itembank.options import File, Reading
from itembank.wording import fold


def without_unchanged_texts(given: ItemsFile, stored: StoredItems) -> ItemsFile:
    items = stored([entry.code for entry in given.items])
    in_doubt = [
        replace(old, code=entry.code)
        for entry in given.items
        if (old := items.get(fold(entry.code))) and _texts(entry.over(old)) != _texts(old)
    ]
    if not in_doubt:
        return given
    export = File(given.source, write_items(in_doubt, "")[0])
    exported = {entry.code: entry for entry in read(export, Reading(), Problems("")).items}
    entries = [_as_changed_from(exported.get(entry.code), entry) for entry in given.items]
    return replace(given, items=entries)


def _texts(item: Item | ItemEntry) -> tuple[object, ...]:
    pictures = sorted((item.images or {}).values())
    return item.stem, item.lead_in, item.options, item.explanation, pictures


def _as_changed_from(exported: ItemEntry | None, entry: ItemEntry) -> ItemEntry:
    if exported is None or _texts(exported) != _texts(entry):
        return entry
    return replace(
        entry, stem=None, lead_in=None, options=None, explanation=None, html=None, images=None
    )
