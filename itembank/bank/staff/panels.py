"""An Angoff panel online, as its officer runs it. A closed round is the exam's ratings."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from statistics import fmean

from itembank import store
from itembank.bank.staff.users import day_to_come, give, holding
from itembank.bank.standards.ratings import store_ratings
from itembank.domain.exam import Paper
from itembank.domain.item import Item, ItemVersion
from itembank.domain.marks import to_marks
from itembank.domain.rating import PanelKind, Rating
from itembank.domain.staff import Grant, Judgement, PanelRound, Role, User
from itembank.errors import Conflict
from itembank.formats.items.markup import readable
from itembank.options import Date
from itembank.results.common import Done
from itembank.results.staff import ClosedRound, Disagreement, JudgeProgress, OnlinePanel
from itembank.store.transaction import Transaction
from itembank.wording import listing

_FEWEST_JUDGES = 2


def to_be_rated(paper: Paper) -> list[ItemVersion]:
    return list(compress(paper.versions, paper.counted))


def sits_on(user: User, exam_id: int) -> bool:
    return any(grant.exam_id == exam_id for grant in user.grants_of(Role.JUDGE))


def _judges_of(tx: Transaction, exam_id: int) -> list[User]:
    return [user for user in store.users.everyone(tx) if sits_on(user, exam_id)]


def _last_day(user: User, paper: Paper) -> dt.date | None:
    """A seat on a panel outlasts neither their time as a judge nor their time on the staff."""
    as_a_judge = [
        g for g in user.grants if g.role is Role.JUDGE and g.exam_id in (None, paper.exam_id)
    ]
    last = max(
        (grant.until or dt.date.max for grant in as_a_judge or user.grants), default=dt.date.max
    )
    if last < dt.date.today():
        raise Conflict(
            f"The time of {user.email} ended on {last}.", remedy="Give them the role anew."
        )
    return None if last == dt.date.max else last


def is_right(item: Item, answer: str | None) -> bool | None:
    return item.earns(answer) >= item.max_ticks if answer and item.key and item.options else None


def open_round(
    tx: Transaction, exam: str, emails: list[str], due: Date, shows_facility: bool
) -> Done:
    """These are now its judges. Each starts from their own ratings of the round before."""
    tx.lock()
    paper, day = store.exams.paper_named(tx, exam), day_to_come(due, "date")
    rounds = store.judging.rounds(tx, paper.exam_id)
    judges = {user.id: user for user in holding(tx, Role.JUDGE, emails)}
    if rounds and rounds[-1].is_open:
        raise Conflict(f"Round {len(rounds)} of {paper.exam} is still open.")
    if len(judges) < _FEWEST_JUDGES:
        raise Conflict(f"A panel needs at least {_FEWEST_JUDGES} judges.")
    whom = listing((judge.email for judge in judges.values()), 100)
    summary = f"Opened round {len(rounds) + 1} of {paper.exam} to {whom}, until {day}."
    summary += " They are shown each item's facility." * shows_facility
    store.log.record(tx, "open-round", reason=summary, for_the_board=True, exams=[paper.exam_id])
    for former in (user for user in _judges_of(tx, paper.exam_id) if user.id not in judges):
        store.users.end_grants(tx, [g for g in former.grants if g.exam_id == paper.exam_id])
    for judge in (user for user in judges.values() if not sits_on(user, paper.exam_id)):
        give(tx, judge, Grant(Role.JUDGE, exam_id=paper.exam_id, until=_last_day(judge, paper)))
    round_id = store.judging.open_round(tx, paper.exam_id, len(rounds) + 1, day, shows_facility)
    before = store.judging.judgements(tx, rounds[-1].id) if rounds else []
    carried = (
        replace(judgement, is_carried=True) for judgement in before if judgement.user_id in judges
    )
    store.judging.add(tx, round_id, carried)
    return Done(summary=summary)


def progress(tx: Transaction, paper: Paper, round: PanelRound) -> dict[int, JudgeProgress]:
    """Return each judge's, by their id. What a judge has saved counts even if they have left."""
    wanted = {version.id for version in to_be_rated(paper)}
    saved: dict[int, list[Judgement]] = defaultdict(list)
    for judgement in store.judging.judgements(tx, round.id):
        saved[judgement.user_id] += [judgement] if judgement.version_id in wanted else []
    return {
        user.id: JudgeProgress(
            judge=user.email,
            saved=sum(not earlier.is_carried for earlier in saved[user.id]),
            is_complete=len(saved[user.id]) == len(wanted),
        )
        for user in store.users.everyone(tx)
        if saved[user.id] or any(grant.exam_id == paper.exam_id for grant in user.grants)
    }


