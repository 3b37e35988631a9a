"""Reading and storing an assessment's rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from itembank import store
from itembank.bank.assessments.rule_checks import faults, surprises
from itembank.bank.assessments.rules_in_words import describe_rules, differences
from itembank.bank.rounds.describing import round_in_words
from itembank.bank.rounds.placing import Placing
from itembank.domain.assessment import Component, Condonement, Counting, GradeRule, Rules
from itembank.domain.exam import Exam
from itembank.domain.exam_kind import ExamKind
from itembank.domain.log import LoggedChange
from itembank.domain.marks import read_proportion
from itembank.domain.names import checked_name
from itembank.domain.round import Form
from itembank.errors import BadOption, NeedsReason, NotFound, Problem, Problems
from itembank.formats.assessment import ComponentEntry, RulesFile, read_rules
from itembank.options import File
from itembank.phrases import joined, phrase
from itembank.results.assessments import AssessmentRules
from itembank.store.transaction import Transaction
from itembank.wording import listing


def add_assessment(
    tx: Transaction, name: str, file: File, encoding: str | None, reason: str | None
) -> AssessmentRules:
    problems = Problems(file.name)
    rules = rules_from(tx, read_rules(file, encoding), problems)
    return store_rules(tx, name, rules, problems, reason, file.name)


def add_next_years(
    tx: Transaction, name: str, like: str, swaps: Sequence[str], reason: str | None
) -> AssessmentRules:
    """Store rules that follow another assessment, and are its own but for the exams named."""
    last_year = store.assessments.get(tx, like)
    new_ids = {}
    for old, sign, new in (swap.partition("=") for swap in swaps):
        if not sign:
            raise BadOption(
                phrase("Give last year's exam and then the new one, as {swap=P26=P27}.")
            )
        exam = store.exams.get(tx, old.strip())
        if exam.id not in last_year.rules.exam_ids or exam.id in new_ids:
            raise BadOption(f"{exam.code} is named twice, or is no exam of {last_year.name}.")
        new_ids[exam.id] = store.exams.get(tx, new.strip()).id

    def swapped(forms: Sequence[Form]) -> tuple[Form, ...]:
        return tuple(tuple(new_ids.get(n, n) for n in form) for form in forms)

    def this_years(component: Component) -> Component:
        forms, follow_up = swapped(component.forms), component.follow_up
        sign_off = store.exams.by_ids(tx, forms[0])[0].kind is ExamKind.SIGN_OFF
        return replace(
            component,
            forms=forms,
            resit_forms=swapped(component.resit_forms),
            follow_up=follow_up and new_ids.get(follow_up, follow_up),
            condonable=component.condonable and not sign_off,
            sign_off=sign_off,
        )

    components = tuple(map(this_years, last_year.rules.components))
    rules = replace(last_year.rules, components=components, follows=last_year.id)
    stored = store_rules(tx, name, rules, Problems(name, "was not stored"), reason, None)
    if same := store.exams.by_ids(tx, set(last_year.rules.exam_ids) - new_ids.keys()):
        note = f"These are the very exams of last year: {listing((e.code for e in same), 30)}."
        return replace(stored, notes=(*stored.notes, note))
    return stored


def store_rules(
    tx: Transaction,
    name: str,
    rules: Rules,
    problems: Problems,
    reason: str | None,
    source: str | None,
) -> AssessmentRules:
    name = checked_name(name, "assessment")
    for fault in faults(tx, name, rules):
        problems.add(fault.cause, fault.place, fault.remedy)
    problems.raise_any()
    reason, notes = (reason or "").strip() or None, []
    if earlier := store.assessments.versions(tx, name):
        old = describe_rules(tx, earlier[-1])
        if earlier[-1].rules == rules:
            return replace(old, already_stored=True)
        new = describe_rules(tx, replace(earlier[-1], rules=rules))
        if reason is None:
            raise NeedsReason(
                f"{old.assessment} already has other rules.",
                map(Problem, differences(old, new)),
                phrase("To change them, give {reason}."),
            )
        if old.follows and not new.follows:
            notes.append(
                f"These rules no longer follow {old.follows}, so a repeater's attempts and passes "
                "there no longer count here."
            )
        if any(
            heading.assessment_id == earlier[-1].id for heading in store.assessments.headings(tx)
        ):
            notes.append("Published results stand until you publish a new edition.")
    exams = rules.exam_ids
    action = "change-assessment" if earlier else "add-assessment"
    logged = store.log.record(
        tx, action, reason=reason, for_the_board=True, source=source, exams=exams
    )
    stored = describe_rules(tx, store.assessments.add(tx, name, rules, logged))
    was_named = (exam_id for assessment in earlier[-1:] for exam_id in assessment.rules.exam_ids)
    notes += _group_stored_sittings(tx, {*exams, *was_named}, logged)
    return replace(stored, notes=(*notes, *surprises(tx, rules)))


def _group_stored_sittings(tx: Transaction, exam_ids: set[int], logged: LoggedChange) -> list[str]:
    """Put marks that came before the rules into rounds, and return what that changed."""
    sittings = (sitting for exam_id in exam_ids for sitting in store.sittings.of_exam(tx, exam_id))
    notes = []
    for cohort_id in sorted({sitting.keys.cohort_id for sitting in sittings}):
        placing = Placing(tx, cohort_id, logged)
        before = {(round.id, round.number) for round in placing.rounds}
        placing.arrange()
        changed = (r for r in placing.rounds if r.papers and (r.id, r.number) not in before)
        notes += [*placing.notes, *(round_in_words(tx, r, placing.families) for r in changed)]
    return notes


def show_assessment(tx: Transaction, name: str) -> AssessmentRules:
    return describe_rules(tx, store.assessments.get(tx, name))


def rules_from(tx: Transaction, given: RulesFile, problems: Problems) -> Rules:
    follows = None
    try:
        follows = store.assessments.get(tx, given.follows).id if given.follows else None
    except NotFound as error:
        problems.add(f"the bank has no assessment {given.follows} to follow.", "", error.remedy)
    return Rules(
        components=tuple(_component(tx, entry, problems) for entry in given.component),
        scaled_pass=given.scaled_pass,
        resit_cap=given.resit_cap,
        grades=_grades(given, problems),
        follows=follows,
        carry_passes=given.carry_passes,
        max_attempts=given.max_attempts,
        attempts_a_year=given.attempts_a_year,
        counts=Counting(given.counts),
        no_resit_below=given.no_resit_below,
        decimals=given.decimals,
        condone=Condonement(components=given.condone.components, lowest=given.condone.lowest)
        if given.condone
        else None,
    )


def _component(tx: Transaction, entry: ComponentEntry, problems: Problems) -> Component:
    place = f"component {entry.name}"

    def exams(names: Sequence[str]) -> Iterator[Exam]:
        if not names:
            problems.add("it has a form with no exams.", place)
        for name in names:
            try:
                yield store.exams.get(tx, name)
            except NotFound as error:
                remedy = joined(" ", error.remedy, phrase("Create it first with {add_exam()}."))
                problems.add(f"the bank has no exam {name}.", place, remedy)

    def form(names: Sequence[str]) -> Form:
        return tuple(exam.id for exam in exams(names))

    if bool(entry.exams) == bool(entry.either):
        problems.add("it has both exams and either." if entry.exams else "it has no exams.", place)
    if entry.minimum is not None and entry.minimum <= 1:
        problems.add(f"a minimum of {entry.minimum:g} is too low: scaled scores run to 100.", place)
    firsts = [list(exams(names)) for names in entry.forms if entry.exams or entry.either]
    sign_off = any(exam.kind is ExamKind.SIGN_OFF for form in firsts for exam in form)
    return Component(
        name=checked_name(entry.name, "component"),
        forms=tuple(tuple(exam.id for exam in form) for form in firsts),
        weight=entry.weight,
        minimum=entry.minimum,
        resit_forms=tuple(map(form, entry.resit_forms)),
        follow_up=next(iter(form([entry.follow_up])), None) if entry.follow_up else None,
        condonable=not sign_off if entry.condonable is None else entry.condonable,
        sign_off=sign_off,
    )


def _grades(given: RulesFile, problems: Problems) -> tuple[GradeRule, ...]:
    by_score, by_share = [], []
    if given.scaled_pass <= 1:
        problems.add(f"scaled_pass of {given.scaled_pass:g} is too low: scaled scores run to 100.")
    for name, value in given.grades.items():
        top = re.fullmatch(r"\s*top\s*([\d.,]+\s*%)\s*", str(value), re.I)
        if top and (share := read_proportion(top[1].replace(" ", ""))):
            by_share.append(GradeRule(name=name, share=float(share)))
        elif isinstance(value, str):
            problems.add('give a score such as 70, or a share such as "top 10%".', f"grade {name}")
        elif value < given.scaled_pass:
            problems.add("it is below scaled_pass, and only passes are graded.", f"grade {name}")
        else:
            by_score.append(GradeRule(name=name, lowest=value))
    by_score.sort(key=lambda grade: -(grade.lowest or 0))
    by_share.sort(key=lambda grade: grade.share or 0)
    for one, other in (*pairwise(by_score), *pairwise(by_share)):
        if (one.lowest, one.share) == (other.lowest, other.share):
            problems.add(f"the grades {one.name} and {other.name} have the same boundary.")
    # Where scores and shares are mixed, only the file's order can say which grade is higher.
    order = list(given.grades)
    mixed = sorted([*by_score, *by_share], key=lambda grade: order.index(grade.name))
    if (
        by_score
        and by_share
        and any([g for g in mixed if g in kind] != kind for kind in (by_score, by_share))
    ):
        problems.add("with both scores and shares, list the grades from the highest down.")
    return tuple(mixed if by_score and by_share else by_score or by_share)
