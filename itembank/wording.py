"""Numbers, names and lists as a sentence needs them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator

USUAL_DECIMALS = 2  # of a scaled score
_WORDS_AROUND = 3
# Control characters and direction overrides in users' text could rewrite the screen.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# What people read in place of the names that files and programs have. In many schools, to defer
# is to claim mitigation.
_TERMS = {
    "deferred": "awaiting follow-up",
    "ambiguous_pass": "pass, too close to call",
    "ambiguous_fail": "fail, too close to call",
}


def term(name: str) -> str:
    return _TERMS.get(name) or name.replace("_", " ")


def harmless(text: str) -> str:
    return _UNSAFE.sub(lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)


def fold(text: str) -> str:
    """A name without its case and spacing, which never tell two items or exams apart."""
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Iterable[object], most: int = 8, last: str = "and", *, unnamed: int = 0) -> str:
    """Return a list such as `A, B and 3 more`. `unnamed` counts others that belong in it."""
    shown = [str(name) for name in names]
    if more := unnamed + len(shown[most:]):
        shown = [*shown[:most], f"{more:,} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def around_the_change(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Yield two texts in matching runs of words, with long runs that they share cut short."""
    from difflib import SequenceMatcher

    was, now = before.split(), after.split()
    for change, start, end, first, last in SequenceMatcher(None, was, now, False).get_opcodes():
        went, came = was[start:end], now[first:last]
        if change == "equal" and len(went) > 2 * _WORDS_AROUND + 1:
            went = came = [*went[:_WORDS_AROUND], "...", *went[-_WORDS_AROUND:]]
        yield " ".join(went), " ".join(came)


def marks(value: float) -> str:
    text = f"{value:.3f}".rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def in_marks(value: float) -> str:
    return f"{marks(value)} mark{'' if value == 1 else 's'}"


def percent(share: float, places: int = 1) -> str:
    return f"{100 * share:.{places}f}%"


def percent_range(interval: tuple[float, float]) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def places_apart(pass_mark: float, scores: Iterable[float]) -> int:
    """The decimals at which no failing score is shown as the pass mark itself."""
    nearest = max((score for score in scores if score < pass_mark), default=None)
    places = 1
    while nearest is not None and places < 12:
        if percent(nearest, places) != percent(pass_mark, places):
            break
        places += 1
    return places


def scaled(score: float, decimals: int | None = None) -> str:
    """Write a score with the rules' decimals, or two, never rounded up to a boundary."""
    if decimals is not None and abs(round(score, decimals) - score) < 1e-9:
        return f"{score:.{decimals}f}"
    return f"{math.floor(round(100 * score, 9)) / 100:.{USUAL_DECIMALS}f}"
