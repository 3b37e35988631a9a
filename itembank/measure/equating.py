"""The equated pass mark: the same standard on a paper of different difficulty."""

from dataclasses import dataclass

import numpy as np

from itembank.domain.arrays import Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import sums_by
from itembank.measure.linking import Scale


@dataclass(frozen=True)
class Equated:
    """The marks on each item that add up to the pass mark, and the errors of their share."""

    marks: Floats
    se: float
    link_se: float  # leaving out which candidates the past cohorts happened to have


def from_past_cohorts(scale: Scale, curves: Ints, past: Ints, multiplier: float) -> Equated:
    """A multiple of what the candidates of the `past` sittings would earn on these items."""
    shares = sums_by(past, scale.candidates[past], len(scale.candidates))
    shares /= shares.sum()
    marks, slopes = multiplier * scale.expected(curves, shares)
    total = scale.fit.curves.marks.top[curves].sum() / TICKS
    weights = shares * slopes.sum() / total, scale.spread_over(curves, slopes / total)
    return Equated(
        marks, scale.standard_error(*weights), scale.standard_error(*weights, sampling=False)
    )


def from_reference(
    scale: Scale, curves: Ints, reference: Ints, pass_mark: float, pass_mark_se: float
) -> Equated:
    """What a candidate who is exactly on the reference exam's pass mark would earn here."""
    fitted = scale.fit.curves
    total, reference_total = (fitted.marks.top[each].sum() / TICKS for each in (curves, reference))
    theta = np.array([fitted.take(reference).ability_for(pass_mark * reference_total)])
    marks, slopes = fitted.take(curves).by_item(theta)[:, :, 0]
    reference_slopes = fitted.take(reference).by_item(theta)[1, :, 0]
    ratio = slopes.sum() / reference_slopes.sum()
    easiness = scale.spread_over(curves, slopes)
    easiness -= scale.spread_over(reference, ratio * reference_slopes)
    link_se = scale.standard_error(np.zeros(len(scale.candidates)), easiness / total)
    carried = pass_mark_se * reference_total * ratio / total
    return Equated(marks, float(np.hypot(link_se, carried)), link_se)
