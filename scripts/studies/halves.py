"""Whether decisions made on a random half of the items hold on the other half."""

from pathlib import Path

import numpy as np

from itembank import classify_marks
from studies.common import print_table, read

NEEDS_DATA, DRAWS = True, 200


def held(data: Path, draws: int) -> tuple[float, float]:
    """The shares of clear and of ambiguous decisions, at a pass mark of 40% on each half."""
    marks = read(data, "marks.csv")
    random = np.random.default_rng(8)
    same, made = np.zeros(2), np.zeros(2)
    for _ in range(draws):
        halves = np.split(random.permutation(marks.columns), 2)
        first, second = (classify_marks(marks[half], 1, 0.4).candidates for half in halves)
        ambiguous = (first["p_value"] >= 0.05).to_numpy()
        made += np.bincount(ambiguous)
        same += np.bincount(ambiguous, first["passed"] == second["passed"])
    return same[0] / made[0], same[1] / made[1]


def report(draws: int, data: Path) -> None:
    shares = (f"{share:.1%}" for share in held(data, draws))
    print_table(
        ["Decision on one half", "Holds on the other"],
        zip(("Clear", "Ambiguous"), shares, strict=True),
    )
