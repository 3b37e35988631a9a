"""What Moodle XML and QTI cannot say about an item, carried in an element that they ignore."""

import json
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

import msgspec

from itembank.domain.item import Item, likely_options
from itembank.errors import Problems
from itembank.formats.records import ItemEntry

TAG = "itembank"
SCORING = ("key", "marking", "penalty_ticks", "weights")
_FIELDS = (
    *SCORING,
    "code",
    "max_ticks",
    "step_ticks",
    "stem",
    "options",
    "html",
    "kind",
    "topic",
    "lead_in",
    "explanation",
    "fields",
    "images",
)


def lost(item: Item, read_back: ItemEntry) -> dict[str, Any]:
    """The fields that did not survive being written and read again."""
    return {
        name: getattr(item, name)
        for name in _FIELDS
        if (getattr(item, name) or None) != (getattr(read_back, name) or None)
    }


def encode(fields: dict[str, Any]) -> str:
    return json.dumps(msgspec.to_builtins(fields))


def restore(item: ItemEntry, text: str | None, problems: Problems) -> ItemEntry:
    if not text:
        return item
    try:
        fields = msgspec.json.decode(text, type=dict[str, Any])
        typed = msgspec.convert({"code": item.code, **fields}, ItemEntry)
    except msgspec.MsgspecError as error:
        problems.add(f"its {TAG} element is damaged ({error}).", item.place)
        return item
    restored = {name: getattr(typed, name) for name in fields if name in _FIELDS}
    return replace(item, **restored, whole_text=False)


def with_something_to_show(item: Item) -> Item:
    """Other systems skip a blank question or option, which would move the key."""
    options = item.options or (("",) * likely_options([item]) if item.key else ())
    return replace(
        item,
        stem=item.stem or (None if item.lead_in else "See the printed paper."),
        options=tuple(
            text or f"Option {letter}" for letter, text in zip(LETTERS, options, strict=False)
        ),
    )
