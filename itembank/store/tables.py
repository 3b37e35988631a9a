"""The tables. Marks are in ticks (see `itembank.domain.marks`); positions count from 1."""

import datetime as dt
from enum import StrEnum
from typing import Annotated, Any

from sqlalchemy import (
    JSON,
    BigInteger,
    CheckConstraint,
    Dialect,
    Double,
    ForeignKey,
    Index,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from itembank.domain.assessment import AwardOutcome, RulingKind
from itembank.domain.correction import CorrectionKind
from itembank.domain.decision import Decision
from itembank.domain.history import Exclusion
from itembank.domain.item import ItemStatus, Marking
from itembank.domain.rating import PanelKind
from itembank.domain.sitting import SittingStatus
from itembank.domain.standard import SourceRole

Id = Annotated[int, mapped_column(primary_key=True)]
Position = Annotated[int, mapped_column(primary_key=True, autoincrement=False)]
Ticks = Annotated[int, mapped_column(BigInteger)]
Document = Annotated[Any, mapped_column(JSON, nullable=False)]


class EnumText(TypeDecorator[StrEnum]):
    """A state, stored as its plain text so that a person can read it in SQL."""

    impl = Text
    cache_ok = True

    def __init__(self, kind: type[StrEnum]) -> None:
        super().__init__()
        self.kind = kind

    def process_result_value(self, value: Any, dialect: Dialect) -> StrEnum | None:
        return None if value is None else self.kind(value)


def points_to(table: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="RESTRICT"), **options)


def unique_where(name: str, condition: str, *columns: str) -> Index:
    # The migrations give PostgreSQL the same condition. Naming it here would load that whole
    # dialect on every start.
    return Index(name, *columns, unique=True, sqlite_where=text(condition))


class Base(DeclarativeBase):
    type_annotation_map = {str: Text, float: Double}  # noqa: RUF012
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )


class Log(Base):
    """One change. Reasons and file names stand only here, so that `erase` can reach them all."""

    __tablename__ = "log"
    id: Mapped[Id]
    at: Mapped[dt.datetime]  # UTC
    author: Mapped[str]
    action: Mapped[str]
    source: Mapped[str | None]
    reason: Mapped[str | None]


class LogSubject(Base):
    __tablename__ = "log_subject"
    id: Mapped[Id]
    log_id: Mapped[int] = points_to("log", index=True)
    exam_id: Mapped[int | None] = points_to("exam")
    cohort_id: Mapped[int | None] = points_to("cohort")
    item_id: Mapped[int | None] = points_to("item", index=True)


class Item(Base):
    __tablename__ = "item"
    __table_args__ = (
        unique_where("ix_item_in_bank", "local_exam_id IS NULL", "folded"),
        CheckConstraint("status IN ('active', 'draft', 'held', 'retired')", "status"),
    )
    id: Mapped[Id]
    code: Mapped[str]
    folded: Mapped[str]
    local_exam_id: Mapped[int | None] = points_to("exam")  # set if the code is only a position
    topic: Mapped[str | None] = mapped_column(index=True)
    status: Mapped[ItemStatus] = mapped_column(EnumText(ItemStatus))


class ItemTag(Base):
    __tablename__ = "item_tag"
    item_id: Mapped[int] = points_to("item", primary_key=True)
    tag: Mapped[str] = mapped_column(primary_key=True)


class ItemField(Base):
    __tablename__ = "item_field"
    __table_args__ = (Index(None, "folded", "value"),)
    item_id: Mapped[int] = points_to("item", primary_key=True)
    folded: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    value: Mapped[str]


class ItemWords(Base):
    """Derived: all that an item says, in the form in which it is searched."""

    __tablename__ = "item_words"
    item_id: Mapped[int] = points_to("item", primary_key=True, autoincrement=False)
    words: Mapped[str]


class ItemComment(Base):
    """Its text is the reason in the log."""

    __tablename__ = "item_comment"
    item_id: Mapped[int] = points_to("item", primary_key=True)
    log_id: Mapped[int] = points_to("log", primary_key=True)


