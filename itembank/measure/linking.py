"""One scale for sittings that share items: who is connected, what has drifted, and how surely.

The estimates come from the joint fit. Their uncertainty comes from a two-way table in which each
sitting's result on each item is the sitting's mean less the item's difficulty, with sampling
error and with drift. A link of few items is then uncertain however large the cohorts are.

Items wear: each use may make them a little easier, and the first most of all. Those are two more
columns in the same table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import MEDIAN_SQUARE, sums_by
from itembank.measure.fit import Fit, fit
from itembank.measure.shifts import Shift, from_the_median, shifts_in
from itembank.measure.tally import Attainable, Tally

# In logits over an item's range of marks. No item is taken to be perfectly stable.
_DRIFTS = np.linspace(0.1, 1.5, 29)
_WEAR_PRIORS = np.array([0.1, 0.25])  # SDs in logits: of the gain at each use, and at first reuse
# A wear that is less exactly known would add more error than it takes away, unless it is large.
# Use makes no item much harder, so only a large gain counts.
_WEAR_KNOWN_TO, _WEAR_BEYOND_CHANCE = 0.03, 2.5
_HAVE_A_FIRST_GAIN = 0.2  # the share of banks, before their marks are seen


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
class Wear:
    """How much easier an item gets each time that it is sat, in logits over its range of marks."""

    logits: float
    se: float

    @property
    def is_usable(self) -> bool:
        return self.se <= _WEAR_KNOWN_TO or self.logits > _WEAR_BEYOND_CHANCE * self.se


@dataclass(frozen=True)
class Scale:
    """A joint fit. The arrays from `sitting` on have one entry for each item in each sitting."""

    fit: Fit
    candidates: Floats
    links: Ints  # for each curve: those of one link differ only in how worn they are
    worn: Floats  # for each curve: its two columns of wear
    sitting: Ints
    item: Ints  # as the caller numbered it
    curve: Ints  # as fitted: an item that has shifted has a curve for each sitting
    next_curve: Ints  # the same, after this use
    uses: Ints  # how often it had been sat before
    next_uses: Ints
    responses: Floats
    earned: Floats
    information: Floats
    displacement: Floats  # how much easier than its curve the item was, in logits a mark
    exposed: Flags
    shifts: Sequence[Shift] = ()
    wear: Wear | None = None  # at each use, if the curves allow for that
    wear_covariance: Floats | None = None  # of the two kinds, if they allow for either

    @property
    def means(self) -> Floats:
        return np.array([cohort.mean for cohort in self.fit.cohorts])

    @cached_property
    def link(self) -> Ints:
        return self.links[self.curve]

    @cached_property
    def _range(self) -> Floats:
        marks = self.fit.curves.marks
        return ((marks.top - marks.low) / TICKS)[self.curve]

    def _weights(self, drift: float) -> Floats:
        return 1 / (1 / self.information + (drift / self._range) ** 2)

    @cached_property
    def drift(self) -> float:
        """How much difficulties usually move between sittings, from the median residual."""
        shared = np.bincount(self.link)[self.link] > 1
        for drift in _DRIFTS if shared.any() else _DRIFTS[:0]:
            weight = self._weights(drift)
            total = np.bincount(self.link, weight)[self.link]
            mean = np.bincount(self.link, weight * self.displacement)[self.link] / total
            squares = weight * (self.displacement - mean) ** 2
            if np.median(squares[shared] / (1 - weight / total)[shared]) <= MEDIAN_SQUARE:
                return float(drift)
        return float(_DRIFTS[-1 if shared.any() else 0])

    @cached_property
    def _design(self) -> tuple[Floats, Floats, Floats]:
        """Each sitting's share in each difficulty, their precisions, and the means' covariance."""
        weights = np.zeros((len(self.candidates), self.links.max() + 1))
        weights[self.sitting, self.link] = self._weights(self.drift)
        precision = weights.sum(axis=0)
        shares = weights / precision
        laplacian = np.diag(weights.sum(axis=1)) - shares @ weights.T
        covariance = np.zeros_like(laplacian)
        covariance[1:, 1:] = np.linalg.inv(laplacian[1:, 1:])
        return shares, precision, covariance

    @cached_property
    def _wear_explained(self) -> tuple[Floats, Floats, Floats]:
        """The columns of wear, split into parts for each sitting and each link, and the rest."""
        shares, precision, covariance = self._design
        weight, columns = self._weights(self.drift), _wear_columns(self.uses, self._range)
        usual = np.array([sums_by(self.link, weight * column) for column in columns]) / precision
        apart = weight * (columns - usual[:, self.link])
        by_sitting = np.array([sums_by(self.sitting, column) for column in apart]) @ covariance
        by_link = usual - by_sitting @ shares
        return by_sitting, by_link, columns - by_sitting[:, self.sitting] - by_link[:, self.link]

    def _wear_of(self, kinds: Flags) -> tuple[Floats, Floats, float]:
        """Return the gains, their covariance, and the log of the evidence for these kinds.

        Only items that are reused at different rates tell wear from cohorts getting abler.
        """
        weight, left = self._weights(self.drift), self._wear_explained[2] * kinds[:, None]
        covariance = np.linalg.inv((weight * left) @ left.T + np.diag(_WEAR_PRIORS**-2))
        moved = (weight * left) @ self.displacement
        gains = covariance @ moved
        evidence = (gains @ moved + np.linalg.slogdet(covariance)[1]) / 2
        return gains, covariance * np.outer(kinds, kinds), float(evidence)

    def estimated_wear(self) -> Wear:
        """Return the wear at each use, on a scale that allows for none."""
        gains, covariance, _ = self._wear_of(np.array([True, False]))
        return Wear(float(gains[0]), float(np.sqrt(covariance[0, 0])))

    def _likely_wear(self, kinds: Flags) -> tuple[Floats, Floats]:
        """Many banks have no gain at first reuse, so it counts as far as the marks show one."""
        without, doubt, against = self._wear_of(kinds & [True, False])
        gains, covariance, evidence = self._wear_of(kinds)
        chance = expit(evidence - against + logit(_HAVE_A_FIRST_GAIN))
        return without + chance * (gains - without), doubt + chance**2 * (covariance - doubt)

    def with_wear(self, *, first_reuse: bool) -> "Scale":
        """Most of wear only moves the means against the links, so it needs no second fit."""
        wear = self.estimated_wear()
        kinds = np.array([wear.is_usable, first_reuse])
        by_sitting, by_link, left = self._wear_explained
        if not np.abs(left[kinds]).max(initial=0) > 1e-6:
            return self
        gains, covariance = self._likely_wear(kinds)
        # A curve for each link at each state of wear in which it was, or will next be, sat.
        states = np.array([self.uses, self.next_uses]).clip(0, None if kinds[0] else 1)
        keys, (curve, next_curve) = np.unique(
            self.link + len(self.links) * states, return_inverse=True
        )
        state, links = np.divmod(keys, len(self.links))
        curves = self.fit.curves.take(links)
        worn = _wear_columns(state, (curves.marks.top - curves.marks.low) / TICKS)
        cohorts = [
            replace(cohort, mean=cohort.mean - moved, nodes=cohort.nodes - moved)
            for cohort, moved in zip(self.fit.cohorts, (gains @ by_sitting).tolist(), strict=True)
        ]
        fitted = Fit(curves.shifted(gains @ (worn - by_link[:, links])), cohorts)
        information, displacement = _residuals(
            fitted, self.sitting, curve, self.responses, self.earned
        )
        return replace(
            self,
            fit=fitted,
            links=links,
            worn=worn,
            curve=curve,
            next_curve=next_curve,
            information=information,
            displacement=displacement,
            wear=wear if kinds[0] else None,
            wear_covariance=covariance,
        )

    def likely_shifts(self) -> list[Shift]:
        rows = ~self.exposed
        sitting, item = self.sitting[rows], self.item[rows]
        displacement = self.displacement.copy()
        displacement[rows] = from_the_median(sitting, item, displacement[rows])
        centred = replace(self, displacement=displacement)
        weights = centred._weights(centred.drift)[rows]
        return shifts_in(
            sitting, item, displacement[rows], weights, self._range[rows], self.candidates[sitting]
        )

    def standard_error(self, means: Floats, easiness: Floats, *, sampling: bool = True) -> float:
        """Return that of a weighted sum of sittings' means, less one of difficulties.

        With `sampling`, each cohort counts as a sample of the candidates it might have had.
        """
        shares, precision, covariance = self._design
        of_links = sums_by(self.links, easiness)
        named = np.flatnonzero(of_links)
        through = means - shares[:, named] @ of_links[named]
        variance = through @ covariance @ through + (of_links**2 / precision).sum()
        if self.wear_covariance is not None:
            by_sitting, by_link, _ = self._wear_explained
            slopes = self.worn @ easiness - by_sitting @ means - by_link @ of_links
            variance += slopes @ self.wear_covariance @ slopes
        if sampling:
            spreads = np.array([cohort.spread for cohort in self.fit.cohorts])
            variance += (means**2 * spreads**2 / self.candidates).sum()
        return float(np.sqrt(max(variance, 0)))

    def link_errors(self, sitting: int) -> Floats:
        """The standard error of the gap on the scale between one sitting and each other."""
        covariance = self._design[2]
        variance = covariance[sitting, sitting] + np.diag(covariance) - 2 * covariance[sitting]
        if self.wear_covariance is not None:
            gaps = self._wear_explained[0] - self._wear_explained[0][:, [sitting]]
            variance += (gaps * (self.wear_covariance @ gaps)).sum(axis=0)
        return np.sqrt(variance.clip(0))

    def curves_of(self, items: Ints, sitting: int | None = None, *, unseen: bool = False) -> Ints:
        """Each item's curve in this sitting, or else after its latest; -1 if it was never sat.

        With `unseen`, an item that had leaked to the sitting has the curve that others gave it.
        """
        curves = np.full(max(int(self.item.max()), int(items.max())) + 1, -1)
        for rows in (self.exposed, ~self.exposed):  # the next to sit it may not have seen it
            curves[self.item[rows]] = self.next_curve[rows]
        in_sitting = (self.sitting == sitting) & ~(self.exposed & unseen)
        curves[self.item[in_sitting]] = self.curve[in_sitting]
        return curves[items]

    def expected(self, curves: Ints, sittings: Floats) -> Floats:
        """The marks that a mixture of cohorts would earn on these items, and their slopes."""
        abilities, mass = self.mixture(sittings)
        return self.fit.curves.take(curves).by_item(abilities) @ mass

    def mixture(self, sittings: Floats) -> tuple[Floats, Floats]:
        """The abilities of cohorts in these shares, and the mass at each."""
        cohorts = [(share, self.fit.cohorts[s]) for s, share in enumerate(sittings) if share]
        nodes = np.concatenate([cohort.nodes for _, cohort in cohorts])
        mass = np.concatenate([share * cohort.mass for share, cohort in cohorts])
        # Gather the mass onto one grid, so that the cost does not grow with the sittings.
        grid = np.linspace(nodes.min(), nodes.max() + 1e-9, 161)
        place = (nodes - grid[0]) / (grid[1] - grid[0])
        below = np.minimum(place.astype(int), len(grid) - 2)
        gathered = np.bincount(below, mass * (1 + below - place), len(grid))
        gathered += np.bincount(below + 1, mass * (place - below), len(grid))
        return grid, gathered.astype(float, copy=False)

    def trend(self, items: Ints, times: Floats) -> tuple[float, float]:
        """The regression sums of these items' scores on the sittings' times, within each item.

        The first over the second is the slope, and the second is the slope's precision.
        """
        weight = self._weights(self.drift)
        time = times[self.sitting]
        usual = np.bincount(self.link, weight * time) / np.bincount(self.link, weight)
        since = (time - usual[self.link]) * np.isin(self.item, items)
        if not since.any():
            return 0.0, 0.0
        # The share of an item's marks that one logit is worth, on average.
        worth = (self.information / self.candidates[self.sitting] / self._range)[since != 0].mean()
        return float(weight * since @ self.displacement / worth), float(
            weight @ since**2 / worth**2
        )

    def unexplained(self) -> Floats:
        """Return the share of its marks by which each sitting beat the fit, which shrinks."""
        top = self.fit.curves.marks.top[self.curve] / TICKS
        gained = sums_by(self.sitting, self.information * self.displacement)
        return gained / sums_by(self.sitting, self.responses * top)

    def spread_over(self, curves: Ints, slopes: Floats) -> Floats:
        return sums_by(curves, slopes, len(self.fit.curves.marks))


def link(
    maxima: Ints,
    tallies: Sequence[Tally],
    wearing: Flags | None = None,
    occasions: Ints | None = None,
    *,
    plain: bool = False,
    first_reuse: bool = False,
    exposed: Sequence[Ints] = (),
) -> Scale:
    """Fit connected sittings, given oldest first. Those that are `wearing` count as a use.

    Sittings with the same number in `occasions` are one use. Unless `plain`, fit them again
    without the links that shifted, and allow for wear: with `first_reuse`, for that gain too.
    The items that are known to have been `exposed` to each sitting do not link it.
    """
    marks = Attainable.of(maxima, tallies)
    used = np.array([tally.per_item(len(marks)) > 0 for tally in tallies], np.int64)
    if wearing is not None:
        used *= wearing[:, None]
    if occasions is None:
        occasions = np.arange(len(tallies))
    by_occasion = np.zeros((occasions.max() + 2, len(marks)), np.int64)
    for occasion, sat in zip(occasions, used, strict=True):
        by_occasion[occasion + 1] |= sat
    uses = by_occasion.cumsum(axis=0)[[occasions, occasions + 1]]
    leaked = np.zeros((len(tallies), len(marks)), bool)
    for sat, items in zip(leaked, exposed, strict=False):
        sat[items] = True
    if not (leaked.any() and _stay_connected(tallies, leaked)):
        leaked[:] = False
    scale = _fit(marks, tallies, uses, leaked, leaked)
    if plain:
        return scale
    if shifts := scale.likely_shifts():
        apart = leaked | np.isin(np.arange(len(marks)), [shift.item for shift in shifts])
        if _stay_connected(tallies, apart):
            scale = _fit(marks, tallies, uses, apart, leaked)
    return replace(scale.with_wear(first_reuse=first_reuse), shifts=shifts)


def _stay_connected(tallies: Sequence[Tally], apart: Flags) -> bool:
    return len(connected(_separate(tallies, apart)[0])) == 1


def _separate(tallies: Sequence[Tally], apart: Flags) -> tuple[list[Tally], Ints]:
    """Number the curves: one for each item, and one more in each sitting where it is `apart`."""
    items = apart.shape[1]
    keys = [t.item + items * (n + 1) * apart[n, t.item] for n, t in enumerate(tallies)]
    distinct = np.unique(np.concatenate(keys))
    pairs = zip(tallies, keys, strict=True)
    return [replace(t, item=np.searchsorted(distinct, key)) for t, key in pairs], distinct % items


def _fit(
    marks: Attainable, tallies: Sequence[Tally], uses: Ints, apart: Flags, leaked: Flags
) -> Scale:
    """`uses` counts those of each item before each sitting, and again after it."""
    tallies, item_of = _separate(tallies, apart)
    marks, uses = marks.take(item_of), uses[..., item_of]
    fitted = fit(marks, tallies)
    sat = np.array([[tally.per_item(len(marks), power) for tally in tallies] for power in (0, 1)])
    sitting, curve = np.nonzero(sat[0])
    responses, earned = sat[:, sitting, curve]
    information, displacement = _residuals(fitted, sitting, curve, responses, earned)
    return Scale(
        fit=fitted,
        candidates=np.array([tally.candidates for tally in tallies]),
        links=np.arange(len(marks)),
        worn=np.zeros((2, len(marks))),
        sitting=sitting,
        item=item_of[curve],
        curve=curve,
        next_curve=curve,
        uses=uses[0, sitting, curve],
        next_uses=uses[1, sitting, curve],
        responses=responses,
        earned=earned,
        information=information,
        displacement=displacement,
        exposed=leaked[sitting, item_of[curve]],
    )


def _residuals(
    fitted: Fit, sitting: Ints, curve: Ints, responses: Floats, earned: Floats
) -> tuple[Floats, Floats]:
    """Return the information and the displacement of each item in each sitting."""
    moments = [
        fitted.curves.take(curve[sitting == number]).by_item(cohort.nodes) @ cohort.mass
        for number, cohort in enumerate(fitted.cohorts)
    ]
    mean, variance = responses * np.concatenate(moments, axis=1)
    information = np.maximum(variance, 1e-12)
    return information, (earned - mean) / information


def _wear_columns(uses: Ints, ranges: Floats) -> Floats:
    return np.array([uses, uses > 0]) / ranges
