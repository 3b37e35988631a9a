"""What to expect of an exam before anyone sits it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from itembank import store
from itembank.bank.exams.assembly.pool import Pool
from itembank.bank.exams.coverage import coverage_of
from itembank.bank.scale import attainable, history_of, load_evidence, recorded_marks
from itembank.bank.standards.computing import estimate, thin_history
from itembank.bank.standards.methods import bayesian
from itembank.domain.arrays import Flags, Ints
from itembank.domain.history import HistoryRule
from itembank.domain.item import ItemStatus, ItemVersion
from itembank.domain.marks import exact, to_marks
from itembank.domain.requirements import Luck, Requirements
from itembank.domain.standard import STANDS_WITHIN
from itembank.measure.arrays import defined
from itembank.measure.curves import Curves, check_size
from itembank.measure.decisions import ScoreTable
from itembank.measure.fit import NoFit, fit
from itembank.measure.merit import luck
from itembank.measure.tally import FEWEST_RESPONSES
from itembank.phrases import phrase
from itembank.results.items import Assembled, ChosenItem
from itembank.store.transaction import Transaction
from itembank.wording import percent

_SITTINGS_FOR_A_SPREAD = 5


def _usual_spread(tx: Transaction, versions: Sequence[ItemVersion]) -> float | None:
    """How widely ability varies in a cohort, which marks pooled over sittings no longer show."""
    ids = [version.id for version in versions]
    responses = store.counts.responses_by_sitting(tx, ids)
    with_marks = [
        sitting
        for sitting in history_of(tx, ids, HistoryRule.for_scale())
        if sitting.id in responses and not sitting.counts_only
    ]
    with_marks.sort(key=lambda sitting: (-responses[sitting.id], sitting.id))
    evidence = load_evidence(tx, with_marks[:_SITTINGS_FOR_A_SPREAD])
    spreads = []
    for number, tally in enumerate(evidence.tallies):
        if tally.total_count.sum() >= FEWEST_RESPONSES:
            with suppress(NoFit):
                spreads.append(evidence.keep([number]).scale().fit.cohorts[0].spread)
    return float(np.mean(spreads)) if spreads else None


def expected_curves(tx: Transaction, versions: Sequence[ItemVersion]) -> Curves:
    """Return curves from each item's pooled marks. A new item is taken to be middling."""
    recorded = recorded_marks(tx, versions)
    possible = attainable(versions, recorded)
    check_size(possible)
    weights = list(Curves.equal(possible).weights)
    sat = np.unique(recorded.item)
    if len(sat):
        renumbered = recorded.renumbered(np.searchsorted(sat, np.arange(len(versions))))
        fitted = fit(possible.take(sat), [renumbered], spread=_usual_spread(tx, versions))
        for item, item_weights in zip(sat, fitted.curves.weights, strict=True):
            weights[item] = item_weights
    return Curves(possible, weights)


def luck_of(pool: Pool, wanted: Requirements, picked: Ints) -> dict[int, Luck]:
    """To meet a target, items are picked that looked hard or easy by chance.

    Return what each one's past responses owe to that, by its version.
    """
    usable = np.array([version.status is ItemStatus.ACTIVE for version in pool.versions])
    usable &= ~pool.only_numbered
    usable &= pool.kinds == wanted.kind if wanted.kind else True
    marks = (luck(pool.history, usable) * pool.marks).tolist()
    responses = pool.history.responses.tolist()
    by_chance = np.setdiff1d(picked, pool.numbers(wanted.include)).tolist()
    return {pool.versions[n].id: Luck(marks[n], responses[n]) for n in by_chance if marks[n]}


def outlook(
    tx: Transaction, exam: str, pool: Pool, whole: Ints, pilots: Flags, wanted: Requirements
) -> Assembled:
    """The exam, with the default standard that it would get and the check at that pass mark."""
    order = whole[~pilots[whole]]
    versions = [pool.versions[number] for number in order]
    last_paper = _last_paper(tx, pool, wanted)
    basis = bayesian.forecast(tx, versions, pool.series)
    everything = np.ones(len(versions), bool)
    pass_mark = exact(estimate(tx, basis, everything).value)
    table = ScoreTable.of(expected_curves(tx, versions), pass_mark)
    responses = pool.history.responses[order].sum()
    shares = {cohort: seen[order].sum() for cohort, seen in pool.exposure.items()}
    lucky = sum(marks * times for marks, times in luck_of(pool, wanted, order).values()) / max(
        (pool.marks * pool.history.responses)[order].sum(), 1
    )
    likely = float(pass_mark) - basis.settings.number("multiplier") * lucky
    notes: list[str] = []
    if abs(likely - pass_mark) > STANDS_WITHIN:
        notes.append(
            f"Some of these items looked {'easy' if lucky > 0 else 'hard'} by chance, so expect "
            f"the pass mark to give way to about {percent(likely)} after marking."
        )
    if thin_history(basis, everything) is not None:
        notes.append(
            phrase("Under half of its marks have history: {set_standard()} will ask for a reason.")
        )
    return Assembled(
        exam=exam,
        items=tuple(pool.versions[number].name for number in whole),
        pilots=tuple(pool.versions[number].name for number in whole[pilots[whole]]),
        kind=wanted.kind,
        last_paper=tuple(last_paper.values()),
        from_last_paper=int(pool.on_exams(tx, last_paper)[order].sum()),
        total_marks=to_marks(basis.maxima.sum()),
        seed=wanted.seed,
        target_mean=wanted.target_mean,
        pooled_mean=pool.pooled_mean.over(order),
        expected_mean=pool.expected_mean.over(order),
        pass_mark=float(pass_mark),
        likely_pass_mark=likely,
        marks_to_pass=to_marks(table.ticks_to_pass),
        sem_at_cut=table.sem_at_cut,
        sem_at_cut_marks=1 / table.sem_at_cut,
        ambiguous_band=table.band(basis.settings.alpha),
        coverage=tuple(coverage_of([version.item for version in versions], wanted.blueprint)),
        cohort_shares={cohort: float(n / responses) for cohort, n in shares.items() if n},
        details=tuple(figures_of(pool, number, bool(pilots[number])) for number in whole),
        timed_out=False,
        notes=tuple(notes),
    )


def _last_paper(tx: Transaction, pool: Pool, wanted: Requirements) -> dict[int, str]:
    """Return the series' exams that were sat last and had items of this kind, by their ids."""
    alike = pool.kinds == wanted.kind if wanted.kind else np.ones(len(pool), bool)
    last: dict[int, str] = {}
    period = None
    for sitting in reversed(HistoryRule(series=pool.series).select(pool.sittings)):
        if period not in (None, sitting.period):
            break
        if (pool.on_exams(tx, [sitting.keys.exam_id]) & alike).any():
            last, period = {sitting.keys.exam_id: sitting.exam, **last}, sitting.period
    return last


def figures_of(pool: Pool, number: int, pilot: bool) -> ChosenItem:
    version = pool.versions[number]
    item = version.item
    return ChosenItem(
        item=version.name,
        topic=item.topic,
        max_marks=to_marks(item.max_ticks),
        responses=int(pool.history.responses[number]),
        facility=defined(pool.history.facility[number]),
        discrimination=defined(pool.history.discrimination[number]),
        pilot=pilot,
    )
