"""How sure each pass or fail is (Schauber and Hecht 2020)."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.decision import Abilities, Dispersion, SharedErrors
from itembank.domain.marks import TICKS
from itembank.measure.arrays import thinned
from itembank.measure.curves import Curves

_MOST_ABILITIES = 300
_AS_THE_MODEL, _NONE_SHARED = Dispersion(), SharedErrors()


def lowest_passing(totals: Ints, pass_mark: Fraction) -> int:
    """The lowest attainable total that passes, in exact arithmetic."""
    return int(totals[np.searchsorted(totals, ceil(pass_mark * int(totals[-1])))])


def warm_estimates(curves: Curves, totals: Ints) -> tuple[Floats, Floats]:
    """The weighted likelihood estimate (Warm 1989) of each total, and its standard error."""
    theta, test = curves.grid, curves.on_grid
    information = np.maximum(test.variance, 1e-300)
    # The total for which each ability is the estimate.
    total = test.mean - test.third / (2 * information)
    if (np.diff(total) < -1e-6 * curves.marks.mean_range).any():
        # Where the weighted likelihood has two peaks, levelling the dip selects the higher.
        from scipy.optimize import isotonic_regression

        total = isotonic_regression(total, weights=np.gradient(theta)).x
    estimates = np.interp(totals / TICKS, total, theta)
    return estimates, np.exp(-np.interp(estimates, theta, np.log(information)) / 2)


@dataclass(frozen=True)
class ScoreTable:
    """The check for every attainable total. Candidates with the same total share a row."""

    curves: Curves
    totals: Ints
    theta: Floats
    sem: Floats
    p_value: Floats
    p_rasch: Floats
    p_exact: Floats
    chance_at_cut: Floats
    cut: int  # the row of the total nearest to the pass mark
    ticks_to_pass: int
    credited: int
    pass_mark: Fraction
    dispersion: Dispersion
    shared: SharedErrors

    @classmethod
    def of(
        cls,
        curves: Curves,
        pass_mark: Fraction,
        credited: int = 0,
        dispersion: Dispersion = _AS_THE_MODEL,
        also: Ints | None = None,
        shared: SharedErrors = _NONE_SHARED,
    ) -> "ScoreTable":
        """`credited` ticks were given to everyone: they add to each total and measure nothing.

        `also` are totals that need a row although the curves may not give them.
        """
        attainable = curves.marks.totals() + credited
        totals = attainable if also is None else np.union1d(attainable, also)
        theta, sem = warm_estimates(curves, totals - credited)
        sem *= np.sqrt(dispersion.factor)
        rows = np.searchsorted(totals, attainable)
        cut = int(rows[_nearest(attainable, pass_mark * int(attainable[-1]))])
        ticks, of_each = curves.distribution(theta[cut])
        chances = np.zeros(len(totals))
        chances[rows] = of_each[np.searchsorted(ticks, attainable - credited)]
        tails = np.minimum(chances.cumsum(), chances[::-1].cumsum()[::-1])
        p_exact = np.minimum(1, 2 * _dispersed(tails, dispersion))

        def p_values(error: Dispersion) -> Floats:
            z = -np.abs(theta - theta[cut]) / sem * np.sqrt(dispersion.factor / error.factor)
            p_values = 2 * (stdtr(error.freedom, z) if error.freedom else ndtr(z))
            # Standard errors balloon towards the ends, where the normal p-value would rise again.
            p_values[cut:] = np.minimum.accumulate(p_values[cut:])
            p_values[cut::-1] = np.minimum.accumulate(p_values[cut::-1])
            p_values[rows[[0, -1]]] = np.minimum(1, 2 * _dispersed(tails[rows[[0, -1]]], error))
            return p_values

        p_value = p_rasch = p_values(dispersion)
        if shared != _NONE_SHARED:
            p_value = np.maximum(p_rasch, p_values(_widened(dispersion, sem[cut], shared)))
        to_pass = lowest_passing(attainable, pass_mark)
        figures = theta, sem, p_value, p_rasch, p_exact, chances
        return cls(curves, totals, *figures, cut, to_pass, credited, pass_mark, dispersion, shared)

    @property
    def top(self) -> int:
        return int(self.curves.marks.top.sum()) + self.credited

    @property
    def theta_cut(self) -> float:
        return float(self.theta[self.cut])

    @property
    def sem_at_cut(self) -> float:
        return float(self.sem[self.cut])

    @property
    def passed(self) -> Flags:
        return self.totals >= ceil(self.pass_mark * self.top)

    def rows(self, totals: Ints) -> Ints:
        return np.searchsorted(self.totals, totals)

    def decisions(self, alpha: float) -> Ints:
        """Return an index into `DECISIONS` for each row."""
        ambiguous = self.p_value >= alpha
        return np.where(self.passed, 0 + ambiguous, 3 - ambiguous)

    def band(self, alpha: float) -> tuple[float, float]:
        """The lowest and highest totals that are ambiguous, in marks."""
        ambiguous = self.totals[(self.p_value >= alpha) | (np.arange(len(self.totals)) == self.cut)]
        ambiguous = ambiguous[(ambiguous - self.credited) % self.curves.marks.unit == 0]
        return float(ambiguous[0] / TICKS), float(ambiguous[-1] / TICKS)

    @property
    def _with_examiners(self) -> float:
        """How many times larger markers and circuits make the variance of a total."""
        return 1 + self.shared.of_examiners / _variance_in_marks(self.dispersion, self.sem_at_cut)

    def p_competent(self, pass_mark_se: float, prior: Abilities | None) -> Floats:
        """The chance that ability is above a standard that is itself uncertain."""
        # Marks rise with ability at the rate of the information.
        se_cut = pass_mark_se * self.top / TICKS * self.sem_at_cut**2 / self.dispersion.factor
        sem = self.sem * np.sqrt(self._with_examiners)
        if prior is None:
            return ndtr((self.theta - self.theta_cut) / np.hypot(sem, se_cut))
        standard = self.curves.ability_for(float(self.pass_mark * self.top - self.credited) / TICKS)
        trust = prior.spread**2 / (prior.spread**2 + sem**2)
        likely = prior.mean + trust * (self.theta - prior.mean)
        chances = ndtr((likely - standard) / np.sqrt(trust * sem**2 + se_cut**2))
        # Towards the ends the error balloons, which would leave only the prior.
        chances[self.cut :] = np.maximum.accumulate(chances[self.cut :])
        chances[self.cut :: -1] = np.minimum.accumulate(chances[self.cut :: -1])
        return chances

    def rudner(self, rows: Ints, weights: Floats) -> tuple[float, float]:
        """Classification accuracy and consistency by the normal approximation (Rudner 2005)."""
        sem = self.sem[rows] * np.sqrt(self._with_examiners)
        right = ndtr(np.abs(self.theta[rows] - self.theta_cut) / sem)
        return _accuracy_and_consistency(right, weights)

    def lee(self, theta: Floats, weights: Floats) -> tuple[float, float]:
        """The same from the exact distribution of totals at each ability (Lee 2010)."""
        marks = self.totals / TICKS
        points = thinned(theta, _MOST_ABILITIES)
        possible = self.chance_at_cut > 0
        log_chance = np.log(self.chance_at_cut[possible])
        passed = self.passed[possible]
        passing = np.empty(len(points))
        for number, ability in enumerate(points):
            # Totals are an exponential family: one distribution gives that at any ability.
            tilted = log_chance + marks[possible] * (ability - self.theta_cut)
            chance = np.exp(tilted - tilted.max())
            passing[number] = chance @ passed / chance.sum()
        error = Dispersion(self.dispersion.factor * self._with_examiners)
        passing = _dispersed(np.interp(theta, points, passing), error)
        competent = theta >= self.curves.ability_for((self.ticks_to_pass - self.credited) / TICKS)
        return _accuracy_and_consistency(np.where(competent, passing, 1 - passing), weights)


def _variance_in_marks(dispersion: Dispersion, sem: float) -> float:
    """Marks rise with ability at the rate of the information."""
    return (dispersion.factor / sem) ** 2


def _widened(dispersion: Dispersion, sem_at_cut: float, shared: SharedErrors) -> Dispersion:
    """Return the wider dispersion, with Satterthwaite's degrees of freedom."""
    variance = _variance_in_marks(dispersion, sem_at_cut)
    total = variance + shared.of_examiners + shared.pass_mark
    doubt = shared.doubt + (variance**2 / dispersion.freedom if dispersion.freedom else 0)
    return Dispersion(dispersion.factor * total / variance, total**2 / doubt if doubt else None)


def _dispersed(chances: Floats, dispersion: Dispersion) -> Floats:
    """The model's chances of a tail, had its error the observed size."""
    if dispersion.factor == 1:
        return chances
    return ndtr(ndtri(chances.clip(0, 1)) / np.sqrt(dispersion.factor))


def _nearest(totals: Ints, target: Fraction) -> int:
    above = int(np.searchsorted(totals, ceil(target)))
    below = max(0, int(np.searchsorted(totals, floor(target), side="right")) - 1)
    return above if int(totals[above]) - target <= target - int(totals[below]) else below


def _accuracy_and_consistency(right: Floats, weights: Floats) -> tuple[float, float]:
    same = right**2 + (1 - right) ** 2
    return float(np.average(right, weights=weights)), float(np.average(same, weights=weights))
