"""Keeping judges' ratings and examiners' global grades, and the empty sheets for them."""

from collections.abc import Sequence
from typing import Any

from itembank import store
from itembank.bank.lookup import choose_sitting
from itembank.bank.standards.methods import rated_methods
from itembank.bank.standards.rating_checks import (
    check_given_once,
    check_not_the_marks,
    checked_angoff,
    checked_ebel,
    checked_grades,
    checked_judgements,
)
from itembank.domain.marks import to_marks
from itembank.domain.rating import JUDGEMENTS, PanelKind, Rating
from itembank.errors import BadOption, Conflict, Problems, need_reason
from itembank.formats.items.markup import words
from itembank.formats.ratings import read_angoff, read_grades, read_rows
from itembank.formats.records import Read
from itembank.formats.saving import Destination
from itembank.formats.sheets import SUFFIXES, table_bytes
from itembank.options import File, Reading, SittingChoice
from itembank.phrases import Call, Field, Together, phrase
from itembank.results.common import Done, Exported
from itembank.store.transaction import Transaction
from itembank.wording import count, listing

_EBEL = ("difficulty", "relevance", "rate")
_JUDGES_ON_A_SHEET = 8


def _panel_for(method: str) -> PanelKind:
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
    kind = _panel_for(method)
    paper = store.exams.paper_named(tx, which.exam)
    if replacing:
        need_reason(reason, Field("replace"))
    elif store.ratings.latest_panel(tx, paper.exam_id, kind):
        raise Conflict(
            f"{paper.exam} already has {kind} ratings.",
            remedy=phrase("Use {replace reason}."),
        )
    problems = Problems(file.name)
    candidates: dict[str, int] = {}
    read: Read[Any]
    if kind is PanelKind.ANGOFF:
        read = read_angoff(file, reading, paper.codes)
        entries = checked_angoff(read.held, paper, problems)
    elif kind is PanelKind.EBEL:
        read = read_rows(file, reading, _EBEL, paper.codes)
        entries = checked_ebel(read.held, paper, problems)
    elif kind is PanelKind.GRADES:
        sitting = choose_sitting(tx, which)
        candidates = store.cohorts.candidate_ids(tx, sitting.keys.cohort_id)
        read = read_grades(file, reading, paper.codes, candidates)
        entries = checked_grades(read.held, paper, candidates, problems)
        check_not_the_marks(entries, store.sittings.marked(tx, sitting), problems)
    else:
        read = read_rows(file, reading, JUDGEMENTS[kind], paper.codes)
        entries = checked_judgements(read.held, problems)
    check_given_once(entries, problems)
    problems.raise_any()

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
    logged = store.log.record(
        tx, f"add-ratings ({kind})", reason=reason, source=file.name, exams=[paper.exam_id]
    )
    store.ratings.add_panel(tx, paper.exam_id, kind, ratings, logged)
    what = count(len(ratings), "rating")
    if judges := sorted({rating.judge for rating in ratings if rating.judge}):
        what = f"the ratings of {count(len(judges), 'judge')} ({listing(judges, 30)})"
    return Done(
        summary=phrase(
            "Stored {} for {}. Now use {}.",
            what,
            paper.exam,
            Together((Call("set_standard"), Field("method", method))),
        ),
        notes=tuple(read.notes),
    )


def export_rating_sheet(
    tx: Transaction, which: SittingChoice, method: str, to: Destination
) -> Exported:
    """An empty sheet that `add_ratings` reads back."""
    kind = _panel_for(method)
    paper = store.exams.paper_named(tx, which.exam)
    judges = [f"judge {number}" for number in range(1, _JUDGES_ON_A_SHEET + 1)]
    rows: list[Sequence[object]]
    if kind is PanelKind.GRADES:
        candidates = store.sittings.marked(tx, choose_sitting(tx, which)).responses.candidates
        rows = [["candidate", *paper.codes], *([candidate] for candidate in candidates)]
    elif kind in JUDGEMENTS:
        rows = [["judge", *JUDGEMENTS[kind]], *([judge] for judge in judges)]
    else:
        rows = [["item", "stem", "max_marks", *(judges if kind is PanelKind.ANGOFF else _EBEL)]]
        for item in paper.items:
            rows.append([item.code, words(item.stem, item), to_marks(item.max_ticks)])
    padded = ([*row, *[""] * (len(rows[0]) - len(row))] for row in rows)
    return Exported(
        file=to.deliver(table_bytes(to.need_suffix(SUFFIXES), padded, "Ratings")),
        summary=f"Wrote an empty {kind} sheet for {paper.exam} to {to}.",
    )
