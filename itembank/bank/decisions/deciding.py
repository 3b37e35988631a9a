"""Deciding each pass or fail on one paper, or on several papers taken as one exam."""

from collections.abc import Sequence

import numpy as np

from itembank import store
from itembank.bank.decisions.combined_papers import (
    combine,
    one_set_of_rules,
    recalled,
)
from itembank.bank.decisions.findings import equated_finding, paper_findings
from itembank.bank.decisions.fitting import calibration_for
from itembank.bank.decisions.outcomes import (
    candidate_results,
    passes_kept,
    with_passes_kept,
    with_stations,
)
from itembank.bank.decisions.queries import queries_on
from itembank.bank.decisions.rasch_check import calibration_of, frozen_model, rasch_check
from itembank.bank.decisions.totals import Restorable, the_kinder
from itembank.bank.standards.pass_mark import combined_cut, cut_for, stations_needed
from itembank.domain.decision import (
    Policy,
    SecondLook,
)
from itembank.domain.edition import CohortResults, Findings, PassMarkSteps
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.standard import Settings, StoredStandard
from itembank.measure.calibration import Calibration
from itembank.measure.decisions import ScoreTable
from itembank.measure.looks import pocock, two_looks
from itembank.measure.tally import Tally
from itembank.store.transaction import Transaction


def decide(
    tx: Transaction,
    papers: Sequence[MarkedSitting],
    standards: Sequence[StoredStandard] | None = None,
    *,
    for_the_board: bool = True,
    holding: CohortResults | None = None,
    deferred: Sequence[str] | None = None,
) -> CohortResults:
    """From the marks as they stand, whatever has been published.

    `holding` are earlier results of the same papers, whose pass marks and fitted items are used
    again. Without `for_the_board`, the checks that decide nothing are left out. `deferred` says for
    whom the last paper is a follow-up; without it, that is inferred.
    """
    standards = standards or [store.standards.get(tx, paper.paper) for paper in papers]
    for paper in papers:
        paper.need_one_paper()
    earlier: Sequence[PassMarkSteps | None] = [None] * len(papers)
    if holding:
        earlier = [each.steps for each in holding.findings.papers]
    elif deferred is None and _follow_up_is_named_first(papers, standards):
        papers, standards = papers[::-1], standards[::-1]
    if deferred is None:
        deferred = _deferred(tx, papers, standards)
    rules = [standard.settings for standard in standards]
    settings = rules[0] if deferred else one_set_of_rules(rules)
    combined = combine(papers, deferred)
    cuts = [
        cut_for(tx, standard, paper, steps)
        for standard, paper, steps in zip(standards, papers, earlier, strict=True)
    ]
    cut = combined_cut(papers, cuts)
    se, interval = cut.estimate.se, cut.estimate.interval
    if holding:
        se, interval = holding.findings.pass_mark_se, holding.findings.pass_mark_interval

    tally = Tally.of(combined.measuring)
    calibration = (
        calibration_of(holding.findings) if holding else calibration_for(tx, combined, tally)
    )
    restorable = Restorable.of(combined, standards, cuts)
    options = restorable.for_the_score(), restorable.for_the_outcome()
    judged = np.concatenate([each.judged for each in options])
    table = calibration.table(cut.pass_mark, combined.credited, judged)

    alpha, second_look = _level(settings, table, calibration, papers[:-1] if deferred else ())
    policy = Policy.AS_MARKED if deferred else settings.policy  # there is no third look
    totals = the_kinder(*options, table, alpha, policy)
    p_competent = table.p_competent(se or 0, calibration.prior)
    candidates = candidate_results(combined.candidates, totals, table, p_competent, alpha, policy)
    minimum = None
    with_minima = list(zip(papers, rules, cuts, strict=True))
    if deferred:
        # The deferred have met the first paper's. Version 0.1.0 applied none to a follow-up.
        with_minima = [] if holding and holding.findings.min_stations is None else with_minima[-1:]
    for paper, own_rules, own_cut in with_minima:
        if (needed := stations_needed(own_rules, paper, own_cut)) is not None:
            minimum = needed
            passed = own_cut.stations_reached(combined.ticks(paper))[:, paper.kept].sum(axis=1)
            candidates = with_stations(candidates, passed, minimum)

    findings = Findings(
        check=rasch_check(table, calibration, tally, table.rows(totals.judged), alpha),
        model=frozen_model(table, calibration),
        pass_mark_se=se,
        pass_mark_interval=interval,
        policy=policy,
        min_stations=minimum,
        second_look=second_look,
        equated=equated_finding(tx, combined, standards, cuts) if for_the_board else None,
        papers=tuple(
            paper_findings(tx, paper, standard, steps)
            for paper, standard, steps in zip(papers, standards, cut.steps, strict=True)
        ),
        queries=queries_on(combined, rules) if for_the_board else (),
    )
    return CohortResults(
        sittings=[paper.sitting for paper in papers],
        standards=standards,
        findings=findings,
        candidates=candidates,
        absent=tuple(combined.absent),
        set_aside=combined.set_aside,
        notes=tuple(combined.notes),
    )


def decide_again(
    tx: Transaction, papers: Sequence[MarkedSitting], published: CohortResults
) -> CohortResults:
    """What an edition should say, however the bank has grown since."""
    deferred = deferred_in(published)
    again = decide(
        tx, papers, published.standards, for_the_board=False, holding=published, deferred=deferred
    )
    return with_passes_kept(again, passes_kept(published))


def deferred_in(results: CohortResults) -> list[str]:
    """Those for whom the last paper was a follow-up; nobody, if the papers are one exam."""
    everyone = [*(each.candidate for each in results.candidates), *results.absent]
    return everyone if results.findings.second_look else []


def _follow_up_is_named_first(
    papers: Sequence[MarkedSitting], standards: Sequence[StoredStandard]
) -> bool:
    second_defers = len(papers) == 2 and standards[1].settings.policy is Policy.DEFER
    return second_defers and len(papers[0].responses) < len(papers[1].responses)


def _deferred(
    tx: Transaction, papers: Sequence[MarkedSitting], standards: Sequence[StoredStandard]
) -> list[str]:
    if len(papers) < 2 or standards[0].settings.policy is not Policy.DEFER:
        return []
    if published := store.editions.of_papers(tx, [paper.sitting for paper in papers[:-1]]):
        first = store.editions.load(tx, published[-1])
    else:
        first = decide(tx, papers[:-1], standards[:-1], for_the_board=False)
    return recalled(first, papers[-1], standards[-1].settings)


def _level(
    settings: Settings,
    table: ScoreTable,
    calibration: Calibration,
    first_look: Sequence[MarkedSitting],
) -> tuple[float, SecondLook | None]:
    """The p-value below which a decision is clear, allowing for a second look."""
    if not first_look:
        alpha = pocock(settings.alpha) if settings.follow_up else settings.alpha
        return alpha, None
    information = table.curves.by_item(np.array([table.theta_cut]))[1, :, 0]
    items = sum(paper.measuring.sum() for paper in first_look)
    on_first = [group[0] < items for group in calibration.groups]
    share = information[on_first].sum() / information.sum()
    looks = two_looks(settings.alpha, float(share), planned=settings.follow_up)
    return looks.second, SecondLook(first_alpha=looks.first, overall_alpha=looks.overall)
