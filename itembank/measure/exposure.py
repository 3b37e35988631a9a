"""Whether a cohort did well on reused items by being strong, or by having seen some of them.

Three accounts of its marks are weighed: that items only drifted, that some leaked, and that some
became harder. Everything is in logits of the share of an item's marks. A part mark counts as so
many right-or-wrong responses as would be equally exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, logit

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import softmax
from itembank.measure.tally import Tally

FEWEST_REUSED, FEWEST_CANDIDATES = 8, 5
WORTH_A_FIGURE, LIKELIER = 0.05, 0.5  # chances of a leak
_BETWEEN_YEARS, _FREEDOM = 0.2, 4  # the SD of cohorts' levels, whose tails are Student's
_USUAL_SPREAD = 0.6  # of candidates, where their totals are not known
_DRIFTS, _DRIFT_CHANCES = np.array([0.1, 0.25, 0.45, 0.75]), np.array([0.4, 0.3, 0.2, 0.1])
_ONLY_DRIFT, _LEAKED, _HARDER = 0.8, 0.1, 0.1
# Of the marks that would have been missed. A coarser grid's misfit would pass into the level.
_RECALLED = 1 - np.geomspace(0.6, 0.05, 12)
_FORGOTTEN = np.array([0.3, 0.6])  # of the marks that would have been earned
_OF_ANY = np.array([0.05, 0.15, 0.3, 0.45])  # the share of the reused items that moved
_OF_ONE_PAPER = np.array([0.3, 0.5, 0.75, 0.95])
_LATEST_PAPERS = 5
_STEP = 0.1
_LEVELS, _MOVES = _STEP * np.arange(-20, 21), _STEP * np.arange(-40, 41)
_MOST_RESPONSES = 400  # drift hides anything finer
_ROUNDS = 12
_LEAST_LOG = -30  # of a likelihood, so that no one item rules an account out


@dataclass(frozen=True)
class Exposure:
    """The chances of two accounts, and what a leak would imply. Arrays are by item."""

    leaked: float
    harder: float
    level: float  # of this cohort above the past ones, if some items leaked
    level_se: float
    suspicion: Floats  # the chance that each item leaked, if any did
    became_harder: Flags

    @property
    def is_a_leak(self) -> bool:
        return self.leaked > LIKELIER

    @property
    def suspects(self) -> Flags:
        return self.suspicion >= min(LIKELIER, self.suspicion.max())


@dataclass(frozen=True)
class _Results:
    """Sittings by items."""

    share: Floats
    trials: Floats
    level_variance: Floats  # of each sitting's own level, about that of its kind


def _results(tallies: Sequence[Tally], maxima: Ints, items: Ints) -> _Results:
    sums = np.array(
        [[t.per_item(len(maxima), power)[items] for t in tallies] for power in range(3)]
    )
    responses, top = sums[0], maxima[items] / TICKS
    share = sums[1] / responses.clip(1) / top
    scatter = (sums[2] / top**2 - responses * share**2).sum(axis=0)
    share = share.clip(0, 1)
    widest = (responses * share * (1 - share)).sum(axis=0)
    exactness = ((widest + 1) / (scatter + 1)).clip(1)
    spreads = [spread for tally in tallies if (spread := _spread(tally, maxima))]
    sizes = np.array([tally.candidates for tally in tallies]).clip(1)
    sampling = np.mean(np.square(spreads or _USUAL_SPREAD)) / sizes
    return _Results(share, (responses * exactness).clip(0, _MOST_RESPONSES), sampling)


def _spread(tally: Tally, maxima: Ints) -> float | None:
    items, total = tally.variances
    responses, earned = (tally.per_item(len(maxima), power) for power in range(2))
    top = maxima[responses > 0] / TICKS
    share = (earned[responses > 0] / responses[responses > 0] / top).clip(0.02, 0.98)
    true = total - items.sum()
    return float(np.sqrt(true) / (top @ (share * (1 - share)))) if true > 0 else None


def _history(past: _Results, shares: Floats) -> tuple[Floats, Floats]:
    """Return each item's logit among the past cohorts in these shares, and its variance."""
    level, precision = np.zeros(len(shares)), 1 / (_BETWEEN_YEARS**2 + past.level_variance)
    trials, won = past.trials, past.trials * past.share
    easiness = logit((won.sum(axis=0) + 0.5) / (trials.sum(axis=0) + 1))
    # Each item is drawn towards the others, by as much as they are alike.
    noise = 1 / ((trials.sum(axis=0) + 1) * expit(easiness) * expit(-easiness))
    usual, between = easiness.mean(), max(easiness.var() - np.median(noise), 0.1)
    for _ in range(_ROUNDS):
        chance = expit(level[:, None] + easiness)
        left, information = won - trials * chance, trials * chance * (1 - chance)
        of_items = information.sum(axis=0) + 1 / between
        pull = left.sum(axis=0) - (easiness - usual) / between
        through = information / of_items
        system = np.diag(information.sum(axis=1) + precision) - through @ information.T
        step = np.linalg.solve(system, left.sum(axis=1) - precision * level - through @ pull)
        level += step
        easiness += (moved := ((pull - step @ information) / of_items).clip(-1, 1))
        if np.abs(moved).max() < 1e-3:
            break
    return easiness + shares @ level, 1 / of_items


