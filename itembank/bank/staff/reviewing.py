"""Reviews. An item goes into the bank when all of its reviewers approve, and otherwise back."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.items.advice import flaws_of
from itembank.bank.items.approvals import need_it_on_no_exam, writers_of
from itembank.bank.items.catalogue import items_named
from itembank.bank.items.editing import item_source
from itembank.bank.items.status import approve_items
from itembank.bank.staff.users import day_to_come, holding, signed_in
from itembank.bank.staff.writing import authorship_of, put_in_review, review_views
from itembank.domain.item import ItemStatus, ItemVersion
from itembank.domain.staff import Authorship, ItemReview, Role, Writing
from itembank.errors import BadOption, Conflict
from itembank.options import Date
from itembank.results.common import Done
from itembank.results.staff import ReviewTask
from itembank.store.transaction import Transaction
from itembank.wording import listing


def assign_reviewers(tx: Transaction, names: Sequence[str], emails: list[str], due: Date) -> Done:
    """These take the place of any who are yet to give their review.

    A draft that has no author becomes the officer's own.
    """
    tx.lock()
    versions, reviewers = items_named(tx, names), holding(tx, Role.REVIEWER, emails)
    day, item_ids = day_to_come(due, "date"), [version.item_id for version in versions]
    known = store.commissions.authorships(tx, item_ids)
    whom, what = listing(user.email for user in reviewers), listing(v.name for v in versions)
    said = [f"Chose {whom} to review {what}, by {day}."]
    store.log.record(tx, "assign-reviewers", reason=said[0], for_the_board=True, items=item_ids)
    for version in versions:
        unowned = Authorship(version.item_id, signed_in(tx).id, None, Writing.DRAFT, 0)
        authorship = known.get(version.item_id, unowned)
        if version.status is not ItemStatus.DRAFT:
            raise Conflict(f"{version.name} is {version.status}, and only a draft is reviewed.")
        if authorship.stage is Writing.FINISHED:
            need_it_on_no_exam(tx, version)
        writers = writers_of(tx, authorship)
        for author in (user for user in reviewers if user.email in writers):
            raise Conflict(f"{version.name} is {author.email}'s own, so they cannot review it.")
        if authorship.stage is not Writing.IN_REVIEW:
            authorship = put_in_review(tx, version, authorship)
        store.commissions.drop_reviews_not_given(tx, authorship.item_id)
        given = {review.user_id for review in _of_this_turn(tx, authorship)}
        for reviewer in (user for user in reviewers if user.id not in given):
            store.commissions.ask_for_review(tx, authorship, reviewer.id, day)
        if done := listing(user.email for user in reviewers if user.id in given):
            said.append(f"{version.name} already has a review from {done}.")
            said.append(_settle(tx, version, authorship))
    return Done(summary=" ".join(said))


def _of_this_turn(tx: Transaction, authorship: Authorship) -> list[ItemReview]:
    return [
        r
        for r in store.commissions.reviews_of(tx, [authorship.item_id])
        if r.turn == authorship.turn
    ]


def _settle(tx: Transaction, version: ItemVersion, authorship: Authorship) -> str:
    """Move an item on if all of its reviews are in, and return what has become of it."""
    verdicts = [review.approves for review in _of_this_turn(tx, authorship)]
    if None in verdicts:
        return "Other reviewers are yet to give theirs."
    if all(verdicts):
        approve_items(tx, [version.name], None)
        return "It is now in the bank."
    store.commissions.set_authorship(tx, replace(authorship, stage=Writing.RETURNED))
    return "It has gone back to its author."


def latest_review(tx: Transaction, name: str) -> tuple[ItemVersion, Authorship, ItemReview] | None:
    """Return an item that the user is to review, or has reviewed."""
    if (authored := authorship_of(tx, name)) is None:
        return None
    version, authorship = authored
    reviews = store.commissions.reviews_of(tx, [authorship.item_id])
    theirs = [
        r for r in reviews if r.user_id == signed_in(tx).id and stands(r, version, authorship)
    ]
    return (version, authorship, theirs[-1]) if theirs else None


def is_under_way(review: ItemReview, version: ItemVersion, authorship: Authorship) -> bool:
    is_in_review = authorship.stage is Writing.IN_REVIEW and version.status is ItemStatus.DRAFT
    return is_in_review and review.turn == authorship.turn


def stands(review: ItemReview, version: ItemVersion, authorship: Authorship) -> bool:
    """Return whether it was given, or is still wanted."""
    return review.approves is not None or is_under_way(review, version, authorship)


def _theirs(tx: Transaction, name: str) -> tuple[ItemVersion, Authorship, ItemReview]:
    latest = latest_review(tx, name)
    assert latest is not None  # or it would not have been permitted
    return latest


def review_task(version: ItemVersion, review: ItemReview) -> ReviewTask:
    is_given = review.approves is not None
    is_late = not is_given and review.due < dt.date.today()
    return ReviewTask(item=version.name, due=str(review.due), is_given=is_given, is_late=is_late)


def item_to_review(tx: Transaction, name: str) -> ReviewTask:
    version, authorship, review = _theirs(tx, name)
    given = [
        r for r in store.commissions.reviews_of(tx, [authorship.item_id]) if r.approves is not None
    ]
    turns_given = {
        item_review.turn for item_review in given if item_review.user_id == review.user_id
    }
    seen = review_views(tx, [review for review in given if review.turn in turns_given])
    task = replace(review_task(version, review), reviews=seen)
    if not is_under_way(review, version, authorship):
        return task
    return replace(task, printed=item_source(tx, name, None).printed, flaws=flaws_of(version.item))


def give_review(tx: Transaction, name: str, approves: bool, comment: str | None) -> Done:
    tx.lock()
    version, authorship, review = _theirs(tx, name)
    if review.approves is not None:
        raise Conflict(f"You have already reviewed {version.name}.")
    if not (approves or comment):
        raise BadOption("Say what the author should change.")
    action = f"review-item ({'approved' if approves else 'sent back'})"
    logged = store.log.record(
        tx, action, reason=comment, for_the_board=True, items=[authorship.item_id]
    )
    store.commissions.give_review(tx, review.id, approves, logged)
    if comment:
        store.filing.add_comment(tx, authorship.item_id, logged)
    return Done(summary=f"Your review of {version.name} is in. {_settle(tx, version, authorship)}")
