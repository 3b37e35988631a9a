"""Deciding what an import will do, without the write lock."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from itembank import store
from itembank.bank.exams.creating import numbered_notes
from itembank.bank.items.status import unusable_notes
from itembank.bank.lookup import series_named
from itembank.bank.roll import Roll
from itembank.bank.rounds.families import families_of
from itembank.bank.sittings.importing import differences
from itembank.bank.sittings.importing.chance import check_against_keys
from itembank.bank.sittings.importing.dating import dated, own_day, same_sitting
from itembank.bank.sittings.importing.duplicates import (
    refuse_duplicate,
    refuse_erased,
)
from itembank.bank.sittings.importing.history_check import check_against_history
from itembank.bank.sittings.importing.markers import (
    check_grades,
    check_places,
    first_layers,
    what_was_kept,
    with_examiners,
)
from itembank.bank.sittings.importing.matching import Matching, match_bank, match_exam
from itembank.bank.sittings.importing.other_papers import refuse_another_paper
from itembank.bank.sittings.importing.plan import Plan
from itembank.bank.sittings.importing.scoring import Scoring
from itembank.bank.sittings.importing.spare_columns import SpareColumns
from itembank.bank.sittings.importing.totals import Totals
from itembank.domain.cohort import Cohort
from itembank.domain.correction import in_force
from itembank.domain.dates import Period, parse_period
from itembank.domain.exam import MOST_ITEMS, Exam, Paper
from itembank.domain.exam_kind import ExamKind
from itembank.domain.item import ItemVersion
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS
from itembank.domain.names import checked_name
from itembank.domain.responses import Counts, Responses
from itembank.domain.round import FIRST_SIT
from itembank.domain.sitting import Sitting
from itembank.errors import BadOption, Conflict, NotFound, Problems, need_reason
from itembank.formats.records import CountsFile, ResultsFile
from itembank.formats.results import read_results
from itembank.formats.results.reshape import keep_scripts
from itembank.formats.workbooks.cells import UNCALCULATED
from itembank.options import File, Importing, SittingChoice
from itembank.phrases import phrase
from itembank.results.sittings import ImportEffect, MatchedBy
from itembank.store.transaction import Transaction
from itembank.validation import check_range
from itembank.wording import count, fold, listing

_MOST_ROUNDS = 1000


def plan_import(
    tx: Transaction, which: SittingChoice, files: Sequence[File], options: Importing, *, today: bool
) -> Plan:
    """With `today`, a sitting that has no date from anywhere is dated today."""
    if which.cohort is None:
        raise BadOption(phrase("Say whose marks these are with {cohort}."))
    period = None if which.date is None else parse_period(which.date)
    exam = store.exams.find(tx, which.exam)
    cohort = store.cohorts.find(tx, which.cohort)
    paper = store.exams.paper(tx, exam.id) if exam else None
    kind = exam.kind if exam else ExamKind.PAPER
    file = read_results(files, options, lambda codes: _items_among(tx, paper, codes), paper)
    problems = Problems(file.source)
    if len(file.questions) > MOST_ITEMS:
        raise problems.refuse(f"it is over the limit of {MOST_ITEMS:,} items.")
    if paper:
        matching = match_exam(file, paper, problems)
    else:
        name = checked_name(which.exam, "exam")
        matching = match_bank(file, name, _items_it_could_name(tx, file), options, problems)
    if not matching.questions:
        problems.raise_any()
    given, notes = _read(tx, file, matching, options, problems)
    problems.raise_any()

    earlier = store.sittings.of_exam(tx, exam.id) if exam else []
    of_cohort = [sitting for sitting in earlier if fold(sitting.cohort) == fold(which.cohort)]
    is_one_paper = options.same_paper or kind is not ExamKind.PAPER
    if earlier and not of_cohort and MatchedBy.POSITION in matching.how and not is_one_paper:
        raise problems.refuse(
            f"its questions are only numbered, and {matching.exam} has been sat before.",
            remedy=phrase(
                "If this cohort had the very same paper, add {same_paper}. If not, give its exam "
                "a name of its own."
            ),
        )
    resit = _is_a_resit(tx, which, exam, cohort)
    before = same_sitting(of_cohort, resit, period, appending=options.append)
    sitting = before or Sitting(
        exam=matching.exam,
        cohort=cohort.code if cohort else checked_name(which.cohort, "cohort"),
        period=Period.day(dt.date.today()),
        date_assumed=True,
        resit=resit,
    )
    sitting = replace(sitting, series=_series(tx, exam, options.series), kind=kind)
    if today and period is None and exam and exam.date and not earlier:
        sitting = replace(sitting, period=parse_period(exam.date))
    sat_on = own_day(sitting, period, file) if options.append else None
    sitting = dated(sitting, None if sat_on else period, file, options, today=today)
    sitting = replace(sitting, counts_only=isinstance(given, Counts))
    plan = Plan(
        file, options, matching, sitting, given, notes=notes, sat_on=sat_on, round=which.round
    )

    roll = Roll(tx, cohort.id if cohort else None)
    if not options.replace:
        roll.refuse_lookalikes(file.source, (claim.code for claim in plan.claims))
    if before:
        _settle_with_stored(tx, plan, before)
    elif options.append or options.replace:
        raise NotFound(f"The bank has no sitting {sitting} to append to or replace.")
    _hold_to_the_roll(plan, roll, exam)
    if plan.effect in (ImportEffect.ADDED, ImportEffect.REPLACED):
        plan.to_insert = given
        if kind is not ExamKind.SIGN_OFF:  # on which most lists are alike
            refuse_duplicate(tx, plan)
        if matching.paper:
            plan.notes += unusable_notes(tx, matching.paper)
        plan.notes += numbered_notes(matching.revisions)
    if isinstance(plan.marks, Responses):
        unused = np.flatnonzero(~plan.marks.presented.any(axis=0))
        if codes := listing(matching.items[column].code for column in unused):
            plan.notes.append(f"Nobody was given item {codes}, which does not count.")
    if plan.to_insert is not None:
        refuse_another_paper(tx, plan, plan.to_insert)
        plan.notes += check_against_history(tx, plan, plan.to_insert)
        check_against_keys(plan, plan.to_insert)
    return plan


def _hold_to_the_roll(plan: Plan, roll: Roll, exam: Exam | None) -> None:
    sitting, problems = plan.sitting, Problems(plan.file.source)
    closed = sitting.resit or roll.has_class_list
    replaced_id = sitting.id if plan.effect is ImportEffect.REPLACED else None
    new = plan.options.new_candidates
    roll.check(plan.claims, problems, closed=closed, new=new, replaced_id=replaced_id)
    problems.raise_any()
    if isinstance(plan.marks, Responses) and not sitting.resit:
        plan.missing = roll.missing_from(
            exam.id if exam else None, (*plan.marks.candidates, *plan.marks.absent)
        )
    if plan.effect is ImportEffect.UNCHANGED and roll.has_more_to_learn(plan.claims):
        plan.effect = ImportEffect.COMPLETED


def _is_a_resit(
    tx: Transaction, which: SittingChoice, exam: Exam | None, cohort: Cohort | None
) -> bool:
    """Return whether the user says so, or the rules have this exam as a resit paper."""
    check_range("round", which.round, FIRST_SIT, _MOST_ROUNDS)
    families = families_of(tx, cohort.id) if cohort else []
    by_the_rules = exam is not None and any(family.is_a_resit_paper(exam.id) for family in families)
    return bool(which.resit) or by_the_rules or (which.round or FIRST_SIT) > FIRST_SIT


def _series(tx: Transaction, exam: Exam | None, given: str | None) -> str | None:
    series = series_named(tx, given)
    if exam is None or exam.series is None:
        return series
    if series not in (None, exam.series):
        raise Conflict(
            f"{exam.code} is in the series {exam.series}, not {series}.",
            remedy=phrase("To move it, use {edit_exam() series}."),
        )
    return exam.series


def _items_among(tx: Transaction, paper: Paper | None, codes: Sequence[str]) -> list[str]:
    known = set(map(fold, paper.codes)) if paper else store.items.by_code(tx, codes)
    return [code for code in codes if fold(code) in known]


def _items_it_could_name(tx: Transaction, file: ResultsFile | CountsFile) -> list[ItemVersion]:
    if any(question.text for question in file.questions):
        return store.items.in_bank(tx)
    codes = [code for question in file.questions for code in question.codes]
    return list(store.items.by_code(tx, codes).values())


def _read(
    tx: Transaction,
    file: ResultsFile | CountsFile,
    matching: Matching,
    options: Importing,
    problems: Problems,
) -> tuple[Responses | Counts, list[str]]:
    if isinstance(file, CountsFile):
        return Counts(*np.array([file.successes, file.failures])[:, matching.questions]), []
    scoring = Scoring(file, matching, options, problems)
    if problems.count:
        return scoring.responses, []
    given, notes = scoring.responses, scoring.notes
    counted = with_examiners(tx, scoring.file, given)
    totals = Totals(scoring.file, given.ticks, matching.maxima, scoring.scale)
    if scoring.file.total_is_of_all_markers and len(counted) < len(given):
        once = keep_scripts(scoring.file, first_layers(scoring.file))
        totals = replace(totals, file=once, ticks=counted.ticks)
    if matching.paper and matching.paper.pilots:
        totals = totals.with_or_without(~matching.paper.counted)
    agree = options.cells != "answers" and totals.check(problems, new_exam=matching.paper is None)
    if agree:
        notes.append(f"The marks agree with the file's {count(len(totals.stated), 'total')}.")
    elif any(script.total == UNCALCULATED for script in file.scripts):
        notes.append(
            "The file's totals are formulas that were never calculated, and check nothing."
        )
    order = np.argsort(matching.questions)
    spare = SpareColumns(
        scoring.present, given.ticks[:, order] / TICKS, matching.maxima[order] / TICKS, agree
    )
    if matching.paper is None:
        spare.check_for_new_exam(matching.spare, problems)
    else:
        codes = [code for number in matching.spare for code in file.questions[number].codes]
        spare.check_beside(matching.exam, matching.spare, store.items.by_code(tx, codes), problems)
    check_grades(scoring.file, options.overrule, problems)
    check_places(scoring.file, problems)
    spare.check_figures_of_the_total(matching.spare, problems)
    return counted, [*notes, *what_was_kept(counted.examiner_marks)]


def _settle_with_stored(tx: Transaction, plan: Plan, before: Sitting) -> None:
    """Settle what a file does to a sitting that the bank already has."""
    options, given = plan.options, plan.marks
    old = store.sittings.marked(tx, before, answers=True)
    stored = old.imported
    changed = differences.between(old.paper, stored, given)
    published = store.editions.is_published(tx, before)
    late = None
    if isinstance(stored, Responses) and isinstance(given, Responses):
        late = differences.newcomers(stored, given)
        could_tell = old.paper.kind is not ExamKind.SIGN_OFF
        if (options.append or options.replace) and could_tell and not options.overrule:
            refuse_erased(plan.file.source, stored, late)
        if not options.append:
            changed += differences.in_one_only(stored, given)
        # Moodle's Responses report can move marks between items, and changes no total.
        sorted_out = (
            options.responses and not stored.answers and differences.same_totals(stored, given)
        )
        if changed and sorted_out and not (old.corrections or published):
            plan.effect = ImportEffect.REPLACED
            return
        if not changed:
            plan.to_attach = differences.new_details(stored, given)
    if changed and not options.replace:
        raise Conflict(
            f"{plan.file.source} was not imported: it differs from the stored sitting {before}.",
            changed,
            phrase(
                "To add candidates use {append}; to correct one mark, {adjust()}; to supersede the "
                "sitting, {replace reason}; for a further resit, {resit date}. The "
                "bank is unchanged."
            ),
        )
    if changed:
        plan.effect = ImportEffect.REPLACED
        plan.notes += _lost_by_replacing(old, given)
    else:
        completed = plan.to_attach or plan.sitting != before
        plan.effect = ImportEffect.COMPLETED if completed else ImportEffect.UNCHANGED
        plan.marks, plan.corrections = stored, old.corrections
        if late is not None and (late.candidates or late.absent):
            if published:
                need_reason(options.reason, "Adding to a published sitting")
            _append(plan, old, late)
    if published and plan.effect in (ImportEffect.APPENDED, ImportEffect.REPLACED):
        plan.notes.append("The published results stand until you publish a new edition.")


def _lost_by_replacing(old: MarkedSitting, given: Responses | Counts) -> Iterator[str]:
    if lost := [correction.describe(old.paper) for correction in in_force(old.corrections)]:
        yield f"Its {count(len(lost), 'correction')} did not carry over: {'; '.join(lost)}."
    before, now = (m.candidates if isinstance(m, Responses) else () for m in (old.imported, given))
    if gone := sorted({*before} - {*now}):
        yield f"These had marks before, and have none in this file: {listing(gone, 400)}."


def _append(plan: Plan, old: MarkedSitting, late: Responses) -> None:
    for column in old.new_keys:
        if not late.has_answers_to(column):
            raise Conflict(
                f"Item {old.paper.codes[column]} was re-keyed in this sitting, so late candidates "
                "must come with their answers, not only their marks."
            )
    plan.effect, plan.to_insert = ImportEffect.APPENDED, late
    if plan.sat_on:
        plan.notes.append(f"Those who were added sat it on {plan.sat_on}.")
    if isinstance(old.imported, Responses):
        plan.marks = differences.with_late(old.imported, late)
