"""Finding and showing items."""

from dataclasses import replace

from itembank import store
from itembank.domain.item import ItemKeys, ItemStatus, ItemVersion
from itembank.domain.marks import to_marks
from itembank.formats.items.markup import words
from itembank.phrases import phrase
from itembank.results.items import ItemList, ItemView
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing


def item_view(version: ItemVersion) -> ItemView:
    item = version.item
    return ItemView(
        item=version.name,
        version=version.number,
        status=version.status,
        max_marks=to_marks(item.max_ticks),
        key=item.key,
        marking=item.marking,
        penalty=to_marks(item.penalty_ticks),
        type=item.kind,
        topic=item.topic,
        tags=item.tags,
        stem=words(item.stem, item) or None,
        options=tuple(words(option, item) for option in item.options),
    )


def list_items(
    tx: Transaction, search: str | None, topic: str | None, tag: str | None, status: str | None
) -> ItemList:
    def wanted(item: ItemView) -> bool:
        text = " ".join([item.item, item.topic or "", *item.tags, item.stem or "", *item.options])
        return (
            all(word in text.casefold() for word in (search or "").casefold().split())
            and (topic is None or fold(topic) == fold(item.topic or ""))
            and (tag is None or fold(tag) in map(fold, item.tags))
            and status in (None, item.status)
        )

    return ItemList(items=tuple(filter(wanted, map(item_view, store.items.in_bank(tx)))))


def show_item(tx: Transaction, name: str) -> ItemView:
    version = store.items.get(tx, name)
    if version.status is not ItemStatus.HELD:
        return item_view(version)
    note = phrase("It is held after a correction. When it is mended, use {release_items()}.")
    return replace(item_view(version), notes=(note,))


def named_items(tx: Transaction, keys: ItemKeys, most: int = 8) -> str:
    return listing(store.items.codes(tx, keys.ids), most, unnamed=keys.unnamed)
