"""Everything that the bank holds on one person."""

from collections.abc import Iterator
from typing import NamedTuple

from itembank import store
from itembank.bank.upkeep.mentions import mentions
from itembank.domain.cohort import Candidate
from itembank.domain.marks import to_marks
from itembank.domain.sitting import Sitting
from itembank.results.history import HeldRecord
from itembank.store.responses import Attendance
from itembank.store.transaction import Transaction
from itembank.wording import marks


class _Fact(NamedTuple):
    kind: str
    value: str
    item: str | None = None


def held_on(tx: Transaction, person: Candidate) -> Iterator[HeldRecord]:
    def record(fact: _Fact, sitting: Sitting | None = None) -> HeldRecord:
        return HeldRecord(
            kind=fact.kind,
            cohort=person.cohort.code,
            exam=sitting.exam if sitting else None,
            date=sitting.date if sitting else None,
            item=fact.item,
            value=fact.value,
        )

    for kind, value in (("id", person.code), ("name", person.name), ("person", person.person)):
        if value:
            yield record(_Fact(kind, value))
    for attendance in store.responses.attendances(tx, [person.id]):
        (sitting,) = store.sittings.by_ids(tx, [attendance.sitting_id])
        for fact in _in_sitting(tx, person, sitting, attendance):
            yield record(fact, sitting)
    for station, grade in store.ratings.grades_of(tx, person.id):
        yield record(_Fact("global grade", grade, station))
    for change in mentions(tx, [person]):
        text = change.reason or change.source
        yield record(_Fact("mention in the log", f"entry {change.id}: {text}"))


def _in_sitting(
    tx: Transaction, person: Candidate, sitting: Sitting, attendance: Attendance
) -> Iterator[_Fact]:
    paper = store.exams.paper(tx, sitting.keys.exam_id)
    codes = paper.codes
    there = "present" if attendance.present else "absent"
    yield _Fact("attendance", f"{there} ({sitting.status} marks)")
    for response in store.responses.script(tx, attendance):
        mark = "unanswered" if response.ticks is None else marks(to_marks(response.ticks))
        if response.answer:
            mark += f" ({response.answer})"
        yield _Fact("mark", mark, codes[response.position - 1])
    for correction in store.corrections.of_sitting(tx, sitting):
        if correction.candidate == person.code and correction.logged:
            yield _Fact("correction", f"{correction.describe(paper)}: {correction.logged.reason}")
    for line in store.editions.lines_for(tx, person.id, sitting):
        result = f"edition {line.edition}: {line.outcome}"
        if line.marks is not None:
            result += f", {marks(line.marks)} marks, {line.decision}"
        yield _Fact("published result", result)
