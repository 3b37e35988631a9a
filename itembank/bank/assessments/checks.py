"""The checks on an assessment as a whole, beside those on each of its rounds."""

import datetime as dt
from collections.abc import Iterator

from itembank import store
from itembank.domain.assessment import AwardInputs
from itembank.domain.checks import CheckCode, FailedCheck
from itembank.domain.round import FIRST_SIT
from itembank.domain.sitting import Sitting
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing

_MOST_OF_A_YEAR = dt.timedelta(days=240)


def failed_checks(tx: Transaction, inputs: AwardInputs) -> Iterator[FailedCheck]:
    """Yield what would leave results incomplete, or marks and decisions without effect."""

    def failed(code: CheckCode, subject: object, reason: str, remedy: str) -> FailedCheck:
        assessment_id = inputs.assessment.id
        return FailedCheck(
            code=code,
            subject=str(subject),
            assessment_id=assessment_id,
            reason=reason,
            remedy=remedy,
        )

    components = inputs.assessment.rules.components
    for place, (component, rounds) in enumerate(zip(components, inputs.rounds, strict=True)):
        if not any(round.results for round in rounds if round.number == FIRST_SIT):
            what = "no first sit" if any(round.results for round in rounds) else "not been sat"
            reason = f"{component.name} has {what}."
            yield failed(CheckCode.NOT_SAT, component.name, reason, "Bring in its marks first.")
        elif unsat := _forms_still_needed(tx, inputs, place):
            reason = (
                f"{component.name} has no marks for {listing(unsat)}, and some have sat no form."
            )
            subject = f"{component.name} {listing(unsat, 100)}"
            yield failed(CheckCode.NOT_SAT, subject, reason, "Bring in its marks first.")
    for sign_off, sitting, other in _sign_offs_of_earlier_years(tx, inputs):
        yield failed(
            CheckCode.NOT_SAT,
            f"{sign_off} {sitting.keys.origin_id}",
            f"{sign_off} would be met by {sitting}, which was this cohort's sign-off in {other}.",
            phrase(
                "For one of this year's own, copy it with {add_exam() like}, and name the copy."
            ),
        )
    sittings = store.sittings.latest_by_origin(tx, inputs.cohort_id)
    named = {exam_id: owner.name for owner in components for exam_id in owner.every_exam}
    for origin_ids in inputs.left_out.waiting:
        papers = [sittings[origin_id] for origin_id in origin_ids]
        yield failed(
            CheckCode.MISSING_PAPER,
            origin_ids,
            f"{listing(papers)} does not count yet: an attempt at "
            f"{named[papers[0].keys.exam_id]} needs all of its papers.",
            phrase("Bring in the others, or put it with them by {set_round()}."),
        )
    for paper in (sittings[origin_id] for origin_id in inputs.left_out.follow_ups):
        if name := named.get(paper.keys.exam_id):
            why = (
                f"no earlier round of {name} that is still without a follow-up called for one "
                "from anyone who sat it"
            )
            remedy = phrase("Latecomers to a follow-up are added to it with {add_cohort() append}.")
        else:
            why = "the rules do not name it as a follow-up"
            remedy = phrase("Give its component a follow_up with {add_assessment() reason}.")
        reason = f"{paper} does not count: {why}."
        yield failed(CheckCode.UNUSED_FOLLOW_UP, paper.keys.origin_id, reason, remedy)
    for ruling in inputs.lapsed_voids:
        yield failed(
            CheckCode.LAPSED_VOID,
            ruling.logged and ruling.logged.id,
            f"The board made an attempt of {ruling.candidate} at {ruling.component} void, but its "
            "papers no longer count, so the decision has no effect.",
            phrase("Take it back and make it anew with {decide()}."),
        )


def _sign_offs_of_earlier_years(
    tx: Transaction, inputs: AwardInputs
) -> Iterator[tuple[str, Sitting, str]]:
    """Yield each that the cohort has had published in another assessment, most of a year before."""
    published = store.assessments.latest_editions(tx)
    others = [
        other
        for other in store.assessments.current(tx)
        if other.id != inputs.assessment.id and (other.id, inputs.cohort_id) in published
    ]
    latest = max(sitting.period.first for look in inputs.looks for sitting in look.sittings)
    for component, rounds in zip(inputs.assessment.rules.components, inputs.rounds, strict=True):
        looks = (look for round in rounds if round.number == FIRST_SIT for look in round.looks)
        for sitting in (s for look in looks for s in look.sittings if component.sign_off):
            naming = (other for other in others if sitting.keys.exam_id in other.rules.exam_ids)
            if (other := next(naming, None)) and latest - sitting.period.last > _MOST_OF_A_YEAR:
                yield component.name, sitting, other.name


def _forms_still_needed(tx: Transaction, inputs: AwardInputs, place: int) -> list[str]:
    """Return the exams of the forms that nobody has sat, unless everyone has sat another."""
    component, rounds = inputs.assessment.rules.components[place], inputs.rounds[place]
    sat = {r.form: r.results.first for r in rounds if r.number == FIRST_SIT and r.results}
    came = {code for look in sat.values() for code in look.set_aside}
    came.update(line.candidate for look in sat.values() for line in look.candidates)
    expected = (c for c, entrant in inputs.entrants.items() if not entrant.may_be_away_from(place))
    unsat = [n for number, form in enumerate(component.forms) if number not in sat for n in form]
    if not unsat or came.issuperset(expected):
        return []
    return [exam.code for exam in store.exams.by_ids(tx, unsat)]
