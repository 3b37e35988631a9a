"""The few numerical helpers that several methods share."""

import numpy as np

from itembank.domain.arrays import Flags, Floats, Ints

Z95 = 1.959963984540054
MEDIAN_SQUARE = 0.4549  # of a standard normal variable


def softmax(logits: Floats, axis: int = 0) -> tuple[Floats, Floats]:
    """Probabilities along an axis, and the log of their normaliser.

    SciPy's `softmax` and `logsumexp` would each repeat the exponentials of the fit's inner loop.
    """
    top = logits.max(axis=axis, keepdims=True)
    weights = logits - top
    np.exp(weights, out=weights)
    total = weights.sum(axis=axis, keepdims=True)
    weights /= total
    return weights, np.squeeze(top + np.log(total), axis)


def sums_by(groups: Ints, values: Floats, size: int = 0) -> Floats:
    """The sum of the values in each group, for at least `size` groups numbered from 0."""
    return np.bincount(groups, values, size).astype(float, copy=False)


def thinned(values: Floats, most: int) -> Floats:
    """The distinct values, rising, or an even choice of so many that includes both ends."""
    distinct = np.unique(values)
    return distinct[np.unique(np.linspace(0, len(distinct) - 1, most).astype(int))]


def correlations(columns: Floats, others: Floats) -> Floats:
    """Pearson's r of each column with its partner; NaN where either is constant."""
    x, y = columns - columns.mean(axis=0), others - others.mean(axis=0)
    varies = (np.ptp(columns, axis=0) > 1e-9) & (np.ptp(others, axis=0) > 1e-9)
    scale = np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0))
    return np.where(varies, (x * y).sum(axis=0) / np.where(varies, scale, 1), np.nan)


def discoveries(p_values: Floats, rate: float) -> Flags:
    """The tests that stand at this false discovery rate (Benjamini and Hochberg 1995)."""
    ranked = np.sort(p_values[~np.isnan(p_values)])
    standing = ranked[ranked <= rate * np.arange(1, len(ranked) + 1) / max(len(ranked), 1)]
    return p_values <= (standing[-1] if len(standing) else -1)


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
