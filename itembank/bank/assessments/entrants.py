"""Who is entered for an assessment, and the attempts that they bring from those it follows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from itembank import store
from itembank.bank.assessments.awards import attempts_of
from itembank.domain.assessment import (
    AWARD_RULES_VERSION,
    Assessment,
    AwardInputs,
    AwardOutcome,
    Awards,
    Entrant,
    Rules,
    Scored,
)
from itembank.domain.awarding import Standing, standings_of
from itembank.domain.cohort import Candidate
from itembank.store.transaction import Transaction


def followed_by(tx: Transaction, rules: Rules) -> list[Assessment]:
    return rules.followed_among(store.assessments.current(tx)) if rules.follows else []


def is_earlier(other: AwardInputs, inputs: AwardInputs) -> bool:
    """Return whether another cohort's results, or another assessment's, came before these."""
    own_rounds = {round.id for rounds in inputs.rounds for round in rounds}
    if any(round.id in own_rounds for rounds in other.rounds for round in rounds):
        return False
    if other.assessment.id == inputs.assessment.id:
        return other.began < inputs.began
    return not other.began.is_after(inputs.began)


def cohorts_of_the_same_people(tx: Transaction, cohort_id: int) -> set[int]:
    links = (candidate.link for candidate in store.cohorts.candidates(tx, cohort_id))
    return {
        cohort_id,
        *(candidate.cohort.id for candidate in store.cohorts.candidates_who_are(tx, links)),
    }


def entrants_of(tx: Transaction, inputs: AwardInputs) -> dict[str, Entrant]:
    """Return everyone on the class list or in a round, as the bank has them now."""
    rules, entered = inputs.assessment.rules, inputs.entered
    cohort = store.cohorts.candidates(tx, inputs.cohort_id)
    people = [candidate for candidate in cohort if candidate.listed or candidate.code in entered]
    pasts = _pasts(tx, inputs, people)
    entrants = {}
    for candidate in people:
        earlier = tuple(past.brought_to(rules) for past in pasts.get(candidate.identity, ()))
        entrants[candidate.code] = Entrant(
            status=candidate.status, earlier=earlier if any(earlier) else ()
        )
    return entrants


@dataclass
class _Past:
    """One person's earlier attempts at one component."""

    attempts: list[Scored] = field(default_factory=list)
    met: Scored | None = None  # the pass with which their latest assessment left them

    def add(self, attempts: Sequence[Scored], standing: Standing, year: "_Year") -> None:
        self.attempts += (
            year.brought(attempt) for attempt in attempts if not attempt.attempt.earlier_cohort
        )
        if standing.counting and standing.award.outcome is AwardOutcome.PASS:
            self.met = year.brought(replace(standing.counting, scaled=standing.score, carried=True))
        elif standing.award.used:
            self.met = None

    def brought_to(self, rules: Rules) -> tuple[Scored, ...]:
        """A carried pass stands for all of their scores. Without one, only their fails have any."""

        def brought(earlier: Scored) -> Scored:
            if rules.carry_passes and self.met and self.met.attempt == earlier.attempt:
                return self.met
            is_a_fail = earlier.attempt.outcome is AwardOutcome.FAIL
            keeps_its_score = rules.carry_passes and not self.met and is_a_fail
            return earlier if keeps_its_score else Scored(earlier.attempt)

        return tuple(map(brought, self.attempts))


@dataclass(frozen=True)
class _Year:
    """An earlier cohort, with the rules that it had and those that now take its attempts in."""

    cohort: str
    then: Rules
    now: Rules

    def _rescaled(self, score: Fraction) -> Fraction:
        """The two may put the pass mark at different scores."""
        half = Fraction(1, 2)
        share = self.then.unscaled(score, half)
        return self.now.rounded(self.now.scaled(share, half, Fraction(1)))

    def brought(self, scored: Scored) -> Scored:
        attempt = replace(
            scored.attempt, earlier_cohort=scored.attempt.earlier_cohort or self.cohort
        )
        scored = replace(scored, if_condoned=None)  # that was by the rules of its own year
        if scored.scaled is None or attempt.scaled is None:
            return replace(scored, attempt=attempt)
        attempt = replace(attempt, scaled=float(self._rescaled(Fraction(attempt.scaled))))
        return replace(scored, attempt=attempt, scaled=self._rescaled(scored.scaled))


def _pasts(
    tx: Transaction, inputs: AwardInputs, people: Sequence[Candidate]
) -> dict[str | int, list[_Past]]:
    """Return each person's past, by component."""
    rules, wanted = inputs.assessment.rules, {candidate.identity for candidate in people}
    pasts: dict[str | int, list[_Past]] = defaultdict(lambda: [_Past() for _ in rules.components])
    for awards in sorted(_earlier_editions(tx, inputs), key=lambda awards: awards.inputs.began):
        then, cohort = (
            awards.assessment.rules,
            store.cohorts.candidates(tx, awards.inputs.cohort_id),
        )
        entrants = awards.inputs.entrants
        same = {c.code: c for c in cohort if c.identity in wanted and c.code in entrants}
        theirs = {code: entrants[code] for code in same}
        every = attempts_of(
            replace(awards.inputs, entrants=theirs, rules_version=AWARD_RULES_VERSION)
        )
        for code, attempts in every.items():
            standings, year = (
                standings_of(then, attempts),
                _Year(same[code].cohort.code, then, rules),
            )
            for name, place in then.places.items():
                if name in rules.places:
                    past = pasts[same[code].identity][rules.places[name]]
                    past.add(attempts[place], standings[place], year)
    return pasts


def _earlier_editions(tx: Transaction, inputs: AwardInputs) -> Iterator[Awards]:
    """Yield the latest edition for each cohort that any of these people were in."""
    if not (followed := followed_by(tx, inputs.assessment.rules)):
        return
    latest = store.assessments.latest_editions(tx)
    cohort_ids = sorted(cohorts_of_the_same_people(tx, inputs.cohort_id))
    for assessment in reversed(followed):
        for key in ((assessment.id, cohort_id) for cohort_id in cohort_ids):
            awards = store.assessments.load(tx, latest[key].id) if key in latest else None
            if awards and is_earlier(awards.inputs, inputs):
                yield awards
