"""The Bayesian pass mark (Leppink 2020)."""

from dataclasses import dataclass
from math import sqrt

from scipy.special import betaincinv

from itembank.domain.arrays import Floats

DEFAULT_ICC, DEFAULT_MULTIPLIER = 0.1, 0.8


@dataclass(frozen=True)
class Posterior:
    """Belief about the share of marks that a cohort will earn. It starts uniform."""

    a: float = 1.0
    b: float = 1.0

    def updated(self, successes: float, failures: float, design_effect: float = 1) -> "Posterior":
        return Posterior(self.a + successes / design_effect, self.b + failures / design_effect)

    def quantile(self, share: float) -> float:
        return float(betaincinv(self.a, self.b, share))

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    @property
    def interval(self) -> tuple[float, float]:
        return self.quantile(0.025), self.quantile(0.975)

    @property
    def sd(self) -> float:
        total = self.a + self.b
        return sqrt(self.a * self.b / (total + 1)) / total


def design_effect(items: int, icc: float) -> float:
    """How many responses are worth one independent observation."""
    return 1 + (items - 1) * icc


def pooled_counts(responses: int, earned: float, available: float) -> tuple[float, float]:
    """Successes and failures, with each response one observation whatever its marks."""
    successes = responses * earned / available if responses else 0.0
    return successes, responses - successes


def intra_class_correlation(scores: Floats) -> float:
    """The candidates' share of the variance in a table of candidates by items.

    This is the one-way analysis of variance estimate, with responses nested in candidates.
    """
    items = scores.shape[1]
    between = items * scores.mean(axis=1).var(ddof=1)
    within = scores.var(axis=1, ddof=1).mean()
    total = between + (items - 1) * within
    return max(0.0, float((between - within) / total)) if total else 0.0


def share_interval(successes: float, trials: float) -> tuple[float, float]:
    """Jeffreys' 95% interval, which reaches to an observed share of none or of all."""
    low, high = Posterior(0.5, 0.5).updated(successes, trials - successes).interval
    return min(low, successes / trials), max(high, successes / trials)