def close_round(tx: Transaction, exam: str, without_unfinished: bool) -> Done:
    tx.lock()  # judges' saves are not in the log, so nothing may be read before this
    paper = store.exams.paper_named(tx, exam)
    if not (rounds := [r for r in store.judging.rounds(tx, paper.exam_id) if r.is_open]):
        raise Conflict(f"{paper.exam} has no open round.")
    judges = progress(tx, paper, rounds[0])
    finished = {user_id: seat.judge for user_id, seat in judges.items() if seat.is_complete}
    unfinished = listing((seat.judge for seat in judges.values() if not seat.is_complete), 100)
    if len(finished) < _FEWEST_JUDGES:
        raise Conflict(f"Fewer than {_FEWEST_JUDGES} judges have rated every question.")
    if unfinished and not without_unfinished:
        remedy = "Wait for them, or choose to leave out those who have not finished."
        raise Conflict(f"Yet to rate every question: {unfinished}.", remedy=remedy)
    maxima = {version.id: to_marks(version.max_ticks) for version in to_be_rated(paper)}
    ratings = [
        Rating("expected", repr(j.share * maxima[j.version_id]), finished[j.user_id], j.version_id)
        for j in store.judging.judgements(tx, rounds[0].id)
        if j.user_id in finished and j.version_id in maxima
    ]
    reason = f"Round {rounds[0].number} of the online panel."
    reason += f" Left out, as unfinished: {unfinished}." if unfinished else ""
    panel_id, done = store_ratings(tx, paper, PanelKind.ANGOFF, "angoff", ratings, reason=reason)
    store.judging.close_round(tx, rounds[0].id, panel_id)
    return done


def counted_in(tx: Transaction, round: PanelRound) -> dict[int, list[Judgement]]:
    """Return the judgements that a closed round's ratings came from, by version."""
    emails, by_version = store.users.emails(tx), defaultdict(list)
    judges = {rating.judge for rating in store.ratings.of_panel(tx, round.panel_id or 0)}
    for judgement in store.judging.judgements(tx, round.id):
        if emails[judgement.user_id] in judges:
            by_version[judgement.version_id].append(judgement)
    return by_version


def _disagreements(
    versions: Sequence[ItemVersion], counted: dict[int, list[Judgement]]
) -> Iterator[Disagreement]:
    for version in (version for version in versions if version.id in counted):
        shares = [judgement.share for judgement in counted[version.id]]
        marked = (is_right(version.item, judgement.answer) for judgement in counted[version.id])
        answers = [right for right in marked if right is not None]
        yield Disagreement(
            item=version.name,
            question=readable(version.item.question, version.item),
            lowest=min(shares),
            mean=fmean(shares),
            highest=max(shares),
            answered_right=fmean(answers) if answers else None,
        )


def _closed(tx: Transaction, paper: Paper, round: PanelRound) -> ClosedRound:
    """Its pass mark is on the paper that the judges rated, which may have changed since."""
    ratings = store.ratings.of_panel(tx, round.panel_id or 0)
    rated = store.items.versions(tx, {rating.version_id or 0 for rating in ratings})
    judges = len({rating.judge for rating in ratings})
    expected = sum(float(rating.value) for rating in ratings) / judges
    items = _disagreements(to_be_rated(paper), counted_in(tx, round))
    return ClosedRound(
        round=round.number,
        shows_facility=round.shows_facility,
        judges=judges,
        pass_mark=expected / to_marks(sum(version.max_ticks for version in rated)),
        items=tuple(
            sorted(items, key=lambda disagreement: disagreement.lowest - disagreement.highest)
        ),
    )


def show_panel(tx: Transaction, exam: str) -> OnlinePanel:
    """While a round is open, even the officer sees only how far each judge has come."""
    paper = store.exams.paper_named(tx, exam)
    rounds = store.judging.rounds(tx, paper.exam_id)
    going = next((round for round in rounds if round.is_open), None)
    waiting = (
        JudgeProgress(judge=user.email, saved=0, is_complete=False)
        for user in _judges_of(tx, paper.exam_id)
    )
    return OnlinePanel(
        exam=paper.exam,
        questions=len(to_be_rated(paper)),
        open_round=going.number if going else None,
        due=str(going.due) if going else None,
        judges=tuple(progress(tx, paper, going).values() if going else waiting),
        closed=tuple(_closed(tx, paper, round) for round in rounds if not round.is_open),
    )
