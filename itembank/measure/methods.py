"""The established ways to set a pass mark. Scores and cuts are shares of the total marks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from itembank.domain.arrays import Floats
from itembank.errors import NoAnswer
from itembank.measure.arrays import Z95

_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float | None = None
    interval: tuple[float, float] | None = None

    @classmethod
    def around(cls, value: float, se: float | None, freedom: int | None = None) -> "Estimate":
        """With a normal interval, or Student's where the error rests on few judges."""
        if se is None:
            return cls(value)
        half = se * (Z95 if freedom is None else float(stdtrit(freedom, 0.975)))
        return cls(value, se, (max(0.0, value - half), min(1.0, value + half)))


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
        low, high = (np.mean(scores < each - 1e-12) for each in (low_cut, high_cut))
        raise NoAnswer(
            f"Hofstee's line does not cross the scores: cuts of {low_cut:.1%} to {high_cut:.1%} "
            f"fail {low:.0%} to {high:.0%} of this cohort, and the judges accept {low_rate:.0%} "
            f"to {high_rate:.0%}."
        )
    return cut


def beuk(scores: Floats, attainable: Floats, judges: Floats) -> float:
    """Each judge gives a cut and a pass rate."""
    (cut, rate) = judges.mean(axis=0)
    (cut_sd, rate_sd) = judges.std(axis=0, ddof=1)
    if min(cut_sd, rate_sd) < 1e-12:
        agreed = "cut" if cut_sd < 1e-12 else "pass rate"
        raise NoAnswer(f"The judges all agree on the {agreed}, so Beuk's line has no slope.")
    ends = np.array([0.0, 1.0])
    found = _crossing(scores, attainable, ends, 1 - rate - rate_sd / cut_sd * (ends - cut))
    if found is None:
        raise NoAnswer("Beuk's line does not cross the scores.")
    return found


def bootstrap(method: Callable[..., float], *samples: Floats) -> Estimate:
    """A method's value, with the spread that it has over resampled candidates and judges."""
    value = method(*samples)
    random = np.random.default_rng(0)
    values = []
    for _ in range(_RESAMPLES):
        try:
            values.append(method(*(random.choice(each, len(each)) for each in samples)))
        except NoAnswer:
            continue
    if len(values) < 2:
        return Estimate(value)
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return Estimate(value, float(np.std(values, ddof=1)), (min(low, value), max(high, value)))


def panel_total(panels: Sequence[Floats], total: float) -> Estimate:
    """Angoff and Ebel: each panel's expected marks, as judges by items, averaged and summed."""
    sums = [panel.sum(axis=1) / total for panel in panels]
    value = float(sum(each.mean() for each in sums))
    fewest = min(map(len, sums))
    if fewest < 2:
        return Estimate(value)
    variance = sum(each.var(ddof=1) / len(each) for each in sums)
    return Estimate.around(value, float(np.sqrt(variance)), fewest - 1)


def borderline_regression(marks: Floats, grades: Floats, borderline: float) -> tuple[float, float]:
    """One station's line of marks on grades, read at the borderline grade, with its error."""
    if len(marks) < 3 or np.ptp(grades) == 0:
        raise NoAnswer("its grades do not vary, so there is no line to read")
    spread = ((grades - grades.mean()) ** 2).sum()
    slope = (grades - grades.mean()) @ marks / spread
    residuals = marks - marks.mean() - slope * (grades - grades.mean())
    distance = borderline - grades.mean()
    variance = residuals @ residuals / (len(marks) - 2) * (1 / len(marks) + distance**2 / spread)
    return float(marks.mean() + slope * distance), float(np.sqrt(variance))


def borderline_group(marks: Floats, grades: Floats, borderline: float) -> tuple[float, float]:
    """The mean mark of one station's borderline candidates, with its error."""
    group = marks[grades == borderline]
    if not len(group):
        raise NoAnswer("nobody was graded borderline")
    # One candidate shows no spread, so the whole station's stands in.
    spread = (group if len(group) > 1 else marks).std(ddof=1)
    return float(group.mean()), float(spread / np.sqrt(len(group)))