class ItemVersion(Base):
    __tablename__ = "item_version"
    __table_args__ = (
        UniqueConstraint("item_id", "number"),
        unique_where("ix_item_version_current", "is_current", "item_id"),
        CheckConstraint("max_ticks > 0 AND penalty_ticks >= 0", "marks"),
        CheckConstraint("marking IN ('all', 'per-option')", "marking"),
    )
    id: Mapped[Id]
    item_id: Mapped[int] = points_to("item")
    number: Mapped[int]
    is_current: Mapped[bool]
    max_ticks: Mapped[Ticks]
    step_ticks: Mapped[Ticks | None]
    key: Mapped[str | None]
    marking: Mapped[Marking] = mapped_column(EnumText(Marking))
    penalty_ticks: Mapped[Ticks]
    kind: Mapped[str | None]
    stem: Mapped[str | None]
    options: Mapped[Document]
    html: Mapped[bool]
    seal: Mapped[str | None]
    lead_in: Mapped[str | None]
    explanation: Mapped[str | None]
    weights: Mapped[Any | None] = mapped_column(JSON(none_as_null=True))


class Wording(Base):
    """What a version said until the change `log_id`, with the key to the options as they stood."""

    __tablename__ = "wording"
    id: Mapped[Id]
    version_id: Mapped[int] = points_to("item_version", index=True)
    log_id: Mapped[int] = points_to("log")
    stem: Mapped[str | None]
    lead_in: Mapped[str | None]
    options: Mapped[Document]
    explanation: Mapped[str | None]
    html: Mapped[bool]
    key: Mapped[str | None]
    weights: Mapped[Any | None] = mapped_column(JSON(none_as_null=True))
    seal: Mapped[str]


