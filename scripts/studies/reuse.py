"""Three more ways in which reuse misleads: practice, items picked by luck, and a handful."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

from itembank import Assembly
from itembank.domain.arrays import Floats, Ints
from studies.common import (
    add_exam,
    add_sitting,
    answered,
    codes,
    each_draw,
    licensure_marks,
    points,
    print_table,
    scratch_bank,
    uneven_slopes,
)

NEEDS_DATA, DRAWS = True, 600
_YEARS, _REUSED, _NEW = 5, 70, 30


def _practice(step: float, spread: float, _: Ints, random: np.random.Generator) -> list[float]:
    size = _REUSED + _NEW * _YEARS
    difficulties, slopes = random.normal(-0.5, 1, size), uneven_slopes(size, random)
    paper, seen = np.arange(_REUSED + _NEW), np.zeros(size, bool)
    with scratch_bank() as (bank, _folder):
        for year in range(_YEARS):
            if year:
                new = _REUSED + _NEW * year + np.arange(_NEW)
                paper = np.concatenate([random.choice(paper, _REUSED, replace=False), new])
            as_sat, seen[paper] = (difficulties - step * seen)[paper], True
            marks = answered(random.normal(0, spread, 50), as_sat, slopes[paper], random)
            add_sitting(bank, f"E{year}", 2020 + year, marks, paper, "S")
        announced = bank.set_standard(last := f"E{_YEARS - 1}").pass_mark or 0
        classified = bank.classify(last)
    nodes, weights = np.polynomial.hermite_e.hermegauss(21)
    scores = expit(slopes[paper] * (spread * nodes[:, None] - as_sat)).mean(axis=1)
    target = 0.8 * np.average(scores, weights=weights)
    return [announced - target, classified.pass_mark - target]


def _assembled(mean: float, marks: Ints, random: np.random.Generator) -> list[float]:
    past, new, _ = np.split(random.permutation(len(marks)), [23, 46])
    items = range(marks.shape[1])
    with scratch_bank() as (bank, _):
        add_sitting(bank, "OLD", 2024, marks[past], items)
        chosen = bank.assemble("NEW", Assembly(items=60, target_mean=mean, seed=1)).items
        paper = [codes(items).index(code) for code in chosen]
        bank.set_standard("NEW")
        add_sitting(bank, "NEW", 2025, marks[new][:, paper], paper)
        classified = bank.classify("NEW")
    target = 0.8 * marks[:, paper].mean()
    return [classified.announced_pass_mark - target, classified.pass_mark - target]


def _handful(marks: Ints, random: np.random.Generator) -> list[float]:
    past, rest = np.split(random.permutation(len(marks)), [60])
    totals, items = marks.sum(axis=1), range(marks.shape[1])
    weak = rest[totals[rest] < np.quantile(totals, 0.15)][:3]
    reused = random.permutation(len(items))[: len(items) // 2]
    with scratch_bank() as (bank, _):
        add_exam(bank, "NEW", items)
        add_sitting(bank, "OLD", 2024, marks[past][:, reused], reused)
        bank.set_standard("NEW")
        add_sitting(bank, "NEW", 2025, marks[weak], items, resit=True)
        classified = bank.classify("NEW")
    return [
        classified.announced_pass_mark - 0.8 * marks.mean(),
        classified.pass_mark - 0.8 * marks.mean(),
    ]


SITUATIONS: dict[str, Callable[[Ints, np.random.Generator], list[float]]] = {
    "Year 5, with no gain at first reuse": partial(_practice, 0.0, 0.55),
    "Year 5, with a gain of 0.3": partial(_practice, 0.3, 0.55),
    "No gain, in cohorts that vary more": partial(_practice, 0.0, 0.8),
    "A gain of 0.3, in cohorts that vary more": partial(_practice, 0.3, 0.8),
    "Assembled to a mean of 62.5%": partial(_assembled, 0.625),
    "Assembled to a mean of 82%": partial(_assembled, 0.82),
    "Three weak resitters, half of the paper new": _handful,
}


def errors(marks: Ints, situation: str, draws: int) -> Floats:
    """The errors and then the biases of the announced and governing figures, in points."""
    results = np.array(each_draw(partial(SITUATIONS[situation], marks), draws, 35))
    return np.array([*points(results), *100 * results.mean(axis=0)])


def report(draws: int, data: Path) -> None:
    marks = licensure_marks(data)
    print_table(
        ["Situation", "Error: announced", "Governing", "Bias: announced", "Governing"],
        (
            [name, *(f"{e:.2f}" for e in figures[:2]), *(f"{bias:+.2f}" for bias in figures[2:])]
            for name in SITUATIONS
            for figures in [errors(marks, name, draws)]
        ),
    )
