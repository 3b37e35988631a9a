"""`add-cohort`, `classify` and `publish`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select

from itembank.bank import publications
from itembank.bank.checking import basis_notes
from itembank.bank.importing.planning import plan_import
from itembank.bank.importing.storing import store_import
from itembank.bank.judging import judge
from itembank.bank.lookup import SittingRow, choose_sitting, find_exam
from itembank.bank.marked import load_marked
from itembank.bank.papers import load_paper
from itembank.bank.publications import Judged
from itembank.bank.standards.stored import find_standard, get_standard
from itembank.errors import ItembankError, UsageError
from itembank.options import Importing, Sitting
from itembank.results.sittings import Change, Classification, Imported, Published
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import count, listing, percent


def add_cohort(work: Work, which: Sitting, path: Path, options: Importing) -> Imported:
    plan = plan_import(work, which, path, options, today=False)
    store_import(work, plan)
    return plan.summary()


def classify_file(
    work: Work, which: Sequence[Sitting], path: Path, options: Importing
) -> Classification:
    """The file holds the last of the papers."""
    if (exam := find_exam(work, which[-1].exam)) is None:
        raise ItembankError(
            f"The bank has no exam {which[-1].exam}, and so no standard to classify by.",
            remedy="Create it with add-cohort or add-exam, and then use set-standard.",
        )
    get_standard(work, load_paper(work, exam.id))
    plan = plan_import(work, which[-1], path, options, today=True)
    earlier = [choose_sitting(work, each) for each in which[:-1]]
    # New marks are judged before the lock is taken. Those that supersede others are stored
    # first, or the old ones would pass for history.
    marked = store_import(work, plan) if plan.stored == "replaced" else plan.marked
    sittings = _one_cohort([*earlier, marked.sitting])
    judged = _published(work, sittings) or judge(
        work, [*(load_marked(work, s) for s in earlier), marked]
    )
    if plan.stored != "replaced":
        store_import(work, plan)
    return replace(judged.result, imported=plan.summary())


def choose(work: Work, which: Sequence[Sitting]) -> list[SittingRow]:
    """The sittings of papers that make one exam."""
    return _one_cohort([choose_sitting(work, each) for each in which])


def _one_cohort(sittings: list[SittingRow]) -> list[SittingRow]:
    if len({sitting.exam_id for sitting in sittings}) < len(sittings) or not sittings:
        raise UsageError("Name each exam once.")
    if len({sitting.cohort for sitting in sittings}) > 1:
        raise ItembankError("These papers were sat by different cohorts, whose ids are unrelated.")
    return sittings


def _published(
    work: Work, sittings: Sequence[SittingRow], edition: int | None = None
) -> Judged | None:
    editions = publications.editions(work, sittings)
    if edition is not None and not 1 <= edition <= len(editions):
        raise ItembankError(f"These results have {count(len(editions), 'published edition')}.")
    if not editions:
        return None
    judged = publications.load(work, editions[(edition or 0) - 1])
    notes = basis_notes(judged.result)
    if edition is None and changed_since(work, sittings, judged):
        notes += (
            "Its marks or its standard have changed since. To use them, publish a new edition.",
        )
    return replace(judged, result=replace(judged.result, notes=notes))


def changed_since(work: Work, sittings: Sequence[SittingRow], published: Judged) -> bool:
    standards = [find_standard(work, sitting.exam_id) for sitting in sittings]
    ids = [sitting.id for sitting in sittings]
    attendance = models.Attendance
    late = select(attendance.id).where(
        attendance.sitting_id.in_(ids), attendance.marks_log_id > published.as_of
    )
    return (
        set(ids) != set(published.sitting_ids)
        or {standard.id for standard in standards if standard} != set(published.standard_ids)
        or work.session.scalar(late.limit(1)) is not None
    )


def results(
    work: Work, sittings: Sequence[SittingRow], edition: int | None = None, *, equate: bool = True
) -> Judged:
    """The published results, or else those of the marks as they stand."""
    published = _published(work, sittings, edition)
    return published or judge(work, [load_marked(work, s) for s in sittings], equate=equate)


def standing_result(work: Work, sitting: SittingRow) -> Classification:
    """As published alone, else as published with other papers, else as the marks stand."""
    together = (
        [] if publications.editions(work, [sitting]) else publications.covering(work, sitting)
    )
    return (
        publications.load(work, together[-1])
        if together
        else results(work, [sitting], equate=False)
    ).result


def classify(work: Work, which: Sequence[Sitting], edition: int | None) -> Classification:
    sittings = choose(work, which)
    result = results(work, sittings, edition).result
    if len(sittings) == 1 and not result.edition and publications.covering(work, sittings[0]):
        note = (
            "This paper alone decides nothing: it was published as "
            f"{standing_result(work, sittings[0]).exam}."
        )
        return replace(result, notes=(note, *result.notes))
    return result


def publish(work: Work, which: Sequence[Sitting], reason: str | None) -> Published:
    sittings = choose(work, which)
    reason = (reason or "").strip() or None
    before = _published(work, sittings)
    if before and before.result.edition and not changed_since(work, sittings, before):
        edition, result, changes = before.result.edition, before.result, None
    else:
        judged = judge(work, [load_marked(work, sitting) for sitting in sittings])
        result = judged.result
        if not reason:
            _refuse_without_reason(result, before)
        exams = [sitting.exam_id for sitting in sittings]
        entry = work.log("publish", reason=reason, exams=exams, cohort=sittings[0].cohort_id)
        number = len(publications.editions(work, sittings)) + 1
        edition = publications.store(work, entry, judged, sittings[0].cohort_id, number)
        changes = differences(before.result, result, marks=True) if before else ()
    return Published(
        **sittings[-1].name_as(result.exam),
        edition=edition,
        already_published=changes is None,
        outcomes=result.outcomes,
        changes=changes or (),
        notes=result.cautions,
    )


def _refuse_without_reason(result: Classification, before: Judged | None) -> None:
    if before:
        raise ItembankError(
            "These results are already published.", remedy="A new edition needs --reason TEXT."
        )
    if result.uncorrected:
        raise ItembankError(
            "These items were corrected or re-keyed elsewhere, but not in this sitting: "
            f"{listing(result.uncorrected)}.",
            remedy="Correct them here with adjust, or say why they stand with --reason TEXT.",
        )
    if result.equated and result.equated.needs_the_board:
        raise ItembankError(
            f"The equated pass mark is {percent(result.equated.pass_mark)} beside the stored "
            f"{percent(result.pass_mark)}, and {count(result.equated.results_affected, 'result')} "
            f"would differ. {result.equated.cause}",
            remedy="To keep the stored standard, give the board's reason with --reason TEXT. To "
            "change it, use set-standard --method equated --replace --reason TEXT.",
        )


def differences(
    before: Classification, after: Classification, *, marks: bool
) -> tuple[Change, ...]:
    """Those whose outcome or decision differs; with `marks`, those whose marks differ too."""
    old, new = ({each.candidate: each for each in result.candidates} for result in (before, after))
    changes = []
    for code in dict.fromkeys([*old, *new]):
        was, now = old.get(code), new.get(code)
        change = Change(
            candidate=code,
            marks_before=was.marks if was else None,
            marks_after=now.marks if now else None,
            outcome_before=was.outcome if was else None,
            outcome_after=now.outcome if now else None,
            decision_before=was.decision if was else None,
            decision_after=now.decision if now else None,
        )
        moved = marks and change.marks_before != change.marks_after
        if moved or not (was and now) or (was.outcome, was.decision) != (now.outcome, now.decision):
            changes.append(change)
    return tuple(sorted(changes, key=lambda change: change.outcome_before == change.outcome_after))