class WordingImage(Base):
    __tablename__ = "wording_image"
    wording_id: Mapped[int] = points_to("wording", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class KeyChange(Base):
    """A change to an item's current key, which bears on the sittings that came after it."""

    __tablename__ = "key_change"
    item_id: Mapped[int] = points_to("item", primary_key=True)
    log_id: Mapped[int] = points_to("log", primary_key=True)


class ItemImage(Base):
    __tablename__ = "item_image"
    version_id: Mapped[int] = points_to("item_version", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Exam(Base):
    __tablename__ = "exam"
    id: Mapped[Id]
    code: Mapped[str]
    folded: Mapped[str | None] = mapped_column(unique=True)  # NULL once a draft is deleted
    assembly: Mapped[Any | None] = mapped_column(JSON(none_as_null=True))
    series: Mapped[str | None]  # the exams whose candidates are alike from year to year
    title: Mapped[str | None]
    date: Mapped[str | None]  # when it is planned for: a day or a year
    minutes: Mapped[int | None]  # allowed
    instructions: Mapped[str | None]


class ExamItem(Base):
    __tablename__ = "exam_item"
    __table_args__ = (UniqueConstraint("version_id", "exam_id"),)
    exam_id: Mapped[int] = points_to("exam", primary_key=True)
    position: Mapped[Position]
    version_id: Mapped[int] = points_to("item_version")
    wording_id: Mapped[int | None] = points_to("wording")  # as it was sat, if reworded since


class Cohort(Base):
    __tablename__ = "cohort"
    id: Mapped[Id]
    code: Mapped[str]
    folded: Mapped[str] = mapped_column(unique=True)


class Candidate(Base):
    __tablename__ = "candidate"
    __table_args__ = (UniqueConstraint("cohort_id", "code"),)
    id: Mapped[Id]
    cohort_id: Mapped[int] = points_to("cohort")
    code: Mapped[str]
    name: Mapped[str | None]
    person: Mapped[str | None]
    erased: Mapped[bool] = mapped_column(default=False)


class Sitting(Base):
    """One cohort sitting one exam: an administration."""

    __tablename__ = "sitting"
    __table_args__ = (
        unique_where(
            "ix_sitting_first", "status = 'current' AND NOT resit", "exam_id", "cohort_id"
        ),
        CheckConstraint("status IN ('current', 'superseded', 'withdrawn')", "status"),
    )
    id: Mapped[Id]
    exam_id: Mapped[int] = points_to("exam")
    cohort_id: Mapped[int] = points_to("cohort")
    first_day: Mapped[dt.date]
    last_day: Mapped[dt.date]  # the end of the year, where only the year is known
    date_assumed: Mapped[bool]
    resit: Mapped[bool]
    counts_only: Mapped[bool]
    status: Mapped[SittingStatus] = mapped_column(EnumText(SittingStatus))
    origin_id: Mapped[int | None] = points_to("sitting")  # the first that this one replaces
    digest: Mapped[str] = mapped_column(index=True)  # of the marks alone, to find duplicates
    log_id: Mapped[int] = points_to("log")


class Attendance(Base):
    __tablename__ = "attendance"
    __table_args__ = (UniqueConstraint("sitting_id", "candidate_id"),)
    id: Mapped[Id]
    sitting_id: Mapped[int] = points_to("sitting")
    candidate_id: Mapped[int] = points_to("candidate", index=True)
    log_id: Mapped[int] = points_to("log")
    marks_log_id: Mapped[int | None] = points_to("log")  # when the marks came in; NULL if absent
    seal: Mapped[str | None]  # of the responses
    sat_on: Mapped[dt.date | None]  # for a late candidate, who sat on a day of their own


class Script(Base):
    """One candidate's responses as imported: a code of `width` digits for each position.

    A row for each response would take ten times the space, and most of the time of every command.
    """

    __tablename__ = "script"
    attendance_id: Mapped[int] = points_to("attendance", primary_key=True, autoincrement=False)
    width: Mapped[int]
    codes: Mapped[str]


class ResponseCode(Base):
    """NULL ticks is unanswered. The code 0, for an item that was not presented, has no row."""

    __tablename__ = "response_code"
    sitting_id: Mapped[int] = points_to("sitting", primary_key=True)
    code: Mapped[Position]
    ticks: Mapped[Ticks | None]
    answer: Mapped[str | None]


class Examiner(Base):
    __tablename__ = "examiner"
    id: Mapped[Id]
    name: Mapped[str]
    folded: Mapped[str] = mapped_column(unique=True)
    erased: Mapped[bool]


class ExaminerMark(Base):
    """As imported. The response holds the mark that counts: the agreed one, or else the mean."""

    __tablename__ = "examiner_mark"
    id: Mapped[Id]
    attendance_id: Mapped[int] = points_to("attendance", index=True)
    position: Mapped[int]
    examiner_id: Mapped[int | None] = points_to("examiner")
    agreed: Mapped[bool]
    ticks: Mapped[Ticks]
    grade: Mapped[str | None]
    circuit: Mapped[str | None]
    site: Mapped[str | None]
    comment: Mapped[str | None]
    domains: Mapped[Any | None] = mapped_column(JSON(none_as_null=True))


class ImportedCount(Base):
    __tablename__ = "imported_count"
    sitting_id: Mapped[int] = points_to("sitting", primary_key=True)
    position: Mapped[Position]
    successes: Mapped[int]
    failures: Mapped[int]


class Correction(Base):
    __tablename__ = "correction"
    __table_args__ = (
        CheckConstraint(
            "kind IN ('drop', 'key', 'credit', 'mark', 'set-aside', 'examiners', 'undo')", "kind"
        ),
    )
    id: Mapped[Id]
    sitting_id: Mapped[int] = points_to("sitting", index=True)
    kind: Mapped[CorrectionKind] = mapped_column(EnumText(CorrectionKind))
    position: Mapped[int | None]
    candidate_id: Mapped[int | None] = points_to("candidate")
    version_id: Mapped[int | None] = points_to("item_version")  # with the corrected key
    wording_id: Mapped[int | None] = points_to("wording")  # if that has been reworded since
    ticks: Mapped[Ticks | None]
    log_id: Mapped[int] = points_to("log")


class ExaminerEffect(Base):
    """What a correction takes off an examiner's marks, as a share of each item's maximum."""

    __tablename__ = "examiner_effect"
    correction_id: Mapped[int] = points_to("correction", primary_key=True)
    examiner_id: Mapped[int] = points_to("examiner", primary_key=True)
    share: Mapped[float]


class ItemCount(Base):
    """Derived from responses and corrections, as are `MarkCount` and `Score`."""

    __tablename__ = "item_count"
    sitting_id: Mapped[int] = points_to("sitting", primary_key=True)
    position: Mapped[Position]
    version_id: Mapped[int] = points_to("item_version", index=True)
    in_history: Mapped[bool]  # false if dropped or credited to everyone
    responses: Mapped[int]
    earned_ticks: Mapped[Ticks]  # net of penalties, and no less than 0 in all
    variance: Mapped[float]  # of the share of the item's marks earned
    discrimination: Mapped[float | None]


class MarkCount(Base):
    __tablename__ = "mark_count"
    sitting_id: Mapped[int] = points_to("sitting", primary_key=True)
    position: Mapped[Position]
    ticks: Mapped[Ticks] = mapped_column(primary_key=True)
    responses: Mapped[int]


class Score(Base):
    __tablename__ = "score"
    sitting_id: Mapped[int] = points_to("sitting", primary_key=True)
    candidate_id: Mapped[int] = points_to("candidate", primary_key=True)
    ticks: Mapped[Ticks]
    available_ticks: Mapped[Ticks]
    scale_ticks: Mapped[Ticks | None]  # on the items in history; NULL if papers differed


class Panel(Base):
    """One file of judges' ratings or examiners' grades. The latest of each kind is in force."""

    __tablename__ = "panel"
    id: Mapped[Id]
    exam_id: Mapped[int] = points_to("exam")
    kind: Mapped[PanelKind] = mapped_column(EnumText(PanelKind))
    sitting_id: Mapped[int | None] = points_to("sitting")  # for grades: the first of its lineage
    log_id: Mapped[int] = points_to("log")


class Rating(Base):
    __tablename__ = "rating"
    id: Mapped[Id]
    panel_id: Mapped[int] = points_to("panel", index=True)
    judge: Mapped[str | None]
    version_id: Mapped[int | None] = points_to("item_version")
    candidate_id: Mapped[int | None] = points_to("candidate")
    measure: Mapped[str]
    value: Mapped[str]


class Standard(Base):
    __tablename__ = "standard"
    __table_args__ = (unique_where("ix_standard_current", "NOT superseded", "exam_id"),)
    id: Mapped[Id]
    exam_id: Mapped[int] = points_to("exam")
    method: Mapped[str]
    pass_mark: Mapped[float]
    inputs: Mapped[Document]
    snapshot: Mapped[Document]
    superseded: Mapped[bool] = mapped_column(default=False)
    log_id: Mapped[int] = points_to("log")


class ChosenStandard(Base):
    """Settings that were chosen before the marks, for a method that needs them."""

    __tablename__ = "chosen_standard"
    exam_id: Mapped[int] = points_to("exam", primary_key=True, autoincrement=False)
    snapshot: Mapped[Document]
    log_id: Mapped[int] = points_to("log")


class StandardSource(Base):
    """A sitting that a standard looked at, with its date at the time."""

    __tablename__ = "standard_source"
    standard_id: Mapped[int] = points_to("standard", primary_key=True)
    number: Mapped[Position]
    sitting_id: Mapped[int] = points_to("sitting", index=True)
    first_day: Mapped[dt.date]
    last_day: Mapped[dt.date]
    role: Mapped[SourceRole] = mapped_column(EnumText(SourceRole))
    exclusion: Mapped[Exclusion | None] = mapped_column(EnumText(Exclusion))
    items: Mapped[int]
    responses: Mapped[int] = mapped_column(BigInteger)


class Publication(Base):
    __tablename__ = "publication"
    id: Mapped[Id]
    edition: Mapped[int]
    program_version: Mapped[str]
    snapshot: Mapped[Document]  # all but the candidates
    log_id: Mapped[int] = points_to("log")


class PublicationPaper(Base):
    __tablename__ = "publication_paper"
    publication_id: Mapped[int] = points_to("publication", primary_key=True)
    number: Mapped[Position]
    sitting_id: Mapped[int] = points_to("sitting", index=True)
    standard_id: Mapped[int] = points_to("standard")


class PublishedResult(Base):
    """The figures are NULL for a candidate who was absent or set aside."""

    __tablename__ = "published_result"
    publication_id: Mapped[int] = points_to("publication", primary_key=True)
    number: Mapped[Position]
    candidate_id: Mapped[int] = points_to("candidate", index=True)
    outcome: Mapped[str]
    marks: Mapped[float | None]
    score: Mapped[float | None]
    theta: Mapped[float | None]
    sem: Mapped[float | None]
    p_value: Mapped[float | None]
    p_exact: Mapped[float | None]
    p_competent: Mapped[float | None]
    passed: Mapped[bool | None]
    decision: Mapped[Decision | None] = mapped_column(EnumText(Decision))
    stations_passed: Mapped[int | None]
    restored_marks: Mapped[float | None]  # the maxima of dropped items that count for them
    pass_kept: Mapped[bool | None]  # although the marks no longer give a pass


class Assessment(Base):
    __tablename__ = "assessment"
    id: Mapped[Id]
    code: Mapped[str]
    folded: Mapped[str] = mapped_column(unique=True)


class AssessmentRules(Base):
    """The latest are in force."""

    __tablename__ = "assessment_rules"
    id: Mapped[Id]
    assessment_id: Mapped[int] = points_to("assessment")
    snapshot: Mapped[Document]
    log_id: Mapped[int] = points_to("log")


class Ruling(Base):
    """A decision of the board on one candidate, or the undoing of their latest."""

    __tablename__ = "ruling"
    __table_args__ = (CheckConstraint("kind IN ('void', 'outcome', 'undo')", "kind"),)
    id: Mapped[Id]
    assessment_id: Mapped[int] = points_to("assessment")
    candidate_id: Mapped[int] = points_to("candidate")
    kind: Mapped[RulingKind] = mapped_column(EnumText(RulingKind))
    sitting_id: Mapped[int | None] = points_to("sitting")
    outcome: Mapped[AwardOutcome | None] = mapped_column(EnumText(AwardOutcome))
    log_id: Mapped[int] = points_to("log")


class AssessmentEdition(Base):
    __tablename__ = "assessment_edition"
    id: Mapped[Id]
    rules_id: Mapped[int] = points_to("assessment_rules")
    cohort_id: Mapped[int] = points_to("cohort")
    edition: Mapped[int]
    program_version: Mapped[str]
    snapshot: Mapped[Document]
    log_id: Mapped[int] = points_to("log")


class AssessmentPart(Base):
    """The edition of one round of one component that an assessment's edition rests on."""

    __tablename__ = "assessment_part"
    edition_id: Mapped[int] = points_to("assessment_edition", primary_key=True)
    component: Mapped[Position]
    round: Mapped[Position]
    publication_id: Mapped[int] = points_to("publication")
    follow_up_id: Mapped[int | None] = points_to("publication")


class Award(Base):
    __tablename__ = "award"
    edition_id: Mapped[int] = points_to("assessment_edition", primary_key=True)
    number: Mapped[Position]
    candidate_id: Mapped[int] = points_to("candidate", index=True)
    outcome: Mapped[AwardOutcome] = mapped_column(EnumText(AwardOutcome))
    overall: Mapped[float | None]
    grade: Mapped[str | None]
    snapshot: Mapped[Document]
