"""The stage that each exam and assessment has reached, and what comes next."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence

from itembank import store
from itembank.bank.analysis.unsettled import unsettled
from itembank.bank.assessments.reader import AwardsReader
from itembank.bank.assessments.rounds import rounds_of
from itembank.bank.decisions.reader import ResultsReader
from itembank.bank.standards.whose import standard_of
from itembank.bank.taken import assessments_taken, cohorts_taking
from itembank.domain.assessment import Assessment
from itembank.domain.exam import Exam
from itembank.domain.exam_kind import ExamKind
from itembank.domain.round import Look, Round
from itembank.domain.sitting import Sitting
from itembank.options import AssessmentChoice
from itembank.phrases import Call, Field, Phrase, Together
from itembank.results.common import SittingName
from itembank.results.status import AssessmentStatus, ExamStatus, Stage, Status
from itembank.store.transaction import Transaction

# Marks with no standard that are older than this were loaded as history.
_LIVE_FOR = dt.timedelta(days=365)


def _command(call: str, **fields: str | None) -> str:
    given = (Field(name, value or None) for name, value in fields.items() if value is not None)
    return Phrase(Together((Call(call), *given)))


def status(tx: Transaction) -> Status:
    sittings, assessments = store.sittings.current(tx), store.assessments.current(tx)
    by_exam = defaultdict(list)
    for sitting in sittings:
        by_exam[sitting.keys.exam_id].append(sitting)
    taken = assessments_taken(tx, sittings)
    with_standard, waiting = store.standards.exams_with_one(tx), store.standards.exams_waiting(tx)
    exams = []
    cohort_ids = dict.fromkeys(sitting.keys.cohort_id for sitting in sittings)
    readers = {n: ResultsReader(tx, n, for_the_board=False) for n in cohort_ids}
    for exam in store.exams.everything(tx):
        assessment = _part_of(exam, assessments)
        if not by_exam[exam.id]:
            exams.append(_unsat(exam, exam.id in with_standard | waiting, assessment))
        for sitting in by_exam[exam.id]:
            reader = readers[sitting.keys.cohort_id]
            wanted = bool(assessment) or exam.id in waiting
            rounds = _rounds_with(reader, sitting)
            is_published = any(reader.record.is_published(round) for round, _ in rounds)
            has_one = is_published or (exam.id in with_standard and bool(standard_of(tx, sitting)))
            stage = _stage(reader, sitting, rounds, has_one, wanted)
            theirs = _part_of(exam, taken[sitting.keys.cohort_id]) or assessment
            exams.append(_sat(sitting, stage, len(by_exam[exam.id]) > 1, theirs, rounds))
    items = store.items.count(tx)
    begin = None if exams else _command("assemble" if items else "add_items")
    return Status(
        items=items,
        exams=tuple(sorted(exams, key=lambda status: status.date or "9999")),
        assessments=tuple(
            row
            for stored in assessments
            for row in _cohorts(tx, stored, cohorts_taking(stored, sittings, taken))
        ),
        unsettled=tuple(unsettled(tx, readers.values())),
        next=begin,
    )


def _part_of(exam: Exam, assessments: Sequence[Assessment]) -> Assessment | None:
    return next((a for a in reversed(assessments) if exam.id in a.rules.exam_ids), None)


def _unsat(exam: Exam, has_standard: bool, assessment: Assessment | None) -> ExamStatus:
    step = _command("set_standard", exam=exam.code)
    is_ready = has_standard or exam.kind is ExamKind.PROGRESS_TEST
    if is_ready:
        step = _command(
            "classify_file" if has_standard else "add_cohort", exam=exam.code, cohort=""
        )
    return ExamStatus(
        exam=exam.code,
        cohort=None,
        date=exam.date,
        resit=False,
        series=exam.series,
        assessment=assessment.name if assessment else None,
        stage=Stage.AWAITING_MARKS if is_ready else Stage.DRAFT,
        next=step,
    )


def _rounds_with(reader: ResultsReader, sitting: Sitting) -> list[tuple[Round, Look]]:
    """Return each look that a sitting counts in, that of the fewest papers first."""
    live = sorted(reader.record.live_rounds, key=lambda round: len(round.exam_ids))
    first = [(round, Look.FIRST) for round in live if round.has_paper(sitting)]
    return first or [(round, Look.SECOND) for round in reader.completed_by(sitting)]


def _stage(
    reader: ResultsReader,
    sitting: Sitting,
    looks: Sequence[tuple[Round, Look]],
    has_standard: bool,
    wanted: bool,
) -> Stage:
    if sitting.counts_only:
        return Stage.HISTORY
    if not has_standard:
        old = sitting.period.first < dt.date.today() - _LIVE_FOR
        needs_none = old or sitting.kind is ExamKind.PROGRESS_TEST
        return Stage.HISTORY if needs_none and not wanted else Stage.NEEDS_STANDARD
    record = reader.record
    published = [
        (r, look)
        for round, look in looks
        for r in record.published_rounds(round)
        if record.headings(r, look)
    ]
    if not published:
        return Stage.MARKED
    changed = len(published) < len(looks) or any(reader.is_stale(*edition) for edition in published)
    return Stage.CHANGED if changed else Stage.PUBLISHED


def _sat(
    sitting: Sitting,
    stage: Stage,
    several: bool,
    assessment: Assessment | None,
    looks: Sequence[tuple[Round, Look]],
) -> ExamStatus:
    partners = [paper for round, _ in looks[:1] for paper in round.papers if paper != sitting]
    which = {"exam": sitting.exam}
    if several:
        which |= {"cohort": sitting.cohort} | (
            {"resit": "", "date": sitting.date} if sitting.resit else {}
        )
    look = "classify" if sitting.kind.is_a_single_mark else "review"
    steps = {
        Stage.NEEDS_STANDARD: _command("set_standard", exam=sitting.exam),
        # An assessment publishes its components.
        Stage.MARKED: _command(look if assessment else "publish", **which),
        Stage.CHANGED: None if assessment else _command("publish", **which, reason=""),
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
        round=looks[0][0].number if looks else None,
        published_with=tuple(
            SittingName(
                exam=partner.exam, cohort=partner.cohort, date=partner.date, resit=partner.resit
            )
            for partner in partners
        ),
    )


def _cohorts(
    tx: Transaction, assessment: Assessment, cohorts: Sequence[str]
) -> Iterator[AssessmentStatus]:
    name, components = assessment.name, assessment.rules.components
    if not cohorts:
        awaited = tuple(component.name for component in components)
        yield AssessmentStatus(assessment=name, stage=Stage.AWAITING_MARKS, awaiting=awaited)
    for cohort in cohorts:
        reader = AwardsReader(tx, AssessmentChoice(name, cohort))
        awaited = tuple(
            component.name
            for component in components
            if not any(round.is_complete for round in rounds_of(reader.rounds, component))
        )
        which = {"assessment": name, "cohort": cohort}
        stage, step = Stage.MARKED, _command("publish_assessment", **which)
        if reader.is_stale:
            stage, step = Stage.CHANGED, _command("publish_assessment", **which, reason="")
        elif reader.editions:
            stage, step = Stage.PUBLISHED, _command("assessment_feedback", **which, output="")
        elif awaited:
            stage = Stage.AWAITING_MARKS
        yield AssessmentStatus(
            assessment=name,
            cohort=cohort,
            stage=stage,
            awaiting=awaited,
            next=None if stage is Stage.AWAITING_MARKS else step,
        )
