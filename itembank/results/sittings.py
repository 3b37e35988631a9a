"""Imports, decisions and corrections.

A published `Classification` is stored as it stands, so a change to its fields needs a migration.
"""

from dataclasses import dataclass
from typing import Literal

from itembank.results.common import Interval, Result, Signed, SittingName

Stored = Literal["added", "unchanged", "appended", "completed", "replaced"]


@dataclass(frozen=True, kw_only=True)
class Imported(Result, SittingName):
    stored: Stored
    layout: str
    new_exam: bool
    candidates: int | None  # None where only counts survive
    absent: tuple[str, ...]
    items: int
    mean_score: float
    matched_by: dict[str, int]
    left_out: tuple[str, ...]
    unfinished: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CandidateResult:
    candidate: str
    marks: float
    score: float
    theta: float
    sem: float
    p_value: float
    p_exact: float
    p_competent: float
    passed: bool
    decision: str
    outcome: str
    stations_passed: int | None = None


@dataclass(frozen=True, kw_only=True)
class Check:
    """How sure an exam's decisions are, taken together."""

    pass_mark: float
    marks_to_pass: float
    total_marks: float
    theta_cut: float
    sem_at_cut: float
    alpha: float
    ambiguous_band: Interval
    decisions: dict[str, int]
    cronbach_alpha: float | None
    eap_reliability: float | None
    accuracy: float
    consistency: float
    lee_accuracy: float
    lee_consistency: float
    items: int
    items_from_history: int
    items_assumed_equal: int


@dataclass(frozen=True, kw_only=True)
class EquatedCheck:
    pass_mark: float
    interval: Interval
    margin: float  # the gap from the Bayesian pass mark that chance could explain
    differs: bool
    results_affected: int
    cause: str

    @property
    def needs_the_board(self) -> bool:
        return self.differs and self.results_affected > 0


@dataclass(frozen=True, kw_only=True)
class SecondLook:
    first_alpha: float
    overall_alpha: float


@dataclass(frozen=True, kw_only=True)
class CorrectionEntry(Signed):
    exam: str
    change: str
    in_force: bool


@dataclass(frozen=True, kw_only=True)
class Edition(Signed):
    number: int
    program_version: str


@dataclass(frozen=True, kw_only=True)
class Classification(Result, Check, SittingName):
    method: str
    pass_mark_se: float | None
    pass_mark_interval: Interval | None
    pass_mark_steps: tuple[str, ...]  # from the exam's standard to this sitting's pass mark
    policy: str
    min_stations: int | None
    outcomes: dict[str, int]
    equated: EquatedCheck | None
    second_look: SecondLook | None
    cautions: tuple[str, ...]  # for the board
    uncorrected: tuple[str, ...]  # items known to be flawed, which this sitting still counts
    candidates: tuple[CandidateResult, ...] = ()
    absent: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()
    corrections: tuple[CorrectionEntry, ...] = ()
    edition: Edition | None = None
    imported: Imported | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """A candidate before and after a correction or a new edition."""

    candidate: str
    marks_before: float | None
    marks_after: float | None
    outcome_before: str | None
    outcome_after: str | None
    decision_before: str | None
    decision_after: str | None


@dataclass(frozen=True, kw_only=True)
class Adjusted(Result, SittingName):
    change: str
    pass_mark_before: float | None
    pass_mark_after: float | None
    marks_changed: int
    changes: tuple[Change, ...]
    editions: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Published(Result, SittingName):
    edition: Edition
    already_published: bool
    outcomes: dict[str, int]
    changes: tuple[Change, ...]
