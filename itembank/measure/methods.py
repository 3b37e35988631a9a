"""The established ways to set a pass mark. Scores and cuts are shares of the total marks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from itembank.domain.arrays import Floats
from itembank.errors import NoAnswer
from itembank.measure.arrays import Z95

_RESAMPLES = 200
_STABLE = 0.8  # the share of them that must give an answer


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float | None = None
    interval: tuple[float, float] | None = None

    @classmethod
    def around(cls, value: float, se: float | None, freedom: float | None = None) -> "Estimate":
        """Give it a normal interval, or Student's where the error rests on few judges."""
        if se is None:
            return cls(value)
        half = se * (Z95 if freedom is None else float(stdtrit(freedom, 0.975)))
        return cls(value, se, (max(0.0, value - half), min(1.0, value + half)))

    def moved(self, by: float) -> "Estimate":
        figures = np.array([self.value, *(self.interval or (0, 0))])
        value, low, high = np.clip(figures + by, 0, 1).tolist()
        return Estimate(value, self.se, self.interval and (low, high))

    def with_credit(self, share: float) -> "Estimate":
        """Return it on a paper of which this was a `share`, with full marks on the rest."""
        if share == 1:
            return self
        return weighted([self, Estimate(1)], np.array([share, 1 - share]))

    def within(self, low: float | None, high: float | None) -> "Estimate":
        """Held between a floor and a ceiling."""
        if low is None and high is None:
            return self
        value, first, last = np.clip([self.value, *(self.interval or [self.value] * 2)], low, high)
        return (
            Estimate(float(value), self.se, (float(first), float(last)))
            if first < last
            else Estimate(float(value))
        )

    def rounded_to(self, value: float) -> "Estimate":
        """An interval always holds its own estimate."""
        ends = self.interval and (min(self.interval[0], value), max(self.interval[1], value))
        return Estimate(value, self.se, ends)


def weighted(parts: Sequence[Estimate], shares: Floats) -> Estimate:
    """Return the weighted sum of parts that are taken to err in one direction."""
    rows = [
        (estimate.value, estimate.se or 0, *(estimate.interval or [estimate.value] * 2))
        for estimate in parts
    ]
    value, se, low, high = (shares @ np.array(rows)).tolist()
    return Estimate(value, se, (low, high)) if se else Estimate(value)


def from_the_mean(scores: Floats, times: float = 1, less_sds: float = 0) -> Estimate:
    """A multiple of the mean score, less some standard deviations. Its error is normal theory's."""
    size, spread = len(scores), float(scores.std(ddof=1))
    se = spread * np.sqrt(times**2 / size + less_sds**2 / (2 * (size - 1)))
    return Estimate.around(times * float(scores.mean()) - less_sds * spread, float(se), size - 1)


def cohen_estimate(
    scores: Floats, percentile: float, multiplier: float, guessing: float = 0
) -> Estimate:
    """Its interval lies between two of the scores, which holds whatever their distribution.

    A small cohort has no score far enough out, and there the normal distribution stands in.
    """
    value = cohen(scores, percentile, multiplier, guessing)
    share, size = percentile / 100, len(scores)
    if share == 1:
        return Estimate(value)
    ranked = np.sort(scores)
    below = bdtr(np.arange(size + 1), size, share)  # the chance that so many scores or fewer are
    first, last = np.searchsorted(below, [0.025, 0.975]).tolist()
    z = ndtri(share)
    error = np.sqrt(2 * np.pi * share * (1 - share) / size) * np.exp(z * z / 2) * scores.std(ddof=1)
    middle, reach = np.percentile(scores, percentile), stdtrit(size - 1, 0.975) * error
    low = ranked[first - 1] if first else max(0, min(ranked[0], middle - reach))
    high = ranked[last] if last < size else min(1, max(ranked[-1], middle + reach))
    low, high = (float(guessing + multiplier * (end - guessing)) for end in (low, high))
    return Estimate(value, (high - low) / (2 * Z95), (low, high)).rounded_to(value)


def cohen(scores: Floats, percentile: float, multiplier: float, guessing: float = 0) -> float:
    """Cohen's method; with no correction for guessing, the modified one."""
    return guessing + multiplier * (float(np.percentile(scores, percentile)) - guessing)


def _crossing(scores: Floats, attainable: Floats, cuts: Floats, fail_rates: Floats) -> float | None:
    """Where the share of candidates below a cut meets a falling line between two points."""
    below = np.searchsorted(np.sort(scores), attainable - 1e-12) / len(scores)
    at = np.union1d(cuts, attainable[(attainable > cuts[0]) & (attainable < cuts[1])])
    gap = np.interp(at, attainable, below) - np.interp(at, cuts, fail_rates)
    if gap[0] > 1e-12 or gap[-1] < -1e-12:
        return None
    first = int(np.argmax(gap >= -1e-12))
    return float(
        np.interp(0, gap[first - 1 : first + 1], at[first - 1 : first + 1]) if first else at[0]
    )


