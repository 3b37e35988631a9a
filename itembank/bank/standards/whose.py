"""Which standard a sitting is held to. One cohort's marks set another's only if told to."""

from itembank import store
from itembank.bank.standards.first_sits import own_first_sit_instead
from itembank.domain.exam import Exam, Paper
from itembank.domain.sitting import Sitting
from itembank.domain.standard import SourceRole, StoredStandard
from itembank.errors import Conflict, ItembankError, NotFound, Problem
from itembank.options import split_names
from itembank.phrases import Call, Field, Together, phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing

WHOSE_MARKS = phrase(
    "Say whose marks set it with {cohorts}, or give each cohort its own figure with {per_cohort}."
)


def standard_of(tx: Transaction, sitting: Sitting) -> StoredStandard | None:
    standard = store.standards.find(tx, sitting.keys.exam_id, sitting.keys.cohort_id)
    if standard is None or _rivals(tx, standard, sitting) or _resat_instead(tx, standard, sitting):
        return None
    return standard


def need_standard_of(tx: Transaction, sitting: Sitting) -> StoredStandard:
    standard = store.standards.find(tx, sitting.keys.exam_id, sitting.keys.cohort_id)
    if standard is None:
        raise no_standard(tx, store.exams.paper(tx, sitting.keys.exam_id), sitting.cohort)
    if rivals := _rivals(tx, standard, sitting):
        raise Conflict(
            f"The standard of {sitting.exam} ({standard.settings.method}) takes its figure from "
            "one cohort's marks, and several have sat it:",
            [Problem(str(rival)) for rival in rivals],
            phrase("{} Use {set_standard() replace reason}.", WHOSE_MARKS),
        )
    if resat := _resat_instead(tx, standard, sitting):
        call = (
            Call("set_standard"),
            Field("exam", sitting.exam),
            Field("for_cohort", sitting.cohort),
        )
        because = Field("replace"), Field("reason")
        raise Conflict(
            f"{sitting.exam} is held to the standard of {standard.settings.reference}, but cohort "
            f"{sitting.cohort} resits {listing(exam.code for exam in resat)}.",
            remedy=phrase("Hold it to theirs, with {}.", Together((*call, *because))),
        )
    return standard


def need_standard(tx: Transaction, paper: Paper) -> StoredStandard:
    """Return the exam's own, whoever sits it."""
    if standard := store.standards.find(tx, paper.exam_id):
        return standard
    raise no_standard(tx, paper, None)


def no_standard(tx: Transaction, paper: Paper, cohort: str | None) -> ItembankError:
    by_cohort = bool(store.standards.in_force(tx, paper.exam_id))
    whose = f" for cohort {cohort}" if cohort and by_cohort else ""
    if by_cohort and cohort is None:
        return NotFound(f"{paper.exam} has a standard for each cohort, and none of its own.")
    if choice := store.standards.chosen(tx, paper.exam_id):
        return NotFound(
            f"The standard of {paper.exam} ({choice.settings.method}) has no figure yet{whose}.",
            remedy=phrase("To see what it is waiting for, use {set_standard()}."),
        )
    call = Call("set_standard"), Field("exam", paper.exam)
    if whose:
        remedy = phrase("Set one first, with {}.", Together((*call, Field("for_cohort", cohort))))
    else:
        remedy = phrase("Set one first, with {}.", Together(call))
    return NotFound(f"{paper.exam} has no standard yet{whose}.", remedy=remedy)


def _rivals(tx: Transaction, standard: StoredStandard, sitting: Sitting) -> list[Sitting]:
    """Return the exam's first sits, if nobody has said whose marks set this sitting's pass mark.

    It stands where it has been published, and for its own cohort if the user saw it when they set
    it, or if the others came much later.
    """
    setters = [source.sitting for source in standard.sources if source.role is SourceRole.MARKS]
    if not setters or standard.settings.cohorts or standard.cohort_id:
        return []
    cohort_id = sitting.keys.cohort_id
    every = store.sittings.of_exam(tx, standard.exam_id)
    first_sits = [other for other in every if not (other.resit or other.counts_only)]
    rivals = {other.keys.cohort_id: other for other in (*setters, *first_sits)}
    if len(rivals) < 2 or all(first_sit.keys.cohort_id != cohort_id for first_sit in first_sits):
        return []
    setter = setters[0]
    others = (first_sit.period for first_sit in first_sits if first_sit.keys.cohort_id != cohort_id)
    came_first = all(
        other.is_after(setter.period) and other.is_far_from(setter.period) for other in others
    )
    is_its_own = setter.keys.cohort_id == cohort_id and (
        standard.terms.chosen is None or came_first
    )
    stands = is_its_own or _is_published_for(tx, standard, cohort_id)
    return [] if stands else sorted(rivals.values(), key=lambda other: other.cohort)


def _is_published_for(tx: Transaction, standard: StoredStandard, cohort_id: int) -> bool:
    return any(
        standard.id in edition.standard_ids for edition in store.editions.headings(tx, cohort_id)
    )


def _resat_instead(tx: Transaction, standard: StoredStandard, sitting: Sitting) -> list[Exam]:
    """Return the first sit of a cohort whose resit is held to that of another course or year."""
    reference = standard.settings.reference
    if not (reference and sitting.resit) or standard.cohort_id:
        return []
    if _is_published_for(tx, standard, sitting.keys.cohort_id):
        return []
    named = (store.exams.find(tx, name) for name in (reference, *split_names([reference])))
    reference_ids = [exam.id for exam in named if exam]
    return store.exams.by_ids(tx, own_first_sit_instead(tx, sitting, reference_ids))
