"""The model's sittings, and one candidate's line in a round.

Every item of a paper has one mark, so that the Rasch check takes the items as equally hard and can
be worked out here. Coursework and a sign-off are a single item.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from math import floor, log, sqrt
from statistics import NormalDist

PASS, FAIL, DEFERRED, INCOMPLETE = "pass", "fail", "deferred", "incomplete"
ITEMS = 16
CLEAR = NormalDist().inv_cdf(0.975)


@dataclass
class Sitting:
    marks: dict  # each candidate's list of marks, or None if they were absent
    serial: int
    size: int = ITEMS  # without any pilot item
    worth: int = 1  # of each item
    corrections: dict = field(default_factory=dict)  # a stack for each (item, candidate)

    def standing(self, item=None, who=None):
        stack = self.corrections.get((item, who))
        return stack[-1] if stack else None

    def items(self, correction):
        return [item for item in range(self.size) if self.standing(item) == correction]

    def mark(self, item, who):
        corrected = self.standing(item, who)
        return self.marks[who][item] if corrected is None else corrected

    def total(self, who):
        return sum(self.mark(item, who) for item in self.items(None)) + len(self.items("credit"))

    def out_of(self):
        return (self.size - len(self.items("drop"))) * self.worth

    def counts(self, who):
        return bool(self.marks.get(who)) and not self.standing(who=who)


@dataclass(frozen=True)
class Line:
    marks: int
    needed: Fraction
    out_of: int
    by_marks: str
    kept: bool = False
    short_of_stations: bool = False

    @property
    def outcome(self):
        return PASS if self.kept else self.by_marks


@cache
def is_ambiguous(marks, needed, items):
    """Warm's estimate for equally hard items, tested against that of the total nearest the cut."""

    def ability(total):
        return log((total + 0.5) / (items - total + 0.5))

    cut, chance = floor(needed + Fraction(1, 2)), (marks + 0.5) / (items + 1)
    if marks in (0, items):  # the ends take the exact test, which these papers always pass
        return False
    z = max(
        abs(ability(total) - ability(cut)) * sqrt(items * share * (1 - share))
        for total in range(min(marks, cut), max(marks, cut) + 1)
        for share in [chance if total == marks else (total + 0.5) / (items + 1)]
    )
    return z <= CLEAR
