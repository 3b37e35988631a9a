"""What judges and examiners give a standard-setting method."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from itertools import pairwise
from statistics import median_low

from itembank.domain.marks import parse_decimal
from itembank.wording import fold, listing

GRADE_WORDS = {"fail": 1, "borderline": 2, "pass": 3, "good": 4, "excellent": 5}
_RARE, _FAR_COMMONER = 2, 15  # uses of a grade, and how many times more its neighbour has
_NEARLY_ALL = 0.95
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


def grade_scale(given: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each grade as a number or one of the words, and what is wrong with any that is neither."""
    texts = Counter(given)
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
        are_numbers_fewer = 2 * sum(texts[text] for text in numbers) < texts.total()
        for text in (text for text in scale if (text in numbers) == are_numbers_fewer):
            others = "words" if are_numbers_fewer else "numbers"
            faults[text] = f"{text} stands among grades that are {others}. Use one or the other."
    return scale, faults


def unlikely_grades(given: Iterable[str]) -> dict[str, str]:
    """Return why each figure may be a slip. A lone 1 is none, since scales begin there."""
    texts = Counter(given)
    numbers = {text: number for text in texts if (number := parse_decimal(text)) is not None}
    times = Counter[Decimal]()
    for text, number in numbers.items():
        times[number] += texts[text]
    usual = sorted(number for number in times if times[number] > _RARE)
    step = min((high - low for low, high in pairwise(usual)), default=None)
    if not step or sum(times[number] for number in usual) < _NEARLY_ALL * times.total():
        return {}
    doubts = {}
    for text, number in numbers.items():
        nearest = min(usual, key=lambda level: abs(level - number))
        is_off_the_scale = abs(nearest - number) != step
        is_outnumbered = times[nearest] >= _FAR_COMMONER * times[number]
        if number not in (1, *usual) and (is_off_the_scale or is_outnumbered):
            doubts[text] = (
                f"the grade {text} is rare, where most are from {usual[0]} to {usual[-1]}."
            )
    return doubts
