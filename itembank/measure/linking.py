"""One scale for sittings that share items: who is connected, what has drifted, and how surely.

The estimates come from the joint fit. Their uncertainty comes from a two-way table in which each
sitting's result on each item is the sitting's mean less the item's difficulty, with sampling
error and with drift. A link of few items is then uncertain however large the cohorts are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from itembank.domain.arrays import Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import MEDIAN_SQUARE, discoveries, sums_by
from itembank.measure.calibration import FEWEST_RESPONSES
from itembank.measure.fit import Fit, fit
from itembank.measure.tally import Attainable, Tally

# In logits over an item's range of marks. No item is taken to be perfectly stable.
_DRIFTS = np.linspace(0.1, 1.5, 29)
LEAST_SHIFT = 0.5


def connected(tallies: Sequence[Tally]) -> list[list[int]]:
    """The groups of sittings that shared items join together."""
    items = max(int(tally.item.max()) for tally in tallies) + 1
    group_of_item = np.full(items, -1)
    group = np.arange(len(tallies))
    for number, tally in enumerate(tallies):
        met = group_of_item[tally.item]
        group[np.isin(group, group[met[met >= 0]])] = number
        group_of_item[tally.item] = number
    members = [np.flatnonzero(group == label).tolist() for label in np.unique(group)]
    return sorted(members)


@dataclass(frozen=True)
class Shift:
    """An item that became easier (positive) or harder, from or in one sitting."""

    item: int
    sitting: int
    logits: float
    lasting: bool


@dataclass(frozen=True)
class Scale:
    """A joint fit. The arrays have one entry for each item in each sitting."""

    fit: Fit
    candidates: Floats
    sitting: Ints
    item: Ints  # as the caller numbered it
    curve: Ints  # as fitted: an item that has shifted has a curve for each sitting
    information: Floats
    displacement: Floats  # how much easier than its curve the item was, in logits a mark
    shifts: Sequence[Shift] = ()

    @cached_property
    def _range(self) -> Floats:
        marks = self.fit.curves.marks
        return ((marks.top - marks.low) / TICKS)[self.curve]

    def _weights(self, drift: float) -> Floats:
        return 1 / (1 / self.information + (drift / self._range) ** 2)

    @cached_property
    def drift(self) -> float:
        """How much difficulties usually move between sittings, from the median residual."""
        shared = np.bincount(self.curve)[self.curve] > 1
        for drift in _DRIFTS if shared.any() else _DRIFTS[:0]:
            weight = self._weights(drift)
            total = np.bincount(self.curve, weight)[self.curve]
            mean = np.bincount(self.curve, weight * self.displacement)[self.curve] / total
            squares = weight * (self.displacement - mean) ** 2
            if np.median(squares[shared] / (1 - weight / total)[shared]) <= MEDIAN_SQUARE:
                return float(drift)
        return float(_DRIFTS[-1 if shared.any() else 0])

    @cached_property
    def _design(self) -> tuple[Floats, Floats, Floats]:
        """Each sitting's share in each difficulty, their precisions, and the means' covariance."""
        weights = np.zeros((len(self.candidates), len(self.fit.curves.marks)))
        weights[self.sitting, self.curve] = self._weights(self.drift)
        precision = weights.sum(axis=0)
        shares = weights / precision
        laplacian = np.diag(weights.sum(axis=1)) - shares @ weights.T
        covariance = np.zeros_like(laplacian)
        covariance[1:, 1:] = np.linalg.inv(laplacian[1:, 1:])
        return shares, precision, covariance

    def standard_error(self, means: Floats, easiness: Floats, *, sampling: bool = True) -> float:
        """Of a weighted sum of sittings' means less a weighted sum of difficulties.

        With `sampling`, each cohort counts as a sample of the candidates it might have had.
        """
        shares, precision, covariance = self._design
        through = means - shares @ easiness
        variance = through @ covariance @ through + (easiness**2 / precision).sum()
        if sampling:
            spreads = np.array([cohort.spread for cohort in self.fit.cohorts])
            variance += (means**2 * spreads**2 / self.candidates).sum()
        return float(np.sqrt(max(variance, 0)))

    def curves_of(self, items: Ints, sitting: int | None = None) -> Ints:
        """Each item's curve in this sitting, or else in its latest; -1 if it was never sat."""
        curves = np.full(max(int(self.item.max()), int(items.max())) + 1, -1)
        curves[self.item] = self.curve
        own = self.sitting == sitting
        curves[self.item[own]] = self.curve[own]
        return curves[items]

    def expected(self, curves: Ints, sittings: Floats) -> Floats:
        """The marks that a mixture of cohorts would earn on these items, and their slopes."""
        cohorts = [(share, self.fit.cohorts[s]) for s, share in enumerate(sittings) if share]
        nodes = np.concatenate([cohort.nodes for _, cohort in cohorts])
        mass = np.concatenate([share * cohort.mass for share, cohort in cohorts])
        # Gather the mass onto one grid, so that the cost does not grow with the sittings.
        grid = np.linspace(nodes.min(), nodes.max() + 1e-9, 161)
        place = (nodes - grid[0]) / (grid[1] - grid[0])
        below = np.minimum(place.astype(int), len(grid) - 2)
        gathered = np.bincount(below, mass * (1 + below - place), len(grid))
        gathered += np.bincount(below + 1, mass * (place - below), len(grid))
        return self.fit.curves.take(curves).by_item(grid) @ gathered

    def trend(self, items: Ints, times: Floats) -> tuple[float, float]:
        """The regression sums of these items' scores on the sittings' times, within each item.

        The first over the second is the slope, and the second is the slope's precision.
        """
        weight = self._weights(self.drift)
        time = times[self.sitting]
        usual = np.bincount(self.curve, weight * time) / np.bincount(self.curve, weight)
        since = (time - usual[self.curve]) * np.isin(self.item, items)
        if not since.any():
            return 0.0, 0.0
        # The share of an item's marks that one logit is worth, on average.
        worth = (self.information / self.candidates[self.sitting] / self._range)[since != 0].mean()
        return float(weight * since @ self.displacement / worth), float(
            weight @ since**2 / worth**2
        )

    def spread_over(self, curves: Ints, slopes: Floats) -> Floats:
        return sums_by(curves, slopes, len(self.fit.curves.marks))


