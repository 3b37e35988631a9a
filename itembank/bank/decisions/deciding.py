"""Deciding each pass or fail on one paper, or on several papers taken as one exam."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.decisions.combined_papers import (
    CombinedPapers,
    combine,
    one_set_of_rules,
    recalled,
)
from itembank.bank.decisions.findings import equated_finding, paper_findings
from itembank.bank.decisions.rasch_check import curves_of, frozen_model, rasch_check
from itembank.bank.scale import history_of, load_evidence
from itembank.bank.standards.pass_mark import Cut, combined_cut, cut_for
from itembank.domain.arrays import Ints
from itembank.domain.decision import (
    DECISIONS,
    CandidateResult,
    Decision,
    Outcome,
    Policy,
    SecondLook,
)
from itembank.domain.edition import CohortResults, Findings, PassMarkSteps
from itembank.domain.history import HistoryRule
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS
from itembank.domain.standard import Settings, StoredStandard
from itembank.measure.calibration import FEWEST_RESPONSES, Calibration, calibrate
from itembank.measure.decisions import ScoreTable
from itembank.measure.looks import pocock, two_looks
from itembank.measure.tally import Tally
from itembank.store.transaction import Transaction


def decide(
    tx: Transaction,
    papers: Sequence[MarkedSitting],
    standards: Sequence[StoredStandard] | None = None,
    *,
    equate: bool = True,
    repeating: CohortResults | None = None,
) -> CohortResults:
    """From the marks as they stand, whatever has been published.

    `repeating` supplies what earlier results took from the rest of the bank, to reproduce them
    however it has grown since.
    """
    standards = standards or [store.standards.get(tx, paper.paper) for paper in papers]
    for paper in papers:
        paper.need_one_paper()
    earlier: Sequence[PassMarkSteps | None] = [None] * len(papers)
    if repeating:
        deferred = _deferred_then(repeating)
        earlier = [each.steps for each in repeating.findings.papers]
    else:
        if _follow_up_is_named_first(papers, standards):
            papers, standards = papers[::-1], standards[::-1]
        deferred = _deferred(tx, papers, standards)
    rules = [standard.settings for standard in standards]
    settings = rules[0] if deferred else one_set_of_rules(rules)
    combined = combine(papers, deferred)
    cuts = [
        cut_for(tx, standard, paper, steps)
        for standard, paper, steps in zip(standards, papers, earlier, strict=True)
    ]
    cut = combined_cut(papers, cuts)

    ticks = combined.measuring
    tally = Tally.of(ticks)
    if repeating:
        calibration = Calibration(curves_of(repeating.findings.model), None)
    else:
        calibration = _calibrate(tx, combined, tally)
    table = ScoreTable.of(calibration.curves, cut.pass_mark, combined.credited)

    alpha, second_look = _level(settings, table, papers[0] if deferred else None)
    policy = Policy.AS_MARKED if deferred else settings.policy  # there is no third look
    rows = table.rows(ticks.sum(axis=1) + combined.credited)
    candidates = _candidates(combined.candidates, table, rows, alpha, policy, cut.estimate.se or 0)
    minimum = None
    if settings.min_stations and not deferred:
        # A dropped station lowers the minimum, so that as many may be failed as before.
        minimum = max(0, settings.min_stations - int((~papers[0].kept).sum()))
        candidates = _with_stations(candidates, papers[0], cut, minimum)

    equated = equated_finding(tx, combined, standards, cuts) if equate else None
    findings = Findings(
        check=rasch_check(table, calibration, tally, float(cut.pass_mark), alpha),
        model=frozen_model(table, cut.pass_mark),
        pass_mark_se=cut.estimate.se,
        pass_mark_interval=cut.estimate.interval,
        policy=policy,
        min_stations=minimum,
        second_look=second_look,
        equated=equated,
        papers=tuple(
            paper_findings(tx, paper, standard, steps)
            for paper, standard, steps in zip(papers, standards, cut.steps, strict=True)
        ),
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


def _follow_up_is_named_first(
    papers: Sequence[MarkedSitting], standards: Sequence[StoredStandard]
) -> bool:
    second_defers = len(papers) == 2 and standards[1].settings.policy is Policy.DEFER
    return second_defers and len(papers[0].responses) < len(papers[1].responses)


def _deferred(
    tx: Transaction, papers: Sequence[MarkedSitting], standards: Sequence[StoredStandard]
) -> list[str]:
    if len(papers) != 2 or standards[0].settings.policy is not Policy.DEFER:
        return []
    if published := store.editions.of_papers(tx, [papers[0].sitting]):
        first = store.editions.load(tx, published[-1])
    else:
        first = decide(tx, papers[:1], standards[:1], equate=False)
    return recalled(first, papers[1], standards[1].settings)


def _deferred_then(earlier: CohortResults) -> list[str]:
    if earlier.findings.second_look is None:
        return []
    return [*(each.candidate for each in earlier.candidates), *earlier.absent]


def _level(
    settings: Settings, table: ScoreTable, first_look: MarkedSitting | None
) -> tuple[float, SecondLook | None]:
    """The p-value below which a decision is clear, allowing for a second look."""
    if first_look is None:
        alpha = pocock(settings.alpha) if settings.follow_up else settings.alpha
        return alpha, None
    information = table.curves.by_item(np.array([table.theta_cut]))[1, :, 0]
    share = information[: first_look.measuring.sum()].sum() / information.sum()
    looks = two_looks(settings.alpha, float(share), planned=settings.follow_up)
    return looks.second, SecondLook(first_alpha=looks.first, overall_alpha=looks.overall)


def _calibrate(tx: Transaction, combined: CombinedPapers, tally: Tally) -> Calibration:
    papers = combined.papers
    maxima = np.concatenate([paper.paper.maxima[paper.measuring] for paper in papers])
    if tally.candidates >= FEWEST_RESPONSES:
        return calibrate(maxima, tally)
    ids = [each for paper in papers for each in compress(paper.version_ids, paper.measuring)]
    own = [paper.sitting for paper in papers]
    others = history_of(tx, ids, HistoryRule.for_scale(until=own[-1].period, own=own))
    evidence = load_evidence(tx, others, ids, maxima)
    history = list(evidence.tallies)
    start = 0
    for paper in papers:
        # Those who sat only this paper still show how hard its items are.
        rest = paper.responses.ticks[~np.isin(paper.responses.candidates, combined.candidates)]
        if len(rest):
            numbers = start + np.arange(paper.measuring.sum())
            history.append(Tally.of(rest[:, paper.measuring]).renumbered(numbers))
        start += paper.measuring.sum()
    return calibrate(evidence.maxima, tally, history)


def _candidates(
    codes: Sequence[str], table: ScoreTable, rows: Ints, alpha: float, policy: Policy, se: float
) -> tuple[CandidateResult, ...]:
    decisions = [DECISIONS[number] for number in table.decisions(alpha)[rows].tolist()]
    outcome_of = {decision: policy.outcome(decision) for decision in Decision}
    totals = table.totals[rows]
    # By column, in the order of the fields: a row at a time is slow for a national exam.
    return tuple(
        map(
            CandidateResult,
            codes,
            (totals / TICKS).tolist(),
            (totals / table.totals[-1]).tolist(),
            table.theta[rows].tolist(),
            table.sem[rows].tolist(),
            table.p_value[rows].tolist(),
            table.p_exact[rows].tolist(),
            table.p_competent(se)[rows].tolist(),
            table.passed[rows].tolist(),
            decisions,
            [outcome_of[decision] for decision in decisions],
        )
    )


def _with_stations(
    candidates: Sequence[CandidateResult], paper: MarkedSitting, cut: Cut, minimum: int
) -> tuple[CandidateResult, ...]:
    reached = paper.responses.ticks >= np.round(cut.station_marks * TICKS)
    counted = []
    for each, passed in zip(candidates, reached[:, paper.kept].sum(axis=1).tolist(), strict=True):
        outcome = each.outcome if passed >= minimum else Outcome.FAIL
        counted.append(replace(each, stations_passed=passed, outcome=outcome))
    return tuple(counted)
