"""An assessment's result, as it is told to the candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isclose

from itembank.domain.assessment import Attempt, AwardOutcome
from itembank.domain.progression import NextStep
from itembank.results.assessments import AssessmentRules, CandidateAward, ComponentResult
from itembank.results.report import Feedback
from itembank.wording import count, listing, marks, scaled

_OPENINGS = {
    AwardOutcome.PASS: "You have passed {}",
    AwardOutcome.FAIL: "We are sorry to tell you that you have not passed {}",
    AwardOutcome.DEFERRED: "Your result in {} is not yet decided",
    AwardOutcome.INCOMPLETE: "Your result in {} is not yet complete",
}
_NEXT_STEPS = {
    NextStep.RETURN: "You can go on when you return from your interruption.",
    NextStep.NO_ATTEMPTS_LEFT: "Under the rules, you have no attempts left.",
    NextStep.REPEAT: "Under the rules, your next attempt is next year.",
    NextStep.RESIT: "Your next step is a resit.",
    NextStep.FOLLOW_UP: "Your next step is a follow-up paper, which will decide it.",
    NextStep.SIT: "Your next step is to sit what is missing.",
}
_VERDICTS = {
    AwardOutcome.PASS: "You met this part.",
    AwardOutcome.FAIL: "You have not met this part.",
    AwardOutcome.CONDONED: "This was a narrow fail, which the rules condone.",
    AwardOutcome.DEFERRED: "A follow-up paper will decide this part.",
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True)
class Letter:
    opening: str
    parts: dict[str, str]  # by component
    overall: str


def on_an_assessment(
    rules: AssessmentRules, award: CandidateAward, papers: Sequence[Feedback]
) -> Letter:
    parts = zip(rules.components, award.components, strict=True)
    return Letter(
        " ".join(_opening(rules, award)),
        {
            component.name: " ".join(_component(rules, part.minimum, component, papers))
            for part, component in parts
        },
        " ".join(_overall(rules, award)),
    )


def _opening(rules: AssessmentRules, award: CandidateAward) -> Iterator[str]:
    is_graded = award.grade in [band.name for band in rules.grades]
    yield (
        _OPENINGS[award.outcome].format(rules.assessment)
        + f", with {award.grade}" * is_graded
        + "."
    )
    if award.pass_kept:
        yield "Your published pass stands, although the rules no longer give it."
    elif award.outcome is not award.by_rules:
        yield "This is the decision of the board, in place of what the marks alone would give."
    if award.must_resit:
        yield f"You have still to pass {listing(award.must_resit, 20)}."
    if award.next_step in _NEXT_STEPS:
        yield _NEXT_STEPS[award.next_step]
    if award.pending:
        claims = listing(award.pending)
        yield f"Your claim for mitigation in {claims} is still open, so this may change."


def _attempt(attempt: Attempt, papers: Sequence[Feedback]) -> str:
    if attempt.marks is None:
        return "you were absent"
    if attempt.scaled is None:
        return "you were signed off" if attempt.marks else "you were not signed off"
    total, exact = attempt.total_marks or 0, attempt.pass_marks or 0
    # The lowest marks that could be had, where this cohort's paper shows them.
    alike = (
        p for p in papers if p.total_marks == total and isclose((p.pass_mark or 0) * total, exact)
    )
    needed = next((paper.marks_to_pass for paper in alike), None)
    text = (
        f"you scored {marks(attempt.marks)} of {marks(total)}"
        f"{' with your follow-up' * attempt.followed_up} and "
        + (f"needed {marks(needed)}" if needed else f"the pass mark was {marks(exact)}")
    )
    if attempt.min_stations:
        stations = count(attempt.stations_passed or 0, "station")
        text += f"; you passed {stations} and needed {attempt.min_stations}"
    return text


def _sitting(number: int) -> str:
    return f"your {_ORDINALS[number]} sitting" if _ORDINALS[number:] else "a later sitting"


def _that_counts(component: ComponentResult) -> str:
    """The score that counts need not be from the sitting that was told last."""
    if not component.each_attempt[1:]:
        return "It"
    attempts = enumerate(component.each_attempt)
    giving = [n for n, a in attempts if a.scaled == component.scaled and not a.void]
    return _sitting(giving[0]).capitalize() if giving else "This part"


def _component(
    rules: AssessmentRules,
    minimum: float | None,
    component: ComponentResult,
    papers: Sequence[Feedback],
) -> Iterator[str]:
    for number, attempt in enumerate(component.each_attempt):
        text = _attempt(attempt, () if attempt.earlier_cohort else papers)
        if component.each_attempt[1:]:
            text = f"at {_sitting(number)}, {text}"
        if attempt.earlier_cohort:
            text = f"with cohort {attempt.earlier_cohort}, {text}"
        yield f"{text[0].upper()}{text[1:]}."
        if attempt.no_detriment and not attempt.void:
            yield (
                "That includes something that was taken out of the exam, since it helps you. The "
                "tables below leave it out."
            )
        if attempt.void:
            yield (
                "That absence was excused."
                if attempt.marks is None
                else "The board has decided that this attempt does not count."
            )
        elif attempt.pass_kept:
            yield "Your published pass stands."
        elif attempt.scaled is not None and not attempt.lacks_stations:
            is_enough = attempt.scaled >= (rules.scaled_pass if minimum is None else minimum)
            if is_enough and minimum is None and (attempt.marks or 0) < (attempt.pass_marks or 0):
                yield "The rules round your score, which brings it up to the pass mark."
            if attempt.outcome is (AwardOutcome.FAIL if is_enough else AwardOutcome.PASS):
                yield f"That is too close to call, and the rules make it a {attempt.outcome}."
    if not component.each_attempt:
        yield "You have no result here yet."
    if component.scaled is not None:
        cap = ", which is the most that a resit can earn" * component.capped
        score = scaled(component.scaled, rules.decimals)
        yield f"{_that_counts(component)} counts as {score}{cap}."
        if minimum is not None:
            yield f"Here {marks(minimum)} is enough, if your other parts make up for it."
    if component.carried:
        yield "Your pass from an earlier year stands."
    elif component.outcome in _VERDICTS:
        yield _VERDICTS[component.outcome]


def _overall(rules: AssessmentRules, award: CandidateAward) -> Iterator[str]:
    if award.overall is None:
        return
    weighted = (component for component in rules.components if component.share)
    shares = listing((f"{marks(round(100 * c.share, 1))}% for {c.name}" for c in weighted), 20)
    yield f"Your overall score is {scaled(award.overall, rules.decimals)}."
    yield f"Each part is scaled so that its pass mark is {marks(rules.scaled_pass)}."
    yield f"The weights are {shares}."
    yield from (f"{reason}." for reason in award.reasons if reason.startswith("Overall"))