def link(maxima: Ints, tallies: Sequence[Tally], *, find_shifts: bool = True) -> Scale:
    """Fit connected sittings, given oldest first, and then again without the links that shifted."""
    marks = Attainable.of(maxima, tallies)
    scale = _fit(marks, tallies, np.zeros(0, np.int64))
    shifts = _shifts(scale) if find_shifts else []
    if not shifts:
        return scale
    shifted = np.array([shift.item for shift in shifts])
    if len(connected(_separate(tallies, shifted, len(marks))[0])) == 1:
        scale = _fit(marks, tallies, shifted)
    return replace(scale, shifts=shifts)


def _separate(tallies: Sequence[Tally], shifted: Ints, items: int) -> tuple[list[Tally], Ints]:
    """Number the curves: one for each item that was sat, and for a shifted item one a sitting."""
    keys = [t.item + items * number * np.isin(t.item, shifted) for number, t in enumerate(tallies)]
    distinct = np.unique(np.concatenate(keys))
    pairs = zip(tallies, keys, strict=True)
    return [replace(t, item=np.searchsorted(distinct, key)) for t, key in pairs], distinct % items


def _fit(marks: Attainable, tallies: Sequence[Tally], shifted: Ints) -> Scale:
    tallies, item_of = _separate(tallies, shifted, len(marks))
    fitted = fit(marks.take(item_of), tallies)
    parts = []
    for number, (tally, cohort) in enumerate(zip(tallies, fitted.cohorts, strict=True)):
        curves = np.unique(tally.item)
        responses, earned = (tally.per_item(0, power)[curves] for power in (0, 1))
        mean, variance = responses * (
            fitted.curves.take(curves).by_item(cohort.nodes) @ cohort.mass
        )
        variance = np.maximum(variance, 1e-12)
        parts.append((np.full(len(curves), number), curves, variance, (earned - mean) / variance))
    sitting, curve, information, displacement = map(np.concatenate, zip(*parts, strict=True))
    candidates = np.array([tally.candidates for tally in tallies])
    return Scale(fitted, candidates, sitting, item_of[curve], curve, information, displacement)


def _shifts(scale: Scale) -> list[Shift]:
    """Test each item for a lasting step in its difficulty, and for one odd sitting."""
    shared = np.bincount(scale.curve)[scale.curve] > 1
    # Shifted items drag their sitting's mean along. Its median item is not dragged.
    displacement = scale.displacement.copy()
    for sitting in np.unique(scale.sitting[shared]):
        own = shared & (scale.sitting == sitting)
        displacement[own] -= np.median(displacement[own])
    scale = replace(scale, displacement=displacement)
    weights = scale._weights(scale.drift)
    order = np.flatnonzero(shared)[np.argsort(scale.curve[shared], kind="stable")]
    found, p_values = [], []
    for rows in np.split(order, np.flatnonzero(np.diff(scale.curve[order])) + 1):
        if not len(rows):
            continue
        weight, moved = weights[rows], weights[rows] * displacement[rows]
        # The sittings from each one on, and then each of the middle ones alone.
        people = scale.candidates[scale.sitting[rows]]
        inside, inside_moved, within = (
            np.concatenate([each[::-1].cumsum()[::-1][1:], each[1:-1]])
            for each in (weight, moved, people)
        )
        outside = np.maximum(weight.sum() - inside, 1e-12)
        step = inside_moved / inside - (moved.sum() - inside_moved) / outside
        z = np.abs(step) / np.sqrt(1 / inside + 1 / outside)
        # A handful of responses are too far from normal to test.
        z *= np.minimum(within, people.sum() - within) >= FEWEST_RESPONSES
        best = int(z.argmax())
        row = rows[1 + best % (len(rows) - 1)]
        logits = float(step[best] * scale._range[row])
        found.append(
            Shift(int(scale.item[row]), int(scale.sitting[row]), logits, best < len(rows) - 1)
        )
        p_values.append(2 * ndtr(-z[best]) * len(z))
    real = discoveries(np.array(p_values), 0.05)
    return [
        s
        for s, is_real in zip(found, real, strict=True)
        if is_real and abs(s.logits) >= LEAST_SHIFT
    ]
