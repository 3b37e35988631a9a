"""Users of a shared server, and their work."""

from dataclasses import dataclass

from itembank.domain.flaws import Flaw
from itembank.domain.staff import Access, Role, Writing
from itembank.options import ItemEdit
from itembank.results.assessments import AssessmentResults
from itembank.results.common import Done, Result, Signed
from itembank.results.items import PrintedItem, PrintedPaper


@dataclass(frozen=True, kw_only=True)
class Invited(Done):
    invitation: str | None  # its address, unless they already have a way in


@dataclass(frozen=True, kw_only=True)
class GrantView:
    number: int
    role: Role
    over: str  # in words
    until: str | None
    has_ended: bool


@dataclass(frozen=True, kw_only=True)
class UserView:
    email: str
    has_a_way_in: bool  # or else they are yet to accept their invitation
    grants: tuple[GrantView, ...]


@dataclass(frozen=True, kw_only=True)
class Users(Result):
    users: tuple[UserView, ...]


@dataclass(frozen=True, kw_only=True)
class AccessEntry:
    at: str
    email: str | None  # None for a stranger
    event: Access
    page: str | None
    exam: str | None
    item: str | None
    address: str


@dataclass(frozen=True, kw_only=True)
class AccessLog(Result):
    entries: tuple[AccessEntry, ...]


@dataclass(frozen=True, kw_only=True)
class Shortage:
    name: str
    cell: tuple[tuple[str, str], ...]
    needed: int
    usable: int
    coming: int  # asked for, and not yet in the bank
    short: int


@dataclass(frozen=True, kw_only=True)
class Shortages(Result):
    rows: tuple[Shortage, ...]


@dataclass(frozen=True, kw_only=True)
class CommissionView:
    number: int
    author: str
    subject: str
    brief: str | None
    items: int
    begun: int
    sent: int  # in review, or in the bank
    approved: int
    due: str
    is_late: bool


@dataclass(frozen=True, kw_only=True)
class ReviewView:
    reviewer: str
    turn: int
    due: str
    approves: bool | None  # None until it is given
    comment: str | None
    is_late: bool


@dataclass(frozen=True, kw_only=True)
class WrittenItem:
    item: str
    author: str
    question: str
    stage: Writing
    reviews: tuple[ReviewView, ...]  # those that the reader may see


@dataclass(frozen=True, kw_only=True)
class OwnItem:
    """An item as its author sees it. Its figures are from published and past results."""

    written: WrittenItem
    printed: PrintedItem
    typed: ItemEdit | None  # while they may change it
    is_commissioned: bool
    flaws: tuple[Flaw, ...]
    corrected_key: str | None  # if its figures are from marking with another
    responses: int
    facility: float | None
    discrimination: float | None


@dataclass(frozen=True, kw_only=True)
class ReviewTask:
    item: str
    due: str
    is_given: bool
    is_late: bool
    printed: PrintedItem | None = None  # while it is in review
    flaws: tuple[Flaw, ...] = ()
    reviews: tuple[ReviewView, ...] = ()  # their own, and others' once theirs is given


@dataclass(frozen=True, kw_only=True)
class JudgedItem:
    """One question of a panel, as one judge sees it. It has its key once they have rated it."""

    number: int
    token: int  # which names this question even if the paper is reordered
    question: str
    printed: PrintedItem | None  # for those that were asked for in full
    takes_several: bool
    answer: str | None
    is_right: bool | None
    share: float | None
    is_carried: bool
    panel: tuple[float, float, float] | None  # the last round's lowest, mean and highest
    facility: float | None  # if the officer chose to show it


@dataclass(frozen=True, kw_only=True)
class JudgesWork:
    exam: str
    round: int
    due: str
    is_open: bool
    is_late: bool
    questions: int
    saved: int  # in this round
    items: tuple[JudgedItem, ...] = ()


@dataclass(frozen=True, kw_only=True)
class JudgeProgress:
    judge: str
    saved: int
    is_complete: bool  # with any ratings that stand from the round before


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    item: str
    question: str
    lowest: float
    mean: float
    highest: float
    answered_right: float | None  # the share of the judges


@dataclass(frozen=True, kw_only=True)
class ClosedRound:
    round: int
    shows_facility: bool
    judges: int
    pass_mark: float
    items: tuple[Disagreement, ...]  # the widest first


@dataclass(frozen=True, kw_only=True)
class OnlinePanel:
    exam: str
    questions: int
    open_round: int | None
    due: str | None
    judges: tuple[JudgeProgress, ...]
    closed: tuple[ClosedRound, ...]


@dataclass(frozen=True, kw_only=True)
class BoardComment(Signed):
    exam: str | None  # None if it is on the results
    item: str | None


@dataclass(frozen=True, kw_only=True)
class BoardSeat:
    assessment: str
    cohort: str


@dataclass(frozen=True, kw_only=True)
class BoardView(BoardSeat):
    results: AssessmentResults | None  # by exam number alone, once there are marks
    papers: tuple[str, ...]  # those that they may open
    comments: tuple[BoardComment, ...]  # their own


@dataclass(frozen=True, kw_only=True)
class BoardPaper:
    printed: PrintedPaper  # as it was set
    remarks: tuple[tuple[str, ...], ...]  # for each question, how its marking differs from that


@dataclass(frozen=True, kw_only=True)
class Desk:
    """One person's list of work."""

    commissions: tuple[CommissionView, ...]
    items: tuple[WrittenItem, ...]
    reviews: tuple[ReviewTask, ...]
    panels: tuple[JudgesWork, ...]
    boards: tuple[BoardSeat, ...]


@dataclass(frozen=True, kw_only=True)
class Workflow:
    """All the work that staff have been given, for an officer."""

    commissions: tuple[CommissionView, ...]
    items: tuple[WrittenItem, ...]  # those not yet in the bank
    boards: tuple[BoardSeat, ...]  # that have a member
    late_judges: tuple[tuple[str, str, str], ...]  # the exam, the judge and the date
