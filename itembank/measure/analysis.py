"""Item analysis: how each item of one sitting behaved, and how surprising that is."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import MEDIAN_SQUARE
from itembank.measure.fit import Fit

# Names nine in ten miskeyed items in a real cohort of 70, and about one sound item of 100.
_MISKEYED = 2.6


@dataclass(frozen=True)
class ItemFit:
    """Arrays by item. The mean squares are 1 under the model, and `p_noisy` tests for above."""

    difficulty: Floats
    se: Floats
    infit: Floats
    outfit: Floats
    p_noisy: Floats


def item_fit(fitted: Fit, ticks: Ints) -> ItemFit:
    """Infit and outfit, averaged over each candidate's posterior ability (Wu 1997)."""
    cohort, marks = fitted.cohorts[0], ticks / TICKS
    mean, variance, fourth = fitted.curves.by_item(cohort.nodes, (2, 4))
    variance = np.maximum(variance, 1e-12)
    posterior = cohort.posterior[np.unique(ticks.sum(axis=1), return_inverse=True)[1]]
    mass = posterior.sum(axis=0)
    squares = (marks**2).T @ posterior - 2 * mean * (marks.T @ posterior) + mean**2 * mass
    information = variance @ mass
    infit = squares.sum(axis=1) / information
    sd = np.sqrt(np.maximum((fourth - variance**2) @ mass, 1e-12)) / information
    # Wilson and Hilferty's cube root brings a mean square close to normal.
    z = (np.cbrt(infit) - 1) * 3 / sd + sd / 3
    outfit = (squares / variance).sum(axis=1) / len(ticks)
    return ItemFit(fitted.curves.difficulties(), information**-0.5, infit, outfit, ndtr(-z))


def p_negative(correlation: Floats, candidates: Floats) -> Floats:
    """How often an item that does not discriminate at all would look this bad."""
    return ndtr(np.arctanh(correlation.clip(-0.999, 0.999)) * np.sqrt((candidates - 3).clip(1)))


def better_answer(chosen: Ints, right: Flags, rest: Floats) -> int | None:
    """The wrong answer that looks like the right one, if any does.

    `chosen` codes each candidate's answer, 0 for none. `rest` is their score on the other items.
    The evidence is how much abler its choosers are than the key's, as a z, plus the log of how
    many more they are: a wrong key is usually unpopular as well as chosen by the weak.
    """
    ability = (rest - rest.mean()) / (rest.std() or 1)
    people = len(rest)

    def lead(group: Flags) -> float:
        size = int(group.sum())
        return (
            float(ability[group].sum() / np.sqrt(size * (1 - size / people)))
            if 0 < size < people
            else 0
        )

    rivals = [
        ((z - lead(right)) / np.sqrt(2) + np.log((group.sum() + 1) / (right.sum() + 1)), int(code))
        for code in np.unique(chosen[~right & (chosen > 0)])
        if (group := chosen == code).sum() >= max(3, people / 7)
        and ((z := lead(group)) > max(0.5, lead(right)) or (z >= 0 and not right.any()))
    ]
    return max(rivals)[1] if rivals and max(rivals)[0] > _MISKEYED else None


def facility_shifts(
    now: Floats, responses: Floats, past: Floats, past_responses: Floats
) -> tuple[Floats, Floats]:
    """Each item's change in logits since earlier sittings, beyond the cohort's own, and its p."""

    def logits(share: Floats, count: Floats) -> tuple[Floats, Floats]:
        won, lost = share * count + 0.5, (1 - share) * count + 0.5
        return np.log(won / lost), 1 / won + 1 / lost

    (new, new_variance) = logits(now, responses)
    (old, old_variance) = logits(past, past_responses)
    change, variance = new - old, new_variance + old_variance
    if np.isfinite(change).sum() < 5:
        return change * np.nan, change * np.nan
    change -= np.nanmedian(change)
    # Every item drifts a little, which a large cohort would otherwise show as significant.
    drift = max(0.04, float(np.nanmedian(change**2) / MEDIAN_SQUARE - np.nanmedian(variance)))
    return change, 2 * ndtr(-np.abs(change) / np.sqrt(variance + drift))
