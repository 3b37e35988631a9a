"""How one wording of an item differs from another."""

from enum import StrEnum

from itembank.domain.item import Item
from itembank.domain.spelling import only_spelling
from itembank.formats.items.markup import comparable


class Rewording(StrEnum):
    FILLED_IN = "its text was not known"
    RESPELT = "its spelling is mended"
    MOVED = "its options are moved"
    CHANGED = "its wording is changed beyond spelling"


def _parts(item: Item) -> list[str]:
    return [comparable(text, item) for text in (item.question, *item.options)]


def rewording(old: Item, new: Item) -> Rewording | None:
    """Return how the wording has changed, or None if candidates would read the same."""
    was, now = _parts(old), _parts(new)
    if was == now:
        return None
    if not any(was[1:]):
        was[1:] = [""] * len(new.options)
    if len(was) != len(now):
        return Rewording.CHANGED
    differing = [(a, b) for a, b in zip(was, now, strict=True) if a and a != b]
    if not differing:
        return Rewording.FILLED_IN
    if any(b in was[1:] for _, b in differing):
        return Rewording.MOVED if was[0] == now[0] else Rewording.CHANGED
    return (
        Rewording.RESPELT if all(only_spelling(*pair) for pair in differing) else Rewording.CHANGED
    )


def loses_wording(old: Item, new: Item) -> bool:
    """Whether anything that it said would be gone."""
    was = (old.question, any(old.options) and old.options, old.explanation, old.images)
    now = (new.question, new.options, new.explanation, new.images)
    return any(before and before != after for before, after in zip(was, now, strict=True))