def hofstee(scores: Floats, attainable: Floats, judges: Floats) -> float:
    """Each judge gives the lowest and highest cut, then the lowest and highest fail rate."""
    low_cut, high_cut, low_rate, high_rate = judges.mean(axis=0)
    cut = _crossing(
        scores, attainable, np.array([low_cut, high_cut]), np.array([high_rate, low_rate])
    )
    if cut is None:
        low, high = (np.mean(scores < bound - 1e-12) for bound in (low_cut, high_cut))
        raise NoAnswer(
            f"Hofstee's line does not cross the scores: cuts of {low_cut:.1%} to {high_cut:.1%} "
            f"fail {low:.0%} to {high:.0%} of this cohort, and the judges accept {low_rate:.0%} "
            f"to {high_rate:.0%}."
        )
    return cut


def beuk(scores: Floats, attainable: Floats, judges: Floats) -> float:
    """Each judge gives a cut and a pass rate."""
    if len(judges) < 2:
        raise NoAnswer("Beuk's line needs two judges.")
    (cut, rate) = judges.mean(axis=0)
    (cut_sd, rate_sd) = judges.std(axis=0, ddof=1)
    if min(cut_sd, rate_sd) < 1e-12:
        agreed = "cut" if cut_sd < 1e-12 else "pass rate"
        raise NoAnswer(f"The judges all agree on the {agreed}, so Beuk's line has no slope.")
    ends = np.array([0.0, 1.0])
    cut_found = _crossing(scores, attainable, ends, 1 - rate - rate_sd / cut_sd * (ends - cut))
    if cut_found is None:
        raise NoAnswer("Beuk's line does not cross the scores.")
    return cut_found


def compromise(
    method: Callable[[Floats, Floats], float], scores: Floats, judges: Floats
) -> Estimate:
    """Hofstee or Beuk. Its error is from resampling candidates, and leaving out each judge."""
    value = method(scores, judges)
    random = np.random.default_rng(0)
    resampled = []
    for _ in range(_RESAMPLES):
        with suppress(NoAnswer):
            resampled.append(method(random.choice(scores, len(scores)), judges))
    size = len(judges)
    try:
        without = [method(scores, np.delete(judges, n, axis=0)) for n in range(size) if size > 1]
    except NoAnswer:
        return Estimate(value)
    if len(resampled) < _STABLE * _RESAMPLES:  # what is left of them would flatter the figure
        return Estimate(value)
    of_cohort = float(np.var(resampled, ddof=1))
    of_panel = float((size - 1) * np.var(without)) if without else 0.0
    if not of_cohort + of_panel:
        return Estimate(value)
    # Satterthwaite's degrees of freedom
    spread = of_cohort**2 / (len(scores) - 1) + of_panel**2 / max(size - 1, 1)
    variance = of_cohort + of_panel
    return Estimate.around(value, variance**0.5, variance**2 / spread)


def panel_total(panels: Sequence[Floats], total: float) -> Estimate:
    """Angoff and Ebel: each panel's expected marks, as judges by items, averaged and summed."""
    sums = [panel.sum(axis=1) / total for panel in panels]
    value = float(sum(panel.mean() for panel in sums))
    fewest = min(map(len, sums))
    if fewest < 2:
        return Estimate(value)
    variance = sum(panel.var(ddof=1) / len(panel) for panel in sums)
    return Estimate.around(value, float(np.sqrt(variance)), fewest - 1)


def borderline_regression(marks: Floats, grades: Floats, borderline: float) -> tuple[float, Floats]:
    """One station's line of marks on grades, read at the borderline grade.

    Also gives how far that figure would move without each candidate.
    """
    if len(marks) < 3 or np.ptp(grades) == 0:
        raise NoAnswer("its grades do not vary, so there is no line to read")
    centred, distance = grades - grades.mean(), borderline - grades.mean()
    spread = centred @ centred
    slope = centred @ marks / spread
    residuals = marks - marks.mean() - slope * centred
    leverage = np.minimum(1 / len(marks) + centred**2 / spread, 0.9)
    weights = 1 / len(marks) + distance * centred / spread
    return float(marks.mean() + slope * distance), weights * residuals / (1 - leverage)


def borderline_group(marks: Floats, grades: Floats, borderline: float) -> tuple[float, Floats]:
    """The mean mark of one station's borderline candidates, and its move without each of them."""
    inside = grades == borderline
    if not inside.any():
        raise NoAnswer("nobody was graded borderline")
    mean = float(marks[inside].mean())
    if inside.sum() == 1:  # one candidate shows no spread, so the whole station's stands in
        return mean, inside * marks.std(ddof=1)
    return mean, inside * (marks - mean) / (inside.sum() - 1)
