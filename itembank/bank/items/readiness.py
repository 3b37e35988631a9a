"""Whether an item can be put to a candidate. Every way to make one active asks here."""

import re
from collections.abc import Iterator

from itembank import store
from itembank.domain.correction import in_force
from itembank.domain.item import Item, ItemStatus, ItemVersion
from itembank.domain.keys import key_in_words
from itembank.errors import Problem
from itembank.formats.items import maths
from itembank.formats.items.markup import fragment
from itembank.formats.records import as_html
from itembank.phrases import phrase
from itembank.store.transaction import Transaction

# The types that have options and are marked elsewhere. Any other type needs a key.
_NEEDS_NO_KEY = re.compile(r"(?i)its own|elsewhere|rank|order|^match|concordance|\bsct\b")


def lacks_a_key(item: Item) -> bool:
    return any(item.options) and not item.key and not _NEEDS_NO_KEY.search(item.kind or "")


def defects_of(item: Item, *, pictures_checked: bool = False) -> list[str]:
    """Return what a candidate would find wrong. It must come with its pictures.

    An item that is known only by its marks has no text, and so no defect.
    """
    defects = []
    if lacks_a_key(item):
        defects.append("it has options but no key")
    if item.question and any(item.options):
        if not all(item.options):
            defects.append("one of its options is blank")
        elif len(item.options) == 1:
            defects.append("it has only one option")
    for text in filter(None, (item.stem, item.lead_in, *item.options)):
        markup = text if item.html else as_html(text)
        if formula := maths.first_unset(markup):
            defects.append(f"its maths cannot be set, at {formula}")
        if "<img" in markup or "<math" in markup:
            defects += _defects_in(markup, item, pictures_checked)
    return list(dict.fromkeys(defects))


def _defects_in(markup: str, item: Item, pictures_checked: bool) -> Iterator[str]:
    tree = fragment(markup)
    if maths.lacks_a_part(tree):
        yield "one of its formulae lacks a part"
    for name in (image.get("src") for image in tree.iter("img")):
        if name not in item.images:
            yield "one of its pictures is missing"
        elif not pictures_checked and not _is_a_picture(item.images[name]):
            yield f"its picture {name} is damaged, or is no picture"


def _is_a_picture(data: bytes) -> bool:
    from itembank.formats.items.bitmaps import as_bitmap

    return as_bitmap(data) is not None


def obstacles(
    tx: Transaction, old: ItemVersion, new: Item, status: ItemStatus, *, same_version: bool = True
) -> Iterator[Problem]:
    """Yield why an item of the bank may not become `new` with this status.

    One that is already active may keep a defect that it had, but may gain none.
    """
    if status is not ItemStatus.ACTIVE:
        return
    defects = defects_of(new)
    if defects and old.status is ItemStatus.ACTIVE:
        defects = [defect for defect in defects if defect not in defects_of(old.item)]
    if old.item.question and any(new.options) and not new.question:
        defects.append("it would have options but no question")
    for defect in defects:
        cause = f"item {old.name} could not be put to a candidate: {defect}."
        yield Problem(
            cause, remedy="An active item must be whole. Mend that first, or in the same change."
        )
    if same_version and old.status is not ItemStatus.ACTIVE:
        yield from _corrections_not_followed(tx, old)


def _corrections_not_followed(tx: Transaction, version: ItemVersion) -> Iterator[Problem]:
    for sitting in store.sittings.with_item(tx, version.item_id):
        for correction in in_force(store.corrections.of_sitting(tx, sitting)):
            if correction.new_key is None or correction.column is None:
                continue
            sat = store.exams.paper(tx, sitting.keys.exam_id).versions[correction.column]
            # A question that was rewritten to fit its key is mended too.
            if sat.id == version.id:
                key = key_in_words(correction.new_key.item.key)
                yield Problem(
                    f"item {version.name} still has the key {version.item.key}, which {sitting} "
                    f"corrected to {key}.",
                    remedy=phrase(
                        "Give it the right key with {edit_items()}, or new wording with "
                        "{edit_items() rewritten}. If the correction was wrong, {adjust() undo}."
                    ),
                )
