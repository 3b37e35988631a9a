"""Deciding what an import will do, without the write lock."""

import datetime as dt
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from itembank.bank.exams import MOST_ITEMS, cautions, local_note
from itembank.bank.importing import comparing
from itembank.bank.importing.history_check import check_against_history
from itembank.bank.importing.matching import File, Matching, match_bank, match_exam
from itembank.bank.importing.scoring import Scoring
from itembank.bank.lookup import SittingRow, checked_name, find_cohort, find_exam, sittings_of
from itembank.bank.marked import Marked, load_marked
from itembank.bank.papers import bank_items, load_paper
from itembank.bank.publications import covering
from itembank.bank.responses import Counts, Responses, candidate_ids
from itembank.dates import Period, parse_period, readings
from itembank.errors import ItembankError, Problem, Problems, UsageError
from itembank.formats.results import read_results
from itembank.options import Importing, Sitting, need_reason
from itembank.records import CountsFile, ResultsFile
from itembank.results.sittings import Imported, Stored
from itembank.store.work import Work
from itembank.wording import count, fold


@dataclass
class Plan:
    file: File
    options: Importing
    matching: Matching
    marked: Marked  # the sitting as it will be
    stored: Stored = "added"
    before: SittingRow | None = None
    to_insert: Responses | Counts | None = None
    answers_to_attach: Responses | None = None
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Imported:
        data, paper, file = self.marked.imported, self.marked.paper, self.file
        if isinstance(data, Counts):
            mean = data.successes.sum() / (data.successes + data.failures).sum()
        else:
            mean = np.mean(data.ticks.sum(axis=1) / (data.presented @ paper.maxima))
        results = file if isinstance(file, ResultsFile) else None
        return Imported(
            **self.marked.sitting.name,
            stored=self.stored,
            layout=results.layout if results else "counts",
            new_exam=not paper.exam_id,
            candidates=None if isinstance(data, Counts) else len(data),
            absent=() if isinstance(data, Counts) else tuple(data.absent),
            items=len(paper),
            mean_score=float(mean),
            matched_by=self.matching.summary,
            left_out=(*(results.left_out if results else ()), *self.matching.left_out),
            unfinished=tuple(results.unfinished if results else ()),
            notes=(*file.notes, *self.notes),
        )


def plan_import(work: Work, which: Sitting, path: Path, options: Importing, *, today: bool) -> Plan:
    """With `today`, a sitting that has no date from anywhere is dated today."""
    if which.cohort is None:
        raise UsageError("Say whose marks these are with --cohort COHORT.")
    period = None if which.date is None else parse_period(which.date)
    exam = find_exam(work, which.exam)
    cohort = find_cohort(work, which.cohort)
    file = read_results(path, options)
    problems = Problems(file.source)
    if len(file.questions) > MOST_ITEMS:
        raise problems.refuse(f"it is over the limit of {MOST_ITEMS:,} items.")
    if exam:
        matching = match_exam(file, load_paper(work, exam.id), problems)
    else:
        matching = match_bank(file, checked_name(which.exam, "exam"), bank_items(work), problems)
    if not matching.questions:
        problems.raise_any()
    data, notes = _read(file, matching, options, problems)
    problems.raise_any()
    earlier = sittings_of(work, exam.id) if exam else []
    own = [sitting for sitting in earlier if fold(sitting.cohort) == fold(which.cohort)]
    if earlier and not own and "position" in matching.how and not options.same_paper:
        raise problems.refuse(
            f"its questions are only numbered, and {matching.paper.exam} has been sat before.",
            remedy="If this cohort had the very same paper, add --same-paper. If not, give its "
            "exam a name of its own.",
        )
    before = _same_sitting(own, bool(which.resit), period)
    sitting = before or SittingRow(
        exam=matching.paper.exam,
        exam_id=matching.paper.exam_id,
        cohort=cohort.code if cohort else checked_name(which.cohort, "cohort"),
        cohort_id=cohort.id if cohort else 0,
        period=Period.day(dt.date.today()),
        date_assumed=True,
        resit=bool(which.resit),
    )
    sitting = replace(
        _dated(sitting, period, file, options, today), counts_only=isinstance(data, Counts)
    )
    plan = Plan(
        file, options, matching, Marked(sitting, matching.paper, data), before=before, notes=notes
    )
    if cohort and isinstance(data, Responses) and not options.replace:
        comparing.refuse_lookalikes(file.source, list(candidate_ids(work, cohort.id)), data)
    if before:
        _compare(work, plan, before)
    elif options.append or options.replace:
        raise ItembankError(f"The bank has no sitting {sitting} to append to or replace.")
    if plan.stored in ("added", "replaced"):
        plan.to_insert = data
        comparing.refuse_duplicate(work, file.source, matching.paper, data, before)
        plan.notes += cautions(matching.paper) if exam else local_note(matching.paper)
    if plan.to_insert is not None:
        plan.notes += check_against_history(
            work, file.source, matching.paper, plan.to_insert, sitting.id, options.overrule
        )
    return plan


def _read(
    file: File, matching: Matching, options: Importing, problems: Problems
) -> tuple[Responses | Counts, list[str]]:
    if isinstance(file, CountsFile):
        order = matching.questions
        return Counts(np.array(file.successes)[order], np.array(file.failures)[order]), []
    scoring = Scoring(file, matching, options, problems)
    return scoring.responses, scoring.notes


