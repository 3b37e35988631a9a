"""The error rate of looking twice at a candidate, and the levels that hold it to alpha."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(96)


@dataclass(frozen=True)
class Looks:
    """The level of each look, and how often a candidate at the cut is called clear by either."""

    first: float
    second: float
    overall: float


def overall_rate(first: float, second: float, share: float) -> float:
    """`share` is the first paper's part of the information in both."""
    first_z, second_z = ndtri(1 - first / 2), ndtri(1 - second / 2)
    z = first_z * _NODES
    centre = np.sqrt(share) * z
    sd = np.sqrt(1 - share)
    stays = ndtr((second_z - centre) / sd) - ndtr((-second_z - centre) / sd)
    return float(1 - first_z * _WEIGHTS @ (stays * np.exp(-(z**2) / 2)) / np.sqrt(2 * np.pi))


def _level(rate: Callable[[float], float], alpha: float) -> float:
    low, high = 0.0, alpha
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if rate(middle) < alpha else (low, middle)
    return low


def pocock(alpha: float, share: float = 0.5) -> float:
    """The one level for both looks that keeps the overall rate at alpha (Pocock 1977)."""
    return _level(lambda level: overall_rate(level, level, share), alpha)


def two_looks(alpha: float, share: float, *, planned: bool) -> Looks:
    """A planned follow-up spends what the first look left. An unplanned one finds nothing left."""
    share = min(share, 0.999)
    first = pocock(alpha) if planned else alpha
    second = (
        _level(lambda level: overall_rate(first, level, share), alpha)
        if planned
        else pocock(alpha, share)
    )
    return Looks(first, second, overall_rate(first, second, share))
