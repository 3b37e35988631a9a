"""An assessment such as Finals: its rules, the board's decisions, and each candidate's award.

`Rules`, `Award` and `Entrant` are stored. They hold no sentence, and point to exams by key.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from math import floor

from itembank.domain.cohort import CandidateStatus
from itembank.domain.dates import Period
from itembank.domain.decision import Decision
from itembank.domain.edition import CohortResults, Publication
from itembank.domain.log import LoggedChange
from itembank.domain.marks import exact
from itembank.domain.outcomes import RoundResults
from itembank.domain.round import FIRST_SIT, Form, Round
from itembank.domain.sitting import Sitting
from itembank.wording import fold

FULL_SCORE = 100
PLAIN_PASS = "Pass"
# Version 1, which was that of itembank 0.2.0, could keep a pass for someone with no whole result.
# It listed being set aside, or missing from the first round, only once there was a later attempt.
AWARD_RULES_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Component:
    name: str
    forms: tuple[Form, ...]  # of the first sit, of which a candidate sits one
    weight: float
    minimum: float | None = None  # scaled
    resit_forms: tuple[Form, ...] = ()  # beside its own forms, which may be sat again
    follow_up: int | None = None  # for those whom its exams defer
    condonable: bool = True
    sign_off: bool = False  # it is met or not, and has no score

    @property
    def every_form(self) -> tuple[Form, ...]:
        return (*self.forms, *self.resit_forms)

    @property
    def every_exam(self) -> tuple[int, ...]:
        in_forms = (exam_id for form in self.every_form for exam_id in form)
        return (*in_forms, *([self.follow_up] if self.follow_up else []))

    def form_of(self, round: Round) -> int:
        """Return which of its forms a first round is, from 0. Numbers alone tell resits apart."""
        same = (n for n, form in enumerate(self.forms) if round.is_of(form))
        return next(same, 0) if round.number == FIRST_SIT else 0


@dataclass(frozen=True, kw_only=True)
class Condonement:
    components: int  # how many narrow fails may be condoned
    lowest: float  # the scaled score from which a fail is narrow


@dataclass(frozen=True, kw_only=True)
class GradeRule:
    """Either its lowest overall score, or the top share of the cohort that gets it or better."""

    name: str
    lowest: float | None = None
    share: float | None = None


class Counting(StrEnum):
    """Which attempt's score counts."""

    BEST = "best"
    LAST = "last"
    FIRST = "first"


@lru_cache  # every candidate's total needs them
def _shares(weights: tuple[float, ...]) -> tuple[Fraction, ...]:
    return tuple(exact(weight) / sum(map(exact, weights)) for weight in weights)


@dataclass(frozen=True, kw_only=True)
class Rules:
    components: tuple[Component, ...]
    scaled_pass: float = 50
    resit_cap: float | None = None
    grades: tuple[GradeRule, ...] = ()  # the highest first
    follows: int | None = None  # the id of last year's assessment
    carry_passes: bool = False
    max_attempts: int | None = None
    attempts_a_year: int | None = None
    counts: Counting = Counting.BEST
    no_resit_below: float | None = None
    decimals: int | None = None
    condone: Condonement | None = None

    @property
    def exam_ids(self) -> list[int]:
        return [exam_id for component in self.components for exam_id in component.every_exam]

    @property
    def first_exams(self) -> set[int]:
        """Return the exams of its first sits. A resit paper may serve other years too."""
        return {n for component in self.components for form in component.forms for n in form}

    def first_exams_in(self, sittings: Iterable[Sitting]) -> set[int]:
        """Return those that were sat, and not as a resit."""
        sat = {s.keys.exam_id for s in sittings if not (s.resit or s.counts_only)}
        return self.first_exams & sat

    def followed_among(self, assessments: Iterable["Assessment"]) -> list["Assessment"]:
        """Return the assessment that these rules follow, the one that it follows, and so on."""
        by_id, chain, rules = {assessment.id: assessment for assessment in assessments}, [], self
        while rules.follows in by_id:  # one that serves several cohorts may follow itself
            chain.append(by_id.pop(rules.follows))
            rules = chain[-1].rules
        return chain

    @property
    def places(self) -> dict[str, int]:
        """Each component's place, by the name that it is known by from year to year."""
        return {fold(component.name): place for place, component in enumerate(self.components)}

    @property
    def overall_is_a_hurdle(self) -> bool:
        return any(component.minimum is not None for component in self.components)

    @property
    def shares(self) -> Sequence[Fraction]:
        return _shares(tuple(component.weight for component in self.components))

    def rounded(self, score: Fraction) -> Fraction:
        """A half rounds up."""
        if self.decimals is None:
            return score
        return Fraction(floor(score * 10**self.decimals + Fraction(1, 2)), 10**self.decimals)

    def may_condone(self, component: Component) -> bool:
        return self.condone is not None and component.condonable

    def has_its_own_say_in(self, component: Component) -> bool:
        """Return whether a component's outcome can be other than that of its exams."""
        rounds = self.decimals is not None and not component.sign_off
        return rounds or component.minimum is not None or self.may_condone(component)

    def scaled(self, marks: Fraction, pass_marks: Fraction, total: Fraction) -> Fraction:
        """Two straight lines, which meet at the pass mark."""
        middle = exact(self.scaled_pass)
        if marks <= pass_marks:
            return max(Fraction(), middle * marks / pass_marks)
        return middle + (FULL_SCORE - middle) * (marks - pass_marks) / (total - pass_marks)

    def unscaled(self, scaled: Fraction, pass_mark: Fraction) -> Fraction:
        """The share of the marks that gives this scaled score."""
        middle = exact(self.scaled_pass)
        if scaled <= middle:
            return pass_mark * scaled / middle
        return pass_mark + (1 - pass_mark) * (scaled - middle) / (FULL_SCORE - middle)


