"""What the manual says of an OSCE's stations. It imports nothing from itembank."""

from dataclasses import dataclass
from fractions import Fraction

from years.marks import FAIL, PASS, Line

STATIONS, WORTH = 8, 10


@dataclass(frozen=True)
class Hurdles:
    cuts: tuple  # each station's pass mark, in marks
    min_stations: int | None = None

    @classmethod
    def at(cls, share, min_stations=None):
        return cls((share * WORTH,) * STATIONS, min_stations)

    def line(self, marks, dropped=()):
        counted = [station for station in range(STATIONS) if station not in dropped]
        total = sum(Fraction(marks[station]) for station in counted)
        needed = sum(self.cuts[station] for station in counted)
        passed = sum(marks[station] >= self.cuts[station] for station in counted)
        is_short = bool(self.min_stations) and passed < self.min_stations - len(dropped)
        outcome = PASS if total >= needed and not is_short else FAIL
        return Line(total, needed, WORTH * len(counted), outcome, short_of_stations=is_short)
