"""The checks that each result is of the right person, and that their attempts were allowed."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from itembank import store
from itembank.bank.assessments.attempts import occasions_of
from itembank.bank.assessments.earlier_checks import failed_in_earlier_years
from itembank.bank.identity import SETTLE_IT, confusions
from itembank.domain.assessment import (
    AwardInputs,
    Awards,
    Scored,
    pending_claims,
    rulings_in_force,
)
from itembank.domain.checks import CheckCode, FailedCheck
from itembank.domain.progression import attempts_not_allowed
from itembank.phrases import phrase
from itembank.store.transaction import Transaction

_GIVE_PERSON_IDS = phrase(
    "Give them their person ids, with {add_candidates()} or {edit_candidate()}."
)


def failed_in_awards(awards: Awards) -> Iterator[FailedCheck]:
    """Yield the claims that await a decision, and the attempts that the rules did not allow."""
    failed = partial(FailedCheck, assessment_id=awards.assessment.id)
    for code, standing in rulings_in_force(awards.inputs.rulings).items():
        for component in pending_claims(standing):
            *_, claim = (ruling for ruling in standing if ruling.component == component)
            yield failed(
                code=CheckCode.PENDING_MITIGATION,
                subject=str(claim.logged and claim.logged.id),
                candidate=code,
                reason=f"Mitigation is pending for candidate {code} in {component}.",
                remedy=phrase("Uphold it with {decide() void}, or else use {reject}."),
            )
    for place in range(len(awards.inputs.rounds)):
        yield from _failed_in_forms(awards, place)
    rules = awards.assessment.rules

    def needs_no_resit(earlier: Scored) -> bool:
        """A pass at a lower minimum may have to be bettered, for the overall score."""
        is_low = earlier.scaled is not None and earlier.scaled < rules.scaled_pass
        return earlier.carried and not (is_low and rules.overall_is_a_hurdle)

    for award in awards.candidates:
        for place, awarded in enumerate(award.components):
            earlier = awards.inputs.entrants[award.candidate].earlier
            is_met = bool(earlier) and any(map(needs_no_resit, earlier[place]))
            why = "although their pass was carried" if is_met else "beyond what the rules allow"
            for attempt in attempts_not_allowed(rules, awarded, is_met=is_met):
                yield failed(
                    code=CheckCode.EXTRA_ATTEMPT,
                    subject=f"{place} {attempt.round}",
                    candidate=award.candidate,
                    reason=f"Candidate {award.candidate} sat {awarded.name} in round "
                    f"{attempt.round}, {why}. It has been counted.",
                    remedy=phrase("If it or an earlier one should not count, use {decide() void}."),
                )


def _failed_in_forms(awards: Awards, place: int) -> Iterator[FailedCheck]:
    """A candidate sits one form on each occasion, so anything else may be a misfiled script."""
    inputs, name = awards.inputs, awards.assessment.rules.components[place].name
    failed = partial(FailedCheck, assessment_id=awards.assessment.id)
    held = [round for round in inputs.rounds[place] if round.results]
    occasions, rulings = occasions_of(inputs, place), rulings_in_force(inputs.rulings)
    for award in (
        awards.candidates if len(set(occasions.values())) < len(inputs.rounds[place]) else ()
    ):
        code, attempts = award.candidate, award.components[place].attempts
        this_year = [attempt for attempt in attempts if not attempt.earlier_cohort]
        marked = Counter(
            occasions[a.round] for a in this_year if a.marks is not None and not a.void
        )
        for occasion in (occasion for occasion, forms in marked.items() if forms > 1):
            yield failed(
                code=CheckCode.EXTRA_ATTEMPT,
                subject=f"{place} forms {occasion}",
                candidate=code,
                reason=f"Candidate {code} has marks in several forms of {name}. Each has been "
                "counted as an attempt.",
                remedy=phrase("If one should not count, use {decide() void attempt}."),
            )
        still_void = {occasions[attempt.round] for attempt in this_year if attempt.void}
        for ruling in rulings.get(code, ()):
            voided = {occasions[r.number] for r in held if ruling.voids(r)}
            if (voided - still_void) & marked.keys():
                yield failed(
                    code=CheckCode.LAPSED_VOID,
                    subject=str(ruling.logged and ruling.logged.id),
                    candidate=code,
                    reason=f"The board made an attempt of {code} at {name} void, but their marks "
                    "are in another form, where they count.",
                    remedy=phrase("If those should be void too, say so with {decide() void}."),
                )


def failed_across_years(tx: Transaction, inputs: AwardInputs) -> Iterator[FailedCheck]:
    """Yield what could hide an earlier attempt, or give it to the wrong person."""
    cohort = store.cohorts.candidates(tx, inputs.cohort_id)
    people = [candidate for candidate in cohort if candidate.code in inputs.entrants]
    failed = partial(FailedCheck, assessment_id=inputs.assessment.id, code=CheckCode.IDENTITY)
    for confusion in confusions(tx, people):
        for code in (person.code for person in confusion.candidates if person in people):
            reason = f"Candidate {code} shares a person id with someone who seems to be another."
            yield failed(subject="shared", candidate=code, reason=reason, remedy=SETTLE_IT)
    unlinked = [person.code for person in people if not (person.link or person.erased)]
    for code in unlinked if inputs.assessment.rules.follows else ():
        reason = f"Candidate {code} has no person id, so any earlier attempts cannot be found."
        yield failed(subject="none", candidate=code, reason=reason, remedy=_GIVE_PERSON_IDS)
    yield from failed_in_earlier_years(tx, inputs, people)
