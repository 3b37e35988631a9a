"""Keeping judges' ratings and examiners' global grades."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from itembank import store
from itembank.bank.lookup import choose_sitting
from itembank.bank.roll import hold_to_cohort
from itembank.bank.standards.chosen import take_figures_after
from itembank.bank.standards.methods import rated_methods
from itembank.bank.standards.rating_checks import (
    by_question_number,
    check_given_once,
    check_not_the_marks,
    checked_angoff,
    checked_ebel,
    checked_grades,
    checked_judgements,
    without_other_items,
)
from itembank.domain.exam import Paper
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.rating import JUDGEMENTS, PanelKind, Rating, grade_scale
from itembank.errors import BadOption, Conflict, Problems, need_reason
from itembank.formats.ratings import read_angoff, read_grades, read_rows
from itembank.formats.records import RatingEntry, Read
from itembank.options import File, Reading, SittingChoice
from itembank.phrases import Call, Field, Together, joined, phrase
from itembank.results.common import Done
from itembank.store.transaction import Transaction
from itembank.wording import count, listing

EBEL = ("difficulty", "relevance", "rate")
_REPLACE = phrase("Use {replace reason}.")


def panel_for(method: str) -> PanelKind:
    if method not in rated_methods():
        methods = listing(rated_methods(), last="or")
        raise BadOption(phrase("For ratings, {method} must be {}, not {}.", methods, method))
    return rated_methods()[method]


def add_ratings(
    tx: Transaction,
    which: SittingChoice,
    method: str,
    file: File,
    reading: Reading,
    replacing: bool,
    reason: str | None,
) -> Done:
    kind = panel_for(method)
    paper = store.exams.paper_named(tx, which.exam)
    graded = None
    if kind is PanelKind.GRADES:
        graded = store.sittings.marked(tx, choose_sitting(tx, which))
    if replacing:
        need_reason(reason, Field("replace"))
    elif graded and store.ratings.latest_grades(tx, graded.sitting):
        raise Conflict(f"{graded.sitting} already has global grades.", remedy=_REPLACE)
    elif not graded and store.ratings.latest_panel(tx, paper.exam_id, kind):
        raise Conflict(f"{paper.exam} already has {kind} ratings.", remedy=_REPLACE)
    problems = Problems(file.name)
    candidates: dict[str, int] = {}
    read: Read[Any]
    if kind is PanelKind.ANGOFF:
        read = by_question_number(read_angoff(file, reading, paper.codes), paper, problems)
        known = store.items.by_code(tx, {rating.item for rating in read.held})
        read = without_other_items(read, paper, known)
        entries = checked_angoff(read.held, paper, problems)
    elif kind is PanelKind.EBEL:
        read = read_rows(file, reading, EBEL, paper.codes)
        entries = checked_ebel(read.held, paper, problems)
    elif graded:
        candidates = store.cohorts.candidate_ids(tx, graded.sitting.keys.cohort_id)
        read = read_grades(file, reading, paper.codes, candidates)
        hold_to_cohort(tx, graded.sitting.keys.cohort_id, file.name, read.claims)
        entries = checked_grades(read.held, paper, candidates, bool(reason), problems)
        check_not_the_marks(entries, graded, problems)
    else:
        read = read_rows(file, reading, JUDGEMENTS[kind], paper.codes)
        entries = checked_judgements(read.held, problems)
    check_given_once(entries, problems)
    problems.raise_any()
    if graded and not replacing:
        _check_same_grades(entries, graded)

    version_ids = dict(zip(paper.codes, paper.version_ids, strict=True))
    ratings = [
        Rating(
            measure=entry.measure,
            value=entry.value,
            judge=entry.judge or None,
            version_id=version_ids.get(entry.item),
            candidate_id=candidates.get(entry.candidate),
        )
        for entry in entries
    ]
    _, done = store_ratings(tx, paper, kind, method, ratings, reason, file.name, graded)
    return replace(done, notes=tuple(read.notes))


def store_ratings(
    tx: Transaction,
    paper: Paper,
    kind: PanelKind,
    method: str,
    ratings: Sequence[Rating],
    reason: str | None,
    source: str | None = None,
    graded: MarkedSitting | None = None,
) -> tuple[int, Done]:
    """Store them as the exam's latest panel, and return its id."""
    logged = store.log.record(
        tx,
        f"add-ratings ({kind})",
        reason=reason,
        for_the_board=not graded,
        source=source,
        exams=[paper.exam_id],
    )
    if graded:
        sitting = graded.sitting
        store.log.tie(tx, logged, sitting.keys.cohort_id, store.responses.entered(tx, sitting))
    panel_id = store.ratings.add_panel(
        tx, paper.exam_id, kind, ratings, logged, graded.sitting if graded else None
    )
    what = count(len(ratings), "rating")
    if judges := sorted({rating.judge for rating in ratings if rating.judge}):
        what = f"the ratings of {count(len(judges), 'judge')} ({listing(judges, 30)})"
    sat = [graded.sitting] if graded else store.sittings.of_exam(tx, paper.exam_id)
    taken = [note for sitting in sat for note in take_figures_after(tx, sitting, logged)]
    next_step = phrase("Now use {}.", Together((Call("set_standard"), Field("method", method))))
    summary = joined(
        " ",
        f"Stored {what} for {graded.sitting if graded else paper.exam}.",
        *(taken or [next_step]),
    )
    return panel_id, Done(summary=summary)


def _check_same_grades(entries: Sequence[RatingEntry], marked: MarkedSitting) -> None:
    """The file that brought the marks may have brought its grades too."""
    graded = [mark for mark in marked.responses.examiner_marks if mark.grade]
    scale, codes = grade_scale({mark.grade or "" for mark in graded})[0], marked.paper.codes
    stored = {(mark.candidate, codes[mark.column]): scale[mark.grade or ""] for mark in graded}
    if any(
        stored.get((entry.candidate, entry.item), entry.value) != entry.value for entry in entries
    ):
        raise Conflict(f"{marked.sitting} came with other global grades.", remedy=_REPLACE)
