"""The error of three pass marks, when items are reused unevenly or a cohort is weak."""

from pathlib import Path

import numpy as np

from itembank.domain.arrays import Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import Z95
from itembank.measure.bayesian import Posterior, design_effect
from itembank.measure.equating import from_past_cohorts
from itembank.measure.linking import link
from itembank.measure.methods import cohen
from itembank.measure.tally import Tally
from studies.common import print_table, read, weak_cohort

NEEDS_DATA, DRAWS = True, 1000
SITUATIONS = {
    "random": "Items reused at random",
    "easier": "Easier items reused more often",
    "new": "40 new items, harder than the old",
    "weak": "A weak new cohort",
}


def _blocks(facility: Floats, situation: str, random: np.random.Generator) -> list[Ints]:
    """Four blocks of reused items. Each past cohort sees two that are adjacent."""
    items = random.permutation(len(facility))
    if situation == "easier":
        harder, easier = map(
            random.permutation, np.split(np.argsort(facility + random.normal(0, 0.2, 100)), 2)
        )
        items = np.concatenate([harder[:25], easier, harder[25:]])
    elif situation == "new":
        items = random.permutation(np.argsort(facility + random.normal(0, 0.3, 100))[40:])
    return np.split(items, 4)


def errors(marks: Ints, situation: str, draws: int) -> tuple[Floats, float]:
    """The root mean square errors in points, and the coverage of the equated interval."""
    random = np.random.default_rng(6)
    totals = marks.sum(axis=1)
    items = np.arange(marks.shape[1])
    targets = np.array(
        [0.8 * marks.mean(), cohen(totals / len(items), 90, 0.65), 0.8 * marks.mean()]
    )
    found, covered = [], 0
    for _ in range(draws):
        people = random.permutation(len(marks))
        blocks = _blocks(marks.mean(axis=0), situation, random)
        new = weak_cohort(totals, people[75:], 23, random) if situation == "weak" else people[75:98]
        papers = [np.concatenate(blocks[n : n + 2]) for n in range(3)]
        past = [
            marks[rows][:, paper]
            for rows, paper in zip(np.split(people[:75], [20, 45]), papers, strict=True)
        ]
        successes = sum(each.sum() for each in past)
        responses = sum(each.size for each in past)
        belief = Posterior().updated(
            successes, responses - successes, design_effect(len(items), 0.1)
        )
        tallies = [
            Tally.of(m * TICKS).renumbered(p)
            for m, p in zip([*past, marks[new]], [*papers, items], strict=True)
        ]
        scale = link(np.full(len(items), TICKS), tallies)
        equated = from_past_cohorts(scale, scale.curves_of(items, 3), np.arange(3), 0.8)
        found.append(
            [0.8 * belief.median, cohen(totals[new] / len(items), 90, 0.65), equated.marks.mean()]
        )
        covered += abs(equated.marks.mean() - targets[2]) <= Z95 * equated.se
    return 100 * np.sqrt(((found - targets) ** 2).mean(axis=0)), covered / draws


def report(draws: int, data: Path) -> None:
    marks = read(data, "marks.csv").to_numpy()
    print_table(
        ["Situation", "Bayesian", "Modified Cohen", "Equated", "Equated interval holds the target"],
        (
            [name, *(f"{error:.1f}" for error in each), f"{covered:.1%}"]
            for situation, name in SITUATIONS.items()
            for each, covered in [errors(marks, situation, draws)]
        ),
    )
