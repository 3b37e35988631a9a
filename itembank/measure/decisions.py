"""How sure each pass or fail is (Schauber and Hecht 2020)."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

import numpy as np
from scipy.special import ndtr

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.curves import Curves

_MOST_ABILITIES = 300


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
    p_exact: Floats
    chance_at_cut: Floats
    cut: int  # the row of the total nearest to the pass mark
    ticks_to_pass: int
    credited: int

    @classmethod
    def of(cls, curves: Curves, pass_mark: Fraction, credited: int = 0) -> "ScoreTable":
        """`credited` ticks were given to everyone: they add to each total and measure nothing."""
        earned = curves.marks.totals()
        totals = earned + credited
        theta, sem = warm_estimates(curves, earned)
        cut = _nearest(totals, pass_mark * int(totals[-1]))
        ticks, chances = curves.distribution(theta[cut])
        chances = chances[np.searchsorted(ticks, earned)]
        tails = np.minimum(chances.cumsum(), chances[::-1].cumsum()[::-1])
        p_exact = np.minimum(1, 2 * tails)
        p_value = 2 * ndtr(-np.abs(theta - theta[cut]) / sem)
        # Standard errors balloon towards the ends, where the normal p-value would rise again.
        p_value[cut:] = np.minimum.accumulate(p_value[cut:])
        p_value[cut::-1] = np.minimum.accumulate(p_value[cut::-1])
        p_value[[0, -1]] = p_exact[[0, -1]]
        to_pass = lowest_passing(totals, pass_mark)
        return cls(curves, totals, theta, sem, p_value, p_exact, chances, cut, to_pass, credited)

    @property
    def theta_cut(self) -> float:
        return float(self.theta[self.cut])

    @property
    def sem_at_cut(self) -> float:
        return float(self.sem[self.cut])

    @property
    def passed(self) -> Flags:
        return self.totals >= self.ticks_to_pass

    def rows(self, totals: Ints) -> Ints:
        return np.searchsorted(self.totals, totals)

    def decisions(self, alpha: float) -> Ints:
        """For each row, an index into `DECISIONS`."""
        ambiguous = self.p_value >= alpha
        return np.where(self.passed, 0 + ambiguous, 3 - ambiguous)

    def band(self, alpha: float) -> tuple[float, float]:
        """The lowest and highest totals that are ambiguous, in marks."""
        ambiguous = self.totals[(self.p_value >= alpha) | (np.arange(len(self.totals)) == self.cut)]
        return float(ambiguous[0] / TICKS), float(ambiguous[-1] / TICKS)

    def p_competent(self, pass_mark_se: float) -> Floats:
        """The chance that ability is above a standard that is itself uncertain."""
        # Marks rise with ability at the rate of the information.
        se_cut = pass_mark_se * self.totals[-1] / TICKS * self.sem_at_cut**2
        return ndtr((self.theta - self.theta_cut) / np.hypot(self.sem, se_cut))

    def rudner(self, rows: Ints, weights: Floats) -> tuple[float, float]:
        """Classification accuracy and consistency by the normal approximation (Rudner 2005)."""
        right = ndtr(np.abs(self.theta[rows] - self.theta_cut) / self.sem[rows])
        return _accuracy_and_consistency(right, weights)

    def lee(self, theta: Floats, weights: Floats) -> tuple[float, float]:
        """The same from the exact distribution of totals at each ability (Lee 2010)."""
        marks = self.totals / TICKS
        points = np.unique(theta)
        points = points[np.unique(np.linspace(0, len(points) - 1, _MOST_ABILITIES).astype(int))]
        possible = self.chance_at_cut > 0
        log_chance = np.log(self.chance_at_cut[possible])
        passed = self.passed[possible]
        passing = np.empty(len(points))
        for number, ability in enumerate(points):
            # Totals are an exponential family: one distribution gives that at any ability.
            tilted = log_chance + marks[possible] * (ability - self.theta_cut)
            chance = np.exp(tilted - tilted.max())
            passing[number] = chance @ passed / chance.sum()
        passing = np.interp(theta, points, passing)
        competent = theta >= self.curves.ability_for((self.ticks_to_pass - self.credited) / TICKS)
        return _accuracy_and_consistency(np.where(competent, passing, 1 - passing), weights)


def _nearest(totals: Ints, target: Fraction) -> int:
    above = int(np.searchsorted(totals, ceil(target)))
    below = max(0, int(np.searchsorted(totals, floor(target), side="right")) - 1)
    return above if int(totals[above]) - target <= target - int(totals[below]) else below


def _accuracy_and_consistency(right: Floats, weights: Floats) -> tuple[float, float]:
    same = right**2 + (1 - right) ** 2
    return float(np.average(right, weights=weights)), float(np.average(same, weights=weights))
