"""The pass mark when a junior year shares items with the exam, and when years merely differ."""

from functools import partial

import numpy as np

from itembank.domain.arrays import Ints
from itembank.errors import NoAnswer
from studies.common import (
    add_exam,
    add_sitting,
    answered,
    each_draw,
    points,
    print_table,
    scratch_bank,
    uneven_slopes,
)

NEEDS_DATA, DRAWS = False, 200
_SPREAD, _JUNIORS_BELOW = 0.8, 1.2


def _draw(shared: int, series: bool, between: float, random: np.random.Generator) -> float:
    """The error of the governing pass mark; NaN if it is refused."""
    difficulties, slopes = random.normal(-0.5, 1, 160), uneven_slopes(160, random)
    exam = np.arange(100)

    def sit(people: int, mean: float, items: Ints) -> Ints:
        abilities = random.normal(mean, _SPREAD, people)
        return answered(abilities, difficulties[items], slopes[items], random)

    finals, juniors = ("Finals", "Year 2") if series else (None, None)
    with scratch_bank() as (bank, _):
        add_exam(bank, "NEW", exam, finals)
        for year in (2021, 2022, 2023):
            add_sitting(
                bank, f"E{year}", year, sit(25, random.normal(0, between), exam), exam, finals
            )
        if shared:
            paper = np.arange(100 - shared, 160 - shared)
            add_sitting(bank, "JUNIOR", 2024, sit(200, -_JUNIORS_BELOW, paper), paper, juniors)
        try:
            bank.set_standard("NEW")
        except NoAnswer:
            return np.nan
        add_sitting(bank, "NEW", 2025, sit(25, 0, exam), exam)
        return bank.classify("NEW").pass_mark - 0.8 * sit(20_000, 0, exam).mean()


def outcome(shared: int, series: bool, between: float, draws: int) -> tuple[float, float | None]:
    """The share refused, and the error of the others in points."""
    found = np.array(each_draw(partial(_draw, shared, series, between), draws, 8))
    refused = np.isnan(found)
    return float(refused.mean()), None if refused.all() else float(points(found[~refused]))


def report(draws: int) -> None:
    def cells(shared: int, series: bool, between: float = 0) -> list[str]:
        refused, error = outcome(shared, series, between, draws if shared else 3 * draws)
        return [f"{refused:.1%}", "" if error is None else f"{error:.1f}"]

    rows = [
        [f"Juniors share {n} of the items", *cells(n, False), *cells(n, True)] for n in (1, 5, 30)
    ]
    rows.append(["No juniors; years differ by SD 0.2", *cells(0, False, 0.2), "", ""])
    print_table(["History", "Refused", "Error", "With series: refused", "Error"], rows)
