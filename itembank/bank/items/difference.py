"""The difference between an item before and after. Previews, messages and the log all show this."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from string import ascii_uppercase as LETTERS

from itembank.domain.edit import FieldChange
from itembank.domain.item import Item, ItemVersion, is_case_tag
from itembank.domain.keys import key_in_words
from itembank.domain.marks import write_marks
from itembank.formats.items.markup import readable
from itembank.formats.records import as_html
from itembank.results.common import ItemChange
from itembank.wording import around_the_change

KEY, WEIGHTS, LEAD_IN, MARKED_ELSEWHERE = "Key", "Weights", "Lead-in", "Marked elsewhere"


def difference(before: ItemVersion, after: ItemVersion) -> list[FieldChange]:
    """Return every part of the item that differs. Both must come with their pictures."""
    old, new = before.item, after.item
    standing = [
        FieldChange("Version", str(before.number), str(after.number)),
        FieldChange("Status", str(before.status), str(after.status)),
    ]
    parts = (*_texts(old, new), *_pictures(old, new), *_values(old, new), *standing)
    return [part for part in parts if part.before != part.after]


def _texts(old: Item, new: Item) -> Iterator[FieldChange]:
    options = zip(LETTERS, zip_longest(old.options, new.options), strict=False)
    for field, was, now in (
        ("Stem", old.stem, new.stem),
        (LEAD_IN, old.lead_in, new.lead_in),
        *((f"Option {letter}", *pair) for letter, pair in options),
        ("Explanation", old.explanation, new.explanation),
    ):
        if _as_markup(was, old) == _as_markup(now, new):
            continue
        read_before, read_after = readable(was, old), readable(now, new)
        if read_before.split() == read_after.split():  # only the markup shows what changed
            read_before, read_after = _as_markup(was, old), _as_markup(now, new)
        yield FieldChange(field, read_before or None, read_after or None)


def _as_markup(text: str | None, item: Item) -> str:
    return (text or "") if item.html else as_html(text or "")


def picture_field(name: str) -> str:
    return f"Picture {name}"


def _pictures(old: Item, new: Item) -> Iterator[FieldChange]:
    for name in sorted({*old.images, *new.images}):
        was, now = old.images.get(name), new.images.get(name)
        if was != now:
            yield FieldChange(
                picture_field(name),
                f"{len(was):,} bytes" if was else None,
                f"{'another, of ' if was else ''}{len(now):,} bytes" if now else None,
            )


def _values(old: Item, new: Item) -> Iterator[FieldChange]:
    was, now = _in_words(old), _in_words(new)
    yield from (FieldChange(field, was[field] or None, now[field] or None) for field in was)
    for name in sorted({*old.fields, *new.fields}):
        yield FieldChange(name, old.fields.get(name), new.fields.get(name))


def _in_words(item: Item) -> dict[str, str | None]:
    return {
        "Number of options": str(len(item.options)),
        "Format": "HTML" if item.html else "plain text",
        "Links": "; ".join(re.findall(r"""href=["']([^"']+)""", _all_markup(item))),
        KEY: key_in_words(item.key),
        WEIGHTS: "; ".join(map(write_marks, item.weights)),
        "Marks": write_marks(item.max_ticks),
        "Step": write_marks(item.step_ticks) if item.step_ticks else None,
        "Marking": str(item.marking),
        "Penalty": write_marks(item.penalty_ticks),
        MARKED_ELSEWHERE: item.kind,
        "Topic": item.topic,
        "Case": "; ".join(tag.partition(":")[2] for tag in item.tags if is_case_tag(tag)),
        "Tags": "; ".join(tag for tag in item.tags if not is_case_tag(tag)),
    }


def _all_markup(item: Item) -> str:
    return " ".join([item.question, item.explanation or "", *item.options]) if item.html else ""


def changes_to(name: str, changes: Sequence[FieldChange]) -> Iterator[ItemChange]:
    return (ItemChange(item=name, **vars(change)) for change in changes)


def between_wordings(before: ItemVersion, after: ItemVersion) -> Iterator[str]:
    """Yield each change as a line, with [-what went-] and [+what came+] among a few words."""
    old, new = before.item, after.item
    if moved := new.moves_options_of(old):
        places = zip(LETTERS, (LETTERS[new.options.index(o)] for o in old.options), strict=False)
        yield f"Options moved: {', '.join(f'{a} to {b}' for a, b in places if a != b)}."
    for change in difference(before, after):
        if change.field == "Version" or (moved and change.field.startswith("Option ")):
            continue
        words = []
        for was, now in around_the_change(change.before or "", change.after or ""):
            words += [was] if was == now else [was and f"[-{was}-]", now and f"[+{now}+]"]
        yield f"{change.field}: {' '.join(filter(None, words))}"
