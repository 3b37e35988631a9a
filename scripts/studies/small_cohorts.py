"""How often a candidate whose true score is at the cut is called clear. It should be about 5%.

These exams are drawn from the partial credit model itself. `other_models` has ones that are not.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from itembank.domain.arrays import Floats
from itembank.domain.marks import TICKS, exact
from itembank.measure.calibration import History, calibrate
from itembank.measure.curves import Curves
from itembank.measure.simulate import sit
from itembank.measure.tally import Attainable, Tally
from studies.common import print_table

NEEDS_DATA, DRAWS = False, 4000
SIZES = (1, 3, 8, 23, 70)


@dataclass(frozen=True)
class Exam:
    curves: Curves
    spread: float


def _marks(items: int, maximum: int, step: float) -> Attainable:
    ones = np.ones(items, np.int64)
    return Attainable(0 * ones, maximum * TICKS * ones, round(step * TICKS) * ones)


def one_mark(random: np.random.Generator) -> Exam:
    return Exam(Curves.rasch(random.normal(-0.5, 1, 100)), 0.8)


def partial_credit(random: np.random.Generator) -> Exam:
    """100 items out of 4, each with its own irregular thresholds."""
    thresholds = (
        random.normal(-0.3, 0.6, (100, 1)) + np.linspace(-1, 1, 4) + random.normal(0, 0.5, (100, 4))
    )
    return Exam(Curves(_marks(100, 4, 1), [np.append(0, -row.cumsum()) for row in thresholds]), 0.5)


def _bell(marks: Attainable, centres: Floats, widths: Floats) -> Curves:
    """Markers' habits are not quite normal: the tails are heavier than the fit assumes."""
    values = np.linspace(0, marks.top[0] / TICKS, marks.values[0])
    return Curves(
        marks,
        [-(np.abs((values - c) / w) ** 1.7) / 2 for c, w in zip(centres, widths, strict=True)],
    )


def essays(random: np.random.Generator) -> Exam:
    return Exam(
        _bell(_marks(10, 20, 1), random.normal(12, 1.5, 10), random.uniform(1.5, 3, 10)), 0.3
    )


def two_decimals(random: np.random.Generator) -> Exam:
    """100 items out of 1, in hundredths."""
    return Exam(
        _bell(_marks(100, 1, 0.01), random.normal(0.65, 0.15, 100), random.uniform(0.15, 0.4, 100)),
        2,
    )


def called_clear(
    make: Callable[[np.random.Generator], Exam], size: int, draws: int, history: int = 0
) -> float:
    """The first candidate of each cohort is exactly at a cut between 40% and 60%."""
    random = np.random.default_rng([size, history])
    clear = 0
    for _ in range(draws):
        exam = make(random)
        cut = random.uniform(0.4, 0.6)
        maxima = exam.curves.marks.top
        abilities = random.normal(0, exam.spread, size + history)
        abilities[0] = exam.curves.ability_for(cut * maxima.sum() / TICKS)
        marks = sit(exam.curves, abilities, random)
        past = History(maxima, [Tally.of(marks[size:])] if history else [])
        table = calibrate(marks[:size], past).table(exact(cut))
        clear += table.p_value[table.rows(marks[:1].sum(axis=1))][0] < 0.05
    return clear / draws


def report(draws: int) -> None:
    rows = [
        ("100 one-mark items", one_mark, SIZES, 0),
        ("100 items out of 4", partial_credit, SIZES, 0),
        ("100 one-mark items, after a cohort of 25", one_mark, SIZES[:3], 25),
        ("10 essays out of 20", essays, (23,), 0),
        ("100 items marked to two decimals", two_decimals, (23,), 0),
    ]
    print_table(
        ["Exam", *(f"{size} candidates" for size in SIZES)],
        (
            [
                name,
                *(
                    f"{called_clear(make, size, draws, past):.1%}" if size in sizes else ""
                    for size in SIZES
                ),
            ]
            for name, make, sizes, past in rows
        ),
    )