def _likelihoods(share: Floats, trials: Floats, easiness: Floats, variance: Floats) -> Floats:
    """Return those of each item's marks, by move (none, leaked, harder), drift, level and item."""
    chance = expit(easiness[:, None, None] + _MOVES)
    ways = chance, chance + _RECALLED[:, None] * (1 - chance), chance * (1 - _FORGOTTEN[:, None])
    # Single precision is ample, and takes half the time.
    moved = np.concatenate(ways, axis=1).clip(1e-6, 1 - 1e-6).astype(np.float32)
    won, lost = np.array([trials * share, trials * (1 - share)], np.float32)[:, :, None, None]
    logs = won * np.log(moved) + lost * np.log(1 - moved)
    given = np.exp((logs - logs.max(axis=(1, 2), keepdims=True)).clip(_LEAST_LOG))
    spreads = np.sqrt(variance[:, None] + _DRIFTS**2)[:, :, None]
    reach = (len(_LEVELS) + len(_MOVES)) // 2 - 1
    of_each_gap = -((_STEP * np.arange(-reach, reach + 1) / spreads) ** 2) / 2 - np.log(spreads)
    density = np.exp(of_each_gap.clip(_LEAST_LOG).astype(np.float32))
    by_level = sliding_window_view(density, len(_MOVES), axis=2)[:, :, ::-1]
    likelihoods = by_level.reshape(len(share), -1, len(_MOVES)) @ given.mT
    shaped = likelihoods.reshape(len(share), len(_DRIFTS), len(_LEVELS), -1).transpose(3, 1, 2, 0)
    return np.ascontiguousarray(shaped)


def _mixed(ratios: Floats, moved: Floats) -> tuple[Floats, Floats]:
    """Return, for each share that moved, each item's log likelihood ratio and chance of moving."""
    share = moved.astype(np.float32).reshape(-1, 1, 1, 1, 1)
    either = 1 - share + share * ratios
    return np.log(either), share * ratios / either


def _level(chances: Floats) -> tuple[float, float]:
    """Return its mean and SD. A large cohort's is finer than the grid, so its peak is fitted."""
    mean = float(chances @ _LEVELS)
    spread, peak = float(np.sqrt(chances @ (_LEVELS - mean) ** 2)), int(chances.argmax())
    if spread > 0.6 * _STEP or not 0 < peak < len(_LEVELS) - 1:
        return mean, spread
    below, top, above = np.log(chances[peak - 1 : peak + 2].clip(1e-30))
    bend = 2 * top - below - above
    return float(_LEVELS[peak] + _STEP * (above - below) / (2 * bend)), float(_STEP / np.sqrt(bend))


def weigh_exposure(
    past: Sequence[Tally], shares: Floats, present: Tally, maxima: Ints, items: Ints
) -> Exposure:
    """`items` are those that both have had. `past` is oldest first, and weighted by `shares`."""
    every = _results([*past, present], maxima, items)
    before = _Results(every.share[:-1], every.trials[:-1], every.level_variance[:-1])
    easiness, variance = _history(before, shares)
    drifted, *others = _likelihoods(every.share[-1], every.trials[-1], easiness, variance)
    leaked, harder = np.split(np.array(others) / drifted, [len(_RECALLED)])

    sampling = every.level_variance[-1] + shares**2 @ before.level_variance
    scale = (_BETWEEN_YEARS**2 + sampling) * (_FREEDOM - 2)
    of_level = -(_FREEDOM + 1) / 2 * np.log1p(_LEVELS**2 / scale)
    plain = np.log(drifted).sum(axis=-1) + np.log(_DRIFT_CHANCES)[:, None] + of_level

    # A leak is of any of the items, or as likely of one of the latest papers.
    papers = (before.trials[-_LATEST_PAPERS:] > 0).astype(np.float32)
    (of_any, any_leaked), (of_one, one_leaked) = (
        _mixed(leaked, prior) for prior in (_OF_ANY, _OF_ONE_PAPER)
    )
    places = np.concatenate([of_any.sum(axis=-1, keepdims=True), of_one @ papers.T], axis=-1)
    of_place = np.log([0.5, *[0.5 / len(papers)] * len(papers)])
    if_leaked = plain[:, :, None] + places + of_place - np.log(len(_OF_ANY) * len(_RECALLED))
    logs, any_harder = _mixed(harder, _OF_ANY)
    if_harder = plain + logs.sum(axis=-1) - np.log(len(_OF_ANY) * len(_FORGOTTEN))

    (_, only), (how, as_leak), (how_harder, as_harder) = (
        softmax(log_chances.ravel()) for log_chances in (plain, if_leaked, if_harder)
    )
    _, chance_leaked, chance_harder = softmax(
        np.array([only, as_leak, as_harder]) + np.log([_ONLY_DRIFT, _LEAKED, _HARDER])
    )[0].tolist()
    how, size = how.reshape(if_leaked.shape).astype(np.float32), len(items)
    suspicion = how[..., 0].ravel() @ any_leaked.reshape(-1, size)
    suspicion += (
        how[..., 1:].reshape(-1, len(papers)).T @ one_leaked.reshape(-1, size) * papers
    ).sum(0)
    level, level_se = _level(how.sum(axis=(0, 1, 2, 4)))
    return Exposure(
        leaked=chance_leaked,
        harder=chance_harder,
        level=level,
        level_se=level_se,
        suspicion=suspicion,
        became_harder=how_harder.astype(np.float32) @ any_harder.reshape(-1, size) > LIKELIER,
    )
