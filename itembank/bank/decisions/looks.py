"""Working out one look at a round from the marks as they stand: its inputs, lines and findings."""

from collections.abc import Sequence

from itembank.bank.decisions.combined_papers import combine
from itembank.bank.decisions.findings import equated_finding, paper_findings
from itembank.bank.decisions.fitting import calibration_for
from itembank.bank.decisions.outcomes import LookInputs, judge
from itembank.bank.decisions.queries import queries_on
from itembank.bank.decisions.rasch_check import calibration_of, frozen_model, rasch_check
from itembank.bank.standards.pass_mark import combined_cut, cut_for
from itembank.domain.edition import RULES_VERSION, CohortResults, Findings
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.round import Look
from itembank.domain.standard import StoredStandard
from itembank.measure.tally import Tally
from itembank.store.transaction import Transaction


def take_look(
    tx: Transaction,
    papers: Sequence[MarkedSitting],
    standards: Sequence[StoredStandard],
    *,
    referred: Sequence[str] | None = None,
    frozen: CohortResults | None = None,
    for_the_board: bool = True,
) -> CohortResults:
    """Return the results of the papers taken together, with no pass kept.

    With `referred` it is a second look, at those candidates, and the last paper is their follow-up.
    `frozen` is an edition whose pass marks and fit are used again, so that an appeal moves neither.
    Without `for_the_board`, the findings that decide nothing are left out.
    """
    for paper in papers:
        paper.need_one_paper()
    marks = combine(papers, referred)
    frozen_steps = (
        [each.steps for each in frozen.findings.papers] if frozen else [None] * len(papers)
    )
    cuts = [
        cut_for(tx, standard, paper, steps)
        for standard, paper, steps in zip(standards, papers, frozen_steps, strict=True)
    ]
    cut, tally = combined_cut(papers, cuts), Tally.of(marks.measuring)
    inputs = LookInputs(
        look=Look.FIRST if referred is None else Look.SECOND,
        marks=marks,
        settings=[standard.settings for standard in standards],
        cuts=cuts,
        calibration=calibration_of(frozen.findings)
        if frozen
        else calibration_for(tx, marks, tally),
        pass_mark_se=frozen.findings.pass_mark_se if frozen else cut.estimate.se,
        rules_version=frozen.rules_version if frozen else RULES_VERSION,
    )
    judged = judge(inputs)
    findings = Findings(
        check=rasch_check(judged.table, inputs.calibration, tally, judged.rows, judged.alpha),
        model=frozen_model(judged.table, inputs.calibration),
        pass_mark_se=inputs.pass_mark_se,
        pass_mark_interval=frozen.findings.pass_mark_interval if frozen else cut.estimate.interval,
        policy=judged.policy,
        min_stations=judged.min_stations,
        second_look=judged.second_look,
        equated=equated_finding(tx, marks, standards, cuts) if for_the_board else None,
        papers=tuple(
            paper_findings(tx, paper, standard, steps)
            for paper, standard, steps in zip(papers, standards, cut.steps, strict=True)
        ),
        queries=queries_on(marks, inputs.settings) if for_the_board else (),
    )
    return CohortResults(
        sittings=[paper.sitting for paper in papers],
        standards=standards,
        findings=findings,
        candidates=judged.lines,
        absent=tuple(marks.absent),
        set_aside=marks.set_aside,
        rules_version=inputs.rules_version,
        notes=tuple(marks.notes),
    )
