"""What every kind of workbook is read into, and how a cell's value becomes text."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from itembank.errors import BadInput
from itembank.formats.files import refusal
from itembank.options import File

UNCALCULATED = "#UNCALCULATED"  # stands for a formula that has no result yet
CALCULATE_IT = "Its formulas were never calculated: open the workbook, and save it again."

_RAISED = str.maketrans("0123456789+-\N{MINUS SIGN}", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789+-\N{MINUS SIGN}", "₀₁₂₃₄₅₆₇₈₉₊₋₋")


class Formatted(NamedTuple):
    """A number that its format shows otherwise: a mark is the value, and an id is what is shown."""

    value: str
    shown: str


Cell = str | Formatted


class Sheet(NamedTuple):
    name: str
    rows: Iterable[tuple[int, Sequence[Cell]]]  # each with its number


def value_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    # An error such as #REF! keeps its text, so that it is never taken for a blank.
    return str(getattr(value, "value", value))


def number_shown_as(value: float | dt.date | dt.time, shown: str) -> Formatted:
    """A percentage keeps its sign, or 65% would pass for 0.65 marks."""
    if isinstance(value, float) and shown.rstrip().endswith("%"):
        digits = re.match(r"\d*", shown.lstrip("-( "))
        # A sign that the format only appends, as 0"%" does, has not multiplied the value.
        appended = digits and abs(value) >= 1 and abs(int(digits[0] or 0) - abs(value)) <= 1
        return Formatted(f"{value if appended else 100 * value:.13g}%", shown)
    return Formatted(value_text(value), shown or value_text(value))


@lru_cache(maxsize=4096)
def in_format(value: float | dt.date | dt.time, number_format: str) -> Formatted:
    from xlfmt import format_value

    return number_shown_as(value, str(format_value(value, number_format)))


def off_the_line(text: str, *, raised: bool) -> str:
    """Raised or lowered digits as characters of their own, or 10⁹ would read as 109."""
    return text.translate(_RAISED if raised else _LOWERED)


def damaged(file: File, error: Exception) -> BadInput:
    return refusal(file, f"the workbook is damaged or has a password ({error}).")
