"""Carrying out a planned import, under the write lock."""

from dataclasses import replace

import numpy as np
from sqlalchemy import select, update

from itembank.bank import exams, versioning
from itembank.bank.counts import recount
from itembank.bank.importing.comparing import digest
from itembank.bank.importing.planning import Plan
from itembank.bank.lookup import SittingRow
from itembank.bank.marked import Marked
from itembank.bank.papers import Paper, with_images
from itembank.bank.responses import Counts, Responses, candidate_ids, store_responses
from itembank.measure.arrays import Ints
from itembank.records import ResultsFile
from itembank.store import models
from itembank.store.bulk import insert_rows
from itembank.store.work import Work
from itembank.wording import fold

_ACTIONS = {
    "added": "add-cohort",
    "appended": "append-candidates",
    "completed": "complete-sitting",
    "replaced": "replace-sitting",
}


def store_import(work: Work, plan: Plan) -> Marked:
    if plan.stored == "unchanged":
        return plan.marked
    action = _ACTIONS[plan.stored] + (" (overruled)" if plan.options.overrule else "")
    entry = work.log(action, reason=plan.options.reason, source=plan.file.source)
    paper = _store_paper(work, plan, entry)
    sitting = _store_sitting(work, plan, paper, entry)
    work.about(entry, exams=[paper.exam_id], cohort=sitting.cohort_id)
    data = plan.to_insert
    if isinstance(data, Counts):
        rows = enumerate(zip(data.successes.tolist(), data.failures.tolist(), strict=True), 1)
        columns = ("sitting_id", "position", "successes", "failures")
        insert_rows(
            work.connection, "imported_count", columns, ((sitting.id, n, *r) for n, r in rows)
        )
    elif data is not None and isinstance(plan.file, ResultsFile):
        _store_candidates(work, plan.file, sitting.cohort_id)
        store_responses(work, _attend(work, sitting, data, entry), data)
    if plan.answers_to_attach:
        _attach(work, sitting, plan.answers_to_attach)
    marked = replace(plan.marked, sitting=sitting, paper=paper)
    if data is not None:
        recount(work, marked)
    return marked


def _store_paper(work: Work, plan: Plan, entry: models.Log) -> Paper:
    paper, revisions = plan.matching.paper, plan.matching.revisions
    # Rewriting an item to fill in its key must not lose its pictures.
    keyed = [revision.version for revision in revisions if revision.kind == "updated"]
    pictured = iter(with_images(work, keyed))
    revisions = [
        replace(r, version=next(pictured)) if r.kind == "updated" else r for r in revisions
    ]
    if not paper.exam_id:
        return exams.create(work, entry, paper.exam, revisions)[0]
    versioning.store(work, revisions)
    work.about(entry, items=(version.item_id for version in keyed))
    return paper


def _store_sitting(work: Work, plan: Plan, paper: Paper, entry: models.Log) -> SittingRow:
    sitting, cohort_id = plan.marked.sitting, plan.marked.sitting.cohort_id
    if not cohort_id:
        work.add(cohort := models.Cohort(code=sitting.cohort, folded=fold(sitting.cohort)))
        cohort_id = cohort.id
    row = work.session.get_one(models.Sitting, sitting.id) if sitting.id else None
    if row is not None and plan.stored == "replaced":
        row.status = "superseded"
        work.session.flush()
    if row is None or plan.stored == "replaced":
        row = models.Sitting(
            exam_id=paper.exam_id,
            cohort_id=cohort_id,
            resit=sitting.resit,
            counts_only=sitting.counts_only,
            origin_id=sitting.origin_id or None,
            log_id=entry.id,
        )
    row.first_day, row.last_day = sitting.period.first, sitting.period.last
    row.date_assumed = sitting.date_assumed
    row.digest = digest(plan.marked.imported)
    work.add(row)
    return replace(
        sitting, id=row.id, exam_id=paper.exam_id, cohort_id=cohort_id, log_id=row.log_id
    )


def _store_candidates(work: Work, file: ResultsFile, cohort_id: int) -> None:
    known = {
        c.code: c
        for c in work.session.scalars(select(models.Candidate).filter_by(cohort_id=cohort_id))
    }
    new = []
    for script in file.scripts:
        if candidate := known.get(script.candidate):
            candidate.name = candidate.name or script.name or None
            candidate.person = candidate.person or script.person or None
        else:
            new.append(
                (cohort_id, script.candidate, script.name or None, script.person or None, False)
            )
    insert_rows(
        work.connection, "candidate", ("cohort_id", "code", "name", "person", "erased"), new
    )


def _attendance_ids(work: Work, sitting: SittingRow) -> dict[str, int]:
    query = select(models.Candidate.code, models.Attendance.id).join(
        models.Attendance, models.Attendance.candidate_id == models.Candidate.id
    )
    rows = work.session.execute(query.where(models.Attendance.sitting_id == sitting.id))
    return {code: attendance_id for code, attendance_id in rows}  # noqa: C416


def _attend(work: Work, sitting: SittingRow, data: Responses, entry: models.Log) -> Ints:
    """Record who was there and who was not, and return the attendance ids of those who were."""
    ids = candidate_ids(work, sitting.cohort_id)
    was_absent = _attendance_ids(work, sitting)
    for code in set(data.candidates) & was_absent.keys():
        work.session.get_one(models.Attendance, was_absent[code]).marks_log_id = entry.id
    rows = [
        *(
            (sitting.id, ids[code], entry.id, entry.id)
            for code in data.candidates
            if code not in was_absent
        ),
        *((sitting.id, ids[code], entry.id, None) for code in data.absent),
    ]
    insert_rows(
        work.connection,
        "attendance",
        ("sitting_id", "candidate_id", "log_id", "marks_log_id"),
        rows,
    )
    attendance = _attendance_ids(work, sitting)
    return np.array([attendance[code] for code in data.candidates], np.int64)


def _attach(work: Work, sitting: SittingRow, data: Responses) -> None:
    attendance = _attendance_ids(work, sitting)
    for row, code in enumerate(data.candidates):
        answers = enumerate(data.answers.row(row) if data.answers else [], 1)
        filled = [
            {"attendance_id": attendance[code], "position": n, "answer": a} for n, a in answers if a
        ]
        if filled:
            work.session.execute(update(models.Response), filled)
