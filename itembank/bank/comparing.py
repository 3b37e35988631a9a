"""`compare-standards`: every method on one exam, or replayed over all past sittings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from itembank.bank.lookup import SittingRow, choose_sitting, sittings, sittings_of
from itembank.bank.marked import Marked, load_marked
from itembank.bank.papers import Paper, get_paper
from itembank.bank.standards import bayesian
from itembank.bank.standards.applying import apply
from itembank.bank.standards.computing import attainable, estimate, gather
from itembank.bank.standards.inputs import Context
from itembank.bank.standards.settings import METHODS, resolve
from itembank.bank.standards.stored import StoredStandard, find_standard
from itembank.errors import ItembankError
from itembank.marks import exact, to_marks
from itembank.measure.arrays import Flags
from itembank.measure.decisions import lowest_passing
from itembank.measure.methods import Estimate, NoAnswer
from itembank.options import Sitting
from itembank.progress import tracked
from itembank.results.standards import (
    Comparison,
    MethodRecord,
    MethodResult,
    Replay,
    Replayed,
    Unavailable,
)
from itembank.store.work import Work
from itembank.wording import percent


def _each_method(
    context: Context, kept: Flags, methods: Sequence[str], borderline_grade: str | None
) -> tuple[dict[str, Estimate], list[Unavailable]]:
    """Each method at its defaults."""
    found, unavailable = {}, []
    for method in methods:
        if method == "fixed":
            unavailable.append(
                Unavailable(method=method, needs="This method needs set-standard --pass-mark.")
            )
            continue
        settings = resolve({"method": method})
        if method.startswith("borderline"):
            settings = replace(settings, borderline_grade=borderline_grade)
        try:
            inputs = gather(replace(context, settings=settings)).inputs
            if method == "bayesian":
                share = bayesian.details(settings, inputs, kept).share_with_history
                if share < bayesian.LEAST_HISTORY:
                    raise NoAnswer(
                        f"This method needs history for half of the marks, not {percent(share, 0)}."
                    )
            found[method] = estimate(context.work, settings, inputs, kept, context.marked)
        except ItembankError as error:
            unavailable.append(Unavailable(method=method, needs=error.headline))
    return found, unavailable


def compare(work: Work, which: Sitting, borderline_grade: str | None) -> Comparison:
    paper = get_paper(work, which.exam)
    has_marks = any(not sitting.counts_only for sitting in sittings_of(work, paper.exam_id))
    marked = load_marked(work, choose_sitting(work, which)) if has_marks else None
    return compare_on(work, paper, marked, find_standard(work, paper.exam_id), borderline_grade)


def compare_on(
    work: Work,
    paper: Paper,
    marked: Marked | None,
    standard: StoredStandard | None,
    borderline_grade: str | None = None,
) -> Comparison:
    """The stored standard appears as it was stored; every other method with its defaults."""
    if marked:
        marked.need_one_paper()
    stored = standard.result if standard else None
    kept = marked.kept if marked else np.ones(len(paper), bool)
    context = Context(
        work, paper, resolve({}), marked=marked if marked and not marked.sitting.resit else None
    )
    others = [method for method in METHODS if not stored or method != stored.method]
    grade = borderline_grade or (stored.settings.borderline_grade if stored else None)
    found, unavailable = _each_method(context, kept, others, grade)
    if standard and stored:
        pass_mark = float(apply(work, standard, marked).pass_mark) if marked else stored.pass_mark
        found = {stored.method: Estimate(pass_mark, None, stored.pass_mark_interval), **found}
    totals = attainable(work, paper).take(np.flatnonzero(kept)).totals()
    base = next(iter(found), None)
    rows = []
    for method, each in found.items():
        row = MethodResult(
            method=method,
            pass_mark=each.value,
            interval=each.interval,
            marks_to_pass=to_marks(lowest_passing(totals, exact(each.value))),
            pass_rate=None,
            is_stored=bool(stored) and method == base,
            would_pass=(),
            would_fail=(),
        )
        if marked and base:
            now = marked.passes(exact(each.value))
            before = marked.passes(exact(found[base].value))
            who = np.array(marked.responses.candidates)
            gain = tuple(who[now & ~before].tolist())
            loss = tuple(who[before & ~now].tolist())
            row = replace(row, pass_rate=float(now.mean()), would_pass=gain, would_fail=loss)
        rows.append(row)
    ruled = stored and (stored.settings.policy != "as-marked" or stored.settings.min_stations)
    note = "These results are as marked, before the standard's policy and any minimum of stations."
    return Comparison(
        notes=(note,) if marked and ruled else (),
        exam=paper.exam,
        cohort=marked.sitting.cohort if marked else None,
        compared_with=base,
        methods=tuple(rows),
        unavailable=tuple(unavailable),
    )


def replay(work: Work, borderline_grade: str | None) -> Replay:
    first_sits = [s for s in sittings(work) if not s.resit and not s.counts_only]
    rows = [
        row
        for s in tracked(first_sits, "Replaying")
        if (row := _replayed(work, s, borderline_grade))
    ]
    if not rows:
        raise ItembankError("The bank has no first sitting with marks to replay.")
    predicted = [
        (r.predicted_mean, r.predicted_interval, r)
        for r in rows
        if r.predicted_mean and r.predicted_interval
    ]
    errors = [row.mean_score - mean for mean, _, row in predicted]
    # A Bayesian standard would only hand its own multiplier back.
    own = np.array(
        [
            (mean, r.own_pass_mark)
            for mean, _, r in predicted
            if r.own_pass_mark and r.own_method != "bayesian"
        ]
    )
    return Replay(
        methods=tuple(
            _record(m, rows) for m in METHODS if any(m in row.pass_marks for row in rows)
        ),
        sittings=tuple(rows),
        predictions=len(predicted),
        predictions_held=sum(low <= row.mean_score <= high for _, (low, high), row in predicted),
        prediction_error=float(np.sqrt(np.mean(np.square(errors)))) if errors else None,
        matching_multiplier=float(own[:, 0] @ own[:, 1] / (own[:, 0] @ own[:, 0]))
        if len(own)
        else None,
    )


def _replayed(work: Work, sitting: SittingRow, borderline_grade: str | None) -> Replayed | None:
    marked = load_marked(work, sitting)
    standard = find_standard(work, sitting.exam_id)
    if not marked.one_paper:
        return None
    context = Context(
        work, marked.paper, resolve({}), marked=marked, replaying=True, known_sittings=[sitting]
    )
    grade = borderline_grade or (standard.result.settings.borderline_grade if standard else None)
    found, _ = _each_method(context, marked.kept, METHODS, grade)
    belief = found.get("bayesian")
    multiplier = context.settings.multiplier or 1
    return Replayed(
        **sitting.name,
        candidates=len(marked.responses),
        mean_score=float(marked.totals.mean() / marked.total_ticks),
        own_method=standard.result.method if standard else None,
        own_pass_mark=float(apply(work, standard, marked).pass_mark) if standard else None,
        predicted_mean=belief.value / multiplier if belief else None,
        predicted_interval=(belief.interval[0] / multiplier, belief.interval[1] / multiplier)
        if belief and belief.interval
        else None,
        pass_marks={method: each.value for method, each in found.items()},
        pass_rates={
            method: float(marked.passes(exact(each.value)).mean()) for method, each in found.items()
        },
    )


def _record(method: str, rows: Sequence[Replayed]) -> MethodRecord:
    own = [row for row in rows if method in row.pass_marks]
    both = [row for row in own if "bayesian" in row.pass_marks]
    marks, rates = np.array([(row.pass_marks[method], row.pass_rates[method]) for row in own]).T
    gaps = [row.pass_marks[method] - row.pass_marks["bayesian"] for row in both]
    # Two cuts on one total disagree on exactly those between them.
    differ = [abs(row.pass_rates[method] - row.pass_rates["bayesian"]) for row in both]
    return MethodRecord(
        method=method,
        sittings=len(own),
        pass_mark=float(marks.mean()),
        pass_mark_sd=float(marks.std(ddof=1)) if len(own) > 1 else None,
        pass_rate=float(rates.mean()),
        pass_rate_sd=float(rates.std(ddof=1)) if len(own) > 1 else None,
        gap_from_bayesian=float(np.mean(gaps)) if both else None,
        same_result_as_bayesian=1 - float(np.average(differ, weights=[r.candidates for r in both]))
        if both
        else None,
    )
