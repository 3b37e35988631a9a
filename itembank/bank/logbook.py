"""Who did what, when and why."""

from collections import defaultdict

from sqlalchemy import select

from itembank.bank.lookup import get_exam, get_item, signed, sitting_by_id
from itembank.bank.marked import load_amendments
from itembank.bank.papers import load_paper
from itembank.results.common import Log, LogEntry
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import listing, percent


def read_log(work: Work, exam: str | None, item: str | None) -> Log:
    subject = models.LogSubject
    query = select(models.Log).order_by(models.Log.id)
    if exam is not None:
        about = select(subject.log_id).filter_by(exam_id=get_exam(work, exam).id)
        query = query.where(models.Log.id.in_(about))
    if item is not None:
        about = select(subject.log_id).filter_by(item_id=get_item(work, item).id)
        query = query.where(models.Log.id.in_(about))
    subjects = _subjects(work)
    details = _details(work)
    return Log(
        entries=tuple(
            LogEntry(
                number=entry.id,
                action=entry.action,
                subject="; ".join(filter(None, (subjects.get(entry.id), *details[entry.id]))),
                source=entry.source,
                **signed(entry),
            )
            for entry in work.session.scalars(query)
        )
    )


def _subjects(work: Work) -> dict[int, str]:
    subject = models.LogSubject
    rows = work.session.execute(
        select(subject.log_id, models.Exam.code, models.Cohort.code, models.Item.code)
        .outerjoin_from(subject, models.Exam, models.Exam.id == subject.exam_id)
        .outerjoin(models.Cohort, models.Cohort.id == subject.cohort_id)
        .outerjoin(models.Item, models.Item.id == subject.item_id)
        .order_by(subject.id)
    )
    named: dict[int, dict[str, dict[str, None]]] = defaultdict(
        lambda: {"exam": {}, "cohort": {}, "item": {}}
    )
    for log_id, *codes in rows:
        for names, code in zip(named[log_id].values(), codes, strict=True):
            if code is not None:
                names[code] = None
    return {
        log_id: ", ".join(f"{noun} {listing(names, 3)}" for noun, names in nouns.items() if names)
        for log_id, nouns in named.items()
    }


def _details(work: Work) -> dict[int, list[str]]:
    """Read from the rows that each change made, since the log holds no copy of them."""
    details = defaultdict(list)
    standard = models.Standard
    for log_id, method, pass_mark in work.session.execute(
        select(standard.log_id, standard.method, standard.pass_mark)
    ):
        details[log_id].append(f"{method}, {percent(pass_mark, 2)}")
    for sitting_id in work.session.scalars(select(models.Correction.sitting_id).distinct()).all():
        paper = load_paper(work, sitting_by_id(work, sitting_id).exam_id)
        for amendment in load_amendments(work, sitting_id):
            if amendment.entry:
                details[amendment.entry.id].append(amendment.describe(paper))
    for log_id, edition in work.session.execute(
        select(models.Publication.log_id, models.Publication.edition)
    ):
        details[log_id].append(f"edition {edition}")
    return details
