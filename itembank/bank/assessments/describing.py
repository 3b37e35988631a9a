"""A cohort's awards, put into words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from itembank import store
from itembank.bank.assessments.checks import failed_checks
from itembank.bank.assessments.rules import describe_rules, differences
from itembank.bank.decisions.describing import edition_view
from itembank.domain.assessment import (
    PLAIN_PASS,
    Attempt,
    Award,
    AwardOutcome,
    Awards,
    Component,
    ComponentAward,
    Rules,
    rulings_in_force,
)
from itembank.results.assessments import (
    AssessmentResults,
    AwardChange,
    CandidateAward,
    RoundSummary,
)
from itembank.store.transaction import Transaction
from itembank.wording import listing, marks, scaled


def describe_awards(tx: Transaction, awards: Awards) -> AssessmentResults:
    rules = awards.assessment.rules
    boundaries = [None if each is None else float(Fraction(each)) for each in awards.boundaries]
    graded = Counter(each.grade for each in awards.candidates)
    (cohort,) = store.cohorts.by_ids(tx, [awards.inputs.cohort_id])
    return AssessmentResults(
        assessment=awards.assessment.name,
        cohort=cohort.code,
        rules=describe_rules(tx, awards.assessment, boundaries),
        outcomes=outcomes_of(awards),
        grades={name: graded[name] for name in (*(g.name for g in rules.grades), PLAIN_PASS)},
        cautions=(
            *(check.reason for check in failed_checks(tx, awards.inputs)),
            *_late_rules(tx, awards),
            *_overtaken_rulings(awards),
        ),
        rounds=tuple(_rounds(awards)),
        candidates=tuple(with_reasons(rules, each) for each in awards.candidates),
        edition=edition_view(awards) if awards.publication else None,
    )


def outcomes_of(awards: Awards) -> dict[AwardOutcome, int]:
    counted = Counter(each.outcome for each in awards.candidates)
    return {outcome: counted[outcome] for outcome in AwardOutcome}


def with_reasons(rules: Rules, award: Award) -> CandidateAward:
    pairs = list(zip(rules.components, award.components, strict=True))
    reasons = []
    if award.pass_kept:
        reasons.append("A published pass, kept after a correction")
    elif award.outcome is not award.by_rules:
        reasons.append(f"Set by the board; by the rules: {award.by_rules}")
    reasons += (reason for pair in pairs for reason in _reasons(rules, *pair))
    unmet = [own.name for _, own in pairs if own.outcome is AwardOutcome.FAIL]
    short = award.overall is not None and award.overall < rules.scaled_pass
    if rules.overall_is_a_hurdle and short and award.by_rules is AwardOutcome.FAIL:
        reasons.append(f"Overall {scaled(award.overall or 0)} is below {marks(rules.scaled_pass)}")
        # Only a component that is under the pass mark can raise the overall score.
        unmet = unmet or [o.name for _, o in pairs if (o.scaled or 0) < rules.scaled_pass]
    missing = [own.name for _, own in pairs if own.outcome is AwardOutcome.INCOMPLETE]
    to_sit = [own.name for _, own in pairs if own.name in (*unmet, *missing)]
    return CandidateAward(
        **vars(award),
        reasons=tuple(reasons),
        must_resit=() if award.outcome is AwardOutcome.PASS else tuple(to_sit),
    )


def _reasons(rules: Rules, component: Component, own: ComponentAward) -> Iterator[str]:
    counted = [each for each in own.attempts if not each.void]
    if own.attempt is None:
        why = "absent" if counted else "attempt void" if own.attempts else "no result"
        yield f"{own.name}: {why}"
    elif counted[own.attempt - 1].pass_kept:
        yield f"{own.name}: a published pass, kept after a correction"
    elif own.outcome is AwardOutcome.DEFERRED:
        yield f"{own.name}: too close to call, and deferred"
    elif own.outcome is AwardOutcome.FAIL:
        number = own.attempts.index(counted[own.attempt - 1]) + 1  # with any that are void
        where = f"{own.name} (attempt {number})" if number > 1 else own.name
        yield f"{where}: {_shortfall(rules, component, counted[own.attempt - 1])}"


def _shortfall(rules: Rules, component: Component, attempt: Attempt) -> str:
    score, causes = attempt.scaled or 0, []
    if component.minimum is not None and score < component.minimum:
        causes.append(f"{scaled(score)} is below the minimum of {marks(component.minimum)}")
    elif component.minimum is None and score < rules.scaled_pass:
        causes.append("below the pass mark")
    if (attempt.stations_passed or 0) < (attempt.min_stations or 0):
        causes.append(f"passed {attempt.stations_passed} of {attempt.min_stations} stations needed")
    return " and ".join(causes) or "too close to the pass mark to pass, under its policy"


def _rounds(awards: Awards) -> Iterator[RoundSummary]:
    for place, component in enumerate(awards.assessment.rules.components):
        met = Counter(
            (attempt.round, attempt.followed_up)
            for award in awards.candidates
            for attempt in award.components[place].attempts
            if attempt.outcome is AwardOutcome.PASS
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
                    met=met[round.number, is_second],
                    edition=look.publication.edition if look.publication else None,
                )


def _late_rules(tx: Transaction, awards: Awards) -> Iterator[str]:
    marks_came = min(s.keys.log_id for look in awards.inputs.looks for s in look.sittings)
    versions = store.assessments.versions(tx, awards.assessment.name)
    versions = [each for each in versions if each.rules_id <= awards.assessment.rules_id]
    for old, new in pairwise(versions):
        if new.logged.id > marks_came:
            changes = " ".join(differences(describe_rules(tx, old), describe_rules(tx, new)))
            yield (
                f"The rules were changed after marks came in, by {new.logged.author} on "
                f"{new.logged.when} (entry {new.logged.id} of the log). {changes}"
            )


def _overtaken_rulings(awards: Awards) -> Iterator[str]:
    came = {
        line.candidate: max(sitting.keys.log_id for sitting in look.sittings)
        for look in sorted(awards.inputs.looks, key=lambda look: look.sittings[-1].keys.log_id)
        for line in look.candidates
    }
    whose = {
        code
        for code, own in rulings_in_force(awards.inputs.rulings).items()
        for ruling in own
        if ruling.outcome and ruling.logged and ruling.logged.id < came.get(code, 0)
    }
    if whose:
        yield (
            f"The board set the outcome of {listing(sorted(whose), 30)} before their latest marks "
            "came in. It stands until it is undone."
        )


def changes_in(before: Sequence[Award], after: Sequence[Award]) -> tuple[AwardChange, ...]:
    old, new = ({each.candidate: each for each in own} for own in (before, after))
    changes = []
    for code in dict.fromkeys([*old, *new]):
        was, now = old.get(code), new.get(code)
        if not (was and now) or _headline(was) != _headline(now):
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
