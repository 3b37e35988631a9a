"""Finding exams, cohorts, items and sittings by the names that users give them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from sqlalchemy import ColumnElement, select

from itembank.dates import Period, parse_period
from itembank.errors import ItembankError, Problem, UsageError
from itembank.options import Sitting
from itembank.results.common import Signed
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import fold, listing


def checked_name(name: str, noun: str) -> str:
    name = name.strip()
    if not name or len(name) > 200 or not name.isprintable():
        raise UsageError(f"The name of the {noun} must be 1 to 200 printable characters.")
    return name


def split_names(names: Sequence[str]) -> list[str]:
    """Names from an option that can be repeated or given a list with commas."""
    listed = [names] if isinstance(names, str) else names
    return [name.strip() for each in listed for name in each.split(",") if name.strip()]


def unknown(noun: str, name: str, known: Iterable[str]) -> ItembankError:
    near = get_close_matches(name, list(known), cutoff=0.5)
    hint = f"Did you mean {listing(near, last='or')}?" if near else ""
    return ItembankError(f"The bank has no {noun} {name}.", remedy=hint)


def find_exam(work: Work, name: str) -> models.Exam | None:
    return work.session.scalar(select(models.Exam).where(models.Exam.folded == fold(name)))


def get_exam(work: Work, name: str) -> models.Exam:
    if exam := find_exam(work, name):
        return exam
    known = select(models.Exam.code).where(models.Exam.folded.is_not(None))
    raise unknown("exam", name, work.session.scalars(known))


def find_cohort(work: Work, name: str) -> models.Cohort | None:
    return work.session.scalar(select(models.Cohort).where(models.Cohort.folded == fold(name)))


def get_cohort(work: Work, name: str) -> models.Cohort:
    if cohort := find_cohort(work, name):
        return cohort
    raise unknown("cohort", name, work.session.scalars(select(models.Cohort.code)))


def get_item(work: Work, name: str) -> models.Item:
    """An item of the bank, or as `EXAM/Q1` a numbered question of one exam."""
    items = select(models.Item)
    in_bank = models.Item.local_exam_id.is_(None)
    if item := work.session.scalar(items.where(in_bank, models.Item.folded == fold(name))):
        return item
    exam_name, _, code = name.rpartition("/")
    if exam := find_exam(work, exam_name):
        local = items.where(models.Item.local_exam_id == exam.id, models.Item.folded == fold(code))
        if item := work.session.scalar(local):
            return item
    raise unknown("item", name, work.session.scalars(select(models.Item.code).where(in_bank)))


def signed(entry: models.Log) -> dict[str, Any]:
    """The fields of `Signed` for a log row."""
    return vars(Signed(by=entry.author, at=f"{entry.at:%Y-%m-%d %H:%M} UTC", reason=entry.reason))


@dataclass(frozen=True, kw_only=True)
class SittingRow:
    """A sitting, with the names of its exam and cohort. Its ids are 0 until it is stored."""

    exam: str
    cohort: str
    period: Period
    resit: bool
    date_assumed: bool = False
    counts_only: bool = False
    id: int = 0
    origin_id: int = 0
    exam_id: int = 0
    cohort_id: int = 0
    log_id: int = 0

    @property
    def name(self) -> dict[str, Any]:
        """The fields of `SittingName`."""
        return {
            "cohort": self.cohort,
            "exam": self.exam,
            "date": str(self.period),
            "resit": self.resit,
        }

    def name_as(self, exam: str) -> dict[str, Any]:
        """The same for several papers that end with this sitting."""
        return self.name | {"exam": exam}

    def __str__(self) -> str:
        return f"{self.exam}, cohort {self.cohort} ({'resit, ' if self.resit else ''}{self.period})"


def sittings(
    work: Work, *conditions: ColumnElement[bool], current: bool = True
) -> list[SittingRow]:
    """Sittings, oldest first."""
    table = models.Sitting
    query = (
        select(table, models.Exam.code, models.Cohort.code)
        .join(models.Exam, models.Exam.id == table.exam_id)
        .join(models.Cohort, models.Cohort.id == table.cohort_id)
        .where(*conditions, *([table.status == "current"] if current else []))
        .order_by(table.first_day, table.id)
    )
    return [
        SittingRow(
            exam=exam,
            cohort=cohort,
            period=Period(row.first_day, row.last_day),
            resit=row.resit,
            date_assumed=row.date_assumed,
            counts_only=row.counts_only,
            id=row.id,
            origin_id=row.origin_id or row.id,
            exam_id=row.exam_id,
            cohort_id=row.cohort_id,
            log_id=row.log_id,
        )
        for row, exam, cohort in work.session.execute(query)
    ]


def sittings_of(work: Work, exam_id: int) -> list[SittingRow]:
    return sittings(work, models.Sitting.exam_id == exam_id)


def sitting_by_id(work: Work, sitting_id: int) -> SittingRow:
    return sittings(work, models.Sitting.id == sitting_id, current=False)[0]


def choose_sitting(work: Work, which: Sitting) -> SittingRow:
    """The one sitting that fits. A resit is chosen only when asked for, or if it is alone."""
    exam = get_exam(work, which.exam)
    everything = sittings_of(work, exam.id)
    if not everything:
        raise ItembankError(
            f"{exam.code} has not been sat.",
            remedy=f"Give the marks: itembank classify FILE --cohort COHORT --exam {exam.code}",
        )
    period = None if which.date is None else parse_period(which.date)
    found = [
        sitting
        for sitting in everything
        if (which.cohort is None or fold(which.cohort) == fold(sitting.cohort))
        and (period is None or period.overlaps(sitting.period))
        and which.resit in (None, sitting.resit)
    ]
    found = [sitting for sitting in found if not sitting.resit] or found
    if len(found) == 1:
        return found[0]
    raise ItembankError(
        f"{'Several sittings' if found else 'No sitting'} of {exam.code} would fit. It has:",
        [Problem(str(sitting)) for sitting in everything],
        "Choose one with --cohort, --resit or --date.",
    )
