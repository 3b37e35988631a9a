"""What a board's member or an external examiner sees, says and signs."""

from contextlib import suppress
from dataclasses import replace

from itembank import store
from itembank.bank.assessments.grid import grid_of
from itembank.bank.assessments.reader import AwardsReader
from itembank.bank.decisions.reader import CANNOT_BE_JUDGED
from itembank.bank.exams.exporting import printed_paper
from itembank.bank.staff.users import signed_in
from itembank.domain.correction import in_force
from itembank.domain.staff import Grant, Role
from itembank.errors import BadOption, Conflict
from itembank.options import AssessmentChoice, Reading
from itembank.results.assessments import AssessmentResults
from itembank.results.common import Done
from itembank.results.staff import BoardComment, BoardPaper, BoardView
from itembank.store.board_notes import Note
from itembank.store.transaction import Transaction


def seat_on(tx: Transaction, which: AssessmentChoice) -> Grant | None:
    """Return the user's grant over an assessment and cohort. An officer has one over each."""
    known, cohort = store.assessments.versions(tx, which.name), store.cohorts.find(tx, which.cohort)
    if not (known and cohort):
        return None
    user, scope = signed_in(tx), (known[-1].id, cohort.id)
    if user.is_an_officer:
        return Grant(
            Role.BOARD, None, *scope, papers=store.assessments.get(tx, which.name).rules.exam_ids
        )
    seats = (g for g in user.grants_of(Role.BOARD) if (g.assessment_id, g.cohort_id) == scope)
    return next(seats, None)


def papers_open_to(tx: Transaction, which: AssessmentChoice) -> list[str]:
    exams = store.exams.by_ids(tx, seat.papers if (seat := seat_on(tx, which)) else ())
    return [exam.code for exam in exams if not exam.kind.is_a_single_mark]


def _by_number_alone(results: AssessmentResults) -> AssessmentResults:
    """Cautions can name items, examiners and other cohorts' people, so the office brings those."""
    rules = replace(results.rules, signed=replace(results.rules.signed, reason=None), notes=())
    return replace(
        results,
        rules=rules,
        candidates=tuple(replace(candidate, person=None) for candidate in results.candidates),
        edition=results.edition and replace(results.edition, reason=None),
        signed_off=tuple(replace(signed, reason=None) for signed in results.signed_off),
        cautions=(),
        notes=(),
    )


def board_view(tx: Transaction, which: AssessmentChoice) -> BoardView:
    reader, results = AwardsReader(tx, which), None
    with suppress(*CANNOT_BE_JUDGED):
        results = _by_number_alone(grid_of(reader, reader.chosen(), None, Reading()))
    return BoardView(
        assessment=reader.assessment.name,
        cohort=reader.cohort.code,
        results=results,
        papers=tuple(papers_open_to(tx, which)),
        comments=board_comments(tx, which),
    )


def board_comments(tx: Transaction, which: AssessmentChoice) -> tuple[BoardComment, ...]:
    """Return the user's own, or for an officer everyone's."""
    reader, user = AwardsReader(tx, which), signed_in(tx)
    notes = [
        note
        for note in store.board_notes.notes(tx, reader.assessment.id, reader.cohort.id)
        if not note.edition_id and (user.is_an_officer or note.user_id == user.id)
    ]
    exams = {e.id: e.code for e in store.exams.by_ids(tx, {note.exam_id or 0 for note in notes})}
    items = store.items.names(tx, {note.item_id for note in notes if note.item_id})
    said = {e.id: e.reason for e in store.log.in_full(tx, ids=[note.logged.id for note in notes])}
    return tuple(
        BoardComment(
            by=note.logged.author,
            at=note.logged.when,
            reason=said[note.logged.id],
            exam=exams.get(note.exam_id or 0),
            item=items.get(note.item_id or 0),
        )
        for note in notes
    )


def board_paper(tx: Transaction, which: AssessmentChoice, exam: str) -> BoardPaper:
    paper, cohort = store.exams.paper_named(tx, exam), store.cohorts.get(tx, which.cohort)
    remarks = [
        ["It is a pilot item, and does not count."] * (not counts) for counts in paper.counted
    ]
    for sitting in store.sittings.with_items_corrected(tx, paper.exam_id):
        made = (
            store.corrections.of_sitting(tx, sitting) if sitting.keys.cohort_id == cohort.id else ()
        )
        for correction in in_force(made):
            if correction.whole_item is not None:
                when = f"In the {'resit' if sitting.resit else 'sitting'} of {sitting.date}"
                remarks[correction.whole_item].append(f"{when}: {correction.describe(paper)}.")
    printed = replace(printed_paper(tx, exam), notes=())
    return BoardPaper(printed=printed, remarks=tuple(map(tuple, remarks)))


def comment(
    tx: Transaction, which: AssessmentChoice, exam: str | None, item: str | None, text: str
) -> Done:
    """Comment on the results, on a paper, or on one of its questions."""
    if not text.strip():
        raise BadOption("The comment is empty.")
    reader = AwardsReader(tx, which)
    paper = store.exams.paper_named(tx, exam) if exam else None
    item_id = paper.item_ids[paper.column(item)] if paper and item else None
    about = paper.exam if paper else reader.assessment.name
    _add(
        reader,
        f"board-comment ({about})",
        text,
        exam_id=paper.exam_id if paper else None,
        item_id=item_id,
    )
    return Done(summary="Your comment has gone to the exams office.")


def sign_off(tx: Transaction, which: AssessmentChoice, text: str | None) -> Done:
    """`which` names the edition that they have read, which must be the latest."""
    reader = AwardsReader(tx, which)
    if not reader.editions or which.edition != len(reader.editions):
        raise Conflict("Only the latest published edition can be signed off. Look at that first.")
    edition_id, user = reader.editions[-1].id, signed_in(tx)
    notes = store.board_notes.notes(tx, reader.assessment.id, reader.cohort.id)
    if any((note.edition_id, note.user_id) == (edition_id, user.id) for note in notes):
        raise Conflict(f"You have already signed off edition {which.edition}.")
    _add(
        reader,
        f"sign-off ({reader.assessment.name}, edition {which.edition})",
        text,
        edition_id=edition_id,
    )
    return Done(summary=f"Your sign-off is recorded with edition {which.edition}.")


def _add(reader: AwardsReader, action: str, text: str | None, **about: int | None) -> None:
    """A comment may be about a candidate, so only a sign-off's remarks are for the board."""
    tx, cohort_id, is_a_sign_off = reader.tx, reader.cohort.id, "edition_id" in about
    logged = store.log.record(
        tx, action, reason=text, for_the_board=is_a_sign_off, cohort=cohort_id
    )
    note = Note(logged, signed_in(tx).id, reader.assessment.id, cohort_id, **about)
    store.board_notes.add(tx, note)
