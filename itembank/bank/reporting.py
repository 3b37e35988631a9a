"""Gathering what the reports and the candidates' feedback show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import select

from itembank.bank import exams
from itembank.bank.assembling.outlook import expected_curves
from itembank.bank.classifying import choose, results
from itembank.bank.comparing import compare_on
from itembank.bank.evidence import sharing_items
from itembank.bank.history.cohorts import cohorts_history, side_by_side
from itembank.bank.history.items import items_history
from itembank.bank.history.topics import topics_history
from itembank.bank.lookup import SittingRow, get_exam, sitting_by_id, sittings_of
from itembank.bank.marked import Marked, load_marked
from itembank.bank.papers import Paper, load_paper
from itembank.bank.publications import Judged
from itembank.bank.reviewing import review_sitting
from itembank.bank.standards.stored import (
    StoredStandard,
    get_standard,
    standard_by_id,
    standards_of,
)
from itembank.bank.together import Together
from itembank.marks import TICKS, exact, to_marks
from itembank.measure.arrays import Floats
from itembank.measure.bayesian import Posterior
from itembank.measure.decisions import ScoreTable
from itembank.options import Filters, Sitting
from itembank.results.report import (
    BankReport,
    CandidateFeedback,
    Density,
    ExamReport,
    Feedback,
    ModelCurves,
    TopicScore,
)
from itembank.results.standards import Standard
from itembank.store import models
from itembank.store.work import Work

# In a smaller cohort, the mean and one's own marks give away too much of the others'.
FEWEST_FOR_A_COHORT_MEAN = 10
_POINTS = 81
_MOST_TOTALS = 600


def bank_report(work: Work) -> BankReport:
    everything = Filters()
    return BankReport(
        cohorts=cohorts_history(work, everything),
        topics=topics_history(work, everything),
        items=items_history(work, everything),
    )


def exam_report(
    work: Work, which: Sequence[Sitting], names: bool, edition: int | None
) -> ExamReport:
    exam_id = get_exam(work, which[0].exam).id
    if len(which) == 1 and all(sitting.counts_only for sitting in sittings_of(work, exam_id)):
        return _before_the_sitting(work, load_paper(work, exam_id))
    sittings = choose(work, which)
    judged = results(work, sittings, edition)
    papers = _as_judged(work, judged, answers=True)
    result = judged.result
    standards = [standard_by_id(work, standard_id) for standard_id in judged.standard_ids]
    codes = [version.code for paper in papers for version in paper.measuring_versions]
    abilities = np.array([each.theta for each in result.candidates])
    named = select(models.Candidate.code, models.Candidate.name).filter_by(
        cohort_id=sittings[0].cohort_id
    )
    curves = _curves(judged.model.table(), codes, result.alpha, abilities)
    return replace(
        _about_the_exam(work, [paper.paper for paper in papers], standards, sittings, curves),
        classification=result,
        reviews=tuple(review_sitting(work, paper) for paper in papers),
        comparison=compare_on(work, papers[0].paper, papers[0], standards[0])
        if len(papers) == 1
        else None,
        names={code: name for code, name in work.session.execute(named) if name} if names else {},
    )


def _as_judged(work: Work, judged: Judged, *, answers: bool = False) -> list[Marked]:
    sittings = [sitting_by_id(work, sitting_id) for sitting_id in judged.sitting_ids]
    return [load_marked(work, sitting, answers=answers, as_of=judged.as_of) for sitting in sittings]


def _before_the_sitting(work: Work, paper: Paper) -> ExamReport:
    standard = get_standard(work, paper)
    table = ScoreTable.of(expected_curves(work, paper), exact(standard.result.pass_mark))
    curves = _curves(table, paper.codes, standard.result.settings.alpha, np.zeros(0))
    return replace(
        _about_the_exam(work, [paper], [standard], [], curves),
        comparison=compare_on(work, paper, None, standard),
    )


def _about_the_exam(
    work: Work,
    papers: Sequence[Paper],
    standards: Sequence[StoredStandard],
    own: Sequence[SittingRow],
    curves: ModelCurves,
) -> ExamReport:
    related = sharing_items(
        work, [version_id for paper in papers for version_id in paper.version_ids]
    )
    until_now = [s for s in related if not (own and s.period.is_after(own[-1].period))]
    return ExamReport(
        exams=tuple(
            replace(exams.describe(paper), notes=tuple(exams.cautions(paper))) for paper in papers
        ),
        standards=tuple(standard.result for standard in standards),
        replaced_standards=tuple(
            old.result
            for paper, standard in zip(papers, standards, strict=True)
            for old in standards_of(work, paper.exam_id)
            if old.id < standard.id
        ),
        posterior=_posterior(standards[0].result) if len(standards) == 1 else None,
        classification=None,
        curves=curves,
        reviews=(),
        comparison=None,
        years=side_by_side(work, until_now, until_now),
        names={},
    )


def _posterior(standard: Standard) -> Density | None:
    if (found := standard.bayesian) is None:
        return None
    belief = Posterior(found.posterior_a, found.posterior_b)
    scores = np.linspace(belief.quantile(0.0005), belief.quantile(0.9995), 2 * _POINTS)
    logs = (belief.a - 1) * np.log(scores) + (belief.b - 1) * np.log1p(-scores)
    return Density(scores=tuple(scores.tolist()), heights=tuple(np.exp(logs - logs.max()).tolist()))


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


def feedback(work: Work, which: Sequence[Sitting]) -> Feedback:
    judged = results(work, choose(work, which), equate=False)
    papers = _as_judged(work, judged)
    result = judged.result
    together = Together(papers, [each.candidate for each in result.candidates])
    marks = np.hstack([together.ticks(paper)[:, paper.kept] for paper in papers]) / TICKS
    versions = [v for p in papers for v, keep in zip(p.paper.versions, p.kept, strict=True) if keep]
    topic_of = np.array([version.item.topic or "Other" for version in versions])
    topics = (
        np.unique(topic_of) if any(version.item.topic for version in versions) else topic_of[:0]
    )
    member = topic_of[:, None] == topics
    earned = marks @ member
    available = np.array([to_marks(v.max_ticks) for v in versions]) @ member
    large = len(marks) >= FEWEST_FOR_A_COHORT_MEAN
    usual = (earned.mean(axis=0) / available).tolist() if large else [None] * len(topics)
    return Feedback(
        **papers[-1].sitting.name_as(result.exam),
        edition=result.edition.number if result.edition else None,
        pass_mark=result.pass_mark,
        marks_to_pass=result.marks_to_pass,
        total_marks=result.total_marks,
        min_stations=result.min_stations,
        cohort_score=float(np.mean([each.score for each in result.candidates])) if large else None,
        candidates=tuple(
            CandidateFeedback(
                candidate=each.candidate,
                outcome=each.outcome,
                marks=each.marks,
                score=each.score,
                stations_passed=each.stations_passed,
                topics=tuple(
                    TopicScore(
                        topic=topic, marks=got, total_marks=of, score=got / of, cohort_score=mean
                    )
                    for topic, got, of, mean in zip(
                        topics.tolist(), own, available.tolist(), usual, strict=True
                    )
                ),
            )
            for each, own in zip(result.candidates, earned.tolist(), strict=True)
        ),
        notes=()
        if result.edition
        else ("These results are not published, so each file says provisional.",),
    )
