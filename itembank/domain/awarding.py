"""From a candidate's attempts to their result, grade and rank, in exact arithmetic."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor, hypot
from statistics import NormalDist

from itembank.domain.assessment import (
    PLAIN_PASS,
    Attempt,
    Award,
    AwardOutcome,
    Component,
    ComponentAward,
    Rules,
)
from itembank.domain.decision import Decision
from itembank.domain.marks import exact

# The first of these that any component has is the whole assessment's.
_PRECEDENCE = (AwardOutcome.INCOMPLETE, AwardOutcome.FAIL, AwardOutcome.DEFERRED, AwardOutcome.PASS)


@dataclass(frozen=True)
class Hurdle:
    cleared: bool
    p_value: float  # of a candidate exactly on it doing as well, or as badly
    alpha: float


@dataclass(frozen=True)
class Scored:
    """An attempt, with its exact score and how sure it is."""

    attempt: Attempt
    scaled: Fraction | None = None
    error: float = 0.0  # of the scaled score
    hurdles: Sequence[Hurdle] = ()


@dataclass(frozen=True)
class _Standing:
    award: ComponentAward
    score: Fraction | None = None
    counting: Scored | None = None


Attempts = Sequence[Sequence[Scored]]  # one candidate's, by component


def _standing(rules: Rules, component: Component, attempts: Sequence[Scored]) -> _Standing:
    counted = [each for each in attempts if not each.attempt.void]
    cap = None if rules.resit_cap is None else exact(rules.resit_cap)
    scores = {
        number: each.scaled if number == 1 or cap is None else min(each.scaled, cap)
        for number, each in enumerate(counted, 1)
        if each.scaled is not None
    }
    award = ComponentAward(
        name=component.name,
        scaled=None,
        outcome=AwardOutcome.INCOMPLETE,
        attempt=None,
        capped=False,
        attempts=tuple(each.attempt for each in attempts),
    )
    if not scores:
        return _Standing(award)
    score = max(scores.values())
    met = [n for n in scores if counted[n - 1].attempt.outcome is AwardOutcome.PASS]
    number = max(met, key=scores.__getitem__) if met else max(scores)
    award = replace(
        award,
        scaled=float(score),
        outcome=counted[number - 1].attempt.outcome,
        attempt=number,
        capped=any(own == score != counted[n - 1].scaled for n, own in scores.items()),
    )
    return _Standing(award, score, counted[number - 1])


def _standings(rules: Rules, attempts: Attempts) -> list[_Standing]:
    return [_standing(rules, *pair) for pair in zip(rules.components, attempts, strict=True)]


def _overall(rules: Rules, standings: Sequence[_Standing]) -> Fraction | None:
    total = Fraction()
    for share, standing in zip(rules.shares, standings, strict=True):
        if standing.score is None:
            return None
        total += share * standing.score
    return total


def _outcome(
    rules: Rules, standings: Sequence[_Standing], overall: Fraction | None
) -> AwardOutcome:
    outcome = min((each.award.outcome for each in standings), key=_PRECEDENCE.index)
    short = rules.overall_is_a_hurdle and overall is not None and overall < exact(rules.scaled_pass)
    return AwardOutcome.FAIL if short and outcome is AwardOutcome.PASS else outcome


def _decision(rules: Rules, standings: Sequence[_Standing], overall: Fraction) -> Decision:
    """A clear pass clears every hurdle clearly. A clear fail allows for their number (Holm)."""
    counting = [each.counting for each in standings if each.counting]
    hurdles = [hurdle for each in counting for hurdle in each.hurdles]
    if rules.overall_is_a_hurdle:
        errors = zip(rules.shares, counting, strict=True)
        error = hypot(*(float(share) * each.error for share, each in errors))
        lead = overall - exact(rules.scaled_pass)
        p_value = 2 * NormalDist().cdf(-abs(float(lead)) / error) if error else float(not lead)
        hurdles.append(Hurdle(lead >= 0, p_value, max(each.alpha for each in hurdles)))
    if missed := [each for each in hurdles if not each.cleared]:
        clear = any(each.p_value * len(hurdles) < each.alpha for each in missed)
        return Decision.CLEAR_FAIL if clear else Decision.AMBIGUOUS_FAIL
    clear = all(each.p_value < each.alpha for each in hurdles)
    return Decision.CLEAR_PASS if clear else Decision.AMBIGUOUS_PASS


def _first_attempts(attempts: Attempts) -> Attempts:
    return [[each for each in own if not each.attempt.void][:1] for own in attempts]


def first_round_scores(rules: Rules, cohort: Mapping[str, Attempts]) -> list[Fraction]:
    """In rising order. Ranks and shares rest on these alone, so that no resit moves another's."""
    scores = []
    for attempts in map(_first_attempts, cohort.values()):
        in_first_round = all(each.attempt.round == 1 for own in attempts for each in own)
        if in_first_round and (score := _overall(rules, _standings(rules, attempts))) is not None:
            scores.append(score)
    return sorted(scores)


def grade_boundaries(rules: Rules, scores: Sequence[Fraction]) -> list[Fraction | None]:
    """None for a share that is less than one candidate."""
    boundaries: list[Fraction | None] = []
    for grade in rules.grades:
        if grade.lowest is not None:
            boundaries.append(exact(grade.lowest))
            continue
        places = floor(exact(grade.share or 0) * len(scores))
        boundaries.append(scores[-places] if places else None)
    return boundaries


def award_of(
    rules: Rules,
    candidate: str,
    attempts: Attempts,
    ruled: AwardOutcome | None,
    scores: Sequence[Fraction],
    boundaries: Sequence[Fraction | None],
) -> Award:
    """`ruled` is an outcome that the board has set, and `scores` are the first round's."""
    standings, at_first = _standings(rules, attempts), _standings(rules, _first_attempts(attempts))
    overall, first_overall = _overall(rules, standings), _overall(rules, at_first)
    by_rules = _outcome(rules, standings, overall)
    outcome, grade, rank = ruled or by_rules, PLAIN_PASS, None
    if first_overall is not None:
        rank = 1 + len(scores) - bisect_right(scores, first_overall)
        if _outcome(rules, at_first, first_overall) is AwardOutcome.PASS:
            bands = zip(rules.grades, boundaries, strict=True)
            reached = (g.name for g, low in bands if low is not None and first_overall >= low)
            grade = next(reached, PLAIN_PASS)
    return Award(
        candidate=candidate,
        overall=None if overall is None else float(overall),
        outcome=outcome,
        grade=grade if outcome is AwardOutcome.PASS else None,
        rank=rank,
        decision=None if overall is None else _decision(rules, standings, overall),
        by_rules=by_rules,
        board_decided=bool(ruled) or any(each.attempt.void for own in attempts for each in own),
        components=tuple(each.award for each in standings),
    )
