"""Every method replayed over all past sittings, beside the default one."""

from collections.abc import Sequence

import numpy as np

from itembank import store
from itembank.bank.standards.comparison import each_method
from itembank.bank.standards.defaults import with_defaults
from itembank.bank.standards.method import Context
from itembank.bank.standards.methods import DEFAULT_METHOD, method_names
from itembank.bank.standards.pass_mark import cut_for
from itembank.bank.standards.whose import standard_of
from itembank.domain.history import HistoryRule
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import exact
from itembank.errors import NotFound
from itembank.measure.bayesian import DEFAULT_MULTIPLIER
from itembank.progress import tracked
from itembank.results.standards import MethodRecord, Replay, Replayed
from itembank.store.transaction import Transaction


def replay_standards(tx: Transaction, borderline_grade: str | None) -> Replay:
    first_sits = HistoryRule().select(store.sittings.current(tx))
    rows = []
    for sitting in tracked(
        [first_sit for first_sit in first_sits if not first_sit.counts_only], "Replaying"
    ):
        marked = store.sittings.marked(tx, sitting)
        if marked.one_paper:
            rows.append(_replayed(tx, marked, borderline_grade))
    if not rows:
        raise NotFound("The bank has no first sitting with marks to replay.")
    used = [name for name in method_names() if any(name in row.pass_marks for row in rows)]
    errors = [row.mean_score - row.predicted_mean for row in rows if row.predicted_mean]
    held = [
        row.predicted_interval[0] <= row.mean_score <= row.predicted_interval[1]
        for row in rows
        if row.predicted_interval
    ]
    return Replay(
        methods=tuple(_record(name, rows) for name in used),
        sittings=tuple(rows),
        predictions=len(held),
        predictions_held=sum(held),
        prediction_error=float(np.sqrt(np.mean(np.square(errors)))) if errors else None,
        matching_multiplier=_matching_multiplier(rows),
    )


def _matching_multiplier(rows: Sequence[Replayed]) -> float | None:
    """Fit the multiplier by least squares. A Bayesian standard would only hand its own back."""
    pairs = [
        (row.predicted_mean, row.own_pass_mark)
        for row in rows
        if row.predicted_mean and row.own_pass_mark and row.own_method != DEFAULT_METHOD
    ]
    if not pairs:
        return None
    means, pass_marks = np.array(pairs).T
    return float(means @ pass_marks / (means @ means))


def _replayed(tx: Transaction, marked: MarkedSitting, borderline_grade: str | None) -> Replayed:
    sitting = marked.sitting
    standard = standard_of(tx, sitting)
    if standard and not borderline_grade:
        borderline_grade = standard.settings.borderline_grade
    context = Context(tx, marked.paper, with_defaults({}), [sitting], marked, replaying=True)
    estimates, _ = each_method(context, marked, method_names(), borderline_grade)
    mean = interval = None
    if (belief := estimates.get(DEFAULT_METHOD)) and belief.interval:
        mean = belief.value / DEFAULT_MULTIPLIER
        interval = belief.interval[0] / DEFAULT_MULTIPLIER, belief.interval[1] / DEFAULT_MULTIPLIER
    return Replayed(
        exam=sitting.exam,
        cohort=sitting.cohort,
        date=sitting.date,
        resit=sitting.resit,
        candidates=len(marked.responses),
        mean_score=float(marked.totals.mean() / marked.total_ticks),
        own_method=standard.settings.method if standard else None,
        own_pass_mark=float(cut_for(tx, standard, marked).pass_mark) if standard else None,
        predicted_mean=mean,
        predicted_interval=interval,
        pass_marks={name: estimate.value for name, estimate in estimates.items()},
        pass_rates={
            name: float(marked.passes(exact(estimate.value)).mean())
            for name, estimate in estimates.items()
        },
    )


def _record(method: str, rows: Sequence[Replayed]) -> MethodRecord:
    with_a_figure = [row for row in rows if method in row.pass_marks]
    pass_marks = np.array([row.pass_marks[method] for row in with_a_figure])
    pass_rates = np.array([row.pass_rates[method] for row in with_a_figure])
    gap = agreement = None
    if both := [row for row in with_a_figure if DEFAULT_METHOD in row.pass_marks]:
        gaps = [row.pass_marks[method] - row.pass_marks[DEFAULT_METHOD] for row in both]
        gap = float(np.mean(gaps))
        # Two cuts on one total disagree on exactly those between them.
        differ = [abs(row.pass_rates[method] - row.pass_rates[DEFAULT_METHOD]) for row in both]
        agreement = 1 - float(np.average(differ, weights=[row.candidates for row in both]))
    return MethodRecord(
        method=method,
        sittings=len(with_a_figure),
        pass_mark=float(pass_marks.mean()),
        pass_mark_sd=float(pass_marks.std(ddof=1)) if len(with_a_figure) > 1 else None,
        pass_rate=float(pass_rates.mean()),
        pass_rate_sd=float(pass_rates.std(ddof=1)) if len(with_a_figure) > 1 else None,
        gap_from_bayesian=gap,
        same_result_as_bayesian=agreement,
    )
