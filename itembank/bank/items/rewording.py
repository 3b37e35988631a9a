"""How one wording of an item differs from another."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import zip_longest
from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item, marking_in_words
from itembank.domain.marks import to_marks
from itembank.domain.spelling import only_spelling
from itembank.formats.items.markup import comparable, readable
from itembank.wording import marks

_WORDS_AROUND = 3


class Rewording(StrEnum):
    FILLED_IN = "its text was not known"
    RESPELT = "its spelling is mended"
    MOVED = "its options are moved"
    CHANGED = "its wording is changed beyond spelling"


def _parts(item: Item) -> list[str]:
    return [comparable(text, item) for text in (item.question, *item.options)]


def rewording(old: Item, new: Item) -> Rewording | None:
    """None if candidates would read the same."""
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


def differences(old: Item, new: Item) -> Iterator[str]:
    """What changed, with [-what went-] and [+what came+] among a few words on either side."""
    moved = new.moves_options_of(old)
    texts = [("Stem", old.stem, new.stem), ("Lead-in", old.lead_in, new.lead_in)]
    if moved:
        places = zip(LETTERS, (LETTERS[new.options.index(o)] for o in old.options), strict=False)
        yield f"Options moved: {', '.join(f'{a} to {b}' for a, b in places if a != b)}."
    else:
        pairs = zip(LETTERS, zip_longest(old.options, new.options), strict=False)
        texts += [(f"Option {letter}", *pair) for letter, pair in pairs]
    for label, before, after in (*texts, ("Explanation", old.explanation, new.explanation)):
        if (was := readable(before, old).split()) != (now := readable(after, new).split()):
            yield f"{label}: {_marked_up(was, now)}"
    if sorted(old.images.values()) != sorted(new.images.values()):
        yield "Its pictures changed."
    for label, was_value, now_value in (
        ("Key", old.key or "none", new.key or "none"),
        ("Marks", marks(to_marks(old.max_ticks)), marks(to_marks(new.max_ticks))),
        ("Marking", marking_in_words(old), marking_in_words(new)),
    ):
        if was_value != now_value:
            yield f"{label}: [-{was_value}-] [+{now_value}+]"


def _marked_up(was: list[str], now: list[str]) -> str:
    words: list[str] = []
    for change, start, end, first, last in SequenceMatcher(None, was, now, False).get_opcodes():
        if change == "equal":
            same = was[start:end]
            long = len(same) > 2 * _WORDS_AROUND + 1
            words += [*same[:_WORDS_AROUND], "...", *same[-_WORDS_AROUND:]] if long else same
            continue
        if start < end:
            words.append(f"[-{' '.join(was[start:end])}-]")
        if first < last:
            words.append(f"[+{' '.join(now[first:last])}+]")
    return " ".join(words)
