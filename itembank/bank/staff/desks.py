"""Each person's list of work, and the officer's view of it all."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from itembank import store
from itembank.bank.staff.commissioning import commission_views
from itembank.bank.staff.judging import work_on
from itembank.bank.staff.panels import progress, sits_on
from itembank.bank.staff.reviewing import review_task, stands
from itembank.bank.staff.users import assessment_names, signed_in
from itembank.bank.staff.writing import review_views, written_items
from itembank.domain.item import ItemStatus
from itembank.domain.staff import Role, User, Writing
from itembank.results.staff import BoardSeat, CommissionView, Desk, JudgesWork, ReviewTask, Workflow
from itembank.store.transaction import Transaction


def desk(tx: Transaction) -> Desk:
    user = signed_in(tx)
    writes = user.may_act_as(Role.AUTHOR)
    written = store.commissions.written_by(tx, user.id) if writes else []
    asked = store.commissions.commissions(tx, staff_id=user.id, is_open=True) if writes else []
    return Desk(
        commissions=commission_views(tx, asked, written),
        items=written_items(tx, written[::-1]),
        reviews=tuple(_reviews(tx, user)) if user.may_act_as(Role.REVIEWER) else (),
        panels=tuple(_panels(tx, user)) if user.grants_of(Role.JUDGE) else (),
        boards=tuple(_boards(tx, user)),
    )


def own_commission(tx: Transaction, number: int) -> CommissionView:
    return commission_views(tx, store.commissions.commissions(tx, id=number), [])[0]


def _reviews(tx: Transaction, user: User) -> Iterator[ReviewTask]:
    latest = {review.item_id: review for review in store.commissions.reviews_by(tx, user.id)}
    written = store.commissions.authorships(tx, latest)
    for version in store.items.current(tx, list(written)):
        if stands(review := latest[version.item_id], version, written[version.item_id]):
            yield review_task(version, review)


def _panels(tx: Transaction, user: User) -> Iterator[JudgesWork]:
    for exam_id, round in store.judging.latest_rounds(tx).items():
        if sits_on(user, exam_id):
            yield from (work_on(tx, exam, round) for exam in store.exams.by_ids(tx, [exam_id]))


def _boards(tx: Transaction, user: User) -> Iterator[BoardSeat]:
    for grant in user.grants_of(Role.BOARD):
        for cohort in store.cohorts.by_ids(tx, [grant.cohort_id] if grant.cohort_id else []):
            yield BoardSeat(
                assessment=assessment_names(tx)[grant.assessment_id], cohort=cohort.code
            )


def workflow(tx: Transaction) -> Workflow:
    written = store.commissions.written_by(tx, None)
    unfinished = {
        authorship.item_id: authorship
        for authorship in written
        if authorship.stage is not Writing.FINISHED
    }
    versions = store.items.current(tx, list(unfinished))
    drafts = [
        unfinished[version.item_id] for version in versions if version.status is ItemStatus.DRAFT
    ]
    reviews = store.commissions.reviews_of(tx, unfinished)
    users, of_this_turn = store.users.everyone(tx), defaultdict(list)
    reviewers = {user.id for user in users if user.may_act_as(Role.REVIEWER) and not user.removed}
    for review, view in zip(reviews, review_views(tx, reviews), strict=True):
        can_come = review.approves is not None or review.user_id in reviewers
        if review.turn == unfinished[review.item_id].turn and can_come:
            of_this_turn[review.item_id].append(view)
    items = (
        replace(item, reviews=tuple(of_this_turn[authorship.item_id]))
        for authorship, item in zip(drafts, written_items(tx, drafts), strict=True)
    )
    return Workflow(
        commissions=commission_views(tx, store.commissions.commissions(tx, is_open=True), written),
        items=tuple(items),
        boards=tuple({seat: 0 for user in users for seat in _boards(tx, user)}),
        late_judges=tuple(_late_judges(tx)),
    )


def _late_judges(tx: Transaction) -> Iterator[tuple[str, str, str]]:
    for exam_id, round in store.judging.latest_rounds(tx).items():
        if round.is_open and round.due < dt.date.today():
            paper = store.exams.paper(tx, exam_id)
            for judge in progress(tx, paper, round).values():
                if judge.saved < paper.counted.sum():
                    yield paper.exam, judge.judge, str(round.due)
