"""What judges and examiners give a standard-setting method."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from statistics import median_low

from itembank.domain.marks import parse_decimal
from itembank.wording import fold, listing

GRADE_WORDS = {"fail": 1, "borderline": 2, "pass": 3, "good": 4, "excellent": 5}
NO_GRADE = ("", "-", "abs", "absent")


class PanelKind(StrEnum):
    ANGOFF = "angoff"
    EBEL = "ebel"
    HOFSTEE = "hofstee"
    BEUK = "beuk"
    GRADES = "grades"


# The figures that each judge gives for the exam as a whole.
JUDGEMENTS = {
    PanelKind.HOFSTEE: ("min_cut", "max_cut", "min_fail", "max_fail"),
    PanelKind.BEUK: ("cut", "pass_rate"),
}


@dataclass(frozen=True)
class Rating:
    """One figure: for the whole exam, for an item, or for one candidate at one station."""

    measure: str
    value: str
    judge: str | None = None
    version_id: int | None = None
    candidate_id: int | None = None


def grade_value(text: str) -> float | None:
    number = GRADE_WORDS.get(text.casefold(), parse_decimal(text))
    return None if number is None else float(number)


def grade_scale(texts: Collection[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each grade as a number or one of the words, and what is wrong with any that is neither."""
    # Among initials, P and G show that B is borderline and not second best.
    by_initial = {"p", "g"}.intersection(map(fold, texts))
    initials = {word[0]: word for word in GRADE_WORDS} if by_initial else {}
    numbers = {text: number for text in texts if (number := parse_decimal(text)) is not None}
    levels = sorted(set(numbers.values()))
    gaps = [high - low for low, high in pairwise(levels)]
    stray = [n for n, gap in zip(levels[1:], gaps, strict=True) if gap > 3 * median_low(gaps)]
    scale, faults = {}, {}
    for text in sorted(texts):
        word = initials.get(fold(text), fold(text).removeprefix("clear"))
        scale[text] = str(numbers.get(text, word))
        if text not in numbers and word not in GRADE_WORDS:
            faults[text] = f"{text} is not a number, nor {listing(GRADE_WORDS, last='or')}."
        elif stray and numbers.get(text, 0) >= stray[0]:
            faults[text] = f"the grade {text} is far above the others."
    if not faults and 0 < len(numbers) < len(scale):
        faults[min(numbers)] = "some grades are words and some are numbers. Use one or the other."
    return scale, faults
