"""A sitting's global grades: those that came with its marks, or those added since."""

from dataclasses import dataclass

import numpy as np

from itembank import store
from itembank.domain.arrays import Floats
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.rating import GRADE_WORDS, NO_GRADE, grade_scale, grade_value
from itembank.errors import NoAnswer
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import fold


@dataclass(frozen=True)
class Grades:
    values: Floats  # candidates by stations, with NaN for none; of several examiners', the mean
    in_words: bool

    def borderline(self, named: str | None) -> float:
        grade = grade_value(named or ("borderline" if self.in_words else ""))
        if grade is None:
            raise NoAnswer(
                phrase("This method needs {borderline_grade}, the grade that means borderline.")
            )
        return grade


def has_grades(tx: Transaction, marked: MarkedSitting) -> bool:
    return bool(_given(tx, marked))


def _given(tx: Transaction, marked: MarkedSitting) -> list[tuple[int, int, str]]:
    """Each one's row, column and text."""
    row_of = marked.responses.row_of
    with_the_marks = [
        (row_of[mark.candidate], mark.column, mark.grade)
        for mark in marked.responses.examiner_marks
        if mark.grade and fold(mark.grade) not in NO_GRADE
    ]
    panel = store.ratings.latest_grades(tx, marked.sitting)
    if panel is None or (with_the_marks and panel[1] < marked.sitting.keys.log_id):
        return with_the_marks
    ids = store.cohorts.candidate_ids(tx, marked.sitting.keys.cohort_id)
    rows = {ids[candidate]: row for candidate, row in row_of.items() if candidate in ids}
    columns = {version_id: column for column, version_id in enumerate(marked.paper.version_ids)}
    return [
        (rows[rating.candidate_id], columns[rating.version_id], rating.value)
        for rating in store.ratings.of_panel(tx, panel[0])
        if rating.candidate_id in rows and rating.version_id in columns
    ]


def grades_of(tx: Transaction, marked: MarkedSitting) -> Grades:
    if not (given := _given(tx, marked)):
        raise NoAnswer(
            phrase(
                "This method needs the examiners' global grades: give them in the file of marks, "
                "or with {add_ratings()}."
            )
        )
    rows, columns, texts = zip(*given, strict=True)
    scale, faults = grade_scale(texts)
    if faults:
        raise NoAnswer(
            phrase(
                "The global grades cannot be used: {} Give them again with "
                "{add_ratings() replace reason}.",
                next(iter(faults.values())),
            )
        )
    value = {text: grade_value(grade) for text, grade in scale.items()}
    sums, counts = np.zeros((2, *marked.responses.ticks.shape))
    np.add.at(sums, (rows, columns), np.array([value[text] for text in texts], float))
    np.add.at(counts, (rows, columns), 1)
    in_words = bool(GRADE_WORDS.keys() & scale.values())
    return Grades(sums / np.where(counts, counts, np.nan), in_words)
