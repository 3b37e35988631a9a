"""A cohort's awards, put into words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from itembank import store
from itembank.bank.assessments.chances import chances_of_a_wrong_outcome
from itembank.bank.assessments.checks import failed_checks
from itembank.bank.assessments.people_checks import failed_across_years, failed_in_awards
from itembank.bank.assessments.rules_in_words import describe_rules, differences
from itembank.bank.decisions.describing import edition_view
from itembank.domain.assessment import (
    OVERALL_OUTCOMES,
    PLAIN_PASS,
    Assessment,
    Attempt,
    Award,
    AwardOutcome,
    Awards,
    Component,
    ComponentAward,
    Rules,
    pending_claims,
    rulings_in_force,
)
from itembank.domain.cohort import CandidateStatus
from itembank.domain.progression import is_short_overall, next_step, still_to_pass
from itembank.phrases import phrase
from itembank.results.assessments import (
    AssessmentResults,
    AwardChange,
    CandidateAward,
    ComponentResult,
    RoundSummary,
)
from itembank.store.transaction import Transaction
from itembank.wording import listing, marks, scaled, term

_MOST_CAUTIONS = 30


def describe_awards(tx: Transaction, awards: Awards) -> AssessmentResults:
    rules = awards.assessment.rules
    boundaries = [
        None if boundary is None else float(Fraction(boundary)) for boundary in awards.boundaries
    ]
    graded = Counter(award.grade for award in awards.candidates)
    (cohort,) = store.cohorts.by_ids(tx, [awards.inputs.cohort_id])
    failed = [*failed_checks(tx, awards.inputs), *failed_in_awards(awards)]
    if awards.publication is None:  # these look at the bank as it is now
        failed += failed_across_years(tx, awards.inputs)
    return AssessmentResults(
        assessment=awards.assessment.name,
        cohort=cohort.code,
        rules=describe_rules(tx, awards.assessment, boundaries),
        outcomes=outcomes_of(awards),
        grades={name: graded[name] for name in (*(g.name for g in rules.grades), PLAIN_PASS)},
        cautions=(
            *(check.reason for check in failed[:_MOST_CAUTIONS]),
            *(
                [f"{len(failed) - _MOST_CAUTIONS:,} more checks fail."]
                if failed[_MOST_CAUTIONS:]
                else []
            ),
            *_late_rules(tx, awards),
            *_overtaken_rulings(awards),
        ),
        rounds=tuple(_rounds(awards)),
        candidates=describe_candidates(tx, awards, awards.candidates),
        edition=edition_view(awards) if awards.publication else None,
    )


def outcomes_of(awards: Awards) -> dict[AwardOutcome, int]:
    counted = Counter(award.outcome for award in awards.candidates)
    return {outcome: counted[outcome] for outcome in OVERALL_OUTCOMES}


def describe_candidates(
    tx: Transaction, awards: Awards, wanted: Sequence[Award]
) -> tuple[CandidateAward, ...]:
    rules, standing = awards.assessment.rules, rulings_in_force(awards.inputs.rulings)
    persons = {c.code: c.person for c in store.cohorts.candidates(tx, awards.inputs.cohort_id)}
    entered, chances = awards.inputs.entered, chances_of_a_wrong_outcome(awards)
    set_aside = [
        {c for r in rounds for look in r.looks[:1] for c in look.set_aside}
        for rounds in awards.inputs.rounds
    ]
    return tuple(
        CandidateAward(
            **_as_stored(award, "components"),
            components=tuple(map(_component_result, award.components)),
            chance_wrong=chances.get(award.candidate),
            person=persons[award.candidate],
            reasons=tuple(
                _award_reasons(rules, award, set_aside, has_marks=award.candidate in entered)
            ),
            must_resit=tuple(component.name for component in still_to_pass(rules, award)),
            next_step=next_step(rules, award),
            pending=pending_claims(standing.get(award.candidate, ())),
        )
        for award in wanted
    )


def _component_result(component: ComponentAward) -> ComponentResult:
    return ComponentResult(
        **_as_stored(component, "attempts"),
        attempts=len(component.used),
        each_attempt=component.attempts,
    )


def _as_stored(award: Award | ComponentAward, but_for: str) -> dict[str, Any]:
    return {
        field.name: getattr(award, field.name) for field in fields(award) if field.name != but_for
    }


def _award_reasons(
    rules: Rules, award: Award, set_aside: Sequence[set[str]], *, has_marks: bool
) -> Iterator[str]:
    if award.pass_kept:
        yield "A published pass, kept although the rules no longer give it"
    elif award.outcome is not award.by_rules:
        yield f"Set by the board; by the rules: {term(award.by_rules)}"
    if award.by_rules is not AwardOutcome.PASS and award.status is not CandidateStatus.ACTIVE:
        yield award.status.capitalize()
    elif award.by_rules is not AwardOutcome.PASS and not has_marks:
        yield "Missing: on the class list, with no marks"
    for component, awarded, aside in zip(
        rules.components, award.components, set_aside, strict=True
    ):
        if awarded.attempt is None and awarded.used and award.candidate in aside:
            yield f"{awarded.name}: no result"
        elif has_marks:
            yield from _reasons(rules, component, awarded)
    if is_short_overall(rules, award):
        overall = scaled(award.overall or 0, rules.decimals)
        yield f"Overall {overall} is below {marks(rules.scaled_pass)}"


def _reasons(rules: Rules, component: Component, awarded: ComponentAward) -> Iterator[str]:
    counted = awarded.used
    if awarded.attempt is None:
        this_year = [attempt for attempt in awarded.attempts if not attempt.earlier_cohort]
        was_away = any(not attempt.void for attempt in this_year)
        why = "absent" if was_away else "attempt void" if this_year else "no result"
        yield f"{awarded.name}: {why}"
    elif counted[awarded.attempt - 1].pass_kept:
        yield f"{awarded.name}: a published pass, kept after a correction"
    elif awarded.outcome is AwardOutcome.DEFERRED:
        yield f"{awarded.name}: awaits a follow-up"
    elif awarded.outcome is AwardOutcome.CONDONED:
        yield f"{awarded.name}: a narrow fail, condoned"
    elif awarded.outcome is AwardOutcome.FAIL:
        number = awarded.attempts.index(counted[awarded.attempt - 1]) + 1  # with any that are void
        where = f"{awarded.name} (attempt {number})" if number > 1 else awarded.name
        yield f"{where}: {_shortfall(rules, component, counted[awarded.attempt - 1])}"


def _shortfall(rules: Rules, component: Component, attempt: Attempt) -> str:
    if (score := attempt.scaled) is None:
        return "not signed off"
    causes, shown = [], scaled(score, rules.decimals)
    if component.minimum is not None and score < component.minimum:
        causes.append(f"{shown} is below the minimum of {marks(component.minimum)}")
    elif component.minimum is None and score < rules.scaled_pass:
        causes.append("below the pass mark")
    if attempt.lacks_stations:
        causes.append(
            f"passed {attempt.stations_passed} of the {attempt.min_stations} stations needed"
        )
    return " and ".join(causes) or "too close to call, which its policy fails"


def _rounds(awards: Awards) -> Iterator[RoundSummary]:
    for place, component in enumerate(awards.assessment.rules.components):
        met = Counter(
            (attempt.round, attempt.form, attempt.followed_up)
            for award in awards.candidates
            for attempt in award.components[place].attempts
            if attempt.outcome is AwardOutcome.PASS and not attempt.earlier_cohort
        )
        for round in awards.inputs.rounds[place]:
            for look in round.looks:
                check, is_second = look.findings.check, look.findings.second_look is not None
                yield RoundSummary(
                    component=component.name,
                    round=round.number,
                    exam=look.exam,
                    date=str(look.findings.papers[-1].period),
                    follow_up=is_second,
                    candidates=len(look.candidates),
                    pass_mark=check.pass_mark,
                    pass_marks=check.pass_mark * check.total_marks,
                    total_marks=check.total_marks,
                    min_stations=look.findings.min_stations,
                    met=met[round.number, round.form, is_second],
                    edition=look.publication.edition if look.publication else None,
                )


def _only_names_coming_resits(old: Assessment, new: Assessment, awards: Awards) -> bool:
    """A resit paper is seldom ready before the first sit, and naming it changes no result."""
    sittings = (sitting.keys for look in awards.inputs.looks for sitting in look.sittings)
    sat = {keys.exam_id for keys in sittings if keys.log_id < new.logged.id}

    def as_it_applied(rules: Rules) -> Rules:
        components = tuple(
            replace(c, resit_forms=tuple(form for form in c.resit_forms if sat.intersection(form)))
            for c in rules.components
        )
        return replace(rules, components=components)

    return as_it_applied(old.rules) == as_it_applied(new.rules)


def _late_rules(tx: Transaction, awards: Awards) -> Iterator[str]:
    marks_came = min(s.keys.log_id for look in awards.inputs.looks for s in look.sittings)
    versions = store.assessments.versions(tx, awards.assessment.name)
    versions = [
        assessment for assessment in versions if assessment.rules_id <= awards.assessment.rules_id
    ]
    for old, new in pairwise(versions):
        if new.logged.id > marks_came and not _only_names_coming_resits(old, new, awards):
            changes = " ".join(differences(describe_rules(tx, old), describe_rules(tx, new)))
            yield phrase(
                "The rules were changed after marks came in, by {} on {} (entry {} of the log). {}",
                *(new.logged.author, new.logged.when, new.logged.id, changes),
            )


def _overtaken_rulings(awards: Awards) -> Iterator[str]:
    came = {
        line.candidate: max(sitting.keys.log_id for sitting in look.sittings)
        for look in sorted(awards.inputs.looks, key=lambda look: look.sittings[-1].keys.log_id)
        for line in look.candidates
    }
    whose = {
        code
        for code, rulings in rulings_in_force(awards.inputs.rulings).items()
        for ruling in rulings
        if ruling.outcome and ruling.logged and ruling.logged.id < came.get(code, 0)
    }
    if whose:
        yield (
            f"The board set the outcome of {listing(sorted(whose), 30)} before their latest marks "
            "came in. It stands until it is undone."
        )


def changes_in(
    before: Sequence[Award], after: Sequence[Award], *, everyone: bool = False
) -> tuple[AwardChange, ...]:
    old, new = ({award.candidate: award for award in awards} for awards in (before, after))
    changes = []
    for code in dict.fromkeys([*old, *new]):
        was, now = old.get(code), new.get(code)
        if everyone or not (was and now) or _headline(was) != _headline(now):
            changes.append(
                AwardChange(
                    candidate=code,
                    overall_before=was.overall if was else None,
                    overall_after=now.overall if now else None,
                    outcome_before=was.outcome if was else None,
                    outcome_after=now.outcome if now else None,
                    grade_before=was.grade if was else None,
                    grade_after=now.grade if now else None,
                    rank_before=was.rank if was else None,
                    rank_after=now.rank if now else None,
                )
            )
    return tuple(sorted(changes, key=lambda change: change.outcome_before == change.outcome_after))


def _headline(award: Award) -> tuple[object, ...]:
    return award.overall, award.outcome, award.grade, award.rank
