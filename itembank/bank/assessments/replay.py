"""Past cohorts under proposed rules. It stores them to see, so its transaction is never kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from itembank import store
from itembank.bank.assessments.awards import award
from itembank.bank.assessments.describing import changes_in, describe_candidates, outcomes_of
from itembank.bank.assessments.entrants import followed_by
from itembank.bank.assessments.reader import AwardsReader
from itembank.bank.assessments.rounds import award_inputs
from itembank.bank.assessments.rules import rules_from, store_rules
from itembank.bank.assessments.rules_in_words import describe_rules, differences
from itembank.bank.decisions.reader import CANNOT_BE_JUDGED
from itembank.bank.taken import assessments_taken, cohorts_taking
from itembank.domain.assessment import Assessment, Awards, Ruling, RulingKind
from itembank.domain.progression import attempts_not_allowed, next_step
from itembank.errors import NotFound, Problems
from itembank.formats.assessment import ComponentEntry, RulesFile, read_rules
from itembank.options import AssessmentChoice, File
from itembank.results.assessments import ComponentRules, ReplayedChange, ReplayedCohort, RulesReplay
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing

_WHAT_IT_ASSUMES = (
    "Marks, pass marks and the board's decisions stay as they are, and earlier years' attempts as "
    "they were published. An attempt that the proposed rules would not have allowed is left out, "
    "and nobody is given a resit that they did not have."
)


@dataclass(frozen=True)
class _Year:
    assessment: Assessment
    cohort: str
    before: Awards


def replay_rules(
    tx: Transaction, name: str, cohort: str | None, file: File, encoding: str | None
) -> RulesReplay:
    """Without a cohort, replay every one of the assessment, and of those that it follows."""
    named, proposed = store.assessments.get(tx, name), read_rules(file, encoding)
    notes = [_WHAT_IT_ASSUMES]
    if named.rules.follows and not proposed.follows:
        notes.append("The file has no follows, so earlier years' attempts and passes are left out.")
    years = list(_years(tx, named, cohort, notes))
    if not years:
        raise NotFound(
            f"No cohort has results in {named.name} to replay.", remedy=" ".join(notes[1:])
        )
    # Each year is read before any is changed, and the latest, which looks back at them, goes first.
    cohorts: list[ReplayedCohort] = []
    changes: list[ReplayedChange] = []
    said: list[str] = []
    for year in reversed(years):
        after = _under(tx, year, proposed, file.name)
        cohorts.insert(0, _summary(year, after))
        changes[:0] = _changes(tx, year, after)
        said = said or differences(
            describe_rules(tx, year.assessment), describe_rules(tx, after.assessment)
        )
    return RulesReplay(
        assessment=named.name,
        differences=tuple(said),
        cohorts=tuple(cohorts),
        changes=tuple(changes),
        notes=tuple(notes),
    )


def _years(
    tx: Transaction, named: Assessment, only: str | None, notes: list[str]
) -> Iterator[_Year]:
    """Yield them oldest first. Both sides are worked out afresh, so that only the rules differ."""
    chain = {
        assessment.id: assessment for assessment in (*reversed(followed_by(tx, named.rules)), named)
    }
    sittings = store.sittings.current(tx)
    if only is not None:
        cohort_id = store.cohorts.get(tx, only).id
        sittings = [sitting for sitting in sittings if sitting.keys.cohort_id == cohort_id]
    taken = assessments_taken(tx, sittings)
    for assessment in chain.values():
        for cohort in cohorts_taking(assessment, sittings, taken):
            reader = AwardsReader(tx, AssessmentChoice(assessment.name, cohort))
            try:
                before = award(award_inputs(reader.rounds, assessment))
            except CANNOT_BE_JUDGED as cause:
                notes.append(f"Cohort {cohort} of {assessment.name} is left out: {cause.headline}")
                continue
            if reader.is_stale:
                notes.append(f"Cohort {cohort} is taken as it stands, which is not as published.")
            yield _Year(assessment, cohort, before)


def _under(tx: Transaction, year: _Year, proposed: RulesFile, source: str) -> Awards:
    problems = Problems(f"{source}, for cohort {year.cohort},", "cannot be replayed")
    rules = rules_from(tx, _with_that_years_exams(tx, year, proposed), problems)
    store_rules(tx, year.assessment.name, rules, problems, "To see its effect", source)
    reader = AwardsReader(tx, AssessmentChoice(year.assessment.name, year.cohort))
    inputs = award_inputs(reader.rounds, reader.assessment)
    allowed_then = set(_not_allowed(year.before))
    voids = [ruling for ruling in _not_allowed(award(inputs)) if ruling not in allowed_then]
    return award(replace(inputs, rulings=[*inputs.rulings, *voids]))


def _not_allowed(awards: Awards) -> Iterator[Ruling]:
    """Yield a decision that would make void each attempt that the rules do not allow."""
    for awarded in awards.candidates:
        for component, rounds in zip(awarded.components, awards.inputs.rounds, strict=True):
            for attempt in attempts_not_allowed(awards.assessment.rules, component, is_met=False):
                ids = frozenset(round.id for round in rounds if round.is_that_of(attempt))
                yield Ruling(candidate=awarded.candidate, kind=RulingKind.VOID, round_ids=ids)


def _with_that_years_exams(tx: Transaction, year: _Year, proposed: RulesFile) -> RulesFile:
    """A component of which the cohort sat no exam takes those of its namesake that year."""
    that_year = describe_rules(tx, year.assessment)
    namesakes = {fold(component.name): component for component in that_year.components}
    sat = {
        fold(sitting.exam) for sitting in store.sittings.of_cohort(tx, year.before.inputs.cohort_id)
    }
    components, lacking = [], []
    for entry in proposed.component:
        if sat.intersection(fold(name) for form in entry.forms for name in form):
            components.append(entry)
        elif namesake := namesakes.get(fold(entry.name)):
            components.append(_with_exams(entry, namesake))
        else:
            lacking.append(entry.name)
    if lacking:
        raise NotFound(
            f"Cohort {year.cohort} has no marks for {listing(lacking)}, and "
            f"{that_year.assessment} no component of that name.",
            remedy="Give components the names that they had, or replay only one cohort.",
        )
    is_itself = fold(proposed.follows or "") in map(fold, _from_then_on(tx, year.assessment))
    follows = proposed.follows and (that_year.follows or (None if is_itself else proposed.follows))
    return msgspec.structs.replace(proposed, component=components, follows=follows)


def _from_then_on(tx: Transaction, assessment: Assessment) -> Iterator[str]:
    """Yield its name, and those of all that follow it."""
    for stored in store.assessments.current(tx):
        if assessment.id in (other.id for other in (stored, *followed_by(tx, stored.rules))):
            yield stored.name


def _with_exams(entry: ComponentEntry, component: ComponentRules) -> ComponentEntry:
    return msgspec.structs.replace(
        entry,
        exams=None,
        either=[list(form) for form in component.forms],
        resits=[list(form) for form in component.resit_forms],
        follow_up=component.follow_up,
    )


def _summary(year: _Year, after: Awards) -> ReplayedCohort:
    changes = changes_in(year.before.candidates, after.candidates)
    return ReplayedCohort(
        assessment=year.assessment.name,
        cohort=year.cohort,
        candidates=len(after.candidates),
        outcomes_before=outcomes_of(year.before),
        outcomes_after=outcomes_of(after),
        scores_changed=sum(change.overall_before != change.overall_after for change in changes),
    )


def _changes(tx: Transaction, year: _Year, after: Awards) -> Sequence[ReplayedChange]:
    rules = year.assessment.rules
    was = {award.candidate: next_step(rules, award) for award in year.before.candidates}
    now = {
        candidate.candidate: candidate
        for candidate in describe_candidates(tx, after, after.candidates)
    }
    changes = []
    for change in changes_in(year.before.candidates, after.candidates, everyone=True):
        replayed = now.get(change.candidate)
        steps = was.get(change.candidate), replayed.next_step if replayed else None
        same = (change.outcome_before, change.grade_before) == (
            change.outcome_after,
            change.grade_after,
        )
        if not same or steps[0] is not steps[1]:
            changes.append(
                ReplayedChange(
                    **vars(change),
                    cohort=year.cohort,
                    person=replayed.person if replayed else None,
                    next_step_before=steps[0],
                    next_step_after=steps[1],
                    reasons=replayed.reasons if replayed else (),
                )
            )
    return changes
