"""The staff who sign in, what each is granted, and the work that they are given."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    OFFICER = "officer"
    AUTHOR = "author"
    REVIEWER = "reviewer"
    JUDGE = "judge"
    BOARD = "board"


@dataclass(frozen=True)
class Grant:
    """A role, over something. A judge or a board's member who is given nothing sees nothing."""

    role: Role
    exam_id: int | None = None  # of a judge's panel
    assessment_id: int | None = None
    cohort_id: int | None = None
    papers: Sequence[int] = ()  # the exams that a board's member may open, fixed when it is given
    until: dt.date | None = None  # its last day
    id: int = 0

    @property
    def is_current(self) -> bool:
        return self.until is None or dt.date.today() <= self.until


@dataclass(frozen=True)
class User:
    id: int
    email: str
    removed: bool
    has_a_way_in: bool
    grants: tuple[Grant, ...]  # with those that have run out

    def grants_of(self, role: Role) -> list[Grant]:
        """Return those that hold today."""
        return [g for g in self.grants if g.role is role and g.is_current and not self.removed]

    @property
    def is_an_officer(self) -> bool:
        return bool(self.grants_of(Role.OFFICER))

    def may_act_as(self, role: Role) -> bool:
        return self.is_an_officer or bool(self.grants_of(role))


class Access(StrEnum):
    """What the access log records."""

    SIGNED_IN = "signed in"
    SIGNED_OUT = "signed out"
    SIGN_IN_REFUSED = "sign-in refused"
    CODE_REFUSED = "code refused"  # after the right password
    THROTTLED = "too many attempts"
    ENROLLED = "accepted an invitation"
    PASSWORD_CHANGED = "changed their password"
    REFUSED = "was refused"
    OPENED = "opened"
    DOWNLOADED = "downloaded"


class Writing(StrEnum):
    """How far an author's item has come."""

    DRAFT = "draft"
    IN_REVIEW = "in review"
    RETURNED = "sent back"
    FINISHED = "in the bank"
    SET_ASIDE = "set aside"  # while it is retired. Never stored, since release takes it back


@dataclass(frozen=True)
class Authorship:
    item_id: int
    user_id: int
    commission_id: int | None
    stage: Writing
    turn: int  # how often it has been sent for review


@dataclass(frozen=True)
class Commission:
    """A request to one author for some items."""

    id: int
    user_id: int
    cell: tuple[tuple[str, str], ...]  # each field, with the value that the items are to have
    items: int
    due: dt.date
    is_open: bool
    brief: str | None


@dataclass(frozen=True)
class ItemReview:
    """One reviewer's part in one turn of an item."""

    id: int
    item_id: int
    user_id: int
    turn: int
    due: dt.date
    approves: bool | None  # None until it is given
    comment: str | None


@dataclass(frozen=True)
class PanelRound:
    """One round of an Angoff panel that meets online."""

    id: int
    exam_id: int
    number: int
    due: dt.date
    shows_facility: bool
    panel_id: int | None  # the ratings that it gave, once it is closed

    @property
    def is_open(self) -> bool:
        return self.panel_id is None


@dataclass(frozen=True)
class Judgement:
    """One judge's answer to an item, and the share of it that a borderline candidate would earn."""

    user_id: int
    version_id: int
    answer: str | None
    share: float
    is_carried: bool  # from the round before, and not looked at again
