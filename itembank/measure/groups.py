"""Comparing groups of candidates, such as circuits."""

import numpy as np
from scipy.special import stdtr, stdtrit

from itembank.domain.arrays import Floats, Ints
from itembank.domain.decision import Interval


def mean_interval(values: Floats) -> Interval | None:
    if len(values) < 2:
        return None
    margin = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - margin), float(values.mean() + margin)


def gap_p_value(own: Floats, others: Floats) -> float:
    """Welch's test of two means."""
    if min(len(own), len(others)) < 2:
        return 1.0
    sizes = np.array([len(own), len(others)])
    errors = np.array([own.var(ddof=1), others.var(ddof=1)]) / sizes
    if not errors.any():
        return float(own.mean() == others.mean())
    freedom = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum()
    return float(2 * stdtr(freedom, -abs(own.mean() - others.mean()) / np.sqrt(errors.sum())))


def intraclass(marks: Floats, answer: Ints, item: Ints) -> float | None:
    """The correlation between two marks of one answer, by one-way analysis of variance."""
    marks = marks - (np.bincount(item, marks) / np.bincount(item))[item]
    sizes = np.bincount(answer)
    freedom = len(sizes) - int(item.max()) - 1
    if freedom < 2 or not np.ptp(marks):
        return None
    explained = (np.bincount(answer, marks) ** 2 / sizes).sum()
    between, within = explained / freedom, (marks @ marks - explained) / (len(marks) - len(sizes))
    markers = (len(marks) - sizes @ sizes / len(marks)) / (len(sizes) - 1)
    return float((between - within) / (between + (markers - 1) * within))
