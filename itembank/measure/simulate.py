"""Simulated exams, for the demo and for studies of the methods."""

import numpy as np

from itembank.domain.arrays import Floats, Ints
from itembank.measure.curves import Curves


def sit(curves: Curves, abilities: Floats, random: np.random.Generator) -> Ints:
    """Marks in ticks, as candidates by items, drawn from the model."""
    ranks = np.empty((len(abilities), len(curves.marks)), np.int64)
    for items, _, chances in curves.chances(abilities):
        ranks[:, items] = (chances.cumsum(axis=0)[:-1] < random.random(chances.shape[1:])).sum(0).T
    return curves.marks.low + curves.marks.step * ranks