def _same_sitting(own: list[SittingRow], resit: bool, period: Period | None) -> SittingRow | None:
    """A cohort sits an exam once, and may resit it on several dates."""
    found = [sitting for sitting in own if sitting.resit == resit]
    if resit and period is not None:
        dated = [sitting for sitting in found if period.overlaps(sitting.period)]
        found = dated or [sitting for sitting in found if sitting.date_assumed]
    if len(found) > 1:
        raise ItembankError(
            "This cohort has several resits of the exam:",
            [Problem(str(sitting)) for sitting in found],
            "Give the day of this one with --date.",
        )
    return found[0] if found else None


def _dated(
    sitting: SittingRow, period: Period | None, file: File, options: Importing, today: bool
) -> SittingRow:
    """A date that was only assumed, or only a year, gives way to a better one."""
    if period is None and sitting.date_assumed:
        period = _date_in(file)
        if period is None and not (today or sitting.id):
            raise UsageError("Give the date of the sitting with --date; a year alone will do.")
    if period is None:
        return sitting
    if not (sitting.date_assumed or options.replace):
        if not period.overlaps(sitting.period):
            raise ItembankError(
                f"The bank has this sitting as {sitting}, not on {period}.",
                remedy="For a resit add --resit. To correct the date add --replace --reason TEXT.",
            )
        period = period if period.first == period.last else sitting.period
    return replace(sitting, period=period, date_assumed=False)


def _date_in(file: File) -> Period | None:
    texts = (
        sorted({s.when for s in file.scripts if s.when}) if isinstance(file, ResultsFile) else []
    )
    if not texts:
        return None
    if len(texts) == 1 and texts[0].isdigit() and len(texts[0]) == 4:
        return parse_period(texts[0])
    # Reading a localised date is slow, and a sample finds the day as well.
    days = sorted({min(times).date() for times in readings(texts[:: 1 + len(texts) // 12])})
    if len(days) > 1:
        raise Problems(file.source).refuse(
            f"its date, {texts[0]}, could be {days[0]} or {days[1]}.",
            remedy="Say which with --date.",
        )
    return Period.day(days[0]) if days else None


def _compare(work: Work, plan: Plan, before: SittingRow) -> None:
    """Settle what a file does to a sitting that the bank already has."""
    options, given = plan.options, plan.marked.imported
    old = load_marked(work, before, answers=isinstance(given, Responses) and bool(given.answers))
    stored = old.imported
    found = comparing.differences(old.paper, stored, given)
    late = None
    published = bool(covering(work, before))
    if isinstance(stored, Responses) and isinstance(given, Responses):
        late = comparing.newcomers(stored, given)
        if options.append or options.replace:
            comparing.refuse_erased(plan.file.source, stored, late)
        if not options.append:
            missing = sorted(set(stored.candidates) - {*given.candidates, *given.absent})
            found += [
                Problem("in the bank, but not in the file.", f"candidate {c}") for c in missing
            ]
            found += [
                Problem("has marks in the file only.", f"candidate {c}") for c in late.candidates
            ]
        # Moodle's Responses report can move marks between items, and changes no total.
        sorted_out = (
            options.responses and not stored.answers and comparing.same_totals(stored, given)
        )
        if found and sorted_out and not (old.amendments or published):
            plan.stored = "replaced"
            return
        plan.answers_to_attach = comparing.new_answers(stored, given)
    if found and options.replace:
        plan.stored, plan.answers_to_attach = "replaced", None
        if old.amendments:
            plan.notes.append(f"Its {count(len(old.amendments), 'correction')} did not carry over.")
    elif found:
        raise ItembankError(
            f"{plan.file.source} was not imported: it differs from the stored sitting {before}.",
            found,
            "To add candidates use --append; to correct one mark, adjust; to supersede the "
            "sitting, --replace --reason TEXT; for a further resit, --resit --date DATE. "
            "The bank is unchanged.",
        )
    else:
        sitting = plan.marked.sitting
        completed = plan.answers_to_attach or sitting != before
        plan.stored = "completed" if completed else "unchanged"
        plan.marked = replace(old, sitting=sitting)
        if isinstance(stored, Responses) and late is not None and (late.candidates or late.absent):
            _append(plan, stored, late, published)
    if published and plan.stored in ("appended", "replaced"):
        plan.notes.append("The published results stand until you publish a new edition.")


def _append(plan: Plan, stored: Responses, late: Responses, published: bool) -> None:
    if published:
        need_reason(plan.options.reason, "Adding to a published sitting")
    for amendment in plan.marked.amendments:
        if (column := amendment.column) is not None and plan.marked.versions[
            column
        ] is amendment.version:
            kept = late.answers.codes[:, column] > 0 if late.answers else False
            if (late.answered[:, column] != kept).any():
                raise ItembankError(
                    f"Item {plan.marked.paper.codes[column]} was re-keyed in this sitting, so late "
                    "candidates must come with their answers, not only their marks."
                )
    plan.stored, plan.to_insert = "appended", late
    plan.marked = replace(plan.marked, imported=comparing.joined(stored, late))
