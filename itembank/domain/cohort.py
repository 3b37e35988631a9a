"""Cohorts and their candidates."""

from dataclasses import dataclass

ERASED = "erased-"  # and a number, in place of the id


@dataclass(frozen=True)
class Cohort:
    id: int
    code: str


@dataclass(frozen=True)
class Candidate:
    """`code` holds within the cohort alone. `person` links the same person across cohorts."""

    id: int
    cohort: Cohort
    code: str
    name: str | None
    person: str | None
    erased: bool
