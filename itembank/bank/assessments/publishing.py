"""Freezing an assessment as an edition, with each round of each component."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from itembank import store
from itembank.bank.assessments.awards import (
    awarded,
    draft_awards,
    is_behind,
    kept_in,
    published_awards,
    with_awards_kept,
)
from itembank.bank.assessments.describing import (
    changes_in,
    describe_awards,
    gaps,
    lapsed_voids,
    outcomes_of,
)
from itembank.bank.decisions.concerned import Lines, tie_edition
from itembank.bank.decisions.describing import classification, edition_view
from itembank.bank.decisions.outcomes import lost_passes, passes_kept, settle_passes
from itembank.bank.decisions.publish import refuse_without_reason
from itembank.domain.assessment import AwardOutcome, Awards
from itembank.errors import BadOption, NeedsReason
from itembank.options import AssessmentChoice
from itembank.phrases import phrase
from itembank.results.assessments import AssessmentPublished
from itembank.store.transaction import Transaction
from itembank.wording import listing


def publish_assessment(
    tx: Transaction, which: AssessmentChoice, reason: str | None, keep: bool, revoke: bool
) -> AssessmentPublished:
    if keep and revoke:
        raise BadOption(phrase("Give {keep_passes} or {revoke_passes}, not both."))
    reason = (reason or "").strip() or None
    assessment, cohort = store.assessments.get(tx, which.name), store.cohorts.get(tx, which.cohort)
    before = published_awards(tx, assessment, cohort)
    notes = []
    if (
        before
        and before.publication
        and not (is_behind(tx, before) or (revoke and kept_in(before)))
    ):
        awards, publication = before, before.publication
    else:
        if before and reason is None:
            raise NeedsReason(
                "These results are already published.",
                remedy=phrase("A new edition needs {reason}."),
            )
        settle = partial(settle_passes, keep=keep, revoke=revoke)
        awards = draft_awards(tx, assessment, cohort, before, settle)
        if before:
            awards = _settled(before, awards, keep, revoke)
        if reason is None:
            _refuse_without_reason(tx, awards)
        exams = {sitting.keys.exam_id: None for part in awards.parts for sitting in part.sittings}
        logged = store.log.record(
            tx, "publish-assessment", reason=reason, exams=exams, cohort=cohort.id
        )
        earlier = (_lines_of(before), before.publication) if before else ({}, None)
        tie_edition(tx, logged, cohort.id, _lines_of(awards), *earlier)
        publication = store.assessments.publish(tx, awards, logged)
        if with_it := [part.exam for part in awards.parts if part.publication is None]:
            notes.append(
                f"Published with it: the results of {listing(dict.fromkeys(with_it), 20)}."
            )
    if revoke:
        notes += _kept_in_components(awards)
    return AssessmentPublished(
        assessment=assessment.name,
        cohort=cohort.code,
        edition=edition_view(publication),
        already_published=awards is before,
        outcomes=outcomes_of(awards),
        incomplete=tuple(
            c.candidate for c in awards.candidates if c.outcome is AwardOutcome.INCOMPLETE
        ),
        changes=changes_in(before.candidates, awards.candidates) if before else (),
        notes=(*notes, *describe_awards(tx, awards).cautions),
    )


def _lines_of(awards: Awards) -> Lines:
    """One candidate's appeal moves others' ranks, but is not about them."""
    return {award.candidate: replace(award, rank=None) for award in awards.candidates}


def _kept_in_components(awards: Awards) -> Iterator[str]:
    for part in awards.parts:
        if whose := passes_kept(part):
            yield phrase(
                "The passes that {} keeps still count: {}. To take them away, use "
                "{publish() revoke_passes reason} on that exam.",
                part.exam,
                listing(sorted(whose), 30),
            )


def _settled(before: Awards, new: Awards, keep: bool, revoke: bool) -> Awards:
    """No published pass is lost unless the user says so, even by a decision of the board."""
    if revoke:
        return awarded(new.assessment, new.cohort_id, new.rounds, new.rulings, new.boundaries)
    now = {each.candidate: each.outcome for each in new.candidates}
    passed = (each.candidate for each in before.candidates if each.outcome is AwardOutcome.PASS)
    lost = [code for code in passed if now.get(code) is not AwardOutcome.PASS]
    kept = with_awards_kept(new, lost)
    unkeepable = sorted({*lost} - kept_in(kept))
    if lost and (unkeepable or not keep):
        raise lost_passes(before.assessment.name, lost, unkeepable)
    return kept


def _refuse_without_reason(tx: Transaction, awards: Awards) -> None:
    pairs = zip(awards.assessment.rules.components, awards.rounds, strict=True)
    if unsat := [component.name for component, rounds in pairs if not rounds]:
        raise NeedsReason(
            f"Nobody has a result in {listing(unsat)}, so every result would be incomplete.",
            remedy=phrase("Bring in the marks first, or say why not with {reason}."),
        )
    if left_out := " ".join(gaps(tx, awards)):
        raise NeedsReason(left_out, remedy=phrase("If that is right, say why with {reason}."))
    if lapsed := " ".join(lapsed_voids(awards)):
        raise NeedsReason(
            lapsed,
            remedy=phrase(
                "Take it back and make it anew with {decide()}, or say why not with {reason}."
            ),
        )
    at_stake = {c.candidate for c in awards.candidates if c.outcome is not AwardOutcome.PASS}
    for part in awards.parts:
        if part.publication is None:
            refuse_without_reason(tx, part, classification(tx, part), at_stake)
