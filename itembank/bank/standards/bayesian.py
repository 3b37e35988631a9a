"""The Bayesian pass mark from the bank's history."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from sqlalchemy import select

from itembank.bank.lookup import SittingRow, sittings
from itembank.bank.marked import load_marked
from itembank.bank.standards.inputs import Context, Gathered, Inputs
from itembank.measure.arrays import Flags
from itembank.measure.bayesian import (
    DEFAULT_ICC,
    Posterior,
    design_effect,
    intra_class_correlation,
    pooled_counts,
)
from itembank.measure.methods import Estimate, NoAnswer
from itembank.results.standards import Bayesian, Settings, Source, WhatIf
from itembank.store import models
from itembank.wording import count

LEAST_HISTORY = 0.5
_OTHER_ICCS = (0.0, 0.1, 0.2)
_FEWEST_FOR_AN_ICC = 50
_ITEMS_FOR_THE_DEFAULT_ICC = 100


def gather(context: Context) -> Gathered:
    work, paper, table = context.work, context.paper, models.ItemCount
    column_of = {version.item_id: column for column, version in enumerate(paper.versions)}
    rows = work.session.execute(
        select(table.__table__, models.ItemVersion.item_id)
        .join(models.ItemVersion, models.ItemVersion.id == table.version_id)
        .where(models.ItemVersion.item_id.in_(column_of), table.responses > 0)
    ).all()
    found = {s.id: s for s in sittings(work, models.Sitting.id.in_({r.sitting_id for r in rows}))}
    excluded = {sitting.id: context.why_not_history(sitting) for sitting in found.values()}
    items = list(context.blank_items())
    tallies: dict[tuple[int, str | None], list[int]] = defaultdict(list)
    for row in rows:
        if row.sitting_id not in found:
            continue
        column = column_of[row.item_id]
        item, reason = items[column], excluded[row.sitting_id]
        if reason is None and not row.in_history:
            reason = "these items were dropped or credited to everyone"
        elif reason is None and row.version_id != item.version_id:
            reason = "it used other versions of these items"
        tallies[row.sitting_id, reason].append(row.responses)
        if reason is None:
            responses, earned = item.responses + row.responses, item.earned_ticks + row.earned_ticks
            items[column] = replace(item, responses=responses, earned_ticks=earned)
    sources = [
        Source(**sitting.name, items=len(each), responses=sum(each), left_out_because=reason)
        for sitting in found.values()
        for (sitting_id, reason), each in tallies.items()
        if sitting_id == sitting.id
    ]
    used = [source for source in sources if not source.left_out_because]
    icc, notes = _icc(context, [s for s in found.values() if (s.id, None) in tallies])
    basis = (
        f"{context.settings.multiplier:g} times the median of past performance on these items, "
        f"from {count(len(used), 'sitting')} (Leppink's Bayesian method)."
    )
    left_out = [source for source in sources if source.left_out_because]
    return Gathered(Inputs(tuple(items), icc=icc), basis, used, left_out, notes)


def _icc(context: Context, used: list[SittingRow]) -> tuple[float, list[str]]:
    icc = context.settings.icc
    if not isinstance(icc, str):
        short = icc == DEFAULT_ICC and len(context.paper) < _ITEMS_FOR_THE_DEFAULT_ICC
        note = (
            "Leppink gives the ICC of 0.10 for exams of 100 items or more. It hardly moves the "
            "pass mark, but the interval depends on it."
        )
        return icc or 0.0, [note] if short else []
    estimates, sizes = [], []
    for sitting in used:
        if not sitting.counts_only and (marked := load_marked(context.work, sitting)).one_paper:
            ticks, maxima = marked.responses.ticks, marked.paper.maxima
            scores = (ticks / maxima)[:, marked.measuring]
            if min(scores.shape) > 1:
                estimates.append(intra_class_correlation(scores))
                sizes.append(len(scores))
    if sum(sizes) < _FEWEST_FOR_AN_ICC:
        raise NoAnswer(
            f"Estimating the ICC needs the responses of {_FEWEST_FOR_AN_ICC} past candidates, "
            f"and this exam's history has {sum(sizes)}.",
            remedy="Leave out --icc to use 0.10.",
        )
    note = f"The ICC was estimated from {count(sum(sizes), 'candidate')} in the history."
    return float(np.average(estimates, weights=sizes)), [note]


def details(settings: Settings, inputs: Inputs, kept: Flags) -> Bayesian:
    items = [item for item, keep in zip(inputs.items, kept, strict=True) if keep]
    successes, failures = pooled_counts(
        sum(item.responses for item in items),
        sum(item.earned_ticks for item in items),
        sum(item.responses * item.max_ticks for item in items),
    )
    multiplier, icc = settings.multiplier or 0, inputs.icc or 0

    def posterior(icc: float) -> Posterior:
        return Posterior().updated(successes, failures, design_effect(len(items), icc))

    belief = posterior(icc)
    with_history = [item.max_ticks for item in items if item.responses]
    return Bayesian(
        items_with_history=len(with_history),
        share_with_history=sum(with_history) / sum(item.max_ticks for item in items),
        successes=successes,
        failures=failures,
        icc=icc,
        design_effect=design_effect(len(items), icc),
        posterior_a=belief.a,
        posterior_b=belief.b,
        median=belief.median,
        interval=belief.interval,
        multiplier=multiplier,
        other_iccs=tuple(
            WhatIf(icc=other, pass_mark=multiplier * each.median, interval=each.interval)
            for other in _OTHER_ICCS
            for each in [posterior(other)]
        ),
    )


def estimate(settings: Settings, inputs: Inputs, kept: Flags) -> Estimate:
    found = details(settings, inputs, kept)
    sd, times = Posterior(found.posterior_a, found.posterior_b).sd, found.multiplier
    low, high = found.interval
    return Estimate(times * found.median, times * sd, (times * low, times * high))
