"""Examiners' leniency: `marks ~ item + (1 | candidate) + (1 | examiner)`, fitted by REML.

The candidates are absorbed, which leaves a system the size of the items and the examiners.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from itembank.domain.arrays import Floats, Ints
from itembank.errors import NoAnswer

MOST_EXAMINERS = 3000
_EXAMINERS_AT_ONCE = 100
_FLOOR = 0.01  # added to a ratio of variances, so that its logarithm can reach a ratio of 0
_MOST_RATIO = 1e4
_FALSE_FLAGS = 0.1  # the chance of any, among examiners who differ as usual
_FEWEST_DEGREES, _MOST_FLAGGED, _TIE = 20, 10, 1e-3


@dataclass(frozen=True)
class Variances:
    candidate: float
    examiner: float
    residual: float

    def reliability(self, items: int) -> float:
        """Return that of a total over this many items, each marked once by a different examiner."""
        return self.candidate / (self.candidate + (self.examiner + self.residual) / items)


@dataclass(frozen=True)
class Marks:
    """Arrays by mark. Candidates, items and examiners are each numbered from 0, with no gaps."""

    marks: Floats
    candidate: Ints
    item: Ints
    examiner: Ints

    def apart(self, examiners: Sequence[int]) -> "Marks":
        """Return these examiners' marks as items of their own, which say nothing of the others."""
        singled_out = np.where(np.isin(self.examiner, examiners), self.examiner + 1, 0)
        item = np.unique(singled_out * (self.item.max() + 1) + self.item, return_inverse=True)[1]
        return replace(self, item=item)


@dataclass(frozen=True)
class Leniency:
    """Arrays by examiner, in the unit of the marks."""

    variances: Variances
    effects: Floats  # drawn towards 0 as far as their marks leave doubt
    errors: Floats
    gaps: Floats  # from colleagues, not so drawn; NaN for one who alone marked an item
    gap_errors: Floats  # which allow for how much the colleagues differ


class _Part:
    """Some rows and columns of the cross-products, and what the candidates absorb of them."""

    def __init__(
        self,
        products: sparse.csr_array,
        absorbed: Sequence[sparse.csr_array],
        rows: Ints,
        columns: Ints,
    ) -> None:
        self.rows, self._products = rows, products[rows][:, columns].toarray()
        flat = [alike[rows][:, columns].reshape((1, -1)) for alike in absorbed]
        self._absorbed = sparse.vstack(flat).T.tocoo()

    def less_absorbed(self, weights: Floats) -> Floats:
        return self._products - (self._absorbed @ weights).reshape(self._products.shape)


class _Factor(NamedTuple):
    """Cholesky's, with the examiners' effects in units of their own SD."""

    blocks: list[Floats]  # on the diagonal, one for each group of examiners
    borders: list[Floats]  # below each, in the rows of the items and the marks
    corner: Floats


class _Equations:
    """The cross-products of the examiners' and items' indicators and the marks, in that order.

    Examiners whom no candidate links, as on separate circuits, meet only through the items. So each
    such group is factored by itself, and the work grows with their number and not its cube.
    """

    def __init__(self, awarded: Marks) -> None:
        marks, candidate, item = awarded.marks, awarded.candidate, awarded.item
        self.examiners, items = int(awarded.examiner.max()) + 1, int(item.max()) + 1
        size = self.examiners + items + 1
        self.freedom = len(marks) - items
        ones, rows = np.ones(len(marks)), np.arange(len(marks))
        columns = np.concatenate(
            [awarded.examiner, self.examiners + item, np.full_like(item, size - 1)]
        )
        values = np.concatenate([ones, ones, marks - marks.mean()])
        design = sparse.csr_array((values, (np.tile(rows, 3), columns)))
        products = (design.T @ design).tocsr()
        sums = sparse.csr_array((values, (np.tile(candidate, 3), columns)))
        # Candidates with as many marks have the same weight, whatever the variances.
        given = np.bincount(candidate)
        self.given, self.people = np.unique(given, return_counts=True)
        alike = (sums[given == number] for number in self.given)
        absorbed = [(indicator.T @ indicator).tocsr() for indicator in alike]
        last = np.arange(self.examiners, size)
        self._corner = _Part(products, absorbed, last, last)
        self.groups = [
            _Part(products, absorbed, group, np.concatenate([group, last]))
            for group in _unlinked_groups(awarded)
        ]

    def factor(self, candidate_ratio: float, examiner_ratio: float) -> _Factor:
        weights = candidate_ratio / (1 + candidate_ratio * self.given)
        blocks, borders, corner = [], [], self._corner.less_absorbed(weights)
        for group in self.groups:
            own, beside = np.hsplit(group.less_absorbed(weights), [len(group.rows)])
            own = examiner_ratio * own
            own[np.diag_indices(len(own))] += 1
            blocks.append(_cholesky(own))
            borders.append(_solved(blocks[-1], np.sqrt(examiner_ratio) * beside).T)
            corner -= borders[-1] @ borders[-1].T
        return _Factor(blocks, borders, _cholesky(corner))

    def deviance(self, logs: Floats) -> float:
        """Return the deviance for each mark, with the residual variance profiled out."""
        candidate_ratio, examiner_ratio = _ratios(logs)
        blocks, _, corner = self.factor(candidate_ratio, examiner_ratio)
        diagonal = np.log(np.concatenate([part.diagonal() for part in (*blocks, corner)]))
        of_candidates = self.people @ np.log1p(candidate_ratio * self.given)
        return float((of_candidates + 2 * diagonal[:-1].sum()) / self.freedom + 2 * diagonal[-1])


