"""Where the year's work stands."""

from dataclasses import dataclass
from enum import StrEnum

from itembank.results.common import Result, SittingName


class Stage(StrEnum):
    DRAFT = "draft"
    AWAITING_MARKS = "awaiting_marks"
    NEEDS_STANDARD = "needs_standard"
    MARKED = "marked"
    PUBLISHED = "published"
    CHANGED = "changed_since_published"
    HISTORY = "history"


@dataclass(frozen=True, kw_only=True)
class ExamStatus:
    """One sitting, or with no `cohort` an exam that has none."""

    exam: str
    cohort: str | None
    date: str | None
    resit: bool
    series: str | None
    assessment: str | None
    stage: Stage
    next: str | None
    published_with: tuple[SittingName, ...] = ()  # the other papers of its round
    round: int | None = None


@dataclass(frozen=True, kw_only=True)
class AssessmentStatus:
    assessment: str
    cohort: str | None = None
    stage: Stage
    awaiting: tuple[str, ...]  # the components that have not been sat
    next: str | None = None


@dataclass(frozen=True, kw_only=True)
class Status(Result):
    items: int
    exams: tuple[ExamStatus, ...]
    assessments: tuple[AssessmentStatus, ...]
    unsettled: tuple[str, ...]  # what a person must settle, each with the way to do it
    next: str | None  # in a bank that has no exam yet
