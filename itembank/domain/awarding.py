"""From a candidate's attempts to their result, grade and rank, in exact arithmetic."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor

from itembank.domain.assessment import (
    PLAIN_PASS,
    Award,
    AwardOutcome,
    Component,
    ComponentAward,
    Counting,
    Rules,
    Scored,
)
from itembank.domain.cohort import CandidateStatus
from itembank.domain.hurdles import decision_of
from itembank.domain.marks import exact

# The first of these that any component has is the whole assessment's.
_PRECEDENCE = (AwardOutcome.INCOMPLETE, AwardOutcome.FAIL, AwardOutcome.DEFERRED)


@dataclass(frozen=True)
class Standing:
    """Where a candidate's attempts leave them in one component."""

    award: ComponentAward
    score: Fraction | None = None
    counting: Scored | None = None
    narrow_fail: int | None = None  # the number of the attempt that could be condoned


Attempts = Sequence[Sequence[Scored]]  # one candidate's, by component


def _used(attempts: Sequence[Scored]) -> list[Scored]:
    """Attempts are numbered without the void ones."""
    return [scored for scored in attempts if not scored.attempt.void]


def _scores(rules: Rules, used: Sequence[Scored]) -> dict[int, Fraction]:
    """Return each attempt's score after any cap, by its number. Earlier fails alone give none."""
    cap = None if rules.resit_cap is None else exact(rules.resit_cap)
    scores = {
        number: attempt.scaled
        if number == 1 or cap is None or attempt.carried
        else min(attempt.scaled, cap)
        for number, attempt in enumerate(used, 1)
        if attempt.scaled is not None
    }
    scored = (used[number - 1] for number in scores)
    return scores if any(s.carried or not s.attempt.earlier_cohort for s in scored) else {}


def _standing(rules: Rules, component: Component, attempts: Sequence[Scored]) -> Standing:
    used = _used(attempts)
    award = ComponentAward(
        name=component.name,
        scaled=None,
        outcome=AwardOutcome.INCOMPLETE,
        attempt=None,
        capped=False,
        attempts=tuple(attempt.attempt for attempt in attempts),
    )
    if not (scores := _scores(rules, used)):
        return Standing(award)
    first, last = min(scores), max(scores)
    giving = {Counting.BEST: list(scores), Counting.FIRST: [first], Counting.LAST: [last]}[
        rules.counts
    ]
    score = max(scores[number] for number in giving)
    met = [n for n in scores if used[n - 1].attempt.outcome is AwardOutcome.PASS]
    number = max(met, key=scores.__getitem__) if met and rules.counts is not Counting.LAST else last
    uncapped = (used[n - 1].attempt.scaled or 0 for n in giving if scores[n] == score)
    award = replace(
        award,
        scaled=None if component.sign_off else float(score),
        outcome=used[number - 1].attempt.outcome,
        attempt=number,
        capped=float(score) < max(uncapped),
        carried=used[number - 1].carried,
    )
    open_to_it = [last] if rules.counts is Counting.LAST else list(scores)
    narrow = [n for n in open_to_it if _is_narrow(rules, used[n - 1], min(score, scores[n]))]
    may_be_condoned = award.outcome is AwardOutcome.FAIL and rules.may_condone(component)
    narrow_fail = max(narrow, key=scores.__getitem__, default=None) if may_be_condoned else None
    return Standing(award, score, used[number - 1], narrow_fail)


def _is_narrow(rules: Rules, scored: Scored, score: Fraction) -> bool:
    """A missed minimum of stations is never a narrow fail."""
    is_a_fail = scored.attempt.outcome is AwardOutcome.FAIL and not scored.attempt.lacks_stations
    return is_a_fail and rules.condone is not None and score >= exact(rules.condone.lowest)


def standings_of(rules: Rules, attempts: Attempts) -> list[Standing]:
    return [_standing(rules, *pair) for pair in zip(rules.components, attempts, strict=True)]


def _overall(rules: Rules, standings: Sequence[Standing]) -> Fraction | None:
    total = Fraction()
    for share, standing in zip(rules.shares, standings, strict=True):
        if standing.score is None:
            return None
        total += share * standing.score
    return rules.rounded(total)


def _with_condonement(rules: Rules, attempts: Attempts) -> list[Standing]:
    """Return the standings, with every fail condoned if that gives a pass, or else none."""
    standings = standings_of(rules, attempts)
    unmet = [standing for standing in standings if standing.award.outcome is not AwardOutcome.PASS]
    if not (rules.condone and 0 < len(unmet) <= rules.condone.components):
        return standings
    overall = _overall(rules, standings) or 0
    if overall < exact(rules.scaled_pass) or not all(standing.narrow_fail for standing in unmet):
        return standings

    def condoned(standing: Standing, at_component: Sequence[Scored]) -> Standing:
        if (number := standing.narrow_fail) is None:
            return standing
        award = replace(standing.award, outcome=AwardOutcome.CONDONED, attempt=number)
        return replace(standing, award=award, counting=_used(at_component)[number - 1])

    return list(map(condoned, standings, attempts))


