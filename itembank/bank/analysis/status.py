"""The stage that each exam and assessment has reached, and what comes next. It fits nothing."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence

from itembank import store
from itembank.bank.assessments.awards import is_behind
from itembank.bank.assessments.rounds import occasions
from itembank.domain.assessment import Assessment
from itembank.domain.exam import Exam
from itembank.domain.sitting import Sitting
from itembank.phrases import Call, Field, Phrase, Together
from itembank.results.common import SittingName
from itembank.results.status import AssessmentStatus, ExamStatus, Stage, Status
from itembank.store.transaction import Transaction

# Marks with no standard that are older than this were loaded as history.
_LIVE_FOR = dt.timedelta(days=365)


def _command(call: str, *first: Field, **fields: str | None) -> str:
    given = (Field(name, value or None) for name, value in fields.items() if value is not None)
    return Phrase(Together((Call(call), *first, *given)))


def status(tx: Transaction) -> Status:
    sittings, assessments = store.sittings.current(tx), store.assessments.current(tx)
    by_exam = defaultdict(list)
    for sitting in sittings:
        by_exam[sitting.keys.exam_id].append(sitting)
    part_of = {e: a for a in assessments for c in a.rules.components for e in c.every_exam}
    with_standard, waiting = store.standards.exams_with_one(tx), store.standards.exams_waiting(tx)
    exams = []
    for exam in store.exams.everything(tx):
        assessment = part_of.get(exam.id)
        if not by_exam[exam.id]:
            exams.append(_unsat(exam, exam.id in with_standard | waiting, assessment))
        for sitting in by_exam[exam.id]:
            stage = _stage(
                tx, sitting, exam.id in with_standard, bool(assessment) or exam.id in waiting
            )
            published = stage in (Stage.PUBLISHED, Stage.CHANGED)
            partners = store.editions.partners(tx, sitting) if published else []
            exams.append(_sat(sitting, stage, len(by_exam[exam.id]) > 1, assessment, partners))
    items = store.items.count(tx)
    begin = None if exams else _command("assemble" if items else "add_items")
    return Status(
        items=items,
        exams=tuple(sorted(exams, key=lambda each: each.date or "9999")),
        assessments=tuple(row for each in assessments for row in _cohorts(tx, each, sittings)),
        next=begin,
    )


def _unsat(exam: Exam, has_standard: bool, assessment: Assessment | None) -> ExamStatus:
    step = _command("set_standard", exam=exam.code)
    if has_standard:
        step = _command("classify_file", exam=exam.code, cohort="")
    return ExamStatus(
        exam=exam.code,
        cohort=None,
        date=exam.date,
        resit=False,
        series=exam.series,
        assessment=assessment.name if assessment else None,
        stage=Stage.AWAITING_MARKS if has_standard else Stage.DRAFT,
        next=step,
    )


def _stage(tx: Transaction, sitting: Sitting, has_standard: bool, wanted: bool) -> Stage:
    if sitting.counts_only:
        return Stage.HISTORY
    if not has_standard:
        old = sitting.period.first < dt.date.today() - _LIVE_FOR
        return Stage.HISTORY if old and not wanted else Stage.NEEDS_STANDARD
    if not (editions := store.editions.covering(tx, sitting)):
        return Stage.MARKED
    return Stage.CHANGED if store.editions.is_behind(tx, editions[-1]) else Stage.PUBLISHED


def _sat(
    sitting: Sitting,
    stage: Stage,
    several: bool,
    assessment: Assessment | None,
    partners: Sequence[Sitting],
) -> ExamStatus:
    which = {"exam": sitting.exam}
    if several:
        which |= {"cohort": sitting.cohort} | (
            {"resit": "", "date": sitting.date} if sitting.resit else {}
        )
    others = [Field("exam", each.exam) for each in partners]
    steps = {
        Stage.NEEDS_STANDARD: _command("set_standard", exam=sitting.exam),
        # An assessment publishes its components.
        Stage.MARKED: _command("review" if assessment else "publish", **which),
        Stage.CHANGED: None if assessment else _command("publish", *others, **which, reason=""),
    }
    return ExamStatus(
        exam=sitting.exam,
        cohort=sitting.cohort,
        date=sitting.date,
        resit=sitting.resit,
        series=sitting.series,
        assessment=assessment.name if assessment else None,
        stage=stage,
        next=steps.get(stage),
        published_with=tuple(
            SittingName(exam=each.exam, cohort=each.cohort, date=each.date, resit=each.resit)
            for each in partners
        ),
    )


def _cohorts(
    tx: Transaction, assessment: Assessment, sittings: Sequence[Sitting]
) -> Iterator[AssessmentStatus]:
    name, components = assessment.name, assessment.rules.components
    exam_ids = {exam_id for each in components for exam_id in each.every_exam}
    by_cohort = defaultdict(list)
    for sitting in sittings:
        if sitting.keys.exam_id in exam_ids and not sitting.counts_only:
            by_cohort[sitting.keys.cohort_id].append(sitting)
    if not by_cohort:
        awaited = tuple(each.name for each in components)
        yield AssessmentStatus(assessment=name, stage=Stage.AWAITING_MARKS, awaiting=awaited)
    for cohort_id, own in by_cohort.items():
        awaited = tuple(each.name for each in components if not occasions(tx, own, each).complete)
        which = {"assessment": name, "cohort": own[0].cohort}
        stage, step = Stage.MARKED, _command("publish_assessment", **which)
        if editions := store.assessments.editions_of(tx, assessment.id, cohort_id):
            stage, step = Stage.PUBLISHED, _command("assessment_feedback", **which, output="")
            if is_behind(tx, store.assessments.load(tx, editions[-1].id)):
                stage, step = Stage.CHANGED, _command("publish_assessment", **which, reason="")
        elif awaited:
            stage = Stage.AWAITING_MARKS
        yield AssessmentStatus(
            assessment=name,
            cohort=own[0].cohort,
            stage=stage,
            awaiting=awaited,
            next=None if stage is Stage.AWAITING_MARKS else step,
        )
