"""The review of a sitting's items."""

from dataclasses import dataclass
from enum import StrEnum

from itembank.results.common import Result, SittingName
from itembank.results.examiners import (
    Agreement,
    ExaminerReview,
    Reliability,
    StationReview,
    VarianceParts,
    Venue,
)


class FlagKind(StrEnum):
    MISKEYED = "miskeyed"
    NEGATIVE_DISCRIMINATION = "negative_discrimination"
    POOR_FIT = "poor_fit"
    VERY_EASY = "very_easy"
    VERY_HARD = "very_hard"
    SUDDENLY_EASIER = "suddenly_easier"
    SUDDENLY_HARDER = "suddenly_harder"
    DIFFERENTIAL_FUNCTIONING = "differential_functioning"


class ItemUse(StrEnum):
    COUNTED = "counted"
    DROPPED = "dropped"
    CREDITED = "credited"
    PILOT = "pilot"


class DifSize(StrEnum):
    NEGLIGIBLE = "negligible"
    MODERATE = "moderate"
    LARGE = "large"


@dataclass(frozen=True, kw_only=True)
class Flag:
    flag: FlagKind
    reason: str
    next_step: str
    suggested_key: str | None = None


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Who gave one answer. `by_ability` is its share in each fifth or third, weakest first."""

    answer: str
    is_key: bool
    candidates: int
    share: float
    mean_rest_score: float | None
    by_ability: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class ItemReview:
    item: str
    position: int
    topic: str | None
    question: str | None  # as it was sat, with its options
    key: str | None
    max_marks: float
    status: ItemUse
    responses: int
    facility: float | None
    discrimination: float | None
    difficulty: float | None
    difficulty_se: float | None
    infit: float | None
    outfit: float | None
    earlier_facility: float | None
    earlier_responses: int
    options: tuple[Choice, ...]
    flags: tuple[Flag, ...]


@dataclass(frozen=True, kw_only=True)
class Assumption:
    """One check of the model. `holds` is None where the cohort is too small to tell."""

    check: str
    holds: bool | None
    finding: str
    statistic: float | None = None
    detectable: float | None = None  # for DIF, the delta found 80% of the time on the median item


@dataclass(frozen=True, kw_only=True)
class ItemDif:
    item: str
    attribute: str
    reference: str
    focal: str
    odds_ratio: float | None
    delta: float | None
    p_value: float | None
    size: DifSize
    detectable_delta: float | None = None  # found 80% of the time; less could have been missed


@dataclass(frozen=True, kw_only=True)
class AlikePair:
    """Two scripts, in the order of their ids. `expected` is what `same` would be by chance."""

    candidate: str
    other: str
    both_answered: int
    same: int
    expected: float
    same_wrong: int
    omega: float
    likeness: float  # like omega, with more weight on rare answers


@dataclass(frozen=True, kw_only=True)
class Copying:
    """The pairs whose likeness is above `threshold`, the most alike first. It is private."""

    candidates: int
    items: int
    pairs_compared: int
    threshold: float
    pairs: tuple[AlikePair, ...]
    more_pairs: bool  # than are listed
    left_out: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Review(Result, SittingName):
    candidates: int
    items: tuple[ItemReview, ...]
    assumptions: tuple[Assumption, ...]
    dif: tuple[ItemDif, ...]
    stations: tuple[StationReview, ...]
    examiners: tuple[ExaminerReview, ...]
    adjusted: bool  # whether the marks have had the examiners' effects taken off
    variances: VarianceParts | None
    reliability: tuple[Reliability, ...]
    linking: str | None  # which circuits are linked, and what adjusting would assume
    venues: tuple[Venue, ...]
    agreement: tuple[Agreement, ...]
    copying: Copying | None = None  # only on request, and so never in a report
