"""The review of a sitting's items."""

from dataclasses import dataclass

from itembank.results.common import Result, SittingName


@dataclass(frozen=True, kw_only=True)
class Flag:
    flag: str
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
    key: str | None
    max_marks: float
    status: str  # counted, dropped or credited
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


@dataclass(frozen=True, kw_only=True)
class ItemDif:
    item: str
    attribute: str
    reference: str
    focal: str
    odds_ratio: float | None
    delta: float | None
    p_value: float | None
    size: str  # negligible, moderate or large


@dataclass(frozen=True, kw_only=True)
class Review(Result, SittingName):
    candidates: int
    items: tuple[ItemReview, ...]
    assumptions: tuple[Assumption, ...]
    dif: tuple[ItemDif, ...]
