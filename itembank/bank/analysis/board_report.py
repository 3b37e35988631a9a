"""Gathering what a board's report shows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.analysis.history.cohorts import cohorts_history, side_by_side
from itembank.bank.analysis.history.items import items_history
from itembank.bank.analysis.history.topics import topics_history
from itembank.bank.analysis.review import review_sitting
from itembank.bank.decisions.choosing import choose
from itembank.bank.decisions.classify import classified, shown_for
from itembank.bank.decisions.describing import classification
from itembank.bank.decisions.rasch_check import calibration_of
from itembank.bank.decisions.record import marks_behind
from itembank.bank.exams.assembly.forecast import expected_curves
from itembank.bank.exams.showing import exam_view
from itembank.bank.standards.comparison import compare_on
from itembank.bank.standards.describing import describe_standard
from itembank.bank.standards.whose import need_standard
from itembank.domain.arrays import Floats
from itembank.domain.dates import Period
from itembank.domain.edition import CohortResults
from itembank.domain.exam import Paper
from itembank.domain.history import HistoryRule
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, exact, to_marks
from itembank.domain.standard import StoredStandard
from itembank.errors import NotFound
from itembank.measure.decisions import ScoreTable
from itembank.options import Filters, SittingChoice
from itembank.results.history import CohortsHistory
from itembank.results.report import BankReport, ExamReport, ModelCurves
from itembank.store.transaction import Transaction
from itembank.wording import listing

_POINTS = 81
_MOST_TOTALS = 600


def bank_report(tx: Transaction) -> BankReport:
    everything = Filters()
    return BankReport(
        cohorts=cohorts_history(tx, everything),
        topics=topics_history(tx, everything),
        items=items_history(tx, everything),
    )


def exam_report(
    tx: Transaction, which: Sequence[SittingChoice], names: bool, edition: int | None, brief: bool
) -> ExamReport:
    exam = store.exams.get(tx, which[0].exam)
    is_unsat = all(sitting.counts_only for sitting in store.sittings.of_exam(tx, exam.id))
    if len(which) == 1 and is_unsat and not brief:
        return _before_the_sitting(tx, store.exams.paper(tx, exam.id))
    chosen = choose(tx, which, edition=edition)
    results = shown_for(chosen, edition)
    sittings = results.sittings
    papers = marks_behind(tx, results, answers=True)
    report = report_on(tx, results, papers, brief)
    people = store.cohorts.candidates(tx, sittings[0].keys.cohort_id) if names else []
    comparison = None
    in_full = results.findings.check.has_rasch_check and not brief
    if len(papers) == 1 and in_full:
        steps = results.findings.papers[0].steps
        comparison = compare_on(tx, papers[0].paper, papers[0], results.standards[0], steps=steps)
    return replace(
        report,
        classification=classified(chosen, results),
        comparison=comparison,
        years=_years(tx, [paper.paper for paper in papers], sittings[-1].period)
        if in_full
        else None,
        names={person.code: person.name for person in people if person.name},
    )


def report_on(
    tx: Transaction,
    results: CohortResults,
    papers: Sequence[MarkedSitting],
    brief: bool,
) -> ExamReport:
    """Return a report on these results, without other methods or other years."""
    curves = _as_fitted(results, papers) if results.findings.check.has_rasch_check else None
    exams, cohort_id = [paper.paper for paper in papers], results.sittings[0].keys.cohort_id
    parts = zip(papers, results.standards, results.findings.papers, strict=True)
    return replace(
        _about_the_exam(tx, exams, results.standards, curves, cohort_id),
        classification=classification(tx, results),
        reviews=tuple(
            review_sitting(tx, p, standard, findings.steps, brief=brief)
            for p, standard, findings in parts
            if curves
        ),
    )


def _as_fitted(results: CohortResults, papers: Sequence[MarkedSitting]) -> ModelCurves:
    codes = [code for paper in papers for code in compress(paper.paper.codes, paper.measuring)]
    abilities = np.array([line.theta for line in results.candidates])
    model, calibration = results.findings.model, calibration_of(results.findings)
    table = calibration.table(Fraction(model.pass_mark), model.credited)
    codes = [listing((codes[column] for column in group), 1) for group in calibration.groups]
    return _curves(table, codes, results.findings.check.alpha, abilities)


def _before_the_sitting(tx: Transaction, paper: Paper) -> ExamReport:
    if paper.kind.is_a_single_mark:
        raise NotFound(f"{paper.exam} is a single mark, with nothing to report before it is in.")
    standard = need_standard(tx, paper)
    table = ScoreTable.of(
        expected_curves(tx, list(compress(paper.versions, paper.counted))),
        exact(standard.terms.pass_mark),
    )
    curves = _curves(
        table, list(compress(paper.codes, paper.counted)), standard.settings.alpha, np.zeros(0)
    )
    return replace(
        _about_the_exam(tx, [paper], [standard], curves, None),
        years=_years(tx, [paper], None),
        comparison=compare_on(tx, paper, None, standard),
    )


def _about_the_exam(
    tx: Transaction,
    papers: Sequence[Paper],
    standards: Sequence[StoredStandard],
    curves: ModelCurves | None,
    cohort_id: int | None,
) -> ExamReport:
    described = [describe_standard(tx, standard) for standard in standards]
    replaced = [
        old
        for standard in standards
        for old in store.standards.replaced_by(tx, standard, cohort_id)
    ]
    return ExamReport(
        exams=tuple(exam_view(tx, paper) for paper in papers),
        standards=tuple(described),
        replaced_standards=tuple(describe_standard(tx, old) for old in replaced),
        classification=None,
        curves=curves,
        reviews=(),
        comparison=None,
        years=None,
        names={},
    )


def _years(tx: Transaction, papers: Sequence[Paper], until: Period | None) -> CohortsHistory:
    """Every sitting of the series so far, whether or not it shares an item with these papers."""
    so_far = HistoryRule.for_scale(until=until).select(store.sittings.current(tx))
    series = {store.exams.get(tx, paper.exam).series for paper in papers}
    shown = [sitting for sitting in so_far if sitting.series in series or None in series]
    years = side_by_side(tx, so_far, shown)
    if not (others := [sitting.exam for sitting in so_far if sitting not in shown]):
        return years
    note = f"Not shown, as they are outside the series: {listing(dict.fromkeys(others))}."
    return replace(years, notes=(*years.notes, note))


def _curves(
    table: ScoreTable, codes: Sequence[str], alpha: float, abilities: Floats
) -> ModelCurves:
    curves = table.curves
    ends = np.quantile(table.theta, [0.04, 0.96])
    shown = np.concatenate([ends, abilities, [table.theta_cut]])
    theta = np.linspace(shown.min(), shown.max(), _POINTS)
    means, information = curves.by_item(theta)
    rows = np.union1d(np.linspace(0, len(table.totals) - 1, _MOST_TOTALS).astype(int), [table.cut])
    return ModelCurves(
        theta=tuple(theta.tolist()),
        expected_marks=tuple((means.sum(axis=0) + to_marks(table.credited)).tolist()),
        information=tuple(information.sum(axis=0).tolist()),
        items=tuple(codes),
        difficulties=tuple(curves.difficulties().tolist()),
        item_scores=tuple(map(tuple, (means * TICKS / curves.marks.top[:, None]).tolist())),
        item_information=tuple(map(tuple, information.tolist())),
        totals=tuple((table.totals[rows] / TICKS).tolist()),
        p_values=tuple(table.p_value[rows].tolist()),
        theta_cut=table.theta_cut,
        sem_at_cut=table.sem_at_cut,
        ambiguous_band=table.band(alpha),
    )
