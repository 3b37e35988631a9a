"""Pairs of scripts that agree more than chance allows, by Wollack's omega."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.progress import tracked

Singles = NDArray[np.float32]  # half the time and memory, and ample for sums of chances

FEWEST_IN_COMMON = 20  # items that both answered
_LEVEL = 0.005  # shared among all the pairs of a sitting, each of which is tested both ways
_RAREST = 0.15  # an answer with less chance weighs no more, as the chance is poorly known
_PRIOR_SD = 3.0  # in logits: only enough to keep all right, or all wrong, finite
_MOST_ROUNDS = 100
_SCRIPTS_AT_ONCE = 256
_LEAST_OMEGA, _MOST_SHORTLISTED = 2.5, 10_000  # of those whose tail is worked out
_USUAL_SPREAD = 0.93  # of omega: under 1, as abilities are fitted to the same answers
_IMAGINED = 40  # omegas, by which a candidate's spread leans on the sitting's
_CLIP = 3.0  # so that several who share a script do not hide one another in their spreads


class Pair(NamedTuple):
    """Two rows, the lower first, so that their order says nothing of who looked at whom."""

    first: int
    second: int
    in_common: int
    same: int
    same_wrong: int
    expected: float
    omega: float
    likeness: float  # like omega, with more weight on rare answers


class Screening(NamedTuple):
    pairs: list[Pair]  # the most alike first
    compared: int
    threshold: float  # of likeness


class _Omegas(NamedTuple):
    """The highest omegas, each of one row taken as the copier and another as the source."""

    copier: Ints
    source: Ints
    omega: Floats
    squares: Floats  # each candidate's sum of clipped omegas squared, in either role
    partners: Ints  # how many others each was compared with


def rasch_chances(right: Flags, given: Flags) -> Floats:
    """Each candidate's chance of being right on each item, if they answer it.

    The fit is joint and leaves blanks out, so that an unfinished script does not look weak and
    then match the key too well.
    """
    ability, ease = np.zeros((len(right), 1)), np.zeros((1, right.shape[1]))
    for _ in range(_MOST_ROUNDS):
        moved = 0.0
        for axis, estimates in ((0, ease), (1, ability)):
            chance = expit(ability + ease) * given
            slope = (right - chance).sum(axis, keepdims=True) - estimates / _PRIOR_SD**2
            information = (chance * (1 - chance)).sum(axis, keepdims=True) + 1 / _PRIOR_SD**2
            step = (slope / information).clip(-1, 1)
            estimates += step
            moved = max(moved, float(np.abs(step).max()))
        if moved < 1e-3:
            break
    return np.asarray(expit(ability + ease))


def screen(answers: Ints, right: Flags, chance: Floats) -> Screening:
    """Test every pair on the items that both answered. All three are candidates by items.

    `answers` are numbered from 1, with 0 for none. `chance` is that of a right answer.
    """
    given = answers > 0
    chosen, likely = _options(answers, right, chance)
    omegas = _omegas(chosen, likely, given)
    compared = int(omegas.partners.sum()) // 2
    threshold = float(-ndtri(_LEVEL / max(compared, 1)))
    copier, source = omegas.copier, omegas.source
    option = np.zeros(answers.shape, np.int64)
    option[given] = np.nonzero(chosen)[1]
    match_chances = (likely[copier[:, None], option[source]] * given[source]).astype(float)
    both = given[copier] & given[source]
    same = both & (answers[copier] == answers[source])
    likeness = tail_deviates(match_chances, same) / _widening(omegas)
    pairs: dict[tuple[int, int], Pair] = {}
    for n in np.argsort(-likeness, kind="stable")[: (likeness > threshold).sum()]:
        first, second = sorted((int(copier[n]), int(source[n])))
        if (first, second) not in pairs:  # the stronger direction stands for the pair
            pairs[first, second] = Pair(
                first,
                second,
                in_common=int(both[n].sum()),
                same=int(same[n].sum()),
                same_wrong=int((same[n] & ~right[first]).sum()),
                expected=float(match_chances[n].sum()),
                omega=float(omegas.omega[n]),
                likeness=float(likeness[n]),
            )
    return Screening(list(pairs.values()), compared, threshold)


def tail_deviates(chances: Floats, matched: Flags) -> Floats:
    """Return, for each row of chances, the normal deviate of such matches or better.

    Omega counts all matches alike and takes their sum to be normal, which misses able pairs. Here
    each has its log likelihood ratio under half a script copied, so a rare answer says more. The
    tail is the saddlepoint approximation, and is for sums well above their mean.
    """
    weights = np.log1p(1 / chances.clip(_RAREST))
    chances, least = chances.clip(1e-12, 1 - 1e-6), weights.min(axis=1)
    target = (weights * matched).sum(axis=1) - least / 2  # the correction for continuity
    odds, tilt = logit(chances), np.zeros(len(chances))
    for _ in range(_MOST_ROUNDS):
        tilted = expit(odds + tilt[:, None] * weights)
        variance = (weights**2 * tilted * (1 - tilted)).sum(axis=1)
        step = ((target - (weights * tilted).sum(axis=1)) / variance).clip(-0.5, 0.5)
        if np.abs(step).max(initial=0) < 1e-6:
            break
        tilt += step
    cumulant = np.log1p(chances * np.expm1(tilt[:, None] * weights)).sum(axis=1)
    root = np.sign(tilt) * np.sqrt(2 * (tilt * target - cumulant))
    scaled = 2 * np.sinh(tilt * least / 2) / least * np.sqrt(variance)
    return np.asarray(root + np.log(scaled / root) / root)


def _omegas(chosen: Singles, likely: Singles, given: Flags) -> _Omegas:
    """A block of copiers at a time, so that no table of all pairs is ever held."""
    people, answered = len(given), given.astype(np.float32)
    squares, partners = np.zeros(people), np.zeros(people, np.int64)
    places, highest = np.zeros(0, np.int64), np.zeros(0)
    for start in tracked(range(0, people, _SCRIPTS_AT_ONCE), "Comparing scripts"):
        rows = slice(start, start + _SCRIPTS_AT_ONCE)
        tested = answered[rows] @ answered.T >= FEWEST_IN_COMMON
        np.fill_diagonal(tested[:, rows], False)
        omega = (chosen[rows] - likely[rows]) @ chosen.T
        omega /= np.sqrt((likely[rows] * (1 - likely[rows])) @ chosen.T + 1e-9)
        omega *= tested
        high = np.flatnonzero(omega > _LEAST_OMEGA)
        places = np.append(places, start * people + high)
        highest = np.append(highest, omega.ravel()[high])
        kept = np.argsort(-highest, kind="stable")[:_MOST_SHORTLISTED]
        places, highest = places[kept], highest[kept]
        clipped = np.minimum(omega**2, _CLIP**2)
        squares[rows] += clipped.sum(axis=1)
        squares += clipped.sum(axis=0)
        partners[rows] = tested.sum(axis=1)
    return _Omegas(places // people, places % people, highest, squares, partners)


def _widening(omegas: _Omegas) -> Floats:
    """How much more than usual the two candidates' omegas with everyone else vary; at least 1.

    People who are strong in the same subjects, or who tick as many boxes, agree more than one
    ability explains. They do so with many others, which copying does not cause.
    """
    squares = (
        2 * np.minimum(omegas.omega, _CLIP) ** 2
    )  # the pair's, taking both directions as alike
    others = max(int(omegas.partners.sum()) - 2, 1)
    overall = np.maximum(omegas.squares.sum() / 2 - squares, 0) / others
    first, second = (
        (np.maximum(omegas.squares[rows] - squares, 0) + _IMAGINED * overall)
        / (2 * (omegas.partners[rows] - 1) + _IMAGINED)
        for rows in (omegas.copier, omegas.source)
    )
    return np.asarray(np.maximum((first * second) ** 0.25 / _USUAL_SPREAD, 1))


def _options(answers: Ints, right: Flags, chance: Floats) -> tuple[Singles, Singles]:
    """Who gave each answer to each item, and each candidate's chance of giving it.

    Both are 0 across an item that the candidate left, so that products pass over it.
    """
    chosen, likely = [], []
    for item in range(answers.shape[1]):
        given = answers[:, item] > 0
        picks = answers[:, item, None] == np.unique(answers[given, item])
        is_right = (picks & right[:, item, None]).any(axis=0)
        counts = picks.sum(axis=0)
        shares = counts / np.where(is_right, counts[is_right].sum(), counts[~is_right].sum())
        side = np.where(is_right, chance[:, item, None], 1 - chance[:, item, None])
        chosen.append(picks)
        likely.append((side * shares * given[:, None]).astype(np.float32))
    return np.hstack(chosen, dtype=np.float32), np.hstack(likely)
