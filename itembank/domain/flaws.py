"""The usual flaws of item writing, which give the answer away or trip up the hurried."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from string import ascii_uppercase as LETTERS

_MUCH_LONGER, _BY_AT_LEAST = 1.5, 15  # times the next longest option, and characters
_OF_THE_ABOVE = re.compile(r"\b(all|none|both|neither) of (the above|these)\b", re.I)
_NEGATIVE = re.compile(
    r"\b(NOT|EXCEPT|FALSE|LEAST)\b|(?i:\bexcept\W*$|\bis (not|false|incorrect)\b[^.]*\?$)"
)
_ABSOLUTE = re.compile(r"\b(always|never)\b", re.I)


class Flaw(StrEnum):
    LONG_KEY = "the key is much the longest option"
    OF_THE_ABOVE = "an option is all or none of the above"
    NEGATIVE = "it asks which is not so"
    SAME_OPTIONS = "two options are the same"
    ABSOLUTE = "only wrong options say always or never"


def flaws_in(question: str, options: Sequence[str], key: str | None) -> Iterator[Flaw]:
    if not (options and all(options)):
        return
    right = [text for letter, text in zip(LETTERS, options, strict=False) if letter in (key or "")]
    wrong = [text for text in options if text not in right]
    if len(right) == 1 and len(wrong) > 1:
        longest = max(map(len, wrong))
        if len(right[0]) >= max(_MUCH_LONGER * longest, longest + _BY_AT_LEAST):
            yield Flaw.LONG_KEY
    if _OF_THE_ABOVE.search("\n".join(options)):
        yield Flaw.OF_THE_ABOVE
    if len(options) > 2 and _NEGATIVE.search(question[-200:]):
        yield Flaw.NEGATIVE
    if len(set(options)) < len(options):
        yield Flaw.SAME_OPTIONS
    if right and _ABSOLUTE.search("\n".join(wrong)) and not _ABSOLUTE.search("\n".join(right)):
        yield Flaw.ABSOLUTE
