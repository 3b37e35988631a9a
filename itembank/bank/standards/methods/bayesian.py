"""A multiple of what past cohorts earned on the same items (Leppink 2020)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from types import MappingProxyType

import numpy as np

from itembank import store
from itembank.bank.standards.method import Basis, Context, Explanation, Method
from itembank.domain.arrays import Flags
from itembank.domain.exam import maxima_of
from itembank.domain.history import Exclusion, HistoryRule
from itembank.domain.item import ItemVersion
from itembank.domain.sitting import Sitting
from itembank.domain.standard import Settings, Source, SourceRole
from itembank.errors import NoAnswer
from itembank.measure.bayesian import (
    DEFAULT_ICC,
    DEFAULT_MULTIPLIER,
    Posterior,
    design_effect,
    intra_class_correlation,
    pooled_counts,
)
from itembank.measure.methods import Estimate
from itembank.phrases import phrase
from itembank.results.standards import Bayesian, WhatIf
from itembank.store.counts import ItemResult
from itembank.store.transaction import Transaction
from itembank.wording import count

_OTHER_ICCS = (0.0, 0.1, 0.2)
_FEWEST_FOR_AN_ICC = 50
_ITEMS_FOR_THE_DEFAULT_ICC = 100


@dataclass(frozen=True)
class PooledInputs:
    responses: tuple[int, ...]  # by item
    earned_ticks: tuple[int, ...]
    icc: float
    icc_candidates: int | None = None  # how many it was estimated from, if it was
    icc_seen: float = 0.0  # in the history's totals, where the default was used without a look


class Leppink(Method[PooledInputs]):
    inputs_type = PooledInputs
    defaults = MappingProxyType(
        {
            "icc": DEFAULT_ICC,
            "multiplier": DEFAULT_MULTIPLIER,
            "since": None,
            "cohorts": (),
            "as_announced": False,
            "trust_reused": False,
        }
    )

    def gather(self, context: Context) -> Basis[PooledInputs]:
        return _pool(
            context.tx,
            context.paper.versions,
            context.paper.counted,
            context.settings,
            context.history,
        )

    def estimate(self, tx: Transaction, basis: Basis[PooledInputs], kept: Flags) -> Estimate:
        belief = _posterior(basis, kept, basis.inputs.icc)
        times = basis.settings.number("multiplier")
        doubt = _posterior(basis, kept, max(basis.inputs.icc, basis.inputs.icc_seen))
        low, high = doubt.interval
        return Estimate(times * belief.median, times * doubt.sd, (times * low, times * high))

    def explain(self, tx: Transaction, basis: Basis[PooledInputs]) -> Explanation:
        sittings = count(len(basis.with_role(SourceRole.HISTORY)), "sitting")
        sentence = (
            f"{basis.settings.multiplier:g} times the median of past performance on these items, "
            f"from {sittings} (Leppink's Bayesian method)."
        )
        notes = []
        if candidates := basis.inputs.icc_candidates:
            notes.append(
                f"The ICC was estimated from {count(candidates, 'candidate')} in the history."
            )
        elif basis.inputs.icc == DEFAULT_ICC and basis.counted.sum() < _ITEMS_FOR_THE_DEFAULT_ICC:
            notes.append(
                "Leppink gives the ICC of 0.10 for exams of 100 items or more. It hardly moves the "
                "pass mark, but the interval depends on it."
            )
        if basis.inputs.icc_seen > basis.inputs.icc + 0.005:
            notes.append(
                f"Past candidates' totals show an ICC of {basis.inputs.icc_seen:.2f}, and the pass "
                "mark's own interval allows for that."
            )
        return Explanation(sentence, notes, _figures(basis))

    def with_history(self, inputs: PooledInputs) -> Flags:
        return np.array(inputs.responses) > 0

    def is_provisional(self, settings: Settings) -> bool:
        return not settings.as_announced


METHOD = Leppink()


def forecast(
    tx: Transaction, versions: Sequence[ItemVersion], series: str | None
) -> Basis[PooledInputs]:
    """Return the basis of an exam that is not stored yet, at the default settings."""
    settings = Settings(method="bayesian", icc=DEFAULT_ICC, multiplier=DEFAULT_MULTIPLIER)
    return _pool(tx, versions, np.ones(len(versions), bool), settings, HistoryRule(series=series))


def _pool(
    tx: Transaction,
    versions: Sequence[ItemVersion],
    counted: Flags,
    settings: Settings,
    rule: HistoryRule,
) -> Basis[PooledInputs]:
    column_of = {
        version.item_id: column for column, version in enumerate(versions) if counted[column]
    }
    by_sitting = defaultdict(list)
    for result in store.counts.results_on(tx, list(column_of)):
        if result.responses:
            by_sitting[result.sitting_id].append(result)
    responses, earned = [0] * len(versions), [0] * len(versions)
    sources = []
    for sitting in store.sittings.current_among(tx, list(by_sitting)):
        excluded = rule.excludes(sitting)
        sizes: dict[Exclusion | None, list[int]] = defaultdict(list)
        for result in by_sitting[sitting.id]:
            column = column_of[result.item_id]
            why = excluded or _item_exclusion(result, versions[column])
            sizes[why].append(result.responses)
            if why is None:
                responses[column] += result.responses
                earned[column] += result.earned_ticks
        for why, by_item in sizes.items():
            role = SourceRole.LEFT_OUT if why else SourceRole.HISTORY
            sources.append(Source(sitting, role, len(by_item), sum(by_item), why))
    used = [source.sitting for source in sources if source.role is SourceRole.HISTORY]
    maxima = maxima_of(versions)
    seen = (
        _icc_in_totals(tx, used, float(maxima[counted].mean()))
        if settings.icc == DEFAULT_ICC
        else 0.0
    )
    if settings.icc == "estimate":
        icc, candidates = _estimated_icc(tx, used)
    else:
        icc, candidates = settings.number("icc"), None
    inputs = PooledInputs(tuple(responses), tuple(earned), icc, candidates, seen)
    return Basis(settings, maxima, counted, inputs, sources)


def _item_exclusion(result: ItemResult, version: ItemVersion) -> Exclusion | None:
    if not result.in_history:
        return Exclusion.CORRECTED
    if result.leaked:
        return Exclusion.LEAKED
    return None if result.version_id == version.id else Exclusion.OTHER_VERSION


def _icc_in_totals(tx: Transaction, sittings: Sequence[Sitting], item_ticks: float) -> float:
    """Candidates who differ more than the default assumes make the pass mark less sure."""
    people, mean, square, offered = store.counts.score_spreads(tx, sittings).T
    chance = (people - 1) @ (mean * (1 - mean))
    if chance <= 0:
        return 0.0
    beyond = people @ (square - mean**2) - (people - 1) @ (mean * (1 - mean) * item_ticks / offered)
    return float(np.clip(beyond / chance, 0, 1))


def _estimated_icc(tx: Transaction, sittings: Sequence[Sitting]) -> tuple[float, int]:
    estimates, sizes = [], []
    for sitting in sittings:
        if sitting.counts_only or not (marked := store.sittings.marked(tx, sitting)).one_paper:
            continue
        scores = (marked.responses.ticks / marked.paper.maxima)[:, marked.measuring]
        if min(scores.shape) > 1:
            estimates.append(intra_class_correlation(scores))
            sizes.append(len(scores))
    if sum(sizes) < _FEWEST_FOR_AN_ICC:
        raise NoAnswer(
            f"Estimating the ICC needs the responses of {_FEWEST_FOR_AN_ICC} past candidates, "
            f"and this exam's history has {sum(sizes)}.",
            remedy=phrase("Leave out {icc} to use 0.10."),
        )
    return float(np.average(estimates, weights=sizes)), sum(sizes)


def _successes_and_failures(basis: Basis[PooledInputs], kept: Flags) -> tuple[float, float]:
    responses = list(compress(basis.inputs.responses, kept))
    maxima = basis.maxima[kept].tolist()
    available = sum(n * maximum for n, maximum in zip(responses, maxima, strict=True))
    return pooled_counts(sum(responses), sum(compress(basis.inputs.earned_ticks, kept)), available)


def _posterior(basis: Basis[PooledInputs], kept: Flags, icc: float) -> Posterior:
    successes, failures = _successes_and_failures(basis, kept)
    return Posterior().updated(successes, failures, design_effect(int(kept.sum()), icc))


def _figures(basis: Basis[PooledInputs]) -> Bayesian:
    everything = basis.counted
    known = METHOD.with_history(basis.inputs)
    successes, failures = _successes_and_failures(basis, everything)
    icc, multiplier = basis.inputs.icc, basis.settings.number("multiplier")
    belief = _posterior(basis, everything, icc)
    others = {other: _posterior(basis, everything, other) for other in _OTHER_ICCS}
    return Bayesian(
        items_with_history=int(known.sum()),
        share_with_history=float(basis.maxima[known].sum() / basis.total_ticks),
        successes=successes,
        failures=failures,
        icc=icc,
        design_effect=design_effect(int(everything.sum()), icc),
        posterior_a=belief.a,
        posterior_b=belief.b,
        median=belief.median,
        interval=belief.interval,
        multiplier=multiplier,
        other_iccs=tuple(
            WhatIf(icc=other, pass_mark=multiplier * posterior.median, interval=posterior.interval)
            for other, posterior in others.items()
        ),
    )
