"""Finding the first sit whose standard another paper is held to."""

from collections.abc import Collection, Iterable, Sequence

from itembank import store
from itembank.bank.taken import taken_by
from itembank.domain.assessment import Assessment
from itembank.domain.exam import Paper
from itembank.domain.round import Form
from itembank.domain.sitting import Sitting
from itembank.options import split_names
from itembank.store.transaction import Transaction


def forms_resat_by(tx: Transaction, exam_id: int, cohort_ids: Collection[int] = ()) -> list[Form]:
    """Return the first sits of which an exam is a resit, in the assessments of these cohorts.

    If they take none that names it, in the latest year of each assessment that does.
    """
    theirs = (assessment for cohort_id in cohort_ids for assessment in taken_by(tx, cohort_id))
    if naming := [assessment for assessment in theirs if exam_id in assessment.rules.exam_ids]:
        return _resat(exam_id, naming)
    every = sorted(store.assessments.current(tx), key=lambda assessment: assessment.id)
    naming = [assessment for assessment in every if exam_id in assessment.rules.exam_ids]
    if not _resat(exam_id, naming[-1:]):
        return []
    past = {
        earlier.id
        for assessment in naming
        for earlier in assessment.rules.followed_among(every)
        if earlier.id != assessment.id
    }
    return _resat(exam_id, (assessment for assessment in naming if assessment.id not in past))


def _resat(exam_id: int, assessments: Iterable[Assessment]) -> list[Form]:
    forms = (
        form
        for assessment in assessments
        for component in assessment.rules.components
        if any(exam_id in resit for resit in component.resit_forms)
        for form in component.forms
    )
    return list(dict.fromkeys(forms))


def own_first_sit_instead(
    tx: Transaction, resit: Sitting, reference_ids: Collection[int]
) -> list[int]:
    """Return the exams that a cohort resat, if the reference is the first sit of others."""
    exam_id = resit.keys.exam_id
    own = {n for form in _resat(exam_id, taken_by(tx, resit.keys.cohort_id)) for n in form}
    anyones = {n for form in _resat(exam_id, store.assessments.current(tx)) for n in form}
    is_of_others = own.isdisjoint(reference_ids) and not anyones.isdisjoint(reference_ids)
    return sorted(own) if is_of_others else []


def only_resat(tx: Transaction, paper: Paper, sittings: Sequence[Sitting]) -> bool:
    """Return whether its sittings are all resits, or before any, whether the rules say so."""
    return (
        all(sitting.resit for sitting in sittings)
        if sittings
        else bool(forms_resat_by(tx, paper.exam_id))
    )


def papers_named(tx: Transaction, names: str) -> list[Paper]:
    """Return one exam, or several with commas between."""
    several = [names] if store.exams.find(tx, names) else split_names([names]) or [names]
    papers = (store.exams.paper_named(tx, name) for name in several)
    return list({paper.exam_id: paper for paper in papers}.values())


def first_sit_of(tx: Transaction, exam_id: int, cohort_ids: Collection[int]) -> Sitting | None:
    """Return that of one of these cohorts, or else the exam's earliest."""
    every = store.sittings.of_exam(tx, exam_id)
    first_sits = [sitting for sitting in every if not (sitting.resit or sitting.counts_only)]
    of_these_cohorts = (
        first_sit for first_sit in first_sits if first_sit.keys.cohort_id in cohort_ids
    )
    return next(of_these_cohorts, next(iter(first_sits), None))
