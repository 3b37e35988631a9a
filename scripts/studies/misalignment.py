"""How often the check against history refuses a shifted file, and a sound one."""

from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from itembank.domain.arrays import Ints
from itembank.measure.alignment import OFFSETS, Facilities, check
from studies.common import print_table, read, weak_cohort

NEEDS_DATA, DRAWS = True, 2000
SITUATIONS = {
    "all": "All columns shifted by one",
    "last": "The last 30 shifted by one",
    "wrong": "Another exam's columns",
    "clean": "A sound cohort",
    "weak": "A weak cohort",
    "drift": "500 candidates, 100 items that drift by SD 0.7",
    "dozen": "500 candidates, 12 items that drift by SD 0.7",
}


def _facilities(marks: Ints) -> Facilities:
    return Facilities(marks.mean(axis=0), np.full(marks.shape[1], float(len(marks))))


def refused(marks: Ints, situation: str, draws: int) -> float:
    """With 75 candidates as history, and 23 new ones unless the situation says otherwise."""
    random = np.random.default_rng(5)
    refusals = 0
    for _ in range(draws):
        people = random.permutation(len(marks))
        items = random.permutation(marks.shape[1])
        items = items[:12] if situation == "dozen" else items
        cohort = (
            weak_cohort(marks.sum(axis=1), people[75:], 23, random)
            if situation == "weak"
            else people[75:98]
        )
        past, new = marks[people[:75]][:, items], marks[cohort][:, items]
        if situation in ("all", "last"):
            start = 0 if situation == "all" else len(items) - 30
            new[:, start:] = np.roll(new[:, start:], random.choice([-1, 1]), axis=1)
        elif situation == "wrong":
            new = random.permutation(new, axis=1)
        elif situation in ("drift", "dozen"):
            drifted = expit(logit(marks[:, items].mean(axis=0)) + random.normal(0, 0.7, len(items)))
            new = (random.random((500, len(items))) < drifted).astype(np.int64)
        given = _facilities(new)
        refusals += (
            check(given, {offset: given.moved(offset) for offset in OFFSETS}, _facilities(past))
            is not None
        )
    return refusals / draws


def report(draws: int, data: Path) -> None:
    marks = read(data, "marks.csv").to_numpy()
    print_table(
        ["File", "Refused"],
        ([name, f"{refused(marks, key, draws):.2%}"] for key, name in SITUATIONS.items()),
    )
