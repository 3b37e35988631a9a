"""The figures of an OSCE: each station's line, and the examiners side by side."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes

from itembank.reports.document import Figure
from itembank.reports.drawing import BLUE, GREY, INK, RED, axes, finish, short
from itembank.results.examiners import ExaminerReview, StationReview

STATIONS_A_FIGURE = 12
_ACROSS, _ROW_HEIGHT = 4, 1.45
_MOST_EXAMINERS = 60
# A panel's plot, within its cell of one unit by one.
_LEFT, _BOTTOM, _WIDTH, _HEIGHT = 0.14, 0.16, 0.8, 0.66


def lines(stations: Sequence[StationReview]) -> Figure:
    """The panels share one pair of axes: a pair each would take most of the report's time."""
    rows = ceil(len(stations) / _ACROSS)
    plot = axes("", "", _ROW_HEIGHT * rows)
    plot.set_position((0, 0, 1, 1))
    plot.set(xlim=(0, _ACROSS), ylim=(0, rows))
    plot.set_axis_off()
    grades = sorted({grade for station in stations for grade, _, _ in station.points})
    for number, station in enumerate(stations):
        row, column = divmod(number, _ACROSS)
        _panel(plot, station, column + _LEFT, rows - 1 - row + _BOTTOM, grades[0], grades[-1])
    reading = (
        "Each dot is a mark beside its global grade, from the lowest grade on the left to the "
        "highest; larger dots are more candidates. The solid line is the regression, the dashed "
        "one the station's pass mark, and B the borderline grade."
    )
    numbers = f"{stations[0].position} to {stations[-1].position}"
    return finish(plot, f"Marks against grades, stations {numbers}", reading)


def _panel(
    plot: Axes, station: StationReview, left: float, bottom: float, lowest: float, highest: float
) -> None:
    def x(grade: float) -> float:
        return left + _WIDTH * (grade - lowest + 0.5) / (highest - lowest + 1)

    def y(marks: float) -> float:
        return bottom + _HEIGHT * min(max(marks / station.max_marks, 0), 1)

    right, top = left + _WIDTH, bottom + _HEIGHT
    plot.plot([left, left, right], [top, bottom, bottom], color=GREY, linewidth=0.8)
    plot.text(left, top + 0.05, short(f"{station.position}. {station.item}", 25), size=8)
    for marks in (0, station.max_marks):
        plot.text(left - 0.02, y(marks), f"{marks:g}", size=7, ha="right", va="center")
    grades, given, people = zip(*station.points, strict=True)
    sizes = 60 * np.array(people) / max(10, *people)
    plot.scatter([*map(x, grades)], [*map(y, given)], sizes, BLUE, alpha=0.45, linewidths=0)
    if station.slope is not None and station.intercept is not None:
        ends = [station.intercept + station.slope * grade for grade in (lowest, highest)]
        plot.plot([x(lowest), x(highest)], [*map(y, ends)], color=INK, linewidth=1.1)
    if station.pass_marks is not None:
        plot.plot([left, right], [y(station.pass_marks)] * 2, "--", color=RED, linewidth=0.9)
        plot.text(right, bottom + 0.03, f"pass {station.pass_marks:.1f}", size=7, ha="right")
    if (grade := station.borderline_grade) is not None and lowest <= grade <= highest:
        plot.text(x(grade), bottom - 0.02, "B", size=7, ha="center", va="top")


def effects(exam: str, examiners: Sequence[ExaminerReview]) -> Figure:
    """`examiners` run from the harshest to the most lenient."""
    half = _MOST_EXAMINERS // 2
    shown = [*examiners[:half], *examiners[max(half, len(examiners) - half) :]]
    plot = axes("Marks above or below colleagues", "", 1.0 + 0.125 * len(shown), left=1.7)
    plot.axvline(0, color=GREY, linewidth=0.8)
    for flagged, colour, shape in ((False, BLUE, "o"), (True, RED, "D")):
        points = [
            (n, examiner) for n, examiner in enumerate(shown) if bool(examiner.flags) is flagged
        ]
        places, ends = (
            [n for n, _ in points],
            np.array([e.interval for _, e in points]).reshape(-1, 2),
        )
        plot.hlines(places, ends[:, 0], ends[:, 1], color=colour, linewidth=1)
        plot.plot(ends.mean(axis=1), places, shape, color=colour, markersize=3.5)
    low, high = plot.get_xlim()
    plot.set_xlim(min(low, -0.5), max(high, 0.5))  # or trifles would fill it
    plot.set_yticks([])
    for place, examiner in enumerate(shown):
        name = short(examiner.examiner, 26)
        beside = plot.get_yaxis_transform()
        plot.text(-0.01, place, name, size=7, ha="right", va="center", transform=beside)
    plot.set_ylim(len(shown) - 0.3, -0.7)
    reading = "Each point is an examiner's effect, with its 95% interval. A diamond is flagged."
    if len(shown) < len(examiners):
        reading += f" These are the {half} harshest and the {half} most lenient."
    return finish(plot, f"The examiners of {exam}", reading)