def _unlinked_groups(awarded: Marks) -> list[Ints]:
    """Return the examiners of each, with small groups put together."""
    group = np.zeros(awarded.examiner.max() + 1, np.int64)
    group[awarded.examiner] = linked_groups(awarded.candidate, awarded.examiner)
    together = (np.bincount(group).cumsum() // _EXAMINERS_AT_ONCE)[group]
    return [np.flatnonzero(together == number) for number in np.unique(together)]


def _cholesky(system: Floats) -> Floats:
    try:
        return cholesky(system, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        raise NoAnswer("the marks vary too little") from None


def _solved(factor: Floats, columns: Floats) -> Floats:
    return solve_triangular(factor, columns, lower=True, check_finite=False)


def _ratios(logs: Floats) -> Floats:
    return (np.exp(logs) - _FLOOR).clip(0)


def fit_examiners(given: Marks) -> Leniency:
    _check_design(given)
    equations = _Equations(given)
    return _leniency(equations, _best_ratios(equations))


def _best_ratios(equations: _Equations) -> Floats:
    best = minimize(
        equations.deviance,
        np.log([1, 0.3]),
        method="L-BFGS-B",
        bounds=[(np.log(_FLOOR), np.log(_MOST_RATIO))] * 2,
        options={"ftol": 1e-12, "gtol": 1e-7, "eps": 1e-6},
    )
    return _ratios(best.x)


def _leniency(equations: _Equations, ratios: Floats, residual: float | None = None) -> Leniency:
    candidate_ratio, examiner_ratio = ratios.tolist()
    ratio = max(examiner_ratio, 1e-8)
    blocks, borders, corner = equations.factor(candidate_ratio, ratio)
    residual = residual or float(corner[-1, -1] ** 2 / equations.freedom)
    # The doubt is the share of an examiner's variance that the marks leave.
    effects, doubt = np.zeros((2, equations.examiners))
    for group, block, border in zip(equations.groups, blocks, borders, strict=True):
        inverse = _solved(block, np.eye(len(block)))
        below = -_solved(corner[:-1, :-1], border[:-1] @ inverse)
        effects[group.rows] = np.sqrt(ratio) * (border[-1] @ inverse + corner[-1, :-1] @ below)
        doubt[group.rows] = (inverse**2).sum(axis=0) + (below**2).sum(axis=0)
    known = np.where(1 - doubt > 1e-4 * ratio, 1 - doubt, np.nan)
    return Leniency(
        Variances(candidate_ratio * residual, examiner_ratio * residual, residual),
        effects * (examiner_ratio / ratio),  # none at all, if examiners do not differ
        np.sqrt(residual * examiner_ratio * doubt),
        effects / known,
        np.sqrt(residual * ratio / known),
    )


def standing_apart(given: Marks, fitted: Leniency, least: float) -> dict[int, float]:
    """The examiners whose gap is `least` or more, and beyond how the others differ; with it.

    Each is held to variances that are fitted without them, which they would otherwise inflate.
    """
    apart: dict[int, float] = {}
    compared = int((~np.isnan(fitted.gaps)).sum())
    bar = -stdtrit(max(compared - 1, _FEWEST_DEGREES), _FALSE_FLAGS / 2 / compared)
    while len(apart) < _MOST_FLAGGED:
        sizes = np.nan_to_num(np.abs(fitted.gaps) / fitted.gap_errors)
        sizes[~(np.abs(fitted.gaps) >= least)] = 0
        if not sizes.any():
            break
        # Of the only two on a station, neither is the likelier to be out.
        suspects = np.flatnonzero(sizes > (1 - _TIE) * sizes.max()).tolist()
        others = _Equations(given.apart([*apart, *suspects]))
        ratios = _best_ratios(others)
        if np.isnan((without := _leniency(others, ratios)).gaps).all():
            ratios[1] = 0  # nobody is left to show how examiners differ
        beside = _leniency(_Equations(given.apart(list(apart))), ratios, without.variances.residual)
        gaps = {n: float(beside.gaps[n]) for n in suspects}
        if not all(abs(gaps[n]) >= max(least, bar * beside.gap_errors[n]) for n in suspects):
            break
        apart |= gaps
        fitted = without
    return apart


def _check_design(given: Marks) -> None:
    examiners, items = int(given.examiner.max()) + 1, int(given.item.max()) + 1
    if examiners > MOST_EXAMINERS:
        raise NoAnswer(f"there are over {MOST_EXAMINERS:,} examiners")
    if len(np.unique(given.item * examiners + given.examiner)) == items:
        raise NoAnswer("no item had two examiners, so a harsh one looks like a hard item")
    if len(given.marks) <= given.candidate.max() + 1 + items + examiners:
        raise NoAnswer("too few candidates have more than one mark")


def linked_groups(first: Ints, second: Ints) -> Ints:
    """Return each pair's group: all the pairs that a chain of shared members joins it to."""
    size = int(first.max() + second.max()) + 2
    links = sparse.coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return connected_components(links, directed=False)[1][first].astype(np.int64)
