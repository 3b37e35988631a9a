"""Assessments: their rules, and a cohort's results in them."""

from dataclasses import dataclass

from itembank.domain.assessment import Award, AwardOutcome
from itembank.domain.decision import Interval
from itembank.results.common import Result, Signed
from itembank.results.sittings import Edition, PublicationCheck


@dataclass(frozen=True, kw_only=True)
class ComponentRules:
    name: str
    exams: tuple[str, ...]
    weight: float
    share: float  # of the overall score
    minimum: float | None
    resits: tuple[str, ...]
    follow_up: str | None


@dataclass(frozen=True, kw_only=True)
class GradeBand:
    """`lowest` is None for a share that has no marks yet, or is less than one candidate."""

    name: str
    lowest: float | None
    share: float | None


@dataclass(frozen=True, kw_only=True)
class AssessmentRules(Result):
    assessment: str
    scaled_pass: float
    resit_cap: float | None
    components: tuple[ComponentRules, ...]
    grades: tuple[GradeBand, ...]
    in_words: tuple[str, ...]
    signed: Signed
    already_stored: bool = False


@dataclass(frozen=True, kw_only=True)
class CandidateAward(Award):
    reasons: tuple[str, ...]  # why it is no pass, or is not what the marks alone would give
    must_resit: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class RoundSummary:
    component: str
    round: int
    exam: str
    date: str
    follow_up: bool
    candidates: int
    pass_mark: float
    pass_marks: float
    total_marks: float
    min_stations: int | None
    met: int
    edition: int | None


@dataclass(frozen=True, kw_only=True)
class GroupFigures:
    """One group on one component, or with no `component` overall. Means are scaled scores."""

    attribute: str
    group: str
    component: str | None
    candidates: int
    mean: float
    mean_interval: Interval | None
    pass_rate: float
    pass_rate_interval: Interval
    mean_differs: bool  # from everyone else's, beyond chance
    pass_rate_differs: bool


@dataclass(frozen=True, kw_only=True)
class AwardChange:
    candidate: str
    overall_before: float | None
    overall_after: float | None
    outcome_before: AwardOutcome | None
    outcome_after: AwardOutcome | None
    grade_before: str | None
    grade_after: str | None
    rank_before: int | None
    rank_after: int | None


@dataclass(frozen=True, kw_only=True)
class AssessmentResults(Result):
    assessment: str
    cohort: str
    rules: AssessmentRules
    outcomes: dict[AwardOutcome, int]
    grades: dict[str, int]
    cautions: tuple[str, ...]  # for the board
    rounds: tuple[RoundSummary, ...]
    candidates: tuple[CandidateAward, ...]
    only: str | None = None  # the one candidate who was asked for
    groups: tuple[GroupFigures, ...] = ()
    edition: Edition | None = None
    outdated: bool = False  # whether a new edition would differ


@dataclass(frozen=True, kw_only=True)
class Ruled(Result):
    assessment: str
    cohort: str
    change: str
    candidate: CandidateAward
    changes: tuple[AwardChange, ...]


@dataclass(frozen=True, kw_only=True)
class AssessmentPublished(Result):
    assessment: str
    cohort: str
    edition: Edition
    already_published: bool
    outcomes: dict[AwardOutcome, int]
    incomplete: tuple[str, ...]
    checks: tuple[PublicationCheck, ...]
    changes: tuple[AwardChange, ...]