@dataclass(frozen=True)
class Assessment:
    """With one version of its rules."""

    id: int
    name: str
    rules_id: int
    rules: Rules
    logged: LoggedChange


class AwardOutcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    DEFERRED = "deferred"
    INCOMPLETE = "incomplete"
    CONDONED = "condoned"  # of a component only


OVERALL_OUTCOMES = tuple(
    outcome for outcome in AwardOutcome if outcome is not AwardOutcome.CONDONED
)


class RulingKind(StrEnum):
    VOID = "void"
    OUTCOME = "outcome"
    UNDO = "undo"
    PENDING = "pending"  # a claim for mitigation, which a void upholds
    REJECTED = "rejected"


@dataclass(frozen=True, kw_only=True)
class Ruling:
    """A decision of the board on one candidate."""

    candidate: str
    kind: RulingKind
    round_ids: frozenset[int] = frozenset()  # of a void attempt
    component: str | None = None  # of a void attempt or a claim, as it was then called
    outcome: AwardOutcome | None = None
    logged: LoggedChange | None = None  # None until it is stored

    def voids(self, round: "ComponentRound") -> bool:
        """A void attempt stays void when its papers are regrouped."""
        return not self.round_ids.isdisjoint(round.lineage)


def rulings_in_force(rulings: Iterable[Ruling]) -> dict[str, list[Ruling]]:
    """Return each candidate's rulings. An undoing takes back their latest."""
    stacks: dict[str, list[Ruling]] = {}
    for ruling in rulings:
        stack = stacks.setdefault(ruling.candidate, [])
        if ruling.kind is RulingKind.UNDO:
            del stack[-1:]
        else:
            stack.append(ruling)
    return stacks


def pending_claims(standing: Sequence[Ruling]) -> tuple[str, ...]:
    """Return the components in which a candidate's claim for mitigation awaits a decision."""
    latest = {fold(ruling.component): ruling for ruling in standing if ruling.component}
    pending = (ruling for ruling in latest.values() if ruling.kind is RulingKind.PENDING)
    return tuple(ruling.component or "" for ruling in pending)


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One candidate at one round of a component. The figures are None if they were absent."""

    round: int  # 1 is the cohort's first sitting
    form: int = 0  # which of the component's forms, if that is a first round
    outcome: AwardOutcome = AwardOutcome.INCOMPLETE
    marks: float | None = None
    total_marks: float | None = None
    pass_marks: float | None = None  # unrounded
    scaled: float | None = None  # before any cap; None for a sign-off too
    stations_passed: int | None = None
    min_stations: int | None = None
    followed_up: bool = False
    no_detriment: bool = False  # a dropped or credited item counts as they earned it
    pass_kept: bool = False
    void: bool = False
    earlier_cohort: str | None = None  # if it was made in an assessment that this one follows

    @property
    def is_in_first_round(self) -> bool:
        """Return whether it is of this cohort's first round."""
        return self.round == FIRST_SIT and not self.earlier_cohort

    @property
    def lacks_stations(self) -> bool:
        return (self.stations_passed or 0) < (self.min_stations or 0)


@dataclass(frozen=True)
class Hurdle:
    cleared: bool
    p_value: float  # of a candidate exactly on it doing as well, or as badly
    alpha: float


@dataclass(frozen=True)
class Scored:
    """An attempt, with the exact score that it gives, if any, and how sure that is."""

    attempt: Attempt
    scaled: Fraction | None = None
    error: float = field(default=0.0, compare=False)  # of the scaled score
    hurdles: Sequence[Hurdle] = field(default=(), compare=False)  # that of the score comes first
    if_condoned: Hurdle | None = field(default=None, compare=False)  # in place of that one
    carried: bool = False  # a pass of an earlier year, whose score has had its cap