def _outcome(rules: Rules, standings: Sequence[Standing], overall: Fraction | None) -> AwardOutcome:
    outcomes = {standing.award.outcome for standing in standings}
    outcome = next((outcome for outcome in _PRECEDENCE if outcome in outcomes), AwardOutcome.PASS)
    short = rules.overall_is_a_hurdle and overall is not None and overall < exact(rules.scaled_pass)
    return AwardOutcome.FAIL if short and outcome is AwardOutcome.PASS else outcome


def _first_attempts(attempts: Attempts) -> Attempts:
    return [_used(at_component)[:1] for at_component in attempts]


def passes_at_first(rules: Rules, attempts: Attempts) -> bool:
    """Return whether a candidate's first attempts are a pass by themselves."""
    at_first = _with_condonement(rules, _first_attempts(attempts))
    return _outcome(rules, at_first, _overall(rules, at_first)) is AwardOutcome.PASS


def first_round_scores(rules: Rules, cohort: Mapping[str, Attempts]) -> list[Fraction]:
    """Return them in rising order. Ranks and shares rest on these, so no resit moves another's."""
    scores = []
    for attempts in map(_first_attempts, cohort.values()):
        in_first_round = all(
            attempt.attempt.is_in_first_round
            for at_component in attempts
            for attempt in at_component
        )
        if in_first_round and (score := _overall(rules, standings_of(rules, attempts))) is not None:
            scores.append(score)
    return sorted(scores)


def first_round_size(cohort: Mapping[str, Attempts]) -> int:
    """Return how many a share is taken of: those with first-round marks or a carried pass in all.

    Repeaters and those whose attempt is void are counted, so that they cost nobody a place.
    """

    def counts(attempt: Scored) -> bool:
        took_part = attempt.scaled is not None or attempt.attempt.void
        return attempt.carried or (attempt.attempt.is_in_first_round and took_part)

    return sum(
        all(any(map(counts, at_component)) for at_component in attempts)
        for attempts in cohort.values()
    )


def grade_boundaries(rules: Rules, scores: Sequence[Fraction], size: int) -> list[Fraction | None]:
    """Return each grade's lowest score, or None for a share that is less than one candidate."""
    boundaries: list[Fraction | None] = []
    for grade in rules.grades:
        if grade.lowest is not None:
            boundaries.append(exact(grade.lowest))
            continue
        places = min(floor(exact(grade.share or 0) * size), len(scores))
        boundaries.append(scores[-places] if places else None)
    return boundaries


def _judged(standing: Standing, attempts: Sequence[Scored]) -> Scored:
    """Return the attempt that met a component, or else one that could be condoned, or the last."""
    if standing.narrow_fail:
        return _used(attempts)[standing.narrow_fail - 1]
    assert standing.counting is not None  # where there is an overall score
    return standing.counting


def award_of(
    rules: Rules,
    candidate: str,
    status: CandidateStatus,
    attempts: Attempts,
    ruled: AwardOutcome | None,
    scores: Sequence[Fraction],
    boundaries: Sequence[Fraction | None],
) -> Award:
    """`ruled` is an outcome that the board has set, and `scores` are the first round's."""
    standings, firsts = _with_condonement(rules, attempts), _first_attempts(attempts)
    overall = _overall(rules, standings)
    is_condoned = any(standing.award.outcome is AwardOutcome.CONDONED for standing in standings)
    at_first, first_overall = standings, overall
    if is_condoned or firsts != attempts:
        at_first = standings_of(rules, firsts)
        first_overall = _overall(rules, at_first)
    by_rules = _outcome(rules, standings, overall)
    if status is not CandidateStatus.ACTIVE and by_rules is not AwardOutcome.PASS:
        by_rules = AwardOutcome.INCOMPLETE
    outcome, grade, rank = ruled or by_rules, PLAIN_PASS, None
    if first_overall is not None and overall is not None:
        if not any(
            attempt.attempt.earlier_cohort for at_component in firsts for attempt in at_component
        ):
            rank = 1 + len(scores) - bisect_right(scores, first_overall)
        if _outcome(rules, at_first, first_overall) is AwardOutcome.PASS and not is_condoned:
            graded = min(first_overall, overall)  # which is less only if the last attempt counts
            bands = zip(rules.grades, boundaries, strict=True)
            reached = (g.name for g, low in bands if low is not None and graded >= low)
            grade = next(reached, PLAIN_PASS)
    voids = (
        attempt.attempt
        for at_component in attempts
        for attempt in at_component
        if attempt.attempt.void
    )
    return Award(
        candidate=candidate,
        overall=None if overall is None else float(overall),
        outcome=outcome,
        grade=grade if outcome is AwardOutcome.PASS else None,
        rank=rank,
        decision=None
        if overall is None or by_rules is AwardOutcome.INCOMPLETE
        else decision_of(rules, list(map(_judged, standings, attempts)), overall),
        by_rules=by_rules,
        board_decided=bool(ruled) or any(not attempt.earlier_cohort for attempt in voids),
        status=status,
        components=tuple(standing.award for standing in standings),
    )
