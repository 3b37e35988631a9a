"""Cohorts and their candidates. A candidate is one person in one cohort."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

ERASED = "erased-"  # and a number, in place of the id
# The facts that say who a candidate is, each with its field of `Candidate`.
IDENTIFYING = {"number": "code", "name": "name", "person": "link"}


class CandidateStatus(StrEnum):
    ACTIVE = "active"
    INTERRUPTED = "interrupted"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Cohort:
    id: int
    code: str


@dataclass(frozen=True)
class Candidate:
    """`code` holds within the cohort alone. `link` is the same in all of a person's cohorts."""

    id: int
    cohort: Cohort
    code: str
    name: str | None
    link: str | None
    erased: bool
    status: CandidateStatus = CandidateStatus.ACTIVE
    listed: bool = False  # on the cohort's class list

    @property
    def person(self) -> str | None:
        """Their person id. The link between the rows of someone erased is a random one."""
        return None if self.erased else self.link

    @property
    def identity(self) -> str | int:
        """A key that two candidates share only if they are known to be one person."""
        return self.link or self.id

    def __str__(self) -> str:
        return f"candidate {self.code} of cohort {self.cohort.code}"


class Claim(NamedTuple):
    """Who one row of a file says that a candidate is. A blank says nothing."""

    code: str
    name: str
    person: str
    line: int