@dataclass(frozen=True, kw_only=True)
class Entrant:
    """What a candidate brings to an assessment."""

    status: CandidateStatus = CandidateStatus.ACTIVE
    earlier: tuple[tuple[Scored, ...], ...] = ()  # by component, if they have any earlier attempt

    def has_carried(self, place: int) -> bool:
        return bool(self.earlier) and any(attempt.carried for attempt in self.earlier[place])

    def may_be_away_from(self, place: int) -> bool:
        """Return whether they can miss a component without using an attempt."""
        return self.status is not CandidateStatus.ACTIVE or self.has_carried(place)


@dataclass(frozen=True, kw_only=True)
class ComponentAward:
    name: str
    scaled: float | None
    outcome: AwardOutcome
    attempt: int | None  # the one that gives the outcome, leaving out void ones
    capped: bool
    attempts: tuple[Attempt, ...]
    carried: bool = False

    @property
    def used(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if not attempt.void]


@dataclass(frozen=True, kw_only=True)
class Award:
    candidate: str
    overall: float | None
    outcome: AwardOutcome
    grade: str | None
    rank: int | None  # on first attempts
    decision: Decision | None  # by the rules
    by_rules: AwardOutcome  # which the board may have set aside
    board_decided: bool
    pass_kept: bool = False
    status: CandidateStatus = CandidateStatus.ACTIVE
    components: tuple[ComponentAward, ...]


@dataclass(frozen=True, kw_only=True)
class ComponentRound:
    """One round of a component. Only a first round that is not complete has no results."""

    id: int
    number: int
    form: int = 0
    lineage: frozenset[int]
    results: RoundResults | None

    def is_that_of(self, attempt: Attempt) -> bool:
        return not attempt.earlier_cohort and (attempt.round, attempt.form) == (
            self.number,
            self.form,
        )

    @property
    def looks(self) -> list[CohortResults]:
        return list(self.results.looks.values()) if self.results else []


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """Marks that count towards no result, by the origins of their sittings."""

    waiting: tuple[tuple[int, ...], ...] = ()  # the papers of each round that lacks another
    follow_ups: tuple[int, ...] = ()  # that complete no round


@dataclass(frozen=True, kw_only=True)
class AwardInputs:
    """All that a cohort's awards follow from."""

    assessment: Assessment
    cohort_id: int
    rounds: Sequence[Sequence[ComponentRound]]  # by component, in order of number and form
    rulings: Sequence[Ruling]
    entrants: Mapping[str, Entrant] = field(default_factory=dict)  # everyone who gets an award
    kept: frozenset[str] = frozenset()  # those whose published pass stands
    left_out: LeftOut = field(default_factory=LeftOut)
    rules_version: int = AWARD_RULES_VERSION

    @property
    def looks(self) -> list[CohortResults]:
        return [look for rounds in self.rounds for round in rounds for look in round.looks]

    def has_results_of(self, round_id: int) -> bool:
        return any(
            round.id == round_id and round.results for rounds in self.rounds for round in rounds
        )

    @property
    def began(self) -> Period:
        return min(sitting.period for look in self.looks for sitting in look.sittings)

    @property
    def entered(self) -> set[str]:
        """Everyone who was entered for any of its rounds."""
        firsts = (
            round.results.first for rounds in self.rounds for round in rounds if round.results
        )
        without_marks = {code for look in firsts for code in (*look.absent, *look.set_aside)}
        return without_marks | {line.candidate for look in self.looks for line in look.candidates}

    @property
    def first_sits(self) -> dict[tuple[int, int], CohortResults]:
        """The first look at each first round, by the places of its component and its form."""
        return {
            (place, round.form): round.results.first
            for place, rounds in enumerate(self.rounds)
            for round in rounds
            if round.number == FIRST_SIT and round.results
        }

    @property
    def lapsed_voids(self) -> list[Ruling]:
        """The decisions on attempts whose papers have all been withdrawn, or left the rules."""
        standing = (
            ruling for rulings in rulings_in_force(self.rulings).values() for ruling in rulings
        )
        rounds = [round for rounds in self.rounds for round in rounds if round.results]
        return [
            ruling for ruling in standing if ruling.round_ids and not any(map(ruling.voids, rounds))
        ]


@dataclass(frozen=True, kw_only=True)
class Awards:
    """A cohort's results in an assessment."""

    inputs: AwardInputs
    boundaries: tuple[str | None, ...]  # each grade's lowest score, as a fraction
    candidates: tuple[Award, ...]
    publication: Publication | None = None

    @property
    def assessment(self) -> Assessment:
        return self.inputs.assessment

    @property
    def passes(self) -> set[str]:
        return {award.candidate for award in self.candidates if award.outcome is AwardOutcome.PASS}
