"""Word cannot hold LaTeX, markup or the names of pictures, so it gives a text back in another form.

A text that comes back just as an export would give it has not been reworded.
"""

import html
from dataclasses import replace
from itertools import chain, repeat

from itembank.domain.item import Item
from itembank.errors import Problems
from itembank.formats.items.word.reading import read
from itembank.formats.items.word.writing import write_items
from itembank.formats.records import ItemEntry, ItemsFile, StoredItems, as_html, pictures_shown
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
    entries = [
        _only_changes(entry, exported[entry.code], items[fold(entry.code)])
        if entry.code in exported
        else entry
        for entry in given.items
    ]
    return replace(given, items=entries)


def _texts(item: Item) -> tuple[object, ...]:
    return item.stem, item.lead_in, item.options, item.explanation, item.images


def _only_changes(entry: ItemEntry, exported: ItemEntry, old: Item) -> ItemEntry:
    def if_new(text: str | None, as_exported: str | None) -> str | None:
        return None if _as_shown(text, entry) == _as_shown(as_exported, exported) else text

    exported_options = chain(exported.options or (), repeat(None))
    changes = replace(
        entry,
        stem=if_new(entry.stem, exported.stem),
        lead_in=if_new(entry.lead_in, exported.lead_in),
        explanation=if_new(entry.explanation, exported.explanation),
        options=entry.options and tuple(map(if_new, entry.options, exported_options)),
    )
    texts = (changes.stem, changes.lead_in, changes.explanation, *changes.option_texts)
    markup = " ".join(filter(None, texts))
    pictures = {name: (entry.images or {}).get(name, b"") for name in pictures_shown(markup)}
    if any(old.images.get(name, data) != data for name, data in pictures.items()):
        return entry  # a text that stays may show another picture under the same name
    if entry.html and not old.html and "<" not in markup.replace("<br>", ""):
        plain = changes.with_texts(lambda text: html.unescape(text.replace("<br>", "\n")))
        return replace(plain, html=False, images=None)
    return replace(changes, images={name: data for name, data in pictures.items() if data})


def _as_shown(text: str | None, entry: ItemEntry) -> tuple[str, dict[str, bytes | None]]:
    markup = (text or "") if entry.html else as_html(text or "")
    return markup, {name: (entry.images or {}).get(name) for name in pictures_shown(markup)}
