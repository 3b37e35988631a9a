"""Exact marks. A mark is a whole number of ticks, so that sums never drift."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from itembank.errors import BadOption
from itembank.phrases import Field, phrase

# Divisible by 1,000 and by every number up to 16: thirds, sevenths and three decimals are exact.
TICKS = 18_018_000
MOST_MARKS = 1000

_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d{0,40})?|[.,]\d{1,40})(e[+-]?\d{1,2})?", re.I | re.A)
_FRACTION = re.compile(r"([+-]?\d{1,6}) ?/ ?([1-9]\d{0,3})", re.A)


def parse_decimal(text: str) -> Decimal | None:
    """A number written with either decimal mark, or None."""
    text = text.strip().removeprefix("'").replace("\N{MINUS SIGN}", "-")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def parse_marks(text: str) -> int | None:
    """Ticks for `2`, `0,5`, `1/3` or `0.3333333`, or None if the text is no exact mark."""
    if written := _FRACTION.fullmatch(text.strip()):
        return to_ticks(Fraction(int(written[1]), int(written[2])))
    number = parse_decimal(text)
    return None if number is None else to_ticks(unrounded(number))


def decimals(number: Decimal) -> int:
    return max(0, -int(number.normalize().as_tuple().exponent))


def places_shown(number: Decimal) -> int:
    """Return its decimal places, trailing zeros too: 1.00 shows two."""
    return max(0, -int(number.as_tuple().exponent))


def rounding(number: Decimal) -> Fraction:
    """How far a figure may be from the value that it shows."""
    return Fraction(1, 2 * 10 ** min(places_shown(number), 2))


def unrounded(number: Decimal) -> Fraction:
    """The simple fraction that four or more decimals stand for; otherwise the number itself."""
    value = Fraction(number)
    places = min(decimals(number), 7)
    if places < 4:
        return value
    for near in (value.limit_denominator(16), round(value, 3)):
        if abs(near - value) < Fraction(1, 10**places):
            return near
    return value


def to_ticks(marks: Fraction) -> int | None:
    ticks = marks * TICKS
    return ticks.numerator if ticks.denominator == 1 else None


def to_marks(ticks: int) -> float:
    return int(ticks) / TICKS


def write_marks(ticks: int) -> str:
    """A mark as text that `parse_marks` reads back exactly."""
    return f"{to_marks(ticks):.7f}".rstrip("0").rstrip(".")


@lru_cache(maxsize=1024)
def exact(value: float) -> Fraction:
    """The fraction behind a computed float, so that 0.8 x 0.5 is 2/5 and not a hair above."""
    return Fraction(value).limit_denominator(10**7)


def read_proportion(value: str | float | Fraction) -> Fraction | None:
    """`65%` or `0.65`. A bare `65` is refused, because a bare `1` could not be told from 1%."""
    if isinstance(value, str):
        text = value.strip()
        number = parse_decimal(text.removesuffix("%"))
        share = None if number is None else Fraction(number) / (100 if "%" in text else 1)
    else:
        share = exact(float(value)) if 0 <= value <= 1 else None
    return share if share is not None and 0 <= share <= 1 else None


def parse_proportion(value: str | float | Fraction, field: str) -> Fraction:
    if (share := read_proportion(value)) is None:
        raise BadOption(
            phrase("{} must be a proportion, such as 65% or 0.65, not {}.", Field(field), value)
        )
    return share
