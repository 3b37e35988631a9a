"""Which marks to trust for an exam's item curves. Small cohorts are the main case."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from itembank.domain.arrays import Flags, Ints
from itembank.domain.marks import TICKS
from itembank.measure.curves import Curves, check_size
from itembank.measure.fit import Fit, NoFit, fit
from itembank.measure.tally import Attainable, Tally

# Below this, a fit that trusts an item's responses calls too many borderline candidates clear.
FEWEST_RESPONSES = 20


@dataclass(frozen=True)
class Calibration:
    """An exam's item curves, and how many items took theirs from where."""

    curves: Curves
    eap_reliability: float | None
    from_history: int = 0
    assumed_equal: int = 0


def calibrate(maxima: Ints, own: Tally, history: Sequence[Tally] = ()) -> Calibration:
    """Curves for the items of `own`, which come first in `maxima`.

    A cohort of twenty or more speaks for itself. A smaller one is fitted together with the
    history, and an item that still has too few responses is assumed to be like any other.
    """
    items = np.unique(own.item)
    marks = Attainable.of(maxima, [own, *history])
    paper = marks.take(items)
    check_size(paper)
    alone = own.candidates >= FEWEST_RESPONSES
    tallies = [own] if alone else [*history, own]
    known = np.sum([t.per_item(len(maxima)) for t in tallies], axis=0)[items] >= FEWEST_RESPONSES
    try:
        if alone:
            fitted = fit(paper, tallies)
            return Calibration(fitted.curves, fitted.cohorts[0].eap_reliability(own.total_count))
        if known.any():
            return _with_history(fit(marks, tallies), own, items, known)
    except NoFit:
        pass
    return Calibration(Curves.equal(paper), None, assumed_equal=len(items))


def _with_history(fitted: Fit, own: Tally, items: Ints, known: Flags) -> Calibration:
    cohort = fitted.cohorts[-1]
    curves = fitted.curves.take(items)
    weights = list(curves.weights)
    if not known.all():
        # The unknown items share one difficulty: that at which this cohort earns what it did.
        unknown = np.flatnonzero(~known)
        equal = Curves.equal(curves.marks.take(unknown))
        middle = (equal.marks.low + equal.marks.top).sum() / 2 / TICKS
        earned = own.per_item(len(items), 1)[unknown].sum()
        level = equal.ability_for((earned + middle) / (own.candidates + 1))
        for item, assumed in zip(unknown, equal.shifted(level - cohort.mean).weights, strict=True):
            weights[item] = assumed
    reliability = cohort.eap_reliability(own.total_count)
    return Calibration(
        Curves(curves.marks, weights), reliability, int(known.sum()), int((~known).sum())
    )
