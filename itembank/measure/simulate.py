"""Simulated exams, for the demo and for studies of the methods."""

import numpy as np

from itembank.marks import TICKS
from itembank.measure.arrays import Floats, Ints, softmax
from itembank.measure.curves import Curves


def sit(curves: Curves, abilities: Floats, random: np.random.Generator) -> Ints:
    """Marks in ticks, as candidates by items, drawn from the model."""
    marks = np.empty((len(abilities), len(curves.marks)), np.int64)
    for item, weights in enumerate(curves.weights):
        ticks = curves.marks.low[item] + curves.marks.step[item] * np.arange(len(weights))
        chances = softmax(weights[:, None] + np.outer(ticks / TICKS, abilities))[0]
        below = chances.cumsum(axis=0)[:-1] < random.random(len(abilities))
        marks[:, item] = ticks[below.sum(axis=0)]
    return marks
