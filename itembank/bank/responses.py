"""A sitting's marks as they were imported, in memory and in the bank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import func, select

from itembank.measure.arrays import Flags, Ints
from itembank.records import BLANK, Cells, Index
from itembank.store import models
from itembank.store.bulk import fetch, fetch_integers, insert_values
from itembank.store.work import Work

ERASED = "erased-"  # and a number, in place of the id
_UNANSWERED = -(2**62)
_SCRIPTS_AT_ONCE = 200


@dataclass(frozen=True)
class Responses:
    """Arrays of candidates by positions. `ticks` is 0 wherever there is no answer."""

    candidates: Sequence[str]
    ticks: Ints
    presented: Flags
    answered: Flags
    answers: Cells | None = None
    absent: Sequence[str] = ()
    marked_here: bool = False  # by the bank's keys, in this import

    def __len__(self) -> int:
        return len(self.candidates)

    def rows(self, rows: Index) -> "Responses":
        return replace(
            self,
            candidates=[self.candidates[row] for row in np.arange(len(self))[rows]],
            ticks=self.ticks[rows],
            presented=self.presented[rows],
            answered=self.answered[rows],
            answers=self.answers and self.answers.rows(rows),
        )

    @property
    def row_of(self) -> dict[str, int]:
        return {candidate: row for row, candidate in enumerate(self.candidates)}


@dataclass(frozen=True)
class Counts:
    """Successes and failures by position, where no responses survive."""

    successes: Ints
    failures: Ints


def candidate_ids(work: Work, cohort_id: int) -> dict[str, int]:
    query = select(models.Candidate.code, models.Candidate.id).filter_by(cohort_id=cohort_id)
    return {code: candidate_id for code, candidate_id in work.session.execute(query)}  # noqa: C416


def load_counts(work: Work, sitting_id: int) -> Counts:
    table = models.ImportedCount
    query = select(table.successes, table.failures).filter_by(sitting_id=sitting_id)
    return Counts(*fetch_integers(work.connection, query.order_by(table.position)))


def load_responses(
    work: Work, sitting_id: int, items: int, *, answers: bool = False, as_of: int | None = None
) -> Responses:
    """With `as_of`, a log id, those whose marks came in later are left out."""
    attendance, response = models.Attendance, models.Response
    roll = work.session.execute(
        select(attendance.id, attendance.log_id, attendance.marks_log_id, models.Candidate.code)
        .join(models.Candidate, models.Candidate.id == attendance.candidate_id)
        .where(attendance.sitting_id == sitting_id)
        .order_by(attendance.id)
    ).all()
    came = [attendance.sitting_id == sitting_id]
    if as_of is not None:
        came.append(attendance.marks_log_id <= as_of)
    present = [r for r in roll if r.marks_log_id and (as_of is None or r.marks_log_id <= as_of)]
    ids = np.array([row.id for row in present], np.int64)
    own = response.attendance_id.in_(select(attendance.id).where(*came))
    place = (response.attendance_id, response.position)
    query = select(*place, func.coalesce(response.ticks, _UNANSWERED)).where(own)
    who, position, given = fetch_integers(work.connection, query)
    at = np.searchsorted(ids, who), position - 1
    ticks = np.zeros((len(ids), items), np.int64)
    presented, answered = np.zeros((2, *ticks.shape), bool)
    presented[at], answered[at] = True, given != _UNANSWERED
    ticks[at] = np.where(given == _UNANSWERED, 0, given)
    chosen = None
    if answers:
        codes = np.zeros(ticks.shape, np.int32)
        index = {BLANK: 0}
        letters = select(*place, response.answer).where(own, response.answer.is_not(None))
        for batch in fetch(work.connection, letters):
            whose, positions, texts = zip(*batch, strict=True)
            at = np.searchsorted(ids, whose), np.array(positions) - 1
            codes[at] = [index.setdefault(text, len(index)) for text in texts]
        chosen = Cells(codes, list(index)) if len(index) > 1 else None
    there = set(ids.tolist())
    absent = [r.code for r in roll if r.id not in there and (as_of is None or r.log_id <= as_of)]
    return Responses([row.code for row in present], ticks, presented, answered, chosen, absent)


def store_responses(work: Work, attendance_ids: Ints, responses: Responses) -> None:
    columns = ["attendance_id", "position", "ticks", *(["answer"] if responses.answers else [])]
    width = len(columns)
    texts = np.array([None, *responses.answers.texts[1:]] if responses.answers else [], object)
    for start in range(0, len(responses), _SCRIPTS_AT_ONCE):
        row, column = np.nonzero(responses.presented[start : start + _SCRIPTS_AT_ONCE])
        row += start
        values: list[object] = [None] * (len(row) * width)
        values[0::width] = attendance_ids[row].tolist()
        values[1::width] = (column + 1).tolist()
        values[2::width] = responses.ticks[row, column].tolist()
        for unanswered in np.flatnonzero(~responses.answered[row, column]).tolist():
            values[unanswered * width + 2] = None
        if responses.answers:
            values[3::width] = texts[responses.answers.codes[row, column]].tolist()
        insert_values(work.connection, "response", columns, values)
