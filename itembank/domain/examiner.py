"""Marks that people give: who gave them, where, and which of several counts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from itembank.domain.marks import TICKS

ERASED_EXAMINER = "erased-examiner-"  # and a number, in place of the name
USUAL_TOLERANCE = 0.2  # of an item's marks, between two markers

HUNDREDTH = TICKS // 100
_FINEST_MEAN = TICKS // 1200  # which is exact for up to six markers of half marks


@dataclass(frozen=True)
class Examiner:
    """The same name, whatever its case and spacing, is the same person in every sitting."""

    id: int
    name: str
    erased: bool


class ExaminerMark(NamedTuple):
    """What one examiner gave one candidate on one item."""

    candidate: str
    column: int
    ticks: int
    examiner: str | None = None
    agreed: bool = False  # by the markers together, so that it counts in place of their mean
    grade: str | None = None
    circuit: str | None = None
    site: str | None = None
    comment: str | None = None
    domains: tuple[tuple[str, str], ...] = ()


def by_response(marks: Iterable[ExaminerMark]) -> dict[tuple[str, int], list[ExaminerMark]]:
    """Group the marks by candidate and column."""
    grouped = defaultdict(list)
    for mark in marks:
        grouped[mark.candidate, mark.column].append(mark)
    return grouped


def mean_mark(ticks: Sequence[int]) -> int:
    """To the hundredth, unless it is a simple fraction."""
    total, markers = sum(ticks), len(ticks)
    if markers == 1 or total % (markers * _FINEST_MEAN) == 0:
        return total // markers
    return (2 * total + markers * HUNDREDTH) // (2 * markers * HUNDREDTH) * HUNDREDTH


def gap_between(marks: Sequence[ExaminerMark]) -> int:
    """Return the gap from the lowest marker to the highest, on one response."""
    given = [mark.ticks for mark in marks if not mark.agreed]
    return max(given, default=0) - min(given, default=0)


def leniency_in(marks: Sequence[ExaminerMark], effects: Mapping[str, float], maximum: int) -> int:
    """What one response owes to its examiners, whose effects are shares of the maximum."""
    if any(mark.agreed for mark in marks):
        return 0
    share = sum(effects.get(mark.examiner or "", 0) for mark in marks) / len(marks)
    return round(share * maximum / HUNDREDTH) * HUNDREDTH
