"""Freezing results as an edition."""

from collections.abc import Collection, Iterator, Sequence

from itembank import store
from itembank.bank.decisions.concerned import lines_of, tie_edition
from itembank.bank.decisions.deciding import decide
from itembank.bank.decisions.describing import (
    changes_between,
    classification,
    edition_view,
    mixed_levels_in,
    notes_on_passes,
)
from itembank.bank.decisions.follow_up import recalled_again, still_at_stake
from itembank.bank.decisions.outcomes import passes_kept, settle_passes
from itembank.bank.decisions.standing import (
    changed_since,
    published_results,
    results_of,
    superseded,
    topics_changed,
)
from itembank.bank.lookup import choose_papers
from itembank.bank.standards.equating import CHOOSE_A_LEVEL
from itembank.domain.decision import Outcome
from itembank.domain.edition import CohortResults
from itembank.domain.sitting import Sitting
from itembank.errors import Conflict, NeedsReason, Problem
from itembank.options import SittingChoice
from itembank.phrases import phrase
from itembank.results.sittings import Change, Classification, Published
from itembank.store.transaction import Transaction
from itembank.wording import count, listing, percent


def publish(
    tx: Transaction, papers: Sequence[SittingChoice], reason: str | None, keep: bool, revoke: bool
) -> Published:
    sittings = choose_papers(tx, papers)
    reason = (reason or "").strip() or None
    before = published_results(tx, sittings)
    elsewhere = list(_published_with_others(tx, sittings))
    changes: tuple[Change, ...] = ()
    if before and before.publication and not _is_outdated(tx, sittings, before, reason, revoke):
        results, publication = before, before.publication
        shown = classification(tx, results)
    else:
        if before and reason is None:
            raise NeedsReason(
                "These results are already published.",
                remedy=phrase("A new edition needs {reason}."),
            )
        if before:
            order = [each.keys.origin_id for each in before.sittings]
            sittings.sort(key=lambda each: order.index(each.keys.origin_id))
            results = _revised(tx, sittings, before, keep, revoke)
        else:
            results = next_edition(tx, sittings, None)
        if results.findings.second_look:
            _refuse_outdated_deferrals(tx, results.sittings[:-1])
        shown = classification(tx, results)
        if reason is None:
            passed = {c.candidate for c in results.candidates if c.outcome is Outcome.PASS}
            refuse_without_reason(tx, results, shown, {q.candidate for q in shown.queries} - passed)
        logged = store.log.record(
            tx,
            "publish",
            reason=reason,
            exams=[sitting.keys.exam_id for sitting in sittings],
            cohort=sittings[0].keys.cohort_id,
        )
        earlier = (lines_of(before), before.publication) if before else ({}, None)
        tie_edition(tx, logged, sittings[0].keys.cohort_id, lines_of(results), *earlier)
        publication = store.editions.add(tx, results, logged)
        if before:
            changes = changes_between(before, results, in_marks=True)
    return Published(
        exam=results.exam,
        cohort=sittings[-1].cohort,
        date=shown.date,
        resit=sittings[-1].resit,
        edition=edition_view(publication),
        already_published=results is before,
        outcomes=results.outcomes,
        changes=changes,
        absent=results.absent,
        queries=shown.queries,
        notes=(*elsewhere, *shown.cautions, *notes_on_passes(results)),
    )


def _revised(
    tx: Transaction, sittings: Sequence[Sitting], before: CohortResults, keep: bool, revoke: bool
) -> CohortResults:
    at_stake, deferred = before, None
    if before.findings.second_look:
        first = results_of(tx, sittings[:-1], for_the_board=False)
        deferred = recalled_again(first, before)
        if first.publication:
            at_stake = still_at_stake(before, first)
    results = next_edition(tx, sittings, before, deferred)
    if revoke and not keep:
        return results
    return settle_passes(at_stake, results, keep=keep, revoke=revoke)


def _refuse_outdated_deferrals(tx: Transaction, first_papers: Sequence[Sitting]) -> None:
    first = published_results(tx, first_papers)
    if first and changed_since(tx, first_papers, first):
        raise Conflict(
            f"The marks or the standard of {first.exam} have changed since it was published.",
            remedy=f"Publish {first.exam} first: its results say who has the follow-up.",
        )


def _published_with_others(tx: Transaction, sittings: Sequence[Sitting]) -> Iterator[str]:
    if len(sittings) == 1 and (partners := store.editions.partners(tx, sittings[0])):
        yield (
            f"This paper is already published with {listing(each.exam for each in partners)}. "
            "Those results stand too, and may differ from these."
        )


def _is_outdated(
    tx: Transaction,
    sittings: Sequence[Sitting],
    published: CohortResults,
    reason: str | None,
    revoke: bool,
) -> bool:
    regrouped = bool(reason) and topics_changed(tx, published)
    revoking = revoke and bool(passes_kept(published))
    return regrouped or revoking or changed_since(tx, sittings, published)


def next_edition(
    tx: Transaction,
    sittings: Sequence[Sitting],
    before: CohortResults | None,
    deferred: Sequence[str] | None = None,
) -> CohortResults:
    # Late candidates must move nobody else's figures.
    holding = before if before and not superseded(tx, sittings, before) else None
    papers = [
        store.sittings.marked(tx, sitting, answers=True)
        for sitting in (holding.sittings if holding else sittings)
    ]
    return decide(tx, papers, holding=holding, deferred=deferred)


def _refuse_mixed_levels(tx: Transaction, results: CohortResults) -> None:
    for paper in results.findings.papers:
        if levels := mixed_levels_in(tx, paper):
            remedy = phrase(
                "{} Then use {set_standard() replace reason}. To keep the pass mark as it is, give "
                "{reason}.",
                CHOOSE_A_LEVEL,
            )
            raise NeedsReason(levels, remedy=remedy)


def refuse_without_reason(
    tx: Transaction, results: CohortResults, shown: Classification, not_passing: Collection[str]
) -> None:
    if at_stake := [each for each in shown.queries if each.candidate in not_passing]:
        raise NeedsReason(
            "These candidates do not pass, and their scripts are queried:",
            [Problem(each.reason, f"candidate {each.candidate}") for each in at_stake],
            phrase("Look at each script. If the results stand, say why with {reason}."),
        )
    if shown.uncorrected:
        raise NeedsReason(
            "These items were corrected or re-keyed elsewhere, but not in this sitting: "
            f"{listing(shown.uncorrected)}.",
            remedy=phrase(
                "Correct them here with {adjust()}, or say why they stand with {reason}."
            ),
        )
    if (equated := shown.equated) and equated.needs_the_board:
        raise NeedsReason(
            f"The equated pass mark is {percent(equated.pass_mark)} beside the stored "
            f"{percent(shown.pass_mark)}, and {count(equated.results_affected, 'result')} "
            f"would differ. {equated.cause}",
            remedy=phrase(
                "To keep the stored standard, give the board's reason with {reason}. To change "
                "it, use {set_standard() method=equated replace reason}."
            ),
        )
    _refuse_mixed_levels(tx, results)
