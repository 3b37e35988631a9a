"""Whether past cohorts are of one level, or of plainly different ones."""

from math import comb, log
from statistics import median_low

import numpy as np
from scipy.special import ndtri_exp

from itembank.domain.arrays import Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.linking import Scale

_BETWEEN_YEARS = 0.2  # the usual SD of cohorts' means, in logits over an item's range of marks
_FALSE_ALARMS = 0.005
_SUSPECT = 2.3  # standard errors
_LEAST_MOVE = 0.01


def lower_level(scale: Scale, curves: Ints, shares: Floats, multiplier: float) -> Ints | None:
    """The sittings below a gap that is beyond chance, and that moves the pass mark over a point.

    `shares` are the sittings' weights in the pass mark of an exam with these curves.
    """
    past = np.flatnonzero(shares)
    past = past[np.argsort(scale.means[past])]
    marks = scale.fit.curves.marks.take(curves)
    overlap = shares / scale.candidates
    best, lower = 1.0, None
    for split in range(1, len(past)):
        low, high = past[:split], past[split:]
        contrast = np.zeros(len(shares))
        contrast[low], contrast[high] = -1 / len(low), 1 / len(high)
        usual = _BETWEEN_YEARS / marks.mean_range * np.linalg.norm(contrast)
        se = scale.standard_error(contrast, np.zeros(len(scale.links)))
        bar = _beyond_chance(len(low), len(past))
        if _another_class(overlap[low], overlap[high]):
            bar = min(bar, _SUSPECT)
        strength = contrast @ scale.means / np.hypot(usual, se) / bar
        if strength > best and multiplier * _move(scale, curves, shares, low) > _LEAST_MOVE:
            best, lower = strength, low
    return lower


def _beyond_chance(lower: int, sittings: int) -> float:
    """Return the least gap that counts, in standard errors.

    Every gap is tested, and sorting picks the lowest set of each size.
    """
    tests = (sittings - 1) * comb(sittings, lower)
    return float(-ndtri_exp(log(_FALSE_ALARMS) - log(tests)))


def _another_class(*sides: Floats) -> bool:
    """Another year's class meets far fewer of the exam's items, and gets less benefit of doubt."""
    few, many = sorted(sides, key=lambda overlap: float(overlap.max()))
    return bool(3 * few.max() < median_low(many))


def _move(scale: Scale, curves: Ints, shares: Floats, low: Ints) -> float:
    """How far the expected score moves when the lighter of the two levels is left out."""
    lower = shares * np.isin(np.arange(len(shares)), low)
    heavier = max(lower, shares - lower, key=lambda side: side.sum())
    scores = [
        scale.expected(curves, weights / weights.sum())[0].sum() for weights in (shares, heavier)
    ]
    return abs(scores[0] - scores[1]) * TICKS / scale.fit.curves.marks.top[curves].sum()
