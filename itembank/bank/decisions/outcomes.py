"""From each candidate's marks to their line of the results."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from itembank.bank.decisions.totals import Totals
from itembank.domain.arrays import Floats, Ints
from itembank.domain.decision import DECISIONS, CandidateResult, Decision, Outcome, Policy
from itembank.domain.edition import CohortResults
from itembank.domain.marks import TICKS
from itembank.errors import BadOption, Conflict
from itembank.measure.decisions import ScoreTable
from itembank.phrases import phrase
from itembank.wording import count, listing


def candidate_results(
    codes: Sequence[str],
    totals: Totals,
    table: ScoreTable,
    p_competent: Floats,
    alpha: float,
    policy: Policy,
) -> tuple[CandidateResult, ...]:
    rows = table.rows(totals.judged)
    decisions = [DECISIONS[number] for number in table.decisions(alpha)[rows].tolist()]
    outcome_of = {decision: policy.outcome(decision) for decision in Decision}
    # By column, in the order of the fields: a row at a time is slow for a national exam.
    return tuple(
        map(
            CandidateResult,
            codes,
            (totals.earned / TICKS).tolist(),
            (totals.earned / (table.top + totals.restored)).tolist(),
            table.theta[rows].tolist(),
            table.sem[rows].tolist(),
            table.p_value[rows].tolist(),
            table.p_exact[rows].tolist(),
            p_competent[rows].tolist(),
            table.passed[rows].tolist(),
            decisions,
            [outcome_of[decision] for decision in decisions],
            [None] * len(rows),
            (totals.restored / TICKS).tolist(),
        )
    )


def with_stations(
    candidates: Sequence[CandidateResult], passed: Ints, minimum: int
) -> tuple[CandidateResult, ...]:
    return tuple(
        replace(each, stations_passed=own, outcome=each.outcome if own >= minimum else Outcome.FAIL)
        for each, own in zip(candidates, passed.tolist(), strict=True)
    )


def with_passes_kept(results: CohortResults, whose: Collection[str]) -> CohortResults:
    candidates = tuple(
        replace(each, outcome=Outcome.PASS, pass_kept=True)
        if each.candidate in whose and each.outcome is not Outcome.PASS
        else each
        for each in results.candidates
    )
    return replace(results, candidates=candidates)


def passes_kept(results: CohortResults) -> set[str]:
    return {each.candidate for each in results.candidates if each.pass_kept}


def settle_passes(
    published: CohortResults, new: CohortResults, *, keep: bool, revoke: bool
) -> CohortResults:
    """No published pass is lost unless the user says so. One that was kept before stays kept."""
    if keep and revoke:
        raise BadOption(phrase("Give {keep_passes} or {revoke_passes}, not both."))
    new = with_passes_kept(new, passes_kept(published))
    now = {each.candidate: each.outcome for each in new.candidates}
    passed = (each.candidate for each in published.candidates if each.outcome is Outcome.PASS)
    lost = [candidate for candidate in passed if now.get(candidate) is not Outcome.PASS]
    if revoke or not lost:
        return new
    without_result = [candidate for candidate in lost if candidate not in now]
    if keep and not without_result:
        return with_passes_kept(new, lost)
    raise lost_passes(published.exam, lost, without_result)


def lost_passes(exam: str, lost: Sequence[str], unkeepable: Sequence[str]) -> Conflict:
    remedy = phrase("Say what becomes of them, with {keep_passes} or {revoke_passes}.")
    if unkeepable:
        remedy = phrase(
            "{} would have no result to keep, which needs {revoke_passes}.", listing(unkeepable)
        )
    passes = count(len(lost), "published pass", "published passes")
    return Conflict(f"That would take away {passes} of {exam}: {listing(lost, 30)}.", remedy=remedy)
