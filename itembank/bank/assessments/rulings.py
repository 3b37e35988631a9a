"""What only a board can decide: that an attempt is void, or an outcome against the rules."""

from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.assessments.describing import changes_in, with_reasons
from itembank.bank.assessments.reader import AwardsReader
from itembank.domain.assessment import (
    Award,
    AwardOutcome,
    Awards,
    Ruling,
    RulingKind,
    rulings_in_force,
)
from itembank.errors import BadOption, Conflict, NotFound, need_reason
from itembank.options import AssessmentChoice, RulingRequest
from itembank.phrases import Call, phrase
from itembank.results.assessments import Ruled
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing


def decide_on(
    tx: Transaction, which: AssessmentChoice, code: str, request: RulingRequest, reason: str
) -> Ruled:
    reason = need_reason(reason, Call("decide"))
    if [bool(request.void), bool(request.outcome), request.undo].count(True) != 1:
        raise BadOption(phrase("Give one of {void}, {outcome} and {undo}."))
    if request.attempt is not None and not request.void:
        raise BadOption(phrase("{attempt} goes with {void}."))
    reader = AwardsReader(tx, which)
    before = reader.draft()
    ruling, change = _ruling(before, _award_of(before.candidates, code), request)
    assessment, cohort = reader.assessment, reader.cohort
    logged = store.log.record(tx, f"decide ({ruling.kind})", reason=reason, cohort=cohort.id)
    store.log.tie(tx, logged, cohort.id, [code])
    store.assessments.add_ruling(tx, assessment.id, cohort.id, ruling, logged)
    after = reader.draft(replace(before.inputs, rulings=[*before.inputs.rulings, ruling]))
    note = "The published results stand until you publish a new edition."
    return Ruled(
        assessment=assessment.name,
        cohort=cohort.code,
        change=change,
        candidate=with_reasons(assessment.rules, _award_of(after.candidates, code)),
        changes=changes_in(before.candidates, after.candidates),
        notes=(note,) if reader.editions else (),
    )


def _award_of(awards: Sequence[Award], code: str) -> Award:
    for each in awards:
        if each.candidate == code:
            return each
    raise NotFound(f"These results have no candidate {code}.", remedy="Ids are exact.")


def _ruling(awards: Awards, award: Award, request: RulingRequest) -> tuple[Ruling, str]:
    code = award.candidate
    if request.void:
        return _void(awards, award, request.void, request.attempt)
    standing = rulings_in_force(awards.inputs.rulings).get(code, [])
    if request.outcome is None:
        if not standing:
            raise NotFound(f"The board has made no decision on candidate {code} to undo.")
        return Ruling(candidate=code, kind=RulingKind.UNDO), f"Undid the last decision on {code}"
    outcome = AwardOutcome(request.outcome)
    if outcome is award.outcome and not award.pass_kept:
        raise Conflict(f"The outcome of candidate {code} is already {outcome}.")
    ruling = Ruling(candidate=code, kind=RulingKind.OUTCOME, outcome=outcome)
    return ruling, f"Set the outcome of candidate {code} to {outcome}"


def _void(awards: Awards, award: Award, name: str, number: int | None) -> tuple[Ruling, str]:
    """An attempt keeps its number when an earlier one is made void."""
    names = [component.name for component in award.components]
    if fold(name) not in map(fold, names):
        raise NotFound(f"There is no component {name}. It has {listing(names, 20)}.")
    place = [*map(fold, names)].index(fold(name))
    attempts, name, code = award.components[place].attempts, names[place], award.candidate
    if number is None and len(attempts) > 1:
        raise Conflict(
            f"Candidate {code} has {len(attempts)} attempts at {name}.",
            remedy=phrase("Say which is void with {attempt}."),
        )
    number = 1 if number is None else number
    if not 1 <= number <= len(attempts):
        raise NotFound(f"Candidate {code} has no attempt {number} at {name}.")
    if attempts[number - 1].void:
        raise Conflict(f"Attempt {number} of candidate {code} at {name} is already void.")
    round = next(r for r in awards.inputs.rounds[place] if r.number == attempts[number - 1].round)
    ruling = Ruling(
        candidate=code, kind=RulingKind.VOID, round_ids=frozenset([round.id]), component=name
    )
    return ruling, f"Made attempt {number} of candidate {code} at {name} void"
