"""Checking and storing an assessment's rules, and saying them in plain words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from itembank import store
from itembank.bank.rounds.describing import round_in_words
from itembank.bank.rounds.placing import Placing
from itembank.domain.assessment import PLAIN_PASS, Assessment, Component, GradeRule, Rules
from itembank.domain.log import LoggedChange
from itembank.domain.marks import read_proportion
from itembank.domain.names import checked_name
from itembank.errors import NeedsReason, NotFound, Problem, Problems
from itembank.formats.assessment import ComponentEntry, RulesFile, read_rules
from itembank.options import File
from itembank.phrases import joined, phrase
from itembank.results.assessments import AssessmentRules, ComponentRules, GradeBand
from itembank.results.common import Signed
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing, marks, percent


def add_assessment(
    tx: Transaction, name: str, file: File, encoding: str | None, reason: str | None
) -> AssessmentRules:
    name = checked_name(name, "assessment")
    rules = _checked(tx, read_rules(file, encoding), Problems(file.name))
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
        if any(each.assessment_id == earlier[-1].id for each in store.assessments.headings(tx)):
            notes.append("Published results stand until you publish a new edition.")
    exams = [exam_id for each in rules.components for exam_id in each.every_exam]
    action = "change-assessment" if earlier else "add-assessment"
    logged = store.log.record(
        tx, action, reason=reason, for_the_board=True, source=file.name, exams=exams
    )
    stored = describe_rules(tx, store.assessments.add(tx, name, rules, logged))
    was_named = (n for each in earlier[-1:] for c in each.rules.components for n in c.every_exam)
    notes += _group_stored_sittings(tx, {*exams, *was_named}, logged)
    return replace(stored, notes=(*notes, *_surprises(rules)))


def _group_stored_sittings(tx: Transaction, exam_ids: set[int], logged: LoggedChange) -> list[str]:
    """Put marks that came before the rules into rounds, and return what that changed."""
    sittings = (each for exam_id in exam_ids for each in store.sittings.of_exam(tx, exam_id))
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


def _checked(tx: Transaction, given: RulesFile, problems: Problems) -> Rules:
    rules = Rules(
        components=tuple(_component(tx, entry, problems) for entry in given.component),
        scaled_pass=given.scaled_pass,
        resit_cap=given.resit_cap,
        grades=_grades(given, problems),
    )
    for name, times in Counter(fold(each.name) for each in rules.components).items():
        if times > 1:
            problems.add(f"{times} components are called {name}.")
    used = Counter(exam_id for each in rules.components for exam_id in each.every_exam)
    for exam in store.exams.by_ids(tx, [exam_id for exam_id, times in used.items() if times > 1]):
        problems.add(f"the exam {exam.code} is named twice, so its marks would count twice.")
    if not any(each.weight for each in rules.components):
        problems.add("every weight is 0.")
    if rules.resit_cap is not None and rules.resit_cap < rules.scaled_pass:
        problems.add("resit_cap is below scaled_pass, so a resit that passed would score a fail.")
    problems.raise_any()
    return rules


def _component(tx: Transaction, entry: ComponentEntry, problems: Problems) -> Component:
    place = f"component {entry.name}"

    def keys(names: Sequence[str] | str) -> tuple[int, ...]:
        found = []
        for name in [names] if isinstance(names, str) else names:
            try:
                found.append(store.exams.get(tx, name).id)
            except NotFound as error:
                remedy = joined(" ", error.remedy, phrase("Create it first with {add_exam()}."))
                problems.add(f"the bank has no exam {name}.", place, remedy)
        return tuple(found)

    if not entry.exams:
        problems.add("it has no exams.", place)
    if entry.minimum is not None and entry.minimum <= 1:
        problems.add(f"a minimum of {entry.minimum:g} is too low: scaled scores run to 100.", place)
    return Component(
        name=checked_name(entry.name, "component"),
        exams=keys(entry.exams),
        weight=entry.weight,
        minimum=entry.minimum,
        resits=keys(entry.resits),
        follow_up=next(iter(keys(entry.follow_up or [])), None),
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
        and any([g for g in mixed if g in own] != own for own in (by_score, by_share))
    ):
        problems.add("with both scores and shares, list the grades from the highest down.")
    return tuple(mixed if by_score and by_share else by_score or by_share)


def _surprises(rules: Rules) -> Iterator[str]:
    total = sum(each.weight for each in rules.components)
    if len({each.weight for each in rules.components}) > 1 and round(total, 6) not in (1, 100):
        yield f"The weights add up to {total:g}, and are taken as shares of that."


def describe_rules(
    tx: Transaction, assessment: Assessment, boundaries: Sequence[float | None] = ()
) -> AssessmentRules:
    """`boundaries` are those that the grades have come to in one cohort."""
    rules, logged = assessment.rules, assessment.logged
    ids = [exam_id for each in rules.components for exam_id in each.every_exam]
    code = {exam.id: exam.code for exam in store.exams.by_ids(tx, ids)}
    components = tuple(
        ComponentRules(
            name=each.name,
            exams=tuple(code[exam_id] for exam_id in each.exams),
            weight=each.weight,
            share=float(share),
            minimum=each.minimum,
            resits=tuple(code[exam_id] for exam_id in each.resits),
            follow_up=code[each.follow_up] if each.follow_up else None,
        )
        for each, share in zip(rules.components, rules.shares, strict=True)
    )
    lowest = boundaries or [grade.lowest for grade in rules.grades]
    return AssessmentRules(
        assessment=assessment.name,
        scaled_pass=rules.scaled_pass,
        resit_cap=rules.resit_cap,
        components=components,
        grades=tuple(
            GradeBand(name=grade.name, lowest=low, share=grade.share)
            for grade, low in zip(rules.grades, lowest, strict=True)
        ),
        in_words=tuple(_in_words(rules, components)),
        signed=Signed(by=logged.author, at=logged.when, reason=logged.reason),
    )


def _in_words(rules: Rules, components: Sequence[ComponentRules]) -> Iterator[str]:
    middle = marks(rules.scaled_pass)
    yield f"Each component is scaled from 0 to 100, with its pass mark at {middle}."
    for each in components:
        together = " together" if each.exams[1:] else ""
        needs = "must be passed"
        if each.minimum is not None:
            needs = f"needs a scaled score of {marks(each.minimum)}"
        weight = percent(each.share, 1).replace(".0%", "%")
        yield f"{each.name} is {listing(each.exams, 20)}{together}, counts {weight}, and {needs}."
        if each.follow_up:
            yield f"Those whom {each.name} defers sit {each.follow_up}, which is added to it."
        if each.resits:
            together = " together" if each.resits[1:] else ""
            yield f"A resit of {each.name} may be {listing(each.resits, 20)}{together}."
    overall = f", and the overall score must reach {middle}" if rules.overall_is_a_hurdle else ""
    yield f"To pass, every component must be met{overall}."
    cap = "has no cap" if rules.resit_cap is None else f"is capped at {marks(rules.resit_cap)}"
    yield f"A resit {cap}, and never lowers a score."
    for grade in rules.grades:
        if grade.lowest is not None:
            yield f"{grade.name} needs an overall score of {marks(grade.lowest)}."
        else:
            yield f"{grade.name} needs a place in the top {marks(100 * (grade.share or 0))}%."
    if rules.grades:
        yield f"Grades need a pass in everything at the first attempt. Others get {PLAIN_PASS}."


def differences(old: AssessmentRules, new: AssessmentRules) -> list[str]:
    return [
        *(f"Before: {line}" for line in old.in_words if line not in new.in_words),
        *(f"After: {line}" for line in new.in_words if line not in old.in_words),
    ]
